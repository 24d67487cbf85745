"""Tells which pages of a PDF are scans, and gives OCR their pictures."""

import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from agentcli.documents.formats import ocr
from agentcli.documents.formats.pdf.runs import PageText
from agentcli.documents.layout.rows import Run
from agentcli.processes import begin_step

FEW_CHARACTERS = 20
_FULL_PAGE = 1500  # characters
_GARBLED = 0.3  # with this share of unknown characters, a page is read as a picture
_MARGIN = 0.1  # of the page's height
_FEW_SHAPES = 20  # a stamp's frame, or a signature
_OUTLINED_LETTERS = 100  # shapes, on a page without text
_PIXELS, _LONGEST_SIDE = 3_700_000, 12_000  # a sheet of A4 at about 200 dots an inch
_THUMBNAIL = 700  # pixels
_INK = 50  # shades of grey from the paper's
_PAPER = 0.75  # of a scan is blank


def is_garbled(text: PageText) -> bool:
    return text.unmapped > _GARBLED


def is_scan(text: PageText, runs: list[Run]) -> bool:
    """Whether the page shows print that its text layer lacks. That layer may hold a stamp or typed entries."""
    characters = sum(len(run.text) for run in runs)
    if is_garbled(text):
        return True
    if characters > _FULL_PAGE:
        return False

    page, graphics = text.page, text.objects.graphics
    images = [graphic.edges for graphic in graphics if graphic.kind == pdfium.FPDF_PAGEOBJ_IMAGE]
    if characters < FEW_CHARACTERS:
        return bool(images) or len(graphics) > _OUTLINED_LETTERS
    if sum((right - left) * (top - bottom) for left, bottom, right, top in images) < 0.5 * math.prod(page.get_size()):
        return False

    body = [run for run in runs if run.bottom / text.height > _MARGIN and run.top / text.height < 1 - _MARGIN]
    if sum(len(run.text) for run in body) < FEW_CHARACTERS:
        return True

    is_designed = len(graphics) - len(images) > _FEW_SHAPES
    return not is_designed and not text.is_invisible() and _has_other_print(text, runs)


def read_scan(path: Path, password: str | None, number: int, threads: int) -> ocr.Scan:
    """A job for a worker. The runs are placed on the visible part of the page."""
    begin_step(number)
    with closing(pypdfium2.PdfDocument(path, password=password)) as pdf:
        page = pdf[number - 1]
        width, height = page.get_size()
        scale = min(math.sqrt(_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        scan = ocr.read_picture(page.render(scale=scale).to_pil(), scale, threads)
        return replace(scan, turn=(scan.turn - page.get_rotation() // 90) % 4)


def with_scan(text: PageText, typed: list[Run], scan: ocr.Scan) -> list[Run]:
    """The text layer is exact, so it is taken where OCR saw the same. A line that is partly typed is OCR's."""
    left, _, top, _ = text.sheet
    seen = [
        replace(run, left=run.left + left, right=run.right + left, top=run.top + top, bottom=run.bottom + top)
        for run in scan.runs
    ]
    aside = _letters(" ".join(run.text for run in typed if run.top >= text.height))
    seen = [run for run in seen if _share_under(run, typed) < 0.8]
    seen = [run for run in seen if len(run.text) < FEW_CHARACTERS or _letters(run.text) not in aside]
    typed = [run for run in typed if _share_under(run, seen) < 0.8]
    return [*seen, *(replace(run, size=seen[0].size) if seen else run for run in typed)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _share_under(run: Run, others: list[Run]) -> float:
    """How much of the run's width the others take, on its line."""
    level = [
        other
        for other in others
        if min(run.bottom, other.bottom) - max(run.top, other.top) > 0.5 * max(run.height, other.height)
    ]
    shared = sum(max(min(run.right, other.right) - max(run.left, other.left), 0) for other in level)
    return shared / max(run.right - run.left, 1)


def _has_other_print(text: PageText, runs: list[Run]) -> bool:
    """Whether the page looks like paper, with ink where it has no text. A photograph or a letterhead does not."""
    from PIL import ImageFilter

    scale = _THUMBNAIL / max(text.page.get_size())
    picture = text.page.render(scale=scale, rotation=text.rotation, grayscale=True).to_pil().convert("L")
    shades = picture.histogram()
    paper = shades.index(max(shades))
    if sum(shades[max(paper - _INK, 0) : paper + _INK]) < _PAPER * sum(shades):
        return False

    # Outlines count, and not areas, so that a band of colour weighs little beside a line of print.
    outlines = picture.filter(ImageFilter.FIND_EDGES)
    width, height = outlines.size

    def ink() -> int:
        return sum(outlines.crop((1, 1, max(width - 1, 1), max(height - 1, 1))).histogram()[2 * _INK :])

    all_ink = ink()
    left, _, top, _ = text.sheet
    for run in runs:
        box = (run.left - left - 2, run.top - top - 2, run.right - left + 2, run.bottom - top + 2)
        outlines.paste(0, [round(edge * scale) for edge in box])
    return ink() > 0.3 * all_ink
