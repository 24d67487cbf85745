"""Builds the LangChain chat model for an endpoint."""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr, ValidationError

from agentcli.config.settings import ModelSettings
from agentcli.errors import UsageError, missing_extra
from agentcli.models.endpoint import NO_KEY, Endpoint
from agentcli.models.profile import base_model
from agentcli.secrets import redact
from agentcli.text.sentences import squeeze

RENAMED_BY_LANGCHAIN = ("max_tokens", "reasoning_effort")
_EXTRAS = {"anthropic": "anthropic", "google_genai": "gemini"}
_OLLAMA_CLIENT_ARGUMENTS = ("client_kwargs", "sync_client_kwargs", "async_client_kwargs", "validate_model_on_init")
_CLAUDE_REPLY_TOKENS = 32_000  # LangChain gives a Claude that it does not list 4,096, which thinking can use up


def connect(endpoint: Endpoint, settings: ModelSettings, context: int, rejected: Collection[str] = ()) -> BaseChatModel:
    try:
        if endpoint.speaks_openai:
            return _compatible(endpoint, settings, context)
        if endpoint.provider == "ollama":
            return _ollama(endpoint, settings)
        return _other_provider(endpoint, settings, rejected)
    except (ImportError, ValueError, TypeError) as error:  # LangChain's message names the package, key or argument
        reason = squeeze(redact(_in_words(error)))
        if isinstance(error, ImportError) and endpoint.provider in _EXTRAS:
            reason = f"{missing_extra('It', _EXTRAS[endpoint.provider])}. ({reason})"
        raise UsageError(f"Cannot use {endpoint.name}: {reason}") from error


def _in_words(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(": ".join([*map(str, item["loc"]), item["msg"]]) for item in error.errors())


def ollama_arguments(settings: ModelSettings) -> dict[str, Any]:
    """The `args` that are meant for Ollama, and not for its client."""
    for_client = (*_OLLAMA_CLIENT_ARGUMENTS, "default_headers", "api_key")
    given = {name: value for name, value in settings.args.items() if name not in for_client}
    for holder in ("extra_body", "options"):
        inner = given.pop(holder, None)
        given |= inner if isinstance(inner, dict) else {}
    if effort := given.pop("reasoning_effort", None):
        given["think"] = False if effort == "none" else effort
    renamed = {"max_tokens": "num_predict", "max_completion_tokens": "num_predict", "reasoning": "think"}
    return {renamed.get(name, name): value for name, value in given.items()}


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
        from agentcli.models.embedded.chat import embedded_chat

        return embedded_chat(endpoint.model, context, options)
    server = {"base_url": endpoint.base_url, "api_key": SecretStr(endpoint.key or NO_KEY)}
    options = server | {"timeout": settings.longest_reply} | options  # silence is timed by the watchdog
    client = CompatibleChat(**options)
    if not client.profile and base_model(endpoint.model) != endpoint.model:
        client.profile = CompatibleChat(**options | {"model": base_model(endpoint.model)}).profile
    return client


def _ollama(endpoint: Endpoint, settings: ModelSettings) -> BaseChatModel:
    from agentcli.models.ollama_chat import OllamaChat

    args = settings.args
    options = {name: args[name] for name in _OLLAMA_CLIENT_ARGUMENTS if name in args}
    # Given no key, the client would send OLLAMA_API_KEY to whichever server this is.
    headers = {"Authorization": f"Bearer {endpoint.key or NO_KEY}", **args.get("default_headers", {})}
    options["client_kwargs"] = {"headers": headers, "timeout": settings.longest_reply, **args.get("client_kwargs", {})}
    return OllamaChat(model=endpoint.model, base_url=str(endpoint.base_url).removesuffix("/v1"), **options)


def _other_provider(endpoint: Endpoint, settings: ModelSettings, rejected: Collection[str]) -> BaseChatModel:
    wanted: dict[str, Any] = {
        "base_url": endpoint.base_url,
        "api_key": endpoint.key if settings.api_key_env else None,
        "temperature": settings.temperature if "temperature" in settings.model_fields_set else None,
        "max_tokens": settings.max_reply_tokens,
    }
    options = {name: value for name, value in wanted.items() if value is not None and name not in rejected}
    build = partial(_initialised, endpoint.provider, settings)

    client = build(endpoint.model, options)
    listed: dict[str, Any] = dict(client.profile or {})
    late: dict[str, Any] = {}
    if not listed and base_model(endpoint.model) != endpoint.model:
        listed = dict(build(base_model(endpoint.model), options).profile or {})
        late["profile"] = listed or None
    if endpoint.provider == "anthropic" and not client.profile and "max_tokens" not in rejected:
        late["max_tokens"] = listed.get("max_output_tokens", _CLAUDE_REPLY_TOKENS)
    if settings.reasoning_effort and "reasoning_effort" not in rejected:
        late |= _effort(endpoint.provider, settings.reasoning_effort, listed.get("reasoning_effort_levels") or [])
    return build(endpoint.model, late | options) if late else client


def _effort(provider: str, effort: str, levels: list[str]) -> dict[str, Any]:
    """Neither Claude nor Gemini has an effort of `none`."""
    if effort == "none" and provider == "anthropic":
        return {"thinking": {"type": "disabled"}}
    if effort == "none" and provider == "google_genai":
        return {"reasoning_effort": levels[0]} if levels else {"thinking_budget": 0}
    return {"reasoning_effort": effort}


def _initialised(provider: str, settings: ModelSettings, model: str, options: dict[str, Any]) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    # Some clients take the time-out for the whole reply's. Silence is timed by the watchdog.
    bounds: dict[str, Any] = {"timeout": math.ceil(settings.longest_reply), "max_retries": 0}
    build: Callable[..., BaseChatModel] = partial(init_chat_model, model, model_provider=provider)
    try:
        return build(**bounds | options | settings.args)
    except (ValueError, TypeError) as error:
        if not any(name in str(error) for name in bounds):
            raise
        return build(**options | settings.args)
