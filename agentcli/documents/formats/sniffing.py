"""Tells a file's format by its content. Many a `.doc` is a web page, and an attachment may have no name."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO

_HEADERS = rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)"
_MIME = re.compile(
    rb"%b*?(?:mime-version:|content-transfer-encoding:|content-type: ?multipart)" % _HEADERS, re.IGNORECASE
)
_MAILBOX = re.compile(rb"From .*\n%b{2}" % _HEADERS)
_PAGE = re.compile(r"\s*(?=<)(?:.{0,2000}?<(?:!doctype html|html)\b|<(?:head|body|div|table|p|h1)\b)", re.I | re.DOTALL)
_XML = re.compile(r"\s*<\?xml\b")
_MAIN_PARTS = {"word/document.xml": "docx", "ppt/presentation.xml": "pptx", "xl/workbook.xml": "workbook"}
_MEDIA_TYPES = {b".text": "odt", b".presentation": "odp", b".spreadsheet": "workbook", b"/epub": "epub"}


def zipped_format(file: Path | IO[bytes]) -> str | None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if "mimetype" not in names:
            return next((kind for part, kind in _MAIN_PARTS.items() if part in names), None)
        with archive.open("mimetype") as part:
            media_type = part.read(100)
        return next((kind for sign, kind in _MEDIA_TYPES.items() if sign in media_type), None)
    return None


def mail_format(head: bytes) -> str | None:
    if _MAILBOX.match(head):
        return "mailbox"
    return "mail" if _MIME.match(head) else None


def markup_format(text: str) -> str | None:
    if _PAGE.match(text):
        return "html"
    return "xml" if _XML.match(text) else None
