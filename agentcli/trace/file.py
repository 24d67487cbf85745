"""The trace file: JSON Lines, a versioned header first, flushed after each event."""

import json
import os
import re
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, get_args

from agentcli.errors import AgentError, UsageError
from agentcli.secrets import masked
from agentcli.storage import bundled_folder, traces_folder
from agentcli.trace.codec import from_json, to_json
from agentcli.trace.events import FORMAT, Event, Header, Note, Question

_NAMES = {kind: re.sub(r"(?<=.)([A-Z])", r"_\1", kind.__name__).lower() for kind in get_args(Event)}
_KINDS = {name: kind for kind, name in _NAMES.items()}


@dataclass(frozen=True)
class Trace:
    path: Path
    header: Header
    events: tuple[Event, ...]
    whole_bytes: int
    torn: bool = False
    """The last line was cut off, as by a kill or a full disk."""

    @property
    def setup(self) -> dict[str, Any]:
        """The config and flags of the run, with the model and agent that it used last."""
        setup = dict(self.header.setup)
        for event in self.events:
            if isinstance(event, Question):
                setup["agent"] = event.agent
            if isinstance(event, Question | Note) and event.model:
                stays = _same_server(str(setup.get("model") or event.model), event.model)
                setup |= {"model": event.model, "base_url": setup.get("base_url") if stays else None}
        return setup


def _same_server(before: str, after: str) -> bool:
    """A name with no provider was given beside a base URL, and the trace spells it with one."""
    return before.partition(":")[0] == after.partition(":")[0] or (":" not in before and after != "local")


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
            if path.is_file():
                path.chmod(0o600)
                self._file.truncate(keep_bytes)
                self._file.seek(max(keep_bytes - 1, 0))
                if self._file.read(1) not in (b"", b"\n"):
                    self._file.write(b"\n")
        except OSError as error:
            raise AgentError(f"Cannot write the trace {path}: {error.strerror}") from error

    @classmethod
    def create(cls, path: Path | None, header: Header, events: Iterable[Event] = ()) -> "TraceWriter":
        if path and path.is_file() and path.stat().st_size and not _is_trace(path):
            raise UsageError(f"{path} exists and is not a trace, so it was left alone: choose another name")
        writer = cls(path or traces_folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl")
        for event in (header, *events):
            writer.append(event)
        if path:
            _remember(path)
        return writer

    def append(self, event: Event) -> Event:
        """Write the event with its secrets masked. Returns it as a reader will see it, but with nothing masked."""
        event = from_json(type(event), to_json(event, _encodable))
        values = to_json(masked(event))
        line = (json.dumps({"type": _NAMES[type(event)], **values}, ensure_ascii=False) + "\n").encode()
        try:
            with self._lock:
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
    if not _is_trace(path):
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
                events.append(from_json(_KINDS[values["type"]], values))
            whole += len(line)
        except (ValueError, TypeError, KeyError) as error:
            if number == 1 or number < len(lines):
                raise AgentError(f"{path}, line {number}: the trace is damaged ({error})") from error
            torn = True
    header = events[0]
    assert isinstance(header, Header)
    return Trace(path, header, tuple(events[1:]), whole, torn)


def saved_traces() -> list[Path]:
    """Newest first, those written elsewhere with `--trace` included."""
    paths = set(traces_folder().glob("*.jsonl"))
    paths |= {Path(os.fsdecode(pointer.read_bytes())) for pointer in traces_folder().glob("*.path")}
    stamps = {path: path.stat() for path in paths if path.is_file()}
    return sorted((path for path in stamps if stamps[path].st_size), key=lambda path: -stamps[path].st_mtime_ns)


def find_trace(name: str | None) -> Path:
    """A trace by path, by the start of its id, or `last`; `sample` is the bundled one."""
    if name and (path := Path(name).expanduser()).is_file():
        return path.absolute()
    if name == "sample":
        return bundled_folder() / "data" / "sample-trace.jsonl"
    saved = saved_traces()
    if name in (None, "last"):
        if not saved:
            raise AgentError("There are no saved runs yet. Try `agentcli replay sample`")
        return saved[0]
    matches = [path for path in saved if path.stem == name] or [p for p in saved if p.name.startswith(str(name))]
    if len(matches) != 1:
        raise AgentError(f"{len(matches) or 'No'} traces match {name}: `agentcli traces` lists them")
    return matches[0]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            return bool(json.loads(file.readline(1_000_000))["type"] == "header")
        except (ValueError, TypeError, KeyError):
            return False


def _remember(path: Path) -> None:
    from contextlib import suppress

    from agentcli.storage import short_hash

    with suppress(OSError):  # the trace itself is safe; it only goes unlisted
        traces_folder().mkdir(parents=True, exist_ok=True)
        (traces_folder() / f"{short_hash(str(path.absolute()))}.path").write_bytes(os.fsencode(path.absolute()))


def _claim(file: IO[bytes], path: Path) -> None:
    if os.name == "posix":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise AgentError(f"{path} is being written by another agentcli process") from None
