"""Finds the receipt for each figure of an answer, or says what is wrong with it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.evidence.agreement import (
    Fault,
    Setting,
    candidates,
    covers,
    fault_of,
    is_converted,
    movement,
    periods_agree,
)
from agentcli.evidence.amounts import Amount
from agentcli.evidence.assumptions import is_constant, significant_digits, thresholds
from agentcli.evidence.claims import Claim
from agentcli.evidence.derived import Known, derivations, series_of
from agentcli.evidence.facts import Fact
from agentcli.evidence.ledger import MOST_CANDIDATES
from agentcli.evidence.observation import place_of
from agentcli.evidence.ownership import closeness, is_named, rival_of, stated_instead
from agentcli.evidence.receipts import FigureStatus
from agentcli.evidence.vocabulary import strong
from agentcli.evidence.workings import Working, workings_in
from agentcli.text.sentences import listed, shorten

NO_SOURCE = "no source states it"
SHOW_WORKING = "Cite the result that gives it, write its working beside it (a - b = c), or leave it out."
QUESTION = "question"
"""The `section` of the user's evidence that is a question, and so asserts nothing."""
_REACH = 12
"""How many claims away a derived figure's operands may stand."""
_SUPPOSED = re.compile(r"(?i)\b(?:assum\w+|suppos\w+|hypothetical\w*)\b[^,;]{0,50}$")
_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:not|than|if|your?|exceed\w*|above|below|over|under|threshold|limit)\b[^,;.]{0,25}$"
)
_COUNTING = re.compile(
    r" (?:of the )?(?:quarter|filing|report|document|file|period|source|step|row|result)s?\b"
    r"|[ -](?:month|year)s?(?: period| shown| average)"
)


@dataclass(frozen=True)
class Receipt:
    status: FigureStatus
    fact: Fact | None = None
    note: str = ""
    remedy: str = ""
    contradicted: bool = False
    """A source says otherwise, so being in the question or being repeated does not save it."""


class Tracer:
    def __init__(self, claims: Sequence[Claim], setting: Setting) -> None:
        self._claims, self._setting = claims, setting
        self.receipts: list[dict[int, Receipt]] = [{} for _ in claims]
        """For each claim, by the amount's place in it. A number that is mere notation has none."""
        self._fixed: set[tuple[int, int]] = set()
        self._limits = set().union(*map(thresholds, {i.caption for i in setting.ledger.evidence if i.kind == "rows"}))
        for number, claim in enumerate(claims):
            for place, amount in enumerate(claim.amounts):
                self.receipts[number][place] = self._stated(amount, claim)
            for working in workings_in(claim, claim.words | setting.asked, setting.ledger):
                self._apply(number, working)
            self._quote_calculations(number)
        for _ in range(2):  # one derived figure may rest on another
            self._derive()
        for number in range(len(claims)):
            self._check_direction(number)
        self._excuse()

    def _stated(self, amount: Amount, claim: Claim) -> Receipt:
        setting = self._setting
        facts = [fact for fact in candidates(amount, setting) if fact.evidence.section != QUESTION]
        fit = {fact: closeness(amount, claim, fact, setting) for fact in facts}
        facts.sort(key=lambda fact: -fit[fact])
        faults = {fact: fault_of(amount, fact, setting, claim.bare) for fact in facts[:MOST_CANDIDATES]}
        faults = {fact: fault for fact, fault in faults.items() if not fault or fault.kind != "value"}
        named = [fact for fact in faults if is_named(amount, claim, fact, setting)]
        wrong = next((fact for fact in named if faults[fact]), None)
        refusal = None
        for fact in sorted((f for f in named if not faults[f]), key=lambda f: self._rank(amount, claim, f, fit[f]))[:8]:
            if wrong and _outweighs(wrong, faults[wrong], fact, fit[wrong] - fit[fact]):
                continue
            if (rival := rival_of(amount, claim, fact, setting)) is None:
                return _receipt(amount, fact)
            refusal = refusal or _anothers(fact, rival)
        if wrong and (fault := faults[wrong]):
            return Receipt("unsupported", None, fault.note, _see(wrong), contradicted=True)
        return refusal or self._missing(amount, claim, next((fact for fact in faults if not faults[fact]), None))

    def _rank(self, amount: Amount, claim: Claim, fact: Fact, fit: float) -> tuple[object, ...]:
        claimed = amount.periods or amount.implied
        dated = periods_agree(claimed, fact.amount.periods, fact.evidence.year_end)
        exact = amount.figure.number == fact.figure.number
        worth = (
            fit + 2 * dated + exact + 3 * (fact.evidence.id in claim.cites) + 3 * (fact.computed and not fact.partial)
        )
        return fact.evidence.kind == "user", is_converted(amount, fact), -worth

    def _missing(self, amount: Amount, claim: Claim, unnamed: Fact | None) -> Receipt:
        if any(covers(amount, fact.figure.size) for fact in self._setting.ledger.tainted[: 5 * MOST_CANDIDATES]):
            note = "it rests on a number that the model supplied, which no source states"
            return Receipt("unsupported", None, note, "Look that number up, and work it out again.")
        if instead := stated_instead(amount, claim, self._setting):
            return Receipt("unsupported", None, NO_SOURCE, f"{_see(instead)} {SHOW_WORKING}", contradicted=True)
        if unnamed:
            remedy = f"{_see(unnamed)} If that is what you mean, cite it and use its words."
            return Receipt("unsupported", None, "a source has the number, but not for what the answer says", remedy)
        return Receipt("unsupported", None, NO_SOURCE, SHOW_WORKING)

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
                    receipts[place] = _receipt(amount, traced[start])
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
            receipts[place] = _receipt(result, value)
        elif working.asserted or receipts[place].fact is None:
            note = next(
                (fault.note for fault in faults if fault and fault.note), f"its working gives {value.figure.text}"
            )
            refusal = Receipt("unsupported", None, note, f"{value.line}.", contradicted=True)
            receipts[place] = _anothers(value.leaves[0], rival) if rival else refusal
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
                        receipts[place] = _receipt(amount, operand)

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
        known = [
            Known(self._claims[other], self._claims[other].amounts[place], receipt.fact)
            for other in range(max(number - _REACH, 0), min(number + _REACH + 1, len(self._claims)))
            for place, receipt in self.receipts[other].items()
            if receipt.fact
        ]
        known.sort(key=lambda item: (item.claim is not claim, abs(item.claim.start + item.amount.figure.start - at)))
        return known[:40]

    def _derive(self) -> None:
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
                    self.receipts[number][place] = _receipt(amount, fact)
                    break
                if fault and fault.kind in ("direction", "sign"):
                    self.receipts[number][place] = Receipt("unsupported", None, fault.note, f"{fact.line}.", True)

    def _check_direction(self, number: int) -> None:
        """`Fell from A to B` must go down, and forwards in time."""
        claim, receipts = self._claims[number], self.receipts[number]
        traced = [
            (p, claim.amounts[p], r.fact) for p, r in receipts.items() if r.fact and claim.amounts[p].role != "change"
        ]
        for index, (place, amount, fact) in enumerate(traced):
            if amount.role == "from":
                beside = [*traced[index + 1 : index + 2], *traced[max(index - 1, 0) : index]]
                ends = [f for _, a, f in beside if a.role == "to"] or [
                    f for _, a, f in beside[-1:] if a.figure.start < amount.figure.start
                ]
                pair = [fact, *ends[:1]]
            elif amount.role == "to" and not any(other.role == "from" for other in claim.amounts):
                series = series_of(fact, self._setting) if fact.cell else []
                bases = [f for _, a, f in traced[index + 1 : index + 2] if a.role == "base"]
                pair = [*(bases or (series[:1] if series[1:] == [fact] and len(claim.periods) < 2 else [])), fact]
            else:
                continue
            if len(pair) < 2 or not amount.direction or pair[0].figure.percent != pair[1].figure.percent:
                continue
            old, new = pair
            if (
                min(old.value, new.value) < 0
                or old.amount.unit != new.amount.unit
                or (old.cell and new.cell and old.row != new.row)
            ):
                continue
            went = movement(pair) or (new.value > old.value) - (new.value < old.value)
            if went and went != amount.direction:
                note = f"the source shows a {'rise' if went > 0 else 'fall'}"
                receipts[place] = Receipt("unsupported", None, note, f"{_see(old)} {_see(new)}", contradicted=True)

    def _excuse(self) -> None:
        """Settle the figures that claim nothing of the sources: assumptions, counts, and the question's own."""
        used = [receipt.fact for receipts in self.receipts for receipt in receipts.values() if receipt.fact]
        assumed = {text for fact in self._setting.ledger.facts for text in fact.assumed} | {
            t for f in used for t in f.assumed
        }
        operands = {operand for fact in self._setting.ledger.facts for operand in fact.operands} | {
            o for f in used for o in f.operands
        }
        consulted = any(item.kind != "user" for item in self._setting.ledger.evidence)
        for number, place in self._open():
            claim, receipts = self._claims[number], self.receipts[number]
            amount = claim.amounts[place]
            figure, before = amount.figure, claim.text[: amount.figure.start]
            asked = [
                f
                for f in candidates(amount, self._setting)
                if f.evidence.section == QUESTION and f.figure.size == figure.size
            ]
            aside = _NOT_ASSERTED.search(before) or (used and not receipts[place].contradicted)
            if asked and (aside or operands.intersection(asked)):
                receipts[place] = Receipt("assumed", note="given by you")
            elif not consulted and any(not fact.line.rstrip().endswith("?") for fact in asked):
                receipts[place] = Receipt("sourced", note="given by you")
            elif figure.number in self._limits and (amount.bound or not receipts[place].contradicted):
                receipts[place] = Receipt("assumed", note="the query's own limit")
            elif _is_assumed(amount, assumed) or (used and _SUPPOSED.search(before)):
                receipts[place] = Receipt("assumed", note="no source gives it")
            elif (
                figure.plain
                and figure.size <= 12
                and _COUNTING.match(claim.text, figure.end)
                and len(self._claims) + len(claim.amounts) > 2
            ) or (is_constant(figure) and used and re.search(r"(?:\b(?:divided|multiplied) by|[×*/÷]) $", before)):
                del receipts[place]


def _outweighs(wrong: Fact, fault: Fault | None, fact: Fact, lead: float) -> bool:
    """A cell that says what the number is outweighs a source that fits the words no better and merely has the number."""
    if not wrong.cell or fact.computed or (fact.period and fault and fault.kind == "period"):
        return False
    return lead > 0 or (lead == 0 and not fact.cell and not fact.period)


def _is_assumed(amount: Amount, assumed: set[str]) -> bool:
    """Whether a calculation assumed this very number: 5% is in a working as 1.05, 0.95 or 0.05."""
    size = amount.figure.size
    forms = (size / 100, 1 + size / 100, 1 - size / 100, size) if amount.figure.percent else (size,)
    numbers = [float(re.sub(r"[^\d.]", "", text) or 0) for text in assumed]
    return not amount.figure.currency and any(abs(number - form) < 1e-9 for number in numbers for form in forms)


def _may_repeat(amount: Amount, claim: Claim, earlier: Known) -> bool:
    """Whether the amount is a figure that the answer works out elsewhere, said again."""
    shared = strong(amount.subject & (earlier.amount.subject | earlier.fact.near))
    return bool(shared) or claim.bare or earlier.claim is claim or len(significant_digits(amount.figure)) > 2


def _receipt(amount: Amount, fact: Fact) -> Receipt:
    assuming = f", assuming {listed(list(fact.assumed))}" if fact.assumed else ""
    if fact.computed:
        return Receipt("computed", fact, fact.line + assuming)
    if fact.evidence.kind == "user":
        return Receipt("assumed" if fact.evidence.section == QUESTION else "sourced", fact, "given by you")
    if is_converted(amount, fact) and amount.unit and fact.amount.unit:
        return Receipt(
            "computed", fact, f"{fact.figure.text} {fact.amount.unit.name}s = {amount.figure.text} {amount.unit.name}s"
        )
    return Receipt("sourced", fact, assuming.removeprefix(", "))


def _anothers(fact: Fact, rival: Fact) -> Receipt:
    if fact.cell and rival.cell:
        same_row = fact.cell.label == rival.cell.label
        whose, claimed = (fact.cell.column, rival.cell.column) if same_row else (fact.cell.label, rival.cell.label)
        note = f"the source gives it for {whose}, not {claimed}"
    else:
        note = f"the source gives it for something else: {shorten(fact.line, 120)}"
    return Receipt("unsupported", None, note, _see(rival), contradicted=True)


def _see(fact: Fact) -> str:
    name = f"[{fact.evidence.id}]" if fact.evidence.id else place_of(fact.evidence) or "The working"
    return f'{name} has "{fact.source.quote if not fact.computed else fact.line}".'
