"""Lists what a PDF page has besides text: its images, and its drawn shapes by kind."""

import ctypes
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from agentcli.documents.pictures.regions import Box

ToFrame = Callable[[float, float, float, float], tuple[float, float, float, float]]
"""From left, bottom, right and top in PDF space to the frame of the page's text."""
Point = tuple[float, float]
Edges = tuple[float, float, float, float]
"""Left, bottom, right and top."""
_RECTANGLE = 5  # points
_POINTS_OF_A_PAGE = 600  # that are looked at. A page with more has a drawing, whatever they are.
_DEEPEST = 8
_STRAIGHT, _THIN, _LARGE = 0.5, 3, 25


def _unchecked(function: Any) -> Any:
    """A page may have an object for each letter, and checking the types of arguments takes longer than the call."""
    same = ctypes.cast(function, ctypes.PYFUNCTYPE(function.restype))
    same.argtypes = None  # type: ignore[assignment]
    return same


_page_object, _type = _unchecked(pdfium.FPDFPage_GetObject), _unchecked(pdfium.FPDFPageObj_GetType)
_bounds = _unchecked(pdfium.FPDFPageObj_GetBounds)


class Shapes:
    """Its boxes are in the frame of the page's text."""

    def __init__(self, page: Any, to_frame: ToFrame) -> None:
        self.images: list[tuple[Box, int]] = []
        """Each with the size of its data, which tells a repeated image from another in the same place."""
        self.rectangles: list[Box] = []
        """A table's shading, a frame, or a chart's bars."""
        self.free: list[Box] = []
        """Curves and slanted lines. A large one with many bends is listed several times."""
        self._thin: list[tuple[list[Edges], Any]] = []
        self._to_frame = to_frame
        self._points_left = _POINTS_OF_A_PAGE

        count = pdfium.FPDFPage_CountObjects(page.raw)
        self._read(list(map(_page_object, itertools.repeat(page.raw), range(count))), None, 0)

    def rules(self) -> list[Box]:
        """Level and plumb lines. They are many, and matter only on a page that has a figure."""
        return [self._box(edges, matrix) for lines, matrix in self._thin for edges in lines]

    def _read(self, objects: list[Any], matrix: Any, depth: int) -> None:
        """`matrix` places the objects of a form on the page."""
        kinds = list(map(_type, objects))

        def of_kind(kind: int) -> list[Any]:
            return list(itertools.compress(objects, map(kind.__eq__, kinds))) if kind in kinds else []

        self._read_paths(of_kind(pdfium.FPDF_PAGEOBJ_PATH), matrix)
        images = of_kind(pdfium.FPDF_PAGEOBJ_IMAGE)
        for item, edges in zip(images, _edges_of(images), strict=True):
            self.images.append((self._box(edges, matrix), pdfium.FPDFImageObj_GetImageDataRaw(item, None, 0)))

        for form in of_kind(pdfium.FPDF_PAGEOBJ_FORM) if depth < _DEEPEST else ():
            count = pdfium.FPDFFormObj_CountObjects(form)
            self._read(
                [pdfium.FPDFFormObj_GetObject(form, number) for number in range(count)],
                _matrix(form, matrix),
                depth + 1,
            )

    def _read_paths(self, paths: list[Any], matrix: Any) -> None:
        thin: list[Edges] = []
        least = _THIN / ((matrix and math.hypot(matrix.a, matrix.b)) or 1)
        for item, edges in zip(paths, _edges_of(paths), strict=True):
            left, bottom, right, top = edges
            if right - left < least or top - bottom < least:
                thin.append(edges)
            elif (count := pdfium.FPDFPath_CountSegments(item)) == _RECTANGLE:
                self.rectangles.append(self._box(edges, matrix))
            elif count > self._points_left:
                self._add_free(self._box(edges, matrix), count)
            else:
                self._points_left -= count
                self._read_outlines(item, count, _matrix(item, matrix))
        self._thin.append((thin, matrix))

    def _read_outlines(self, item: Any, count: int, matrix: Any) -> None:
        for outline in _outlines(item, count):
            points = [matrix.on_point(*point) for point in outline]
            xs, ys = zip(*points, strict=True)
            box = self._box((min(xs), min(ys), max(xs), max(ys)), None)

            steps = [(abs(x - a), abs(y - b)) for (x, y), (a, b) in itertools.pairwise(points)]
            bends = [step for step in steps if min(step) > _STRAIGHT]
            is_rounded_box = len(steps) > 5 and sum(map(sum, bends)) < sum(map(sum, steps)) / 4
            if bends and not is_rounded_box:
                self._add_free(box, len(bends))
            else:
                self.rectangles.append(box)

    def _add_free(self, box: Box, bends: int) -> None:
        self.free += [box] * (min(bends, 3) if min(box.width, box.height) > _LARGE else 1)

    def _box(self, edges: Edges, matrix: Any) -> Box:
        return Box(*self._to_frame(*(edges if matrix is None else matrix.on_rect(*edges))))


def _edges_of(objects: list[Any]) -> Iterator[Edges]:
    edges = (ctypes.c_float * 4)()
    places = [ctypes.byref(edges, 4 * number) for number in range(4)]
    for item in objects:
        _bounds(item, *places)
        yield edges[0], edges[1], edges[2], edges[3]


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


def _matrix(item: Any, outer: Any) -> Any:
    raw = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, raw)
    own = pypdfium2.PdfMatrix.from_raw(raw)
    return own if outer is None else own.multiply(outer)
