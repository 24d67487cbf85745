"""Puts a page's runs of text into rows, in reading order, column by column."""

import re
from collections import Counter
from dataclasses import dataclass

_GUTTER = 5.0
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


@dataclass(slots=True)
class Run:
    """Words that follow each other on one line with no wide gap. `top` grows down the page."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    bold: bool = False
    italic: bool = False
    size: float = 0.0

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


@dataclass(slots=True)
class Row:
    runs: list[Run]
    top: float
    bottom: float

    @property
    def text(self) -> str:
        runs = self.runs
        if len(runs) > 1 and sum(bool(_RIGHT_TO_LEFT.search(run.text)) for run in runs) > len(runs) / 2:
            runs = runs[::-1]
        return " ".join(run.text for run in runs)

    @property
    def left(self) -> float:
        return self.runs[0].left

    @property
    def right(self) -> float:
        return self.runs[-1].right

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def main(self) -> Run:
        return max(self.runs, key=lambda run: len(run.text))


def rows_of(runs: list[Run]) -> list[Row]:
    """Rows in reading order. Text set in columns is read one column after the other."""
    edge = _column_edge(runs)
    if edge is None:
        return _group(runs)
    ordered: list[Row] = []
    beside: list[Run] = []

    def close_columns() -> None:
        ordered.extend(_group([run for run in beside if run.left < edge - _GUTTER]))
        ordered.extend(rows_of([run for run in beside if run.left >= edge - _GUTTER]))
        beside.clear()

    for band in _bands(_group(runs), edge):
        inside = [run for row in band for run in row.runs]
        opening = sum(-_GUTTER < run.left - edge < 15 and run.text.count(" ") >= 2 for run in inside)
        one_sided = all(run.right < edge for run in inside) or all(run.left >= edge - _GUTTER for run in inside)
        if not _crosses(band[0], edge) and (opening >= min(2, len(band)) or one_sided):
            beside.extend(inside)
        else:
            close_columns()
            ordered.extend(band)
    close_columns()
    return ordered


def _group(runs: list[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        row = rows[-1] if rows else None
        if row and min(row.bottom, run.bottom) - max(row.top, run.top) > 0.55 * min(row.height, run.height):
            if run.height > row.height * 1.15 and len(run.text) > 1:  # the row was opened by a superscript
                row.top, row.bottom = run.top, run.bottom
            row.runs.append(run)
        else:
            rows.append(Row([run], run.top, run.bottom))
    for row in rows:
        row.runs.sort(key=lambda run: run.left)
    return rows


def _column_edge(runs: list[Run]) -> float | None:
    """The left edge of a second column: where many lines of prose start, beside others of a like width."""
    prose = [run for run in runs if run.right - run.left > 110 and len(run.text) > 24]
    for edge, count in sorted(Counter(round(run.left) for run in prose).items()):
        if count < 4:
            continue
        right = [run for run in prose if abs(run.left - edge) < 2]
        top, bottom = min(run.top for run in right), max(run.bottom for run in right)
        left = [run for run in prose if run.right < edge - _GUTTER / 2 and top - 5 < run.top < bottom]
        if len(left) >= 4:
            widths = [sorted(run.right - run.left for run in side)[len(side) * 3 // 4] for side in (left, right)]
            if min(widths) > 0.75 * max(widths):
                return float(edge)
    return None


def _crosses(row: Row, edge: float) -> bool:
    return any(run.left < edge - _GUTTER and run.right > edge for run in row.runs)


def _bands(rows: list[Row], edge: float) -> list[list[Row]]:
    bands: list[list[Row]] = []
    for row in rows:
        last = bands[-1][-1] if bands else None
        if last and not _crosses(row, edge) and not _crosses(last, edge) and row.top - last.bottom < row.height * 1.2:
            bands[-1].append(row)
        else:
            bands.append([row])
    return bands
