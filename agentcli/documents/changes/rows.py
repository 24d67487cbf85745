"""Pairs the rows of two versions by their key: the first cells, as many as it takes to tell a row from the others."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest

from agentcli.documents.changes.units import Key, Unit, key_of, shape_of
from agentcli.documents.layout.tables.grid import BLANK, VALUE

_MOST_RIVALS = 50


@dataclass(frozen=True)
class CellChange:
    old: str
    new: str
    old_column: str | None
    """None if that version has no such column."""
    new_column: str | None


def pair_rows(old: Sequence[Unit], new: Sequence[Unit], is_series: bool) -> Iterator[tuple[Unit, Unit, str]]:
    """Each pair with its key as printed. Rows of the same table first, then of the same section, then of any."""
    spell = shape_of if is_series else key_of  # in a report, a row's label may hold a date or a figure
    names = {row: tuple(map(spell, _naming_cells(row))) for row in (*old, *new)}
    widths = _key_widths(old, names) | _key_widths(new, names)
    paired: set[Unit] = set()
    scopes: list[Callable[[Unit], Hashable]] = [_table_of, lambda row: row.section, lambda row: None]
    for scope in scopes:
        for is_whole in (True, False):
            rivals: dict[Hashable, list[Unit]] = defaultdict(list)
            for row in (row for row in old if row not in paired):
                rivals[scope(row), row.key if is_whole else names[row][:1]].append(row)
            for row in (row for row in new if row not in paired):
                waiting = rivals[scope(row), row.key if is_whole else names[row][:1]]
                fitting = (
                    other
                    for other in waiting
                    if is_whole or (_same_key(other, row, names, widths) and _share_columns(other, row))
                )
                candidates = list(islice(fitting, _MOST_RIVALS))
                if candidates:
                    best = min(candidates, key=lambda other: len(changed_cells(other, row)))
                    waiting.remove(best)
                    paired.update((best, row))
                    yield best, row, " › ".join(_naming_cells(row)[: max(widths[best], widths[row])])


def changed_cells(old: Unit, new: Unit) -> list[CellChange]:
    before, after = old.text.split("\t"), new.text.split("\t")
    old_columns, new_columns = old.block.text.split("\t"), new.block.text.split("\t")
    found = []
    for first, second in _aligned_columns(old.block.text, new.block.text, len(before), len(after)):
        was, now = _cell(before, first) or "", _cell(after, second) or ""
        is_a_count = first == second == 0 and old.is_numbered and new.is_numbered and was.rstrip(".").isdecimal()
        if _value(was) != _value(now) and not is_a_count:
            found.append(CellChange(was, now, _cell(old_columns, first), _cell(new_columns, second)))
    return found


def _cell(cells: list[str], column: int | None) -> str | None:
    if column is None:
        return None
    return cells[column].strip() if column < len(cells) else ""


def _value(cell: str) -> Key:
    """Brackets make a figure negative, so they are not mere punctuation here."""
    if BLANK.fullmatch(cell):
        return ()
    return ("-", *key_of(cell)) if "(" in cell and VALUE.fullmatch(cell) else key_of(cell) or tuple(cell)


@lru_cache(maxsize=256)
def _aligned_columns(old: str, new: str, *widths: int) -> list[tuple[int | None, int | None]]:
    """Each column's place in both. Columns go by their heading, and renamed ones by their order."""
    before, after = ([*names, *[""] * (max(widths) - len(names))] for names in (old.split("\t"), new.split("\t")))
    first, second = [key_of(name) for name in before], [key_of(name) for name in after]
    shared = {name for name in first if name and first.count(name) == second.count(name) == 1}
    places: list[tuple[int | None, int | None]] = [(first.index(name), second.index(name)) for name in shared]
    gone, come = ([n for n, name in enumerate(side) if name not in shared] for side in (first, second))
    places += zip_longest(gone, come)
    return sorted(places, key=lambda place: len(after) if place[1] is None else place[1])


def _naming_cells(row: Unit) -> list[str]:
    """The cells that may be part of its key: the first, and those after it up to the first figure."""
    cells = [cell.strip() for cell in row.text.split("\t") if cell.strip()]
    if len(cells) > 1 and len(cells[0]) < 4 and cells[0].rstrip(".").isdecimal() and not VALUE.fullmatch(cells[1]):
        cells.pop(0)  # a running number or a quantity
    end = next((n for n, cell in enumerate(cells) if n and VALUE.fullmatch(cell)), len(cells))
    return cells[:end]


def _key_widths(rows: Sequence[Unit], names: dict[Unit, tuple[Key, ...]]) -> dict[Unit, int]:
    starts = Counter((_table_of(row), names[row][: end + 1]) for row in rows for end in range(len(names[row])))

    def width(row: Unit) -> int:
        name = names[row]
        return next((n for n in range(1, len(name)) if starts[_table_of(row), name[:n]] == 1), len(name))

    return {row: width(row) for row in rows}


def _same_key(old: Unit, new: Unit, names: dict[Unit, tuple[Key, ...]], widths: dict[Unit, int]) -> bool:
    width = max(widths[old], widths[new])
    return names[old][:width] == names[new][:width]


def _table_of(row: Unit) -> Hashable:
    """The same for the rows of one table, also where it runs over pages, and for its other version."""
    group = row.row.cells[0].group if row.row and row.row.cells else ""
    return row.section, _shape(row.block.caption), _shape(row.block.text), _shape(group)


def _share_columns(old: Unit, new: Unit) -> bool:
    first, second = ({_shape(name) for name in row.block.text.split("\t")} for row in (old, new))
    return old.section == new.section or 2 * len(first & second) >= min(len(first), len(second))


@lru_cache(maxsize=1024)
def _shape(text: str) -> Key:
    return shape_of(text)
