"""The trace file: JSON Lines, a versioned header first, flushed after each event."""

import json
import os
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, get_args

from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from agentcli.config.model_names import share_a_server
from agentcli.config.paths import is_same_file, with_home
from agentcli.errors import AgentError, UsageError, describe_invalid
from agentcli.rewriting import rewritten
from agentcli.secrets import masked
from agentcli.storage import bundled_folder, short_hash, traces_folder
from agentcli.text.names import encodable, with_raw_bytes
from agentcli.trace.codec import from_plain, to_plain
from agentcli.trace.events import FORMAT, Documents, Event, Header, Note, Question
from agentcli.trace.names import LIKE_AN_ID, is_same_name, name_of, valid_name
from agentcli.trace.seals import Sealer, has_seal, is_sealed_here

_DAY = 24 * 3600
_MOST_LISTED = 5
_NAMES = {kind: to_snake(kind.__name__) for kind in get_args(Event)}
_WITH_PATHS = ("path", "setup")
_KINDS = {name: kind for kind, name in _NAMES.items()}


@dataclass(frozen=True)
class Trace:
    path: Path
    header: Header
    events: tuple[Event, ...]
    whole_bytes: int
    torn: bool = False
    """The last line was cut off, as by a kill or a full disk."""
    is_made_here: bool = False
    is_trusted: bool = False
    """It was made here, or the user has agreed to it. Otherwise no file, server or code that it names is used."""

    @property
    def added_documents(self) -> list[str]:
        return [event.text for event in self.events if isinstance(event, Note) and event.kind == "added"]

    @property
    def files_read(self) -> list[Path]:
        return [Path(path) for event in self.events if isinstance(event, Documents) for path in event.digests]

    @property
    def setup(self) -> dict[str, Any]:
        """The config and flags of the run, with the model and agent that it used last."""
        setup = dict(self.header.setup)
        for event in self.events:
            if isinstance(event, Question):
                setup["agent"] = event.agent
            if isinstance(event, Question | Note) and event.model:
                stays = share_a_server(str(setup.get("model") or event.model), event.model)
                setup |= {"model": event.model, "base_url": setup.get("base_url") if stays else None}
        return setup


class TraceWriter:
    """Appends events to one file, which no other process may write to meanwhile."""

    def __init__(self, path: Path, keep_bytes: int = 0) -> None:
        self.path = path
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o600)
            self._file = os.fdopen(descriptor, "ab+", buffering=0)
            _claim(self._file, path)
            kept = b""
            if path.is_file():
                path.chmod(0o600)
                self._file.truncate(keep_bytes)
                self._file.seek(0)
                kept = self._file.read()
                if kept and not kept.endswith(b"\n"):
                    self._file.write(b"\n")
            self._sealer = Sealer(kept.splitlines())
        except OSError as error:
            raise AgentError(f"Cannot write the trace {path}: {error.strerror}") from error

    @classmethod
    def create(cls, path: Path | None, header: Header, events: Iterable[Event] = ()) -> "TraceWriter":
        if path and path.is_file() and path.stat().st_size and not is_trace(path):
            raise UsageError(f"{path} exists and is not a trace, so it was left alone: choose another name")
        writer = cls(path or _unused_path())
        for event in (header, *events):
            writer.append(event)
        if path:
            _remember(path)
        return writer

    def append(self, event: Event) -> Event:
        """Write the event with its secrets masked. Returns it as a reader will see it, but with nothing masked."""
        event = rewritten(from_plain(type(event), to_plain(event)), encodable, keep=_WITH_PATHS)
        values = to_plain(masked(event))
        text = json.dumps({"type": _NAMES[type(event)], **values}, ensure_ascii=False)
        try:
            with self._lock:
                # A path's bytes that are not UTF-8 become JSON escapes, which read back as they were.
                line = self._sealer.sealed(text.encode(errors="backslashreplace")) + b"\n"
                while line:
                    line = line[self._file.write(line) :]
        except OSError as error:
            raise AgentError(f"Cannot write the trace {self.path}: {error.strerror}") from error
        return event

    def close(self) -> None:
        self._file.close()


def read_trace(path: Path) -> Trace:
    try:
        lines = path.read_bytes().splitlines(keepends=True)
    except OSError as error:
        raise AgentError(f"Cannot read the trace {path}: {error.strerror}") from error
    if not is_trace(path):
        raise AgentError(f"{path} is not an agentcli trace: it does not start with a trace header")
    events: list[Event] = []
    whole, torn = 0, False
    for number, line in enumerate(lines, 1):
        try:
            values: Any = json.loads(line) if line.strip() else {"type": ""}
            if number == 1 and values["format"] > FORMAT:
                raise AgentError(
                    f"{path} is in trace format {values['format']}, from a newer agentcli; this one reads up to "
                    f"{FORMAT}. Upgrade agentcli to open it"
                )
            if values["type"] in _KINDS:
                events.append(from_plain(_KINDS[values["type"]], values))
            whole += len(line)
        except ValidationError as error:
            raise AgentError(
                f"{path}, line {number}: the trace is damaged, or from a newer agentcli ({describe_invalid(error)})"
            ) from error
        except (ValueError, TypeError, KeyError) as error:
            if number == 1 or number < len(lines):
                raise AgentError(f"{path}, line {number}: the trace is damaged ({error})") from error
            torn = True
    header = events[0]
    assert isinstance(header, Header)

    whole_lines = [line for line in (lines[:-1] if torn else lines) if line.strip()]
    is_made_here = _is_made_here(path, header, whole_lines)
    return Trace(path, header, tuple(events[1:]), whole, torn, is_made_here, is_made_here or _has_consent(path))


def saved_traces() -> list[Path]:
    """Newest first, those written elsewhere with `--trace` included."""
    paths = set(traces_folder().glob("*.jsonl"))
    paths |= {Path(os.fsdecode(pointer.read_bytes())) for pointer in traces_folder().glob("*.path")}
    stamps = {path: path.stat() for path in paths if path.is_file()}
    return sorted((path for path in stamps if stamps[path].st_size), key=lambda path: -stamps[path].st_mtime_ns)


def find_trace(name: str | None) -> Path:
    """A trace by path, by a chat's name, by the start of its id, or `last`; `sample` is the bundled one."""
    if name and (path := _named(name)).is_file():
        is_meant = not os.access(path, os.R_OK) or is_trace(path) or not _called(name)
        if is_meant:  # a chat may be named after its document
            return path
    if name == "sample":
        return _sample()
    if name is None or name == "last":
        if not (saved := saved_traces()):
            raise AgentError("There are no saved runs yet. Try `agentcli replay sample`")
        return saved[0]

    matches = _called(name) or [path for path in saved_traces() if encodable(path.name).startswith(name)]
    if len(matches) == 1:
        return matches[0]
    if 1 < len(matches) <= _MOST_LISTED:
        raise AgentError(f"{len(matches)} traces match {name}. Give one of these: {', '.join(map(str, matches))}")
    raise AgentError(f"{len(matches) or 'No'} traces match {name}: `agentcli traces` lists them")


def free_name(text: str, own: Path | None) -> str:
    """The text as a name for the chat whose trace is `own`. Raises UsageError if another trace answers to it."""
    name = valid_name(text)
    if others := [path for path in _called(name) if not (own and is_same_file(path, own))]:
        raise UsageError(
            f"The name '{name}' is taken. Choose another, or go on with that chat, where /name can rename it: "
            f"agentcli chat --resume {others[0]}"
        )
    return name


def _called(name: str) -> list[Path]:
    """The traces with just this id or name."""
    may_be_a_name = bool(name.strip()) and not LIKE_AN_ID.fullmatch(name)
    return [
        path
        for path in saved_traces()
        if encodable(path.stem) == name or (may_be_a_name and is_same_name(name_of(path), name))
    ]


def _named(name: str) -> Path:
    """As it was typed, or as it is shown."""
    path = with_home(name).absolute()
    return path if path.exists() else Path(with_raw_bytes(str(path)))


def is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            return bool(json.loads(file.readline(1_000_000))["type"] == "header")
        except (ValueError, TypeError, KeyError):
            return False


def _unused_path() -> Path:
    """A list of questions may start many traces in one second."""
    while True:
        path = traces_folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)
                return path
        except OSError as error:
            raise AgentError(f"Cannot write the trace {path}: {error.strerror}") from error


def _remember(path: Path) -> None:
    with suppress(OSError):  # the trace itself is safe; it only goes unlisted
        traces_folder().mkdir(parents=True, exist_ok=True)
        _pointer(path, ".sealed.path").write_bytes(os.fsencode(path.absolute()))
        _pointer(path, ".path").unlink(missing_ok=True)


def _pointer(path: Path, suffix: str) -> Path:
    return traces_folder() / f"{short_hash(str(path.absolute()))}{suffix}"


def _is_made_here(path: Path, header: Header, lines: Sequence[bytes]) -> bool:
    if is_same_file(path, _sample()):
        return True
    if has_seal(lines[-1]):
        return is_sealed_here(lines)

    # The first releases wrote no seals.
    if is_same_file(path.resolve().parent, traces_folder()):
        return True
    pointers = (pointer for pointer in traces_folder().glob("*.path") if not pointer.name.endswith(".sealed.path"))
    return any(_vouches_for(pointer, path, header) for pointer in pointers)


def _vouches_for(pointer: Path, path: Path, header: Header) -> bool:
    """The pointer was written as the run began. A file put there since has another date, or is not private."""
    try:
        delay = pointer.stat().st_mtime - datetime.fromisoformat(header.created).timestamp()
        is_private = os.name != "posix" or not path.stat().st_mode & 0o077
        return is_same_file(Path(os.fsdecode(pointer.read_bytes())), path) and is_private and -2 < delay < _DAY
    except (OSError, ValueError):
        return False


def _has_consent(path: Path) -> bool:
    from agentcli.config.trust import is_trusted  # slow to import, and seldom needed

    return is_trusted(path)


def _sample() -> Path:
    return bundled_folder() / "data" / "sample-trace.jsonl"


def _claim(file: IO[bytes], path: Path) -> None:
    if os.name == "posix":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise AgentError(f"{path} is being written by another agentcli process") from None
