"""A picture of a PDF page, and where a source's words stand in it."""

import io
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import pypdfium2
from PIL import Image, ImageOps

from agentcli.documents.formats.pdf.runs import PageText
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.rows import Row, Run
from agentcli.evidence.receipts import Source
from agentcli.text.words import is_unspaced, words

_PDFIUM = threading.RLock()  # PDFium is not thread-safe, even across documents
_WIDTH = 1200
_MARGIN = 30
_NUMBER = re.compile(r"\d[\d,.]*\d|\d")


@dataclass(frozen=True)
class Box:
    """In the picture's pixels."""

    left: float
    top: float
    right: float
    bottom: float
    is_figure: bool = False
    """It is the cell that holds the cited figure, within a row."""


@dataclass(frozen=True)
class PagePicture:
    png: bytes
    rows: list[Row]
    scale: float
    cut: int
    """The blank pixels that were cut from the top."""

    def boxes(self, source: Source) -> Iterator[Box]:
        numbers = {found for mark in source.marks for found in _NUMBER.findall(mark)}
        for row in _rows_quoted(self.rows, source.quote, numbers):
            yield self._box(row)
            if len(row.runs) > 1:
                yield from (self._box(run) for run in row.runs if numbers.intersection(_NUMBER.findall(run.text)))

    def _box(self, part: Row | Run) -> Box:
        left, top, right, bottom = (
            self.scale * v for v in (part.left - 2, part.top - 1, part.right + 2, part.bottom + 1)
        )
        return Box(left, top - self.cut, right, bottom - self.cut, is_figure=isinstance(part, Run))


def page_picture(path: Path, number: int) -> PagePicture | None:
    """None if the file cannot be shown."""
    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(path) as pdf:
                page = pdf[number - 1]
                text = PageText(page)
                rows = rows_of(text.runs())
                # Drawn in the frame that the rows are measured in: the whole sheet, with its text upright.
                page.set_cropbox(*page.get_mediabox())
                page.set_rotation(-90 * text.turn % 360)
                scale = _WIDTH / page.get_width()
                picture = page.render(scale=scale).to_pil().convert("RGB")
        except (OSError, pypdfium2.PdfiumError):
            return None

    _, top, _, bottom = ImageOps.invert(picture).getbbox() or (0, 0, 0, picture.height)
    cut = max(top - _MARGIN, 0)
    picture = picture.crop((0, cut, picture.width, min(bottom + _MARGIN, picture.height)))
    saved = io.BytesIO()
    picture.quantize(48, Image.Quantize.FASTOCTREE).save(saved, "PNG", optimize=True)
    return PagePicture(saved.getvalue(), rows, scale, cut)


def _rows_quoted(rows: list[Row], quote: str, numbers: set[str]) -> list[Row]:
    """The row that has most of the quotation, among those with its figure, and the rows that it runs on to."""
    quoted = _units(quote)
    triples, running = _triples(quoted), " ".join(quoted)

    def shared(row: Row) -> int:
        return len(triples & _triples(_units(row.text)))

    def runs_on(row: Row) -> bool:
        own = _units(row.text)
        return bool(own) and (shared(row) > 0 or running.endswith(f" {own[0]}") or running.startswith(f"{own[-1]} "))

    holding = [place for place, row in enumerate(rows) if numbers.intersection(_NUMBER.findall(row.text))]
    fitting = holding or [place for place, row in enumerate(rows) if shared(row) or _units(row.text) == quoted]
    if not fitting:
        return []
    best = max(fitting, key=lambda place: (shared(rows[place]), len(set(quoted) & set(_units(rows[place].text)))))
    if len(rows[best].runs) > 2 and holding:  # a table's row
        return [rows[best]]
    return [*takewhile(runs_on, reversed(rows[:best])), rows[best], *takewhile(runs_on, rows[best + 1 :])]


def _units(text: str) -> list[str]:
    """Words, or characters in a script that leaves no spaces."""
    return [unit for word in words(text) for unit in (word if is_unspaced(word) else [word])]


def _triples(units: list[str]) -> set[tuple[str, str, str]]:
    return set(zip(units, units[1:], units[2:], strict=False))
