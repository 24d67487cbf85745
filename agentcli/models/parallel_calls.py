"""Runs calls to tools or to a model at the same time."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from typing import TypeVar

from agentcli.models.chat import OutOfTime
from agentcli.waiting import next_item

T = TypeVar("T")
MOST_AT_ONCE = 8


def run_in_parallel(
    jobs: Sequence[Callable[[], T]], deadline: float | None, lanes: Sequence[str]
) -> Iterator[tuple[int, T]]:
    """Each job's position and result, as it finishes. Jobs that name the same lane run in order.

    The threads are daemons, so that Ctrl-C or the deadline never waits for a tool that hangs.
    """
    if len(jobs) == 1 and deadline is None:
        yield 0, jobs[0]()
        return
    finished: queue.Queue[tuple[int, T] | BaseException] = queue.Queue()
    slots = threading.Semaphore(MOST_AT_ONCE)

    def work(numbers: list[int]) -> None:
        with slots:
            try:
                for number in numbers:
                    finished.put((number, jobs[number]()))
            except BaseException as error:
                finished.put(error)

    grouped: dict[str | int, list[int]] = {}
    for number, lane in enumerate(lanes):
        grouped.setdefault(lane or number, []).append(number)
    for numbers in grouped.values():
        # The context holds the LangChain run that these calls belong under.
        threading.Thread(target=copy_context().run, args=(work, numbers), daemon=True).start()
    for _ in jobs:
        try:
            outcome = next_item(finished, math.inf if deadline is None else deadline - time.monotonic())
        except queue.Empty:
            raise OutOfTime from None
        if isinstance(outcome, BaseException):
            raise outcome
        yield outcome
