"""Where agentcli keeps its files, and how it writes them so that no reader meets half of one."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

MAX_EXPANDED_BYTES = 200_000_000


def _folder(kind: Literal["config", "cache", "data"], under_home: str) -> Path:
    if home := os.environ.get("AGENTCLI_HOME"):
        return Path(home).expanduser() / under_home
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("agentcli", appauthor=False))


def config_folder() -> Path:
    return _folder("config", "")


def cache_folder() -> Path:
    return _folder("cache", "cache")


def data_folder() -> Path:
    return _folder("data", "")


def traces_folder() -> Path:
    return data_folder() / "traces"


def bundled_folder() -> Path:
    """The parent of the shipped `configs/` and `data/`: inside a wheel, or the checkout's root."""
    package = Path(__file__).parent
    return package / "bundled" if (package / "bundled/configs").is_dir() else package.parent


@contextmanager
def atomic(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only once the block has finished. A private file stays private.

    Waiting for the disk is slow. A file whose damage shows, and that can be made again, need not be `durable`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    replaces = target.is_file()
    try:
        if replaces:
            scratch.touch(0o600)
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        if replaces:
            with suppress(OSError):  # it is gone meanwhile, or its file system has no permissions
                shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        scratch.unlink(missing_ok=True)


def utf8_path(path: Path) -> Path:
    """The file under a path that libraries in C++ and Rust take: a link in the cache, if its own is not UTF-8."""
    try:
        str(path).encode()
    except UnicodeEncodeError:
        link = cache_folder() / "links" / f"{short_hash(str(path.absolute()))}{path.suffix}"
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(path.absolute())
        return link
    return path


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: Path) -> str | None:
    """Changes whenever a database's file or its log is written to. None if the file is gone."""
    files = (Path(f"{path}{log}") for log in ("", "-wal", ".wal"))
    states = [file.stat() for file in files if file.is_file()]
    # A reader can leave an empty log behind.
    written = [(state.st_mtime_ns, state.st_ctime_ns, state.st_size, state.st_ino) for state in states if state.st_size]
    return short_hash(written) if path.is_file() else None


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
