"""Lists what a PDF page has besides text: its images, and its drawn shapes by kind."""

import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf_objects import Edges, Graphic, count_segments, handle, matrix_of
from agentcli.documents.pictures.regions import Box

ToFrame = Callable[[float, float, float, float], tuple[float, float, float, float]]
"""From left, bottom, right and top in PDF space to the frame of the page's text."""
Point = tuple[float, float]
_RECTANGLE = 5  # points
_POINTS_OF_A_PAGE = 600  # that are looked at. A page with more has a drawing, whatever they are.
_STRAIGHT, _THIN, _LARGE = 0.5, 3, 25


class Shapes:
    """Its boxes are in the frame of the page's text."""

    def __init__(self, graphics: Iterable[Graphic], to_frame: ToFrame) -> None:
        self.images: list[tuple[Box, int]] = []
        """Each with the size of its data, which tells a repeated image from another in the same place."""
        self.rectangles: list[Box] = []
        """A table's shading, a frame, or a chart's bars."""
        self.free: list[Box] = []
        """Curves and slanted lines. A large one with many bends is listed several times."""
        self._thin: list[Edges] = []
        self._to_frame = to_frame
        self._points_left = _POINTS_OF_A_PAGE

        for graphic in graphics:
            if graphic.kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._read_path(graphic)
            elif graphic.kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                size = pdfium.FPDFImageObj_GetImageDataRaw(handle(graphic.address), None, 0)
                self.images.append((self._box(graphic.edges), size))

    def rules(self) -> list[Box]:
        """Level and plumb lines. They are many, and matter only on a page that has a figure."""
        return list(map(self._box, self._thin))

    def _read_path(self, path: Graphic) -> None:
        left, bottom, right, top = path.edges
        if right - left < _THIN or top - bottom < _THIN:
            self._thin.append(path.edges)
        elif (count := count_segments(path.address)) == _RECTANGLE:
            self.rectangles.append(self._box(path.edges))
        elif count > self._points_left:
            self._add_free(self._box(path.edges), count)
        else:
            self._points_left -= count
            self._read_outlines(handle(path.address), count, matrix_of(path.address, path.outer))

    def _read_outlines(self, item: Any, count: int, matrix: Any) -> None:
        for outline in _outlines(item, count):
            points = [matrix.on_point(*point) for point in outline]
            xs, ys = zip(*points, strict=True)
            box = self._box((min(xs), min(ys), max(xs), max(ys)))

            steps = [(abs(x - a), abs(y - b)) for (x, y), (a, b) in itertools.pairwise(points)]
            bends = [step for step in steps if min(step) > _STRAIGHT]
            is_rounded_box = len(steps) > 5 and sum(map(sum, bends)) < sum(map(sum, steps)) / 4
            if bends and not is_rounded_box:
                self._add_free(box, len(bends))
            else:
                self.rectangles.append(box)

    def _add_free(self, box: Box, bends: int) -> None:
        self.free += [box] * (min(bends, 3) if min(box.width, box.height) > _LARGE else 1)

    def _box(self, edges: Edges) -> Box:
        return Box(*self._to_frame(*edges))


def _outlines(item: Any, count: int) -> Iterator[list[Point]]:
    """The points of each part of a path. Some programs draw all the bars of a series as one."""
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[Point] = []
    for number in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(item, number)
        if points and pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            yield points
            points = []
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value))
    if points:
        yield points
