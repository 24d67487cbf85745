"""Times commands, by the clock and in CPU seconds."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

from agentcli.storage import cache_folder

AGENTCLI = [sys.executable, "-m", "agentcli"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    """User and system time, with that of child processes."""
    megabytes: float = 0
    output: bytes = b""

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu:.2f} CPU)"

    def against(self, other):
        return f"{self.seconds / other.seconds:.2f}x ({self.cpu / other.cpu:.2f}x CPU)"


def measure(*command, home=None):
    environment = os.environ | ({"AGENTCLI_HOME": str(home)} if home else {})
    started = time.perf_counter()
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), env=environment, **pipes)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 3), command  # 3 is an answer that is not verified
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def timed(work):
    started, cpu = time.perf_counter(), time.process_time()
    work()
    return Cost(time.perf_counter() - started, time.process_time() - cpu)


def middle(costs):
    return Cost(
        median(cost.seconds for cost in costs),
        median(cost.cpu for cost in costs),
        max(cost.megabytes for cost in costs),
        costs[-1].output,
    )


def typical(*commands, runs=5, home=None):
    """Each command's median cost, taking them in turn after one round to warm up."""
    rounds = [[measure(*command, home=home) for command in commands] for _ in range(runs + 1)]
    return [middle(costs) for costs in zip(*rounds[1:], strict=True)]


def empty_home(scratch, name):
    (scratch / name / "cache").mkdir(parents=True)
    (scratch / name / "cache/models").symlink_to(cache_folder() / "models")
    return scratch / name
