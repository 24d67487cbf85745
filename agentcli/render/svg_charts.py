"""Bars and lines as inline SVG. Their colours are in page.css."""

from collections.abc import Iterator
from itertools import groupby

from agentcli.render.charts import Chart, Point, tick_text, ticks
from agentcli.render.safe import escaped
from agentcli.text.sentences import shorten

_WIDTH = 760
_CHARACTER = 7.2
_BAR_HEIGHT = 24
_PLOT_HEIGHT = 220
_MOST_BARS = 40
_MOST_DOTS = 120
_LONGEST_LABEL = 36
_DATE_LABELS = 5


def svg_chart(chart: Chart) -> str:
    if chart.is_line:
        height, shapes, note = _PLOT_HEIGHT + 40, _lines(chart), _legend(chart)
    else:
        points = chart.points[:_MOST_BARS]
        height, shapes = len(points) * _BAR_HEIGHT, _bars(chart, points)
        note = f"the first {len(points)} of {len(chart.points):,} rows" if len(chart.points) > len(points) else ""
    title = escaped(chart.title)
    return (
        f"<figure class=chart><figcaption><b>{title}</b> {note}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {height}" role=img aria-label="Chart of {title}">{"".join(shapes)}</svg></figure>'
    )


def _bars(chart: Chart, points: list[Point]) -> Iterator[str]:
    low, high = chart.limits
    left = min(max(len(point.label) for point in points), _LONGEST_LABEL) * _CHARACTER + 16
    room = _WIDTH - left - max(len(point.text) for point in points) * _CHARACTER - 12
    zero = left - low / (high - low) * room
    for number, point in enumerate(points):
        top, end = number * _BAR_HEIGHT, zero + (point.value or 0) / (high - low) * room
        yield _label(left - 8, top + 16, shorten(point.label, _LONGEST_LABEL), "end")
        if point.value is not None:
            yield (
                f'<rect class={"minus" if point.value < 0 else "plus"} x="{min(zero, end):.1f}" y="{top + 3}" '
                f'width="{max(abs(end - zero), 1):.1f}" height="{_BAR_HEIGHT - 6}">{_tip(point)}</rect>'
            )
        yield _label(max(zero, end) + 6, top + 16, point.text, "start")


def _lines(chart: Chart) -> Iterator[str]:
    marks = ticks(*chart.limits, most=6)
    left, right = max(len(tick_text(mark)) for mark in marks) * _CHARACTER + 14, _WIDTH - 8
    labels = dict(sorted({point.at: point.label for point in chart.points}.items()))
    first, last = min(labels), max(labels)

    def x(at: float) -> float:
        return left + (at - first) / (last - first) * (right - left)

    def y(value: float | None) -> float:
        return 10 + (marks[-1] - (value or 0)) / (marks[-1] - marks[0]) * _PLOT_HEIGHT

    for mark in marks:
        yield f'<path class=rule d="M{left:.1f} {y(mark):.1f}H{right}"/>'
        yield _label(left - 8, y(mark) + 4, tick_text(mark), "end")
    for at in _labelled_times(list(labels)):
        yield f'<path class=rule d="M{x(at):.1f} {_PLOT_HEIGHT + 10}v6"/>'
        yield _label(x(at), _PLOT_HEIGHT + 32, labels[at], {first: "start", last: "end"}.get(at, "middle"))
    for number, series in enumerate(chart.series):
        runs = [list(run) for missing, run in groupby(series.points, lambda p: p.value is None) if not missing]
        path = "".join("M" + "L".join(f"{x(p.at):.1f} {y(p.value):.1f}" for p in run) for run in runs)
        yield f'<g class=series{number}><path class=line d="{path}"/>'
        for run in runs:
            for point in run if len(series.points) <= _MOST_DOTS or len(run) == 1 else ():
                yield f'<circle cx="{x(point.at):.1f}" cy="{y(point.value):.1f}" r="3">{_tip(point)}</circle>'
        yield "</g>"


def _labelled_times(times: list[float]) -> list[float]:
    """The ends, and those nearest to even steps between them, unless that is too far off to leave room."""
    step = (times[-1] - times[0]) / (_DATE_LABELS - 1)
    aims = [times[0] + number * step for number in range(_DATE_LABELS)]
    nearest = [min((abs(time - aim), time) for time in times) for aim in aims]
    return [time for distance, time in nearest if distance < step / 3]


def _legend(chart: Chart) -> str:
    named = [(number, series.name) for number, series in enumerate(chart.series) if series.name]
    return " ".join(f"<span class=series{number}>● {escaped(name)}</span>" for number, name in named)


def _label(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escaped(text)}</text>'


def _tip(point: Point) -> str:
    return f"<title>{escaped(point.label)}: {escaped(point.text)}</title>"
