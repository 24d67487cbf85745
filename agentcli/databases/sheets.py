"""Loads CSV, TSV and xlsx files into a cached SQLite database, a table for each file or sheet."""

import csv
import io
import re
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from agentcli.databases.values import Conventions, is_value, typed_column
from agentcli.errors import AgentError, DocumentError, describe
from agentcli.storage import atomic, cache_folder, check_archive, digest, short_hash
from agentcli.text.decoding import decode

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
MAX_BYTES = 100_000_000
MAX_COLUMNS = 1000
_VERSION = 1
Lines = list[tuple[int, list[Any]]]
"""Rows, each with its line number."""


def load_sheets(paths: Sequence[Path], conventions: Conventions) -> Path:
    for path in paths:
        if path.stat().st_size > MAX_BYTES:
            raise DocumentError(f"{path.name} is past the {MAX_BYTES // 1_000_000} MB limit: load it into a database")
    key = short_hash(_VERSION, conventions, sorted((path.name, digest(path)) for path in paths))
    target = cache_folder() / "tables" / f"{key}.sqlite"
    if not _is_sound(target):
        with atomic(target) as scratch, closing(sqlite3.connect(scratch)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            names: Counter[str] = Counter()
            try:
                for path in paths:
                    for name, lines, marks in _read(path, conventions):
                        _store(database, _distinct(_identifier(name) or "data", names), path, lines, marks)
                database.commit()
            except AgentError:
                raise
            except Exception as error:
                raise DocumentError(f"Cannot load {path.name}: {describe(error)}") from error
    return target


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            has_tables = database.execute("SELECT 1 FROM sqlite_master").fetchone()
            return bool(has_tables and database.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.Error:
        return False


def _read(path: Path, conventions: Conventions) -> Iterator[tuple[str, Lines, Conventions]]:
    if path.suffix.lower().startswith(".xls"):
        sheets = _read_workbook(path)
        if not sheets:
            raise DocumentError(f"{path.name} holds no rows")
        yield from ((name if len(sheets) > 1 else path.stem, lines, conventions) for name, lines in sheets.items())
        return
    text = decode(path.read_bytes())
    declared = re.match(r'"?sep=(.)"?\n', text)
    text = "\n" + text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else max(",;\t|", key=lambda mark: _regularity(text[:50_000], mark))
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    yield path.stem, [(reader.line_num, row) for row in reader], conventions._replace(delimiter=delimiter)


def _regularity(sample: str, delimiter: str) -> tuple[int, bool, int]:
    """How many rows the delimiter cuts into the same number of fields. On a tie, the comma is the decimal mark."""
    widths = Counter(len(row) for row in csv.reader(io.StringIO(sample), delimiter=delimiter) if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    first = next(csv.reader(io.StringIO(sample.lstrip()), delimiter=delimiter), [])
    if delimiter == "," and width == 2 and len(first) == 1 and len(re.findall(r"(?m)^-?[\d.]+,\d+$", sample)) >= count:
        return -1, False, 0  # one column of decimal commas
    return count, delimiter != "," and count > 0, width


def _read_workbook(path: Path) -> dict[str, Lines]:
    import openpyxl

    check_archive(path)
    sheets: dict[str, Lines] = {}
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            rows = [(number, list(map(_shown, row))) for number, row in enumerate(sheet.iter_rows(), 1) if row]
            if sum(any(value is not None for value in row) for _, row in rows) > (len(book.worksheets) > 1):
                sheets[sheet.title] = rows
    return sheets


def _shown(cell: Any) -> Any:
    """A number formatted as 00000 is an identifier whose zeros the sheet only displays."""
    if isinstance(cell.value, int) and re.fullmatch(r"00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _store(database: sqlite3.Connection, table: str, path: Path, lines: Lines, conventions: Conventions) -> None:
    cleaned = ((number, [(v.strip() or None) if isinstance(v, str) else v for v in row]) for number, row in lines)
    lines = [(number, row) for number, row in cleaned if any(value is not None for value in row)]
    if not lines:
        raise DocumentError(f"{path.name} holds no rows")
    at = _header_position(lines)
    header, body = lines[at][1], _without_footer([line for line in lines[at + 1 :] if line[1] != lines[at][1]])
    if len(body) > 1 and _is_units(body[0][1], body[1][1]):
        body = body[1:]
    for number, row in body:
        if conventions.delimiter and any(value is not None for value in row[len(header) :]):
            raise DocumentError(
                f"{path.name}, line {number}: {len(row)} fields under {len(header)} headings. "
                f"Put quotes around values that hold '{conventions.delimiter}'"
            )
    width = max(len(row) for _, row in [lines[at], *body])
    if width > MAX_COLUMNS:
        raise DocumentError(f"{path.name} has more than the limit of {MAX_COLUMNS:,} columns")
    seen: Counter[str] = Counter()
    declared, columns = [], []
    raw = [[row[n] if n < len(row) else None for _, row in body] for n in range(width)]
    conventions = conventions.learned(raw)
    for position, values in enumerate(raw):
        heading = header[position] if position < len(header) else None
        if heading is not None or any(value is not None for value in values):
            name = _distinct(_identifier(str(heading or "")) or f"column_{position + 1}", seen)
            kind, typed = typed_column(
                values, [number for number, _ in body], f"{path.name}, column {name}", conventions
            )
            declared.append(f'"{name}" {kind}')
            columns.append(typed)
    database.execute(f'CREATE TABLE "{table}" ({", ".join(declared)})')
    database.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(columns))})', zip(*columns, strict=True))


def _filled(row: list[Any]) -> int:
    return sum(value is not None for value in row)


def _header_position(lines: Lines) -> int:
    """Titles and notes above the header fill fewer cells than the rows of the table do."""
    counts = [_filled(row) for _, row in lines[:60]]
    usual = sorted(counts)[len(counts) * 3 // 4]
    wide = [n for n, count in enumerate(counts) if count >= max(usual * 0.6, min(usual, 2))]
    named = [n for n in wide[:4] if counts[n] >= usual and not any(map(is_value, lines[n][1]))]
    return (
        named[0]
        if named
        and not any(counts[n] >= usual for n in range(named[0]))
        and not any(map(is_value, lines[named[0] - 1][1] if named[0] and counts[named[0] - 1] > 2 else ()))
        else wide[0]
    )


def _is_units(row: list[Any], below: list[Any]) -> bool:
    """A row under the header with only short words, each above a number: `kg`, `$`."""
    pairs = [(cell, under) for cell, under in zip(row, below, strict=False) if cell is not None]
    return all(
        isinstance(c, str) and len(c) < 12 and not re.search(r"\d|(?i:n/?a)\b|^-$", c) and is_value(u) for c, u in pairs
    )


def _without_footer(body: Lines) -> Lines:
    """A closing note or a row of totals is not a record, and would be counted as one."""
    while len(body) > 1:
        last = body[-1][1]
        first = next(value for value in last if value is not None)
        apart = body[-1][0] - body[-2][0] > 1
        note = _filled(last) == 1 and _filled(body[0][1]) > 1 and not is_value(first) and (apart or not first.isalnum())
        total = isinstance(first, str) and re.fullmatch(r"(grand )?(totals?|sum):?", first, re.IGNORECASE)
        if not note and not total:
            break
        body = body[:-1]
    return body


def _identifier(name: str) -> str:
    import unicodedata

    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", name)).strip("_")


def _distinct(name: str, seen: Counter[str]) -> str:
    seen[name.lower()] += 1
    return name if seen[name.lower()] == 1 else f"{name}_{seen[name.lower()]}"
