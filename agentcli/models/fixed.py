"""Marks the messages that open a prompt and never vary, which the embedded runtime then reads only once."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage

_MARK = "fixed"


def fixed(*messages: BaseMessage) -> tuple[BaseMessage, ...]:
    """What is marked is saved to disk, so it must hold nothing of the user's."""
    return tuple(message.model_copy(update={"response_metadata": {_MARK: True}}) for message in messages)


def count_fixed(messages: Sequence[BaseMessage]) -> int:
    """How many of the leading messages are marked. The last never counts, as text may have been added to it."""
    count = 0
    while count < len(messages) - 1 and messages[count].response_metadata.get(_MARK):
        count += 1
    return count
