"""A model's reply: putting a stream together, and finding the text or JSON in it."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCallChunk

from agentcli.errors import ModelError

# Thinking opens a reply, though a chat template may have written its first tag. Any other tag is a part of the answer.
_THINKING = re.compile(
    r"(?:\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z))+|(?:(?!<think>).)*?(?<![` ])</think>", re.DOTALL
)
_ENDING_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_STORED_KEYS = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
# LangChain's common names for an ending, and those of servers that it does not translate.
_CUT = {"length", "context_exceeded", "max_tokens", "model_length", "incomplete"}
_REFUSED = {"refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety"}
_FAILED = {"error", "abort", "cancelled", "insufficient_system_resource", "pause_turn", "other", "unexpected_tool_call"}


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Token:
    text: str
    chance: float
    likeliest: dict[str, float]
    """What else the model might have written here, with each one's chance."""


@dataclass
class Reply:
    raw: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str = ""
    """The server's own word for how it ended."""
    cut: bool = False
    """It stopped at a length limit, so its text or last call is not whole."""
    failed: bool = False
    refusal: str = ""
    reasoning: dict[str, Any] | None = None
    """What must go back to the model with the results of its calls."""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    stored_tokens: int = 0
    """Those of the input that were written to the provider's cache, as `cached_tokens` were read from it."""
    tokens: list[Token] = field(default_factory=list, repr=False)
    """Only if the request was `scored`."""
    parts: list[AIMessage] = field(default_factory=list, repr=False)
    _open_calls: dict[int | None, ToolCall] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return without_thinking(self.raw).strip()

    @property
    def usage_came_last(self) -> bool:
        """Some servers name no ending, but close a whole stream with its usage."""
        counted = [part for part in self.parts if part.usage_metadata]
        return len(counted) == 1 and counted[0] is [p for p in self.parts if p.text or p.usage_metadata][-1]

    def tokens_after(self, mark: str) -> list[Token]:
        """The tokens after the first place where the reply has `mark`."""
        written = ""
        for number, token in enumerate(self.tokens):
            if mark in written:
                return self.tokens[number:]
            written += token.text
        return []

    def add(self, message: AIMessage, running_totals: bool = False) -> bool:
        """Take in a whole message or the next chunk of one. False for a chunk that only keeps the line open."""
        self.parts.append(message)
        self.raw += message.text
        self._add_ending(message)
        self._add_usage(message, running_totals)
        chances = message.response_metadata.get("logprobs")
        for scored in (chances.get("content") or []) if isinstance(chances, dict) else []:
            likeliest = {other["token"]: math.exp(other["logprob"]) for other in scored.get("top_logprobs") or []}
            self.tokens.append(Token(scored["token"], math.exp(scored["logprob"]), likeliest))
        if not isinstance(message, AIMessageChunk):
            self.calls += [ToolCall(c["id"] or "", c["name"], json.dumps(c["args"])) for c in message.tool_calls]
            self.calls += [
                ToolCall(c["id"] or "", c["name"] or "", c["args"] or "") for c in message.invalid_tool_calls
            ]
            return True
        for part in message.tool_call_chunks:
            self._add_to_call(part)
        has_other_blocks = any(block.get("type") != "text" for block in _blocks(message))
        thinks = has_other_blocks or any(message.additional_kwargs.values())
        return bool(message.text.strip() or message.tool_call_chunks or thinks)

    def _add_to_call(self, part: ToolCallChunk) -> None:
        call = self._open_calls.get(part["index"])
        if call is None or _starts_another(part, call):
            call = self._open_calls[part["index"]] = ToolCall(part["id"] or "", "", "")
            self.calls.append(call)
        call.name = call.name or part["name"] or ""
        call.arguments += part["args"] or ""

    def _add_ending(self, message: AIMessage) -> None:
        metadata = message.response_metadata
        self.refusal += message.additional_kwargs.get("refusal") or ""
        self.refusal += "".join(block.get("refusal") or "" for block in _blocks(message))
        if blocked := (metadata.get("prompt_feedback") or {}).get("block_reason"):
            metadata = {"finish_reason": getattr(blocked, "name", blocked), "normalized_finish_reason": "refusal"}
        finish = next(filter(None, map(metadata.get, _ENDING_KEYS)), None)
        if not finish:
            return
        self.finish = str(finish)
        common = metadata.get("normalized_finish_reason", "other")
        ending = self.finish.lower() if common == "other" else common
        self.cut |= ending in _CUT
        self.failed |= ending in _FAILED
        if ending in _REFUSED and not self.refusal:
            explained = (metadata.get("stop_details") or {}).get("explanation") or metadata.get("finish_message")
            self.refusal = explained or f"its content filter objected ({self.finish})"

    def _add_usage(self, message: AIMessage, running_totals: bool) -> None:
        """LangChain's chunks each count their own tokens, but some compatible servers repeat the total so far."""
        if not (usage := message.usage_metadata):
            return
        if running_totals:
            self.input_tokens = max(self.input_tokens, usage["input_tokens"])
            self.output_tokens = max(self.output_tokens, usage["output_tokens"])
        else:
            self.input_tokens += usage["input_tokens"]
            self.output_tokens += usage["output_tokens"]
        details: dict[str, Any] = dict(usage.get("input_token_details", {}))
        self.cached_tokens = _count(details, "cache_read") or self.cached_tokens
        self.stored_tokens = _count(details, *_STORED_KEYS) or self.stored_tokens


class UnusableReply(ModelError):
    """The server works, but the model's reply is empty or not whole."""


class ReplyCut(UnusableReply):
    def __init__(self, reply: Reply) -> None:
        when = "" if reply.text or reply.calls else ", before it had written anything but its reasoning"
        super().__init__(
            f"The model's reply was cut at its length limit{when}. Raise model.max_reply_tokens, or the server's limit."
        )
        self.text = "" if reply.calls else reply.text


def _count(details: dict[str, Any], *kinds: str) -> int:
    """LangChain puts a service tier's name before a kind of token, as in `flex_cache_read`."""
    return sum(count or 0 for kind, count in details.items() if kind.endswith(kinds))


def _blocks(message: AIMessage) -> list[dict[str, Any]]:
    return [block for block in message.content if isinstance(block, dict)] if isinstance(message.content, list) else []


def _starts_another(part: ToolCallChunk, call: ToolCall) -> bool:
    """Some servers send every call at index 0, so a new id, or a name after whole arguments, starts a new call."""
    if part["id"] and call.id:
        return part["id"] != call.id
    return bool(part["name"] and call.name and part["args"] and json_in(call.arguments) is not None)


def before_stop(text: str, stops: Sequence[str]) -> str:
    for stop in stops:
        text = text.partition(stop)[0]
    return text


def without_thinking(text: str) -> str:
    thinking = _THINKING.match(text) if "<" in text else None
    return text[thinking.end() :] if thinking else text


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
