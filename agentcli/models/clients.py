"""Builds the LangChain chat model for an endpoint."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from agentcli.config.settings import ModelSettings
from agentcli.errors import UsageError, missing_extra
from agentcli.models.endpoint import NO_KEY, Endpoint
from agentcli.models.profile import LARGE_CONTEXT, ModelProfile, from_langchain
from agentcli.secrets import redact
from agentcli.text.sentences import squeeze

RENAMED_BY_LANGCHAIN = ("max_tokens", "reasoning_effort")
_EXTRAS = {"anthropic": "anthropic", "google_genai": "gemini"}


def connect(endpoint: Endpoint, settings: ModelSettings, context: int, rejected: Collection[str] = ()) -> BaseChatModel:
    try:
        if endpoint.speaks_openai:
            return _compatible(endpoint, settings, context)
        return _other_provider(endpoint, settings, rejected)
    except (ImportError, ValueError, TypeError) as error:  # LangChain's message names the package, key or argument
        reason = squeeze(redact(str(error)))
        if isinstance(error, ImportError) and endpoint.provider in _EXTRAS:
            reason = f"{missing_extra('It', _EXTRAS[endpoint.provider])}. ({reason})"
        raise UsageError(f"Cannot use {endpoint.name}: {reason}") from error


def client_profile(client: BaseChatModel, endpoint: Endpoint) -> ModelProfile:
    """What LangChain knows of the model."""
    known = client.profile or {}
    if not endpoint.speaks_openai:
        return from_langchain(known)
    if not known.get("max_input_tokens"):
        return ModelProfile(LARGE_CONTEXT)
    # OpenAI's figure is often the whole window, of which the longest reply's share is closed to the prompt.
    window = known["max_input_tokens"]
    return replace(from_langchain(known), context=max(window - known.get("max_output_tokens", 0), window // 2))


def body_arguments(settings: ModelSettings) -> dict[str, Any]:
    """The `args` that are meant for an OpenAI-compatible server, and not for its client."""
    from agentcli.models.compatible import CompatibleChat

    fields = CompatibleChat.model_fields
    known = {*fields, *(field.alias for field in fields.values())} - set(RENAMED_BY_LANGCHAIN)
    others = {name: value for name, value in settings.args.items() if name not in known}
    return others | dict(settings.args.get("extra_body") or {})


def _compatible(endpoint: Endpoint, settings: ModelSettings, context: int) -> BaseChatModel:
    from agentcli.models.compatible import CompatibleChat

    in_body = body_arguments(settings)
    options: dict[str, Any] = {"model": endpoint.model, "max_retries": 0, "stream_usage": False}
    options |= {name: value for name, value in settings.args.items() if name not in in_body}
    if endpoint.embedded:
        from agentcli.models.embedded_chat import embedded_chat

        return embedded_chat(endpoint.model, context, options)
    server = {"base_url": endpoint.base_url, "api_key": SecretStr(endpoint.key or NO_KEY), "timeout": settings.timeout}
    return CompatibleChat(**server | options)


def _other_provider(endpoint: Endpoint, settings: ModelSettings, rejected: Collection[str]) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    wanted: dict[str, Any] = {
        "base_url": endpoint.base_url,
        "api_key": endpoint.key if settings.api_key_env else None,
        "temperature": settings.temperature if "temperature" in settings.model_fields_set else None,
        "max_tokens": settings.max_reply_tokens,
        "reasoning_effort": settings.reasoning_effort,
    }
    options = {name: value for name, value in wanted.items() if value is not None and name not in rejected}
    # Some clients take the time-out for the whole reply's. Silence is timed by the watchdog.
    bounds: dict[str, Any] = {"timeout": math.ceil(settings.longest_reply), "max_retries": 0}
    build: Callable[..., BaseChatModel] = partial(init_chat_model, endpoint.model, model_provider=endpoint.provider)
    try:
        return build(**bounds | options | settings.args)
    except (ValueError, TypeError) as error:
        if not any(name in str(error) for name in bounds):
            raise
        return build(**options | settings.args)
