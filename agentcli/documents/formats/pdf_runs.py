"""Reads a PDF page's text from PDFium as runs with their boxes, turned upright."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from typing import Any

import pypdfium2.raw as pdfium

from agentcli.documents.layout.blocks import SOFT_HYPHEN
from agentcli.documents.layout.rows import Run

_WORD = re.compile(r"[^\s\x00\x02\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"bold|black|heavy|demi|medi\b|medi(?:ital|um)|bx|-bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|-it\b|cmti|cmsl", re.IGNORECASE)
_COMPATIBILITY = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
_ACCENTS = {"´": "\u0301", "`": "\u0300", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303"}
_WIDE_GAP = 0.62  # of the line's height
Box = tuple[float, float, float, float]


class PageText:
    def __init__(self, page: Any) -> None:
        self._holder = page.get_textpage()
        self._page = self._holder.raw
        self._rect = pdfium.FS_RECTF()
        self._font = ctypes.create_string_buffer(128)
        self._text = self._characters()
        self._words = list(_WORD.finditer(self._text))
        turns = Counter(self._turn(word.start()) for word in self._words[:: max(len(self._words) // 15, 1)])
        self.turn = turns.most_common(1)[0][0] if turns else 0
        left, bottom, right, top = page.get_mediabox()
        self._bounds = (left, bottom, right, top)
        self.height = max(right - left if self.turn % 2 else top - bottom, 1)

    def close(self) -> None:
        self._holder.close()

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

    def runs(self) -> list[Run]:
        runs: list[Run] = []
        ends: list[list[int]] = []
        sideways: list[str] = []
        for word in self._words:
            first, last = self._box(word.start()), self._box(word.end() - 1)
            left, right, top, bottom = min(first[0], last[0]), max(first[1], last[1]), first[2], first[3]
            if abs(first[2] - last[2]) > 1 and self._turn(word.start()) != self.turn:
                sideways.append(word.group())
                continue
            run = runs[-1] if runs else None
            if run and min(run.bottom, bottom) - max(run.top, top) > 0.5 * min(run.bottom - run.top, bottom - top):
                gap = max(left - run.right, run.left - right)
                if gap < _WIDE_GAP * max(run.bottom - run.top, bottom - top):
                    run.text += f" {word.group()}"
                    run.left, run.right = min(run.left, left), max(run.right, right)
                    if bottom - top > 1.2 * (run.bottom - run.top) and len(word.group()) > 2:
                        run.top, run.bottom = top, bottom
                    ends[-1].append(word.start())
                    continue
            runs.append(Run(word.group(), left, right, top, max(bottom, top + 1)))
            ends.append([word.start()])
        for run, starts in zip(runs, ends, strict=True):
            self._style(run, starts)
        if sideways:
            runs.append(Run(" ".join(sideways), 0, 1, self.height, self.height + 1))
        for run in runs:
            run.text = _ordinary(run.text)
        return [run for run in runs if run.text]

    def _characters(self) -> str:
        """One character for each of PDFium's indexes."""
        count = max(pdfium.FPDFText_CountChars(self._page), 0)
        buffer = (ctypes.c_ushort * (2 * count + 2))()
        written = pdfium.FPDFText_GetText(self._page, 0, count, buffer)
        text = bytes(buffer)[: max(2 * written - 2, 0)].decode("utf-16-le", errors="replace")
        if len(text) == count:
            return text
        return "".join(chr(min(pdfium.FPDFText_GetUnicode(self._page, n), 0x10FFFF)) for n in range(count))

    def _box(self, index: int) -> Box:
        rect = self._rect
        pdfium.FPDFText_GetLooseCharBox(self._page, index, rect)
        return self.upright(rect.left, rect.bottom, rect.right, rect.top)

    def _turn(self, index: int) -> int:
        return int(round(pdfium.FPDFText_GetCharAngle(self._page, index) / (math.pi / 2)) % 4)

    def _style(self, run: Run, starts: list[int]) -> None:
        styles = []
        for index in {starts[0], starts[len(starts) // 2], starts[-1]}:
            self._font.value = b""
            pdfium.FPDFText_GetFontInfo(self._page, index, self._font, len(self._font), None)
            styles.append((bool(_BOLD.search(self._font.value)), bool(_ITALIC.search(self._font.value))))
        run.bold, run.italic = all(bold for bold, _ in styles), all(italic for _, italic in styles)
        matrix, middle = pdfium.FS_MATRIX(), starts[len(starts) // 2]
        pdfium.FPDFText_GetMatrix(self._page, middle, matrix)
        run.size = pdfium.FPDFText_GetFontSize(self._page, middle) * math.hypot(matrix.c, matrix.d) or run.height


def _ordinary(text: str) -> str:
    """Ligatures and presentation forms as ordinary letters, accents on their letters, and line-end hyphens marked."""
    if text.isascii() and text.isprintable():
        return text
    text = re.sub("[\x02\ufffe]$", SOFT_HYPHEN, text)
    text = re.sub("[\x02\ufffe] ?", "-", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _COMPATIBILITY.sub(lambda found: unicodedata.normalize("NFKC", found.group()), text)
    text = re.sub(r"(?<=[a-z])([´¨ˆ˜]) ?([aeioun])", lambda found: found[2] + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", text)).strip()
