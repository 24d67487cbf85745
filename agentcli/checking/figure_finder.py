"""Finds the line of evidence in which each figure of a claim stands, and says how the two differ if they do."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from agentcli.checking.claims import Claim
from agentcli.checking.ledger import Fact, Ledger, row_of
from agentcli.checking.lines import Line
from agentcli.checking.proofs import NO_SOURCE, Doubt, Receipt
from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.model import Evidence
from agentcli.periods import Period, agree, find_periods
from agentcli.text.sentences import listed
from agentcli.text.words import terms

_SQL_LIMIT = re.compile(r"(?i)(?:[<>]=?|\b(?:between|limit|and))\s*(\d+(?:\.\d+)?)\b")
_WORTH_OF_A_SIGN = 2  # in the units of a line's fit: about that of a rare word


class FigureFinder:
    """Takes an answer's claims in order, as a later one often goes on about the rows of an earlier one."""

    def __init__(self, ledger: Ledger, question: str, evidence: Sequence[Evidence], scales: frozenset[int]) -> None:
        """`scales` are those that the answer gives for all of its figures."""
        self._ledger, self._question, self._scales = ledger, question, scales
        self._asked = frozenset(terms(question))
        queries = {piece.caption for piece in evidence if piece.kind == "rows"}
        self._limits = {Decimal(limit) for query in queries for limit in _SQL_LIMIT.findall(query)}
        self._rows_so_far: set[object] = set()

    def receipts(self, claim: Claim) -> dict[Figure, Receipt]:
        holders = {figure: self._holders(figure, claim) for figure in claim.figures}
        company = Counter(row for facts in holders.values() for row in {row_of(fact.line) for fact in facts})
        company.update(dict.fromkeys(company.keys() & self._rows_so_far, 2))

        receipts = {figure: self._receipt(figure, facts, claim, company) for figure, facts in holders.items()}
        self._rows_so_far.update(row_of(receipt.fact.line) for receipt in receipts.values() if receipt.fact)
        return receipts

    def of_other_periods(self, claim: Claim, receipts: Iterable[Receipt]) -> list[Receipt]:
        """The receipts whose cell is for none of the periods that the claim names, each with that doubt."""
        by_heading: dict[str, dict[Receipt, Line]] = defaultdict(dict)
        for receipt in receipts:
            if receipt.fact and _period_of(receipt.fact.line):
                by_heading[claim.column_of(receipt.figure)][receipt] = receipt.fact.line

        doubted = []
        for heading, cells in by_heading.items():
            named = self._periods_named(claim, heading)
            others = {receipt: line for receipt, line in cells.items() if named and not _is_for(line, named)}
            if len(named) == 1 and others != cells:  # beside one period, a figure may be for "a year earlier"
                continue
            for receipt, line in others.items():
                note = f"the source gives it for {_period_of(line)}, not {listed(list(map(str, named)), 'or')}"
                doubted.append(replace(receipt, doubt=Doubt(receipt.figure.text, note)))
        return doubted

    def _holders(self, figure: Figure, claim: Claim) -> dict[Fact, Doubt | None]:
        """The facts that have the figure's value or nearly do, each with how it differs."""
        is_aside = figure.text.startswith("(") and not claim.columns and not claim.is_bare
        holders = {}
        for fact in self._ledger.with_digits_of(figure):
            if self._has_value(figure, fact, claim):
                holders[fact] = difference(replace(figure, negative=fact.figure.negative) if is_aside else figure, fact)
            elif fact.line.piece.kind != "user" and (doubt := near_miss(figure, fact)):
                holders[fact] = doubt
        return holders

    def _has_value(self, figure: Figure, fact: Fact, claim: Claim) -> bool:
        """A bare answer may give a cell as its table prints it."""
        is_as_printed = claim.is_bare and fact.line.cell and not figure.currency
        return has_value(figure, fact, self._scales | {fact.figure.scale} if is_as_printed else self._scales)

    def _receipt(
        self, figure: Figure, holders: dict[Fact, Doubt | None], claim: Claim, company: Counter[object]
    ) -> Receipt:
        """Of several lines with the number, the one that is cited, has the claim's words, or has its other numbers."""
        words, clause = claim.words_about(figure, self._asked), claim.words_beside(figure)
        periods = self._periods_named(claim, claim.column_of(figure))

        def rank(fact: Fact) -> tuple[object, ...]:
            line, fit = fact.line, self._ledger.lines.fit
            signs = [line.piece.id in claim.cites, line.share_named(words), _is_for(line, periods)]
            signs += [fact.figure.number == figure.number, fact.is_computed, not fact.is_label, not holders[fact]]
            signs.append(min(company[row_of(line)] - 1, 3) / 2)
            worth = fit(line, words) + fit(line, clause) + fit(line, self._asked) / 2 + _WORTH_OF_A_SIGN * sum(signs)
            return line.piece.kind != "user", self._has_value(figure, fact, claim), worth

        best = max(holders, key=rank, default=None)
        if best and not holders[best]:
            return Receipt.of(figure, best)
        if figure.number in self._limits:
            return Receipt(figure, assumption="the query's own limit")
        if given := next((fact for fact in holders if fact.line.piece.kind == "user"), None):
            return Receipt.of(figure, given)
        return Receipt(figure, best, holders[best]) if best else Receipt(figure, doubt=self._missing(figure))

    def _missing(self, figure: Figure) -> Doubt:
        for piece, numbers in self._ledger.invented.items():
            if any(figure.rounds(own.size) for own in read_figures(piece.text, everything=True)):
                given = listed([number.text for number in numbers])
                return Doubt(figure.text, f"it rests on {given}, which the model supplied and no source states")
        return Doubt(figure.text, NO_SOURCE)

    def _periods_named(self, claim: Claim, heading: str) -> list[Period]:
        texts = (heading, claim.text, claim.lead, self._question if claim.is_bare else "")
        return next(filter(None, map(_periods_in, texts)), [])


def _periods_in(text: str) -> list[Period]:
    return [mention.period for mention in find_periods(text) if mention.anchored and mention.period.back is None]


def _period_of(line: Line) -> Period | None:
    return line.cell.period if line.cell else None


def _is_for(line: Line, periods: Sequence[Period]) -> bool:
    if not (line.cell and (own := line.cell.period)):
        return False
    if not own.months and any(period.year == own.year and not (period.month or period.quarter) for period in periods):
        return True  # a balance, in a fiscal year whose end may be unknown
    stated = (own, *_periods_in(line.cell.label))
    return any(agree(period, other, line.piece.year_end) for period in periods for other in stated)


def has_value(figure: Figure, fact: Fact, scales: Collection[int]) -> bool:
    """`scales` are those that the answer gives for all of its figures, as in "($ millions)"."""
    held = fact.figure
    if fact.is_label:
        return figure.plain and figure.text.strip("()-−–") == held.text.strip("()-−–")
    if figure.percent and not held.percent:
        return _may_be_a_percentage(fact) and any(_is_written_for(figure, held.size * by, fact) for by in (1, 100))
    if held.percent and not figure.percent:  # as in "5 percentage points"
        return figure.plain and (figure.number == held.number or (fact.is_computed and figure.rounds(held.size)))

    sizes = [held.size] if held.scale else [held.size * 10**scale for scale in (0, *fact.scales)]
    factors = [1] if figure.scale else [10**scale for scale in (0, *scales)]
    return any(_is_written_for(figure, size / factor, fact) for size in sizes for factor in factors)


def difference(figure: Figure, fact: Fact) -> Doubt | None:
    """For a figure that has the fact's value."""
    held = fact.figure
    if figure.currency and held.currency and figure.currency != held.currency:
        return Doubt(figure.text, f"the source gives {held.text}, in {held.currency.strip()}")
    if is_negative(figure) != is_negative(held) and not fact.is_label:
        note = f"the source gives it as {'negative' if is_negative(held) else 'positive'}: {held.text}"
        has_minus = figure.text.lstrip("$€£¥₹").startswith(("-", "−", "–"))  # brackets may only mean "less"
        return Doubt(figure.text, note, "amount" if has_minus else "sign")
    return None


def near_miss(figure: Figure, fact: Fact) -> Doubt | None:
    """For a figure that lacks the fact's value: the same digits at another scale, or a rough rounding."""
    held = fact.figure
    if fact.is_label:
        return None
    note = f"the source gives {held.text}"
    if held.percent != figure.percent:
        is_in_hundredths = figure.number in (held.number, held.number * 100) and not (figure.scale or held.scale)
        return Doubt(figure.text, note, "amount" if figure.percent else "wording") if is_in_hundredths else None
    if figure.number == held.number:
        return Doubt(figure.text, note)

    last_place = 10.0 ** min(int(figure.number.normalize().as_tuple().exponent) + figure.scale, 300)
    is_round = figure.significant_digits < held.significant_digits
    if is_round and abs(figure.size - held.size) < min(last_place, held.size / 20):
        return Doubt(figure.text, note, "wording")
    return None


def is_negative(figure: Figure) -> bool:
    return figure.negative and bool(figure.number)


def _is_written_for(figure: Figure, size: float, fact: Fact) -> bool:
    """Too many of the numbers in a text would round to one digit."""
    if len(figure.number.as_tuple().digits) == 1 and not fact.is_computed:
        return abs(figure.size - size) <= figure.size / 50
    return figure.rounds(size)


def _may_be_a_percentage(fact: Fact) -> bool:
    piece = fact.line.piece
    if any(operand.figure.percent for operand in fact.operands):
        return True
    if piece.kind in ("calculation", "rows"):
        return any(sign in f"{piece.caption} {fact.line.text}" for sign in "/÷%(")
    return piece.kind == "tool" or "%" in f"{piece.caption} {piece.text if fact.line.cell else fact.line.text}"
