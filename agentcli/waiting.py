"""Waits that Ctrl-C can end. On Windows, Python cannot interrupt a wait for a lock, so each is made of short ones."""

import math
import queue
import threading
import time
from typing import TypeVar

T = TypeVar("T")
_SLICE_SECONDS = 0.2


def next_item(items: queue.Queue[T] | queue.SimpleQueue[T], seconds: float = math.inf) -> T:
    """Raises queue.Empty if none comes in time."""
    end = time.monotonic() + seconds
    while True:
        try:
            return items.get(timeout=max(min(end - time.monotonic(), _SLICE_SECONDS), 0))
        except queue.Empty:
            if time.monotonic() >= end:
                raise


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(_SLICE_SECONDS)
