"""A picture of a PDF page with a source's line highlighted."""

import io
import re
from pathlib import Path

import pypdfium2
from PIL import Image, ImageDraw, ImageOps

from agentcli.documents.formats.pdf import PDFIUM
from agentcli.documents.formats.pdf_runs import PageText
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.rows import Row
from agentcli.evidence.receipts import Source
from agentcli.text.words import words

_WIDTH = 1000
_HIGHLIGHT = (255, 214, 0, 90)


def page_picture(source: Source) -> bytes | None:
    """A PNG, or None if the file cannot be shown."""
    with PDFIUM:
        try:
            with pypdfium2.PdfDocument(Path(source.path)) as pdf:
                page = pdf[(source.page or 1) - 1]
                text = PageText(page)
                rows = _rows_quoted(rows_of(text.runs()), source)
                # Drawn in the frame that the rows are measured in: the whole sheet, with its text upright.
                page.set_cropbox(*page.get_mediabox())
                page.set_rotation(-90 * text.turn % 360)
                scale = _WIDTH / page.get_width()
                picture = page.render(scale=scale).to_pil().convert("RGB")
        except (OSError, pypdfium2.PdfiumError):
            return None
    pen = ImageDraw.Draw(picture, "RGBA")
    for row in rows:
        pen.rectangle(
            [value * scale for value in (row.left - 2, row.top - 1, row.right + 2, row.bottom + 1)], _HIGHLIGHT
        )
    if inked := ImageOps.invert(picture).getbbox():
        picture = picture.crop((0, max(inked[1] - 30, 0), picture.width, min(inked[3] + 30, picture.height)))
    saved = io.BytesIO()
    picture.quantize(48, Image.Quantize.FASTOCTREE).save(saved, "PNG", optimize=True)
    return saved.getvalue()


def _rows_quoted(rows: list[Row], source: Source) -> list[Row]:
    quoted = words(source.quote)
    triples = set(zip(quoted, quoted[1:], quoted[2:], strict=False))
    numbers = {found for mark in source.marks for found in re.findall(r"\d[\d,.]*\d|\d", mark)}

    def shared(row: Row) -> int:
        own = words(row.text)
        return len(triples & set(zip(own, own[1:], own[2:], strict=False)))

    holding = [row for row in rows if numbers & set(words(row.text))]
    if holding:
        return [max(holding, key=lambda row: (shared(row), len(set(quoted) & set(words(row.text)))))]
    best = max(range(len(rows)), key=lambda number: shared(rows[number]), default=0)
    return [row for row in rows[max(best - 3, 0) : best + 4] if shared(row) > 1]
