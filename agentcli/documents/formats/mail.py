"""Reads an e-mail: its subject, sender, recipients and date, its text, and its attachments."""

import tempfile
from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import read_html
from agentcli.documents.formats.text import read_text
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.text.decoding import decode

ReadFile = Callable[[Path], Document]


def read_mail(path: Path, read_attachment: ReadFile) -> Document:
    builder = Builder()
    _message(message_from_bytes(path.read_bytes(), policy=policy.default), builder, read_attachment, 1)
    return builder.document()


def _message(message: Any, builder: Builder, read_attachment: ReadFile, level: int) -> None:
    builder.heading(str(message.get("Subject", "")), level)
    for name in ("From", "To", "Cc", "Date"):
        if message.get(name):
            builder.text(f"{name}: {message[name]}")
    for part in _parts(message):
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            _message(part.get_content(), builder, read_attachment, level + 1)
        elif kind in ("text/plain", "text/html") and not name:
            text = decode(part.get_payload(decode=True), part.get_content_charset())
            builder.include(read_html(text) if kind == "text/html" else read_text(text), under=level)
        elif part.is_attachment() or not kind.startswith("image/"):  # a picture in the text is a logo or the like
            builder.heading(f"Attachment: {name or kind}", level + 1)
            _attachment(part, builder, read_attachment, level + 1)


def _parts(part: Any) -> Iterator[Any]:
    """Of alternatives, only the last that is text or holds some: that is the richest."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        children = [child for child in children if child.get_body() is not None][-1:] or children
    for child in children:
        yield from _parts(child)


def _attachment(part: Any, builder: Builder, read_attachment: ReadFile, level: int) -> None:
    suffix = Path(part.get_filename() or "").suffix
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"attachment{suffix if suffix[1:].isalnum() and len(suffix) < 12 else ''}")
        path.write_bytes(part.get_payload(decode=True) or b"")
        try:
            builder.include(read_attachment(path), under=level)
        except DocumentError as error:
            builder.text(f"This attachment was not read: {error}")
            builder.unread.append(f"its attachment {part.get_filename() or part.get_content_type()}")
