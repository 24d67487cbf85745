"""Reads CSV and TSV files a block at a time, whatever their delimiter and encoding."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from agentcli.databases.sheets.grid import Grid, Row
from agentcli.text.decoding import decode

_BLOCK_BYTES = 4_000_000
_BATCH_LINES = 1000
_MAX_FIELD = 10_000_000
_KEPT_QUOTE = "\ue000"


def read_delimited(path: Path) -> Grid:
    blocks = text_blocks(path)
    head = next(blocks, "")
    csv.field_size_limit(_MAX_FIELD)
    if declared := re.match(r'"?sep=(.)"?\n', head):
        head, delimiter = "\n" + head[declared.end() :], declared[1]
    else:
        delimiter = max(",;\t|", key=lambda mark: _regularity(head[:50_000], mark))
    notes: list[str] = []
    lines = chain.from_iterable(map(io.StringIO, chain([head], blocks)))
    return Grid(path.stem, path.name, chain.from_iterable(_batches(lines, delimiter, notes)), notes, delimiter)


def text_blocks(path: Path) -> Iterator[str]:
    """The file's text, in pieces that end with a line."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            # UTF-16 and UTF-32 cannot be cut at a newline byte.
            yield decode(block + (file.read() if b"\0" in block else file.readline()))


def _regularity(sample: str, delimiter: str) -> tuple[int, bool, int]:
    """How many rows the delimiter cuts into the same number of fields. On a tie, the comma is the decimal mark."""
    widths = Counter(len(row) for row in csv.reader(io.StringIO(sample), delimiter=delimiter) if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    first = next(csv.reader(io.StringIO(sample.lstrip()), delimiter=delimiter), [])
    if delimiter == "," and width == 2 and len(first) == 1 and len(re.findall(r"(?m)^-?[\d.]+,\d+$", sample)) >= count:
        return -1, False, 0  # one column of decimal commas
    return count, delimiter != "," and count > 0, width


def _batches(lines: Iterator[str], delimiter: str, notes: list[str]) -> Iterator[Iterable[Row]]:
    """Many rows at a time while each line is a well-formed record, and from the first that is not, one by one."""
    done, width, strip = 0, 0, str.strip
    while batch := list(islice(lines, _BATCH_LINES)):
        try:
            records = [list(map(strip, cells)) for cells in _strict_reader(batch, delimiter)]
        except csv.Error:
            records = []
        if len(records) != len(batch):
            yield _rows(chain(batch, lines), delimiter, notes, done, width)
            return
        width = next((len(cells) for cells in reversed(records) if cells), width)
        yield enumerate(records, done + 1)
        done += len(batch)


def _strict_reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)


def _rows(lines: Iterator[str], delimiter: str, notes: list[str], done: int, width: int) -> Iterator[Row]:
    """`behind` stays at the start of the record being read, so that a malformed one can be read again."""
    behind, strip = tee(lines, 1)[0], str.strip
    strays: list[int] = []
    while True:
        reader = _strict_reader(copy(behind), delimiter)
        start = done
        try:
            for cells in reader:
                next(behind)
                done += 1
                line, width = done, len(cells) or width
                if more := start + reader.line_num - done:
                    done += more
                    if all([text.count(delimiter) == width - 1 for text in islice(behind, more)]) and more > 1:  # noqa: C419
                        notes.append(
                            f"a quote on line {line} makes one value of lines {line} to {done}: is it a stray?"
                        )
                yield line, list(map(strip, cells))
            break
        except csv.Error:
            cells, used, is_stray = _mend(copy(behind), delimiter, width)
            if is_stray:
                strays.append(done + 1)
            yield done + 1, list(map(strip, cells))
            done += len(list(islice(behind, used)))
    if strays:
        more_lines = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        notes.append(f"a stray quote on line {strays[0]}{more_lines} is never closed, and was read as a character")


def _mend(lines: Iterator[str], delimiter: str, width: int) -> tuple[list[str], int, bool]:
    """A malformed record's cells, the lines it takes, and whether a quote in it was left open."""
    line = next(copy(lines))

    def split(text: str, escape: str | None = None) -> list[str]:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=delimiter != "\t", escapechar=escape))

    if line.count('"') % 2 == 0:
        return split(line, "\\" if '\\"' in line else None), 1, False
    for quote in islice(re.finditer('"', line), 50):
        cells = split(line[: quote.start()] + _KEPT_QUOTE + line[quote.end() :])
        if len(cells) == width and not cells[-1].endswith("\n"):
            return [cell.replace(_KEPT_QUOTE, '"') for cell in cells], 1, True
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter)
        if len(cells := next(reader)) == width and not cells[-1].endswith("\n"):
            return cells, reader.line_num, False
    return line.split(delimiter), 1, True
