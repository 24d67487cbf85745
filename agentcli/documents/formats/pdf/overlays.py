"""Finds the characters of a PDF page that are struck out, or hidden under something drawn later."""

import bisect
import ctypes
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf.annotations import Annotations
from agentcli.documents.formats.pdf.objects import Edges, Graphic, PageObjects, count_segments, handle
from agentcli.documents.formats.pdf.words import Box, PageWords, Word

_THICKEST_STROKE = 4.5  # points; a double line counts as one
_SHORTEST_STROKE = 2.5
_STRIKE_HEIGHTS = (0.17, 0.48)  # above the baseline, in ems: an underline is lower, and a bar over letters is higher
_MOST_SEGMENTS = 20  # of a patch: a box, perhaps with round corners
_MOST_PATCH_PIXELS = 500_000
_SCALE, _MOST_PIXELS = 2, 4_000_000
_NOISE = 12  # shades


class WordFinder:
    def __init__(self, words: Iterable[Word]) -> None:
        level = [(word.top + word.bottom, place, word) for place, word in enumerate(words) if not word.is_aslant]
        level.sort()
        self._words = [word for _, _, word in level]
        self._middles = [twice / 2 for twice, _, _ in level]

    def within(self, box: Box, reach: float = 0) -> list[Word]:
        """The words that reach into the box, and whose middle is no further than `reach` above or below it."""
        left, right, top, bottom = box
        start, stop = bisect.bisect_left(self._middles, top - reach), bisect.bisect(self._middles, bottom + reach)
        return [word for word in self._words[start:stop] if word.left < right and word.right > left]


class Overlays:
    """Characters are given by PDFium's indexes."""

    def __init__(self, text: PageWords, words: WordFinder, objects: PageObjects, added: Annotations) -> None:
        self._page, self._text, self._words, self._objects, self._added = text.page, text, words, objects, added
        self._graphics = [(text.upright(*graphic.edges), graphic) for graphic in objects.graphics]

    def struck(self) -> set[int]:
        found = self._under(self._added.struck)
        for edges in self._added.strokes:
            found.update(self._struck_by(self._text.upright(*edges)))

        for box, graphic in self._graphics:
            left, right, top, bottom = box
            is_stroke = bottom - top < _THICKEST_STROKE and right - left > max(_SHORTEST_STROKE, 1.5 * (bottom - top))
            if is_stroke and (characters := self._struck_by(box)) and _is_inked(graphic):
                found.update(characters)
        return found

    def covered(self) -> set[int]:
        """Places only give suspects, as a shape may be clipped or clear. Drawing the page settles it."""
        suspects = self._under(self._added.patches)
        for box, graphic in self._graphics:
            left, right, top, bottom = box
            if bottom - top < _THICKEST_STROKE or right - left < _SHORTEST_STROKE or graphic.order == 0:
                continue
            earlier = [word for word in self._words.within(box) if self._order(word) < graphic.order]
            if earlier and _is_patch(graphic, self._page):
                suspects.update(self._characters_in(box, earlier))
        return self._leaving_no_mark(suspects) if suspects else set()

    @cached_property
    def _orders(self) -> dict[int, int]:
        last = self._objects.graphics[-1].order
        return dict(zip(self._objects.addresses, range(last), strict=False))

    def _order(self, word: Word) -> float:
        return self._orders.get(self._text.object_at(word.start), math.inf)

    def _under(self, annotations: Iterable[Edges]) -> set[int]:
        boxes = (self._text.upright(*edges) for edges in annotations)
        return {index for box in boxes for index in self._characters_in(box, self._words.within(box))}

    def _characters_in(self, box: Box, words: Iterable[Word]) -> Iterator[int]:
        for word in words:
            for index in self._text.indexes(word):
                left, right, _, _ = self._text.box(index)
                if box[0] <= (left + right) / 2 <= box[1]:
                    yield index

    def _struck_by(self, box: Box) -> list[int]:
        """A stroke runs through letters and ends with them. A chart's grid line or a table's rule goes on."""
        left, right, top, bottom = box
        level = (top + bottom) / 2
        crossed = [
            word
            for word in self._words.within((left, right, level, level), reach=6)
            if abs((word.top + word.bottom) / 2 - level) < 0.3 * (word.bottom - word.top)
            and bottom - top < word.bottom - word.top
            and _STRIKE_HEIGHTS[0] < self._height_in_ems(level, word) < _STRIKE_HEIGHTS[1]
        ]
        characters = list(self._characters_in(box, crossed))
        letters = "".join(filter(str.isalnum, map(self._text.character, characters)))
        if not letters or (len(letters) == 1 and letters.isupper()):  # TeX draws € and ¥ as a letter with bars
            return []

        boxes = [self._text.box(index) for index in characters]
        slack = 0.6 * (crossed[0].bottom - crossed[0].top)
        ends_with_them = min(box[0] for box in boxes) - left < slack and right - max(box[1] for box in boxes) < slack
        is_filled = sum(box[1] - box[0] for box in boxes) > min(0.6 * (right - left), right - left - slack)
        return characters if ends_with_them and is_filled else []

    def _height_in_ems(self, level: float, word: Word) -> float:
        return (self._text.baseline(word.last) - level) / (self._text.size(word.last) or word.bottom - word.top)

    def _leaving_no_mark(self, suspects: Collection[int]) -> set[int]:
        """Those whose place looks the same when they are drawn brightly as when they are left out."""
        from PIL import ImageChops

        boxes = {index: self._text.box(index) for index in suspects}
        lefts, rights, tops, bottoms = zip(*boxes.values(), strict=True)
        area = (min(lefts), max(rights), min(tops), max(bottoms))
        scale = min(_SCALE, math.sqrt(_MOST_PIXELS / max((area[1] - area[0]) * (area[3] - area[2]), 1)))

        holders = [handle(address) for address in set(map(self._text.object_at, suspects)) if address]
        with _bright(holders):
            drawn = self._picture(area, scale)
        with _left_out(holders):
            changes = ImageChops.difference(drawn, self._picture(area, scale))
        changes = changes.point(lambda shade: shade if shade > _NOISE else 0)

        def has_mark(box: Box) -> bool:
            left, right, top, bottom = box
            x, y = 0.15 * (right - left), 0.12 * (bottom - top)  # not the edges of its neighbours
            inner = (left + x - area[0], top + y - area[2], right - x - area[0], bottom - y - area[2])
            x0, y0, x1, y1 = (round(edge * scale) for edge in inner)
            return x1 <= x0 or y1 <= y0 or changes.crop((x0, y0, x1, y1)).getbbox() is not None

        return {index for index, box in boxes.items() if not has_mark(box)}

    def _picture(self, area: Box, scale: float) -> Any:
        left, right, top, bottom = self._text.sheet
        size = [math.ceil(scale * side) + 1 for side in (area[1] - area[0], area[3] - area[2])]
        place = [round(scale * length) for length in (left - area[0], top - area[2], right - left, bottom - top)]

        bitmap = pypdfium2.PdfBitmap.new_native(*size, pdfium.FPDFBitmap_BGRx)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        pdfium.FPDF_RenderPageBitmap(bitmap, self._page, *place, self._text.rotation // 90, pdfium.FPDF_ANNOT)
        return bitmap.to_pil().convert("RGB")


def _colour(read: Any, holder: Any) -> list[int]:
    parts = [ctypes.c_uint() for _ in range(4)]
    read(holder, *parts)
    return [part.value for part in parts]


def _paint(graphic: Graphic) -> tuple[bool, bool]:
    """Whether a path is filled, and whether it is stroked."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(handle(graphic.address), fill, stroke)
    return bool(fill.value), bool(stroke.value)


def _is_inked(graphic: Graphic) -> bool:
    is_filled, is_stroked = _paint(graphic)
    read = pdfium.FPDFPageObj_GetStrokeColor if is_stroked else pdfium.FPDFPageObj_GetFillColor
    *shades, opacity = _colour(read, handle(graphic.address))
    return (is_filled or is_stroked) and opacity > 128 and min(shades) < 200


def _is_patch(graphic: Graphic, page: Any) -> bool:
    """An image counts only if it is blank: one that shows something may show the very words that lie under it."""
    holder = handle(graphic.address)
    if graphic.kind == pdfium.FPDF_PAGEOBJ_PATH:
        is_plain = count_segments(graphic.address) <= _MOST_SEGMENTS
        return is_plain and _paint(graphic)[0] and not pdfium.FPDFPageObj_HasTransparency(holder)

    if graphic.kind == pdfium.FPDF_PAGEOBJ_IMAGE:
        with suppress(pypdfium2.PdfiumError):
            image = pypdfium2.PdfObject(holder, page=page, pdf=page.pdf)
            if math.prod(image.get_px_size()) <= _MOST_PATCH_PIXELS:
                darkest, lightest = image.get_bitmap(render=True).to_pil().convert("LA").getextrema()[0]
                return bool(lightest - darkest <= _NOISE)
    return False


@contextmanager
def _bright(holders: Sequence[Any]) -> Iterator[None]:
    """Invisible text too, as it may stand for the print of a scan."""
    modes = [pdfium.FPDFTextObj_GetTextRenderMode(holder) for holder in holders]
    colours = [_colour(pdfium.FPDFPageObj_GetFillColor, holder) for holder in holders]
    for holder in holders:
        pdfium.FPDFTextObj_SetTextRenderMode(holder, pdfium.FPDF_TEXTRENDERMODE_FILL)
        pdfium.FPDFPageObj_SetFillColor(holder, 255, 0, 254, 255)
    yield
    for holder, mode, colour in zip(holders, modes, colours, strict=True):
        pdfium.FPDFTextObj_SetTextRenderMode(holder, mode)
        pdfium.FPDFPageObj_SetFillColor(holder, *colour)


@contextmanager
def _left_out(holders: Sequence[Any]) -> Iterator[None]:
    for holder in holders:
        pdfium.FPDFPageObj_SetIsActive(holder, False)
    yield
    for holder in holders:
        pdfium.FPDFPageObj_SetIsActive(holder, True)
