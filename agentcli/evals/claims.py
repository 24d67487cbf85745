"""Scores a judge on a claims file: answers that are known to be right or wrong, each with its evidence."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from agentcli.checking.check import check
from agentcli.checking.judges import Judge
from agentcli.errors import ModelError
from agentcli.evals.questions import lines_of_file
from agentcli.evidence.model import Evidence


class LabelledClaim(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    evidence: str
    question: str
    answer: str
    right: bool
    id: str = ""
    kind: str = ""


@dataclass(frozen=True)
class ClaimScore:
    claim: LabelledClaim
    is_marked: bool
    seconds: float


def holds_claims(path: Path) -> bool:
    """Whether the file is one of claims, and not of questions."""
    with suppress(ValueError, TypeError, StopIteration):
        return "evidence" in (first := json.loads(next(iter(lines_of_file(path).values())))) and "right" in first
    return False


def score_claim(claim: LabelledClaim, judge: Judge) -> ClaimScore:
    started = time.monotonic()
    evidence = [Evidence("user", "you", claim.question), Evidence("passage", "evidence", claim.evidence, id=1)]
    checked = check(f"{claim.answer} [1]", claim.question, evidence, judge)
    if checked.failure:  # it would count as a mark
        raise ModelError(f"The judge gave no verdict on {claim.id}. {checked.failure}")
    return ClaimScore(claim, not checked.holds, time.monotonic() - started)


def claims_report(scores: Sequence[ClaimScore]) -> list[dict[str, Any]]:
    """How many were marked, of the wrong and of the right answers of each kind."""
    groups: dict[tuple[bool, str], list[ClaimScore]] = defaultdict(list)
    for score in scores:
        groups[score.claim.right, score.claim.kind].append(score)
    return [
        {"right": right, "kind": kind, "claims": len(own), "marked": sum(score.is_marked for score in own)}
        for (right, kind), own in sorted(groups.items())
    ]
