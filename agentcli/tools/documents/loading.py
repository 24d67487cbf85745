"""Finds and reads the files that a documents entry names, and adds them to the library."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from agentcli.config.paths import find_files, list_folder, resolve
from agentcli.databases import sheets
from agentcli.documents.formats import SUFFIXES, SUPPORTED, DocumentFile
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Skipped
from agentcli.documents.local import open_in_turn
from agentcli.errors import DocumentError, UsageError
from agentcli.secrets import protect
from agentcli.tools.base import ToolSettings
from agentcli.tools.context import Resources

DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_KEPT_IN_MEMORY = 24
_NAMED = 3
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
    path: str = Field(description="A file, folder or glob, relative to the config")
    password_env: str | None = Field(None, description="The environment variable that holds the password")
    loader: str | None = Field(None, description="A LangChain loader, as module:Class")


@dataclass(frozen=True)
class Found:
    """What one entry names."""

    root: Path
    """The folder that was named, or that a glob starts from, or that holds the one file."""
    files: list[DocumentFile]
    left_out: dict[Path, str]
    """The folder's other files, with the reason for each."""
    warning: str


def find_documents(settings: DocumentSettings, folder: Path) -> Found:
    root = resolve(settings.path, folder)
    paths, left_out, ignored = _find(settings, root, folder)
    summary = _summary(left_out, ignored)
    if not paths:
        skipped = f" ({summary})" if summary else ""
        raise UsageError(f"No documents were found in {settings.path}{skipped}. Supported: {SUPPORTED}")
    if not paths[0].exists() and len(paths) == 1:
        raise UsageError(f"The document {paths[0]} does not exist")
    password = os.environ.get(settings.password_env) if settings.password_env else None
    if settings.password_env and not password:
        raise UsageError(f"The environment variable {settings.password_env}, named by password_env, is not set")
    protect(password)
    if not root.is_dir():
        root = next((above for above in root.parents if all(above in path.parents for path in paths)), root)
    files = [DocumentFile(path, password, settings.loader) for path in paths]
    return Found(root, files, left_out, f"In {settings.path}, {summary}" if summary else "")


def load_documents(settings: DocumentSettings, folder: Path, resources: Resources) -> list[DocumentIndex]:
    found, known = find_documents(settings, folder), resources.library.paths()
    indexes: list[DocumentIndex] = []
    skipped = []
    for file, opened in open_in_turn([file for file in found.files if file.path not in known], resources.indexer):
        try:
            index = opened()
        except DocumentError as error:
            skipped.append(Skipped(_below(found.root, file.path), str(error)))
            continue
        index.description = " ".join(filter(None, (settings.name, settings.description)))
        resources.warnings += index.gaps()
        if len(found.files) > _KEPT_IN_MEMORY:
            index.release()
        indexes.append(index)
    if skipped and not indexes:
        raise DocumentError("\n".join(item.reason for item in skipped[:10]))
    resources.warnings += [f"Skipped: {item.reason}" for item in skipped]
    skipped += [Skipped(_below(found.root, path), reason) for path, reason in found.left_out.items()]
    if found.warning:
        resources.warnings.append(found.warning)
    resources.library.add(indexes, skipped)
    return indexes


def _find(settings: DocumentSettings, root: Path, folder: Path) -> tuple[list[Path], dict[Path, str], int]:
    """The files to read, the others of a folder with the reason for each, and how many .gitignore leaves out."""
    if not root.is_dir():
        return find_files(settings.path, folder, None), {}, 0
    listing = list_folder(root)
    left_out = dict.fromkeys(listing.unreadable, "that cannot be opened or link to a folder")
    if not settings.loader:
        left_out |= {path: reason for path in listing.files if (reason := _reason_to_skip(path))}
    return [path for path in listing.files if path not in left_out], left_out, listing.ignored


def _below(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix() if root in path.parents else path.name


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
    return ""


def _summary(left_out: dict[Path, str], ignored: int) -> str:
    """Such as "3 files were skipped: 2 of an unsupported type (.png, .zip), 1 ignored by .gitignore"."""
    parts = []
    for reason, count in Counter(left_out.values()).most_common():
        paths = [path for path, own in left_out.items() if own == reason]
        kinds = list(dict.fromkeys(path.name if count <= _NAMED else path.suffix or path.name for path in paths))
        parts.append(f"{count:,} {reason} ({', '.join(kinds[:_NAMED])}{', …' if len(kinds) > _NAMED else ''})")
    if ignored:
        parts.append(f"{ignored:,} ignored by .gitignore")
    total = len(left_out) + ignored
    return f"{total:,} {'file was' if total == 1 else 'files were'} skipped: {', '.join(parts)}" if total else ""
