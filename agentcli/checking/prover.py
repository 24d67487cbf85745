"""Shows what code can show of each claim, in any language: its numbers, its quotations and its sums."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from agentcli.checking.claims import Claim
from agentcli.checking.derivations import derivations
from agentcli.checking.figure_finder import FigureFinder, difference, has_value
from agentcli.checking.ledger import Fact, Ledger, is_notation, row_of, scales_named
from agentcli.checking.proofs import Proof, Receipt
from agentcli.checking.quotations import doubted_dates, find_quotations
from agentcli.checking.workings import Working, workings_in
from agentcli.evidence.figures import Figure
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import Problem
from agentcli.text.words import terms

_REACH = 8  # claims on each side whose numbers a figure may have been worked out from
_LINES_TO_DERIVE_FROM = 2
_NAMED = 0.5


class Prover:
    def __init__(self, answer: str, question: str, evidence: Sequence[Evidence], decimal: str) -> None:
        self.ledger = Ledger(evidence, frozenset(terms(f"{question} {answer}")))
        self._answer, self._question, self._decimal = answer, question, decimal
        self._evidence = [piece for piece in evidence if piece.kind != "model"]
        self._asked = frozenset(terms(question))
        self._scales = scales_named(f"{question} {answer}")

    def prove(self, claims: Sequence[Claim]) -> list[Proof]:
        finder = FigureFinder(self.ledger, self._question, self._evidence, self._scales)
        proofs = [Proof(claim, finder.receipts(claim)) for claim in claims]
        find_quotations(self._answer, proofs, self._evidence)
        for proof in proofs:
            proof.other_doubts += doubted_dates(proof.claim, self._evidence, self._question)
            for working in workings_in(proof.claim, self.ledger, self._decimal):
                self._apply(working, proof)

        for _ in range(2):  # one derived figure may rest on another
            for number, proof in enumerate(proofs):
                around = proofs[max(number - _REACH, 0) : number + _REACH + 1]
                self._derive(proof, [other for other in around if other is not proof])

        for proof in proofs:
            for receipt in finder.of_other_periods(proof.claim, proof.receipts.values()):
                proof.receipts[receipt.figure] = receipt
        return proofs

    def _apply(self, working: Working, proof: Proof) -> None:
        claim, receipts = proof.claim, proof.receipts
        inside = [figure for figure in claim.figures if working.start <= figure.start < working.end]
        outside = [working.result] if working.result else [figure for figure in claim.figures if figure not in inside]
        results = [receipt for figure in outside if (receipt := self._as_result(figure, working.values))]
        if working.result and not results:
            value = working.values[0]
            note = f"its working gives {value.figure.text}"
            proof.wrong_sums.append(Problem(working.result.text, note, f"{value.line.text}."))
            results = [Receipt(working.result)]
        elif not results:
            return

        traced = {working.start + figure.start: fact for figure, fact in working.operands.traced.items()}
        assumed = {working.start + figure.start for figure in working.operands.assumed}
        for figure in inside:
            if figure.start in traced:
                receipts[figure] = Receipt.of(figure, traced[figure.start])
            elif figure.start in assumed:
                receipts[figure] = Receipt(figure, assumption="no source gives it")
            elif is_notation(figure, claim.text):
                receipts.pop(figure, None)
        receipts.update((receipt.figure, receipt) for receipt in results)

    def _as_result(self, figure: Figure, results: Iterable[Fact]) -> Receipt | None:
        """The words say whether a change is a rise or a fall, so its sign is not compared."""
        fact = next((fact for fact in results if has_value(figure, fact, self._scales)), None)
        if fact is None:
            return None
        return Receipt(figure, fact, difference(replace(figure, negative=fact.figure.negative), fact))

    def _derive(self, proof: Proof, others: Sequence[Proof]) -> None:
        for figure, receipt in list(proof.receipts.items()):
            if self._is_open(receipt, proof.claim):
                facts = (fact for other in (proof, *others) for fact in other.facts)
                said_again = [fact for fact in facts if fact.is_computed and fact.is_founded]
                tries = derivations(figure, self._operand_groups(receipt, proof, others), self._scales)
                proof.receipts[figure] = self._as_result(figure, chain(said_again, tries)) or receipt

    def _is_open(self, receipt: Receipt, claim: Claim) -> bool:
        """Also where a line has the number, but perhaps only by chance."""
        if receipt.fact is None or receipt.fact.is_computed:
            return bool(receipt.doubt)
        is_named = receipt.fact.line.share_named(claim.words_about(receipt.figure, self._asked)) >= _NAMED
        return not is_named or bool(receipt.doubt and receipt.doubt.kind != "sign")

    def _operand_groups(self, receipt: Receipt, proof: Proof, others: Sequence[Proof]) -> Iterator[list[Fact]]:
        """The claim's own numbers, their rows, the lines that its words name, and the answer's other numbers."""
        claim = proof.claim
        beside = [other for other in proof.receipts.values() if other is not receipt]
        beside.sort(key=lambda other: abs(other.figure.start - receipt.figure.start))

        if receipt.fact and not receipt.doubt:  # only what the claim itself names can replace a line that has it
            named = _sure_facts(other for other in beside if not self._is_open(other, claim))
            named = [fact for fact in named if not fact.is_computed]
            yield named
            own_row = row_of(receipt.fact.line)
            yield from (self.ledger.in_row_of(fact.line) for fact in named if row_of(fact.line) != own_row)
            return

        own = _sure_facts(beside)
        yield own

        nearby = sorted(others, key=lambda other: abs(other.claim.start - claim.start))
        given = [*own, *(fact for other in nearby for fact in _sure_facts(other.receipts.values()))]
        yield from sorted(_by_series(given), key=lambda series: -len(series[0].line.words & claim.words))

        best = self.ledger.lines.best(claim.words, _LINES_TO_DERIVE_FROM, claim.cites)
        yield from map(self.ledger.in_row_of, dict.fromkeys([*(fact.line for fact in own), *best]))
        yield given


def _sure_facts(receipts: Iterable[Receipt]) -> list[Fact]:
    return [fact for receipt in receipts if (fact := receipt.sure_fact)]


def _by_series(facts: Sequence[Fact]) -> list[list[Fact]]:
    """One thing's values together: those of a table's row, of a sentence, or of one query."""
    series: dict[object, list[Fact]] = defaultdict(list)
    for fact in facts:
        piece = fact.line.piece
        series[piece.id if piece.kind == "rows" else fact.line.name or fact.line].append(fact)
    return list(series.values())
