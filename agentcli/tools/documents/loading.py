"""Finds and reads the files that a documents entry names, and adds them to the library."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from agentcli.config.own_outputs import is_own_output
from agentcli.config.paths import find_files, is_same_file, list_folder, resolve
from agentcli.databases import sheets
from agentcli.documents.formats import SUFFIXES, SUPPORTED, DocumentFile
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Skipped
from agentcli.documents.local import open_in_turn
from agentcli.errors import DocumentError, UsageError
from agentcli.secrets import protect
from agentcli.text.names import encodable
from agentcli.tools.base import ToolSettings
from agentcli.tools.context import Resources

DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_KEPT_IN_MEMORY = 24
_NAMED = 3
_LEADS_OUT = "linked to a place outside the folder"
_PLAIN_TEXT_NAMES = {
    "README",
    "LICENSE",
    "LICENCE",
    "COPYING",
    "NOTICE",
    "CHANGELOG",
    "AUTHORS",
    "MAKEFILE",
    "DOCKERFILE",
}
_GENERATED = re.compile(r"\.min\.(?:js|css)$|-lock\.(?:json|yaml)$")
# Passages go to the model and into traces. A config may hold keys and database passwords.
_CREDENTIALS = re.compile(
    r"(?:^agentcli|secret|credential|service.account).*\.(?:json|ya?ml|toml|ini|cfg)$", re.IGNORECASE
)


class DocumentSettings(ToolSettings):
    path: str | list[str] = Field(description="A file, folder or glob, relative to the config, or a list of them")
    password_env: str | None = Field(None, description="The environment variable that holds the password")
    loader: str | None = Field(None, description="A LangChain loader, as module:Class")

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
    left_out: dict[Path, str]
    """The folder's other files, with the reason for each."""
    warning: str


def find_documents(settings: DocumentSettings, folder: Path, outputs: Collection[Path] = ()) -> list[Found]:
    """What each of the entry's paths names, without the `outputs` that the run is about to write."""
    password = os.environ.get(settings.password_env) if settings.password_env else None
    if settings.password_env and not password:
        raise UsageError(f"The environment variable {settings.password_env}, named by password_env, is not set")
    protect(password)

    found = [_find(text, folder, password, settings.loader, outputs) for text in settings.paths]
    if not any(item.files for item in found):
        skipped = "".join(f" {item.warning}." for item in found if item.warning)
        raise UsageError(f"No documents were found in {', '.join(settings.paths)}.{skipped} Supported: {SUPPORTED}")
    return found


def load_documents(settings: DocumentSettings, folder: Path, resources: Resources) -> list[DocumentIndex]:
    found, known = find_documents(settings, folder, resources.config.outputs), resources.library.paths()
    names = {file.path: _below(item.root, file.path) for item in found for file in item.files}
    files = {file.path: file for item in found for file in item.files if file.path not in known}

    indexes: list[DocumentIndex] = []
    skipped = []
    for file, opened in open_in_turn(list(files.values()), resources.indexer):
        try:
            index = opened()
        except DocumentError as error:
            skipped.append(Skipped(names[file.path], encodable(str(error))))
            continue
        index.description = " ".join(filter(None, (settings.name, settings.description)))
        resources.warnings += index.gaps()
        if len(names) > _KEPT_IN_MEMORY:
            index.release()
        indexes.append(index)
    if skipped and not indexes:
        raise NothingRead(skipped)

    resources.warnings += [f"Skipped: {item.reason}" for item in skipped]
    for item in found:
        skipped += [Skipped(_below(item.root, path), why) for path, why in item.left_out.items() if path not in names]
        if item.warning:
            resources.warnings.append(item.warning)
    resources.library.add(indexes, skipped)
    return indexes


def _find(text: str, folder: Path, password: str | None, loader: str | None, outputs: Collection[Path]) -> Found:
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

    files = [DocumentFile(path, password, loader) for path in paths if path not in left_out]
    summary = _summary(left_out, listing.ignored)
    if not summary and not listing.files:
        summary = "there are no files"
    return Found(root, files, left_out, encodable(f"In {text}, {summary}") if summary else "")


def _below(root: Path, path: Path) -> str:
    return encodable(path.relative_to(root).as_posix() if root in path.parents else path.name)


def _reason_to_skip(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in (*sheets.SUFFIXES, *DATABASE_SUFFIXES) and suffix not in SUFFIXES:
        return "for --db"
    if suffix not in SUFFIXES and path.name.upper() not in _PLAIN_TEXT_NAMES:
        return "of an unsupported type"
    if _GENERATED.search(path.name):
        return "generated by a tool"
    if _CREDENTIALS.search(path.name):
        return "likely to hold credentials"
    if suffix in (".html", ".htm", ".json", ".txt") and is_own_output(path):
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
