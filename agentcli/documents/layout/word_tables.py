"""Finds tables that hold words only. With no numbers to go by, a bold line of headings must open one."""

import re
from collections.abc import Iterator

from agentcli.documents.layout.headings import Span
from agentcli.documents.layout.rows import Row, Run

_HEADING = re.compile(r"[^\W\d_]{2}[^.:]{0,40}")
_LIST_MARK = re.compile(r"\W|\(?\w{1,3}[.)]")
_FEWEST_ROWS = 2


def word_tables(rows: list[Row]) -> Iterator[tuple[int, int, list[list[str]]]]:
    """Each table's first row, the row after its last, and its cells, the headings first."""
    done = 0
    for start, row in enumerate(rows):
        if start >= done and len(row.runs) > 1 and all(run.bold and _HEADING.fullmatch(run.text) for run in row.runs):
            taken, cells = _under(row, rows[start + 1 :])
            if len(cells) >= _FEWEST_ROWS:
                done = start + 1 + taken
                yield start, done, [[run.text for run in row.runs], *cells]


def continued_words(header: Row, rows: list[Row]) -> tuple[int, list[list[str]]]:
    """How many rows at the top of a page go on with a table of the page before, and their cells under its headings."""
    if not rows or len(rows[0].runs) < 2 or all(run.bold for run in rows[0].runs):
        return 0, []
    if not all(any(abs(run.left - heading.left) < 3 for heading in header.runs) for run in rows[0].runs):
        return 0, []
    taken, cells = _under(Row(header.runs, rows[0].top - rows[0].height, rows[0].top), rows)
    return (taken, [[run.text for run in header.runs], *cells]) if cells else (0, [])


def _under(header: Row, rows: list[Row]) -> tuple[int, list[list[str]]]:
    """How many of the rows keep to the header's columns, and their cells with wrapped lines joined."""
    spans = [(run.left, run.right) for run in header.runs]
    cells: list[list[str]] = []
    above = header
    for number, row in enumerate(rows):
        columns = [_column(run, spans) for run in row.runs]
        placed = [column for column in columns if column is not None]
        first = row.runs[0].text
        opens = columns[0] == 0 and not (cells and first[0].islower() and not cells[-1][0][:1].islower())
        apart = not 0 < row.top - above.top < 3 * row.height
        if (
            apart
            or len(placed) < len(columns)
            or _LIST_MARK.fullmatch(first)
            or (len(placed) < 2 if opens else not cells)
        ):
            return number, cells
        if opens:
            cells.append([""] * len(spans))
        for run, column in zip(row.runs, placed, strict=True):
            cells[-1][column] = f"{cells[-1][column]} {run.text}".strip()
            spans[column] = (min(spans[column][0], run.left), max(spans[column][1], run.right))
        above = row
    return len(rows), cells


def _column(run: Run, spans: list[Span]) -> int | None:
    """The nearest column, unless the run reaches across two."""
    gaps = [max(left - run.right, run.left - right) for left, right in spans]
    return gaps.index(min(gaps)) if sum(gap < 0 for gap in gaps) < 2 else None
