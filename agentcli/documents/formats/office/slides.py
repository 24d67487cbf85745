"""Writes a slide of any format: its title, its shapes in the order in which they are seen, and its notes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.layout.tables.cells import plain_table

Span = tuple[float, float]
_DOWN, _ACROSS = 0, 1
_MOST_ARRANGED = 300  # shapes: a slide with more is a map or a plan
_SLACK = 0.1  # of its size, by which a box may reach over its neighbour
_FIGURE = re.compile(r"\W{0,3}\d[\d.,\s]*\S{0,3}")


@dataclass(frozen=True)
class Box:
    shape: Any
    left: float
    top: float
    width: float
    height: float
    line: str = ""
    """Its text, if that is one paragraph and all that it holds."""

    def span(self, direction: int, slack: float = 0) -> Span:
        start, size = (self.top, self.height) if direction == _DOWN else (self.left, self.width)
        return start + size * slack, start + size * (1 - slack)


def write_title(title: str, is_hidden: bool, builder: Builder) -> None:
    title = title.strip() or f"Slide {builder.page}"
    builder.heading(f"{title} (hidden slide)" if is_hidden else title, 1)


def write_notes(text: str, builder: Builder) -> None:
    if text.strip():
        builder.text(f"Speaker's notes: {text}")


def write_in_order(boxes: list[Box], builder: Builder, write_shape: Callable[[Any], None]) -> None:
    """A file has them in the order in which they were made."""
    rows = _bands(boxes, _DOWN)
    if len(boxes) > _MOST_ARRANGED:
        parts = [boxes]
    elif grid := _first_grid(rows):
        write_in_order(_joined(rows[: grid.start]), builder, write_shape)
        _write_grid(rows[grid], builder)
        write_in_order(_joined(rows[grid.stop :]), builder, write_shape)
        return
    else:
        parts = _parts(rows)

    if len(parts) > 1:
        for part in parts:
            write_in_order(part, builder, write_shape)
    else:
        for box in sorted(boxes, key=lambda box: (box.top, box.left)):
            write_shape(box.shape)


def _joined(bands: list[list[Box]]) -> list[Box]:
    return [box for band in bands for box in band]


def _bands(boxes: list[Box], direction: int) -> list[list[Box]]:
    """The rows or the columns that white space divides them into."""
    bands: list[list[Box]] = []
    end = 0.0
    for box in sorted(boxes, key=lambda box: box.span(direction, _SLACK)):
        start, stop = box.span(direction, _SLACK)
        if not bands or start > end:
            bands.append([])
            end = stop
        bands[-1].append(box)
        end = max(end, stop)
    return bands


def _gaps(bands: list[list[Box]], direction: int) -> list[float]:
    return [
        min(box.span(direction)[0] for box in after) - max(box.span(direction)[1] for box in before)
        for before, after in pairwise(bands)
    ]


def _parts(rows: list[list[Box]]) -> list[list[Box]]:
    """Cuts above and below what spans the columns, or else at the widest gap: what is near belongs together."""
    sections: list[list[Box]] = []
    for row in rows:
        if sections and len(_bands(sections[-1] + row, _ACROSS)) > 1:
            sections[-1] = sections[-1] + row
        else:
            sections.append(row)
    if len(sections) != 1:
        return sections

    columns = _bands(sections[0], _ACROSS)
    if len(rows) == 1:
        return columns
    if len(rows) > 2 and all(len(row) == len(columns) for row in rows) and len(rows) > len(columns):
        return rows  # a list, with something beside each item

    gaps = _gaps(rows, _DOWN)
    if max(_gaps(columns, _ACROSS)) >= max(gaps):
        return columns
    cut = gaps.index(max(gaps)) + 1
    return [_joined(rows[:cut]), _joined(rows[cut:])]


def _first_grid(rows: list[list[Box]]) -> slice | None:
    for start in range(len(rows) - 1):
        stop = start + 1
        while stop < len(rows) and _is_grid(rows[start : stop + 1]):
            stop += 1
        if stop > start + 1:
            return slice(start, stop)
    return None


def _is_grid(rows: list[list[Box]]) -> bool:
    """Single lines that stand in columns."""
    if not all(len(row) > 1 and all(box.line for box in row) for row in rows):
        return False
    columns = _bands(_joined(rows), _ACROSS)
    is_aligned = all(sum(box in column for box in row) < 2 for row in rows for column in columns)
    return is_aligned and len(columns) == max(map(len, rows))


def _write_grid(rows: list[list[Box]], builder: Builder) -> None:
    """A figure goes with its caption. Any other grid is given as it lies, since it can be read either way."""
    columns = _bands(_joined(rows), _ACROSS)
    lines = [[next((box.line for box in row if box in column), "") for column in columns] for row in rows]
    pairs = [pair for at in range(1, len(lines), 2) for pair in zip(lines[at - 1], lines[at], strict=True)]

    are_captioned = all(all(pair) and sum(bool(_FIGURE.fullmatch(text)) for text in pair) == 1 for pair in pairs)
    if are_captioned and len(lines) % 2 == 0:
        for pair in pairs:
            builder.text(" ".join(pair))
    else:
        builder.add(plain_table(lines, builder.page))
