"""Finds the names of the sender's servers and folders in a run, and takes them out of its text."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

from agentcli.config.loading import config_paths, folder_of
from agentcli.config.places import named_paths
from agentcli.errors import UsageError
from agentcli.evidence.model import ToolResult
from agentcli.rewriting import rewritten
from agentcli.storage import cache_folder, data_folder
from agentcli.trace.events import Answer, Documents, Event, Observation, Question

T = TypeVar("T")
SERVER, FOLDER = "[server]", "[folder]"
_URL = r"\b[A-Za-z][A-Za-z\d+.-]{1,30}://[^\s\"'<>]*[^\s\"'<>.,;:)]"
_HOST = r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d+)?\b|\b(?:[A-Za-z][\w-]*\.)+[A-Za-z]+:\d{2,5}\b"
_REST_OF_A_PATH = r"(?:[/\\]+[^\s/\\\"'<>]*[^\s/\\\"'<>.,;:)])"
_PATH = rf"(?<![\w/\\.)<])(?:(?:~|\.\.?|[A-Za-z]:){_REST_OF_A_PATH}+|(?=[/\\]+[^\W\d]){_REST_OF_A_PATH}{{2,}})"
_PLACES = re.compile(f"{_URL}|{_HOST}|{_PATH}")
_FOLDERS_OF_A_FILE = re.compile(r"(?<![\w/:.-])(?:[\w.-]+[/\\])+(?=[\w.-]+\.[A-Za-z]\w{1,6}\b)")
_CONTENT = ("passage", "cell", "article", "rows")
_NEVER_SHOWN = ("path",)


class PrivateNames:
    def __init__(self, events: Sequence[Event], setup: dict[str, Any], opens_files: bool) -> None:
        results = [event.result for event in events if isinstance(event, Observation)]
        pieces = [piece for result in results for piece in result.evidence]
        docs = {piece.doc for piece in pieces}.union(*(result.consulted for result in results if not result.sql))
        self._cited = {doc for doc in docs if doc.startswith(("http://", "https://"))}

        files = {piece.path for piece in pieces if piece.path and "://" not in piece.path}
        files.update(path for event in events if isinstance(event, Documents) for path in event.digests)
        files.update(path for result in results for path in result.stamps or ())
        in_folders = {doc for doc in docs - self._cited if any(Path(path).as_posix().endswith(doc) for path in files)}

        # A bare word may be an ordinary one, and a name that a document itself has is no secret of the run's.
        servers = _servers(events, setup, opens_files)
        known = {server: SERVER for server in servers if "." in server or ":" in server}
        known |= {path: _last_part(path) for path in _paths(files, setup)}
        content = "\n".join(piece.text for piece in pieces if piece.kind in _CONTENT)
        self._known = {name: short for name, short in known.items() if name not in content}
        self._known |= _short_names(in_folders) | {address: address for address in self._cited}
        self._bare_hosts = [server for server in servers if server not in self._known]

        longest_first = sorted(self._known, key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![\w./\\-])(?:\w[\w+]*://(?:[^\s/@]*@)?)??({'|'.join(map(re.escape, longest_first)) or '(?!)'})"
            rf"(?![\w-])(?::\d+)?({_REST_OF_A_PATH}*)"
        )

    def hidden(self, value: T) -> T:
        """A copy of a text or event without the names that are known to be the sender's."""
        return rewritten(value, self._without_known, keep=_NEVER_SHOWN, keys=True)

    def hidden_by_form(self, value: T) -> T:
        """Without those, and whatever else has the form of a server's or a folder's name."""
        return rewritten(value, self._without_any, keep=_NEVER_SHOWN, keys=True)

    def _without_known(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            name, rest = found.groups()
            if name in self._cited:
                return found[0]
            return _last_part(rest) if rest and self._known[name] != SERVER else self._known[name]

        return self._pattern.sub(short, text)

    def _without_any(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            place = found[0]
            if place in self._cited:
                return place
            return _last_part(place) if ":///" in place or re.fullmatch(_PATH, place) else SERVER

        if text in self._bare_hosts and "." not in text and ":" not in text:  # a tool may be named as its server is
            return text
        text = _PLACES.sub(short, self._without_known(text))
        for host in self._bare_hosts:
            text = re.sub(rf"(?<![\w./-]){re.escape(host)}(?:(:\d+)|(?![\w/-]|\.\w))", SERVER, text)
        return text


def has_content(result: ToolResult) -> bool:
    """Whether it has a source's own words, in which an address or a path may be the very answer."""
    return any(piece.kind in _CONTENT for piece in result.evidence)


def without_folders(text: str) -> str:
    """`deals/a.pdf` becomes `a.pdf`."""
    return _FOLDERS_OF_A_FILE.sub("", text)


def _servers(events: Sequence[Event], setup: dict[str, Any], opens_files: bool) -> list[str]:
    places = [event.where for event in events if isinstance(event, Question)]
    of_models = [place.removeprefix("at ") for place in places if place.startswith("at ")]
    told = [str(setup), *_errors(events), *(_configs(setup) if opens_files else ())]
    return [*of_models, *(host for text in told for host in _hosts(text))]


def _paths(files: Iterable[str], setup: dict[str, Any]) -> set[str]:
    """The run's files, their folders, and those of the user."""
    named = {*files, *(path for path in named_paths(setup) if "://" not in path)}
    own = (Path.home(), Path.cwd(), cache_folder(), data_folder(), setup.get("folder") or "")
    paths = {*named, *map(str, own), *(str(Path(path).parent) for path in named)}
    return {path for path in paths if re.search(r"[/\\].", path)}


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
