"""Shows that a trace was written here. Each line ends in a seal: a keyed hash of it and of every line before it.

So a trace can be moved, renamed or cut short and stay the user's own, but not be changed or added to.
"""

import hmac
import os
from collections.abc import Iterable, Sequence

from agentcli.storage import data_folder

_KEY_BYTES = 32
_FIELD = b', "seal": "'


class Sealer:
    def __init__(self, earlier: Iterable[bytes] = ()) -> None:
        """`earlier` are the lines that the file has so far."""
        self._hash = hmac.new(_key(), digestmod="sha256")
        for line in earlier:
            self._hash.update(line.strip())

    def sealed(self, line: bytes) -> bytes:
        """The file's next line, a JSON object, with its seal as a last field."""
        with_line = self._hash.copy()
        with_line.update(line)
        line = line.removesuffix(b"}") + _FIELD + with_line.hexdigest()[:32].encode() + b'"}'
        self._hash.update(line)
        return line


def has_seal(line: bytes) -> bool:
    return _FIELD in line


def is_sealed_here(lines: Sequence[bytes]) -> bool:
    last = lines[-1].strip()
    unsealed = last.rpartition(_FIELD)[0] + b"}"
    return hmac.compare_digest(Sealer(lines[:-1]).sealed(unsealed), last)


def _key() -> bytes:
    """It is kept outside the folder of traces, which people send. Where none can be kept, no seal will hold."""
    path = data_folder() / "trace-key"
    try:
        if not path.exists() or path.stat().st_size < _KEY_BYTES:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            with path.open("ab") as file:  # of two processes that start at once, both use the first one's
                file.write(os.urandom(_KEY_BYTES))
        return path.read_bytes()[:_KEY_BYTES]
    except OSError:
        return os.urandom(_KEY_BYTES)
