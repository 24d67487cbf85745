"""Writes the answer from what the tools returned, with no more tool calls."""

import re

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.reading import read_answer
from agentcli.agents.parsing import answer_so_far, is_prose, read_step
from agentcli.agents.transcript import GUIDANCE, escape_step_labels, fit_to_context, observed, pictures_of, sent_back
from agentcli.agents.worker import GROUND_RULES, Final, Malformed, StepContext, answer_or_retry
from agentcli.evidence.observation import observation_text
from agentcli.models.replies import partial_string
from agentcli.models.request import Request
from agentcli.trace.events import Action
from agentcli.trace.task import Step, input_in_full

INSTRUCTIONS = f"Answer the user's question from the tool results below. No more tools can be used. {GROUND_RULES}"
RESULT = "Result of {tool} ({input}):\n{text}"
LAST_CALL = (
    "There is no room for more steps. Give the best answer that you can from what you have, and say what is missing."
)
REMINDER = "No more tools can be used. Write the answer itself."
_MAY_BE_A_STEP = re.compile(r"\W*(thought|action|final)|<|.{0,8}$", re.IGNORECASE)
_BRACKETED_STEP = re.compile(r"^(Action ?\d*: *)?(Finish|Search|Lookup)\[", re.MULTILINE)


def write_answer(context: StepContext, cut_short: bool = False) -> Final | Malformed:
    if context.tight:
        return read_answer(context)
    messages: list[BaseMessage] = [SystemMessage(INSTRUCTIONS + context.briefing), *context.history]
    steps = [step for step in context.steps if step.observation.guard != "repeat"]
    messages += [observed(result_text(step), step.result) for step in steps]
    messages += pictures_of(context.steps)
    messages += question_asked(context)
    if cut_short:
        messages.append(HumanMessage(LAST_CALL))
    elif context.correction:
        messages += sent_back(context.correction)
    request = Request(
        fit_to_context(messages, context.model.prompt_budget),
        brief=200,
        on_text=lambda text: context.draft(_written_so_far(text)),
    )
    reply = context.whole_reply(request)
    if reply.calls or "<tool_call>" in reply.text:
        return Malformed(reply.text, REMINDER)

    brackets = bool(_BRACKETED_STEP.search(reply.text))
    if is_prose(reply.text) and not brackets:
        return answer_or_retry(reply.text, reply.text)
    step = read_step(reply.text, REMINDER, plain_answers=True, brackets=brackets)
    return Malformed(reply.text, REMINDER) if isinstance(step, Action) else step


def unfinished_answer(reply: str) -> Final | None:
    """As much of an answer as a cut reply holds."""
    text = partial_string(reply, "answer") if reply.startswith("{") else _written_so_far(reply)
    return Final(f"{text.strip()} …") if text.strip() else None


def result_text(step: Step) -> str:
    text = escape_step_labels(observation_text(step.result))
    return RESULT.format(tool=step.action.tool, input=input_in_full(step.action.input), text=text)


def question_asked(context: StepContext) -> list[BaseMessage]:
    guidance = [HumanMessage(GUIDANCE.format(text=text)) for text in context.task.notes("guidance")]
    return [HumanMessage(f"Question: {context.task.question.text}"), *guidance]


def _written_so_far(text: str) -> str:
    return answer_so_far(text, brackets=True) or ("" if _MAY_BE_A_STEP.match(text) else text)
