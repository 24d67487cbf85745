"""A step under tight constraints: code narrows the choices, and the model decides only what is left, under a schema."""

from dataclasses import dataclass, replace

from langchain_core.messages import HumanMessage, SystemMessage

from agentcli.agents.constrained.arguments import lookups_for, write_input
from agentcli.agents.constrained.reading import NOT_JSON, facts, is_small_talk, read_answer
from agentcli.agents.final import Final
from agentcli.agents.transcript import fit_to_context, tool_list
from agentcli.agents.worker import Decision, Malformed, StepContext, Worker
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

    def decide(self, context: StepContext) -> Decision:
        offers = _open_offers(context)
        if offers and (decision := choose(context, offers, may_answer=_may_answer(context, offers))) is not None:
            return decision
        final = read_answer(context, self.brief)
        if isinstance(final, Final) and not final.found and (untried := _untried(context)):
            return act(context, replace(untried[0], reason="what was found so far does not answer the question"))
        return final

    def is_ready(self, context: StepContext) -> bool:
        return not _open_offers(context) and bool(facts(context))


def _untried(context: StepContext) -> list[Offer]:
    offers = context.toolbox.offers(context.question, context.steps)
    return [offer for offer in offers if offer.input is not None and (offer.strength > 0.15 or not context.steps)]


def _open_offers(context: StepContext) -> list[Offer]:
    """What may be done next. Once there is something to answer from, only a strong case reopens the search."""
    if context.correction and context.correction.kind == "unsupported":
        return []
    if steered := _steered(context):
        return steered
    offers = context.toolbox.offers(context.question, context.steps)
    if is_small_talk(context.question) and not any(offer.strength >= _STRONG for offer in offers):
        return []
    if not any(step.result.status == "ok" for step in context.steps):
        return [offer for offer in offers if not context.steps or offer.strength > 0.15 or offer.tool.kind == "llm"]
    computing = any(isinstance(context.toolbox.find(step.action.tool), Adapted) for step in context.steps)
    if computing and _unused_numbers(context):
        return [offer for offer in offers if offer.input is None]
    return [
        o
        for o in offers
        if o.strength >= CERTAIN
        or (o.input is None and (o.strength >= 0.5 or not context.steps[-1].result.statement) and (o.strength > 0.3))
    ]


def _steered(context: StepContext) -> list[Offer]:
    """Guidance that no step has followed yet: the tool it names, or else the sources asked again with it."""
    marks = [
        e
        for e in context.task.events
        if (isinstance(e, Observation) and not e.guard)
        or isinstance(e, Action)
        or (isinstance(e, Note) and e.kind == "guidance")
    ]
    if not marks or not isinstance(marks[-1], Note):
        return []
    named = [tool for tool in context.toolbox.tools if mentions(marks[-1].text, tool.name)]
    fresh = context.toolbox.offers(context.question, [])
    if named:
        bid = next((offer for offer in fresh if offer.tool is named[0]), None)
        prose = named[0].takes_prose(context.question)
        return [
            Offer(named[0], CERTAIN, "the user named it", bid.input if bid else context.question if prose else None)
        ]
    done = {(step.action.tool, step.input) for step in context.steps}
    return [offer for offer in fresh[:1] if (offer.tool.name, offer.input) not in done and offer.input is not None]


def _unused_numbers(context: StepContext) -> bool:
    used = {figure.number for step in context.steps for figure in read_figures(step.input, everything=True)}
    return any(figure.number not in used for figure in read_figures(context.question))


def _may_answer(context: StepContext, offers: list[Offer]) -> bool:
    """A question goes to the sources before it is answered; only tools that act can be passed over."""
    if any(offer.input is not None or offer.strength >= _STRONG for offer in offers):
        return False
    return not _unused_numbers(context) or not all(isinstance(offer.tool, Adapted) for offer in offers)


def choose(context: StepContext, offers: list[Offer], may_answer: bool) -> list[Action] | Malformed | None:
    """The next action, by code if one offer stands out, else by the model. None if the model would rather answer."""
    close = [offer for offer in offers if offer.strength > offers[0].strength - _CLEAR_LEAD][:_MOST_CHOICES]
    interchangeable = all(offer.tool.kind == "document" for offer in close)
    if offers[0].strength >= CERTAIN or ((len(close) == 1 or interchangeable) and not may_answer):
        return act(context, offers[0])
    listing = tool_list([offer.tool for offer in close], 200) + _ANSWER_LINE * may_answer
    known = "".join(f"Known: {line}\n" for line in facts(context)[:6])
    messages = [
        SystemMessage(CHOOSE.format(tools=listing) + context.briefing),
        HumanMessage(f"{known}Question: {context.question}"),
    ]
    names = choice([*(offer.tool.name for offer in close), *[ANSWER] * may_answer])
    # The embedded model's reasons take seconds to write and do not improve its choice.
    schema = record(tool=names) if context.model.endpoint.embedded else record(thought=TEXT, tool=names)
    reply = context.model.complete(
        Request(fit_to_context(messages, context.model.prompt_budget), schema=schema, brief=60)
    )
    picked = json_in(reply.text) or {}
    offer = next((offer for offer in close if offer.tool.name == picked.get("tool")), None)
    if offer is None:
        return None if picked.get("tool") == ANSWER else Malformed(reply.text, NOT_JSON)
    actions = act(context, offer)
    if isinstance(actions, Malformed) or actions[0].tool != offer.tool.name:
        return actions
    return [replace(actions[0], by="model", reason="", thought=str(picked.get("thought", "")))]


def act(context: StepContext, offer: Offer) -> list[Action] | Malformed:
    if offer.input is not None:
        return [Action(offer.tool.name, offer.input, by="code", reason=offer.reason)]
    if lookups := lookups_for(context, offer.tool):
        return lookups
    written = write_input(context, offer.tool)
    if isinstance(written, Malformed):
        return written
    return [replace(written, reason=written.reason or f"code chose the tool: {offer.reason}")]
