"""Reads a file that is attached to another or embedded in it, as a part of that one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from agentcli.documents.formats import MAX_TEXT_BYTES, DocumentFile, read_document
from agentcli.documents.formats.builder import Builder
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.text.sentences import squeeze

_DEEPEST = 4
_MOST_INSIDE = 100
"""Of the files at any depth inside one attachment. Each level could otherwise multiply the work."""


@dataclass
class _Nest:
    """An outermost attachment, while it is being read."""

    depth: int = 0
    files: int = 0


_nest: ContextVar[_Nest | None] = ContextVar("nest", default=None)


def attach(builder: Builder, name: str, data: bytes, level: int) -> None:
    """Adds the file under a heading of its own."""
    builder.heading(f"Attachment: {name}", level)
    embed(builder, name, data, level, kind="attachment")


def embed(builder: Builder, name: str, data: bytes, level: int, kind: str = "embedded file") -> None:
    """Adds the file's text where it stands, with its headings below `level`. What is not read is named as unread."""
    name = squeeze(name)
    try:
        if builder.attached_characters > MAX_TEXT_BYTES:
            raise DocumentError(f"those before it reach the limit of {MAX_TEXT_BYTES // 1_000_000} MB of text")
        document = read_attached(name, data)
    except DocumentError as error:
        builder.text(f"This {kind} was not read: {error}")
        builder.unread.append(f"its {kind} {name}")
        return

    unread = [f"{part}, in its {kind} {name}" for part in document.unread]
    if document.empty_pages:
        unread.append(f"page {', '.join(map(str, document.empty_pages))} of its {kind} {name}")

    builder.attached_characters += sum(len(block.full_text) for block in document.blocks)
    builder.include(replace(document, blocks=tuple(document.printed_blocks()), unread=tuple(unread)), under=level)


def read_attached(name: str, data: bytes) -> Document:
    with _one_level_down(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, _safe_name(name))
        path.write_bytes(data)
        return read_document(DocumentFile(path))


def _safe_name(name: str) -> str:
    """The name is the sender's choice, so only its letters, digits and dots are kept."""
    kept = "".join(sign if sign.isalnum() or sign in ".-" else "_" for sign in PureWindowsPath(name).name[-60:])
    return kept if kept.strip(".") else "attachment"


@contextmanager
def _one_level_down() -> Iterator[None]:
    nest = _nest.get() or _Nest()
    if nest.depth >= _DEEPEST:
        raise DocumentError(f"it lies inside more than {_DEEPEST} other files")
    if nest.files > _MOST_INSIDE:
        raise DocumentError(f"one attachment may hold no more than {_MOST_INSIDE} files")

    token = _nest.set(nest)
    nest.depth += 1
    nest.files += 1
    try:
        yield
    finally:
        nest.depth -= 1
        _nest.reset(token)
