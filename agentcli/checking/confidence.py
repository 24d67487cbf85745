"""One confidence for a small model's answer, from all that bears on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.evidence.model import Evidence

ENOUGH = 0.5


@dataclass(frozen=True)
class Guess:
    """What a small model made of the evidence, before code worded or worked it out."""

    chance: float
    """That of its least likely token."""
    words: str = ""
    """Its own answer. Empty where it chose a sum or a comparison."""


def confidence(guess: Guess, question: str, evidence: Sequence[Evidence], strength: float) -> float:
    return 1 / (1 + math.exp(-5 * (guess.chance - 0.4)))
