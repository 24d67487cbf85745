"""A reply's reasoning state: signed or encrypted parts that must go back, unchanged, with the tools' results."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall

_CARRIED = "agentcli_reasoning"
_CALL_BLOCKS = ("tool_use", "function_call")
_NOT_STATE = ("function_call", "tool_calls", "refusal", "parsed", "audio")
_SIGNED_TEXT = ("extras", "phase")


def state_of(parts: Sequence[AIMessage], model: str) -> dict[str, Any] | None:
    """What to keep in the trace of a whole message or its chunks. None if its text and calls are all there is."""
    whole = parts[0]
    if isinstance(whole, AIMessageChunk):
        whole = whole + [part for part in parts[1:] if isinstance(part, AIMessageChunk)]
    extras = {name: value for name, value in whole.additional_kwargs.items() if name not in _NOT_STATE}
    blocks = [block for block in whole.content if block] if isinstance(whole.content, list) else []
    if not any(map(_holds_state, blocks)):
        blocks = []
    if not extras and not blocks:
        return None
    provider = whole.response_metadata.get("model_provider")
    return {"model": model, "provider": provider, "blocks": blocks, "extras": extras}


def calling(text: str, calls: list[ToolCall], state: dict[str, Any] | None) -> AIMessage:
    """A step's message, which carries its state to `restored`."""
    return AIMessage(text, tool_calls=calls, additional_kwargs={_CARRIED: state} if state else {})


def carried_state(message: BaseMessage) -> dict[str, Any] | None:
    return message.additional_kwargs.get(_CARRIED)


def thinking_text(message: BaseMessage) -> str:
    """The readable part of the state, which takes room in a prompt."""
    state = carried_state(message) or {}
    texts = [block.get("thinking") for block in state.get("blocks", []) if isinstance(block, dict)]
    return "".join(text for text in (*texts, *state.get("extras", {}).values()) if isinstance(text, str))


def restored(message: BaseMessage, state: dict[str, Any] | None) -> BaseMessage:
    """A step's message as the model wrote it or, given no state, only its text and calls."""
    if not isinstance(message, AIMessage) or not carried_state(message):
        return message
    if state is None:
        return AIMessage(message.content, tool_calls=message.tool_calls)
    blocks = [kept for block in state["blocks"] if (kept := _as_run(block, message.tool_calls))]
    return AIMessage(
        blocks or message.content,
        tool_calls=message.tool_calls,
        additional_kwargs=state["extras"],
        response_metadata={"model_provider": state["provider"]} if state["provider"] else {},
    )


def _holds_state(block: str | dict[str, Any]) -> bool:
    if isinstance(block, str):
        return False
    return block.get("type") not in ("text", *_CALL_BLOCKS) or any(block.get(key) for key in _SIGNED_TEXT)


def _as_run(block: str | dict[str, Any], calls: list[ToolCall]) -> str | dict[str, Any] | None:
    """A call's block with the name and arguments that ran, since the user may have changed or dropped it."""
    if isinstance(block, str) or block.get("type") not in _CALL_BLOCKS:
        return block
    call = next((call for call in calls if call["id"] == block.get("call_id", block.get("id"))), None)
    if call is None:
        return None
    if block["type"] == "tool_use":
        return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
    return block | {"name": call["name"], "arguments": json.dumps(call["args"])}
