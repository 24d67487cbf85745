"""Finds the receipt for each figure of an answer, or says what is wrong with it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from agentcli.evidence.agreement import (
    Setting,
    fault_of,
    movement,
)
from agentcli.evidence.amounts import Amount
from agentcli.evidence.assumptions import significant_digits
from agentcli.evidence.claims import Claim
from agentcli.evidence.derived import Known, derivations
from agentcli.evidence.excuses import Excuses
from agentcli.evidence.facts import Fact
from agentcli.evidence.ownership import rival_of
from agentcli.evidence.series import series_of
from agentcli.evidence.stated import NO_SOURCE, Receipt, belongs_to_another, pointer_to, receipt_for, stated
from agentcli.evidence.vocabulary import WEAK, strong
from agentcli.evidence.workings import Working, workings_in

_MOST_NEARBY = 60
_REACH = 12
"""How many claims away a derived figure's operands may stand."""


class Tracer:
    def __init__(self, claims: Sequence[Claim], setting: Setting) -> None:
        self._claims, self._setting = claims, setting
        self.receipts: list[dict[int, Receipt]] = [{} for _ in claims]
        """For each claim, by the amount's place in it. A number that is mere notation has none."""
        self._fixed: set[tuple[int, int]] = set()
        for number, claim in enumerate(claims):
            for place, amount in enumerate(claim.amounts):
                self.receipts[number][place] = stated(amount, claim, setting)
            for working in workings_in(claim, claim.words | setting.asked, setting.ledger):
                self._apply(number, working)
            self._quote_calculations(number)
        if self._derive():  # one derived figure may rest on another
            self._derive()
        for number in range(len(claims)):
            self._check_direction(number)
        excuses = Excuses(setting, [r.fact for receipts in self.receipts for r in receipts.values() if r.fact])
        for number, place in self._open():
            claim, receipts = claims[number], self.receipts[number]
            if excuses.is_notation(claim.amounts[place], claim):
                del receipts[place]
            else:
                receipts[place] = excuses.reconsidered(claim, place, receipts)

    def _apply(self, number: int, working: Working) -> None:
        claim, receipts, operands = self._claims[number], self.receipts[number], working.operands
        result = working.result
        faults = [fault_of(result, value, self._setting, True) for value in working.values] if result else []
        adds_up = any(not fault or fault.kind != "value" for fault in faults)
        text = claim.text[working.start : working.end]
        if not (
            adds_up or working.asserted or re.search(r"[+×*÷]| [−/] |[(]| - .* - ", text) or (result and " - " in text)
        ):
            return
        traced = {working.start + figure.start: fact for figure, fact in operands.traced.items()}
        untraced = {working.start + figure.start for figure in operands.untraced}
        assumed = {working.start + figure.start for figure in operands.assumed}
        lacking = [p for p, amount in enumerate(claim.amounts) if amount.figure.start in untraced]
        for place, amount in enumerate(claim.amounts):
            start = amount.figure.start
            if working.start <= start < working.end:
                self._fixed.add((number, place))
                if start in traced:
                    receipts[place] = receipt_for(amount, traced[start])
                elif start in assumed:
                    receipts[place] = Receipt("assumed", note="no source gives it")
                elif start not in untraced:
                    receipts.pop(place, None)
                elif receipts[place].fact is None:
                    receipts[place] = Receipt("unsupported", None, NO_SOURCE, "Take each operand from a result.")
                    self._fixed.discard((number, place))
        if result is None or (place := claim.amounts.index(result)) not in receipts or (number, place) in self._fixed:
            return
        value = working.values[faults.index(None)] if None in faults else working.values[0]
        rival = rival_of(result, claim, value, self._setting)
        if None in faults and any(receipts[other].fact is None for other in lacking):
            receipts[place] = Receipt("unsupported", None, "its working has a number that no source states")
        elif None in faults and not rival:
            receipts[place] = receipt_for(result, value)
        elif working.asserted or receipts[place].fact is None:
            note = next(
                (fault.note for fault in faults if fault and fault.note), f"its working gives {value.figure.text}"
            )
            refusal = Receipt("unsupported", None, note, f"{value.line}.", contradicted=True)
            receipts[place] = belongs_to_another(value.leaves[0], rival) if rival else refusal
        self._fixed.add((number, place))

    def _quote_calculations(self, number: int) -> None:
        """A tool's call, copied as it ran, has the receipts of its inputs."""
        claim, receipts = self._claims[number], self.receipts[number]
        for fact in [receipt.fact for receipt in receipts.values() if receipt.fact and receipt.fact.computed]:
            if (start := claim.text.find(fact.line)) >= 0:
                operands = {operand.figure.number: operand for operand in fact.operands}
                for place, amount in enumerate(claim.amounts):
                    operand = operands.get(amount.figure.number)
                    if operand and place in receipts and start <= amount.figure.start < start + len(fact.line):
                        receipts[place] = receipt_for(amount, operand)

    def _open(self) -> list[tuple[int, int]]:
        return [
            (number, place)
            for number, receipts in enumerate(self.receipts)
            for place, receipt in receipts.items()
            if receipt.status == "unsupported" and (number, place) not in self._fixed
        ]

    def _known(self, number: int, amount: Amount) -> list[Known]:
        claim = self._claims[number]
        at = claim.start + amount.figure.start
        known, looked_at = [], 0
        for other in sorted(range(number - _REACH, number + _REACH + 1), key=lambda other: abs(other - number)):
            if 0 <= other < len(self._claims) and looked_at < _MOST_NEARBY:
                near, receipts = self._claims[other], self.receipts[other]
                known += [Known(near, near.amounts[place], r.fact) for place, r in receipts.items() if r.fact]
                looked_at += len(receipts)
        known.sort(key=lambda item: (item.claim is not claim, abs(item.claim.start + item.amount.figure.start - at)))
        return known[:_MOST_NEARBY]

    def _derive(self) -> bool:
        """Returns whether the answer has any computed figure."""
        computed = [
            Known(claim, claim.amounts[place], receipt.fact)
            for claim, receipts in zip(self._claims, self.receipts, strict=True)
            for place, receipt in receipts.items()
            if receipt.fact and receipt.status == "computed"
        ]
        computed.sort(key=lambda item: item.amount.figure.size)
        sizes = [item.amount.figure.size for item in computed]
        for number, place in self._open():
            claim = self._claims[number]
            amount = claim.amounts[place]
            size = amount.figure.size
            again = computed[bisect_left(sizes, size * 0.9) : bisect_right(sizes, size * 1.1)][:20]
            again += [item for item in computed[:20] if self._setting.scales]
            repeated = [item.fact for item in again if _may_repeat(amount, claim, item)]
            for fact in (*repeated, *derivations(amount, claim, self._known(number, amount), self._setting)):
                fault = fault_of(amount, fact, self._setting, claim.bare)
                if fault is None and fact.figure.number:
                    self.receipts[number][place] = receipt_for(amount, fact)
                    break
                if fault and fault.kind in ("direction", "sign"):
                    self.receipts[number][place] = Receipt("unsupported", None, fault.note, f"{fact.line}.", True)
        return any(receipt.status == "computed" for receipts in self.receipts for receipt in receipts.values())

    def _check_direction(self, number: int) -> None:
        """`Fell from A to B` must go down, and forwards in time."""
        claim, receipts = self._claims[number], self.receipts[number]
        traced = {place: r.fact for place, r in receipts.items() if r.fact and claim.amounts[place].role != "change"}
        known = [Known(claim, claim.amounts[place], fact) for place, fact in traced.items()]
        for index, place in enumerate(traced):
            direction = claim.amounts[place].direction
            if direction and (ends := self._ends(known, index)) and (went := _went(*ends)) == -direction:
                note = f"the source shows a {'rise' if went > 0 else 'fall'}"
                receipts[place] = Receipt("unsupported", None, note, " ".join(map(pointer_to, ends)), contradicted=True)

    def _ends(self, known: Sequence[Known], index: int) -> tuple[Fact, Fact] | None:
        """What the claim says a thing moved from and to, where this figure is one of the two."""
        item, following = known[index], known[index + 1] if index + 1 < len(known) else None
        if item.amount.role == "from":
            if following and following.amount.role == "to":
                return item.fact, following.fact
            return (item.fact, known[index - 1].fact) if index else None
        if item.amount.role != "to" or any(amount.role == "from" for amount in item.claim.amounts):
            return None
        if following and following.amount.role == "base":
            return following.fact, item.fact
        series = series_of(item.fact, self._setting) if item.fact.cell else []
        return (series[0], item.fact) if series[1:] == [item.fact] and len(item.claim.periods) < 2 else None


def _went(old: Fact, new: Fact) -> int:
    """0 where the two are not one thing, or where a minus leaves it open what a rise would be."""
    other_row = old.cell and new.cell and old.row - WEAK != new.row - WEAK
    other_kind = (old.figure.percent, old.amount.unit) != (new.figure.percent, new.amount.unit)
    if other_row or other_kind or min(old.value, new.value) < 0:
        return 0
    return movement([old, new]) or (new.value > old.value) - (new.value < old.value)


def _may_repeat(amount: Amount, claim: Claim, earlier: Known) -> bool:
    """Whether the amount is a figure that the answer works out elsewhere, said again."""
    shared = strong(amount.subject & (earlier.amount.subject | earlier.fact.near))
    return bool(shared) or claim.bare or earlier.claim is claim or len(significant_digits(amount.figure)) > 2
