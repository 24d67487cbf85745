"""Tells a table of figures from what only looks like one: a chart's labels, a formula, or text with wide gaps."""

import itertools
import re
from collections import Counter

from agentcli.documents.layout.rows import Run
from agentcli.documents.layout.tables import VALUE, Grid, is_figures, is_value

_LONGEST_HEADING = 220


def is_weak(grid: Grid, body: list[list[Run]]) -> bool:
    """`body` is the cells of its rows of values."""
    values = [text for line in grid.lines for text in line.values.values()]
    unnamed = [text for line in grid.lines for n, text in line.values.items() if not grid.headings[n]]
    is_headed = len(unnamed) <= len(values) / 3
    if any(len(heading) > _LONGEST_HEADING for heading in grid.headings) or _crowded(values) > len(values) / 5:
        return True
    if "|" in values or sum(text.isalpha() and text.islower() for text in values) > len(values) / 3:
        return True
    if len(body) == 1:
        if len(set(grid.headings)) <= len(grid.headings) / 2 or not _is_drawn_by_rows(body):
            return True
        return bool(unnamed) or grid.lines[-1].label.split(" ")[0].islower()

    labelled = sum(bool(line.label) for line in grid.lines if line.values)
    if not is_headed and (
        sum(is_value(text) or is_figures(text) for text in values) < len(values) / 3 or labelled < len(body) / 2
    ):
        return True
    if _is_drawn_by_rows(body):
        return not is_headed and len(values) < 0.5 * len(body) * len(grid.headings)

    # A chart is drawn series by series, and so are a few tables. Those are full, with a name for each row and column.
    is_full = len(values) >= 0.8 * len(body) * len(grid.headings) and labelled >= len(body) - 1
    is_named = not unnamed and len(unsure_columns(grid)) < len(grid.headings) / 2 and not _crowded(values)
    return not (is_full and is_named) or _has_axis(body) or _is_ragged(grid, body)


def unsure_columns(grid: Grid) -> frozenset[int]:
    """The columns whose figures have no heading to themselves. All, if labels stand beside several rows each."""
    lines = [line for line in grid.lines if line.values]
    shared = sum(not line.label and not is_value(line.values.get(0, "0")) for line in lines)
    if shared > len(lines) / 3 and any(line.label for line in lines):
        return frozenset(range(len(grid.headings)))

    shares = {n for line in lines for n, text in line.values.items() if "%" in text}
    unsure = set()
    for line in lines:
        figures = {n: (grid.headings[n], n in shares) for n, text in line.values.items() if VALUE.fullmatch(text)}
        names = Counter(figures.values())
        unsure |= {n for n, name in figures.items() if names[name] > 1 or (any(grid.headings) and not name[0])}
    return frozenset(unsure)


def _has_axis(body: list[list[Run]]) -> bool:
    """Whether the rows start with round numbers that fall by even steps, as the ticks of a chart do."""
    firsts = [re.sub(r"[^\d.]", "", runs[0].text) for runs in body if VALUE.fullmatch(runs[0].text)]
    ticks = [float(text) for text in firsts if re.fullmatch(r"\d+(?:\.\d+)?", text)]
    steps = {round(above - below, 6) for above, below in itertools.pairwise(ticks)}
    return len(ticks) > 2 and len(steps) == 1 and min(steps) > 0 and min(steps) != 1


def _is_ragged(grid: Grid, body: list[list[Run]]) -> bool:
    """Whether many numbers line up with no other, by their left, their right or their middle."""
    figures = [run for runs in body for run in runs[1:] if VALUE.fullmatch(run.text)]
    astray = 0
    for left, right in grid.spans:
        column = [run for run in figures if left <= run.middle <= right]
        if len(column) > 1:
            astray += sum(
                not any(run.offset(other) < 0.2 * run.height for other in column if other is not run) for run in column
            )
        else:
            astray += len(column) * (not all(grid.headings))
    return astray > 0.3 * len(figures)


def _crowded(values: list[str]) -> int:
    """How many cells several figures fell into."""
    return sum(not is_value(text) and all(map(VALUE.fullmatch, text.split())) and "(" not in text for text in values)


def _is_drawn_by_rows(body: list[list[Run]]) -> bool:
    pairs = [(before, after) for runs in body for before, after in itertools.pairwise(runs)]
    return sum(0 <= after.order - before.order < 6 for before, after in pairs) >= 0.7 * len(pairs) and all(
        above[-1].order < below[-1].order for above, below in itertools.pairwise(body)
    )
