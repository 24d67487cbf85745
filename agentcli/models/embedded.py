"""Finds the GGUF file that an embedded model's name stands for."""

from contextlib import suppress
from pathlib import Path

from agentcli.errors import ModelError
from agentcli.models.catalogue import DEFAULT_MODEL, PUBLISHED_GGUF
from agentcli.models.hub import built_once, cached, fetch, list_files, model_path

_PREFERRED = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")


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
