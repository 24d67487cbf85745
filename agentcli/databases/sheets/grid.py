"""What every reader gives: rows of cells, each cell a string."""

import datetime
import decimal
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from agentcli.text.names import encodable
from agentcli.text.sentences import shorten, squeeze

MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000
"""Of a workbook, with the empty ones between them."""
EXACT = "\x02"
"""Leads a fraction that the file stores as a number, so that its point is never taken to group thousands.

It also leads a length of time, which is then never taken for a time of day.
"""
Row = tuple[int, list[str]]
"""A line number and the cells on it. An empty cell is ''."""
Merge = tuple[int, int, int, int]
"""Left, top, right and bottom, counted from 1."""


@dataclass
class Grid:
    name: str
    where: str
    """How messages name it: `sales.csv`, or `sales.xlsx, sheet North`."""
    rows: Iterable[Row]
    """Read once. A reader may raise, and add to `notes`, as it goes."""
    notes: list[str] = field(default_factory=list)
    delimiter: str = ""
    is_records: bool = False
    """The first row holds the field names and every other is a record, so there is no layout to find."""
    sheet: str = ""
    """Its name in its workbook."""

    def __post_init__(self) -> None:
        self.where = encodable(self.where)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ValueError(f"it spans more than the limit of {MAX_CELLS:,} cells: clear far-off cells, or save it as CSV")


def as_cell(value: object) -> str:
    """A value from a file that has types of its own."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).replace("\0", "").replace("\u00a0", " ").strip()
    if value is None:
        return ""
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float | decimal.Decimal):
        if not math.isfinite(value):
            return "" if math.isnan(value) else str(value)
        return str(int(value)) if value == int(value) and abs(int(value)) < 10**15 else f"{EXACT}{value}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"{EXACT}{'-' if value.days < 0 else ''}{clock}"
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return str(value)


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell]


def quote_rows(rows: Sequence[Row]) -> str:
    """`line 5 (Total | 150)`, for a note."""
    texts = (squeeze(" | ".join(filled(cells)).replace(EXACT, "")) for _, cells in rows[:3])
    shown = ", ".join(f"line {line} ({shorten(text, 70)})" for (line, _), text in zip(rows, texts, strict=False))
    return f"{shown} and {len(rows) - 3:,} more" if len(rows) > 3 else shown
