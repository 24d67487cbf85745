"""Reads MIME: an e-mail with its attachments, a mailbox of them, or a web page that was saved as one file."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from email import message_from_bytes, policy
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from agentcli.documents.formats.attachments import attach
from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import read_html, with_linked_pictures
from agentcli.documents.formats.sniffing import ENVELOPE
from agentcli.documents.formats.text import read_text
from agentcli.documents.model import Document
from agentcli.errors import describe
from agentcli.text.decoding import decode, tidy

# The standard library's `mailbox` would also cut a message at a line of its text that begins with "From ".
_SEPARATOR = re.compile(rb"^%b(?=[\w-]+:)" % ENVELOPE, re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_PADDED = re.compile(rb"(^content-transfer-encoding: *\S+|=)[ \t]++(?=\r?$)", re.MULTILINE | re.IGNORECASE)
_MEANT_BY = {"iso-8859-1": "cp1252", "gb2312": "gb18030"}  # as mail programs use these labels
_QUOTE_MARKS = re.compile(r"(?:> ?)*")


def read_mail(path: Path) -> Document:
    builder = Builder()
    message = message_from_bytes(_source(path), policy=policy.default)
    if message.get_content_type() == "multipart/related" and _is_saved_page(message):
        _saved_page(message, builder)
    else:
        _message(message, builder, 1)
    return builder.document()


def read_mailbox(path: Path) -> Document:
    builder = Builder()
    for number, data in enumerate(filter(bytes.strip, _SEPARATOR.split(_source(path))), 1):
        try:
            message = message_from_bytes(_ESCAPED_FROM.sub(rb"\1", data), policy=policy.default)
            _message(message, builder, 1, untitled="(no subject)")
        except Exception as error:  # one broken message must not cost the others
            builder.quoted = 0
            builder.unread.append(f"its message {number} ({describe(error)})")
    return builder.document()


def _source(path: Path) -> bytes:
    """Without what an editor or a relay may add, and after which `email` would leave a text encoded."""
    data = path.read_bytes().removeprefix(BOM_UTF8).lstrip()
    return _PADDED.sub(rb"\1", data if b"\n" in data else data.replace(b"\r", b"\n"))


def _is_saved_page(message: Any) -> bool:
    return not message["To"] and any(part["Content-Location"] for part in message.walk())


def _saved_page(message: Any, builder: Builder) -> None:
    """The page and its frames. Its style sheets say what is hidden, and its other parts are no attachments."""
    parts = list(message.walk())
    styles = "".join(f"<style>{_text(part)}</style>" for part in parts if part.get_content_type() == "text/css")
    for part in parts:
        if part.get_content_type() == "text/html":
            builder.include(with_linked_pictures(read_html(_text(part) + styles), partial(_picture, parts)))


def _message(message: Any, builder: Builder, level: int, untitled: str = "") -> None:
    builder.heading(str(message.get("Subject") or untitled), level)
    for name in ("From", "To", "Cc", "Date"):
        if message.get(name):
            builder.text(f"{name}: {message[name]}")

    parts = list(_parts(message))
    markup = "".join(_text(part) for part in parts if part.get_content_type() == "text/html")
    for part in parts:
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            _message(part.get_content(), builder, level + 1, untitled="(no subject)")
        elif kind == "text/html" and not name:
            page = with_linked_pictures(read_html(_text(part), is_mail=True), partial(_picture, parts))
            builder.include(page, under=level)
        elif kind == "text/plain" and not name:
            _plain_text(_text(part), builder, level)
        elif kind.startswith("image/") and part["Content-ID"] and _address(part) in markup:
            continue  # it is marked where the text shows it
        elif kind.startswith("image/") and not part.is_attachment():
            builder.picture(name or "", part.get_payload(decode=True) or b"")
        else:
            attach(builder, name or kind, part.get_payload(decode=True) or b"", level + 1)


def _address(part: Any) -> str:
    return f"cid:{str(part['Content-ID']).strip('<> ')}"


def _picture(parts: list[Any], link: str) -> bytes:
    for part in parts:
        if link == _address(part) or f"/{part['Content-Location']}".endswith(f"/{link}"):
            return part.get_payload(decode=True) or b""
    return b""


def _text(part: Any) -> str:
    data, label = part.get_payload(decode=True), part.get_content_charset("us-ascii")
    try:
        return tidy(data.decode(_MEANT_BY.get(label, label)))
    except (LookupError, UnicodeError):  # the message is wrong about itself
        return decode(data)


def _plain_text(text: str, builder: Builder, level: int) -> None:
    """Quoted lines are read apart, so that no paragraph joins the words of two writers."""
    for builder.quoted, lines in groupby(text.split("\n"), key=_depth_quoted):
        unmarked = (_QUOTE_MARKS.sub("", line, count=1) for line in lines)
        builder.include(read_text("\n".join(unmarked)), under=level)
    builder.quoted = 0


def _depth_quoted(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> "))].count(">") if line.startswith(">") else 0


def _parts(part: Any) -> Iterator[Any]:
    """Of alternatives, only the last that is text or holds some: that is the richest."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        richest = [child for child in children if child.get_body() is not None][-1:]
        # An invitation often has its time and place nowhere else.
        invitations = [child for child in children if child.get_content_type() == "text/calendar"]
        children = richest + invitations if richest else children
    for child in children:
        yield from _parts(child)
