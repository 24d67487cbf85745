"""Makes a run fit to send on: it names no server and no folder of the sender's."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

from agentcli.checking.judges import NO_VERDICT
from agentcli.config.loading import config_paths, folder_of
from agentcli.config.places import named_paths
from agentcli.errors import UsageError
from agentcli.evidence.model import ToolResult
from agentcli.rewriting import rewritten
from agentcli.secrets import masked
from agentcli.storage import cache_folder, data_folder
from agentcli.trace.events import Action, Answer, Documents, Event, Note, Observation, Question
from agentcli.trace.extraction import Extracted
from agentcli.trace.task import Task, tasks_of

T = TypeVar("T")
SERVER, FOLDER = "[server]", "[folder]"
_FAILED = "It failed."
_IN_THE_TRACE = "The error's own words may name a server, so only `agentcli replay` shows them."
_NO_RESULT = " gave no result:"
_HTTP_STATUS = re.compile(r"\bHTTP \d{3}\b")
_URL = r"\b[A-Za-z][A-Za-z\d+.-]{1,30}://[^\s\"'<>]*[^\s\"'<>.,;:)]"
_HOST = r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d+)?\b|\b(?:[A-Za-z][\w-]*\.)+[A-Za-z]+:\d{2,5}\b"
_REST_OF_A_PATH = r"(?:[/\\]+[^\s/\\\"'<>]*[^\s/\\\"'<>.,;:)])"
_PATH = rf"(?<![\w/\\.)<])(?:(?:~|\.\.?|[A-Za-z]:){_REST_OF_A_PATH}+|(?=[/\\]+[^\W\d]){_REST_OF_A_PATH}{{2,}})"
_PLACES = re.compile(f"{_URL}|{_HOST}|{_PATH}")
_FOLDERS_OF_A_FILE = re.compile(r"(?<![\w/:.-])(?:[\w.-]+[/\\])+(?=[\w.-]+\.[A-Za-z]\w{1,6}\b)")
_CONTENT = ("passage", "cell", "article", "rows")


def fit_to_send(events: Sequence[Event], setup: dict[str, Any], opens_files: bool) -> list[Task]:
    """Only a source's `path` is left whole, for its picture. With `opens_files`, the config is read for its servers.

    An error's words are left out, as a driver names its server in any way that it likes. The documents and the
    answer lose only the names that are known to be the sender's. All else loses whatever has the form of one.
    """
    names = _Names(events, setup, opens_files)
    return tasks_of(masked(names.event(event)) for event in events if not _is_private(event))


def table_to_send(table: Extracted) -> Extracted:
    """Only why a cell failed or a file was skipped can name a server or a folder."""
    rows = {
        doc: [replace(cell, note=_FAILED) if cell.status == "error" else cell for cell in cells]
        for doc, cells in table.rows.items()
    }
    skipped = {doc: _PLACES.sub(_shortened, reason) for doc, reason in table.skipped.items()}
    return replace(table, rows=rows, skipped=skipped, note=_FAILED if table.status == "error" else table.note)


def _shortened(place: re.Match[str]) -> str:
    return _last_part(place[0]) if ":///" in place[0] or re.fullmatch(_PATH, place[0]) else SERVER


def _is_private(event: Event) -> bool:
    return isinstance(event, Documents) or (isinstance(event, Note) and event.kind in ("added", "named"))


class _Names:
    def __init__(self, events: Sequence[Event], setup: dict[str, Any], opens_files: bool) -> None:
        results = [event.result for event in events if isinstance(event, Observation)]
        pieces = [piece for result in results for piece in result.evidence]
        content = "\n".join(piece.text for piece in pieces if piece.kind in _CONTENT)
        docs = {piece.doc for piece in pieces}.union(*(result.consulted for result in results if not result.sql))
        self._tools = {event.tool for event in events if isinstance(event, Action)}
        self._cited = {doc for doc in docs if doc.startswith(("http://", "https://"))}

        files = {piece.path for piece in pieces if piece.path and "://" not in piece.path}
        files.update(path for event in events if isinstance(event, Documents) for path in event.digests)
        files.update(path for result in results for path in result.stamps or ())
        in_folders = {doc for doc in docs - self._cited if any(Path(path).as_posix().endswith(doc) for path in files)}

        told = [str(setup), *_errors(events), *(_configs(setup) if opens_files else ())]
        servers = [event.where[3:] for event in events if isinstance(event, Question) and event.where[:3] == "at "]
        servers += [host for text in told for host in _hosts(text)]
        own = (Path.home(), Path.cwd(), cache_folder(), data_folder(), setup.get("folder") or "")
        typed = [path for path in named_paths(setup) if "://" not in path]
        paths = {*files, *typed, *map(str, own), *(str(Path(path).parent) for path in (*files, *typed))}

        self._known = {server: SERVER for server in servers if re.search("[.:]", server)}
        self._known |= {path: _last_part(path) for path in paths if re.search(r"[/\\].", path)}
        self._known = {name: short for name, short in self._known.items() if name not in content}
        self._known |= _short_names(in_folders) | {address: address for address in self._cited}
        self._bare_hosts = [server for server in servers if server not in self._known]

        longest_first = sorted(self._known, key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![\w./\\-])(?:\w[\w+]*://(?:[^\s/@]*@)?)??({'|'.join(map(re.escape, longest_first)) or '(?!)'})"
            rf"(?![\w-])(?::\d+)?({_REST_OF_A_PATH}*)"
        )

    def event(self, event: Event) -> Event:
        if isinstance(event, Question):
            return replace(event, text=self._of_content(event.text), model=self._of_machine(event.model), where="")
        if isinstance(event, Answer):
            note = self._of_machine(self._cause_of(event) if event.status == "error" else event.note)
            if event.judge_failed and event.status == "unverified":
                note = NO_VERDICT
            return replace(_rewritten(event, self._of_content), note=note, thought=self._of_machine(event.thought))
        if isinstance(event, Observation):
            if event.result.status == "error":
                return replace(event, result=ToolResult(_FAILED, "error"))
            is_content = any(piece.kind in _CONTENT for piece in event.result.evidence)
            return _rewritten(event, self._of_content if is_content else self._of_machine)
        if isinstance(event, Note):
            event = _rewritten(event, self._of_machine)
            return replace(event, text=_FOLDERS_OF_A_FILE.sub("", event.text))
        if isinstance(event, Action):
            event = replace(event, reasoning=None)
        return _rewritten(event, self._of_machine)

    def _cause_of(self, failure: Answer) -> str:
        """As much of its note as can name no server."""
        tool = failure.note.partition(_NO_RESULT)[0]
        cause = f"The tool {tool} failed" if tool in self._tools else "The run broke off before the model had answered"
        if status := _HTTP_STATUS.search(failure.note):
            cause += f" ({status[0]})"
        return f"{cause}. {_IN_THE_TRACE}"

    def _of_content(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            name, rest = found.groups()
            if name in self._cited:
                return found[0]
            return _last_part(rest) if rest and self._known[name] != SERVER else self._known[name]

        return self._pattern.sub(short, text)

    def _of_machine(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            return found[0] if found[0] in self._cited else _shortened(found)

        text = _PLACES.sub(short, self._of_content(text))
        for host in self._bare_hosts:
            text = re.sub(rf"(?<![\w./-]){re.escape(host)}(?:(:\d+)|(?![\w/-]|\.\w))", SERVER, text)
        return text


def _rewritten(value: T, rewrite: Callable[[str], str]) -> T:
    """A copy with all of its text rewritten, other than paths, which are never shown."""

    def unless_one_word(text: str) -> str:
        return rewrite(text) if re.search(r"[/\\.: ]", text) else text

    return rewritten(value, unless_one_word, keep=("path",), keys=True)


def _last_part(path: str) -> str:
    last = PureWindowsPath(path)  # which takes either kind of slash
    return last.name if last.suffix[1:2].isalpha() and not Path(path).is_dir() else FOLDER


def _short_names(docs: Iterable[str]) -> dict[str, str]:
    """A document keeps the folders in its name only where they tell it from another."""
    by_name: dict[str, list[str]] = {}
    for doc in docs:
        by_name.setdefault(PureWindowsPath(doc).name, []).append(doc)

    short: dict[str, str] = {}
    for name, alike in by_name.items():
        paths = [PureWindowsPath(doc).parts for doc in alike]
        shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))
        short |= {doc: "/".join(parts[shared:]) or name for doc, parts in zip(alike, paths, strict=True)}
    return {doc: name for doc, name in short.items() if doc != name}


def _errors(events: Sequence[Event]) -> Iterator[str]:
    """A model may repeat them in its answer."""
    for event in events:
        if isinstance(event, Observation) and event.result.status == "error":
            yield event.result.text
        elif isinstance(event, Answer) and event.status == "error":
            yield event.note


def _configs(setup: dict[str, Any]) -> Iterator[str]:
    with suppress(UsageError, OSError):  # a saved run's config may be gone by now
        for path in filter(None, config_paths(setup.get("config"), folder_of(setup))):
            yield os.path.expandvars(path.read_text(encoding="utf-8", errors="replace"))


def _hosts(text: str) -> Iterator[str]:
    yield from re.findall(_HOST, text)
    for address in re.findall(_URL, text):
        with suppress(ValueError):
            parts = urlsplit(address)
            yield from filter(None, (parts.hostname, parts.netloc.rpartition("@")[2]))
