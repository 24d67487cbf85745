"""Writes rows as they lie on the page, where they stand in columns but the evidence for a table is weak."""

import itertools
import statistics
from collections.abc import Iterator

from agentcli.documents.layout.rows import Row
from agentcli.documents.layout.word_tables import MARK

_WIDEST = 160  # characters


def as_they_lie(rows: list[Row]) -> str:
    """Spaces keep each run about where it stands, and at least two part it from its neighbour."""
    runs = [run for row in rows for run in row.runs]
    margin = min(run.left for run in runs)
    letter = statistics.median((run.right - run.left) / len(run.text) for run in runs)
    letter = max(letter, (max(run.right for run in runs) - margin) / _WIDEST, 1)

    lines = []
    for row in rows:
        line = ""
        for run in row.runs:
            line = (f"{line}  " if line else "").ljust(round((run.left - margin) / letter)) + run.text
        lines.append(line)
    return "\n".join(lines)


def loose_stretches(rows: list[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """The rows in stretches, and whether each is set in columns, so that joining its lines would mix them."""
    gapped = [number for number, row in enumerate(rows) if _has_gap(row)]
    loose: set[int] = set()
    for above, below in itertools.pairwise(gapped):
        between = rows[above + 1 : below]
        width = rows[above].right - rows[above].left
        is_close = 0 < rows[below].top - rows[above].top < 2.5 * (below - above) * rows[above].height
        if is_close and len(between) < 3 and all(row.right - row.left < 0.6 * width for row in between):
            loose.update(range(above, below + 1))

    for is_loose, numbers in itertools.groupby(range(len(rows)), key=loose.__contains__):
        yield is_loose, [rows[number] for number in numbers]


def _has_gap(row: Row) -> bool:
    runs = row.runs[1:] if MARK.fullmatch(row.runs[0].text) or row.runs[0].text.isdigit() else row.runs
    return any(after.left - before.right > row.height for before, after in itertools.pairwise(runs))
