"""Reads a table whose file gives its cells: finds its columns, its heading rows and its body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentcli.documents.layout.tables.cells import UNIT_NOTE
from agentcli.documents.layout.tables.grid import BLANK, CURRENCIES, VALUE, Grid, Line, closed_up
from agentcli.documents.layout.tables.labels import grouped
from agentcli.periods import find_periods, without_periods
from agentcli.text.sentences import squeeze

MAX_SPAN = 1000
_YEAR = re.compile(r"(?:19|20)\d\d\W*")
_CLOSING_SIGN = re.compile(r"\) ?%?\)?|%\)?")


@dataclass(frozen=True)
class SourceCell:
    """A cell as its file gives it. The places that a cell above or before it covers have none."""

    text: str
    columns: int = 1
    rows: int = 1
    is_heading: bool = False


@dataclass(frozen=True)
class _Placed:
    text: str
    start: int
    stop: int
    is_heading: bool
    from_above: bool = False


@dataclass
class _Row:
    texts: list[str]
    """One for each column. A cell that spans columns is in each."""
    is_marked: bool
    """Whether the file calls it a row of headings."""
    spans: bool
    from_above: set[int]

    @property
    def values(self) -> list[str]:
        return [text for text in self.texts[1:] if text]


def grids_of(cells: list[list[SourceCell]]) -> list[Grid]:
    """One grid, or several where new headings stand part of the way down."""
    placed = [_with_signs(row) for row in _place(cells) if any(not cell.from_above for cell in row)]
    if not placed:
        return []
    columns = _columns(placed)
    rows = [_row(row, columns) for row in placed]
    return [_grid(head, body, len(columns)) for head, body in _sections(rows)]


def _place(cells: list[list[SourceCell]]) -> Iterator[list[_Placed]]:
    """The cells with text in each row, those that reach down from a row above included."""
    hanging: dict[int, tuple[_Placed, int]] = {}
    for number, line in enumerate(cells):
        hanging = {start: (cell, end) for start, (cell, end) in hanging.items() if end > number}
        row = [cell for cell, _ in hanging.values()]
        at = 0
        for source in line:
            while at in hanging:
                at = hanging[at][0].stop
            cell = _Placed(squeeze(source.text), at, at + min(max(source.columns, 1), MAX_SPAN), source.is_heading)
            row.append(cell)
            if source.rows > 1:
                hanging[at] = (replace(cell, from_above=True), number + source.rows)
            at = cell.stop
        if len(row) > MAX_SPAN:
            raise ValueError(f"it has a table of more than {MAX_SPAN:,} columns")
        yield sorted((cell for cell in row if cell.text), key=lambda cell: cell.start)


def _with_signs(row: list[_Placed]) -> list[_Placed]:
    """Typesetters give a currency sign, a closing bracket and a percent sign cells of their own."""
    joined: list[_Placed] = []
    for cell in row:
        last = joined[-1] if joined and joined[-1].stop == cell.start and joined[-1].start else None
        if last and last.text in tuple(CURRENCIES) and _is_filled_in(cell.text):
            joined[-1] = replace(last, text=last.text + cell.text, stop=cell.stop)
        elif last and _CLOSING_SIGN.fullmatch(cell.text) and _is_filled_in(last.text):
            joined[-1] = replace(last, text=last.text + cell.text)
        else:
            joined.append(cell)
    return joined


def _is_filled_in(text: str) -> bool:
    """With a figure, or the mark that stands for none."""
    return _is_figure(text) or bool(BLANK.fullmatch(text))


def _is_figure(text: str) -> bool:
    return bool(VALUE.fullmatch(text)) and not _YEAR.fullmatch(text)


def _columns(rows: list[list[_Placed]]) -> list[tuple[int, int]]:
    """The file's columns without those that only pad. Narrow cells go first, so that a wide one joins no two."""
    columns: list[tuple[int, int]] = []
    spans = {(cell.start, cell.stop) for row in rows for cell in row}
    neighbours = {(cell.start, cell.stop): row for row in rows for cell in row if len(row) > 1}
    for start, stop in sorted(spans, key=lambda span: ((span not in neighbours), span[1] - span[0], span)):
        if not any(start < right and left < stop for left, right in columns):
            columns.append((start, stop))
    return sorted(columns)


def _row(cells: list[_Placed], columns: list[tuple[int, int]]) -> _Row:
    row = _Row([""] * len(columns), all(cell.is_heading for cell in cells), False, set())
    for cell in cells:
        covered = [n for n, (left, right) in enumerate(columns) if cell.start < right and left < cell.stop]
        # Cells that are out of step with the other rows' may meet in one column.
        covered = [n for n in covered if not row.texts[n]] or covered[-1:]
        for column in covered[:1] if covered[0] == 0 else covered:
            row.texts[column] = f"{row.texts[column]} {cell.text}".strip()
            if cell.from_above:
                row.from_above.add(column)
        row.spans = row.spans or (len(covered) > 1 and covered[0] > 0)
    if len(cells) == 1 and len(columns) > 2 and cells[0].text.endswith(":") and not find_periods(cells[0].text):
        return _Row([cells[0].text, *[""] * (len(columns) - 1)], False, False, set())  # a group's name, centred
    return row


def _sections(rows: list[_Row]) -> Iterator[tuple[list[_Row], list[_Row]]]:
    at = _heading_rows(rows)
    head, start = rows[:at], at
    while at < len(rows):
        count = _new_heading_rows(rows[at : at + 8], head) if at > start else 0
        if count:
            yield head, rows[start:at]
            head = _renewed(head, rows[at : at + count])
            start = at + count
        at += count or 1
    yield head, rows[start:]


def _heading_rows(rows: list[_Row]) -> int:
    """How many rows at the top are headings. A label with no values after the last of them names a group."""
    has_figures = any(_is_figure(text) for row in rows for text in row.values)
    count, named = 0, False
    for number, row in enumerate(rows[:-1]):
        if not row.values:
            continue
        is_first_with_empty_corner = not count and not row.texts[0] and bool(rows[number + 1].texts[0])
        if not row.is_marked and not is_first_with_empty_corner:
            if any(map(_is_figure, row.values)) or all(map(BLANK.fullmatch, row.values)):
                break
            if named and not (has_figures and _adds_to_headings(row)):
                break
            if count and not has_figures and not rows[count - 1].spans:
                break
        count = number + 1
        named = named or _names_columns(row)
    return count


def _names_columns(row: _Row) -> bool:
    """Whether it tells the columns apart with no need of another row."""
    return len(set(row.values)) == len(row.texts) - 1 or (len(row.values) > 1 and bool(row.texts[0]) and not row.spans)


def _adds_to_headings(row: _Row) -> bool:
    label = row.texts[0]
    if not label or 0 in row.from_above or UNIT_NOTE.search(label) or all(map(UNIT_NOTE.search, row.values)):
        return True
    return label.endswith((":", ",")) and all(map(_is_period, row.values))


def _is_period(text: str) -> bool:
    return bool(find_periods(text)) and len(without_periods(text).split()) < 4


def _new_heading_rows(rows: list[_Row], head: list[_Row]) -> int:
    """How many rows, in the middle of a table, head the rows after them."""
    count = 0
    for row in rows:
        if not row.values or any(map(_is_filled_in, row.values)):
            break
        repeats = any(row.texts == other.texts for other in head)
        dated = all(map(_is_period, row.values)) and any(_is_dated_like(row, other) for other in head)
        if not (row.is_marked or repeats or (dated and _adds_to_headings(row)) or (count and not row.texts[0])):
            break
        count += 1
    return count if count < len(rows) else 0


def _is_dated_like(row: _Row, other: _Row) -> bool:
    return len(set(row.values)) == len(set(other.values)) and all(map(_is_period, other.values))


def _renewed(head: list[_Row], new: list[_Row]) -> list[_Row]:
    """A lone new row of periods takes the place of the old one, and the other heading rows still hold."""
    alike = [row for row in head if _is_dated_like(new[0], row)]
    if len(new) == 1 and alike and all(map(_is_period, new[0].values)):
        return [new[0] if row is alike[-1] else row for row in head]
    if len(new) == 1 and len(set(new[0].values)) == 1:
        return [*new, *(row for row in head if len(set(row.values)) > 1)]
    return new


def _grid(head: list[_Row], body: list[_Row], width: int) -> Grid:
    corner = [row.texts[0] for row in head if 0 not in row.from_above]
    layers = []
    for row in head:
        if len(row.values) == 1 and width > 2 and len(head) > 1 and _is_only_a_note(row.values[0]):
            corner += row.values
        elif row.values:
            texts = ["" if column in row.from_above else text for column, text in enumerate(row.texts)]
            layers.append(texts[1:])
    exact = any(row.spans or row.from_above for row in head)
    headings = _stacked_headings(layers, width - 1, exact)
    lines = grouped([_line(row) for row in body])
    _name_by_second_column(lines)
    return Grid(" ".join(filter(None, corner)), headings, lines)


def _is_only_a_note(text: str) -> bool:
    return text.startswith(("(", "In ", "in ")) and bool(UNIT_NOTE.search(text))


def _line(row: _Row) -> Line:
    texts = (closed_up(text) if VALUE.fullmatch(text) else text for text in row.texts[1:])
    return Line(row.texts[0], {column: text for column, text in enumerate(texts) if text})


def _name_by_second_column(lines: list[Line]) -> None:
    """Where one label stands beside several rows, it is their group, and the words next to it name each."""
    filled = [line for line in lines if line.values]
    labels = [(line.group, line.label) for line in filled if line.label]
    seconds = [line.values[0] for line in filled if 0 in line.values]
    if len(set(labels)) < len(labels) and not any(VALUE.fullmatch(text) for text in seconds if not _is_period(text)):
        for line in filled:
            if line.label and not BLANK.fullmatch(line.values.get(0, "-")):
                line.group, line.named_by = " › ".join(filter(None, (line.group, line.label))), 0


def _stacked_headings(layers: list[list[str]], count: int, exact: bool) -> list[str]:
    """One heading a column, from rows of them, top first. With `exact`, the file gave their spans.

    A table that was pasted or exported has often lost those: a heading stands in one of its columns, and the cells
    beside it are empty. Which columns it covered is then worked out from the headings under it.
    """
    headings = [""] * count
    for layer in reversed(layers):
        texts = layer if exact or all(layer) else _spread(layer, headings)
        headings = [f"{text} {below}".strip() for text, below in zip(texts, headings, strict=True)]
    return headings


def _spread(layer: list[str], below: list[str]) -> list[str]:
    spread = list(layer)
    if not any(below):
        # Such as "2023, , 2024, " over an amount and a share for each year.
        if len(layer) > 2 and len(layer) % 2 == 0 and all(layer[::2]) and not any(layer[1::2]):
            spread[1::2] = layer[::2]
        return spread

    homes = [column for column, text in enumerate(layer) if text]
    lone_period = layer[homes[0]] if len(homes) == 1 and find_periods(layer[homes[0]]) else ""
    is_over_periods = any(map(_is_dated, below))

    for run in _runs(below):
        needs_more = any(below.count(below[column]) > 1 or not below[column] for column in run)
        for home, share in _shares(run, [home for home in homes if home in run]):
            text = layer[home]
            # Over ordinary words, it is as likely to be the first line of a wrapped heading.
            if needs_more or is_over_periods or find_periods(text) or UNIT_NOTE.search(text):
                for column in (column for column in share if _is_like(below[column], below[home], below)):
                    spread[column] = text

    for column, name in enumerate(below):
        if not spread[column] and re.fullmatch(r"(?:19|20)\d\d", name):
            spread[column] = lone_period
    return spread


def _is_like(name: str, other: str, names: list[str]) -> bool:
    """Whether a heading over `other` may cover `name`: not "Note" beside two of "£m", nor a whole period."""
    is_odd = bool(name) and names.count(name) == 1 and names.count(other) > 1
    return not is_odd and "ended" not in name.lower()


def _is_dated(name: str) -> bool:
    return len(find_periods(name)) == 1


def _runs(names: list[str]) -> Iterator[range]:
    """Neighbouring columns that one heading could cover: all periods or none, with no name twice."""
    start = 0
    for column in range(1, len(names)):
        name = names[column]
        repeats = name in names[start:column] and len(set(names[start : column + 1])) > 1
        if name and (repeats or _is_dated(name) != _is_dated(names[start])):
            yield range(start, column)
            start = column
    yield range(start, len(names))


def _shares(run: range, homes: list[int]) -> list[tuple[int, range]]:
    """Each heading with an equal share of the run, if each stands in its own."""
    if not homes or len(run) % len(homes):
        return []
    width = len(run) // len(homes)
    shares = [(home, run[number * width : (number + 1) * width]) for number, home in enumerate(homes)]
    return shares if all(home in share for home, share in shares) else []
