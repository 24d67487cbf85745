"""The reading step: the model sees the evidence, and answers, calculates, calls a tool or finds nothing."""

from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained import prompts
from agentcli.agents.constrained.answers import (
    YEARS_AS_AMOUNTS,
    about_something_else,
    calculated,
    holds_up,
    nothing_found,
    worded,
)
from agentcli.agents.constrained.asking import NOT_JSON, Form, ask
from agentcli.agents.constrained.comparisons import compared
from agentcli.agents.constrained.evidence import evidence_text
from agentcli.agents.constrained.forms import plain_text, reading_schema
from agentcli.agents.constrained.jobs import job_of
from agentcli.agents.constrained.lists import rows_left_out
from agentcli.agents.constrained.opening import ranked_tools
from agentcli.agents.constrained.surveys import for_each_file, summary
from agentcli.agents.parsing import read_step
from agentcli.agents.transcript import observed, pictures_of
from agentcli.agents.verdicts import evidence_of
from agentcli.agents.worker import Final, Malformed, StepContext, answer_or_retry
from agentcli.checking.confidence import Guess
from agentcli.evidence.model import Table
from agentcli.evidence.query_rows import headings_of, row_for_people
from agentcli.models.replies import partial_string
from agentcli.models.schemas import Schema, record
from agentcli.question.parser import expression_in
from agentcli.text.sentences import listed, shorten
from agentcli.text.words import mentions
from agentcli.tools.base import Tool
from agentcli.trace.task import Step

ROWS_LEFT_OUT = "Other rows match the question as well: {names}."
FORCED = "The reply had to keep to a form, and is not what the model would have written."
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
        return Final.of_code(f"{declined.action.tool} was not run, because it was not confirmed.")
    if steps and not any(step.result.status == "ok" for step in steps):
        return nothing_found(context)
    if steps and steps[-1].result.findings:
        return for_each_file(steps[-1].result)
    if not steps or not (last := steps[-1]).result.statement:
        return None
    if not _is_the_whole_answer(context, last):
        return None
    stated = Final.of_result(last.result)
    if last.result.sql and last.result.table and len(last.result.table.rows) == 1:
        return _with_its_doubts(context, _in_a_sentence(context, last.result.table) or stated)
    return _with_its_doubts(context, stated)


def read(context: StepContext, brief: bool, may_call: bool) -> Final | Call | Malformed:
    job = job_of(context)
    if job.kind == "summary" and (passages := [item for item in context.task.evidence if item.kind == "passage"]):
        return summary(context, job, passages)
    reply = _reading(context, brief, _tools_left(context) if may_call else [])
    return _with_its_doubts(context, about_something_else(context, reply)) if isinstance(reply, Final) else reply


def _with_its_doubts(context: StepContext, final: Final) -> Final:
    """An answer is no surer than the results that it rests on."""
    doubts = [
        final.doubt,
        job_of(context).doubt,
        *(step.result.doubt for step in context.steps if step.result.status == "ok"),
    ]
    return replace(final, doubt=" ".join(filter(None, dict.fromkeys(doubts)))) if final.found else final


def _reading(
    context: StepContext, brief: bool, tools: list[Tool], may_calculate: bool = True
) -> Final | Call | Malformed:
    messages = _messages(context, tools)
    form = _with_every_row(context, messages, _ask(context, messages, reading_schema(context, tools, may_calculate)))
    reply, thought = form.reply.text, form.text("found")
    if form.reply.cut:
        return Malformed(shorten(reply, 200), "That was too long. Answer in a few words.")

    def guessed(final: Final | Malformed, field: str, said: str = "") -> Final | Malformed:
        if isinstance(final, Malformed) or not context.steps or not final.found:
            return final
        return replace(final, guess=Guess(form.chance_of(field), said))

    if expression := form.text("calculate"):
        if context.steps and (number := form.lone_number("calculate")):
            return guessed(worded(context, Final(number, thought), brief), "calculate", number)
        worked = guessed(calculated(context, expression, reply, thought), "calculate")
        if isinstance(worked, Malformed) or not (form.was_forced("calculate") or worked.doubt == YEARS_AS_AMOUNTS):
            return worked
        if may_calculate and context.steps:  # such a sum tells the user nothing
            return _reading(context, brief, tools, may_calculate=False)
        return replace(worked, doubt=worked.doubt or FORCED)

    if candidates := form.text("candidates"):
        return guessed(compared(context, candidates, form.text("keep"), reply), "keep")
    if tool := next((tool for tool in tools if tool.name == form.text("tool")), None):
        return Call(tool, form.text("input") or context.question)

    if answer := form.text("answer"):
        final = answer_or_retry(answer, reply, thought)
    elif form.fields.get("not_found") or form.fields == {"answer": None}:
        return replace(nothing_found(context), thought=thought)
    else:  # a server that ignores schemas
        step = read_step(reply, NOT_JSON)
        final = step if isinstance(step, Final) else Malformed(reply, NOT_JSON)
    if isinstance(final, Malformed) or not context.steps:
        return final

    if left_out := rows_left_out(context.task.evidence, context.question, final.text):
        final = replace(final, doubt=ROWS_LEFT_OUT.format(names=listed([row.label for row in left_out])))
    return guessed(worded(context, final, brief), "answer", final.text)


def _with_every_row(context: StepContext, messages: list[BaseMessage], form: Form) -> Form:
    """A small model stops at one or two rows of a list, so it is shown the others once."""
    left_out = rows_left_out(context.task.evidence, context.question, form.text("answer"))
    if not left_out:
        return form
    asked = HumanMessage(prompts.MORE_ROWS.format(rows="\n".join(map(str, left_out))))
    return _ask(context, [*messages, AIMessage(form.reply.text), asked], record(answer=plain_text(context)))


def _is_the_whole_answer(context: StepContext, last: Step) -> bool:
    """The tool was given the whole question, and no other step found something that the answer may need too."""
    if last.action.by == "user":
        return True
    alone = sum(step.result.status == "ok" for step in context.steps) == 1 or bool(context.task.notes("guidance"))
    if last.action.job and last.action.job.kind in ("series", "changes"):
        return alone
    return alone and last.input in (context.question, expression_in(context.question))


def _in_a_sentence(context: StepContext, table: Table) -> Final | None:
    """None where the sentence would be doubted. The row then stands as it is."""
    headings, values = headings_of(table), row_for_people(table, table.rows[0])
    result = ", ".join(f"{heading}: {value}" for heading, value in zip(headings, values, strict=True))
    rules = context.briefing + prompts.language_rule(context.question)
    asked = HumanMessage(prompts.RESULT.format(question=context.question, result=result) + rules)
    said = _ask(context, [*prompts.SENTENCE, asked], record(answer=plain_text(context))).text("answer")
    has_all = all(mentions(said.replace(",", ""), value.replace(",", "")) for value in values)
    return Final(said) if said and has_all and holds_up(context, said, evidence_of(context.task)) else None


def _ask(context: StepContext, messages: list[BaseMessage], schema: Schema) -> Form:
    def show(text: str) -> None:
        context.draft(partial_string(text, "answer"))

    return ask(context.model, messages, schema, _REPLY_TOKENS, scored=True, on_text=show)


def _messages(context: StepContext, tools: list[Tool]) -> list[BaseMessage]:
    messages: list[BaseMessage]
    if context.steps:
        listing = "\n".join(f"{tool.name}: {shorten(tool.description, 120)}" for tool in tools)
        offer = prompts.OTHER_TOOLS.format(tools=listing) if tools else ""
        asked = prompts.QUESTION.format(tools=offer, briefing=context.briefing, question=context.question)
        if len(parts := _parts(context)) > 1:
            asked += prompts.PARTS.format(parts="\n".join(parts))
        asked += prompts.language_rule(context.question)
        pictures = pictures_of(context.steps)
        opening = [SystemMessage(prompts.LOOK)] if pictures else prompts.READ
        messages = [*opening, observed(evidence_text(context)), *pictures, HumanMessage(asked.strip())]
    else:
        system = SystemMessage(prompts.FROM_MEMORY + context.briefing + prompts.language_rule(context.question))
        messages = [system, *context.history, HumanMessage(context.question)]
    if (correction := context.correction) and correction.reply:
        messages += [AIMessage(correction.reply), HumanMessage(correction.problem)]
    return messages


def _parts(context: StepContext) -> list[str]:
    """The questions that the model split the request into. Without a reminder it answers only one."""
    first = [step.action for step in context.steps if step.action.step == 1 and step.action.by == "model"]
    return list(dict.fromkeys(action.input for action in first if isinstance(action.input, str)))


def _tools_left(context: StepContext) -> list[Tool]:
    """A source is asked once, unless it gives one article at a time. A function may be called again."""
    ran = [step.action.tool for step in context.steps]
    read_documents = any(item.kind in ("passage", "cell") for item in context.task.evidence)
    left = []
    for fit in ranked_tools(context):
        tool = fit.tool
        if tool.keeps_state or not tool.takes_prose(context.question):
            is_used_up = ran.count(tool.name) >= _MOST_CALLS_OF_A_TOOL
        else:
            over_documents = tool.kind in ("document", "compare", "library", "collection")
            is_used_up = tool.name in ran or (over_documents and read_documents)
        if not is_used_up:
            left.append(tool)
    return left[:_MOST_TOOLS]
