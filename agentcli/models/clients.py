"""Builds the LangChain chat model for an endpoint."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from agentcli.config.settings import ModelSettings
from agentcli.errors import UsageError
from agentcli.models.embedded import gguf_for, serve
from agentcli.models.endpoint import NO_KEY, Endpoint

_EMBEDDED_TIMEOUT = 1800  # a processor can be silent for many minutes over a long prompt


class _CompatibleChat(ChatOpenAI):
    """ChatOpenAI, keeping the refusals that it drops from a stream."""

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        deltas = [choice.get("delta") or {} for choice in chunk.get("choices") or []]
        for delta in deltas:
            delta["role"] = "assistant"  # without it, a server's tool calls and usage are lost
        converted = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        if converted and deltas and deltas[0].get("refusal"):
            converted.message.additional_kwargs["refusal"] = deltas[0]["refusal"]
        return converted


def connect(endpoint: Endpoint, settings: ModelSettings, context: int) -> BaseChatModel:
    if not endpoint.speaks_openai:
        return _other_provider(endpoint, settings)
    url, key = endpoint.base_url, endpoint.key
    options: dict[str, Any] = {"timeout": settings.timeout}
    if endpoint.embedded:
        import httpx2

        server = serve(gguf_for(endpoint.model), context)
        url, key = server.url, server.key
        # A proxy named in the environment must not see the prompts of a local model.
        options = {"timeout": _EMBEDDED_TIMEOUT, "http_client": httpx2.Client(trust_env=False), "openai_proxy": None}
    return _CompatibleChat(
        model=endpoint.model, base_url=url, api_key=SecretStr(key or NO_KEY), max_retries=0, use_responses_api=False,
        **options,
    )  # fmt: skip


def _other_provider(endpoint: Endpoint, settings: ModelSettings) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    options: dict[str, Any] = {
        "base_url": endpoint.base_url,
        "api_key": endpoint.key if settings.api_key_env else None,
        "temperature": settings.temperature if "temperature" in settings.model_fields_set else None,
        "max_tokens": settings.max_reply_tokens,
    }
    given = {name: value for name, value in options.items() if value is not None}
    try:
        model: BaseChatModel = init_chat_model(endpoint.model, model_provider=endpoint.provider, **given)
    except (ImportError, ValueError) as error:  # LangChain's message names the package or the known providers
        raise UsageError(f"Cannot use {endpoint.name}: {' '.join(str(error).split())}") from error
    return model
