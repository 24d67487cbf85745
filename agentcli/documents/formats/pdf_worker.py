"""Reads PDFs in another process, so that a file that crashes or exhausts PDFium costs only that file.

One worker serves every file of a run. It is a fresh interpreter, not a `multiprocessing` child, which would run the
user's script again. The two sides exchange lines of JSON.
"""

import atexit
import json
import math
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from agentcli.documents.formats import ocr
from agentcli.documents.model import Document
from agentcli.errors import AgentError, DocumentError, describe
from agentcli.trace.codec import from_json, to_json

MAX_PAGES = 10_000
MAX_MEMORY_BYTES = 4_000_000_000
MAX_PAGE_SECONDS = 120.0
"""Of the processor's time, so that a busy machine does not lose good files."""
_PATIENCE = 10  # times as long by the clock, for a worker that is stuck without working
_TOO_SLOW = 75  # the worker's exit status
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class _Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        # Not the current folder, unless the package is in it: a folder of documents may hold a json.py.
        paths = [*(path for path in sys.path if path), str(Path(__file__).parents[3])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(MAX_MEMORY_BYTES), *paths],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )  # fmt: skip
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_pass_on, args=(self.process.stdout, self._replies), daemon=True).start()

    def ask(self, request: dict[str, Any], name: str) -> dict[str, Any]:
        assert self.process.stdin
        with suppress(OSError):  # if it has died, that shows below
            _send(self.process.stdin, request)
        page = 0
        while True:
            place = f"at page {page}" if page else "as it was opened"
            try:
                line = self._replies.get(timeout=_PATIENCE * MAX_PAGE_SECONDS)
                is_slow = not line and self.process.wait() == _TOO_SLOW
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
        if self.owner == os.getpid():
            self.process.kill()
            self.process.wait()
            with suppress(OSError):
                assert self.process.stdin
                self.process.stdin.close()


_worker: _Worker | None = None
_lock = threading.Lock()


def read_in_worker(path: Path, password: str | None) -> Document:
    global _worker
    request = {"path": str(path.absolute()), "password": password, "max_pages": MAX_PAGES, "use_ocr": ocr.available()}
    with _lock:
        if _worker is None or _worker.owner != os.getpid() or _worker.process.poll() is not None:
            stop_worker()
            _worker = _Worker()
        try:
            reply = _worker.ask(request | {"seconds": MAX_PAGE_SECONDS}, path.name)
        except BaseException:
            stop_worker()
            raise
    if "error" in reply:
        raise DocumentError(reply["error"])
    return from_json(Document, reply["document"])


@atexit.register
def stop_worker() -> None:
    global _worker
    if _worker:
        _worker.stop()
    _worker = None


def _send(pipe: IO[bytes], message: dict[str, Any]) -> None:
    pipe.write(json.dumps(message).encode() + b"\n")
    pipe.flush()


def _pass_on(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")


class _Watchdog:
    """Ends the worker when one page has taken too long, both of its own time and by the clock."""

    def __init__(self) -> None:
        self.allow(math.inf)
        threading.Thread(target=self._watch, daemon=True).start()

    def allow(self, seconds: float) -> None:
        self._deadlines = (time.process_time() + seconds, time.monotonic() + seconds)

    def _watch(self) -> None:
        while time.process_time() < self._deadlines[0] or time.monotonic() < self._deadlines[1]:
            time.sleep(0.2)
        os._exit(_TOO_SLOW)


def serve(max_memory: int) -> None:
    """The worker's side. It ends when its input does, even in the middle of a page."""
    from agentcli.documents.formats.pdf import read_pdf

    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        _pass_on(sys.stdin.buffer, requests)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    watchdog, seconds = _Watchdog(), math.inf

    def on_page(page: int) -> None:
        watchdog.allow(seconds)
        _send(replies, {"page": page})

    _limit_memory(max_memory)
    while line := requests.get():
        request = json.loads(line)
        path, seconds = Path(request.pop("path")), request.pop("seconds")
        watchdog.allow(seconds)
        try:
            document = read_pdf(path, **request, on_page=on_page)
            _send(replies, {"document": to_json(document)})
        except MemoryError:
            _send(replies, {"exhausted": True})
        except AgentError as error:
            _send(replies, {"error": str(error)})
        except Exception as error:  # parsers raise all sorts on a broken file
            _send(replies, {"error": f"Cannot read {path.name}: {describe(error)}"})
        watchdog.allow(math.inf)


def _limit_memory(limit: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
