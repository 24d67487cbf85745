"""Runs jobs in worker processes, so that one that crashes or runs away costs only itself.

A worker is a fresh interpreter, not a `multiprocessing` child, which would run the user's script again.
"""

import atexit
import gc
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from agentcli.errors import AgentError, describe
from agentcli.threads import next_item, start_thread

_WATCH_SECONDS = 0.05
_START_SECONDS = 600.0
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
Reason = Literal["time", "memory", "crash"]


class Limits(NamedTuple):
    """The times are for each step of a job."""

    memory: int
    seconds: float
    processor_seconds: float = math.inf


class JobEndedError(Exception):
    def __init__(self, reason: Reason, step: int) -> None:
        super().__init__(reason, step)
        self.reason, self.step = reason, step


def _import_folders() -> list[str]:
    """The current folder is the user's data, which may hold a json.py, unless this package was imported from it."""
    own = Path(__file__).parents[1]
    folders = (Path(folder).absolute() for folder in (*sys.path, str(own)))
    return [str(folder) for folder in folders if folder == own or folder != Path.cwd()]


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *_import_folders()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        start_thread(_pass_on, self.process.stdout, self._replies)
        _workers.add(self)

    def run(self, request: object, limits: Limits) -> Any:
        """The job's result, or the error that it raised."""
        assert self.process.stdin
        with suppress(OSError):  # if it has died, that shows below
            _send(self.process.stdin, request)

        step, pid, seconds_left, most_work = 0, 0, _START_SECONDS, math.inf
        while True:
            started = time.monotonic()
            try:
                reply = next_item(self._replies, _WATCH_SECONDS)
            except queue.Empty:
                memory, work = _usage(pid)
                if memory > limits.memory:
                    raise JobEndedError("memory", step) from None
                seconds_left -= min(time.monotonic() - started, 1)  # any longer, and both were suspended
                if seconds_left <= 0 or work > most_work:
                    raise JobEndedError("time", step) from None
                continue

            match reply:
                case ("step", step, pid, work):
                    seconds_left, most_work = limits.seconds, work + limits.processor_seconds
                case ("done", MemoryError()):
                    raise JobEndedError("memory", step)
                case ("done", result):
                    return result
                case _:
                    raise JobEndedError("crash", step)

    def stop(self) -> None:
        _workers.discard(self)
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()


_workers: set[_Worker] = set()
_idle: defaultdict[str, list[_Worker]] = defaultdict(list)
"""By the package of their last job, so that a query is not charged for the memory that OCR's models hold."""
if hasattr(os, "register_at_fork"):  # a forked process must leave its parent's workers alone
    os.register_at_fork(after_in_child=_workers.clear)
    os.register_at_fork(after_in_child=_idle.clear)


def run_job(job: str, *arguments: object, limits: Limits) -> Any:
    """`job` is a function, as `module:name`, so that this process need not import it. It must call `begin_step`.

    Raises JobEndedError, or the job's AgentError, or ValueError for any other error of the job's.
    """
    idle = _idle[job.rpartition(".")[0]]
    worker = _take(idle)
    try:
        result = worker.run((job, arguments), limits)
    except BaseException:
        worker.stop()
        raise

    idle.append(worker)
    if isinstance(result, Exception):
        raise result
    return result


@atexit.register
def stop_workers() -> None:
    _idle.clear()
    for worker in list(_workers):
        worker.stop()


def _take(idle: list[_Worker]) -> _Worker:
    with suppress(IndexError):
        while (worker := idle.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return _Worker()


def _usage(pid: int) -> tuple[int, float]:
    """A process's memory and processor time. It gives its own `pid`, as on Windows we start only its launcher."""
    if pid:
        import psutil  # only for a job that takes a while

        with suppress(psutil.Error):
            process = psutil.Process(pid)
            return process.memory_info().rss, sum(process.cpu_times()[:2])
    return 0, 0.0


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _pass_on(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """None is the last message."""
    try:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
    finally:
        messages.put(None)


# The rest runs in a worker.

_to_parent: IO[bytes] | None = None


def begin_step(number: int = 0) -> None:
    """A job calls this before its work, and before each page or the like. It starts the job's time afresh."""
    if _to_parent:
        _send(_to_parent, ("step", number, os.getpid(), time.process_time()))


def serve() -> None:
    """It ends when its input does, even in the middle of a job."""
    global _to_parent
    _to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    gc.set_threshold(100_000)  # most of what a job makes lives until it ends
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _pass_on(sys.stdin.buffer, requests)
        finally:
            os._exit(0)

    start_thread(listen)
    while request := requests.get():
        _send(_to_parent, ("done", _outcome(*request)))


def _outcome(job: str, arguments: tuple[object, ...]) -> object:
    module, _, name = job.partition(":")
    try:
        function: Callable[..., object] = getattr(import_module(module), name)
        return function(*arguments)
    except (AgentError, MemoryError) as error:
        return error
    except Exception as error:  # a library's own errors may not survive pickling
        return ValueError(describe(error))
