"""Builds a prompt's messages from a task's events, cut to fit the model's context."""

import re
from collections.abc import Callable, Iterator, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from agentcli.agents.worker import StepContext
from agentcli.documents.pictures.messages import GONE, picture_messages
from agentcli.errors import ContextFullError
from agentcli.evidence.model import ToolResult
from agentcli.evidence.observation import GIVEN, entry
from agentcli.models.chat import estimate_tokens, message_tokens
from agentcli.models.pictures import MOST_PICTURES, PICTURE_TOKENS, count_pictures, joined, without_pictures
from agentcli.text.sentences import shorten
from agentcli.tools.base import Tool
from agentcli.tools.json_schema import describe_arguments
from agentcli.trace.events import Note, Observation, Retry
from agentcli.trace.task import Step

GUIDANCE = "The user adds: {text}"
ARGUMENTS = "  Its input is a JSON object with:\n{arguments}"
SAME_ARGUMENTS = "  Its input is like that of {tool}."
RESULTS_SEEN = "I have the results."
LONGEST_DESCRIPTION = 4000  # characters: room for a small database's whole schema
_LONGEST_RETRY = 6000
_SHORTEST = 240
_REPEATED = "repeated"  # in a message's metadata, which is not sent: the passages that its text only refers to
_STEP_LABEL = re.compile(r"(?im)\b(final answer|action input|action|observation|thought|^AI)( ?\d*):")


def escape_step_labels(text: str) -> str:
    """A tool's result, with anything in it that looks like a step made to look like none."""
    return _STEP_LABEL.sub(r"\1\2 -", text).replace("<tool_call>", "< tool_call>")


def tool_list(tools: Sequence[Tool], limit: int = LONGEST_DESCRIPTION) -> str:
    """Each tool with its arguments. Tools that take the same ones refer to the first of them."""
    lines = []
    first_with: dict[str, str] = {}
    for tool in tools:
        lines.append(f"{tool.name}: {shorten(tool.description, limit)}")
        arguments = describe_arguments(tool.parameters)
        if arguments in first_with:
            lines.append(SAME_ARGUMENTS.format(tool=first_with[arguments]))
        elif arguments:
            first_with[arguments] = tool.name
            lines.append(ARGUMENTS.format(arguments=arguments))
    return "\n".join(lines)


def exchanges(context: StepContext, render: Callable[[list[Step]], list[BaseMessage]]) -> Iterator[BaseMessage]:
    """What has happened since the question. `render` words one step: its actions and their results."""
    by_number: dict[int, list[Step]] = {}
    for step in context.steps:
        by_number.setdefault(step.action.step, []).append(step)
    by_last_action = {steps[-1].id: steps for steps in by_number.values()}
    for event in context.task.events:
        if isinstance(event, Observation) and event.action in by_last_action:
            steps = by_last_action[event.action]
            yield from render(steps)
            yield from pictures_of(steps)
        elif isinstance(event, Note) and event.kind == "guidance":
            yield HumanMessage(GUIDANCE.format(text=event.text))
        elif isinstance(event, Retry):
            yield from sent_back(event)


def pictures_of(steps: Sequence[Step]) -> list[BaseMessage]:
    return picture_messages(piece for step in steps for piece in step.result.evidence)


def sent_back(retry: Retry) -> list[BaseMessage]:
    """A reply, and what was wrong with it. Servers reject an empty message."""
    if not retry.reply.strip():
        return [HumanMessage(retry.problem)]
    return [AIMessage(shorten(retry.reply, _LONGEST_RETRY)), HumanMessage(retry.problem)]


def observed(text: str, result: ToolResult | None = None) -> HumanMessage:
    """A message that `fit_to_context` may shorten. If it words a `result`, that may be given its passages back."""
    repeated = [escape_step_labels(own) for own in _repeated_entries(result)] if result else []
    return HumanMessage(text, id="observation", response_metadata={_REPEATED: repeated} if repeated else {})


def tool_message(text: str, result: ToolResult, call_id: str) -> ToolMessage:
    """The same, for native tool calling."""
    repeated = _repeated_entries(result)
    return ToolMessage(text, tool_call_id=call_id, response_metadata={_REPEATED: repeated} if repeated else {})


def _repeated_entries(result: ToolResult) -> list[str]:
    return [entry(item) for item in result.evidence if item.id in result.repeated]


def fit_to_context(messages: Sequence[BaseMessage], budget: int, grows: bool = False) -> list[BaseMessage]:
    """Drops earlier pictures and then shortens observations, oldest first, until the prompt fits.

    In a prompt that `grows`, earlier steps are cut by a quarter of the budget at a time. The next few requests can then
    begin as this one does, which providers' caches and a model's signed thinking depend on.
    """
    kept = list(messages)
    excess = sum(map(message_tokens, kept)) - budget
    spare = -excess % max(budget // 4, 1) if grows and excess > 0 else 0
    last_step = max((number for number, message in enumerate(kept) if isinstance(message, AIMessage)), default=0)

    pictures = [number for number, message in enumerate(kept) if count_pictures(message)]
    while pictures:
        is_earlier = pictures[0] < last_step or (not last_step and len(pictures) > 1)
        if len(pictures) <= MOST_PICTURES and not (is_earlier and excess + spare > 0):
            break
        excess -= _drop_picture(kept, pictures.pop(0))

    excess = _shorten_observations(kept, excess, spare, last_step)
    while (added := _restore_passages(kept)) is not None:
        excess = _shorten_observations(kept, excess + added, spare, last_step)

    while pictures and excess > budget // 8:
        excess -= _drop_picture(kept, pictures.pop())
    if excess > budget // 8:
        raise ContextFullError(
            f"The question and tools need about {budget + excess:,} tokens, and the model's context leaves {budget:,}. "
            "Shorten the question, pass long text as a document, or raise model.context_window"
        )
    return _taking_turns(kept)


def _shorten_observations(messages: list[BaseMessage], excess: int, spare: int, last_step: int) -> int:
    """Gives the excess that is left. Only the steps before the last are cut by the `spare` tokens too."""
    for number, message in enumerate(messages):
        is_observation = message.id == "observation" or isinstance(message, ToolMessage)
        to_cut = excess + spare if number < last_step else excess
        if to_cut > 0 and is_observation and len(message.text) > _SHORTEST:
            size = estimate_tokens(message.text)
            room = max(len(message.text) * (size - to_cut - 12) // size, _SHORTEST)
            text = f"{shorten(message.text, room)} [cut to fit]"
            excess -= size - estimate_tokens(text)
            messages[number] = message.model_copy(update={"content": text})
    return excess


def _restore_passages(messages: list[BaseMessage]) -> int | None:
    """Writes out the passages that a result only refers to, and that the prompt no longer has.

    Gives the tokens that this adds, or None if there was no such passage.
    """
    added = None
    for number in reversed(range(len(messages))):  # the latest result is the last to be cut
        message = messages[number]
        text: str = message.text
        for own in message.response_metadata.get(_REPEATED, ()):
            mark, passage = own.partition(" ")[0], own.partition("\n")[2]
            holders = (other.text for other in messages if passage in other.text)
            if not any(f"{mark} " in held and GIVEN.format(mark=mark) not in held for held in holders):
                text = text.replace(GIVEN.format(mark=mark), own, 1)
        if text != message.text:
            added = (added or 0) + estimate_tokens(text) - estimate_tokens(message.text)
            messages[number] = message.model_copy(update={"content": text})
    return added


def _drop_picture(messages: list[BaseMessage], number: int) -> int:
    """Gives the tokens that this frees."""
    messages[number] = without_pictures(messages[number], GONE)
    return PICTURE_TOKENS - estimate_tokens(GONE)


def _taking_turns(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Some chat templates reject a user's message straight after another, or after a tool's."""
    turns: list[BaseMessage] = []
    for message in messages:
        if turns and isinstance(message, HumanMessage):
            if isinstance(turns[-1], HumanMessage):
                message = joined(turns.pop(), message)
            elif isinstance(turns[-1], ToolMessage):
                turns.append(AIMessage(RESULTS_SEEN))
        turns.append(message)
    return turns
