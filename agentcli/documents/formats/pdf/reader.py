"""Reads a PDF: its text layer, its form fields and, for scanned pages, OCR."""

import logging
import pickle
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pypdfium2

from agentcli.documents.formats import ocr
from agentcli.documents.formats.pdf import AwaitingScans, NoTextError
from agentcli.documents.formats.pdf.file import Attached, PdfFile
from agentcli.documents.formats.pdf.illustrations import find_figures, find_in_scan
from agentcli.documents.formats.pdf.runs import PageText
from agentcli.documents.formats.pdf.scans import FEW_CHARACTERS, is_garbled, is_scan, with_scan
from agentcli.documents.layout.document import Page, laid_out
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.rows import Run
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.processes import begin_step


def read_pdf(
    path: Path, password: str | None, max_pages: int, known: list[bytes], scans: Mapping[int, ocr.Scan] | None
) -> tuple[Document, list[Attached]] | AwaitingScans:
    """A job for a worker: the document and its attached files. The `known` pages are not read again."""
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
            return AwaitingScans(pickle.dumps(pages), scanned)
        attached = pdf.attachments([number for number in sorted(pages) if pages[number].has_files])

    in_order = [pages[number] for number in sorted(pages)]
    document = replace(laid_out(in_order), unread=_unread(in_order))
    if not document.blocks and not attached:
        raise NoTextError(ocr.no_text_message(path.name, sorted(pages), tried=scans != {}))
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
                page = Page(rows_of(runs), text.height, figures=find_figures(text, runs))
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
    return Page(rows_of(runs), text.height, is_empty, is_partial, find_in_scan(text, runs))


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
