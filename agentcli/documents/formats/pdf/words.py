"""Reads a PDF page's words from PDFium, with their boxes, turned upright.

PDFium guesses where the spaces are. Here the characters' places correct it: a word with a gap inside is two, and a
raised character is a superscript, whether or not PDFium put a space before it.
"""

import ctypes
import itertools
import math
import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf.objects import address_of, handle, quick
from agentcli.documents.formats.symbols import shown_in
from agentcli.documents.layout.superscripts import raised

_WORD = re.compile(r"[^\s\x00\x02\ufffe]+[\x02\ufffe]?")
_LOST_SPACE = 0.13  # of the line's height, beyond the word's own spacing
_SLANT = math.radians(8)  # a scan's text layer may be a little askew
Box = tuple[float, float, float, float]
"""Left, right, top and bottom. There is one for each letter, so it is a bare tuple."""
ADDED = -1
"""The index of a word that is an annotation's, and no part of the page's text."""
_loose_box = quick(pdfium.FPDFText_GetLooseCharBox, ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_read_rect = struct.Struct("4f").unpack
_text_object = quick(pdfium.FPDFText_GetTextObject, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
_ARABIC = re.compile("[\u0621-\u06d3]{2}")
_SYMBOL = re.compile("[\uf020-\uf0ff¨ûüýþ]")
_TICKS = ("☐", "☑", "☒", "✓", "✗")
_WINGDINGS = re.compile(rb"(?i)wingdings\W?(2?)")


@dataclass(slots=True)
class Word:
    text: str
    start: int
    last: int
    """PDFium's indexes of its first character, and of the last one on its baseline."""
    left: float
    right: float
    top: float
    bottom: float
    is_aslant: bool = False
    """Whether it runs in another direction than the page's text."""
    fills_blank: bool = False
    """Whether it was written on a blank, or on a patch over other words."""


class PageWords:
    def __init__(self, page: Any, plain: set[tuple[str, int]] | None = None, turn: int | None = None) -> None:
        """`plain` is shared by a document's pages: the words, with their widths, in which there was nothing to mend.

        `turn` is given for a scan, whose print may run another way than a stamp on it.
        """
        self.page = page
        self._plain = set() if plain is None else plain
        self._rect, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._rect_address = ctypes.addressof(self._rect)
        self._font = ctypes.create_string_buffer(128)
        self.unmapped = 0.0
        """The share of its characters whose font does not say which letters they are."""
        self.load()

        angles = (self._angle(word.start()) for word in self._found[:: max(len(self._found) // 15, 1)])
        turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles if not _is_diagonal(angle))
        self.turn = max(turns, key=turns.__getitem__, default=0) if turn is None else turn
        left, bottom, right, top = self._bounds = page.get_mediabox()
        self.height = max(right - left if self.turn % 2 else top - bottom, 1)

    def load(self) -> None:
        self._holder = self.page.get_textpage()
        self._page = self._holder.raw
        self._address = address_of(self._page)
        self._text = self._characters()
        symbols = {found.start(): found.group() for found in self.find(_SYMBOL)}
        ticks = {index: _tick_or_same(symbol, self.font(index)) for index, symbol in symbols.items()}
        self.replace(self._unknown_letters() | ticks)

    def replace(self, characters: Mapping[int, str]) -> None:
        """Each with one other, so that the indexes stay PDFium's."""
        if characters:
            self._text = "".join(characters.get(index, old) for index, old in enumerate(self._text))
        self._found = list(_WORD.finditer(self._text))

    @property
    def sheet(self) -> Box:
        """The visible part of the page."""
        return self.upright(*self.page.get_bbox())

    @property
    def rotation(self) -> int:
        """The degrees by which a drawing of the page must be turned for its text to be upright."""
        return int(-90 * self.turn - self.page.get_rotation()) % 360

    def words(self) -> list[Word]:
        return [word for found in self._found for word in self._words(found.start(), found.end())]

    def find(self, pattern: str | re.Pattern[str]) -> Iterator[re.Match[str]]:
        return re.finditer(pattern, self._text)

    def character(self, index: int) -> str:
        return self._text[index]

    def indexes(self, word: Word) -> range:
        return range(word.start, min(word.start + len(word.text), len(self._text)))

    def object_at(self, index: int) -> int:
        """The address of the object that draws a character, or 0 for a space that PDFium put in."""
        return _text_object(self._address, index) or 0

    def is_invisible(self) -> bool:
        """Whether its text is not drawn, as in the layer that OCR programs lay over a scan."""
        middle = handle(self.object_at(self._found[len(self._found) // 2].start()))
        return bool(pdfium.FPDFTextObj_GetTextRenderMode(middle) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)

    def font(self, index: int) -> bytes:
        self._font.value = b""
        pdfium.FPDFText_GetFontInfo(self._page, index, self._font, len(self._font), None)
        return self._font.value

    def size(self, index: int) -> float:
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        return float(pdfium.FPDFText_GetFontSize(self._page, index) * math.hypot(self._matrix.c, self._matrix.d))

    def is_raised(self, index: int, base: int) -> bool:
        """Whether a character is a superscript to another. Boxes differ too much from font to font to tell."""
        size, base_size = self.size(index), self.size(base)
        rise = self.baseline(base) - self.baseline(index)
        least = 0.12 if size < 0.9 * base_size else 0.25
        return size < 1.02 * base_size and least < rise / (base_size or 1) < 0.8

    def follows_real_space(self, word: Word) -> bool:
        before = word.start - 1
        return before >= 0 and self._text[before].isspace() and not pdfium.FPDFText_IsGenerated(self._page, before)

    def _words(self, start: int, stop: int) -> list[Word]:
        text, first = self._text[start:stop], self.box(start)
        left, right, top, bottom = first
        if len(text) == 1:
            return [Word(text, start, start, left, right, top, bottom, self._is_aslant(start))]

        last = self.box(stop - 1)
        left, right = min(left, last[0]), max(right, last[1])
        whole = Word(text, start, stop - 1, left, right, top, bottom, abs(top - last[2]) > 1 and self._is_aslant(start))
        shape = (text, round((right - left) * 10))
        if whole.is_aslant or shape in self._plain:
            return [whole]
        words = self._by_characters(start, [first, *map(self.box, range(start + 1, stop - 1)), last])
        if words == [whole]:
            self._plain.add(shape)
        return words

    def _by_characters(self, start: int, boxes: list[Box]) -> list[Word]:
        if boxes[0][2:] != boxes[1][2:] and b"dings" in self.font(start) and b"dings" not in self.font(start + 1):
            # A bullet or an arrow, which such a font gives as a letter.
            return [self._word(start, boxes[:1]), self._word(start + 1, boxes[1:])]
        gaps = [after[0] - before[1] for before, after in itertools.pairwise(boxes)]
        least = _LOST_SPACE * (boxes[0][3] - boxes[0][2])
        if max(gaps) <= least:
            return [self._word(start, boxes)]
        least += max(sorted(gaps)[(len(gaps) - 1) // 2], 0)
        cuts = [n + 1 for n, gap in enumerate(gaps) if gap > least and _may_part(self._text[start + n : start + n + 2])]
        return [self._word(start + a, boxes[a:b]) for a, b in itertools.pairwise([0, *cuts, len(boxes)])]

    def _word(self, start: int, boxes: list[Box]) -> Word:
        text, last = self._text[start : start + len(boxes)], start + len(boxes) - 1
        if not text.isascii() and _ARABIC.search(text):
            text = _with_ligatures_in_order(text, boxes)
        lefts, rights, _, bottoms = zip(*boxes, strict=True)
        _, _, top, bottom = boxes[0]
        if max(bottoms) - min(bottoms) > 0.12 * (bottom - top):
            indexes = range(start, last + 1)
            base = max(indexes, key=lambda index: (self._text[index].isalnum(), round(self.size(index), 1)))
            high = [self.is_raised(index, base) for index in indexes]
            if any(high):
                text = _with_superscripts(text, high)
                last, (_, _, top, bottom) = base, boxes[base - start]
        return Word(text, start, last, min(lefts[0], lefts[-1]), max(rights[0], rights[-1]), top, bottom)

    def _characters(self) -> str:
        """One character for each of PDFium's indexes."""
        count = max(pdfium.FPDFText_CountChars(self._page), 0)
        buffer = (ctypes.c_ushort * (2 * count + 2))()
        written = pdfium.FPDFText_GetText(self._page, 0, count, buffer)
        text = bytes(buffer)[: max(2 * written - 2, 0)].decode("utf-16-le", errors="replace")
        if len(text) == count:
            return text
        return "".join(chr(min(pdfium.FPDFText_GetUnicode(self._page, n), 0x10FFFF)) for n in range(count))

    def _unknown_letters(self) -> dict[int, str]:
        """For a character with no known meaning, PDFium gives its code in the font, which is often a control code."""
        count = len(self._text)
        if len(re.findall(r"[\x01\x03-\x08\x0e-\x1f]", self._text)) < max(count / 50, 5):
            return {}
        unknown = [index for index in range(count) if pdfium.FPDFText_HasUnicodeMapError(self._page, index) == 1]
        self.unmapped = len(unknown) / count
        return dict.fromkeys(unknown, "\ufffd")

    def upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        """A box in PDF space as (left, right, top, bottom), with y growing down the text."""
        x0, y0, x1, y1 = self._bounds
        if self.turn == 0:
            return left - x0, right - x0, y1 - top, y1 - bottom
        if self.turn == 1:
            return y1 - top, y1 - bottom, x1 - right, x1 - left
        if self.turn == 2:
            return x1 - right, x1 - left, bottom - y0, top - y0
        return bottom - y0, top - y0, left - x0, right - x0

    def box(self, index: int) -> Box:
        _loose_box(self._address, index, self._rect_address)
        left, top, right, bottom = _read_rect(self._rect)
        return self.upright(left, bottom, right, top)

    def baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._page, index, x, y)
        return self.upright(x.value, y.value, x.value, y.value)[3]

    def _angle(self, index: int) -> float:
        """Clockwise. PDFium's own angle would take slanted letters for turned ones."""
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        angle = -math.atan2(self._matrix.b, self._matrix.a)
        mirrored = self._matrix.a * self._matrix.d < self._matrix.b * self._matrix.c
        return float(pdfium.FPDFText_GetCharAngle(self._page, index)) if mirrored else angle

    def _is_aslant(self, index: int) -> bool:
        return abs(math.remainder(self._angle(index) - self.turn * math.pi / 2, math.tau)) > _SLANT


def _is_diagonal(angle: float) -> bool:
    return abs(math.remainder(angle, math.pi / 2)) > _SLANT


def _may_part(pair: str) -> bool:
    """Only before a letter of an alphabet that has spaces. Digits are spaced out for many reasons."""
    return pair[1].isalpha() and max(pair) < "\u0590" and (pair[0].isalnum() or pair[0] in ".,;:)")


def _with_superscripts(text: str, high: list[bool]) -> str:
    groups = itertools.groupby(zip(text, high, strict=True), key=lambda pair: pair[1])
    parts = [("".join(character for character, _ in group), is_high) for is_high, group in groups]
    written = [raised(part) if is_high else part for part, is_high in parts]
    if written[0].startswith("^"):  # a note's own letter, before its first word
        written[0] += " "
    return "".join(written).strip()


def _with_ligatures_in_order(text: str, boxes: Sequence[object]) -> str:
    """PDFium turns right-to-left text round letter by letter, the letters of one glyph too. Those share a box."""
    glyphs = itertools.groupby(zip(text, boxes, strict=True), key=lambda pair: pair[1])
    return "".join(_in_order("".join(letter for letter, _ in group)) for _, group in glyphs)


def _tick_or_same(character: str, font: bytes) -> str:
    name = _WINGDINGS.search(font)
    shown = shown_in(f"wingdings {name[1].decode()}", character) if name else character
    return shown if shown in _TICKS else character


def _in_order(letters: str) -> str:
    """A ligature that the font gives as one character has been spelled out in the right order."""
    turned = letters[::-1]
    is_right = letters in _ligatures() and turned not in _ligatures()
    return turned if _ARABIC.match(letters) and not is_right else letters


@cache
def _ligatures() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB50, 0xFF00))
