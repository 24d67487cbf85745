"""Writes the answer from what the tools returned, with no more tool calls."""

import re

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.reading import read_answer
from agentcli.agents.final import GROUND_RULES, Final
from agentcli.agents.parsing import answer_so_far, read_step
from agentcli.agents.transcript import GUIDANCE, escape_step_labels, fit_to_context, observed
from agentcli.agents.worker import Malformed, StepContext
from agentcli.evidence.observation import observation_text
from agentcli.models.chat import Request
from agentcli.trace.events import Action

INSTRUCTIONS = f"Answer the user's question from the tool results below. No more tools can be used. {GROUND_RULES}"
RESULT = "Result of {tool} ({input}):\n{text}"
LAST_CALL = (
    "There is no room for more steps. Give the best answer that you can from what you have, and say what is missing."
)
REMINDER = "No more tools can be used. Write the answer itself."


def write_answer(context: StepContext, cut_short: bool = False) -> Final | Malformed:
    if context.tight:
        return read_answer(context)
    messages: list[BaseMessage] = [SystemMessage(INSTRUCTIONS + context.briefing), *context.history]
    messages += [
        observed(
            RESULT.format(
                tool=step.action.tool, input=step.input, text=escape_step_labels(observation_text(step.result))
            )
        )
        for step in context.steps
        if step.observation.guard != "repeat"
    ]
    messages.append(HumanMessage(f"Question: {context.task.question.text}"))
    messages += [HumanMessage(GUIDANCE.format(text=text)) for text in context.task.notes("guidance")]
    messages += [HumanMessage(LAST_CALL)] * cut_short
    if (correction := context.correction) and not cut_short:
        messages += [*[AIMessage(correction.reply)] * bool(correction.reply), HumanMessage(correction.problem)]

    def stream(text: str) -> None:
        context.draft(answer_so_far(text) or ("" if re.match(r"(?i)\W*(thought|action|final)|.{0,8}$", text) else text))

    reply = context.model.complete(
        Request(fit_to_context(messages, context.model.prompt_budget), brief=200, on_text=stream)
    )
    brackets = bool(re.search(r"(?m)^(Action ?\d*: *)?(Finish|Search|Lookup)\[", reply.text))
    step = read_step(reply.text, REMINDER, plain_answers=True, brackets=brackets)
    return Malformed(reply.text, REMINDER) if isinstance(step, Action) or "<tool_call>" in reply.text else step
