"""What a model is asked: the messages, and what holds for the reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from agentcli.models.pictures import joined

_FIXED = "fixed"


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]
    stop: Sequence[str] = ()
    schema: dict[str, Any] | None = None
    tools: Sequence[dict[str, Any]] = ()
    brief: int | None = None
    """Tokens that are enough for the reply. Applied only to a small model, which would otherwise ramble."""
    on_text: Callable[[str], None] | None = None
    scored: bool = False
    """Ask how likely each token was, where the server can say."""
    grows: bool = False
    """The next request will begin with this one, so it is worth a provider's keeping."""


def with_user_text(messages: list[BaseMessage], text: str) -> list[BaseMessage]:
    """Adds to the last message, since some chat templates reject a user's message after a user's or a tool's."""
    *earlier, last = messages
    if isinstance(last, AIMessage):
        return [*messages, HumanMessage(text)]
    return [*earlier, joined(last, HumanMessage(text))]


def fixed(*messages: BaseMessage) -> tuple[BaseMessage, ...]:
    """Marks the messages that open a prompt and never vary, which the embedded runtime then reads only once.

    What is marked is saved to disk, so it must hold nothing of the user's.
    """
    return tuple(message.model_copy(update={"response_metadata": {_FIXED: True}}) for message in messages)


def count_fixed(messages: Sequence[BaseMessage]) -> int:
    """How many of the leading messages are marked. The last never counts, as text may have been added to it."""
    count = 0
    while count < len(messages) - 1 and messages[count].response_metadata.get(_FIXED):
        count += 1
    return count
