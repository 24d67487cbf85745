"""A PDF page's words as a person sees them: without what is struck or covered, and with what was typed or ticked."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf.annotations import Annotations, read_annotations
from agentcli.documents.formats.pdf.objects import RECTANGLE, Edges, Graphic, PageObjects, count_segments, handle
from agentcli.documents.formats.pdf.overlays import Overlays, WordFinder
from agentcli.documents.formats.pdf.words import ADDED, Box, PageWords, Word

STRUCK = "\u200b"
"""It holds a struck letter's place, so that the line does not fall into columns."""
_GONE = "\0"
_LINE_HEIGHT = 13  # points, of typed text
_REACH = 20  # points, from a tick box to its label
_BLANK = r"_{3,}"
_SHORTEST_SIDE, _LONGEST_SIDE = 6, 20  # points
_MOST_SHAPES = 500  # a page with more has a chart's markers


class SeenWords(PageWords):
    has_struck_text = False

    @cached_property
    def objects(self) -> PageObjects:
        return PageObjects(self.page)

    @cached_property
    def annotations(self) -> Annotations:
        return read_annotations(self.page)

    def seen_words(self) -> list[Word]:
        words, finder, overlays = self._survey()
        covered = overlays.covered()
        blanks = list(self._stretches(covered))
        if covered and self._drop_wholly(covered):
            words, finder, overlays = self._survey()
            covered = overlays.covered()

        added = [word for text, edges in self.annotations.typed for word in _typed(text, self.upright(*edges))]
        filled = self._filled_blanks(finder, added)
        blanks += self._stretches(filled)

        boxes = [(mark, self.upright(*edges)) for mark, edges in self.annotations.boxes]
        boxes = boxes or self._drawn_boxes(finder)
        printed_boxes = {word.start for _, box in boxes for word in finder.within(box) if _is_printed_box(word)}
        added += [word for mark, box in boxes for word in _typed(mark, box)]

        struck = overlays.struck() - covered
        self.has_struck_text = bool(struck)
        if changes := dict.fromkeys(struck, STRUCK) | dict.fromkeys(covered | filled | printed_boxes, _GONE):
            self.replace(changes)
            words = self.words()
        return _in_place([*words, *added], blanks) if added or blanks else words

    def _survey(self) -> tuple[list[Word], WordFinder, Overlays]:
        words = self.words()
        finder = WordFinder(words)
        return words, finder, Overlays(self, finder, self.objects, self.annotations)

    def _drawn_boxes(self, finder: WordFinder) -> list[tuple[str, Box]]:
        """Those with a label beside them. Where none is ticked, they may be bullets or a chart's key."""
        boxes = [(mark, self.upright(*edges)) for mark, edges in _tick_boxes(self.objects.graphics)]
        boxes = [(mark, box) for mark, box in boxes if finder.within((box[0] - _REACH, box[1] + _REACH, *box[2:]))]
        return boxes if any(mark == "☒" for mark, _ in boxes) else []

    def _drop_wholly(self, covered: set[int]) -> bool:
        """Reads the page again without its wholly covered objects: PDFium takes a copy on top of one for a repeat."""
        seen = {self.object_at(index) for found in self.find(r"\S") if (index := found.start()) not in covered}
        hidden = set(map(self.object_at, covered)) - seen - {0}
        for address in hidden:
            pdfium.FPDFPageObj_SetIsActive(handle(address), False)
        if hidden:
            self.load()
        return bool(hidden)

    def _filled_blanks(self, finder: WordFinder, added: Sequence[Word]) -> set[int]:
        """The underscores that something is written on."""
        filled, added_finder = set[int](), WordFinder(added)
        for found in self.find(_BLANK):
            box = self._box_around(found.start(), found.end() - 1)
            words = [*finder.within(box), *added_finder.within(box)]
            if any(_lies_in(word, box) and "_" not in word.text for word in words):
                filled.update(range(*found.span()))
        return filled

    def _stretches(self, indexes: set[int]) -> Iterator[Box]:
        for _, group in itertools.groupby(enumerate(sorted(indexes)), key=lambda pair: pair[1] - pair[0]):
            stretch = [index for _, index in group]
            yield self._box_around(stretch[0], stretch[-1])

    def _box_around(self, first: int, last: int) -> Box:
        start, end = self.box(first), self.box(last)
        return min(start[0], end[0]), max(start[1], end[1]), start[2], start[3]


def _typed(text: str, box: Box) -> Iterator[Word]:
    """Each line is one word. Only its box is known, so the letters' size is that of ordinary type."""
    left, right, top, bottom = box
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    height = max(min((bottom - top) / max(len(lines), 1), _LINE_HEIGHT), 1)
    top += min((bottom - top - height * len(lines)) / 2, height / 2)
    for number, line in enumerate(lines):
        end = min(right, left + max(0.45 * len(line), 1) * height)
        yield Word(line, ADDED, ADDED, left, end, top + number * height, top + (number + 1) * height)


def _is_printed_box(word: Word) -> bool:
    return len(word.text) == 1 and (word.text in "☐□❏❑❒◻○◯" or "\uf020" <= word.text <= "\uf0ff")


def _lies_in(word: Word, box: Box) -> bool:
    return box[0] < (word.left + word.right) / 2 < box[1]


def _in_place(words: list[Word], blanks: Sequence[Box]) -> list[Word]:
    """What was written later comes last in the file. Each such word goes beside its nearest neighbour."""
    finder = WordFinder(words)
    for word in (word for box in blanks for word in finder.within(box) if _lies_in(word, box)):
        word.fills_blank = True

    places = {id(word): place for place, word in enumerate(words)}
    printed = [word for word in words if word.start != ADDED and not word.fills_blank]
    neighbours = WordFinder(printed)

    def position(word: Word) -> tuple[float, float]:
        if word.start != ADDED and not word.fills_blank:
            return places[id(word)], 0
        if line := neighbours.within((-1e9, 1e9, word.top, word.bottom)):
            nearest = min(line, key=lambda other: max(other.left - word.right, word.left - other.right))
            return places[id(nearest)], word.left - nearest.left
        return places[id(word)], 0

    return sorted(words, key=position)


def _tick_boxes(graphics: Sequence[Graphic]) -> list[tuple[str, Edges]]:
    """Those that are drawn, as in a form that was printed to PDF. Each as ☒ or ☐."""
    paths = [graphic for graphic in graphics if graphic.kind == pdfium.FPDF_PAGEOBJ_PATH]
    small = [path for path in paths if max(_sides(path.edges)) <= _LONGEST_SIDE]
    if len(small) > _MOST_SHAPES:
        return []

    marks, squares, others = [], [], []
    for path in small:
        segments, (width, height) = count_segments(path.address), _sides(path.edges)
        is_large = min(width, height) >= _SHORTEST_SIDE
        if is_large and segments < RECTANGLE:
            marks.append(path.edges)
        elif is_large and segments == RECTANGLE and abs(width - height) < 1:
            squares.append(path.edges)
        elif segments >= RECTANGLE:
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
