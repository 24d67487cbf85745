"""Reads PDFs in other processes: on all cores, and so that a file that crashes or exhausts PDFium costs only that file.

The same workers serve every file of a run. Each is a fresh interpreter, not a `multiprocessing` child, which would run
the user's script again. The two sides exchange lines of JSON.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentcli.cores import usable_cores
from agentcli.documents.formats import ocr
from agentcli.documents.formats.pdf_serving import TOO_SLOW, pass_on, send, serve
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.trace.codec import from_json
from agentcli.waiting import next_item, wait_for

MAX_PAGES = 10_000
MAX_MEMORY_BYTES = 4_000_000_000
MAX_PAGE_SECONDS = 120.0
"""Of the processor's time, so that a busy machine does not lose good files."""
_PATIENCE = 10  # times as long by the clock, for a worker that is stuck without working
_MOST_WORKERS = 8
_BYTES_FOR_A_WORKER = 100_000  # less than this is read sooner than another worker starts
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {serve.__module__} import serve; serve()"


class _Worker:
    def __init__(self) -> None:
        # Not the current folder, unless the package is in it: a folder of documents may hold a json.py.
        paths = [*(path for path in sys.path if path), str(Path(__file__).parents[3])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *paths],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )  # fmt: skip
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=pass_on, args=(self.process.stdout, self._replies), daemon=True).start()

    def ask(self, request: dict[str, Any], name: str) -> dict[str, Any]:
        assert self.process.stdin
        with suppress(OSError):  # if it has died, that shows below
            send(self.process.stdin, request)
        page = 0
        while True:
            place = f"at page {page}" if page else "as it was opened"
            try:
                line = next_item(self._replies, _PATIENCE * MAX_PAGE_SECONDS)
                is_slow = not line and self.process.wait() == TOO_SLOW
            except queue.Empty:
                line, is_slow = b"", True
            if is_slow:
                raise DocumentError(
                    f"{name} was given up on {place}, after {MAX_PAGE_SECONDS:g} s of work: print it to a new PDF"
                )
            reply: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {"exhausted": True}
            if "exhausted" in reply:
                raise DocumentError(
                    f"{name} crashed the PDF reader {place}, or needed more than {MAX_MEMORY_BYTES / 1e9:g} GB of "
                    "memory: print it to a new PDF"
                )
            if "page" not in reply:
                return reply
            page = reply["page"]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()


class _Pool:
    """Starts workers as they are needed, up to one a core."""

    def __init__(self) -> None:
        self.size = min(usable_cores(), _MOST_WORKERS)
        self.workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._places = threading.Semaphore(self.size)

    def ask(self, request: dict[str, Any], name: str) -> dict[str, Any]:
        with self._places:
            worker = self._take()
            try:
                reply = worker.ask(request, name)
            except BaseException:
                worker.stop()
                raise
            self._idle.put(worker)
            return reply

    def _take(self) -> _Worker:
        with suppress(queue.Empty):
            while True:
                if (worker := self._idle.get_nowait()).process.poll() is None:
                    return worker
                worker.stop()
        self.workers.append(worker := _Worker())
        return worker


_pools: dict[int, _Pool] = {}
"""By process: a forked one must leave its parent's workers alone."""


def read_in_worker(path: Path, password: str | None) -> Document:
    pool = _pools.setdefault(os.getpid(), _Pool())
    request = {"path": str(path.absolute()), "password": password, "max_pages": MAX_PAGES, "seconds": MAX_PAGE_SECONDS}
    shares = min(pool.size, path.stat().st_size // _BYTES_FOR_A_WORKER)
    known = _read_shares(pool, request, shares) if shares > 1 else []
    reply = pool.ask(request | {"memory": MAX_MEMORY_BYTES, "use_ocr": ocr.available(), "known": known}, path.name)
    if "error" in reply:
        raise DocumentError(reply["error"])
    return from_json(Document, reply["document"])


def _read_shares(pool: _Pool, request: dict[str, Any], shares: int) -> list[str]:
    """A share that fails is left out. Its pages are then read with the whole memory, and the failure reported."""
    request = request | {"memory": MAX_MEMORY_BYTES // shares, "shares": shares}
    read: list[str] = []

    def read_share(share: int) -> None:
        with suppress(DocumentError, OSError):
            if pages := pool.ask(request | {"share": share}, "").get("pages"):
                read.append(pages)

    # Daemons, so that Ctrl-C does not wait for them.
    threads = [threading.Thread(target=read_share, args=(share,), daemon=True) for share in range(shares)]
    for thread in threads:
        thread.start()
    for thread in threads:
        wait_for(thread)
    return read


@atexit.register
def stop_workers() -> None:
    if pool := _pools.pop(os.getpid(), None):
        for worker in pool.workers:
            worker.stop()
