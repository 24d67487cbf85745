"""Waits that Ctrl-C can end. On Windows, Python cannot interrupt a wait for a lock, so each is made of short ones."""

import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
_SLICE_SECONDS = 0.2
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """For work that Ctrl-C cannot reach: once the event is set, its waits for an item end as if it had."""
    token = _cancelled.set(event)
    try:
        yield
    finally:
        _cancelled.reset(token)


def stop_if_cancelled() -> None:
    """For long work that waits for nothing."""
    if (cancelled := _cancelled.get()) and cancelled.is_set():
        raise KeyboardInterrupt


def next_item(items: queue.Queue[T] | queue.SimpleQueue[T], seconds: float = math.inf) -> T:
    """Raises queue.Empty if none comes in time."""
    end = time.monotonic() + seconds
    while True:
        stop_if_cancelled()
        try:
            return items.get(timeout=max(min(end - time.monotonic(), _SLICE_SECONDS), 0))
        except queue.Empty:
            if time.monotonic() >= end:
                raise


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(_SLICE_SECONDS)


def watched(source: Callable[[], Iterator[T]], seconds_left: Callable[[], float]) -> Generator[T, None, None]:
    """The source's items, read in a thread. Raises TimeoutError once `seconds_left` runs out.

    An HTTP client's own time-out restarts with every byte, so keep-alives defeat it.
    The thread is a daemon, which stops at the next item once it is abandoned. It has a copy of the caller's context,
    where LangChain keeps the parent run.
    """
    items: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def read() -> None:
        try:
            for item in source():
                if abandoned.is_set():
                    return
                items.put((item,))
            items.put(None)
        except BaseException as error:
            items.put(error)

    threading.Thread(target=copy_context().run, args=(read,), daemon=True).start()
    try:
        while (seconds := seconds_left()) > 0:
            try:
                outcome = next_item(items, seconds)
            except queue.Empty:
                break
            if outcome is None:
                return
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome[0]
        raise TimeoutError
    finally:
        abandoned.set()
