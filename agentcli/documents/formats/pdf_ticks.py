"""Finds the tick boxes that are drawn on a PDF page, as in a form that was printed to PDF."""

from collections.abc import Sequence

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf_objects import Edges, Graphic, count_segments

_SHORTEST_SIDE, _LONGEST_SIDE = 6, 20  # points
_RECTANGLE = 5  # segments; a tick or a cross has fewer
_MOST_SHAPES = 500  # a page with more has a chart's markers


def drawn_boxes(graphics: Sequence[Graphic]) -> list[tuple[str, Edges]]:
    """Each as ☒ or ☐."""
    small = [graphic for graphic in graphics if graphic.kind == pdfium.FPDF_PAGEOBJ_PATH and _is_small(graphic.edges)]
    if len(small) > _MOST_SHAPES:
        return []

    marks = [path.edges for path in small if count_segments(path.address) < _RECTANGLE]
    squares = [path.edges for path in small if count_segments(path.address) == _RECTANGLE and _is_square(path.edges)]
    boxes: list[tuple[str, Edges]] = []
    for square in squares if marks else ():
        if not any(_is_centred_in(square, other) for _, other in boxes):  # its fill and its frame are two shapes
            boxes.append(("☒" if any(_is_centred_in(mark, square) for mark in marks) else "☐", square))
    return boxes


def _is_small(edges: Edges) -> bool:
    left, bottom, right, top = edges
    return _SHORTEST_SIDE <= right - left <= _LONGEST_SIDE and _SHORTEST_SIDE <= top - bottom <= _LONGEST_SIDE


def _is_square(edges: Edges) -> bool:
    left, bottom, right, top = edges
    return abs((right - left) - (top - bottom)) < 1


def _is_centred_in(inner: Edges, outer: Edges) -> bool:
    return outer[0] < (inner[0] + inner[2]) / 2 < outer[2] and outer[1] < (inner[1] + inner[3]) / 2 < outer[3]
