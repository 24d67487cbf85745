"""Reads an Office chart as the table of its values, written as the chart shows them."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.layout.tables.markup import SourceCell

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general', re.IGNORECASE)
_DAYS_FROM_1900_TO_1904 = 1462


def read_chart_values(chart: Any, builder: Builder) -> None:
    series = list(chart.iter("ser", "series"))
    names = [SourceCell(" ".join(one.xpath("tx//v/text()")) or "Value", is_heading=True) for one in series]

    rows: dict[tuple[str, str], list[str]] = {}
    for column, one in enumerate(series):
        # Waterfalls and the other newer charts keep their data apart from their series.
        holders = chart.xpath("chartData/data[@id=$name]", name=one.xpath("string(dataId/@val)")) or [one]
        labels = _labels(chart, holders[0])
        for point in holders[0].xpath("(val | yVal | numDim)//pt"):
            row = rows.setdefault((point.get("idx"), labels.get(point.get("idx"), "")), [""] * len(series))
            row[column] = as_formatted(_stored(point), _format_of(point))

    body = [[SourceCell(text) for text in (label, *values)] for (_, label), values in rows.items()]
    if body:
        builder.table([[SourceCell(""), *names], *body])


def _labels(chart: Any, series: Any) -> dict[str, str]:
    """By the number of their point."""
    axis_format = chart.xpath(
        "string((//dateAx | //catAx)/numFmt[@sourceLinked='0' or @sourceLinked='false']/@formatCode)"
    )
    is_from_1904 = bool(chart.xpath("date1904[not(@val) or @val='1' or @val='true']"))

    labels: dict[str, str] = {}
    for point in series.xpath("(cat | xVal | strDim)//pt"):
        label = _stored(point)
        if point.getparent().tag in ("numCache", "numLit"):
            code = _LITERAL.sub("", axis_format) or _format_of(point)
            label = as_formatted(label, code, is_from_1904)
        labels[point.get("idx")] = f"{label} {labels.get(point.get('idx'), '')}"
    return labels


def _stored(point: Any) -> str:
    return str(point.findtext("v") or point.text or "").strip()


def _format_of(point: Any) -> str:
    return str(point.xpath("string(@formatCode)") or point.xpath("string(../formatCode | ../@formatCode)"))


def as_formatted(stored: str, code: str, is_from_1904: bool = False) -> str:
    """A number under a spreadsheet's format, but never rounded. Only the noise of binary fractions goes."""
    signs = _LITERAL.sub("", code).lower()
    with suppress(ValueError, OverflowError):
        number = float(stored)
        if "%" in signs:
            return f"{number * 100:.15g}%"
        if "y" in signs or "d" in signs or "mmm" in signs:
            return _date(number + (_DAYS_FROM_1900_TO_1904 if is_from_1904 else 0), signs)
        if ":" in signs:
            minutes, seconds = divmod(round(abs(number) * 86_400), 60)
            return f"{'-' if number < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return f"{number:.15g}%" if "%" in code else f"{number:.15g}"
    return stored


def _date(days: float, signs: str) -> str:
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(days * 86_400))
    if "h" in signs:
        return f"{moment:%Y-%m-%d %H:%M}"
    if "d" in signs or moment.day not in (1, monthrange(moment.year, moment.month)[1]):
        return f"{moment:%Y-%m-%d}"
    return f"{moment:%B %Y}" if "m" in signs else str(moment.year)
