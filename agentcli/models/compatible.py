"""ChatOpenAI for every server that speaks its protocol, keeping the parts of a reply that it would drop."""

import json
import os
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

_REASONING_TEXTS = ("reasoning_content", "reasoning")  # DeepSeek, Kimi and llama.cpp; Ollama and vLLM
_REASONING_PARTS = "reasoning_details"  # OpenRouter
_CALL_SIGNATURES = "extra_content"  # Gemini


class CompatibleChat(ChatOpenAI):
    def prefers_responses(self, with_tools: bool, effort: str | None) -> bool:
        """Whether the model needs the Responses API. OpenAI's cannot both reason and call tools on the older one."""
        known: dict[str, Any] = dict(self.profile or {})
        reasons = known.get("reasoning_output") and (effort or known.get("reasoning_effort_default", "none")) != "none"
        payload = {"tools": [{"type": "function"}]} if with_tools else {}
        return bool(with_tools and reasons) or self.on_api(None)._use_responses_api(payload)

    def on_api(self, responses: bool | None) -> "CompatibleChat":
        return self.model_copy(update={"use_responses_api": responses})

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        choices = chunk.get("choices") or [{}]
        delta = choices[0]["delta"] = _mended(choices[0].get("delta") or {})
        converted = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        if converted:
            _keep(delta, converted.message)
        return converted

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        if isinstance(response, str):
            raise ValueError(f"its reply is not a chat completion, so check the URL: {response}")
        values = response if isinstance(response, dict) else response.model_dump(warnings=False)
        messages = [_mended(choice.get("message") or {}) for choice in values.get("choices") or []]
        result = super()._create_chat_result(values, generation_info)
        for message, generation in zip(messages, result.generations, strict=True):
            _keep(message, generation.message)
        return result

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if "messages" in payload:
            for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
                _send_back(message.additional_kwargs, sent)
            # The client checks each message against every type that it knows, which is most of a long chat's work.
            # What stands in extra_body takes the same place in the request, unchecked.
            payload["extra_body"] = {"messages": payload["messages"], **(payload.get("extra_body") or {})}
            payload["messages"] = []
        return payload


def _mended(message: dict[str, Any]) -> dict[str, Any]:
    """Fills in what servers leave out, and without which LangChain loses their tool calls and usage."""
    message["role"] = "assistant"
    for position, call in enumerate(message.get("tool_calls") or []):
        function = call["function"] = call.get("function") or {}
        if isinstance(function.get("arguments"), dict):
            function["arguments"] = json.dumps(function["arguments"])
        if call.get("index") is None:
            call["index"] = position
        if call.get(_CALL_SIGNATURES) and function.get("name") and not call.get("id"):
            call["id"] = f"call_{os.urandom(6).hex()}"
    return message


def _keep(received: dict[str, Any], message: BaseMessage) -> None:
    kept = message.additional_kwargs
    kept |= {name: received[name] for name in (*_REASONING_TEXTS, "refusal") if isinstance(received.get(name), str)}
    if received.get(_REASONING_PARTS):
        # As text, because LangChain would join the fields of parts that share an index.
        kept[_REASONING_PARTS] = [json.dumps(part) for part in received[_REASONING_PARTS]]
    for call in received.get("tool_calls") or []:
        if call.get(_CALL_SIGNATURES):
            kept.setdefault(_CALL_SIGNATURES, {})[call.get("id") or ""] = call[_CALL_SIGNATURES]


def _send_back(kept: dict[str, Any], sent: dict[str, Any]) -> None:
    sent |= {name: kept[name] for name in _REASONING_TEXTS if name in kept}
    if _REASONING_PARTS in kept:
        sent[_REASONING_PARTS] = [json.loads(part) for part in kept[_REASONING_PARTS]]
    signatures = kept.get(_CALL_SIGNATURES, {})
    for position, call in enumerate(sent.get("tool_calls") or []):
        # A signature that came in a chunk of its own has no id. It belongs to the first call.
        if signature := signatures.get(call["id"]) or (position == 0 and signatures.get("")):
            call[_CALL_SIGNATURES] = signature
