"""Reads a file that is attached to another or embedded in it, as a part of that one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from agentcli.documents.formats import MAX_TEXT_BYTES, DocumentFile, UnknownFormatError, read_document
from agentcli.documents.formats.builder import MINOR_HEADING, Builder
from agentcli.documents.formats.sniffing import COMPOUND_FILE
from agentcli.documents.model import Block, Document
from agentcli.errors import DocumentError
from agentcli.text.decoding import decode
from agentcli.text.sentences import squeeze

_PACKED_FILE = "\x01Ole10Native"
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
        document = _read_attached(name, data)
    except DocumentError as error:
        reason = f"{name} is not in a format that is read" if isinstance(error, UnknownFormatError) else error
        builder.text(f"This {kind} was not read: {reason}")
        builder.unread.append(f"its {kind} {name}")
        return

    unread = [f"{part}, in its {kind} {name}" for part in document.unread]
    if document.empty_pages:
        unread.append(f"page {', '.join(map(str, document.empty_pages))} of its {kind} {name}")

    builder.attached_characters += sum(len(block.full_text) for block in document.blocks)
    blocks = tuple(_drawn_from(data, block) for block in document.printed_blocks())
    builder.include(replace(document, blocks=blocks, unread=tuple(unread)), under=level)


def _drawn_from(data: bytes, block: Block) -> Block:
    """A figure on a page keeps the file that has the page, to be viewed in."""
    if (figure := block.illustration) is None:
        return block
    kept = figure.data or (data if figure.page else b"")
    return replace(block, illustration=replace(figure, data=kept, link="", is_attached=True))


def embed_object(builder: Builder, name: str, data: bytes) -> None:
    """An object in an Office file. Most come wrapped in a compound file, which says what program shows them."""
    if data.startswith(COMPOUND_FILE):
        with suppress(OSError, ValueError):  # if it is damaged, `embed` says so
            name, data = _unwrapped(name, data)
    embed(builder, name, data, MINOR_HEADING)


def _unwrapped(name: str, data: bytes) -> tuple[str, bytes]:
    from olefile import OleFileIO

    with OleFileIO(data) as wrapper:
        for stream in ("Package", "package_stream", "CONTENTS"):
            if wrapper.exists(stream):
                return name, wrapper.openstream(stream).read()
        if not wrapper.exists(_PACKED_FILE):
            return name, data
        packed = wrapper.openstream(_PACKED_FILE).read()

    # Its name and where it came from, then two fields with their lengths: a scratch path, and the file.
    label, _, rest = packed[6:].split(b"\0", 2)
    rest = rest[8 + int.from_bytes(rest[4:8], "little") :]
    return decode(label), rest[4 : 4 + int.from_bytes(rest[:4], "little")]


def _read_attached(name: str, data: bytes) -> Document:
    with _one_level_down(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, _safe_name(name))
        path.write_bytes(data)
        return read_document(DocumentFile(path, is_attached=True))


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
