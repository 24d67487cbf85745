"""Finds and reads the files that a documents entry names, and adds them to the library or makes tables of them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentcli.config.addresses import cited, has_other_scheme, is_address
from agentcli.config.own_outputs import is_own_output
from agentcli.config.paths import find_files, is_same_file, list_folder, resolve
from agentcli.config.places import named_paths
from agentcli.config.settings import Config
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.documents.formats import SUFFIXES, SUPPORTED, DocumentFile, Reader
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Skipped
from agentcli.documents.local import open_in_turn
from agentcli.documents.sheets import NOT_READ_AS_TEXT
from agentcli.errors import DocumentError, UsageError, describe
from agentcli.secrets import protect
from agentcli.text.names import encodable
from agentcli.tools.base import ToolSettings
from agentcli.tools.context import Resources
from agentcli.tools.credentials import may_hold_credentials
from agentcli.tools.sheets import SheetTool

DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_KEPT_IN_MEMORY = 24
_NAMED = 3
_LEADS_OUT = "linked to a place outside the folder"
_AMONG_DOCUMENTS = "being a table among documents"
_WRITTEN = (".html", ".htm", ".json", ".txt", ".md", ".docx")
_PLAIN_TEXT_NAMES = (
    "README",
    "LICENSE",
    "LICENCE",
    "COPYING",
    "NOTICE",
    "CHANGELOG",
    "AUTHORS",
    "MAKEFILE",
    "DOCKERFILE",
)
_GENERATED = re.compile(r"\.min\.(?:js|css)$|-lock\.(?:json|yaml)$")
_FEW_SHEETS = 4
"""Of more sheets, what was set aside in each is said when it is first queried."""


class DocumentSettings(ToolSettings):
    path: str | list[str] = Field(
        description="A file, folder or glob, relative to the config, an http(s) address, or a list of them"
    )
    password_env: str | None = Field(None, description="The environment variable that holds the password")
    loader: str | None = Field(None, description="A LangChain loader, as module:Class")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark of its sheets, where they are in doubt"
    )
    day_first: bool | None = Field(None, description="Whether 01/02/2024 in its sheets is in February")

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class NothingRead(DocumentError):
    """None of an entry's files could be read."""

    def __init__(self, skipped: list[Skipped]) -> None:
        super().__init__("\n".join(item.reason for item in skipped[:10]))
        self.skipped = skipped


@dataclass(frozen=True)
class Found:
    """What one path names."""

    root: Path
    """The folder that was named, or that a glob starts from, or that holds the one file."""
    files: list[DocumentFile]
    left_out: dict[Path, str] = field(default_factory=dict)
    """The folder's other files, with the reason for each."""
    text: str = ""
    """The path as it was given."""
    is_folder: bool = False
    ignored: int = 0
    is_empty: bool = False

    @property
    def warning(self) -> str:
        summary = _summary(self.left_out, self.ignored) or ("there are no files" if self.is_empty else "")
        return encodable(f"In {self.text}, {summary}") if summary else ""


def find_documents(settings: DocumentSettings, folder: Path, resources: Resources) -> list[Found]:
    """What each of the entry's paths names, without the outputs that the run is about to write."""
    password = os.environ.get(settings.password_env) if settings.password_env else None
    if settings.password_env and not password:
        raise UsageError(f"The environment variable {settings.password_env}, named by password_env, is not set")
    protect(password)

    found = [
        _fetch(text, password, settings.loader, resources)
        if is_address(text)
        else _find(text, folder, password, settings.loader, resources.config.outputs)
        for text in settings.paths
    ]
    if not any(item.files for item in found):
        skipped = "".join(f" {item.warning}." for item in found if item.warning)
        raise UsageError(
            f"No documents were found in {', '.join(map(cited, settings.paths))}.{skipped} Supported: {SUPPORTED}"
        )
    return found


def load_files(
    settings: DocumentSettings, folder: Path, resources: Resources
) -> tuple[list[DocumentIndex], list[SheetTool]]:
    """The documents, and a tool for each sheet."""
    found = find_documents(settings, folder, resources)
    if resources.purpose == "extract":
        found = [_without_sheets_among_documents(item) for item in found]
    known = resources.paths()
    names = {file.path: file.address or _below(item.root, file.path) for item in found for file in item.files}
    files = list({file.path: file for item in found for file in item.files if file.path not in known}.values())

    sheets = [file for file in files if file.reader] if resources.purpose == "ask" else []
    documents = [file for file in files if not (file.reader and sheets)]
    indexes, failures = _open_documents(documents, settings, resources)
    tools: list[SheetTool] = []
    if sheets:
        tools, broken = _load_tables(sheets, settings.decimal, settings.day_first, resources)
        failures |= broken

    fetched = {file.path: f"{file.address}: " for file in files if file.address}
    skipped = [Skipped(names[path], fetched.get(path, "") + encodable(reason)) for path, reason in failures.items()]
    if skipped and len(skipped) == len(files):
        raise NothingRead(skipped)

    resources.warnings += [f"Skipped: {item.reason}" for item in skipped]
    skipped += [Skipped(names[tool.file.path], NOT_READ_AS_TEXT) for tool in tools]
    for item in found:
        skipped += [Skipped(_below(item.root, path), why) for path, why in item.left_out.items() if path not in names]
        if item.warning:
            resources.warnings.append(item.warning)
    resources.library.add(indexes, skipped)
    resources.sheets.add([tool.file for tool in tools])
    return indexes, tools


def _open_documents(
    files: Sequence[DocumentFile], settings: DocumentSettings, resources: Resources
) -> tuple[list[DocumentIndex], dict[Path, str]]:
    """Their indexes, and the reason for each that cannot be read."""
    indexes: list[DocumentIndex] = []
    failures = {}
    whole = [replace(file, reader=_row_reader(file.path, whole=True)) if file.reader else file for file in files]
    for file, opened in open_in_turn(whole, resources.indexer) if files else ():
        try:
            index = opened()
        except DocumentError as error:
            failures[file.path] = str(error)
            continue
        index.description = " ".join(filter(None, (settings.name, settings.description)))
        resources.warnings += index.gaps()
        if len(files) > _KEPT_IN_MEMORY:
            index.release()
        indexes.append(index)
    return indexes, failures


def _without_sheets_among_documents(found: Found) -> Found:
    """A list that lies beside the contracts is not one of them, and would give the answer of any of its rows."""
    documents = [file for file in found.files if not file.reader]
    if not (found.is_folder and documents):
        return found
    sheets = {file.path: _AMONG_DOCUMENTS for file in found.files if file.reader}
    return replace(found, files=documents, left_out=found.left_out | sheets)


def _fetch(address: str, password: str | None, loader: str | None, resources: Resources) -> Found:
    fetched = resources.download(address)
    if fetched.warning:
        resources.warnings.append(fetched.warning)
    return Found(fetched.path.parent, [replace(_file(fetched.path, password, loader), address=fetched.address)])


def _find(text: str, folder: Path, password: str | None, loader: str | None, outputs: Collection[Path]) -> Found:
    if has_other_scheme(text):
        raise UsageError(
            f"{cited(text)} is not an http or https address. Give a file by its path, a database with --db"
        )
    root = resolve(text, folder)
    is_folder = root.is_dir()
    listing = list_folder(root) if is_folder else find_files(text, folder, None)
    if not is_folder and not listing.outside and not any(path.exists() for path in listing.files):
        missing = f"The document {root} does not exist" if listing.files else f"No documents were found in {text}"
        raise UsageError(missing)

    paths = [path for path in listing.files if not any(is_same_file(path, output) for output in outputs)]
    left_out = dict.fromkeys(listing.unreadable, "that cannot be opened or link to a folder")
    left_out |= dict.fromkeys(listing.outside, _LEADS_OUT)
    if is_folder and not loader:
        left_out |= {path: reason for path in paths if (reason := _reason_to_skip(path))}
    if not is_folder:
        every = [*paths, *left_out]
        root = next((above for above in root.parents if all(above in path.parents for path in every)), root)

    files = [_file(path, password, loader) for path in paths if path not in left_out]
    return Found(root, files, left_out, text, is_folder, listing.ignored, is_empty=not listing.files)


def _file(path: Path, password: str | None, loader: str | None) -> DocumentFile:
    if _is_sheet(path) and not loader:
        return DocumentFile(path, reader=_row_reader(path, whole=False))
    return DocumentFile(path, password, loader)


def _below(root: Path, path: Path) -> str:
    return encodable(path.relative_to(root).as_posix() if root in path.parents else path.name)


def _reason_to_skip(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in DATABASE_SUFFIXES:
        return "for --db"
    if suffix not in SUFFIXES and not _is_sheet(path) and path.name.upper() not in _PLAIN_TEXT_NAMES:
        return "of an unsupported type"
    if _GENERATED.search(path.name):
        return "generated by a tool"
    if may_hold_credentials(path):
        return "likely to hold credentials"
    if (suffix in _WRITTEN or _is_sheet(path)) and is_own_output(path):
        return "written by agentcli"
    return ""


def _summary(left_out: dict[Path, str], ignored: int) -> str:
    """Such as "3 files were skipped: 2 of an unsupported type (.png, .zip), 1 ignored by .gitignore"."""
    parts = []
    for reason, count in Counter(left_out.values()).most_common():
        paths = [path for path, own in left_out.items() if own == reason]
        most = count if reason == _LEADS_OUT else _NAMED
        kinds = list(dict.fromkeys(path.name if count <= most else path.suffix or path.name for path in paths))
        parts.append(f"{count:,} {reason} ({', '.join(kinds[:most])}{', …' if len(kinds) > most else ''})")
    if ignored:
        parts.append(f"{ignored:,} ignored by .gitignore")
    total = len(left_out) + ignored
    return f"{total:,} {'file was' if total == 1 else 'files were'} skipped: {', '.join(parts)}" if total else ""


def _is_sheet(path: Path) -> bool:
    """A JSON file is more often a configuration than a table."""
    return path.suffix.lower() in SHEET_SUFFIXES and path.suffix.lower() != ".json"


def _row_reader(path: Path, whole: bool) -> Reader:
    from agentcli.databases.sheets.searchable import RowReader

    return RowReader() if whole else RowReader.quick_for(path)


def _given_as_databases(config: Config) -> set[Path]:
    """Such a file keeps its `sql` tool, whose name and `tables` then hold."""
    texts = [
        (text, entry.folder) for entry in config.tools if entry.kind == "sql" for text in named_paths(entry.values)
    ]
    return {path for text, folder in texts for path in find_files(text, folder, SHEET_SUFFIXES).files}


def _load_tables(
    files: Sequence[DocumentFile], decimal: Literal[".", ","] | None, day_first: bool | None, resources: Resources
) -> tuple[list[SheetTool], dict[Path, str]]:
    """A tool for each, and the reason for each that cannot be loaded."""
    from agentcli.databases.sheets.columns import Conventions
    from agentcli.tools.sql.sheet import sheet_tool

    tools: list[SheetTool] = []
    failures = {}
    taken = _given_as_databases(resources.config)
    for file in (file for file in files if file.path not in taken):
        resources.activity(f"Reading {file.path.name}")
        try:
            tool = sheet_tool(file, Conventions(decimal, day_first), resources)
        except (DocumentError, OSError) as error:
            failures[file.path] = describe(error)
            continue
        tools.append(tool)
        if len(files) <= _FEW_SHEETS:
            resources.warnings += tool.database.take_warnings()
    return tools, failures
