"""Finds where a PDF page has figures: images, drawn charts and diagrams, and the drawn parts of a scan."""

import ctypes
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf.objects import RECTANGLE, Edges, Graphic, count_segments, handle, matrix_of
from agentcli.documents.formats.pdf.runs import PageText
from agentcli.documents.layout.illustrations import NUMBER
from agentcli.documents.layout.regions import Area, Box, around, box_of, clusters
from agentcli.documents.layout.rows import Run

# As shares of the page's longer side, or of its area.
_GAP, _GAP_OF_BARS = 0.012, 0.09
_NARROWEST, _SMALLEST = 0.04, 0.012
_WHOLE_PAGE = 0.7
_PROSE = 0.3  # of an area that words cover
_FEWEST_SHAPES = 3
_MOST_SHAPES = 2000
_MOST_BOXES = 40
_STUB, _SMALLEST_BOX, _THICKER_THAN_A_ROW = 6, 16, 18  # points
_LITTLE_TEXT = 700  # characters
_MANY_NUMBERS = 6
ToFrame = Callable[[float, float, float, float], tuple[float, float, float, float]]
"""From left, bottom, right and top in PDF space to the frame of the page's text."""
Point = tuple[float, float]
_POINTS_OF_A_PAGE = 600  # that are looked at. A page with more has a drawing, whatever they are.
_STRAIGHT, _THIN, _LARGE = 0.5, 3, 25


class _Shapes:
    """What a page has besides text: its images, and its drawn shapes by kind."""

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
        elif (count := count_segments(path.address)) == RECTANGLE:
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


def find_figures(text: PageText, runs: Sequence[Run]) -> list[Area]:
    """On a page with a text layer."""
    sheet = Box(*text.sheet)
    shapes = _Shapes(text.objects.graphics, text.upright)
    images = [(box.within(sheet), size) for box, size in shapes.images if box.touches(sheet)]
    found = [area for area in (*_images(images, sheet), *_drawings(shapes, sheet)) if _is_large(area.box, sheet)]
    backdrops = [area for area in found if area.is_image and area.box.area > _WHOLE_PAGE * sheet.area]
    found = [area for area in found if area not in backdrops and _share_covered(area.box, runs) < _PROSE]

    # Drawing the page is slow, so it is done only where a chart under the text could pass for a table.
    if backdrops and sum(bool(NUMBER.fullmatch(run.text)) for run in runs) >= _MANY_NUMBERS:
        return [*found, *(Area(area.box, backdrops[0].identity) for area in find_in_scan(text, runs))]
    return [*found, *backdrops] if sum(len(run.text) for run in runs) < _LITTLE_TEXT else found


def find_in_scan(text: PageText, runs: Sequence[Run]) -> list[Area]:
    from agentcli.documents.formats.pdf.ink import inked_areas

    sheet = Box(*text.sheet)
    inked = inked_areas(text.page, text.rotation, sheet, [box_of(run) for run in runs])
    groups = clusters(inked, _GAP_OF_BARS * max(sheet.width, sheet.height))
    return [Area(box) for box in map(around, groups) if _is_large(box, sheet)]


def _images(images: Sequence[tuple[Box, int]], sheet: Box) -> Iterator[Area]:
    """One picture is often stored in strips. A background does not join those that lie on it."""
    sizes = dict(images)
    small = [box for box in sizes if box.area <= _WHOLE_PAGE * sheet.area]
    yield from (Area(box, size, is_image=True) for box, size in sizes.items() if box.area > _WHOLE_PAGE * sheet.area)
    for group in clusters(small, _GAP * max(sheet.width, sheet.height)):
        yield Area(around(group), sum(sizes[box] for box in group), is_image=True)


def _drawings(shapes: _Shapes, sheet: Box) -> Iterator[Area]:
    """Rules and shading alone are a table. A figure has bars, curves, slanted lines, or boxes joined by lines."""
    turned = [Box(-box.bottom, -box.top, box.left, box.right) for box in shapes.rectangles]
    standing = [Box(box.top, box.bottom, -box.right, -box.left) for box in _bar_charts(turned)]
    charts = [*_bar_charts(shapes.rectangles), *standing, *_joined_boxes(shapes)]
    free = [box for box in shapes.free[:_MOST_SHAPES] if box.area < _WHOLE_PAGE * sheet.area]
    drawn = [box.within(sheet) for box in (*free, *charts * _FEWEST_SHAPES) if box.touches(sheet)]
    if len(drawn) < _FEWEST_SHAPES:
        return

    # Axes, frames and boxes hold a figure together. What spans the page is its background, or a header's rule.
    upright = (box.within(sheet) for box in (*shapes.rectangles, *shapes.rules())[:_MOST_SHAPES] if box.touches(sheet))
    others = [box for box in upright if box.width < 0.9 * sheet.width and box.area < 0.4 * sheet.area]
    telling, gap = set(drawn), _GAP * max(sheet.width, sheet.height)
    groups = clusters([*drawn, *others], gap)
    frames = [around(group) for group in groups if telling.isdisjoint(group)]
    for group in groups:
        own = [box for box in group if box in telling]
        if len(own) >= _FEWEST_SHAPES and _is_large(core := around(own), sheet):
            parts = [box for box in group if box.touches(core.grown(gap / 2))]
            axes = [box for box in frames if core.within(box) == core and box.area < 0.5 * sheet.area]
            yield Area(around([*parts, *axes]), hash(frozenset(parts)))


def _joined_boxes(shapes: _Shapes) -> list[Box]:
    """The space of an organisation chart or the like: boxes that stand apart, with lines that lead from them."""
    boxes = {box for box in shapes.rectangles if min(box.width, box.height) > _SMALLEST_BOX}
    if not _FEWEST_SHAPES <= len(boxes) <= _MOST_BOXES:
        return []

    def is_beside(box: Box, other: Box) -> bool:
        return box.grown(2).touches(other) and box.within(other).area < min(box.area, other.area) / 2

    def leads_from(line: Box, box: Box) -> bool:
        shared = line.within(box.grown(2))
        if not 0 <= min(shared.width, shared.height) <= max(shared.width, shared.height) < _STUB:
            return False
        return box.left + _STUB < line.left < box.right - _STUB or box.top + _STUB < line.top < box.bottom - _STUB

    apart = [box for box in boxes if not any(is_beside(box, other) for other in boxes)]
    lines = [line for line in shapes.rules()[:_MOST_SHAPES] if max(line.width, line.height) > _STUB] if apart else []
    joined = [box for box in apart if any(leads_from(line, box) for line in lines)]
    return [around(joined)] if len(joined) >= _FEWEST_SHAPES else []


def _bar_charts(rectangles: Sequence[Box]) -> Iterator[Box]:
    """The space of each set of bars that start from one line on the left, equally thick and of different lengths."""
    sets: dict[tuple[int, int], dict[int, Box]] = defaultdict(dict)
    for box in rectangles:
        left, _, top, bottom = box
        sets[round(left), round(bottom - top)][round(top)] = box

    for (_, thickness), by_place in sets.items():
        steps = [after - before for before, after in itertools.pairwise(sorted(by_place))]
        if not steps or min(steps) < thickness - 1 or max(steps) > 12 * thickness:
            continue

        is_pair = len(steps) == 1 and 1.1 * thickness < steps[0] < 4 * thickness and thickness > _THICKER_THAN_A_ROW
        needed = max(0.6 * len(by_place), 2 if is_pair else 3)
        if _count_lengths(by_place.values()) >= needed:
            bars = [_stacked(box, sets) for box in by_place.values()]
            if _count_lengths(bars) >= needed:
                yield around(bars)


def _count_lengths(bars: Iterable[Box]) -> int:
    return len({round(bar.width) for bar in bars})


def _stacked(bar: Box, sets: Mapping[tuple[int, int], Mapping[int, Box]]) -> Box:
    """With all that goes on from its end. The shaded cells of a table's rows then come out equally long."""
    while True:
        starts = (sets.get((round(bar.right) + slip, round(bar.height)), {}) for slip in (0, 1, -1))
        following = (box for own in starts if (box := own.get(round(bar.top))) and box.right > bar.right)
        if (box := next(following, None)) is None:
            return bar
        bar = bar._replace(right=box.right)


def _is_large(box: Box, sheet: Box) -> bool:
    is_thick = min(box.width, box.height) > _NARROWEST * max(sheet.width, sheet.height)
    return is_thick and box.area > _SMALLEST * sheet.area


def _share_covered(box: Box, runs: Sequence[Run]) -> float:
    return sum(box_of(run).within(box).area for run in runs) / box.area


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
