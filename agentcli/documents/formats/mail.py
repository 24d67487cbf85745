"""Reads an e-mail: its subject, sender, recipients and date, its text, and its attachments."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any

from agentcli.documents.formats.attachments import attach
from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import read_html
from agentcli.documents.formats.text import read_text
from agentcli.documents.model import Document
from agentcli.text.decoding import decode


def read_mail(path: Path) -> Document:
    builder = Builder()
    _message(message_from_bytes(path.read_bytes(), policy=policy.default), builder, 1)
    return builder.document()


def _message(message: Any, builder: Builder, level: int) -> None:
    builder.heading(str(message.get("Subject", "")), level)
    for name in ("From", "To", "Cc", "Date"):
        if message.get(name):
            builder.text(f"{name}: {message[name]}")
    for part in _parts(message):
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            _message(part.get_content(), builder, level + 1)
        elif kind in ("text/plain", "text/html") and not name:
            text = decode(part.get_payload(decode=True), part.get_content_charset())
            builder.include(read_html(text) if kind == "text/html" else read_text(text), under=level)
        elif part.is_attachment() or not kind.startswith("image/"):  # a picture in the text is a logo or the like
            attach(builder, name or kind, part.get_payload(decode=True) or b"", level + 1)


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
