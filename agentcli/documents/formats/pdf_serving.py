"""What runs in a PDF worker: it answers each request within the time and memory that the request allows."""

import gc
import json
import math
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

from agentcli.documents.layout.rows import Row, Run
from agentcli.errors import AgentError, describe
from agentcli.trace.codec import to_json

TOO_SLOW = 75  # the worker's exit status
_RUN_FIELDS = attrgetter(*(field.name for field in fields(Run)))


def send(pipe: IO[bytes], message: dict[str, Any]) -> None:
    pipe.write(json.dumps(message).encode() + b"\n")
    pipe.flush()


def pass_on(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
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
        os._exit(TOO_SLOW)


def serve() -> None:
    """It ends when its input does, even in the middle of a page."""
    gc.set_threshold(100_000)  # a document's rows all live until it has been read
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        pass_on(sys.stdin.buffer, requests)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    watchdog, seconds = _Watchdog(), math.inf

    def on_page(page: int) -> None:
        watchdog.allow(seconds)
        send(replies, {"page": page})

    while line := requests.get():
        request = json.loads(line)
        path, seconds = Path(request.pop("path")), request.pop("seconds")
        watchdog.allow(seconds)
        _limit_memory(request.pop("memory"))
        try:
            send(replies, _reply(path, request, on_page))
        except MemoryError:
            send(replies, {"exhausted": True})
        except AgentError as error:
            send(replies, {"error": str(error)})
        except Exception as error:  # parsers raise all sorts on a broken file
            send(replies, {"error": f"Cannot read {path.name}: {describe(error)}"})
        watchdog.allow(math.inf)
        _limit_memory(None)


def _reply(path: Path, request: dict[str, Any], on_page: Callable[[int], None]) -> dict[str, Any]:
    """A share's pages go out as text, which the parent hands on unread to the worker that lays them out."""
    from agentcli.documents.formats.pdf import Page, read_pdf, read_share

    if "share" in request:
        pages = read_share(path, **request, on_page=on_page).items()
        return {"pages": json.dumps([(number, page.height, list(map(_packed, page.rows))) for number, page in pages])}
    known = {
        number: Page(list(map(_unpacked, rows)), height)
        for share in request.pop("known")
        for number, height, rows in json.loads(share)
    }
    return {"document": to_json(read_pdf(path, **request, on_page=on_page, known=known))}


def _packed(row: Row) -> list[Any]:
    return [row.top, row.bottom, *map(_RUN_FIELDS, row.runs)]


def _unpacked(packed: list[Any]) -> Row:
    top, bottom, *runs = packed
    return Row([Run(*run) for run in runs], top, bottom)


def _limit_memory(limit: int | None) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
            resource.setrlimit(resource.RLIMIT_DATA, (limit or most, most))
