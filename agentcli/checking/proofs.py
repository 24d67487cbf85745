"""What code has shown of a claim, and what it could not."""

from dataclasses import dataclass, field
from typing import Literal

from agentcli.checking.claims import Claim
from agentcli.checking.ledger import Fact
from agentcli.checking.lines import Line
from agentcli.evidence.figures import Figure
from agentcli.evidence.receipts import Problem

NO_SOURCE = "no source states it"
GIVEN_BY_YOU = "given by you"


@dataclass(frozen=True)
class Doubt:
    """What code looked for and could not find. A judge may see that it is a rounding, a count or a translation."""

    text: str
    note: str
    kind: Literal["amount", "wording", "sign"] = "amount"
    """No source has the amount; or one may have it in other words; or only its sign differs, which words may give."""


@dataclass(frozen=True)
class Receipt:
    """Where a figure stands. With both a fact and a doubt, it stands there but for that doubt."""

    figure: Figure
    fact: Fact | None = None
    doubt: Doubt | None = None
    assumption: str = ""
    """Why it needs no source."""

    @classmethod
    def of(cls, figure: Figure, fact: Fact, doubt: Doubt | None = None) -> "Receipt":
        return cls(figure, assumption=GIVEN_BY_YOU) if fact.line.piece.kind == "user" else cls(figure, fact, doubt)

    @property
    def sure_fact(self) -> Fact | None:
        """Its fact, if another figure may be worked out from that."""
        if self.fact is None or (self.doubt and self.doubt.kind == "amount"):
            return None
        return self.fact if self.fact.is_founded and not self.fact.is_label else None


@dataclass
class Proof:
    claim: Claim
    receipts: dict[Figure, Receipt] = field(default_factory=dict)
    quoted: list[Line] = field(default_factory=list)
    """Where its quotations stand."""
    other_doubts: list[Doubt] = field(default_factory=list)
    wrong_sums: list[Problem] = field(default_factory=list)
    """No judge can excuse these."""

    @property
    def doubts(self) -> list[Doubt]:
        return [*(receipt.doubt for receipt in self.receipts.values() if receipt.doubt), *self.other_doubts]

    @property
    def facts(self) -> list[Fact]:
        return [receipt.fact for receipt in self.receipts.values() if receipt.fact]

    @property
    def lines(self) -> list[Line]:
        """All those in which something of the claim was found."""
        return list(dict.fromkeys([*(leaf.line for fact in self.facts for leaf in fact.leaves), *self.quoted]))
