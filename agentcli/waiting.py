"""Waits that Ctrl-C can end. On Windows, Python cannot interrupt a wait for a lock, so each is made of short ones."""

import math
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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
