"""How many cores this process may use, and how many of them other processes keep busy."""

import os
import time

_SAMPLES, _SAMPLE_SECONDS = 5, 0.1


def usable_cores() -> int:
    return len(_core_numbers())


def busy_cores() -> int:
    """The least of several samples, so that a short burst does not count."""
    import psutil

    least, numbers = usable_cores(), _core_numbers()
    for _ in range(_SAMPLES):
        started, own = time.monotonic(), time.process_time()
        percents = psutil.cpu_percent(_SAMPLE_SECONDS, percpu=True)
        own_share = (time.process_time() - own) / (time.monotonic() - started)
        load = sum(percent for number, percent in enumerate(percents) if number in numbers) / 100
        least = min(least, round(load - own_share))
        if least <= 0:
            return 0
    return least


def _core_numbers() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))
