"""Tells the files that agentcli wrote from the user's own: they may be written again, and are no source."""

import csv
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from agentcli.storage import data_folder, short_hash

RECORD = "agentcli record"
"""The hidden sheet, or a CSV's column, in which a table of `extract` keeps what was written."""
_PAGE_START = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:;'
)
_TRACE_START = '{"type": "header", "format": '


def remember_output(path: Path) -> None:
    with suppress(OSError):  # the output itself is safe
        marker = _marker(path)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def is_own_output(path: Path) -> bool:
    """A page, a trace and a table of `extract` show it by how they start. Any other must be as it was written."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            start = file.read(20_000)
        if start.startswith((_PAGE_START, _TRACE_START)) or is_as_written(path):
            return True
        return _has_record_sheet(path) if path.suffix.lower() == ".xlsx" else _is_extracted_table(start)
    except (OSError, KeyError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def is_as_written(path: Path) -> bool:
    return _marker(path).exists()


def _has_record_sheet(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive, archive.open("xl/workbook.xml") as sheets:
        return f'name="{RECORD}"'.encode() in sheets.read(1_000_000)


def _is_extracted_table(start: str) -> bool:
    if RECORD in start and '{""file"":' in start:
        return True
    headings = next(csv.reader([start.partition("\n")[0]]), [])
    names = headings[1 : 1 + (len(headings) - 2) // 3]
    receipts = [f"{name} {part}" for name in names for part in ("quote", "place")]
    return bool(names) and headings == ["file", *names, *receipts, "notes"]


def _marker(path: Path) -> Path:
    status = path.stat()
    return data_folder() / "outputs" / short_hash(os.path.realpath(path), status.st_size, status.st_mtime_ns)
