"""Work in threads, and waits that Ctrl-C can end.

The threads are daemons, so that Ctrl-C or a deadline never waits for one that hangs, as it would for an executor's.
On Windows, Python cannot interrupt a wait for a lock, so each wait is made of short ones.
"""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Generic, TypeVar

from agentcli.errors import OutOfTime

T = TypeVar("T")
MOST_AT_ONCE = 8
_SLICE_SECONDS = 0.2
_cancelling: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancelling", default=())


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """For work that Ctrl-C cannot reach: once the event is set, its waits end as if it had."""
    token = _cancelling.set((*_cancelling.get(), event))
    try:
        yield
    finally:
        _cancelling.reset(token)


def stop_if_cancelled() -> None:
    """For long work that waits for nothing."""
    if any(event.is_set() for event in _cancelling.get()):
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


def pause(seconds: float) -> None:
    with suppress(queue.Empty):
        next_item(queue.SimpleQueue(), seconds)


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(_SLICE_SECONDS)


def start_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    """It has a copy of the caller's context, which holds what cancels the work, and LangChain's parent run."""
    thread = threading.Thread(target=copy_context().run, args=(work, *arguments), daemon=True)
    thread.start()
    return thread


class Job(Generic[T]):
    """One piece of work, which starts at once."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._outcome: queue.SimpleQueue[tuple[T] | BaseException] = queue.SimpleQueue()
        start_thread(self._run, work)

    def result(self, seconds: float = math.inf) -> T:
        """It can be taken once. Raises what the work raised, or TimeoutError."""
        try:
            outcome = next_item(self._outcome, seconds)
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome[0]

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._outcome.put((work(),))
        except BaseException as error:
            self._outcome.put(error)


def in_parallel(
    jobs: Sequence[Callable[[], T]],
    at_once: int = MOST_AT_ONCE,
    deadline: float | None = None,
    lanes: Sequence[str] = (),
) -> Generator[tuple[int, T], None, None]:
    """Each job's position and result, as it finishes. Jobs that name the same lane run in order.

    Raises the first job's error, or OutOfTime. From then on, or once it is closed, no further job starts, and those
    under way are cancelled.
    """
    if deadline is None and min(at_once, len(jobs)) == 1:
        yield from enumerate(job() for job in jobs)
        return

    waiting = deque(_by_lane(lanes or [""] * len(jobs)))
    finished: queue.SimpleQueue[tuple[int, T] | BaseException] = queue.SimpleQueue()
    abandoned = threading.Event()

    def take_turns() -> None:
        with cancelled_by(abandoned), suppress(IndexError):  # when none is left
            while True:
                run_lane(waiting.popleft())

    def run_lane(positions: list[int]) -> None:
        try:
            for position in positions:
                stop_if_cancelled()
                finished.put((position, jobs[position]()))
        except BaseException as error:
            waiting.clear()
            finished.put(error)

    try:
        for _ in range(min(at_once, len(waiting))):
            start_thread(take_turns)
        for _ in jobs:
            try:
                outcome = next_item(finished, math.inf if deadline is None else deadline - time.monotonic())
            except queue.Empty:
                raise OutOfTime from None
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        abandoned.set()


def _by_lane(lanes: Sequence[str]) -> list[list[int]]:
    """The positions that share each lane. A job that names none has its own."""
    grouped: dict[str | int, list[int]] = {}
    for position, lane in enumerate(lanes):
        grouped.setdefault(lane or position, []).append(position)
    return list(grouped.values())


def watched(source: Callable[[], Iterator[T]], seconds_left: Callable[[], float]) -> Generator[T, None, None]:
    """The source's items, read in a thread. Raises TimeoutError once `seconds_left` runs out.

    An HTTP client's own time-out restarts with every byte, so keep-alives defeat it.
    Once the thread is abandoned, it stops at the next item.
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

    stop_if_cancelled()  # before a request that would be paid for
    start_thread(read)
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
