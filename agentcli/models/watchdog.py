"""Bounds the wait for a server. A client's own time-out restarts with every byte, so keep-alives defeat it."""

import contextvars
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from agentcli.waiting import next_item

T = TypeVar("T")


def watched(source: Callable[[], Iterator[T]], seconds_left: Callable[[], float]) -> Generator[T, None, None]:
    """The source's items, read in a thread. Raises TimeoutError once `seconds_left` runs out.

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

    threading.Thread(target=contextvars.copy_context().run, args=(read,), daemon=True).start()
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
