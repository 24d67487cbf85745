"""Which charts a result is worth, whatever they are drawn with."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agentcli.evidence.model import Table
from agentcli.text.cells import cell_text, is_number
from agentcli.text.words import split_identifier

FEWEST_IN_A_LINE = 8
_MOST_CHARTS = 3
MOST_SERIES = 6
_WIDEST_LIST = 6
"""A result with more columns, and no date to each row, is a list of records. No one of its numbers is the point."""
_DATE = re.compile(r"(\d{4})(?:[-/ ]?Q([1-4])|[-/](\d\d?)(?:[-/](\d\d?)(?:[ T](\d\d):(\d\d)(?::(\d\d))?.*)?)?)?")
IDENTIFIER = re.compile(r"(?:^| )(?:id|key|code|zip|postcode|phone|rank|rowid|no)$")
_TIME_UNIT = re.compile(r"(?:year|quarter|month|week|weekday|day|hour)$|.* (?:year|quarter|month|week|day|hour)$")
_TOTALLED = re.compile(r"\b(?:per|sum|avg|average|count|total|mean|min|max)\b")


@dataclass(frozen=True)
class Point:
    label: str
    value: float | None
    text: str
    """The value as the table has it."""
    at: float = 0
    """Its place in time."""


@dataclass(frozen=True)
class Series:
    name: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Chart:
    title: str
    series: tuple[Series, ...]
    """Bars have a point for each row, in the table's order. Lines are in the order of time."""
    is_line: bool = False
    column: int | None = None
    """The table's column that it draws."""

    @property
    def points(self) -> list[Point]:
        return [point for series in self.series for point in series.points]

    @property
    def bars(self) -> list[tuple[int, Point]]:
        """Row by row, each with the number of its series."""
        rows = zip(*(series.points for series in self.series), strict=True)
        return [bar for row in rows for bar in enumerate(row)]

    @property
    def limits(self) -> tuple[float, float]:
        """A bar is measured from zero."""
        values = [point.value for point in self.points if point.value is not None]
        low, high = (min(values), max(values)) if self.is_line else (min(0, *values), max(0, *values))
        return (low, high) if low < high else (low, low + max(abs(low), 1))


def charts_of(table: Table) -> list[Chart]:
    """Nothing, unless labels or dates tell the rows apart and there are numbers beside them."""
    charts = _of_comparison(table) if table.series else _of_rows(table)
    return [chart for chart in charts if len([p for p in chart.points if p.value is not None]) > 1]


def topics(table: Table) -> dict[str, list[int]]:
    """A comparison's row numbers, by topic."""
    found: dict[str, list[int]] = {}
    for number, row in enumerate(table.rows):
        found.setdefault(str(row[0]), []).append(number)
    return found


def short_period(period: str) -> str:
    for word, short in (
        ("three months ended", "3M to"),
        ("six months ended", "6M to"),
        ("nine months ended", "9M to"),
        ("year ended", "Year to"),
    ):
        period = period.replace(word, short)
    return " ".join(word[:3] if word.istitle() and word != "Year" else word for word in period.split())


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers that enclose the range, for an axis."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (power * factor for factor in (1, 2, 2.5, 5, 10, 20, 50)):
        first, last = math.floor(low / step), math.ceil(high / step)
        if last - first <= most:
            break
    return [number * step for number in range(first, last + 1)]


def tick_text(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:,.15g}{letter}"
    return f"{value:,.15g}"


def _of_comparison(table: Table) -> list[Chart]:
    """Its rows are (topic, period, value, change, growth, document, page)."""
    charts = []
    for topic, numbers in topics(table).items():
        labels = [short_period(str(table.rows[number][1])) for number in numbers]
        if len(set(labels)) < len(labels) or "" in labels:
            labels = [f"{table.rows[n][5]} {label}".strip() for n, label in zip(numbers, labels, strict=True)]
        points = (
            Point(label, table.series[n], str(table.rows[n][2])) for n, label in zip(numbers, labels, strict=True)
        )
        charts.append(Chart(topic, (Series("", tuple(points)),)))
    return charts


def _of_rows(table: Table) -> list[Chart]:
    rows = (*table.rows, *table.rest)
    if len(rows) < 2 or len(table.columns) < 2:
        return []
    columns = list(zip(*rows, strict=True))
    names = [split_identifier(name).lower() for name in table.columns]
    axis, times = _time_axis(names, columns)
    numeric = [n for n, column in enumerate(columns) if n not in axis and _is_numeric(column)]
    measures = [n for n in numeric if not IDENTIFIER.search(names[n])]
    words = [n for n in range(len(columns)) if n not in numeric and n not in axis]
    if not words and not axis and numeric[0] == 0:  # as in a count for each rating
        words, measures = [0], [n for n in measures if n]
    measures = measures[:_MOST_CHARTS]
    if times and (groups := _lines(times, [columns[n] for n in words])):
        labels = _labels([columns[n] for n in axis], "-")
        return [_line_chart(table.columns[n], columns[n], labels, times, groups) for n in measures]
    naming = sorted([*axis, *words])
    labels = _distinct_labels([columns[n] for n in naming])
    if not labels or len(columns) > _WIDEST_LIST:
        return []
    return [Chart(table.columns[n], (Series("", tuple(map(_point, labels, columns[n]))),), column=n) for n in measures]


def _distinct_labels(columns: Sequence[Sequence[Any]]) -> list[str]:
    """From the fewest of the first three columns that tell the rows apart."""
    for count in (1, 2, 3):
        labels = _labels(columns[:count])
        if len(set(labels)) == len(labels):
            return labels
    return []


def _time_axis(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> tuple[list[int], list[float]]:
    """The columns that say when, and each row's place in time: one column of dates, or a year and its month."""
    units = [n for n, name in enumerate(names) if _TIME_UNIT.fullmatch(name) and not _TOTALLED.search(name)]
    counted = [n for n in units if all(str(value).isdecimal() for value in columns[n])]
    if len(counted) > 1 and names[counted[0]].endswith("year"):
        year, part = (columns[n] for n in counted[:2])
        parts = set(map(int, part))
        size = max(parts) + 1 if 0 in parts else max(parts)
        return counted[:2], [int(y) * size + int(p) for y, p in zip(year, part, strict=True)]
    for number, column in enumerate(columns):
        if number in counted:
            return [number], [int(value) for value in column]
        if (number == 0 or isinstance(column[0], str)) and not IDENTIFIER.search(names[number]) and time_of(column[0]):
            times = [time for value in column if (time := time_of(value)) is not None]
            if len(times) == len(column):
                return [number], times
    return [], []


def time_of(value: Any) -> float | None:
    found = _DATE.fullmatch(str(value))
    if not found or (found[0] == found[1] and not 1800 <= int(found[1]) <= 2100):
        return None
    year, quarter, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
    try:
        moment = datetime(year, month or 3 * quarter or 1, day or 1, hour, minute, second)
    except ValueError:
        return None
    return (moment - datetime.min).total_seconds()


def _lines(times: Sequence[float], columns: Sequence[Sequence[Any]]) -> dict[str, list[int]]:
    """The rows of each line: all of them, or those of each label where dates repeat. Nothing if bars suit better."""
    if len(set(times)) < FEWEST_IN_A_LINE:
        return {}
    for labels in ([""] * len(times), *(_labels([column]) for column in columns)):
        if len(set(labels)) <= MOST_SERIES and len(set(zip(labels, times, strict=True))) == len(times):
            groups: dict[str, list[int]] = {label: [] for label in labels}
            for row in sorted(range(len(times)), key=times.__getitem__):
                groups[labels[row]].append(row)
            return groups
    return {}


def _line_chart(
    title: str, values: Sequence[Any], labels: Sequence[str], times: Sequence[float], groups: dict[str, list[int]]
) -> Chart:
    series = (
        Series(name, tuple(_point(labels[n], values[n], times[n]) for n in rows)) for name, rows in groups.items()
    )
    return Chart(title, tuple(series), is_line=True)


def _labels(columns: Sequence[Sequence[Any]], between: str = " · ") -> list[str]:
    return [between.join(cell_text(value) or "(none)" for value in row) for row in zip(*columns, strict=True)]


def _point(label: str, value: Any, at: float = 0) -> Point:
    return Point(label, None if value is None else float(value), cell_text(value), at)


def _is_numeric(column: Sequence[Any]) -> bool:
    values = [value for value in column if value is not None]
    return bool(values) and all(is_number(value) and abs(float(value)) < 1e100 for value in values)
