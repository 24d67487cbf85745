"""Has workers read a PDF: on all cores, and so that a file that crashes or exhausts PDFium costs only that file."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from agentcli.cores import usable_cores
from agentcli.documents import store
from agentcli.documents.formats import ocr
from agentcli.documents.formats.pdf import AwaitingScans
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.processes import JobEndedError, Limits, run_job
from agentcli.storage import digest, short_hash
from agentcli.threads import in_parallel
from agentcli.trace.codec import dump_json, load_json

MAX_PAGES = 10_000
MAX_MEMORY_BYTES = 4_000_000_000
MAX_PAGE_SECONDS = 120.0
"""Of the processor's time, so that a busy machine does not lose good files."""
_PATIENCE = 10  # times as long by the clock, for a worker that is stuck without working
_MOST_WORKERS = 8
_MOST_THREADS = 4  # for the OCR of one page
_BYTES_FOR_A_WORKER = 100_000  # less than this is read sooner than another worker starts
_BYTES_FOR_OCR = 800_000_000
_places: dict[tuple[int, int], threading.Semaphore] = {}
"""One for each core, among all the files that a process reads at once."""
_watching: ContextVar[tuple[Callable[[str], None], bool]] = ContextVar("watching", default=(lambda text: None, False))


@contextmanager
def watching_scans(progress: Callable[[str], None], keeps_pages: bool) -> Iterator[None]:
    """For every scan that is read meanwhile, attached ones too: who hears of progress, and whether pages are cached."""
    token = _watching.set((progress, keeps_pages))
    try:
        yield
    finally:
        _watching.reset(token)


def read_in_worker(path: Path, password: str | None) -> Document:
    known = _read_shares(path, password)
    result = ask_worker("reader:read_pdf", path, password, MAX_PAGES, known, None if ocr.available() else {})
    if isinstance(result, AwaitingScans):
        scans = _read_scans(path, password, result.numbers)
        result = ask_worker("reader:read_pdf", path, password, MAX_PAGES, [result.other_pages], scans)
    return _with_attachments(*result)


def ask_worker(job: str, path: Path, *arguments: object, shares: int = 1, threads: int = 1) -> Any:
    """`job` is a function of this package, as `module:name`, that takes the path and the arguments."""
    limits = Limits(MAX_MEMORY_BYTES // shares, _PATIENCE * MAX_PAGE_SECONDS, threads * MAX_PAGE_SECONDS)
    size = _worker_count()
    try:
        with _places.setdefault((os.getpid(), size), threading.Semaphore(size)):
            return run_job(f"{__package__}.{job}", path.absolute(), *arguments, limits=limits)
    except JobEndedError as ended:
        place = f"at page {ended.step}" if ended.step else "as it was opened"
        problem = {
            "time": f"was given up on {place}, after {MAX_PAGE_SECONDS:g} s of work",
            "memory": f"needed more than {MAX_MEMORY_BYTES / 1e9:g} GB of memory {place}",
            "crash": f"crashed the PDF reader {place}",
        }[ended.reason]
        raise DocumentError(f"{path.name} {problem}: print it to a new PDF") from ended


def _with_attachments(document: Document, attached: list[tuple[str, bytes | None]]) -> Document:
    """They follow the last page."""
    if not attached:
        return document

    from agentcli.documents.formats.attachments import attach
    from agentcli.documents.formats.builder import Builder

    builder = Builder()
    builder.page = document.pages
    for name, data in attached:
        if data is None:
            builder.unread.append(f"its attachment {name}")
        else:
            attach(builder, name, data, level=1)
    return replace(document, blocks=(*document.blocks, *builder.blocks), unread=(*document.unread, *builder.unread))


def _worker_count() -> int:
    return min(usable_cores(), _MOST_WORKERS)


def _read_shares(path: Path, password: str | None) -> list[bytes]:
    """A share that fails is left out. Its pages are then read with the whole memory, and the failure reported."""
    shares = min(_worker_count(), path.stat().st_size // _BYTES_FOR_A_WORKER)

    def read_share(share: int) -> Any:
        with suppress(DocumentError, ValueError, OSError):
            return ask_worker("reader:read_share", path, password, MAX_PAGES, share, shares, shares=shares)
        return None

    jobs = [partial(read_share, share) for share in range(shares)]
    return [pages for _, pages in in_parallel(jobs, shares) if pages] if shares > 1 else []


def _read_scans(path: Path, password: str | None, numbers: list[int]) -> dict[int, ocr.Scan]:
    """Each page is saved as it is read, so that an interrupted run loses none."""
    import psutil

    progress, keeps_pages = _watching.get()
    content = digest(path)
    keys = {number: short_hash("scan", content, number, ocr.VERSION) for number in numbers}
    scans = {number: scan for number in numbers if (scan := _saved_scan(keys[number]))}

    missing = [number for number in numbers if number not in scans]
    workers = max(min(_worker_count(), len(missing), psutil.virtual_memory().available // _BYTES_FOR_OCR), 1)
    threads = min(max(usable_cores() // workers, 1), _MOST_THREADS)

    def read_page(number: int) -> Any:
        return ask_worker("scans:read_scan", path, password, number, threads, threads=threads)

    def report() -> None:
        progress(f"Reading {path.name} by OCR: {len(scans)} of {len(numbers)} pages")

    report()
    for position, scan in in_parallel([partial(read_page, number) for number in missing], workers):
        number = missing[position]
        scans[number] = scan
        if keeps_pages:
            store.save_part(keys[number], dump_json(scan).encode(), compress=True)
        report()
    return scans


def _saved_scan(key: str) -> ocr.Scan | None:
    with suppress(ValueError, TypeError):  # missing or damaged, so it is read again
        return load_json(ocr.Scan, store.load_part(key) or "")
    return None
