"""Writes the tables of a grid to SQLite."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from agentcli.databases.sheets.columns import Conventions, Survey, choose_type, decimal_mark, learn, survey
from agentcli.databases.sheets.grid import EXACT, Grid, quote_rows
from agentcli.databases.sheets.layout import find_tables
from agentcli.databases.sheets.sections import add_section_column, find_sections
from agentcli.databases.sheets.spellings import respell
from agentcli.databases.sheets.table import Table
from agentcli.databases.sheets.totals import find_totals
from agentcli.errors import DocumentError

_SIGNS = {"#": "number", "%": "percent"}
_VALUES_AT_ONCE = 999  # the limit of an old SQLite


@dataclass
class Stored:
    name: str
    rows: int
    notes: list[str] = field(default_factory=list)
    long_numbers: dict[str, str] = field(default_factory=dict)
    """The columns with more digits than a float holds, each with the column that has those in full."""


@dataclass(frozen=True)
class _Column:
    name: str
    type: str
    source: int
    convert: Callable[[str], list[Any]]
    completes: str = ""
    """The column whose long numbers this one has in full."""


def store_grid(database: sqlite3.Connection, grid: Grid, given: Conventions, taken: set[str]) -> list[Stored]:
    """`taken` holds the table names in use, in lower case."""
    stored: list[Stored] = []
    wanted = re.sub(r"(?i)^sqlite_", "_sqlite_", identifier(grid.name) or "data")
    for table in find_tables(grid):
        if not table.headings:
            continue
        name = distinct(wanted, taken)
        if stored:
            first = f"line {table.lines[0]}" if len(table) else "no rows"
            table.notes.insert(0, f"holds several tables: that with {_some(table.headings)} ({first}) is {name}")
        elif name != wanted:
            table.notes.insert(0, f"is the table {name}, since another has its name")
        stored += _store(database, table, name, grid, given, taken)
    if not stored:
        raise DocumentError(f"{grid.where} holds no rows")
    stored[0].notes += [f"{grid.where}: {note}" for note in grid.notes[:10]]
    return stored


def _store(
    database: sqlite3.Connection, table: Table, name: str, grid: Grid, given: Conventions, taken: set[str]
) -> Iterator[Stored]:
    respell(table)
    surveys = _survey_all(table)
    # Where commas part the fields, and in JSON and Parquet, 1.234 has a decimal point unless other values show not.
    conventions = learn(surveys, given, "." if grid.delimiter == "," or grid.is_records else None)
    marks = {n: decimal_mark(found, conventions) or "." for n, found in enumerate(surveys) if found.is_mostly_numbers}
    totals = find_totals(table, marks)
    rows = [table.row(index) for index in totals.found]
    # One total can be had again with sum(). Several may be lines of a statement, which people ask for by name.
    totals_name = distinct(f"{name}_totals", taken) if len(rows) > 1 else ""
    if rows:
        place = f". They are in the table {totals_name}" if totals_name else ""
        table.notes.append(f"set aside as a total of other rows: {quote_rows(rows)}{place}")
    if doubted := [table.row(index) for index in totals.doubted]:
        table.notes.append(f"kept as a record, though it may be a total: {quote_rows(doubted)}")
    aside = Table.of(table.headings, rows)
    sections = find_sections(table, set(totals.found)) if marks and not grid.is_records else []
    table.remove({*totals.found, *sections})
    add_section_column(table)
    if rows or table.sections:
        surveys = _survey_all(table)
    notes = [f"{grid.where}: {note}" for note in table.notes]
    columns = _columns(table, surveys, conventions, grid.where, notes)
    _write(database, name, table, columns)
    yield Stored(name, len(table), notes, _long_numbers(columns))
    if totals_name:
        aside.sections = table.sections
        add_section_column(aside)
        columns = _columns(aside, _survey_all(aside), learn(surveys, conventions, "."), grid.where, [])
        _write(database, totals_name, aside, columns)
        yield Stored(totals_name, len(aside), [], _long_numbers(columns))


def _long_numbers(columns: list[_Column]) -> dict[str, str]:
    return {column.completes: column.name for column in columns if column.completes}


def _survey_all(table: Table) -> list[Survey]:
    return [survey(table, column) for column in range(len(table.headings))]


def _columns(
    table: Table, surveys: list[Survey], conventions: Conventions, where: str, notes: list[str]
) -> list[_Column]:
    taken: set[str] = set()
    columns, extras = [], []
    for position, (heading, found) in enumerate(zip(table.headings, surveys, strict=True)):
        if not heading and found.is_empty:
            continue
        name = distinct(identifier(heading) or _SIGNS.get(heading, f"column_{position + 1}"), taken)
        typed = choose_type(table, position, found, conventions, f"{where}, column {name}")
        columns.append(_Column(name, typed.type, position, typed.convert))
        extras.append((columns[-1], typed))
    for column, typed in extras:
        said = list(typed.notes)
        if typed.as_written:
            columns.append(_Column(distinct(f"{column.name}_text", taken), "TEXT", column.source, typed.as_written))
            said.append(f"such cells are in {columns[-1].name}")
        if typed.in_full:
            name = distinct(f"{column.name}_exact", taken)
            columns.append(_Column(name, "TEXT", column.source, typed.in_full, completes=column.name))
            said.append(f"is added and compared to 15 digits; longer numbers are in full in {name}")
        if said:
            notes.append(f"{where}: column {column.name} {'; '.join(said)}")
    return columns


def _write(database: sqlite3.Connection, name: str, table: Table, columns: list[_Column]) -> None:
    declared = ", ".join(f'"{column.name}" {column.type}' for column in columns)
    database.execute(f'CREATE TABLE "{name}" ({declared})')
    row = f"({', '.join('?' * len(columns))})"
    together = max(_VALUES_AT_ONCE // len(columns), 1)  # a statement for each row would take half as long again
    for chunks in zip(*(map(column.convert, table.chunks(column.source)) for column in columns), strict=True):
        rows = zip(*chunks, strict=True)
        while batch := list(islice(rows, together)):
            statement = f'INSERT INTO "{name}" VALUES {", ".join([row] * len(batch))}'
            database.execute(statement, list(chain.from_iterable(batch)))


def _some(headings: list[str]) -> str:
    return ", ".join([name for heading in headings if (name := identifier(heading))][:3])


def identifier(name: str) -> str:
    text = unicodedata.normalize("NFC", name.replace(EXACT, ""))
    return "_".join("".join(sign if _is_of_word(sign) else " " for sign in text).split()).strip("_")


def _is_of_word(sign: str) -> bool:
    """Hindi and Thai write vowels as marks. The marks from U+2000 on only style a symbol."""
    return sign.isalnum() or sign == "_" or (unicodedata.category(sign) in ("Mn", "Mc") and sign < "\u2000")


def distinct(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. It is taken from then on."""
    chosen, number = name, 1
    while chosen.lower() in taken:
        number += 1
        chosen = f"{name}_{number}"
    taken.add(chosen.lower())
    return chosen
