"""Finds the rows that head a table, among the titles above them and the records below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest

from agentcli.databases.sheets.dates import read_date
from agentcli.databases.sheets.grid import Row, filled
from agentcli.databases.sheets.numbers import is_marker, read_number

SAMPLE_ROWS = 120
COLONS = (":", "：")
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
Cells = Sequence[str]


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    """The heading is `rows[start:end]`. In a table that has none, the two are equal."""
    names: list[str]
    has_units: bool = False
    """Whether its last row gives units, which are no part of the names."""


def kind_of(cell: str) -> str:
    """`number`, `date`, `word`, or '' for an empty cell or a marker."""
    if not cell or is_marker(cell):
        return ""
    if read_number(cell):
        return "number"
    return "date" if read_date(cell) else "word"


def value_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The columns that mostly hold numbers or dates, and which."""
    found = {}
    for position, cells in enumerate(zip_longest(*(cells for _, cells in rows), fillvalue="")):
        kinds = Counter(filter(None, map(kind_of, cells)))
        for kind, count in kinds.most_common(1):
            if kind != "word" and count * 2 > kinds.total():
                found[position] = kind
    return found


def size(cells: Cells) -> int:
    """How many cells are filled. A merged title, the same in each, is one."""
    present = filled(cells)
    return 1 if len(set(present)) == 1 and kind_of(present[0]) == "word" else len(present)


def are_labels(cells: Cells) -> bool:
    return all(kind_of(cell) in ("", "word") or _YEAR.fullmatch(cell) for cell in cells)


def words_over(cells: Cells, values: dict[int, str]) -> int:
    """How many of the cells are words that stand in a column of numbers or dates."""
    return sum(kind_of(cell) == "word" for position, cell in enumerate(cells) if position in values)


def find_heading(rows: Sequence[Row]) -> Heading:
    """`rows` are a grid's first, blank ones included."""
    places = _first_table(rows)
    sample = [rows[place] for place in places]
    at = _main_row(sample, places)
    if _is_record(sample[at][1], sample[at + 1 :]):
        return Heading(places[at], places[at], [""] * max(len(cells) for _, cells in sample[at:]))
    first = last = at
    while last - first < 2 and last + 2 < len(sample) and _is_split(sample[last][1], sample[last + 1 :], True):
        last += 1
    while last - first < 2 and first and places[first - 1] == places[first] - 1:
        if not _is_split(sample[first - 1][1], sample[first:]):
            break
        first -= 1
    has_units = last + 2 < len(sample) and _are_units(sample[last + 1][1], sample[last + 2][1])
    names = _join([cells for _, cells in sample[first : last + 1]])
    return Heading(places[first], places[last + 1 if has_units else last] + 1, names, has_units)


def _after_fields(rows: Sequence[Row]) -> int:
    """Where the table starts if it stands apart from a block of fields, such as `Report:, Staff`. Otherwise 0."""
    gap = next((place for place, (_, cells) in enumerate(rows) if not any(cells)), 0)
    wide = [filled(cells) for _, cells in rows[:gap] if size(cells) > 1]
    are_fields = len(wide) > 1 and all(len(cells) == 2 and cells[0].endswith(COLONS) for cells in wide)
    has_table_below = sum(size(cells) > 1 for _, cells in rows[gap:]) > 1
    return gap if are_fields and has_table_below else 0


def _first_table(rows: Sequence[Row]) -> list[int]:
    """The rows to judge by: all that are filled, or those up to a blank row that ends an evident table."""
    places: list[int] = []
    for is_filled, run in groupby(range(_after_fields(rows), len(rows)), key=lambda place: any(rows[place][1])):
        if not is_filled:
            continue
        block = list(run)
        places += block
        wide = [rows[place] for place in block if size(rows[place][1]) > 1]
        if len(wide) > 5:
            break
        if len(wide) > 2 or (len(wide) == 2 and size(wide[0][1]) > 2):
            heading, values = wide[0][1], value_columns(wide[1:])
            is_clean = not any(words_over(cells, values) for _, cells in wide[1:])
            if values and is_clean and are_labels(heading) and not any(cell.endswith(COLONS) for cell in heading):
                break
    return places


def _main_row(sample: Sequence[Row], places: Sequence[int]) -> int:
    """Titles and notes above the heading fill fewer cells than the rows of the table do."""
    sizes = [size(cells) for _, cells in sample]
    usual = sorted(sizes)[len(sizes) * 3 // 4]
    if usual == 1 and max(sizes[:3]) > 1:  # most records have only their first cell
        usual = 2
    first = next(at for at, count in enumerate(sizes) if count >= max(usual * 0.6, min(usual, 2)))
    for at in range(first, min(first + 8, len(sample) - 1)):
        cells = sample[at][1]
        if at > first and any(cell and cell == after for cell, after in pairwise(cells)):  # a merged note, or groups
            continue
        if sizes[at] >= usual or (sizes[at] == usual - 1 and not cells[0]):
            is_apart = at > first and places[at] - places[at - 1] > 1 and places[at + 1] - places[at] == 1
            values = value_columns(sample[at + 1 :])
            if are_labels(cells) and (words_over(cells, values) or (is_apart and sizes[first] < usual - 1)):
                return at
            break
    return first


def _is_record(cells: Cells, below: Sequence[Row]) -> bool:
    """Whether the first row has a value of the same kind wherever the rows below do."""
    values = value_columns(below)
    own = [cells[position] if position < len(cells) else "" for position in values]
    if not values or not cells[0] or list(map(kind_of, own)) != list(values.values()):
        return False
    if are_labels(own):  # years head columns, unless there is one and it has years below it
        return len(own) == 1 and all(are_labels(row) for _, row in below)
    # Columns may be headed by a series: 1, 2, 3 or 10, 20, 30.
    series = [int(cell) for cell in own if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(series)}
    is_rising = len(series) == len(own) and len(steps) == 1 and min(steps) > 0
    return not (is_rising and (len(series) > 2 or series in ([0, 1], [1, 2])))


def _is_split(upper: Cells, rest: Sequence[Row], is_heading: bool = False) -> bool:
    """Whether `upper` names groups of the columns that the next row names. Unless `is_heading`, it may be a title."""
    lower, values = rest[0][1], value_columns(rest[1:])
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    is_dated = all(kind_of(cell) == "date" for cell in lower[1:]) and "date" not in values.values()
    is_years = any(map(_YEAR.fullmatch, lower)) and not (len(rest) > 1 and are_labels(rest[1][1]))
    heads_values = (are_labels(lower) and (words_over(lower, values) or is_years)) or (values and is_dated)
    spans = [n for n in range(1, len(pairs)) if pairs[n][1] and pairs[n][0] in ("", pairs[n - 1][0]) and any(upper[:n])]
    if size(lower) < 2 or not spans or (size(upper) == 1 and upper[0]):
        return False
    if not heads_values:
        return not values and pairs[0][0] == pairs[0][1] != "" and all(pairs[n][0] for n in spans)
    starts = [n for n, (top, _) in enumerate(pairs) if top and (n == 0 or top != pairs[n - 1][0])]
    stands_alone = any(top and bottom in ("", top) for top, bottom in pairs)
    repeats = len(set(filled(lower))) < len(filled(lower))
    all_span = all(n + 1 in spans for n in starts) and (len(starts) > 1 or len(filled(upper)) > 1)
    is_merged = any(pairs[n][0] for n in spans)
    return stands_alone or repeats or (is_merged and is_heading) or (all_span and (is_merged or not upper[0]))


def _are_units(cells: Cells, below: Cells) -> bool:
    """A row with only short words, each above a number: `kg`, `$`. Or with only dashes: no unit, or a rule."""
    if len(cells) > 1 and not "".join(cells).strip("-–—="):
        return True
    pairs = [(cell, under) for cell, under in zip_longest(cells, below, fillvalue="") if kind_of(cell)]
    if not pairs or (len(pairs) == 1 and cells[0]):
        return False
    are_short_words = all(
        len(cell) < 12 and not re.search("[1-9]", cell) and not read_number(cell) for cell, _ in pairs
    )
    return are_short_words and all(kind_of(under) == "number" for _, under in pairs)


def _join(rows: Sequence[Cells]) -> list[str]:
    """A group's name goes before that of each column under it."""
    names = []
    groups = [""] * (len(rows) - 1)
    for *upper, own in zip_longest(*rows, fillvalue=""):
        for level, cell in enumerate(upper):
            if cell and cell != groups[level]:
                groups[level:] = [cell] + [""] * (len(groups) - level - 1)
        names.append(" ".join(dict.fromkeys(filled([*groups, own] if own else upper))))
        if not own:
            groups = [""] * len(groups)
    return names
