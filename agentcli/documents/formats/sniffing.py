"""Tells a file's format by its content. Many a `.doc` is a web page, and bytes from a pipe or a server have no name."""

import csv
import io
import json
import re
import zipfile
from codecs import BOM_UTF8
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO

from agentcli.text.decoding import decode

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the Office files of before 2007 begin, and those with a password."""
RICH_TEXT = b"{\\rtf"
_HEADERS = rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)"
_MIME = re.compile(
    rb"%b*?(?:mime-version:|content-transfer-encoding:|content-type: ?multipart)" % _HEADERS, re.IGNORECASE
)
ENVELOPE = rb"From (?:(?:\S*@\S+|-)(?: .*\d:\d\d.*)?|\S+ +\w{3},? .*\d:\d\d.*)?[ \r]*\n"
"""The line before each message of a mailbox. It has an address or a date, which a sentence that starts so has not."""
_MAILBOX = re.compile(rb"%b%b{2}" % (ENVELOPE, _HEADERS))
_PAGE = re.compile(r"\s*(?=<)(?:.{0,2000}?<(?:!doctype html|html)\b|<(?:head|body|div|table|p|h1)\b)", re.I | re.DOTALL)
_XML = re.compile(r"\s*<\?xml\b")
_MAIN_PARTS = {"word/document.xml": "docx", "ppt/presentation.xml": "pptx", "xl/workbook.xml": "workbook"}
_MEDIA_TYPES = {b".text": "odt", b".presentation": "odp", b".spreadsheet": "workbook", b"/epub": "epub"}
_SIGNATURES = {
    rb"(?:\xef\xbb\xbf)?\s*%PDF-": ".pdf",
    rb"\x89PNG": ".png",
    rb"\xff\xd8\xff": ".jpg",
    rb"(?s)RIFF....WEBP": ".webp",
    rb"II\*\0|MM\0\*": ".tiff",
    rb"PAR1\x15": ".parquet",
}
_SAMPLE_BYTES = 64_000
_REGULAR = 0.75  # the share of rows with the usual width: a table may have a title and notes
_LONGEST_HEADING = 8  # words
_NUMBER = re.compile(r"\W{0,3}\d[\d.,/: -]*\W{0,2}")
_GROUPED = re.compile(r"[^\w,]\d{1,3},\d{3}\b")  # the comma of "$1,200" or "is 1,200"
_CLOCK = re.compile(r"\d:\d\d")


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
    head = head.removeprefix(BOM_UTF8).lstrip()
    if _MAILBOX.match(head):
        return "mailbox"
    return "mail" if _MIME.match(head) else None


def markup_format(text: str) -> str | None:
    if _PAGE.match(text):
        return "html"
    return "xml" if _XML.match(text) else None


def suffix_for(data: bytes) -> str:
    if data.startswith(b"PK\x03\x04"):
        kind = zipped_format(io.BytesIO(data)) or "docx"
        if kind == "workbook":
            return ".ods" if b"opendocument" in data[:200] else ".xlsx"
        return f".{kind}"
    if data.startswith(COMPOUND_FILE):
        return ".xls" if _is_old_workbook(data) else ".doc"

    for signature, suffix in _SIGNATURES.items():
        if re.match(signature, data):
            return suffix

    head = data[:_SAMPLE_BYTES]
    if mail := mail_format(head):
        return ".mbox" if mail == "mailbox" else ".eml"
    try:
        text = decode(head)
    except ValueError:
        return ".txt"  # its reader says that it is no text
    if markup_format(text) == "html":
        return ".html"

    lines = text.splitlines()
    lines = lines[:-1] if len(data) > _SAMPLE_BYTES else lines
    if text.lstrip().startswith(("{", "[")):
        return ".jsonl" if _are_records(lines) else ".txt"
    return ".csv" if any(_is_table(lines, delimiter) for delimiter in "\t,;|") else ".txt"


def _is_old_workbook(data: bytes) -> bool:
    from olefile import OleFileIO

    with suppress(OSError, ValueError), OleFileIO(io.BytesIO(data)) as compound:
        return bool(compound.exists("Workbook") or compound.exists("Book"))
    return False


def _are_records(lines: list[str]) -> bool:
    try:
        records = [json.loads(line) for line in lines if line.strip()]
    except (ValueError, RecursionError):
        return False
    return len(records) > 1 and all(isinstance(record, dict) for record in records)


def _is_table(lines: list[str], delimiter: str) -> bool:
    """Rows of one width under short headings. In doubt it is text, which loses no line."""
    try:
        rows = [row for row in csv.reader((f"{line}\n" for line in lines), delimiter=delimiter) if "".join(row).strip()]
    except csv.Error:
        return False
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    regular = [row for row in rows if len(row) == width]
    if width < 2 or len(regular) < max(2, _REGULAR * len(rows)):
        return False

    headings, *records = regular
    columns = [[cell.strip() for cell in column if cell.strip()] for column in zip(*records, strict=True)]
    # Indented lines, lines of code that end in a semicolon, sentences, and a log with a comma in its time.
    if not columns[0] or sum(map(bool, columns)) < 2:
        return False
    if any(len(heading.split()) > _LONGEST_HEADING for heading in headings) or _CLOCK.search(headings[0]):
        return False

    if delimiter == "," and all(_GROUPED.search(",".join(row)) for row in regular):
        return False

    has_numbers = any(column and all(map(_NUMBER.fullmatch, column)) for column in columns)
    is_spaced = any(heading.startswith(" ") for heading in headings[1:])  # as punctuation is
    return has_numbers or (len(records) > 1 and not is_spaced)
