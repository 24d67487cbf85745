"""Rewrites as plain numbers the cells whose value only their whole column settles: durations, credits and debits."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from agentcli.databases.sheets.grid import EXACT
from agentcli.databases.sheets.numbers import is_marker, read_number
from agentcli.databases.sheets.table import SEPARATOR, Table

_CLOCK = re.compile(
    rf"{EXACT}?(?P<sign>-?)(?P<hours>\d{{1,7}}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
)
_SIDED = re.compile(r"(?P<before>[CD]R\.? )?(?P<amount>.+?)(?P<after> ?[CD]R\.?)?", re.IGNORECASE)
_SIDE_IN_CHUNK = re.compile(r"[CDcd][Rr]\b")
_HOURS_IN_A_DAY = 24
_SAMPLE = 20  # cells, which say whether a column is worth a closer look


def respell(table: Table) -> None:
    for column, heading in enumerate(table.headings):
        first = list(islice(_cells(table, column), _SAMPLE))
        if sum(bool(_CLOCK.fullmatch(cell)) for cell in first) * 2 > len(first):
            note = _respell_clocks(table, column)
        elif any(map(_side, first)) and any(map(_SIDE_IN_CHUNK.search, table.chunks(column))):
            note = _respell_sides(table, column)
        else:
            continue
        if note:
            table.notes.append(f"column {heading or column + 1} {note}")


def _cells(table: Table, column: int) -> Iterator[str]:
    cells = (cell for chunk in table.chunks(column) for cell in chunk.split(SEPARATOR))
    return (cell for cell in cells if cell and not is_marker(cell))


def _respell_clocks(table: Table, column: int) -> str:
    """They are lengths of time if the file says so, or one is longer than a day. Times of day only have to sort."""
    clocks = {cell: found for cell in set(_cells(table, column)) if (found := _CLOCK.fullmatch(cell))}
    lengths = [
        cell
        for cell, found in clocks.items()
        if cell.startswith(EXACT) or found["sign"] or _hours(found) > _HOURS_IN_A_DAY
    ]
    if lengths:
        example = max(lengths, key=lambda cell: _hours(clocks[cell]))
        table.replace(column, {cell: f"{EXACT}{_hours(found)!r}" for cell, found in clocks.items()})
        unit = "in hours" if clocks[example]["seconds"] else "in the unit before the colon"
        return f"holds lengths of time, {unit}: {example.removeprefix(EXACT)} is {_hours(clocks[example]):g}"

    short = {cell: f"0{cell}" for cell, found in clocks.items() if len(found["hours"]) == 1}
    if not 0 < len(short) < len(clocks):
        return ""
    table.replace(column, short)
    return f"has {min(short)} as 0{min(short)}, so that its times sort"


def _hours(clock: re.Match[str]) -> float:
    seconds = int(clock["hours"]) * 3600 + int(clock["minutes"]) * 60 + float(clock["seconds"] or 0)
    return (-seconds if clock["sign"] else seconds) / 3600


def _side(cell: str) -> tuple[str, str] | None:
    """An amount and its side, which may be empty. None if the cell is no amount."""
    found = _SIDED.fullmatch(cell)
    if not found or not read_number(found["amount"]):
        return None
    return found["amount"], (found["before"] or found["after"] or "").strip(" .")


def _respell_sides(table: Table, column: int) -> str:
    """A debit is taken away, as on a bank's statement. On a bill, where only credits are marked, those are."""
    cells = Counter(_cells(table, column))
    amounts = {cell: found for cell in cells if (found := _side(cell))}
    sides = {side for amount, side in amounts.values() if re.search("[1-9]", amount)}
    if sum(cells[cell] for cell in amounts) * 2 <= cells.total() or not any(sides):
        return ""

    has_debits = any(side.upper() == "DR" for side in sides)
    if not has_debits and sides != {"CR", ""} and sides != {"CR"}:
        return ""  # Cr alone is as likely to be crore
    negative = "DR" if has_debits or "" not in sides else "CR"

    def signed(amount: str, side: str) -> str:
        bare = amount.strip("-−+() ")
        return f"-{bare}" if side.upper() == negative else bare

    table.replace(column, {cell: signed(amount, side) for cell, (amount, side) in amounts.items() if side})
    return f"has the amounts marked {negative} as negative, and the others as positive"
