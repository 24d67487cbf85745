"""Asks a model's server or its GGUF file what the model can do. No probe loads a model, and none fails."""

import mmap
import os
import re
import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from agentcli.config.settings import ModelSettings
from agentcli.models.embedded.files import gguf_for, is_at_hand
from agentcli.models.endpoint import Endpoint
from agentcli.models.profile import LARGE_CONTEXT, SMALL_CONTEXT, ModelProfile, overridden
from agentcli.threads import Job

T = TypeVar("T")
SMALL_BELOW = 7e9  # parameters
PROBE_SECONDS = 2.0
OLLAMA_CONTEXT = 16_384  # a few steps of a large model, in about 2 GB of memory
_LEAST_CONTEXT = 256
_GGUF_HEADER_BYTES = 32 << 20
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([mbt])\b", re.IGNORECASE)


def embedded_profile(endpoint: Endpoint) -> ModelProfile:
    """Small whatever its size, because a processor reads long prompts slowly."""
    context, template = SMALL_CONTEXT, ""
    if endpoint.model != "local" and is_at_hand(endpoint.model):
        with suppress(OSError, ValueError, struct.error):  # loading it will say what is wrong
            trained, template = _gguf_header(gguf_for(endpoint.model))
            context = min(_context(trained) or context, context)
    return ModelProfile(
        context, small=True, tool_calling="tools" in template, grammars=True, thinking=_thinks(template)
    )


def ollama_profile(endpoint: Endpoint, settings: ModelSettings) -> ModelProfile:
    """With the config's word on it. Its context is the one that each request asks for."""
    shown = _fetch(endpoint, f"{_root(endpoint)}/api/show", {"model": endpoint.model})
    abilities, facts = _at(shown, list, "capabilities"), _at(shown, dict, "model_info")
    trained = next((_context(value) for key, value in facts.items() if key.endswith(".context_length")), 0)
    in_cloud = bool(_at(shown, str, "remote_host")) or endpoint.model.endswith(("-cloud", ":cloud"))
    size = _at(facts, int, "general.parameter_count") or _size(_at(shown, str, "details", "parameter_size"))
    found = ModelProfile(
        0,
        small=not in_cloud and (size or _size(endpoint.model)) < SMALL_BELOW,
        tool_calling="tools" in abilities,
        schemas=not in_cloud,
        thinking="thinking" in abilities,
        images="vision" in abilities,
    )
    profile = overridden(found, settings)

    context = profile.context or _chosen_context(settings, shown)
    if not context and in_cloud:
        context = trained or LARGE_CONTEXT
    elif not context:
        context = max(_loaded_context(endpoint), SMALL_CONTEXT if profile.small else OLLAMA_CONTEXT)
    return replace(profile, context=min(context, trained or context))


def _chosen_context(settings: ModelSettings, shown: Any) -> int:
    from agentcli.models.clients import ollama_arguments

    in_modelfile = re.search(r"(?m)^num_ctx\s+(\d{1,9})", _at(shown, str, "parameters"))
    in_environment = re.fullmatch(r"\s*(\d{1,9})\s*", os.environ.get("OLLAMA_CONTEXT_LENGTH", ""))
    setting = in_modelfile or in_environment
    return _context(ollama_arguments(settings).get("num_ctx")) or _context(int(setting[1]) if setting else 0)


def _loaded_context(endpoint: Endpoint) -> int:
    """The context that Ollama has the model in memory with, or 0. Asking for another makes it load the model again."""
    for model in _at(_fetch(endpoint, f"{_root(endpoint)}/api/ps"), list, "models"):
        if _at(model, str, "name") in (endpoint.model, f"{endpoint.model}:latest"):
            return _context(_at(model, int, "context_length"))
    return 0


def compatible_profile(endpoint: Endpoint) -> ModelProfile | None:
    """What llama.cpp, vLLM or a router says of the model. Only GET is used: a POST might be billed as a request."""
    props = _fetch(endpoint, f"{_root(endpoint)}/props")
    listed = _at(_fetch(endpoint, f"{str(endpoint.base_url).rstrip('/')}/models"), list, "data")
    entry = _entry_for(endpoint.model, listed)
    if context := _context(_at(props, int, "default_generation_settings", "n_ctx")):
        if entry is None and listed:  # llama.cpp serves its one model under any name
            entry = listed[0]
        size = _at(entry, int, "meta", "n_params") or _size(Path(_at(props, str, "model_path")).name)
        return ModelProfile(
            context,
            small=0 < size < SMALL_BELOW,
            tool_calling=_at(props, bool, "chat_template_caps", "supports_tool_calls"),
            grammars=True,
            thinking=_thinks(_at(props, str, "chat_template")),
            images=_at(props, bool, "modalities", "vision"),
        )
    sizes = (_context(_at(entry, int, key)) for key in ("max_model_len", "context_length", "context_window"))
    if context := max(sizes):
        takes = _at(entry, list, "supported_parameters")
        return ModelProfile(
            context,
            tool_calling="tools" in takes,
            schemas="structured_outputs" in takes or not takes,
            thinking="reasoning" in takes,
            images="image" in _at(entry, list, "architecture", "input_modalities"),
        )
    return None


def _entry_for(name: str, listed: list[Any]) -> Any:
    """A router takes suffixes that it does not list, such as `:nitro`."""
    entries = {_at(entry, str, "id"): entry for entry in listed}
    while name not in entries and ":" in name:
        name = name.rpartition(":")[0]
    return entries.get(name)


def _fetch(endpoint: Endpoint, url: str, body: dict[str, str] | None = None) -> Any:
    """The JSON that the server gives, or None. Whatever is wrong with the server, the first real call will report."""
    import httpx2

    def request() -> Any:
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        # Loading the certificates takes longer than a probe of a local server, which does not need them.
        secure = url.lower().startswith("https:")
        response = httpx2.request(
            "POST" if body else "GET", url, json=body, headers=headers, timeout=PROBE_SECONDS, verify=secure
        )
        return response.raise_for_status().json()

    with suppress(Exception):
        return Job(request).result(PROBE_SECONDS)
    return None


def _root(endpoint: Endpoint) -> str:
    return str(endpoint.base_url).rstrip("/").removesuffix("/v1")


def _at(value: Any, kind: type[T], *keys: str) -> T:
    """The value under these keys, or an empty one if the JSON has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()


def _context(value: Any) -> int:
    return value if isinstance(value, int) and value >= _LEAST_CONTEXT else 0


def _size(name: str) -> float:
    """The parameters that a name such as `70.6B` or `mixtral:8x7b` gives; 0 if it gives none."""
    found = _SIZE.search(name)
    if not found:
        return 0
    return int(found[1] or 1) * float(found[2]) * {"m": 1e6, "b": 1e9, "t": 1e12}[found[3].lower()]


def _thinks(template: str) -> bool:
    return "<think>" in template or "enable_thinking" in template


def _gguf_header(path: Path) -> tuple[int, str]:
    """The trained context and chat template. The gguf library would take seconds to parse the vocabulary first."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def value_of(key: bytes) -> int:
            """Where the key's value starts, after the four bytes of its type; 0 if the key is absent."""
            found = data.find(key, 0, _GGUF_HEADER_BYTES)
            return found + len(key) + 4 if found >= 0 else 0

        context, template = 0, ""
        if start := value_of(b".context_length"):
            (context,) = struct.unpack_from("<I", data, start)
        if start := value_of(struct.pack("<Q", 23) + b"tokenizer.chat_template"):
            (length,) = struct.unpack_from("<Q", data, start)
            template = data[start + 8 : start + 8 + min(length, _GGUF_HEADER_BYTES)].decode(errors="replace")
        return context, template
