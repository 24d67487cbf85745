"""Says what a run is busy with in a log or a pipe, where no spinner can be drawn."""

import threading
from collections.abc import Callable
from time import monotonic

_SILENCE, _SILENCE_BEFORE_REPEATING = 10, 30  # seconds
_SECONDS_BETWEEN_LOOKS = 1.0


class ProgressLog:
    """A line only after a silence, so that quick work says nothing.

    A model may work for minutes without a sign, so a thread watches the clock for as long as something is being done.
    """

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._lock = threading.RLock()
        self._doing = self._said = ""
        self._doing_since = self._silent_since = monotonic()
        self._ended = threading.Event()

    def doing(self, text: str) -> None:
        """Empty when the work has ended, after which no more is said."""
        with self._lock:
            if not text:
                self._ended.set()
            elif not self._doing:
                self._ended = threading.Event()
                threading.Thread(target=self._watch, args=(self._ended,), daemon=True).start()

            if text != self._doing:
                self._doing, self._doing_since = text, monotonic()
            self._say_if_due()

    def break_silence(self) -> None:
        """Any other line shows just as well that the run goes on."""
        self._silent_since = monotonic()

    def _watch(self, ended: threading.Event) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._say_if_due()

    def _say_if_due(self) -> None:
        with self._lock:
            now = monotonic()
            patience = _SILENCE_BEFORE_REPEATING if self._doing == self._said else _SILENCE
            if not self._doing or now - self._silent_since < patience:
                return

            seconds = now - self._doing_since
            self._said, self._silent_since = self._doing, now
            self._say(f"{self._doing} ({seconds:.0f} s so far)" if seconds >= _SILENCE else self._doing)
