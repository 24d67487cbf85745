"""Finds the lines that a claim's words fit better than the lines in which its numbers stand.

An entailment model agrees too readily once the number is right, so it cannot be asked whose number that is.
"""

from itertools import islice

from agentcli.checking.judges import Case
from agentcli.checking.ledger import Fact, row_of
from agentcli.checking.lines import Line
from agentcli.checking.proofs import Proof
from agentcli.evidence.figures import Figure
from agentcli.text.words import terms

_LINES_COMPARED = 12
_NAMED = 0.5
_FULLY_NAMED = 0.7
_FEW_DIGITS = 2


def is_named(proof: Proof, case: Case) -> bool:
    """Whether the claim speaks of its numbers' lines at all. A query or a sum was made for the question, so it does."""
    asked = frozenset(terms(case.question))
    said = {word for other in case.proofs if other.claim.start < proof.claim.start for word in other.claim.words}

    def names(figure: Figure, fact: Fact) -> bool:
        line, words = fact.line, proof.claim.words_about(figure, asked)
        if fact.is_inferred:
            return bool(line.words & (words | asked))
        if fact.is_computed:
            return True
        if is_rough(figure, fact):
            return line.share_named(words | said) >= _NAMED
        return not line.cell or line.share_named(words | said) >= _NAMED or line.share_named(asked) >= _FULLY_NAMED

    return any(names(figure, receipt.fact) for figure, receipt in proof.receipts.items() if receipt.fact)


def is_rough(figure: Figure, fact: Fact) -> bool:
    """A rounding to so few digits that some number of a long text would give it by chance."""
    return figure.significant_digits <= _FEW_DIGITS and figure.significant_digits < fact.figure.significant_digits


def rivals_of(proof: Proof, case: Case) -> list[Line]:
    claim, asked = proof.claim, frozenset(terms(case.question))
    rivals: list[Line] = []
    for figure, receipt in proof.receipts.items():
        if receipt.fact and receipt.fact.leaves and not receipt.fact.is_label:
            words = claim.words | asked if claim.is_bare else claim.words
            near = claim.words_beside(figure) if len(claim.figures) > 1 and not claim.is_bare else words
            others = (line for line in case.lines.best(near, _LINES_COMPARED) if _has_another(line, receipt.fact, case))
            rivals += islice((line for line in others if _fits_better(line, receipt.fact, near, words, proof)), 1)
    return rivals


def _has_another(line: Line, fact: Fact, case: Case) -> bool:
    """Whether it is another row or sentence, with a number of the same kind and not of the same value."""
    if any(row_of(line) == row_of(leaf.line) for leaf in fact.leaves):
        return False
    numbers = [own.figure for own in case.ledger.in_line(line) if own.figure.percent == fact.leaves[0].figure.percent]
    return bool(numbers) and not any(fact.figure.rounds(number.size) for number in numbers)


def _fits_better(line: Line, fact: Fact, near: frozenset[str], words: frozenset[str], proof: Proof) -> bool:
    """`near` are the words beside the figure, and `words` all those of its claim."""
    own = fact.leaves[0].line
    if any(row_of(leaf.line) != row_of(own) for leaf in fact.leaves):  # a sum over several rows names none of them
        return False
    if not line.cell:
        return line.piece is own.piece and not own.cell and line.words & near > own.words & near
    if line.share_named(near) < _FULLY_NAMED:
        return False
    is_swapped = line in proof.lines and own.share_named(near) < _NAMED
    is_more_exact = bool(own.cell) and near >= line.name > own.name and not line.name <= own.words | own.around
    return is_swapped or own.share_named(words) < min(line.share_named(words), 0.9) - 0.1 or is_more_exact
