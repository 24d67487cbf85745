"""Aligns two versions of a document, and ranks what changed."""

from collections.abc import Sequence

from agentcli.documents.changes.edits import Edit, edits_between
from agentcli.documents.changes.units import Unit, units_of
from agentcli.documents.changes.weights import ranked
from agentcli.documents.model import Block
from agentcli.periods import Period

__all__ = ["Edit", "Unit", "changes_between"]


def changes_between(old: Sequence[Block], new: Sequence[Block], reports_on: Period | None = None) -> list[Edit]:
    """Every change, the weightiest first. Layout, numbering, letter case and punctuation are not changes.

    `reports_on` is the newer one's period, where the two are reports of a series. Their dates and figures move on
    as a matter of course, whereas in a contract or a price list they are the substance.
    """
    before, after = units_of(old), units_of(new)
    return ranked(edits_between(before, after, is_series=reports_on is not None), before, after, reports_on)
