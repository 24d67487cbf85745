"""Bars and lines for the HTML page. Only the shapes stretch, so the labels keep their size on any screen."""

from collections.abc import Iterator
from itertools import groupby

from agentcli.evidence.model import Table
from agentcli.render.charts import Chart, Point, charts_of, tick_text, ticks
from agentcli.render.safe import escaped

_MOST_BARS = 60
_MOST_DOTS = 120


def html_chart(chart: Chart) -> str:
    named = [(number, series.name) for number, series in enumerate(chart.series) if series.name]
    legend = " ".join(f"<span class=series{number}>● <bdi>{escaped(name)}</bdi></span>" for number, name in named)
    if chart.is_line:
        shapes = "".join(_lines(chart))
    else:
        shapes = f"<div class=bars>{''.join(_bars(chart))}</div>"
        if len(chart.bars) > _MOST_BARS:
            legend += f" the first {_MOST_BARS} of {len(chart.bars):,} bars"
    return (
        f"<figure class=chart><figcaption><b dir=auto>{escaped(chart.title)}</b> {legend}</figcaption>{shapes}</figure>"
    )


def _bars(chart: Chart) -> Iterator[str]:
    low, high = chart.limits
    zero = -low / (high - low) * 100
    for number, point in chart.bars[:_MOST_BARS]:
        shape, size = "", (point.value or 0) / (high - low) * 100
        if point.value is not None:
            colour = "minus" if size < 0 and len(chart.series) == 1 else f"series{number}"
            shape = (
                f'<rect class={colour} x="{zero + min(size, 0):.2f}%" width="{max(abs(size), 0.3):.2f}%" '
                f'height="100%">{_tip(point)}</rect>'
            )
        label = "" if number else f"<bdi class=label>{escaped(point.label)}</bdi>"
        yield f"{label}<svg aria-hidden=true>{shape}</svg><bdi class=value>{escaped(point.text)}</bdi>"


def _lines(chart: Chart) -> Iterator[str]:
    marks = ticks(*chart.limits, most=6)
    labels = dict(sorted({point.at: point.label for point in chart.points}.items()))
    first, last = min(labels), max(labels)

    def x(at: float) -> str:
        return f"{(at - first) / (last - first) * 100:.2f}"

    def y(value: float | None) -> str:
        return f"{(marks[-1] - (value or 0)) / (marks[-1] - marks[0]) * 100:.2f}"

    margin = max(len(tick_text(mark)) for mark in marks) + 1
    yield f'<div class=plot style="padding-left:{margin}ch"><svg role=img aria-label="Chart of {escaped(chart.title)}">'
    for mark in marks:
        yield f'<line class=rule x2="100%" y1="{y(mark)}%" y2="{y(mark)}%"/>'
        yield f'<text x=-6 y="{y(mark)}%" dy=4 text-anchor=end>{tick_text(mark)}</text>'

    middle = min(labels, key=lambda at: abs(at - (first + last) / 2))
    anchors = {middle: "middle"} if 40 < float(x(middle)) < 60 else {}
    for at, anchor in (anchors | {first: "start", last: "end"}).items():
        yield f'<text class={anchor} x="{x(at)}%" y="100%" dy=22 text-anchor={anchor}>{escaped(labels[at])}</text>'

    for number, series in enumerate(chart.series):
        runs = [list(run) for missing, run in groupby(series.points, lambda p: p.value is None) if not missing]
        path = "".join("M" + "L".join(f"{x(point.at)} {y(point.value)}" for point in run) for run in runs)
        yield f'<g class=series{number}><svg viewBox="0 0 100 100" preserveAspectRatio=none>'
        yield f'<path class=line d="{path}"/></svg>'
        for run in runs:
            for point in run if len(series.points) <= _MOST_DOTS or len(run) == 1 else ():
                yield f'<circle cx="{x(point.at)}%" cy="{y(point.value)}%" r=3>{_tip(point)}</circle>'
        yield "</g>"
    yield "</svg></div>"


def _tip(point: Point) -> str:
    return f"<title>{escaped(point.label)}: {escaped(point.text)}</title>"


def html_charts(table: Table) -> str:
    return "".join(map(html_chart, charts_of(table)))
