"""Separates the tables that stand side by side in a grid, and the notes beside them."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from agentcli.databases.sheets.grid import Row, filled
from agentcli.databases.sheets.headings import SAMPLE_ROWS, find_heading, size, value_columns

_PANE_ROWS = 5000
_OUTER_GAPS = 10


def split_panes(rows: Iterator[Row], beside: list[Row]) -> list[Iterator[Row]]:
    """Cuts the grid at each empty column that is more than a spacer within one table. Notes go to `beside`."""
    head = list(islice(rows, _PANE_ROWS))
    # A title merged across the sheet bridges every gap.
    plain = [cells for _, cells in head if size(cells) == len(filled(cells))]
    taken = {position for cells in plain for position, cell in enumerate(cells) if cell}
    used = sorted(taken)
    if not used:
        return [chain(head, rows)]
    whole: Iterator[Row] = chain(head, rows)
    starts = [position for position in used if position - 1 not in taken]
    ends = [position + 1 for position in used if position + 1 not in taken]
    parts = list(zip(starts[1:], ends[1:], strict=True))
    # Each test reads all that lies to the left. So many spacers in a row are one table's style.
    del parts[_OUTER_GAPS:-_OUTER_GAPS]
    for start, end in parts:
        left, right = _slice(head, used[0], start), _slice(head, start, end)
        if not any(size(cells) > 1 for _, cells in left) or _belong_together(left, right):
            continue
        rest: list[Row] = []
        first = _divide(whole, used[0], start, rest)
        if sum(size(cells) > 1 for _, cells in _slice(head, start, None)) < 2:
            return [_divide(chain(head, rows), used[0], start, beside)]
        # The rows to the right are complete only once those to the left have been read.
        kept = list(first)
        return [iter(kept), *split_panes(iter(rest), beside)]
    if used[0] and len(head) < _PANE_ROWS:  # an empty margin
        return [((line, cells[used[0] :]) for line, cells in whole)]
    return [whole]


def _slice(rows: Sequence[Row], start: int, end: int | None) -> list[Row]:
    return [(line, cells[start:end]) for line, cells in rows if any(cells[start:end])]


def _divide(rows: Iterator[Row], start: int, cut: int, right: list[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if any(cells[cut:]) or (right and any(right[-1][1])):
            right.append((line, cells[cut:]))
        yield line, cells[start:cut]


def _belong_together(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """The right part is more columns of the left if it is headed on the same line and has no rows of its own."""
    heading = find_heading(left[:SAMPLE_ROWS])
    top = left[min(heading.start, len(left) - 1)][0]
    body = [row for row in right if row[0] >= top]
    if not body or body[0][0] > left[max(heading.end - 1, heading.start)][0] or body[-1][0] > left[-1][0]:
        return False
    if set(filled(body[0][1])) <= set(heading.names) and len(filled(body[0][1])) > 1 and heading.names[0] in body[0][1]:
        return False  # the same heading again
    has_own_labels = len(body[0][1]) > 1 and 0 not in value_columns(body[1:SAMPLE_ROWS])
    is_labelled_values = has_own_labels and bool(value_columns(body[1:SAMPLE_ROWS]))
    return len(body) > 1 and not (is_labelled_values and body[-1][0] < left[-1][0])
