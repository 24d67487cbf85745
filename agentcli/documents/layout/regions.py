"""Areas of a page, and how near ones make up one figure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agentcli.documents.layout.rows import Run

Cell = tuple[int, int]


class Box(NamedTuple):
    """In the frame of the page's text: `top` grows down the page."""

    left: float
    right: float
    top: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.right + margin, self.top - margin, self.bottom + margin)

    def moved(self, right: float, down: float) -> "Box":
        return Box(self.left + right, self.right + right, self.top + down, self.bottom + down)

    def within(self, other: "Box") -> "Box":
        """The part that lies in the other. It has no area if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, min(self.right, other.right), top, min(self.bottom, other.bottom))

    def touches(self, other: "Box") -> bool:
        shared = self.within(other)
        return shared.width >= 0 and shared.height >= 0


@dataclass(frozen=True)
class Area:
    box: Box
    identity: int | None = None
    """The same where the same thing is drawn again, as a logo or a background is."""
    is_image: bool = False
    """It holds its own labels, so the words around it are no part of it."""


def box_of(run: Run) -> Box:
    return Box(run.left, run.right, run.top, run.bottom)


def around(boxes: Iterable[Box]) -> Box:
    lefts, rights, tops, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), max(rights), min(tops), max(bottoms))


def clusters(boxes: Sequence[Box], gap: float) -> list[list[Box]]:
    """Boxes that are about `gap` apart, or nearer, come together. A grid keeps the work linear in their number."""
    starting: dict[Cell, list[Box]] = {}
    spans = set()
    for box in boxes:
        left, right, top, bottom = (int(edge // gap) for edge in box)
        starting.setdefault((left, top), []).append(box)
        spans.add((left, right, top, bottom))

    cells = {(x, y) for left, right, top, low in spans for x in range(left, right + 1) for y in range(top, low + 1)}
    return [[box for cell in group for box in starting.get(cell, ())] for group in connected(cells)]


def connected(cells: set[Cell]) -> Iterator[list[Cell]]:
    left = set(cells)
    for first in sorted(cells):
        if first not in left:
            continue
        left.remove(first)
        group = [first]
        for x, y in group:  # which grows as it is walked
            neighbours = left & {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
            left -= neighbours
            group += neighbours
        yield group
