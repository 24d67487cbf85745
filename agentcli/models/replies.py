"""A model's reply: putting a stream together, and finding the text or JSON in it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk

_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    raw: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str = ""
    refusal: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    _open_calls: dict[int | None, ToolCall] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return without_thinking(self.raw).strip()

    def add(self, message: AIMessage) -> None:
        """Take in a whole message or the next chunk of one."""
        self.raw += message.text
        self.refusal += message.additional_kwargs.get("refusal") or ""
        metadata = message.response_metadata
        self.finish = metadata.get("finish_reason") or metadata.get("stop_reason") or self.finish
        if usage := message.usage_metadata:
            self.input_tokens = max(self.input_tokens, usage["input_tokens"])
            self.output_tokens = max(self.output_tokens, usage["output_tokens"])
            self.cached_tokens = usage.get("input_token_details", {}).get("cache_read") or self.cached_tokens
        if not isinstance(message, AIMessageChunk):
            self.calls += [ToolCall(c["id"] or "", c["name"], json.dumps(c["args"])) for c in message.tool_calls]
            self.calls += [
                ToolCall(c["id"] or "", c["name"] or "", c["args"] or "") for c in message.invalid_tool_calls
            ]
            return
        for part in message.tool_call_chunks:
            call = self._open_calls.get(part["index"])
            # Some servers send every call at index 0, so a new id is what starts a new call.
            if call is None or (part["id"] and call.id and part["id"] != call.id):
                call = self._open_calls[part["index"]] = ToolCall(part["id"] or "", "", "")
                self.calls.append(call)
            call.name = call.name or part["name"] or ""
            call.arguments += part["args"] or ""


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text) if "<" in text else text


def json_in(text: str) -> Any:
    """The first JSON object in a text, or None."""
    for start in list(re.finditer(r"\{", text))[:20]:
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue
    return None


def partial_string(text: str, key: str) -> str:
    """The value of a JSON string field, as far as it has been written."""
    found = re.search(rf'"{key}"\s*:\s*"((?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*)', text)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else ""
