"""What a judge is given, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from agentcli.checking.ledger import Ledger
from agentcli.checking.lines import Line, Lines
from agentcli.checking.proofs import Proof
from agentcli.errors import AgentError
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import Verdict

NO_VERDICT = "The judge gave no verdict."
Coverage = Literal["wholly", "partly", "declined"]
"""How far the answer answers the question."""


class JudgeFailed(AgentError):
    pass


@dataclass(frozen=True)
class Case:
    question: str
    proofs: Sequence[Proof]
    """Each claim, with what code found of it and what it doubts."""
    evidence: Sequence[Evidence]
    """All that a claim may rest on."""
    ledger: Ledger
    notes: Sequence[str] = ()
    """What the tools said that they had left out."""
    earlier: Sequence[tuple[str, str]] = ()
    """The last questions and answers of the chat, without which a follow-up cannot be understood."""

    @property
    def lines(self) -> Lines:
        return self.ledger.lines


@dataclass(frozen=True)
class Ruling:
    """On one claim."""

    verdict: Verdict
    reason: str = ""
    lines: Sequence[Line] = ()
    """Where the judge found it stated."""
    strength: float = 1.0
    """How surely, where the judge can say."""


@dataclass(frozen=True)
class Judgement:
    rulings: Sequence[Ruling]
    coverage: Coverage = "wholly"
    reason: str = ""
    """What of the question is left open."""
    pictures_seen: frozenset[int] = frozenset()
    """The numbers of the pictures that the judge looked at."""


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, case: Case) -> Judgement:
        """Raises JudgeFailed."""
