"""Fetches model files from Hugging Face, and builds derived files from them once."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from agentcli.errors import ModelError, describe
from agentcli.models.catalogue import REVISIONS, purpose_of
from agentcli.models.progress import Progress
from agentcli.storage import atomic, cache_folder
from agentcli.threads import stop_if_cancelled

_QUIET_SECONDS = 1.0


class NotServed(ModelError):
    """The hub does not have it, or will not give it. Trying again would not help."""


def cached(repo: str, filename: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, filename, revision=REVISIONS.get(repo))
    return Path(found) if isinstance(found, str) else None


def fetch(repo: str, filename: str) -> Path:
    """The file's local path. A file that is already cached is used without asking the network."""
    if path := cached(repo, filename):
        return path
    try:
        # The library has a lock of its own, at which it waits without a word.
        with _in_turn(model_path(f"{repo}/{filename}"), f"fetching {purpose_of(repo)}: {repo}/{filename}"):
            return cached(repo, filename) or _download(repo, filename)
    except Exception as error:
        raise _failure(f"{filename} from {repo}", error) from error


def _download(repo: str, filename: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Draws nothing. The library counts the bytes that it has received, and those that it has written."""

        progress: Progress | None = None

        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(disable=True)  # type: ignore[no-untyped-call]
            self._received = self._written = initial
            Bar.progress = self._progress = Progress("Fetching", repo, total or 0, filename)

        def update(self, n: int = 1) -> None:
            self._written += n
            self._progress.reach(max(self._received, self._written))

        def update_transfer(self, n: int) -> None:
            self._received += n
            self.update(0)

        def set_transfer_postfix_str(self, *_: object, **__: object) -> None:
            pass

    path = hf_hub_download(repo, filename, revision=REVISIONS.get(repo), tqdm_class=Bar)
    if Bar.progress:
        Bar.progress.finish()
    return Path(path)


def list_files(repo: str) -> list[str]:
    from huggingface_hub import list_repo_files

    try:
        return list_repo_files(repo, revision=REVISIONS.get(repo))
    except Exception as error:
        raise _failure(repo, error) from error


def model_path(name: str) -> Path:
    return cache_folder() / "models" / name.replace("/", "--")


def network_path(repo: str) -> Path:
    """Of the graph that is built from an encoder's weights."""
    return model_path(f"{repo}.int8.onnx")


def built_once(target: Path, build: Callable[[Path], None], what: str) -> Path:
    """Build the file unless it exists. A second process says `what` it waits for, and uses the first one's result."""
    if target.exists():
        return target
    with _in_turn(target, f"preparing {what}"):
        if not target.exists():
            for abandoned in target.parent.glob(f".{target.name}.*.part"):
                abandoned.unlink()
            with atomic(target) as scratch:
                build(scratch)
    return target


@contextmanager
def _in_turn(target: Path, doing: str) -> Iterator[None]:
    """Lets one process at a time work on the file."""
    from filelock import FileLock, Timeout

    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    for attempt in count():
        with suppress(Timeout):
            lock.acquire(_QUIET_SECONDS)
            break
        if not attempt:
            print(f"Waiting for another run of agentcli, which is {doing}", file=sys.stderr, flush=True)
        stop_if_cancelled()
    try:
        yield
    finally:
        lock.release()


def _failure(what: str, error: Exception) -> ModelError:
    from huggingface_hub.errors import GatedRepoError

    failed = f"Cannot download {what} on Hugging Face"
    if isinstance(error, GatedRepoError):
        return NotServed(f"{failed}: it is gated. Accept its licence on its page, and set HF_TOKEN to a token of yours")

    # The library words a refusal that it does not expect as a network fault, and keeps the refusal as its cause.
    responses = (getattr(link, "response", None) for link in (error, error.__cause__))
    status = next((response.status_code for response in responses if response is not None), None)
    if status in (401, 403, 404):
        return NotServed(f"{failed}: it is missing or private (HTTP {status}). Check the name, or set HF_TOKEN")

    cause = next((line for line in describe(error).splitlines() if line.strip()), "").rstrip(".")
    return ModelError(f"{failed}: {cause}. Check the network and free space, and try again")
