"""One try at one request: through the right API, within its time, and without what the server has rejected."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage, BaseMessage

from agentcli.config.settings import ModelSettings
from agentcli.errors import ModelError
from agentcli.models import probes
from agentcli.models.endpoint import Endpoint
from agentcli.models.failures import CHAT_API, PICTURES, REASONING_STATE, RESPONSES_API, STREAM, BrokenReply
from agentcli.models.parameters import OLLAMA_FIELDS, Parameters
from agentcli.models.pictures import count_pictures, without_pictures
from agentcli.models.profile import LARGE_CONTEXT, ModelProfile, hosted_profile, overridden
from agentcli.models.reasoning import carried_state, restored, state_of
from agentcli.models.replies import Reply, before_stop
from agentcli.models.request import Request, with_user_text
from agentcli.threads import watched

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

SCHEMA_IN_PROMPT = "Reply with JSON only, in this schema: {schema}"
TOO_SLOW = "{model} timed out: its reply took over {seconds:g} s. Raise model.timeout, or lower model.reasoning_effort"
_MOST_BROKEN_STREAMS = 2
_SET_ON_THE_CLIENT = ("temperature", "reasoning_effort", "max_tokens")


@dataclass(frozen=True)
class Call:
    client: "BaseChatModel"
    messages: list[BaseMessage]
    options: dict[str, Any]
    rejectable: list[str]
    """What it holds that it could be sent without."""


class Connection:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self.endpoint, self.settings = endpoint, settings
        self._rejected: set[str] = set()
        self._stale_states: list[dict[str, Any]] = []
        self._broken_streams = 0
        self._client: BaseChatModel | None = None
        self._connecting = threading.Lock()
        self.profile = self._find_profile()

    @property
    def parameters(self) -> Parameters:
        return Parameters(self.endpoint, self.settings, self.profile)

    @property
    def has_client(self) -> bool:
        return self._client is not None

    def client(self) -> "BaseChatModel":
        """The LangChain model. An embedded one is fetched and loaded on first use."""
        with self._connecting:
            if self._client is None:
                from agentcli.models.clients import connect

                context = self.profile.context if self.endpoint.embedded else 0
                self._client = connect(self.endpoint, self.settings, context, self._rejected)
            return self._client

    def leave_out(self, name: str, request: Request) -> None:
        if name == REASONING_STATE:  # only what has gone stale: the next reply's state is needed again
            self._stale_states += [state for state in map(carried_state, request.messages) if state]
            return
        self._rejected.add(name)
        if name == PICTURES:
            self.profile = replace(self.profile, images=False)
        if not self.endpoint.speaks_openai and name in _SET_ON_THE_CLIENT:
            self._client = None

    def prepare(self, request: Request) -> Call:
        client = self.client()
        if self.endpoint.speaks_openai:
            client, options, rejectable = self._for_openai(client, request)
        elif self.endpoint.provider == "ollama":
            options, rejectable = self._for_ollama(request)
        else:
            options, rejectable = self._for_other_provider(request)

        states = [self._usable_state(message) for message in request.messages]
        messages = list(map(restored, request.messages, states))
        if request.schema and not (self.profile.schemas and {"response_format", "format"} & set(rejectable)):
            messages = with_user_text(messages, SCHEMA_IN_PROMPT.format(schema=json.dumps(request.schema)))
        if not self.profile.images:
            messages = [without_pictures(message) for message in messages]
        if any(map(count_pictures, messages)):
            rejectable.append(PICTURES)
        if any(states):
            rejectable.append(REASONING_STATE)
        return Call(client, messages, options, [name for name in (*rejectable, STREAM) if name not in self._rejected])

    def send(self, call: Call, request: Request, deadline: float | None) -> Reply:
        runnable = call.client.bind_tools(request.tools) if request.tools else call.client
        streamed = STREAM in call.rejectable

        def receive() -> Iterator[AIMessage]:
            if not streamed:
                whole: dict[str, Any] = {"stream": False} if self.endpoint.provider == "ollama" else {}
                yield runnable.invoke(call.messages, **call.options | whole)
                return
            try:
                yield from runnable.stream(call.messages, **call.options)
            except IncompleteStreamError:  # LangChain raises it only for a provider's own host. All are checked below
                return
            except ValueError as error:
                if "No generation chunks" not in str(error):
                    raise

        reply = self._read(receive, request, deadline)
        if streamed and not reply.finish and not (self.endpoint.speaks_openai and reply.usage_came_last):
            self._broken_streams += 1
            if self._broken_streams >= _MOST_BROKEN_STREAMS or not reply.parts:
                self._rejected.add(STREAM)  # a whole reply cannot be cut half-way without that showing
            raise BrokenReply("its reply was cut off before the end")
        if reply.failed:
            raise BrokenReply(f"it ended its reply with '{reply.finish}'")
        if reply.calls:
            reply.reasoning = state_of(reply.parts, self.endpoint.name)
        return reply

    def _read(self, receive: Callable[[], Iterator[AIMessage]], request: Request, deadline: float | None) -> Reply:
        reply = Reply()
        started = heard = time.monotonic()
        last_moment = started + self.settings.longest_reply
        may_think_unseen = self.parameters.may_think_unseen

        def seconds_left() -> float:
            ends = [deadline or float("inf")]
            if not self.endpoint.embedded:
                ends.append(last_moment)
                if reply.raw or reply.calls or not may_think_unseen:
                    ends.append(heard + self.settings.timeout)
            return min(ends) - time.monotonic()

        try:
            with closing(watched(receive, seconds_left)) as parts:
                # The embedded model is read in this thread if it can be, so that Ctrl-C hangs up on it at once.
                for part in receive() if self.endpoint.embedded and deadline is None else parts:
                    if reply.add(part, running_totals=self.endpoint.speaks_openai):
                        heard = time.monotonic()
                    if request.on_text and part.text:
                        request.on_text(before_stop(reply.text, request.stop))
        except TimeoutError as error:
            if self.endpoint.embedded or time.monotonic() < last_moment:
                raise
            # Another try would take as long, and cost as much.
            model, seconds = f"{self.endpoint.name} {self.endpoint.where}", self.settings.longest_reply
            raise ModelError(TOO_SLOW.format(model=model, seconds=seconds)) from error
        return reply

    def _for_other_provider(self, request: Request) -> tuple[dict[str, Any], list[str]]:
        options = self._accepted(self.parameters.other_provider(request))
        rejectable = [*options, "temperature"]
        if self.settings.reasoning_effort:
            rejectable.append("reasoning_effort")
        if not self.settings.max_reply_tokens:  # then it may be a guess of ours
            rejectable.append("max_tokens")
        return options, rejectable

    def _for_ollama(self, request: Request) -> tuple[dict[str, Any], list[str]]:
        from agentcli.models.clients import ollama_arguments

        wanted = self.parameters.ollama(request)
        given = ollama_arguments(self.settings)
        given.pop("num_ctx", None)  # the profile has it, within what the model can take
        wanted |= given
        sent = {name: value for name, value in wanted.items() if value is not None and name not in self._rejected}

        fields = {name: value for name, value in sent.items() if name in OLLAMA_FIELDS}
        options = {name: value for name, value in sent.items() if name not in OLLAMA_FIELDS}
        return fields | {"options": options}, [name for name in ("think", "format") if name in sent]

    def _for_openai(
        self, client: "BaseChatModel", request: Request
    ) -> tuple["BaseChatModel", dict[str, Any], list[str]]:
        from agentcli.models.clients import RENAMED_BY_LANGCHAIN, body_arguments
        from agentcli.models.compatible import CompatibleChat

        assert isinstance(client, CompatibleChat)
        responses, may_switch = client.use_responses_api, False
        if responses is None and self.endpoint.provider == "openai" and RESPONSES_API not in self._rejected:
            preferred = client.prefers_responses(bool(request.tools), self.settings.reasoning_effort)
            responses, may_switch = preferred or CHAT_API in self._rejected, CHAT_API not in self._rejected
        if responses:
            parameters = self._accepted(self.parameters.responses(request))
            body = body_arguments(self.settings)
            renamed = {name: body.pop(name) for name in RENAMED_BY_LANGCHAIN if name in body}
            options = parameters | renamed | {"extra_body": body}
        else:
            parameters = self._accepted(self.parameters.chat_completions(request))
            if STREAM in self._rejected:
                parameters.pop("stream_options", None)
            # In the body they are sent as they are, where LangChain would rename or parse them.
            options = {"extra_body": parameters | body_arguments(self.settings)}
        rejectable = list(parameters)
        if may_switch:
            rejectable.append(RESPONSES_API if responses else CHAT_API)
        return client.on_api(bool(responses)), options, rejectable

    def _usable_state(self, message: BaseMessage) -> dict[str, Any] | None:
        """One model's state means nothing to another."""
        state = carried_state(message)
        return state if state and state["model"] == self.endpoint.name and state not in self._stale_states else None

    def _accepted(self, parameters: dict[str, Any]) -> dict[str, Any]:
        left_out = self._rejected | self.settings.args.keys()
        return {name: value for name, value in parameters.items() if value is not None and name not in left_out}

    def _find_profile(self) -> ModelProfile:
        if self.endpoint.provider == "ollama":
            return probes.ollama_profile(self.endpoint, self.settings)
        found = probes.embedded_profile(self.endpoint) if self.endpoint.embedded else self._served_profile()
        return overridden(found, self.settings)

    def _served_profile(self) -> ModelProfile:
        endpoint = self.endpoint
        served = probes.compatible_profile(endpoint) if endpoint.speaks_openai and endpoint.base_url else None
        if served and served != ModelProfile(served.context):  # it said more than the size of its context
            return served
        if self.settings.base_url and not self.settings.name:  # the default name says nothing of this server's model
            return served or ModelProfile(LARGE_CONTEXT)
        known = hosted_profile(endpoint.model, self.client().profile or {}, endpoint.speaks_openai)
        return replace(known, context=served.context) if served else known
