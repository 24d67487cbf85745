"""One way to call any chat model: streamed, bounded, and adapting to what its server will take."""

import json
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from agentcli.config.settings import ModelSettings
from agentcli.errors import ModelError
from agentcli.models.endpoint import find_endpoint
from agentcli.models.failures import diagnose
from agentcli.models.profile import ModelProfile
from agentcli.models.replies import Reply

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

ATTEMPTS = 3
_CHARACTERS_PER_TOKEN = 3  # on the safe side for text that is dense with figures
_SMALL_CONTEXT, _LARGE_CONTEXT = 4096, 128_000
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜][^\s<>]{1,40}[|｜]>|/?s>|(?:start|end)_of_turn>|<SYS>>)|\[(?=/?INST\])")


class OutOfTime(Exception):
    """The run's deadline passed during a call."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]
    stop: Sequence[str] = ()
    schema: dict[str, Any] | None = None
    tools: Sequence[dict[str, Any]] = ()
    brief: int | None = None
    """Tokens that are enough for the reply. Applied only to the embedded model, which would otherwise ramble."""
    on_text: Callable[[str], None] | None = None


class Observer:
    """Hears of each call, including those made inside tools."""

    deadline: float | None = None

    def called(self, reply: Reply, seconds: float) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def activity(self, text: str) -> None:
        pass


def estimate_tokens(text: str) -> int:
    wide = 0 if text.isascii() else sum(ord(character) > 0x2E7F for character in text)
    return (len(text) - wide) // _CHARACTERS_PER_TOKEN + wide + 4


class Model:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.endpoint = find_endpoint(settings)
        self.observer = Observer()
        small = self.endpoint.provider in ("embedded", "ollama")
        self.context = settings.context_window or (_SMALL_CONTEXT if small else _LARGE_CONTEXT)
        self.profile = ModelProfile(self.context, small, grammars=self.endpoint.embedded)
        self._rejected: set[str] = set()
        self._client: BaseChatModel | None = None
        self._connecting = threading.Lock()

    @property
    def prompt_budget(self) -> int:
        """Tokens that a prompt may take, leaving room for the reply."""
        return self.context - min(self.settings.max_reply_tokens or min(self.context // 8, 4096), self.context // 2)

    @property
    def client(self) -> "BaseChatModel":
        """The LangChain model. An embedded one is fetched and loaded on first use."""
        with self._connecting:
            if self._client is None:
                from agentcli.models.clients import connect

                self.observer.activity("")  # a download draws its own progress bar
                self._client = connect(self.endpoint, self.settings, self.context)
                known = (self._client.profile or {}).get("max_input_tokens")
                if known and not self.settings.context_window and not self.profile.small:
                    self.context = known
            return self._client

    def complete(self, request: Request) -> Reply:
        client = self.client
        request = replace(request, messages=[_defused(message) for message in request.messages])
        failures = 0
        while True:
            self._check_deadline()
            self.observer.activity("Thinking")
            parameters, started = self._parameters(request), time.monotonic()
            try:
                reply = self._attempt(client, request, parameters)
                return self._finished(reply, request, time.monotonic() - started)
            except (OutOfTime, ModelError):
                raise
            except Exception as error:
                self._check_deadline()
                failure = diagnose(error, self.endpoint, [*parameters, *{"stream"} - self._rejected])
                if failure.rejected:
                    self._rejected.add(failure.rejected)
                    continue
                failures += 1
                if not failure.temporary or failures >= ATTEMPTS:
                    raise failure.error from error
                wait = failure.wait if failure.wait is not None else 0.25 * 3 ** (failures - 1)
                self.observer.activity(f"Trying again in {wait:.0f} s")
                time.sleep(min(wait, self._time_left() or wait))

    def _parameters(self, request: Request) -> dict[str, Any]:
        if not self.endpoint.speaks_openai:
            return {"stop": list(request.stop)} if request.stop and "stop" not in self._rejected else {}
        limit = self.settings.max_reply_tokens
        if self.endpoint.embedded:
            limit = min(limit or 512, request.brief or limit or 512)
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        wanted = {
            "stop": list(request.stop[:4]) or None,
            "temperature": self.settings.temperature,
            # Compatible servers read one name or the other, and ignore the one they do not know.
            "max_tokens": limit if self.endpoint.base_url or self.endpoint.embedded else None,
            "max_completion_tokens": limit,
            "response_format": {"type": "json_schema", "json_schema": schema} if request.schema else None,
            "stream_options": None if "stream" in self._rejected else {"include_usage": True},
        }
        return {name: value for name, value in wanted.items() if value is not None and name not in self._rejected}

    def _attempt(self, client: "BaseChatModel", request: Request, parameters: dict[str, Any]) -> Reply:
        reply, messages = Reply(), list(request.messages)
        options = parameters
        if self.endpoint.speaks_openai:
            options = {"extra_body": parameters}  # sent as they are, where LangChain would rename or parse them
            if (left := self._time_left()) is not None:
                options["timeout"] = min(left, self.settings.timeout) if not self.endpoint.embedded else left
            if request.schema and "response_format" not in parameters:
                messages.append(HumanMessage(f"Reply with JSON only, in this schema: {json.dumps(request.schema)}"))
        elif request.schema:
            schema = {"title": "reply", "description": "Your reply.", **request.schema}
            output: Any = client.with_structured_output(schema, include_raw=True).invoke(messages)
            reply.add(output["raw"])
            return replace(reply, raw=json.dumps(output["parsed"]) if output["parsed"] else reply.raw, calls=[])
        runnable = client.bind_tools(request.tools) if request.tools else client
        if "stream" in self._rejected:
            reply.add(runnable.invoke(messages, **options))
            return reply
        try:
            for chunk in runnable.stream(messages, **options):
                reply.add(chunk)
                self._check_deadline()
                if request.on_text and chunk.text:
                    request.on_text(_cut(reply.text, request.stop))
        except ValueError as error:
            if "No generation chunks" not in str(error):
                raise
        if self.endpoint.speaks_openai and not reply.finish and not reply.input_tokens:
            self._rejected.add("stream")  # a whole reply cannot be cut half-way without that showing
            raise OSError("its reply was cut off before the end")
        return reply

    def _finished(self, reply: Reply, request: Request, seconds: float) -> Reply:
        sent = sum(estimate_tokens(message.text) for message in request.messages)
        if sent > 2000 and 1000 < reply.input_tokens < sent * 0.45:
            self.observer.warn(
                f"The server seems to have cut the prompt: it read {reply.input_tokens:,} tokens of about "
                f"{sent * 3 // 4:,}. Raise its context length (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for "
                "llama.cpp), and set model.context_window to match."
            )
        reply.input_tokens = reply.input_tokens or sent
        reply.output_tokens = reply.output_tokens or estimate_tokens(reply.raw)
        self.observer.called(reply, seconds)
        if reply.refusal or reply.finish == "content_filter":
            raise ModelError(
                f"{self.endpoint.name} refused to answer: {reply.refusal or 'its content filter objected'}"
            )
        if reply.finish == "length" and not request.brief:
            self.observer.warn("The model's reply was cut at its length limit (model.max_reply_tokens).")
        reply.raw = _cut(reply.text, request.stop)
        return reply

    def _time_left(self) -> float | None:
        return None if self.observer.deadline is None else max(self.observer.deadline - time.monotonic(), 0.01)

    def _check_deadline(self) -> None:
        if self.observer.deadline is not None and time.monotonic() >= self.observer.deadline:
            raise OutOfTime


def _cut(text: str, stops: Sequence[str]) -> str:
    for stop in stops:
        text = text.partition(stop)[0]
    return text


def _defused(message: BaseMessage) -> BaseMessage:
    """Break up chat-template tokens, which a server would otherwise obey wherever they stand."""
    text = _TEMPLATE_TOKEN.sub(r"\g<0> ", message.text).encode(errors="replace").decode()
    if text == message.text or (isinstance(message, AIMessage) and not message.text):
        return message
    return message.model_copy(update={"content": text})
