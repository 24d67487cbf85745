"""Reads a PDF: its text layer, its form fields and, for scanned pages, OCR."""

import itertools
import logging
import pickle
import re
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pypdfium2

from agentcli.documents.formats import ocr
from agentcli.documents.formats.pdf_file import Attached, PdfFile
from agentcli.documents.formats.pdf_runs import DOUBTFUL_SPACE, PageText
from agentcli.documents.formats.pdf_scans import FEW_CHARACTERS, is_garbled, is_scan, with_scan
from agentcli.documents.layout.blocks import body_size, page_blocks
from agentcli.documents.layout.margins import take_running_lines
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.rows import SOFT_HYPHEN, Row, Run
from agentcli.documents.layout.title_page import with_title_page
from agentcli.documents.model import Block, Document
from agentcli.documents.pictures.pdf_figures import Area, find_figures, find_in_scan
from agentcli.documents.pictures.pdf_placing import take_figures, with_figures
from agentcli.errors import DocumentError
from agentcli.processes import begin_step

PDFIUM = threading.RLock()  # PDFium is not thread-safe, even across documents


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    height: float
    is_empty: bool = False
    """It is a picture, from which no text was read."""
    is_partial: bool = False
    """It is a scan, with print that was not read."""
    figures: Sequence[Area] = ()
    fields: Sequence[str] = ()
    has_files: bool = False
    has_struck_text: bool = False


def read_pdf(
    path: Path, password: str | None, max_pages: int, known: list[bytes], scans: Mapping[int, ocr.Scan] | None
) -> tuple[Document, list[Attached]] | tuple[bytes, list[int]]:
    """A job for a worker: the document and its attached files. The `known` pages are not read again.

    If it meets scans and has been given none, it returns the other pages, and the numbers of those that need OCR.
    """
    begin_step()
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pdf = PdfFile(path, password)
    except pypdfium2.PdfiumError as error:
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            return _read_with_pypdf(path, password, max_pages), []
        if password:
            raise DocumentError(f"The password for {path.name} is wrong: check its password_env") from error
        raise DocumentError(f"{path.name} needs a password: set password_env for it in agentcli.yaml") from error

    with closing(pdf):
        _check_length(path, pdf.length, max_pages)
        pages = {number: page for share in known for number, page in pickle.loads(share).items()}
        rest = [number for number in range(1, pdf.length + 1) if number not in pages]
        pages |= _read_pages(pdf, rest, scans)
        if scanned := [number for number in rest if number not in pages]:
            return pickle.dumps(pages), scanned
        attached = pdf.attachments([number for number in sorted(pages) if pages[number].has_files])

    document = _laid_out([pages[number] for number in sorted(pages)])
    if not document.blocks and not attached:
        raise DocumentError(ocr.no_text_message(path.name, sorted(pages), tried=scans != {}))
    return document, attached


def read_share(path: Path, password: str | None, max_pages: int, share: int, shares: int) -> bytes:
    """A job for a worker: its share of the pages. They are packed, as the parent only hands them on."""
    begin_step()
    with closing(PdfFile(path, password)) as pdf:
        _check_length(path, pdf.length, max_pages)
        return pickle.dumps(_read_pages(pdf, range(share + 1, pdf.length + 1, shares), None))


def _read_pages(pdf: PdfFile, numbers: Iterable[int], scans: Mapping[int, ocr.Scan] | None) -> dict[int, Page]:
    """Until there are `scans`, the pages that need OCR are left out."""
    pages = {}
    for number in numbers:
        begin_step(number)
        scan = scans.get(number) if scans else None
        with pdf.text_of(number, scan.turn if scan and scan.runs else None) as text:
            runs = [] if is_garbled(text) else text.runs()
            if not scan and not is_scan(text, runs):
                page = Page(rows_of(runs), text.height, figures=find_figures(text.page, text, runs))
            elif scans is not None:
                page = _scanned_page(text, runs, scan or ocr.Scan(is_whole=False))
            else:
                continue
            added = text.annotations
            pages[number] = replace(
                page, fields=added.described, has_files=added.has_files, has_struck_text=text.has_struck_text
            )
    return pages


def _scanned_page(text: PageText, typed: list[Run], scan: ocr.Scan) -> Page:
    runs = with_scan(text, typed, scan)
    is_empty = not scan.runs and sum(len(run.text) for run in runs) < FEW_CHARACTERS
    is_partial = not (scan.is_whole or is_empty)
    return Page(rows_of(runs), text.height, is_empty, is_partial, find_in_scan(text.page, text, runs))


def _laid_out(read: list[Page]) -> Document:
    pages, heights = [page.rows for page in read], [page.height for page in read]
    empty = [number for number, page in enumerate(read, 1) if page.is_empty]
    _mend_words([row for rows in pages for row in rows])
    running = take_running_lines(pages, heights)
    _mend_hyphens([row for rows in pages for row in rows])
    figures = take_figures(pages, [page.figures for page in read])
    size = body_size(pages)
    blocks: list[Block] = []
    open_table = None
    for number, rows in enumerate(pages, 1):
        begin_step(number)
        found, open_table = page_blocks(rows, number, size, blocks, open_table)
        blocks += found
        blocks += [Block("text", number, line) for line in dict.fromkeys(read[number - 1].fields)]
        rows.clear()
    blocks = with_figures(blocks and with_title_page(_demote_crowds(blocks)), figures)
    return Document(tuple(blocks), len(pages), tuple(empty), unread=_unread(read), running_lines=tuple(running))


def _check_length(path: Path, pages: int, limit: int) -> None:
    if pages > limit:
        raise DocumentError(f"{path.name} has {pages:,} pages, past the limit of {limit:,}: split it")


def _unread(pages: list[Page]) -> tuple[str, ...]:
    unread = []
    if partial := [number for number, page in enumerate(pages, 1) if page.is_partial]:
        unread.append(f"the print on {ocr.listed(partial)} that OCR could not make out ({ocr.SCRIPTS})")
    if struck := [number for number, page in enumerate(pages, 1) if page.has_struck_text]:
        unread.append(f"the text that is struck out on {ocr.listed(struck)}")
    return tuple(unread)


def _spellings(rows: list[Row]) -> Counter[str]:
    return Counter(re.findall(r"[\w-]+", " ".join(row.text for row in rows).lower()))


def _mend_words(rows: list[Row]) -> None:
    """Settles doubtful words by how the document spells them elsewhere."""
    spelled = _spellings(rows)

    def settled(found: re.Match[str]) -> str:
        parts = found.group().split(DOUBTFUL_SPACE)
        is_one = spelled["".join(parts).lower()] >= max(min(spelled[part.lower()] for part in parts), 1)
        return ("" if is_one else " ").join(parts)

    for run in (run for row in rows for run in row.runs if DOUBTFUL_SPACE in run.text):
        run.text = re.sub(rf"\w+(?:{DOUBTFUL_SPACE}\w+)+", settled, run.text)
    for run in (run for row in rows for run in row.runs if run.italic):
        # Italic "ff" overlaps so much that PDFium takes the second letter for a duplicate.
        run.text = re.sub(
            r"\b(\w*f) (?=([a-z]+))", lambda m: m[1] + ("f" if spelled[f"{m[1]}f{m[2]}".lower()] else " "), run.text
        )


def _mend_hyphens(rows: list[Row]) -> None:
    """A hyphen at a line's end stays if the word has it elsewhere."""
    spelled = _spellings(rows)
    for row, below in itertools.pairwise(rows):
        if row.runs[-1].text.endswith(SOFT_HYPHEN):
            head = re.search(r"[\w-]*$", row.runs[-1].text[-40:-1].lower())
            tail = re.match(r"[\w-]*", below.text.lower())
            first, second = head.group() if head else "", tail.group() if tail else ""
            joined = spelled[first + second]
            if spelled[f"{first}-{second}"] > joined or (not joined and "-" in first + second):
                row.runs[-1].text = row.runs[-1].text[:-1] + "-"


def _demote_crowds(blocks: list[Block]) -> list[Block]:
    """Many "headings" in a row are a list or a table of contents. A cover page is let off."""
    kept: list[Block] = []
    streak = 0
    for block in blocks:
        streak = (
            streak + 1
            if block.kind == "heading" and block.page > 1 and kept[-1:] and kept[-1].page == block.page
            else 0
        )
        kept.append(replace(block, kind="text", level=0) if streak > 5 else block)
    return kept


def _read_with_pypdf(path: Path, password: str | None, max_pages: int) -> Document:
    """pypdf is slower and gives no geometry, but it repairs some files that PDFium rejects."""
    from pypdf import PdfReader

    from agentcli.documents.formats.text import read_pages

    try:
        reader = PdfReader(path, password=password)
        _check_length(path, len(reader.pages), max_pages)
        pages = []
        for number, page in enumerate(reader.pages, 1):
            begin_step(number)
            pages.append(page.extract_text())
        return replace(read_pages(pages), paging="page")
    except (DocumentError, MemoryError):
        raise
    except Exception as error:
        raise DocumentError(f"{path.name} is damaged or is not a PDF ({error})") from error
