"""Fetches model files from Hugging Face, and builds derived files from them once."""

from collections.abc import Callable
from pathlib import Path

from agentcli.errors import ModelError
from agentcli.models.catalogue import REVISIONS
from agentcli.storage import atomic, cache_folder


def cached(repo: str, filename: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, filename, revision=REVISIONS.get(repo))
    return Path(found) if isinstance(found, str) else None


def fetch(repo: str, filename: str) -> Path:
    """The file's local path. A file that is already cached is used without asking the network."""
    from huggingface_hub import hf_hub_download

    if path := cached(repo, filename):
        return path
    try:
        return Path(hf_hub_download(repo, filename, revision=REVISIONS.get(repo)))
    except Exception as error:
        raise _failure(f"{filename} from {repo}", error) from error


def list_files(repo: str) -> list[str]:
    from huggingface_hub import list_repo_files

    try:
        return list_repo_files(repo, revision=REVISIONS.get(repo))
    except Exception as error:
        raise _failure(repo, error) from error


def model_path(name: str) -> Path:
    return cache_folder() / "models" / name.replace("/", "--")


def built_once(target: Path, build: Callable[[Path], None]) -> Path:
    """Build the file unless it exists. A second process waits for the first and uses its result."""
    if not target.exists():
        from filelock import FileLock

        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            if not target.exists():
                for abandoned in target.parent.glob(f".{target.name}.*.part"):
                    abandoned.unlink()
                with atomic(target) as scratch:
                    build(scratch)
    return target


def _failure(what: str, error: Exception) -> ModelError:
    cause = next((line for line in str(error).splitlines() if line.strip()), type(error).__name__)
    return ModelError(f"Cannot download {what} on Hugging Face: {cause} Check the name, the network and free space")
