"""Says how far a download or a conversion has got, in a few plain lines on stderr, so that a log shows it too."""

import sys
from time import monotonic

from agentcli.models.catalogue import purpose_of

_LEAST_BYTES = 10_000_000  # anything smaller is over before a line would help
_SHORTEST_SILENCE, _LONGEST_SILENCE = 5, 60  # seconds
_STEP = 0.1  # of the whole


class Progress:
    """A line at the start, and then one for each tenth. Quick work gets fewer, and slow work one a minute."""

    def __init__(self, verb: str, repo: str, size: int, filename: str = "") -> None:
        from huggingface_hub.utils.tqdm import are_progress_bars_disabled

        self._size = size
        self._is_shown = size >= _LEAST_BYTES and not are_progress_bars_disabled()
        self._started = self._said_at = monotonic()
        self._said_share = 0.0

        name = f"{repo}/{filename}" if filename else repo
        self._say(f"{verb} {purpose_of(repo)}, once: {name} ({_in_bytes(size)})")

    def reach(self, done: int) -> None:
        if not 0 < done < self._size:
            return
        now, share = monotonic(), done / self._size
        is_a_step_further = share >= self._said_share + _STEP
        if now - self._said_at >= (_SHORTEST_SILENCE if is_a_step_further else _LONGEST_SILENCE):
            self._said_at, self._said_share = now, share
            left = (now - self._started) * (1 - share) / share
            self._say(f"  {int(share * 100)}% of {_in_bytes(self._size)}, about {_in_time(left)} left")

    def finish(self) -> None:
        if (seconds := monotonic() - self._started) >= _SHORTEST_SILENCE:
            self._say(f"  done in {_in_time(seconds)}")

    def _say(self, line: str) -> None:
        if self._is_shown:
            print(line, file=sys.stderr, flush=True)


def _in_bytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _in_time(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{max(seconds, 1):.0f} s"
