"""Builds a prompt's messages from a task's events, cut to fit the model's context."""

import re
from collections.abc import Callable, Iterator, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from agentcli.agents.worker import StepContext
from agentcli.errors import ContextFullError
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import shorten
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import Tool
from agentcli.trace.events import Note, Observation, Retry
from agentcli.trace.task import Step

GUIDANCE = "The user adds: {text}"
_SHORTEST = 240
_STEP_LABEL = re.compile(r"(?im)\b(final answer|action input|action|observation|thought|^AI)( ?\d*):")


def escape_step_labels(text: str) -> str:
    """A tool's result, with anything in it that looks like a step made to look like none."""
    return _STEP_LABEL.sub(r"\1\2 -", text).replace("<tool_call>", "< tool_call>")


def tool_list(tools: Sequence[Tool], limit: int = 700) -> str:
    def line(tool: Tool) -> str:
        takes = f" Input: {tool.signature}" if isinstance(tool, Adapted) else ""
        return f"{tool.name}: {shorten(tool.description, limit)}{takes}"

    return "\n".join(map(line, tools))


def exchanges(context: StepContext, render: Callable[[list[Step]], list[BaseMessage]]) -> Iterator[BaseMessage]:
    """What has happened since the question. `render` words one step: its actions and their results."""
    steps = context.steps
    last_of_step = {step.action.step: step.id for step in steps}
    for event in context.task.events:
        if isinstance(event, Observation):
            yield from (
                m
                for n, last in last_of_step.items()
                if last == event.action
                for m in render([s for s in steps if s.action.step == n])
            )
        elif isinstance(event, Note) and event.kind == "guidance":
            yield HumanMessage(GUIDANCE.format(text=event.text))
        elif isinstance(event, Retry):
            yield from [AIMessage(shorten(event.reply, 2000))] * bool(event.reply.strip())
            yield HumanMessage(event.problem)


def observed(text: str) -> HumanMessage:
    """A message that `fitted` may shorten."""
    return HumanMessage(text, id="observation")


def fit_to_context(messages: Sequence[BaseMessage], budget: int) -> list[BaseMessage]:
    """Shortens observations, oldest first, until the prompt fits; and joins neighbours that some templates reject."""
    kept = list(messages)
    excess = sum(estimate_tokens(message.text) for message in kept) - budget
    for number, message in enumerate(kept):
        if (
            excess > 0
            and (message.id == "observation" or isinstance(message, ToolMessage))
            and len(message.text) > _SHORTEST
        ):
            size = estimate_tokens(message.text)
            text = (
                shorten(message.text, max(len(message.text) * (size - excess - 12) // size, _SHORTEST))
                + " [cut to fit]"
            )
            excess -= size - estimate_tokens(text)
            kept[number] = message.model_copy(update={"content": text})
    if excess > budget // 8:
        raise ContextFullError(
            f"The question and tools need about {budget + excess:,} tokens, and the model's context leaves {budget:,}. "
            "Shorten the question, pass long text as a document, or raise model.context_window"
        )
    joined: list[BaseMessage] = []
    for message in kept:
        if joined and isinstance(message, HumanMessage) and isinstance(joined[-1], HumanMessage):
            message = HumanMessage(f"{joined.pop().text}\n\n{message.text}")
        joined.append(message)
    return joined
