"""Finds the GGUF file that an embedded model's name stands for."""

import re
from contextlib import suppress
from pathlib import Path

from agentcli.errors import UsageError
from agentcli.models.catalogue import DEFAULT_MODEL, PUBLISHED_GGUF, purpose_of
from agentcli.models.hub import NotServed, built_once, cached, fetch, list_files, model_path
from agentcli.storage import atomic

_PREFERRED = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", "q4", "q5", "q6", "q8", "iq4", "mxfp4", "q3", "iq3", "f16", "bf16")
_QUANTISATION = re.compile(r"(?<![a-z\d])(?:[it]?q\d|b?f\d\d|mxfp4)(?:_[a-z\d]{1,3}(?![a-z\d]))*", re.IGNORECASE)
_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")


def gguf_for(name: str) -> Path:
    """The GGUF file for `local`, `hf:OWNER/REPO[:QUANT or /FILE]` or a path, downloaded and converted if need be."""
    if path := _at_hand(name):
        return path
    repo, quantisation, filename = _on_hub(name)
    if filename:
        return _fetch_whole(repo, filename)
    if repo in PUBLISHED_GGUF and not quantisation:
        with suppress(NotServed):  # a mirror may carry only the weights
            return fetch(*PUBLISHED_GGUF[repo])

    files = [file for file in list_files(repo) if _is_model(file)]
    if not files and not quantisation:
        from agentcli.models.embedded.convert import convert

        return built_once(model_path(f"{repo}.gguf"), lambda target: convert(repo, target), purpose_of(repo))

    chosen = _choose(repo, files, quantisation)
    path = _fetch_whole(repo, chosen)
    with atomic(_choice_file(repo, quantisation)) as scratch:  # so that the next run needs no network
        scratch.write_text(chosen, encoding="utf-8")
    return path


def is_at_hand(name: str) -> bool:
    """Whether `gguf_for` would return without downloading."""
    return _at_hand(name) is not None


def _at_hand(name: str) -> Path | None:
    if name != "local" and not name.startswith("hf:"):
        return Path(name)
    repo, quantisation, filename = _on_hub(name)
    if filename:
        return _cached_whole(repo, filename)

    if not quantisation:
        if repo in PUBLISHED_GGUF and (published := cached(*PUBLISHED_GGUF[repo])):
            return published
        if (converted := model_path(f"{repo}.gguf")).exists():
            return converted

    choice = _choice_file(repo, quantisation)
    chosen = choice.read_text(encoding="utf-8") if choice.exists() else ""
    return _cached_whole(repo, chosen) if _is_model(chosen) else None


def _on_hub(name: str) -> tuple[str, str, str]:
    """The repo, the quantisation and the file."""
    owner, repo, *rest = (DEFAULT_MODEL if name == "local" else name[3:]).split("/")
    repo, _, quantisation = repo.partition(":")
    return f"{owner}/{repo}", quantisation.lower(), "/".join(rest)


def _choice_file(repo: str, quantisation: str) -> Path:
    return model_path(f"{repo}.{quantisation}.choice" if quantisation else f"{repo}.choice")


def _is_model(file: str) -> bool:
    """Not a projector for pictures, nor the importance matrix that the others were quantised with."""
    is_matrix = "imatrix" in file.lower() and not _quantisation_of(file)
    return file.endswith(".gguf") and "mmproj" not in file.lower() and not is_matrix


def _quantisation_of(file: str) -> str:
    return str(next(reversed(_QUANTISATION.findall(file)), "")).lower()


def _choose(repo: str, files: list[str], wanted: str) -> str:
    def rank(file: str) -> int:
        own = _quantisation_of(file)
        return next((place for place, mark in enumerate(_PREFERRED) if own.startswith(mark)), len(_PREFERRED))

    if not wanted:
        return min(files, key=rank)
    if fitting := [file for file in files if _quantisation_of(file) == wanted.removeprefix("ud-")]:
        return min(fitting, key=lambda file: wanted not in file.lower())
    offered = ", ".join(sorted({_quantisation_of(file).upper() for file in files} - {""})) or "no quantised GGUF file"
    raise UsageError(f"{repo} has no {wanted.upper()} file. It has {offered}")


def _shards(filename: str) -> list[str]:
    """All the files of a model. llama.cpp is given the first, and looks for the others beside it."""
    if not (shard := _SHARD.fullmatch(filename)):
        return [filename]
    return [f"{shard[1]}-{number:05}-of-{shard[2]}.gguf" for number in range(1, int(shard[2]) + 1)]


def _fetch_whole(repo: str, filename: str) -> Path:
    first, *_ = [fetch(repo, shard) for shard in _shards(filename)]
    return first


def _cached_whole(repo: str, filename: str) -> Path | None:
    paths = [cached(repo, shard) for shard in _shards(filename)]
    return paths[0] if all(paths) else None
