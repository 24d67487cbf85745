"""The process that runs queries on database files.

Neither SQLite nor DuckDB can be interrupted inside one function call, such as a huge `printf`. A process can be ended.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentcli.databases.connections import engines
from agentcli.databases.connections.base import Rows
from agentcli.errors import ToolError

MOST_MEMORY = 1_500_000_000
_WATCH_SECONDS = 0.05
_idle: list[subprocess.Popen[bytes]] = []
"""A worker keeps nothing between queries, so any database may use any of them."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def fetch(dialect: str, path: Path, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
    visible = None if tables is None else set(tables)
    with tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True) as scratch:
        request = (dialect, str(path.absolute()), sql, limit, seconds, visible, scratch)
        process = _take()
        with _memory_watched(process) as outgrown:
            reply = _exchange(process, request, seconds, outgrown)

    if outgrown.is_set() or reply == engines.OUT_OF_MEMORY:
        _end(process)
    else:
        _idle.append(process)
    if isinstance(reply, str):
        raise ToolError(reply)
    return reply


def _exchange(
    process: subprocess.Popen[bytes], request: object, seconds: float, outgrown: threading.Event
) -> Rows | str:
    assert process.stdin and process.stdout
    started = time.monotonic()
    try:
        process.stdin.write(pickle.dumps(request))
        process.stdin.flush()
        reply: Rows | str = pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        _end(process)
        if outgrown.is_set():
            return engines.OUT_OF_MEMORY
        if process.returncode == -signal.SIGINT:
            raise KeyboardInterrupt from error
        if time.monotonic() - started >= seconds:
            raise TimeoutError from error
        raise ToolError("the database engine crashed or ran out of memory") from error
    except BaseException:
        _end(process)
        raise
    return reply


@contextmanager
def _memory_watched(process: subprocess.Popen[bytes]) -> Iterator[threading.Event]:
    """Ends the process if it grows too large, and sets the event. An engine's own limit leaves out long values."""
    done, outgrown = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            import psutil  # only for a query that takes a while

            with suppress(psutil.Error):
                if psutil.Process(process.pid).memory_info().rss > MOST_MEMORY:
                    outgrown.set()
                    process.kill()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield outgrown
    finally:
        done.set()
        watcher.join()


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:  # Ctrl-C at a prompt ends idle workers too
            _end(process)
        return process
    command = [sys.executable, "-I", "-S", engines.__file__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdin
    # The current folder is the user's data, and no place to import from.
    process.stdin.write(pickle.dumps([folder for folder in sys.path if Path(folder).absolute() != Path.cwd()]))
    return process


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())
