"""The files that a command writes. None may take the place of a file that its run reads."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from agentcli.config.loading import config_paths, folder_of
from agentcli.config.own_outputs import is_own_output, remember_output
from agentcli.config.paths import find_files, is_same_file, resolve, with_home
from agentcli.config.places import named_paths
from agentcli.config.settings import Config, ToolEntry
from agentcli.config.yamlfile import read_yaml
from agentcli.errors import UsageError
from agentcli.render.safe import escape_terminal
from agentcli.storage import atomic
from agentcli.trace.codec import printable
from agentcli.trace.file import Trace

Outputs = dict[str, Path | None]
"""Each output flag's file, if it was given."""

_ANSWER_FORMS = (".md", ".docx", ".html", ".csv", ".xlsx", ".json")
_TABLE_FORMS = (".xlsx", ".csv", ".html", ".json")
_SUFFIXES_OF = {"--csv": (".csv",), "--html": (".html", ".htm"), "--trace": (".jsonl", ".json")}
_FORMATS = """.csv .tsv .html .htm .json .jsonl .xlsx .xlsm .xls .ods .parquet .db .sqlite .sqlite3 .duckdb
    .pdf .docx .doc .odt .pptx .epub .md .xml .yaml .yml .png .jpg .jpeg .svg .zip .gz"""


@dataclass(frozen=True)
class _Source:
    """A file, folder or glob that the run reads."""

    text: str
    folder: Path
    is_document: bool = False

    def names(self, path: Path) -> bool:
        return is_same_file(resolve(self.text, self.folder), path)

    def holds(self, path: Path) -> bool:
        listing = find_files(self.text, self.folder, None)
        return any(is_same_file(file, path) for file in (*listing.files, *listing.outside))


def form_of(path: Path, extracting: bool = False) -> str:
    """The form that the name given to `-o` asks for."""
    forms = _TABLE_FORMS if extracting else _ANSWER_FORMS
    suffix = ".html" if path.suffix.lower() == ".htm" else path.suffix.lower()
    if suffix not in forms:
        raise UsageError(f"Cannot write {path}: end its name in {', '.join(forms[:-1])} or {forms[-1]}")
    return suffix


def forms_of(outputs: Outputs, extracting: bool = False) -> dict[Path, str]:
    """The form of the file that each of `-o`, `--csv` and `--html` names."""
    named = ((flag, path) for flag, path in outputs.items() if path)
    return {path: form_of(path, extracting) if flag == "-o" else _SUFFIXES_OF[flag][0] for flag, path in named}


def with_outputs(config: Config, outputs: Outputs, saved: Trace | None = None, extracting: bool = False) -> Config:
    """Checks the outputs before any work is done, and keeps an earlier run's from being read as documents."""
    check_outputs(outputs, config.setup, saved, extracting)
    return replace(config, outputs=tuple(path for path in _files(outputs).values() if path.is_file()))


def check_outputs(outputs: Outputs, setup: dict[str, Any], saved: Trace | None, extracting: bool) -> None:
    """`setup` holds the arguments of `load_config`. `saved` is the trace that is shown or gone on with."""
    if output := outputs.get("-o"):
        form_of(output, extracting)

    files = _files(outputs)
    for (one, path), (other, other_path) in combinations(files.items(), 2):
        if is_same_file(path, other_path):
            raise UsageError(f"{one} and {other} both name {path}: give each a file of its own")

    for flag, path in files.items():
        if path.is_dir():
            raise UsageError(f"{path} is a folder: give the name of a file")
        if saved and is_same_file(path, saved.path):
            raise UsageError(f"{path} is the trace itself: give {flag} another name")
        if path.is_file() and _is_input(path, setup, saved, extracting):
            raise UsageError(f"{path} is among this run's inputs, and was left alone: give {flag} another name")

        suffix, own = path.suffix.lower(), _SUFFIXES_OF.get(flag)
        if own and suffix in _FORMATS.split() and suffix not in own:
            raise UsageError(f"{flag} does not write {suffix} files: name it {path.with_suffix(own[0])}")


def refuse_to_overwrite(file: Path, holds: str, outputs: Iterable[Path | None]) -> None:
    """For a file that says what to ask."""
    if any(is_same_file(with_home(file), with_home(path)) for path in outputs if path):
        raise UsageError(f"{file} holds {holds}, and was left alone: give the output another name")


def not_reading(config: Config, file: Path) -> Config:
    """Such a file may lie among the documents, and is no source for its own answers."""
    return replace(config, outputs=(*config.outputs, with_home(file)))


def write_json(path: Path, value: object) -> None:
    write_output(path, json.dumps(printable(value), indent=1) + "\n")


def warn(text: str) -> None:
    print(escape_terminal(f"Warning: {text}"), file=sys.stderr)


def write_output(path: Path, content: str | bytes) -> None:
    """`-` is stdout."""
    data = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    if str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return

    target = with_home(path)
    if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
        target.write_bytes(data)
    else:
        with atomic(target.resolve()) as scratch:
            scratch.write_bytes(data)
        remember_output(target)
    print(escape_terminal(f"Wrote {path}"), file=sys.stderr)


def is_stream(path: Path) -> bool:
    """Whether what is written there may reach a terminal."""
    return str(path) == "-" or path.is_char_device() or path.is_fifo()


def _files(outputs: Outputs) -> dict[str, Path]:
    return {flag: with_home(path) for flag, path in outputs.items() if path and not is_stream(path)}


def _is_input(path: Path, setup: dict[str, Any], saved: Trace | None, extracting: bool) -> bool:
    if _is_stdin(path) or (saved and any(is_same_file(path, read) for read in saved.files_read)):
        return True

    sources = list(_sources(setup, saved.added_documents if saved else ()))
    holding = [source for source in sources if source.holds(path)]
    if not holding or not is_own_output(path):
        return bool(holding)

    # An earlier output is no input merely because it lies among the documents, or a shell's glob took it in.
    if extracting:
        return all(source.names(path) for source in sources if source.is_document)
    return any(source.names(path) or not source.is_document for source in holding)


def _is_stdin(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0))
    except OSError:
        return False


def _sources(setup: dict[str, Any], added: Iterable[str]) -> Iterator[_Source]:
    """The configs are only read as data, so this holds for a saved run too."""
    folder = folder_of(setup)
    yield from (_Source(text, folder, is_document=True) for text in (*(setup.get("docs") or ()), *added))
    yield from (_Source(text, folder) for text in named_paths(setup | {"docs": None}))

    with suppress(UsageError):  # a saved run's config may be gone or broken by now
        for config in filter(None, config_paths(setup.get("config"), folder)):
            yield _Source(str(config), folder)
            yield from _sources_in(config)


def _sources_in(config: Path) -> Iterator[_Source]:
    values = read_yaml(config).values
    tools = values.get("tools")
    for part in (values | {"tools": None}, *(tools if isinstance(tools, list) else ())):
        is_document = isinstance(part, dict) and ToolEntry(part).has_documents
        yield from (_Source(os.path.expandvars(text), config.parent, is_document) for text in named_paths(part))
