"""Words a request's options for the API that it goes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentcli.config.settings import ModelSettings
from agentcli.models.endpoint import Endpoint
from agentcli.models.profile import ModelProfile
from agentcli.models.request import Request

EMBEDDED_REPLY_TOKENS = 512
_MOST_STOPS = 4
_LIKELIEST_TOKENS = 10
OLLAMA_FIELDS = ("think", "format", "keep_alive", "truncate", "shift", "logprobs", "top_logprobs")


@dataclass(frozen=True)
class Parameters:
    """Each method gives a call's parameters by name. Those that are None are not sent."""

    endpoint: Endpoint
    settings: ModelSettings
    profile: ModelProfile

    @property
    def _is_local_server(self) -> bool:
        return self.profile.grammars or self.endpoint.provider == "ollama"

    @property
    def thinking_is_off(self) -> bool:
        """A small model on a local server thinks for minutes, so it does only if the config asks it to."""
        effort = self.settings.reasoning_effort
        return self._is_local_server and (effort == "none" or (effort is None and self.profile.small))

    @property
    def thinks(self) -> bool:
        effort = self.settings.reasoning_effort
        is_wanted = effort != "none" if effort else self.profile.thinks_unasked
        return self.profile.thinking and is_wanted and not self.thinking_is_off

    @property
    def may_think_unseen(self) -> bool:
        """A local server streams its model's thinking. A hosted one may send nothing until it is over."""
        is_asked_to = self.settings.reasoning_effort not in (None, "none")
        return (self.thinks or is_asked_to) and not self._is_local_server

    @property
    def _temperature(self) -> float | None:
        """Thinking at temperature 0 can go round in circles, so a model that thinks keeps its maker's value."""
        is_chosen = "temperature" in self.settings.model_fields_set
        return self.settings.temperature if is_chosen or self.endpoint.embedded or not self.thinks else None

    def _stop(self, stop: Sequence[str]) -> list[str] | None:
        """A server looks for `stop` in the thinking too, and would end the reply there."""
        return list(stop[:_MOST_STOPS]) if stop and (self.thinking_is_off or not self.profile.thinking) else None

    def brief_cap(self, brief: int | None) -> int | None:
        """`brief`, where it is what limits the reply. Thinking would use it up."""
        thinks = self.profile.thinking and not self.thinking_is_off
        can_cap = self.endpoint.speaks_openai or self.endpoint.provider == "ollama"
        if brief and self.profile.small and can_cap and not thinks:
            return brief if brief <= (self.settings.max_reply_tokens or brief) else None
        return None

    def chat_completions(self, request: Request) -> dict[str, Any]:
        limit = self.brief_cap(request.brief) or self.settings.max_reply_tokens
        if self.endpoint.embedded:
            limit = limit or EMBEDDED_REPLY_TOKENS
        parameters: dict[str, Any] = {
            "stop": self._stop(request.stop),
            "temperature": self._temperature,
            # Compatible servers read one name or the other, and ignore the one they do not know.
            "max_tokens": limit if self.endpoint.base_url or self.endpoint.embedded else None,
            "max_completion_tokens": limit,
            "reasoning_effort": self.settings.reasoning_effort,
            "response_format": _response_format(request.schema),
            "stream_options": {"include_usage": True},
            "logprobs": True if request.scored and self.profile.grammars else None,
            "top_logprobs": _LIKELIEST_TOKENS if request.scored and self.profile.grammars else None,
        }
        if self.thinking_is_off and self.profile.grammars:
            parameters["chat_template_kwargs"] = {"enable_thinking": False}
        return parameters

    def ollama(self, request: Request) -> dict[str, Any]:
        return {
            "num_ctx": self.profile.context,
            "num_predict": self.brief_cap(request.brief) or self.settings.max_reply_tokens,
            "temperature": self._temperature,
            "stop": self._stop(request.stop),
            "think": False if self.thinking_is_off else self.settings.reasoning_effort,
            "format": request.schema,
            # Otherwise it drops what does not fit, before the reply or during it, and says nothing.
            "truncate": False,
            "shift": False,
        }

    def responses(self, request: Request) -> dict[str, Any]:
        settings = self.settings
        return {
            "temperature": settings.temperature if "temperature" in settings.model_fields_set else None,
            "max_output_tokens": settings.max_reply_tokens,
            "reasoning": {"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
            "response_format": _response_format(request.schema),
            # The trace is the state: the server keeps nothing, and hands over its reasoning to be sent back.
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }

    def other_provider(self, request: Request) -> dict[str, Any]:
        return {
            "stop": list(request.stop) or None,
            "response_format": _response_format(request.schema if self.profile.schemas else None),
            # Claude caches only on request, and charges more for a prompt that it stores.
            "cache_control": {"type": "ephemeral"} if request.grows and self.endpoint.provider == "anthropic" else None,
        }


def _response_format(schema: dict[str, Any] | None) -> dict[str, Any] | None:
    if not schema:
        return None
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
