"""Finds the tick boxes that are drawn on a PDF page, as in a form that was printed to PDF."""

from collections.abc import Sequence

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf_objects import Edges, Graphic, count_segments

_SHORTEST_SIDE, _LONGEST_SIDE = 6, 20  # points
_RECTANGLE = 5  # segments; a tick or a cross has fewer
_MOST_SHAPES = 500  # a page with more has a chart's markers


def drawn_boxes(graphics: Sequence[Graphic]) -> list[tuple[str, Edges]]:
    """Each as ☒ or ☐."""
    paths = [graphic for graphic in graphics if graphic.kind == pdfium.FPDF_PAGEOBJ_PATH]
    small = [path for path in paths if max(_sides(path.edges)) <= _LONGEST_SIDE]
    if len(small) > _MOST_SHAPES:
        return []

    marks, squares, others = [], [], []
    for path in small:
        segments, (width, height) = count_segments(path.address), _sides(path.edges)
        is_large = min(width, height) >= _SHORTEST_SIDE
        if is_large and segments < _RECTANGLE:
            marks.append(path.edges)
        elif is_large and segments == _RECTANGLE and abs(width - height) < 1:
            squares.append(path.edges)
        elif segments >= _RECTANGLE:
            others.append(path.edges)

    boxes: list[tuple[str, Edges]] = []
    for square in squares if marks else ():
        is_icon = any(_is_centred_in(shape, square) for shape in others)
        is_listed = any(_is_centred_in(square, other) for _, other in boxes)  # its fill and its frame are two shapes
        if not is_icon and not is_listed:
            boxes.append(("☒" if any(_is_centred_in(mark, square) for mark in marks) else "☐", square))
    return boxes


def _sides(edges: Edges) -> tuple[float, float]:
    left, bottom, right, top = edges
    return right - left, top - bottom


def _is_centred_in(inner: Edges, outer: Edges) -> bool:
    return outer[0] < (inner[0] + inner[2]) / 2 < outer[2] and outer[1] < (inner[1] + inner[3]) / 2 < outer[3]
