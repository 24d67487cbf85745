"""Finishes the vectors that searches did not wait for, and says how much is still without."""

import time
from collections.abc import Sequence

from agentcli.cores import usable_cores
from agentcli.documents.index import DocumentIndex
from agentcli.documents.local import LocalIndex
from agentcli.errors import DocumentError

QUICK_TO_EMBED = 300  # passages
_STEP_FOR_A_CORE, _STEP_FOR_A_SERVER = 64, 1024  # passages
_REST = 30  # seconds
PARTLY_BY_MEANING = (
    "Only {share}% of the passages can be searched by meaning so far: "
    "later runs add more, and `agentcli index` adds them all"
)


def embed_further(indexes: Sequence[DocumentIndex]) -> None:
    """All that these lack, if that is little. Otherwise a step of it, unless the user has only just had to wait."""
    waiting = [index for index in indexes if isinstance(index, LocalIndex) and index.unembedded]
    if not waiting:
        return

    indexer, room = waiting[0].indexer, sum(index.unembedded for index in waiting)
    if room > QUICK_TO_EMBED:
        if time.monotonic() < indexer.worked_at + _REST:
            return
        room = _STEP_FOR_A_CORE * min(usable_cores(), 8) if indexer.embedder.local else _STEP_FOR_A_SERVER

    for index in sorted(waiting, key=lambda index: index.unembedded):
        if room <= 0:
            break
        step = min(room, index.unembedded)
        room -= step
        try:
            index.embed_more(step)
        except DocumentError:
            continue  # it is gone, which a search says if it has to read it
    indexer.worked_at = time.monotonic()


def meaning_warnings(waiting: Sequence[DocumentIndex], passages: int) -> tuple[str, ...]:
    """`passages` is how many the search was to cover."""
    missing = sum(index.unembedded for index in waiting)
    return (PARTLY_BY_MEANING.format(share=max(passages - missing, 0) * 100 // passages),) if missing else ()
