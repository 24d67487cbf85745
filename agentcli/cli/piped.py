"""What is piped to `ask`: the question or, beside a question, a document."""

import os
import select
import stat
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from agentcli.errors import UsageError
from agentcli.storage import atomic, cache_folder, short_hash
from agentcli.text.decoding import decode

MAX_BYTES = 100_000_000
TAKEN = (
    "Read stdin as the document {name} ({size:,} bytes). "
    "If that was not meant, as in a `while read` loop, add </dev/null or use --questions FILE."
)
_PATIENCE = 3.0


def read_piped(wait: bool) -> bytes:
    """Without `wait`, a pipe that stays silent is given up on: scripts often pass one along without meaning to."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if not wait and not _has_input():
        return b""
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UsageError(f"The piped input is larger than the {MAX_BYTES // 1_000_000} MB limit")
    return data


def _has_input() -> bool:
    descriptor = sys.stdin.fileno()
    is_pipe = stat.S_ISFIFO(os.fstat(descriptor).st_mode)
    if sys.platform == "win32":
        is_ready = not is_pipe or _peek_until_ready(descriptor)
    else:
        is_ready = bool(select.select([descriptor], [], [], _PATIENCE if is_pipe else 0)[0])

    if is_pipe and not is_ready:
        print(
            f"Nothing was piped in within {_PATIENCE:g} s, so stdin is ignored. `-d -` waits for it.", file=sys.stderr
        )
    return is_ready


def _peek_until_ready(descriptor: int) -> bool:
    """On Windows `select` takes only sockets, and a thread left reading would block every other use of stdin."""
    pipe = import_module("msvcrt").get_osfhandle(descriptor)
    peek = import_module("_winapi").PeekNamedPipe
    deadline = time.monotonic() + _PATIENCE
    with suppress(BrokenPipeError):  # the writer has closed it, so a read will not wait
        while not peek(pipe)[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


def piped_question() -> str:
    try:
        question = decode(read_piped(wait=True)).strip()
    except ValueError as error:
        raise UsageError("The piped input is not text. To pipe in a document, give a QUESTION too") from error
    if not question:
        raise UsageError('There is no question. Try: agentcli ask -c reports "What was revenue in Q2 2024?"')
    return question


def with_piped(docs: list[str] | None, reads_stdin: bool) -> list[str]:
    """The documents of `-d`, with what is piped in. A `-` among them waits for that."""
    named = [doc for doc in docs or () if doc != "-"]
    is_asked_for = "-" in (docs or ())
    if is_asked_for and not reads_stdin:
        raise UsageError("-d - cannot share stdin with a piped question, --questions - or --step: give -d a file")

    piped = piped_document(wait=is_asked_for) if reads_stdin else None
    if is_asked_for and not piped:  # with no other document, the question would go to Wikipedia
        raise UsageError("-d - reads a document from stdin, and nothing was piped in")
    return [*named, str(piped)] if piped else named


def piped_document(wait: bool) -> Path | None:
    """The piped bytes as a file in the cache, where `resume` can find them again."""
    data = read_piped(wait)
    if not data.strip():
        return None
    from agentcli.documents.formats.sniffing import suffix_for

    path = cache_folder() / "piped" / short_hash(data) / f"stdin{suffix_for(data)}"
    if not path.exists():  # a table that is written again counts as changed
        with atomic(path) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(data)
    if not wait:
        print(TAKEN.format(size=len(data), name=path.name), file=sys.stderr)
    return path
