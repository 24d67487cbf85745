"""ChatOllama, sending the parts of a request that it and Ollama's client would drop."""

from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_ollama import ChatOllama
from ollama import ChatResponse


class OllamaChat(ChatOllama):
    def _iterate_over_stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        """LangChain passes on thinking only if it was asked for, but a model also thinks unasked."""
        return super()._iterate_over_stream(messages, stop, **{"think": self.reasoning, **kwargs, "reasoning": True})

    def _create_chat_stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
    ) -> Iterator[Mapping[str, Any] | str]:
        """The client's `chat` has no `truncate` or `shift`, and strips nested arguments from a tool's schema."""
        body = {name: value for name, value in self._chat_params(messages, stop, **kwargs).items() if value is not None}

        # Some chat templates label a result with its tool's name.
        names = {
            call["id"]: call["name"] for sent in messages if isinstance(sent, AIMessage) for call in sent.tool_calls
        }
        for message in body["messages"]:
            if "tool_call_id" in message:
                message["tool_name"] = names.get(message["tool_call_id"], "")

        reply: Any = self._client._request(ChatResponse, "POST", "/api/chat", json=body, stream=body["stream"])
        yield from reply if body["stream"] else [reply]
