"""Runs a GGUF model inside this process, behind llama.cpp's OpenAI-compatible server on loopback."""

import atexit
import os
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentcli.errors import ModelError
from agentcli.models.catalogue import DEFAULT_MODEL, PUBLISHED_GGUF
from agentcli.models.hub import built_once, cached, fetch, list_files, model_path
from agentcli.secrets import protect

_PREFERRED = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_PROMPT_CACHE_MIB = 1536
_running: dict[tuple[Path, int], "Server"] = {}
_starting = threading.Lock()


@dataclass(frozen=True)
class Server:
    url: str
    key: str
    handle: Any


def gguf_for(name: str) -> Path:
    """The GGUF file for `local`, `hf:OWNER/REPO[/FILE]` or a path, downloaded and converted if need be."""
    if name != "local" and not name.startswith("hf:"):
        return Path(name)
    repo, filename = _on_hub(name)
    if filename:
        return fetch(repo, filename)
    converted, choice = model_path(f"{repo}.gguf"), model_path(f"{repo}.choice")
    if converted.exists():
        return converted
    if repo in PUBLISHED_GGUF:
        with suppress(ModelError):  # a mirror may carry only the weights; if they fail too, that error is shown
            return fetch(*PUBLISHED_GGUF[repo])
    if not choice.exists():
        files = [file for file in list_files(repo) if file.endswith(".gguf") and "mmproj" not in file]
        if not files:
            from agentcli.models.convert import convert

            return built_once(converted, lambda target: convert(repo, target))
        best = next((file for mark in _PREFERRED for file in files if mark in file.lower()), files[0])

        def note(target: Path) -> None:
            target.write_text(best, encoding="utf-8")

        built_once(choice, note)
    return fetch(repo, choice.read_text(encoding="utf-8"))


def is_at_hand(name: str) -> bool:
    """Whether `gguf_for` would return without downloading."""
    if name != "local" and not name.startswith("hf:"):
        return True
    repo, filename = _on_hub(name)
    if not filename and repo in PUBLISHED_GGUF and cached(*PUBLISHED_GGUF[repo]):
        return True
    if model_path(f"{repo}.choice").exists() and not filename:
        filename = model_path(f"{repo}.choice").read_text(encoding="utf-8")
    return cached(repo, filename) is not None if filename else model_path(f"{repo}.gguf").exists()


def _on_hub(name: str) -> tuple[str, str]:
    owner, repo, *rest = (DEFAULT_MODEL if name == "local" else name[3:]).split("/")
    return f"{owner}/{repo}", "/".join(rest)


def serve(path: Path, context: int) -> Server:
    """The server for this file, started once a process."""
    with _starting:
        if (path, context) not in _running:
            _running[path, context] = _start(path, context)
        return _running[path, context]


def _start(path: Path, context: int) -> Server:
    import xllamacpp

    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF model file")
    key = secrets.token_urlsafe(24)
    protect(key)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = context
    params.n_parallel = 1
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.warmup = params.endpoint_slots = params.fit_params = False
    params.verbosity = -1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Beyond a few cores, half of those listed are usually hyper-threads, which slow llama.cpp down.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores if cores <= 4 else cores // 2
    try:
        handle = xllamacpp.Server(params)
    except RuntimeError as error:
        raise ModelError(
            f"Cannot load the model {path} ({error}). It may be damaged or too large for this machine's memory"
        ) from error
    return Server(f"{handle.listening_address}/v1", key, handle)


atexit.register(_running.clear)
