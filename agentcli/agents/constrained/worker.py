"""A step under tight constraints: code narrows the choices, and the model decides only what is left, under a schema."""

from dataclasses import dataclass, replace

from langchain_core.messages import HumanMessage, SystemMessage

from agentcli.agents.constrained.arguments import lookups_for, write_input
from agentcli.agents.constrained.reading import NOT_JSON, facts, is_small_talk, read_answer
from agentcli.agents.transcript import fitted, tool_list
from agentcli.agents.worker import Decision, Final, Malformed, Turn, Worker
from agentcli.evidence.figures import read_figures
from agentcli.models.chat import Request
from agentcli.models.replies import json_in
from agentcli.models.schemas import TEXT, choice, record
from agentcli.text.words import mentions
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import CERTAIN, Offer
from agentcli.trace.events import Action, Note, Observation

CHOOSE = "Choose the tool to use next for the question.\n{tools}"
ANSWER = "answer"
_ANSWER_LINE = f"\n{ANSWER}: No tool is needed any more."
_CLEAR_LEAD = 0.2
_STRONG = 0.85
_MOST_CHOICES = 4


@dataclass
class TightWorker(Worker):
    brief: bool = False
    """Answer with a few words and not a sentence."""

    def decide(self, turn: Turn) -> Decision:
        offers = _open_offers(turn)
        if offers and (decision := choose(turn, offers, may_answer=_may_answer(turn, offers))) is not None:
            return decision
        final = read_answer(turn, self.brief)
        if isinstance(final, Final) and not final.found and (untried := _untried(turn)):
            return act(turn, replace(untried[0], reason="what was found so far does not answer the question"))
        return final

    def is_ready(self, turn: Turn) -> bool:
        return not _open_offers(turn) and bool(facts(turn))


def _untried(turn: Turn) -> list[Offer]:
    offers = turn.toolbox.offers(turn.question, turn.steps)
    return [offer for offer in offers if offer.input is not None and (offer.strength > 0.15 or not turn.steps)]


def _open_offers(turn: Turn) -> list[Offer]:
    """What may be done next. Once there is something to answer from, only a strong case reopens the search."""
    if turn.correction and turn.correction.kind == "unsupported":
        return []
    if steered := _steered(turn):
        return steered
    offers = turn.toolbox.offers(turn.question, turn.steps)
    if is_small_talk(turn.question) and not any(offer.strength >= _STRONG for offer in offers):
        return []
    if not any(step.result.status == "ok" for step in turn.steps):
        return [offer for offer in offers if not turn.steps or offer.strength > 0.15 or offer.tool.kind == "llm"]
    computing = any(isinstance(turn.toolbox.find(step.action.tool), Adapted) for step in turn.steps)
    if computing and _unused_numbers(turn):
        return [offer for offer in offers if offer.input is None]
    return [
        o
        for o in offers
        if o.strength >= CERTAIN
        or (o.input is None and (o.strength >= 0.5 or not turn.steps[-1].result.statement) and (o.strength > 0.3))
    ]


def _steered(turn: Turn) -> list[Offer]:
    """Guidance that no step has followed yet: the tool it names, or else the sources asked again with it."""
    marks = [
        e
        for e in turn.task.events
        if (isinstance(e, Observation) and not e.guard)
        or isinstance(e, Action)
        or (isinstance(e, Note) and e.kind == "guidance")
    ]
    if not marks or not isinstance(marks[-1], Note):
        return []
    named = [tool for tool in turn.toolbox.tools if mentions(marks[-1].text, tool.name)]
    fresh = turn.toolbox.offers(turn.question, [])
    if named:
        bid = next((offer for offer in fresh if offer.tool is named[0]), None)
        prose = named[0].takes_prose(turn.question)
        return [Offer(named[0], CERTAIN, "the user named it", bid.input if bid else turn.question if prose else None)]
    done = {(step.action.tool, step.input) for step in turn.steps}
    return [offer for offer in fresh[:1] if (offer.tool.name, offer.input) not in done and offer.input is not None]


def _unused_numbers(turn: Turn) -> bool:
    used = {figure.number for step in turn.steps for figure in read_figures(step.input, everything=True)}
    return any(figure.number not in used for figure in read_figures(turn.question))


def _may_answer(turn: Turn, offers: list[Offer]) -> bool:
    """A question goes to the sources before it is answered; only tools that act can be passed over."""
    if any(offer.input is not None or offer.strength >= _STRONG for offer in offers):
        return False
    return not _unused_numbers(turn) or not all(isinstance(offer.tool, Adapted) for offer in offers)


def choose(turn: Turn, offers: list[Offer], may_answer: bool) -> list[Action] | Malformed | None:
    """The next action, by code if one offer stands out, else by the model. None if the model would rather answer."""
    close = [offer for offer in offers if offer.strength > offers[0].strength - _CLEAR_LEAD][:_MOST_CHOICES]
    interchangeable = all(offer.tool.kind == "document" for offer in close)
    if offers[0].strength >= CERTAIN or ((len(close) == 1 or interchangeable) and not may_answer):
        return act(turn, offers[0])
    listing = tool_list([offer.tool for offer in close], 200) + _ANSWER_LINE * may_answer
    known = "".join(f"Known: {line}\n" for line in facts(turn)[:6])
    messages = [
        SystemMessage(CHOOSE.format(tools=listing) + turn.briefing),
        HumanMessage(f"{known}Question: {turn.question}"),
    ]
    names = choice([*(offer.tool.name for offer in close), *[ANSWER] * may_answer])
    # The embedded model's reasons take seconds to write and do not improve its choice.
    schema = record(tool=names) if turn.model.endpoint.embedded else record(thought=TEXT, tool=names)
    reply = turn.model.complete(Request(fitted(messages, turn.model.prompt_budget), schema=schema, brief=60))
    picked = json_in(reply.text) or {}
    offer = next((offer for offer in close if offer.tool.name == picked.get("tool")), None)
    if offer is None:
        return None if picked.get("tool") == ANSWER else Malformed(reply.text, NOT_JSON)
    actions = act(turn, offer)
    if isinstance(actions, Malformed) or actions[0].tool != offer.tool.name:
        return actions
    return [replace(actions[0], by="model", reason="", thought=str(picked.get("thought", "")))]


def act(turn: Turn, offer: Offer) -> list[Action] | Malformed:
    if offer.input is not None:
        return [Action(offer.tool.name, offer.input, by="code", reason=offer.reason)]
    if lookups := lookups_for(turn, offer.tool):
        return lookups
    written = write_input(turn, offer.tool)
    if isinstance(written, Malformed):
        return written
    return [replace(written, reason=written.reason or f"code chose the tool: {offer.reason}")]
