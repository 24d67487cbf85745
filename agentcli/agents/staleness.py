"""Finds the steps that read a file which has changed since. What they found supports no new answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from agentcli.documents.library import Library
from agentcli.evidence.model import Evidence
from agentcli.storage import stamp
from agentcli.trace.events import Documents, Observation
from agentcli.trace.task import Task

CHANGED = "{path} has changed since it was read. What was found in it before no longer counts: read it again."
DELETED = "{path} has been deleted since it was read. What was found in it no longer counts."


@dataclass
class Stale:
    evidence: set[Evidence] = field(default_factory=set)
    actions: set[str] = field(default_factory=set)
    notices: dict[str, str] = field(default_factory=dict)
    """By path, for the files that have not been read again."""


def stale_in(tasks: Sequence[Task], library: Library) -> Stale:
    digest_now = cache(library.digest_of)
    stale = Stale()
    digests: dict[str, str] = {}
    for event in (event for task in tasks for event in task.events):
        if isinstance(event, Documents):
            digests |= event.digests
        elif isinstance(event, Observation):
            result = event.result
            read = {piece.path for piece in result.evidence} & digests.keys()
            versions = {path: (digests[path], digest_now(path)) for path in read}
            versions |= {path: (then, stamp(Path(path))) for path, then in (result.stamps or {}).items()}
            _take_in(event, versions, stale)
    return stale


def _take_in(observation: Observation, versions: dict[str, tuple[str, str | None]], stale: Stale) -> None:
    """`versions` has each file that the step read, as it was then and as it is now."""
    changed = {path for path, (then, now) in versions.items() if then != now}
    for path, (_, now) in versions.items():
        stale.notices.pop(path, None)
        if path in changed:
            stale.notices[path] = (DELETED if now is None else CHANGED).format(path=path)

    if changed:
        stale.actions.add(observation.action)
        # A tally or a sum has no file of its own, and may come from any of the step's.
        stale.evidence.update(piece for piece in observation.result.evidence if piece.path in changed or not piece.path)
    else:  # read again, and found the same
        stale.evidence.difference_update(observation.result.evidence)
