"""The reading step: the model sees the evidence, and answers, calculates, calls a tool or finds nothing."""

from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained import prompts
from agentcli.agents.constrained.answers import (
    about_something_else,
    calculated,
    confirmed,
    nothing_found,
    passes,
)
from agentcli.agents.constrained.arguments import NOT_JSON
from agentcli.agents.constrained.chances import lone_number, unless_forced, unless_unsure
from agentcli.agents.constrained.comparisons import compared
from agentcli.agents.constrained.evidence import evidence_text
from agentcli.agents.constrained.forms import plain_text, reading_schema
from agentcli.agents.constrained.jobs import job_of
from agentcli.agents.constrained.opening import ranked_tools
from agentcli.agents.constrained.surveys import for_each_file, summary
from agentcli.agents.final import Final
from agentcli.agents.parsing import read_step
from agentcli.agents.transcript import fit_to_context, observed
from agentcli.agents.worker import Malformed, StepContext, answer_or_retry
from agentcli.models.chat import Request
from agentcli.models.replies import Reply, json_in, partial_string
from agentcli.models.schemas import Schema, record
from agentcli.question.parser import expression_in
from agentcli.text.sentences import shorten
from agentcli.text.words import mentions
from agentcli.tools.base import Tool
from agentcli.trace.task import Step

_MOST_TOOLS = 3
_MOST_CALLS_OF_A_TOOL = 4
_REPLY_TOKENS = 260


@dataclass(frozen=True)
class Call:
    tool: Tool
    input: str


def read_answer(context: StepContext, brief: bool = False) -> Final | Malformed:
    """The answer, with no more tool calls."""
    reply = stated_answer(context) or read(context, brief, may_call=False)
    assert not isinstance(reply, Call)
    return reply


def stated_answer(context: StepContext) -> Final | None:
    """What needs no reading: a tool's own full answer to the whole question, or that there is nothing to read."""
    steps = context.steps
    if declined := next((step for step in steps if step.observation.guard == "declined"), None):
        return Final(f"{declined.action.tool} was not run, because it was not confirmed.", by="code")
    if steps and not any(step.result.status == "ok" for step in steps):
        return nothing_found(context)
    if steps and steps[-1].result.findings:
        return for_each_file(steps[-1].result)
    if not steps or not (last := steps[-1]).result.statement:
        return None
    if not _is_the_whole_answer(context, last):
        return None
    stated = Final(last.result.statement, by="code")
    if last.result.sql and last.result.table and len(last.result.table.rows) == 1:
        return _with_its_doubts(context, _in_a_sentence(context, stated.text) or stated)
    return _with_its_doubts(context, stated)


def read(context: StepContext, brief: bool, may_call: bool) -> Final | Call | Malformed:
    job = job_of(context)
    if job.kind == "summary" and (passages := [item for item in context.task.evidence if item.kind == "passage"]):
        return summary(context, job, passages)
    reply = _reading(context, brief, _tools_left(context) if may_call else [])
    return _with_its_doubts(context, about_something_else(context, reply)) if isinstance(reply, Final) else reply


def _with_its_doubts(context: StepContext, final: Final) -> Final:
    """An answer is no surer than the results that it rests on."""
    doubts = [final.doubt, *(step.result.doubt for step in context.steps if step.result.status == "ok")]
    return replace(final, doubt=" ".join(filter(None, dict.fromkeys(doubts)))) if final.found else final


def _reading(context: StepContext, brief: bool, tools: list[Tool]) -> Final | Call | Malformed:
    reply = _ask(context, _messages(context, tools), reading_schema(context, tools))
    if reply.cut:
        return Malformed(shorten(reply.text, 200), "That was too long. Answer in a few words.")
    fields = {name: value for name, value in (json_in(reply.text) or {}).items() if value}
    thought = str(fields.get("found", ""))
    if "calculate" in fields and context.steps and (number := lone_number(reply, "calculate")):
        return confirmed(context, Final(number, thought), brief)
    if "calculate" in fields:
        worked = calculated(context, str(fields["calculate"]), reply.text, thought)
        return unless_forced(worked, reply, "calculate") if isinstance(worked, Final) else worked
    if "candidates" in fields:
        return compared(context, str(fields["candidates"]), str(fields.get("keep")), reply.text)
    if tool := next((tool for tool in tools if tool.name == fields.get("tool")), None):
        return Call(tool, str(fields.get("input") or context.question))
    if "answer" in fields:
        final = answer_or_retry(str(fields["answer"]), reply.text, thought)
    elif "not_found" in fields:
        return replace(nothing_found(context), thought=thought)
    else:  # a server that ignores schemas
        step = read_step(reply.text, NOT_JSON)
        final = step if isinstance(step, Final) else Malformed(reply.text, NOT_JSON)
    if isinstance(final, Final) and context.steps:
        return unless_unsure(confirmed(context, final, brief), reply)
    return final


def _is_the_whole_answer(context: StepContext, last: Step) -> bool:
    """The tool was given the whole question, and no other step found something that the answer may need too."""
    if last.action.by == "user":
        return True
    alone = sum(step.result.status == "ok" for step in context.steps) == 1 or bool(context.task.notes("guidance"))
    return alone and last.input in (context.question, expression_in(context.question))


def _in_a_sentence(context: StepContext, table: str) -> Final | None:
    headings, _, values = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[:3])
    result = ", ".join(f"{heading}: {value}" for heading, value in zip(headings, values, strict=False))
    asked = HumanMessage(prompts.RESULT.format(question=context.question, result=result) + context.briefing)
    reply = _ask(context, [*prompts.SENTENCE, asked], record(answer=plain_text(context)))
    said = str((json_in(reply.text) or {}).get("answer") or "")
    has_all = all(mentions(said.replace(",", ""), value.replace(",", "")) for value in values)
    return Final(said) if said and has_all and passes(context, said) else None


def _ask(context: StepContext, messages: list[BaseMessage], schema: Schema) -> Reply:
    request = Request(
        fit_to_context(messages, context.model.prompt_budget),
        schema=schema,
        brief=_REPLY_TOKENS,
        scored=True,
        on_text=lambda text: context.draft(partial_string(text, "answer")),
    )
    return context.model.complete(request)


def _messages(context: StepContext, tools: list[Tool]) -> list[BaseMessage]:
    messages: list[BaseMessage]
    if context.steps:
        listing = "\n".join(f"{tool.name}: {shorten(tool.description, 120)}" for tool in tools)
        offer = prompts.OTHER_TOOLS.format(tools=listing) if tools else ""
        asked = prompts.QUESTION.format(tools=offer, briefing=context.briefing, question=context.question)
        messages = [*prompts.READ, observed(evidence_text(context)), HumanMessage(asked.strip())]
    else:
        system = SystemMessage(prompts.FROM_MEMORY + context.briefing)
        messages = [system, *context.history, HumanMessage(context.question)]
    if (correction := context.correction) and correction.reply:
        messages += [AIMessage(correction.reply), HumanMessage(correction.problem)]
    return messages


def _tools_left(context: StepContext) -> list[Tool]:
    """A source is asked once, unless it gives one article at a time. A function may be called again."""
    ran = [step.action.tool for step in context.steps]
    read_documents = any(item.kind in ("passage", "cell") for item in context.task.evidence)
    left = []
    for fit in ranked_tools(context):
        tool = fit.tool
        repeatable = tool.keeps_state or not tool.takes_prose(context.question)
        over_documents = tool.kind in ("document", "compare", "library", "collection")
        most = _MOST_CALLS_OF_A_TOOL if repeatable else int(not (over_documents and read_documents))
        if ran.count(tool.name) < most:
            left.append(tool)
    return left[:_MOST_TOOLS]
