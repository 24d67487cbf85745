"""Figures that claim nothing of the sources: assumptions, counts, limits and the question's own."""

import re
from collections.abc import Sequence

from agentcli.evidence.agreement import (
    Setting,
    candidates,
)
from agentcli.evidence.amounts import Amount
from agentcli.evidence.assumptions import is_constant, thresholds
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.stated import QUESTION, Receipt

_SUPPOSED = re.compile(r"(?i)\b(?:assum\w+|suppos\w+|hypothetical\w*)\b[^,;]{0,50}$")
_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:not|than|if|your?|exceed\w*|above|below|over|under|threshold|limit)\b[^,;.]{0,25}$"
)
_DENIED = re.compile(r"(?i)\b(?:not|never|if|whether)\b|n['’]t")
_OPERATOR = re.compile(r"(?:\b(?:divided|multiplied) by|[×*/÷]) $")
_COUNTING = re.compile(
    r" (?:of the )?(?:quarter|filing|report|document|file|period|source|step|row|result)s?\b"
    r"|[ -](?:month|year)s?(?: period| shown| average)"
)


class Excuses:
    def __init__(self, setting: Setting, used: Sequence[Fact]) -> None:
        """`used` are the facts that the answer's other figures were traced to."""
        facts, evidence = [*setting.ledger.facts, *used], setting.ledger.evidence
        self._setting, self._traces_any = setting, bool(used)
        self._assumed = {text for fact in facts for text in fact.assumed}
        self._operands = {operand for fact in facts for operand in fact.operands}
        self._limits = set().union(*map(thresholds, {item.caption for item in evidence if item.kind == "rows"}))
        self._consulted = any(item.kind != "user" for item in evidence)

    def is_notation(self, amount: Amount, claim: Claim) -> bool:
        """A count of the filings at hand, or the constant in "divided by 12"."""
        figure = amount.figure
        counts = figure.plain and figure.size <= 12 and _COUNTING.match(claim.text, figure.end)
        divides = is_constant(figure) and _OPERATOR.search(claim.text[: figure.start][-20:])
        return self._traces_any and bool(counts or divides)

    def reconsidered(self, claim: Claim, place: int, receipts: dict[int, Receipt]) -> Receipt:
        amount, receipt = claim.amounts[place], receipts[place]
        figure, before = amount.figure, claim.text[: amount.figure.start][-80:]
        asked = [fact for fact in candidates(amount, self._setting) if fact.evidence.section == QUESTION]
        if asked := [fact for fact in asked if fact.figure.size == figure.size]:
            if not self._consulted and any(not fact.line.rstrip().endswith("?") for fact in asked):
                return Receipt("sourced", note="given by you")
            if amount.bound and receipt.instead and not _DENIED.search(before):
                holds = (receipt.instead.figure.size - figure.size) * amount.bound >= 0
                return Receipt("assumed", receipt.instead, "given by you") if holds else receipt
            beside_a_fact = any(other.fact for other in receipts.values()) and not receipt.contradicted
            affirms = re.match(r"(?i)\W*(?:yes|correct|true|indeed)\b", claim.text)
            if _NOT_ASSERTED.search(before) or self._operands.intersection(asked) or (beside_a_fact and not affirms):
                return Receipt("assumed", note="given by you")
        if figure.number in self._limits and (amount.bound or not receipt.contradicted):
            return Receipt("assumed", note="the query's own limit")
        if _is_assumed(amount, self._assumed) or (self._traces_any and _SUPPOSED.search(before)):
            return Receipt("assumed", note="no source gives it")
        return receipt


def _is_assumed(amount: Amount, assumed: set[str]) -> bool:
    """Whether a calculation assumed this very number: 5% is in a working as 1.05, 0.95 or 0.05."""
    size = amount.figure.size
    forms = (size / 100, 1 + size / 100, 1 - size / 100, size) if amount.figure.percent else (size,)
    numbers = [float(re.sub(r"[^\d.]", "", text) or 0) for text in assumed]
    return not amount.figure.currency and any(abs(number - form) < 1e-9 for number in numbers for form in forms)
