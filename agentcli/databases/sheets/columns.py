"""Gives a column its type from all of its cells, and converts them. What is ambiguous is never guessed."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentcli.databases.sheets import labels
from agentcli.databases.sheets.dates import from_serial, read_date
from agentcli.databases.sheets.grid import EXACT
from agentcli.databases.sheets.numbers import MARKS, Number, is_identifier, is_marker, read_number
from agentcli.databases.sheets.table import SEPARATOR, Table
from agentcli.errors import DocumentError
from agentcli.text.cells import FLOAT_DIGITS
from agentcli.text.sentences import shorten

# With every digit but 0 as 1, a million numbers have a few hundred shapes, and each shape is read once.
_SHAPES = bytes.maketrans(b"23456789", b"11111111")
_ISO_SHAPE = re.compile(r"(?:[01]{4}-[01]{2}-[01]{2}(?:[ T][01]{2}:[01]{2}:[01]{2})?)?")
_GUARDED = re.compile(r"(?<![^\0])(?:=\"([^\"\0]*)\"|'(\d+))(?![^\0])")
_CODE = re.compile(r"[\w./:–-]*\d[\w./:–-]*")
_CLAUSES = re.compile(r"(?<![^\0])(\d+)\.9\0\1\.10(?![^\0])")
_SERIAL_DAYS = range(20_000, 60_000)  # 1954 to 2064, as a spreadsheet counts days
_MANY_WORDS = 500
_WHOLE_IN_A_FLOAT = 2**53
# Without TEXT in the type, SQLite takes the '2014' of `day < '2014'` for a number, which is less than every date.
_DATE = '"DATE(TEXT)"'


class Conventions(NamedTuple):
    decimal: str | None = None
    day_first: bool | None = None


@dataclass
class Survey:
    """What a column's cells are."""

    numbers: int = 0
    dates: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)
    units: set[str] = field(default_factory=set)
    misfits: Counter[str] = field(default_factory=Counter)
    """How many of the numbers cannot be read under each decimal mark."""
    orders: set[bool] = field(default_factory=lambda: {True, False})
    unclear_number: bool = False
    unclear_date: str = ""
    has_identifier: bool = False
    has_fraction: bool = False
    has_bare_number: bool = False
    has_footnote: bool = False
    may_be_codes: bool = False
    is_grouped: bool = False
    has_many_digits: bool = False

    @property
    def marks(self) -> list[str]:
        return [mark for mark in MARKS if not self.misfits[mark]]

    @property
    def is_empty(self) -> bool:
        return not (self.numbers or self.dates or self.markers or self.words)

    @property
    def is_mostly_numbers(self) -> bool:
        return not self.has_identifier and self.numbers > 0 and self.numbers >= self.dates + self.words.total()

    def add_number(self, text: str, number: Number, count: int) -> None:
        self.numbers += count
        self.misfits.update({mark: count for mark in MARKS if mark not in number.values})
        values = set(number.values.values())
        self.unclear_number |= len(values) > 1
        self.has_identifier |= is_identifier(text)
        self.has_fraction |= any(value % 1 or abs(value) >= _WHOLE_IN_A_FLOAT for value in values)
        self.has_footnote |= number.has_footnote
        self.may_be_codes |= number.may_be_code
        self.is_grouped |= "," in text
        self.has_many_digits |= len(text) > FLOAT_DIGITS and sum(map(str.isdigit, text)) > FLOAT_DIGITS
        if number.unit:
            self.units.add(number.unit)
        elif any(values):
            self.has_bare_number = True

    def add(self, text: str, count: int) -> None:
        if number := read_number(text):
            self.add_number(text, number, count)
        elif is_marker(text):
            self.markers[text] += count
        elif readings := read_date(text):
            self.dates += count
            self.orders &= set(readings)
            if len(set(readings.values())) > 1 or len(readings) == 1:
                self.unclear_date = self.unclear_date or text
        else:
            self.words[text] += count


@dataclass(frozen=True)
class Typed:
    type: str
    convert: Callable[[str], list[Any]]
    """From a chunk to its values."""
    notes: Sequence[str] = ()
    as_written: Callable[[str], list[Any]] | None = None
    """Gives a second column, for cells that say more than their value does."""
    in_full: Callable[[str], list[Any]] | None = None
    """Gives another, for numbers with more digits than a float holds."""


def survey(table: Table, column: int) -> Survey:
    found = Survey()
    for chunk in map(_unguard, table.chunks(column)):
        shapes = Counter(_shapes(chunk))
        del shapes[""]
        if all(map(read_number, shapes)) and "e" not in chunk and "E" not in chunk:
            cells = shapes
        elif all(map(_ISO_SHAPE.fullmatch, shapes)):
            found.dates += shapes.total()
            continue
        else:
            cells = Counter(filter(None, chunk.split(SEPARATOR)))
        for text, count in cells.items():
            found.add(text, count)
        found.has_identifier |= ".10" in chunk and bool(_CLAUSES.search(chunk))
        if found.words.total() > max(_MANY_WORDS, found.numbers + found.dates):
            break
    return found


def learn(surveys: Sequence[Survey], given: Conventions, default_mark: str | None) -> Conventions:
    """What the table's unambiguous columns say about the rest."""
    marks = {mark for found in surveys if found.is_mostly_numbers and len(found.marks) == 1 for mark in found.marks}
    orders = {order for found in surveys if len(found.orders) == 1 for order in found.orders}
    return Conventions(
        given.decimal or (marks.pop() if len(marks) == 1 else default_mark),
        orders.pop() if given.day_first is None and len(orders) == 1 else given.day_first,
    )


def decimal_mark(found: Survey, conventions: Conventions) -> str | None:
    if len(found.marks) == 1 or (found.marks and not found.unclear_number):
        return max(found.marks)
    if found.marks:
        return conventions.decimal
    mark = min(MARKS, key=found.misfits.__getitem__)
    return mark if found.misfits[mark] * 10 <= found.numbers else None


def choose_type(table: Table, column: int, found: Survey, conventions: Conventions, where: str) -> Typed:
    """`where` names the column in an error."""
    strays = found.words.total()
    if found.dates and _are_few(strays + found.numbers, found.dates):
        return _date_column(table, column, found, conventions, where)
    if not found.is_mostly_numbers:
        return Typed("TEXT", _texts)
    is_amount = bool(found.units) or found.is_grouped
    has_codes = (found.may_be_codes and not found.has_fraction) or any(map(_CODE.fullmatch, found.words))
    if (has_codes and not is_amount) or not _are_few(strays + found.dates, found.numbers):
        example = _examples(table, column, lambda cell: not (number := read_number(cell)) or number.may_be_code)
        return Typed("TEXT", _texts, [f"is text, because of {example}: its numbers sort and add up only with CAST"])
    mark = decimal_mark(found, conventions)
    if mark is None:
        example = _first(table, column, lambda cell: bool(read_number(cell) and re.search("[.,]", cell)))
        problem = "and others use different decimal marks. Write them alike"
        if found.marks:
            problem = (
                'is ambiguous: its mark may be decimal or group thousands. Set decimal: "." or "," for it in a config'
            )
        raise DocumentError(f"{where}, line {table.line_of(column, example)}: '{example}' {problem}")
    return _number_column(table, column, found, mark)


def _number_column(table: Table, column: int, found: Survey, mark: str) -> Typed:
    def convert(chunk: str) -> list[Any]:
        return to_numbers(chunk, mark)

    def is_stray(cell: str) -> bool:
        return _value(cell, mark) is None and not is_marker(cell)

    def says_more(cell: str) -> bool:
        number = read_number(cell)
        return is_stray(cell) or bool(number and (number.has_footnote or (number.unit and is_mixed)))

    def in_full(chunk: str) -> list[Any]:
        return [_in_full(cell, mark) for cell in _unguard(chunk).split(SEPARATOR)]

    units = sorted(found.units) + (["plain numbers"] if "%" in found.units and found.has_bare_number else [])
    is_mixed = len(units) > 1
    notes = _marker_notes(found)
    if has_strays := bool(found.words or found.dates or not found.marks):
        notes.append(f"has no value where {_examples(table, column, is_stray)} stands among numbers")
    if is_mixed:
        notes.append(f"mixes {' and '.join(units)}, so its numbers may not add up")
    if "%" in units:
        notes.append("has 12 for 12%")
    if found.has_footnote:
        notes.append("has numbers with a footnote mark, which were read without it")
    written = _picking(says_more) if has_strays or is_mixed or found.has_footnote else None
    if not written and not units and not found.is_grouped and _are_serial_days(table, column, mark):
        notes.append("holds numbers that were read as a spreadsheet's count of days")
        return Typed(_DATE, lambda chunk: [value and from_serial(value) for value in convert(chunk)], notes)

    values = (value for chunk in table.chunks(column) for value in convert(chunk) if value is not None)
    is_whole = not found.has_fraction or all(value.is_integer() and abs(value) < _WHOLE_IN_A_FLOAT for value in values)
    if found.has_many_digits and any(any(in_full(chunk)) for chunk in table.chunks(column)):
        return Typed("REAL", convert, notes, written, in_full)
    return Typed("INTEGER" if is_whole else "REAL", convert, notes, written)


def _are_serial_days(table: Table, column: int, mark: str) -> bool:
    """Only under a heading that can be nothing but a date's, and never for round amounts."""
    if not labels.DATE.fullmatch(re.sub(r"[\W_]+", " ", table.headings[column]).strip()):
        return False
    days = {int(value) for chunk in table.chunks(column) for value in to_numbers(chunk, mark) if value is not None}
    return all(day in _SERIAL_DAYS for day in days) and any(day % 100 for day in days)


def _date_column(table: Table, column: int, found: Survey, conventions: Conventions, where: str) -> Typed:
    example, notes = found.unclear_date, _marker_notes(found)
    if len(found.orders) == 1 or not example:
        day_first = max(found.orders)
    elif found.orders and conventions.day_first is not None:
        day_first = conventions.day_first
    elif found.orders and "." in example:  # nowhere is the month written first with dots
        day_first = True
        notes.append(f"has dates such as '{example}', which were read with the day first")
    else:
        problem = "and others put day and month in different orders. Write them alike"
        if found.orders:
            problem = (
                "is ambiguous: the day or the month may come first. Set day_first: true or false for it in a config"
            )
        raise DocumentError(f"{where}, line {table.line_of(column, example)}: '{example}' {problem}")

    def convert(chunk: str) -> list[Any]:
        if all(map(_ISO_SHAPE.fullmatch, set(_shapes(chunk)))):
            return _texts(chunk.replace("T", " ").replace(" 00:00:00", ""))
        return [read_date(cell).get(day_first) for cell in _unguard(chunk).split(SEPARATOR)]

    def is_stray(cell: str) -> bool:
        return not read_date(cell) and not is_marker(cell)

    if not found.words and not found.numbers:
        return Typed(_DATE, convert, notes)
    notes.append(f"has no value where {_examples(table, column, is_stray)} stands among dates")
    return Typed(_DATE, convert, notes, _picking(is_stray))


def to_numbers(chunk: str, mark: str) -> list[float | None]:
    chunk = _unguard(chunk)
    shapes = set(_shapes(chunk))
    if all(_is_bare(shape, mark) for shape in shapes - {""}):
        cells = _bare(chunk, mark).split(SEPARATOR)
        return [float(cell) if cell else None for cell in cells] if "" in shapes else list(map(float, cells))
    cells = chunk.split(SEPARATOR)
    values = {cell: _value(cell, mark) for cell in set(cells)}
    return [values[cell] for cell in cells]


def _bare(text: str, mark: str) -> str:
    """Without the usual signs around and inside a number."""
    for sign in f"{EXACT}$€£%{',' if mark == '.' else '.'}":
        text = text.replace(sign, "")
    return text.replace(",", ".")


def _is_bare(shape: str, mark: str) -> bool:
    try:
        return float(_bare(shape, mark)) == _value(shape, mark)
    except ValueError:
        return False


def _value(cell: str, mark: str) -> float | None:
    number = read_number(cell)
    return number.values.get(mark) if number else None


def _in_full(cell: str, mark: str) -> str | None:
    with suppress(ValueError):
        if repr(float(bare := cell.removeprefix(EXACT))) == bare:  # as programs write floats, and quick to see
            return None
    number = read_number(cell)
    return number.in_full.get(mark) if number and number.in_full else None


def _texts(chunk: str) -> list[Any]:
    cells = _unguard(chunk).replace(EXACT, "").split(SEPARATOR)
    return cells if all(cells) else [cell or None for cell in cells]


def _picking(wanted: Callable[[str], bool]) -> Callable[[str], list[Any]]:
    def pick(chunk: str) -> list[Any]:
        cells = _unguard(chunk).split(SEPARATOR)
        return [cell.removeprefix(EXACT) if cell and wanted(cell) else None for cell in cells]

    return pick


def _shapes(chunk: str) -> list[str]:
    return chunk.encode().translate(_SHAPES).decode().split(SEPARATOR)


def _unguard(chunk: str) -> str:
    """`="007"` and `'007` are a spreadsheet's ways to keep leading zeros."""
    padded = SEPARATOR + chunk
    if '\0="' not in padded and "\0'" not in padded:
        return chunk
    return _GUARDED.sub(lambda found: found[1] or found[2] or "", chunk)


def _are_few(strays: int, values: int) -> bool:
    return strays * 2 <= values


def _marker_notes(found: Survey) -> list[str]:
    if not found.markers:
        return []
    return [f"has no value where it says {_listed(marker for marker, _ in found.markers.most_common(4))}"]


def _matching(table: Table, column: int, wanted: Callable[[str], bool]) -> Iterator[str]:
    cells = (cell for chunk in table.chunks(column) for cell in _unguard(chunk).split(SEPARATOR))
    return (cell for cell in cells if cell and not is_marker(cell) and wanted(cell))


def _first(table: Table, column: int, wanted: Callable[[str], bool]) -> str:
    return next(_matching(table, column, wanted), "")


def _examples(table: Table, column: int, wanted: Callable[[str], bool]) -> str:
    cell = _first(table, column, wanted)
    return f"{_listed([cell])} (line {table.line_of(column, cell)})"


def _listed(cells: Iterable[str]) -> str:
    return ", ".join(f"'{shorten(cell.replace(EXACT, ''), 40)}'" for cell in cells)
