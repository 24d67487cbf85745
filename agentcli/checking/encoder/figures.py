"""The encoder's ruling on a claim whose numbers code has found. What is left is whether the words around them are true.

The model reads prose well. On cells and sums it seldom agrees even with what is right, so there it can only object, and
is asked what the claim says, which code then holds against the cells.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from agentcli.checking.encoder.rivals import is_named, is_rough, rivals_of
from agentcli.checking.encoder.words import (
    CLEARLY,
    POSSIBLY,
    PROBABLY,
    SURELY,
    against,
    premise_of,
    rule_on_bare_words,
    source_has,
    statement_of,
)
from agentcli.checking.judges import Case, Ruling
from agentcli.checking.ledger import Fact
from agentcli.checking.lines import Line
from agentcli.checking.proofs import Doubt, Proof
from agentcli.models.entailment import entailment
from agentcli.periods import Period, find_periods

WENT = "{what} {way}."
IS_NEGATIVE = "The amount is negative."
_MOST_COMPARED = 6


def rule_on_figures(proof: Proof, nearest: Sequence[Line], doubts: Sequence[Doubt], case: Case) -> Ruling:
    if not proof.lines:
        return Ruling("supported")  # plain arithmetic

    rivals = rivals_of(proof, case)
    if cell := next((line for line in rivals if line.cell), None):
        return Ruling("contradicted", source_has(cell), strength=0)
    if reason := _wrong_direction(proof, statement_of(proof.claim, case)) or _wrong_sign(proof):
        return Ruling("contradicted", reason, strength=0)

    is_about_its_lines = is_named(proof, case)
    is_only_rough = all(own.fact and is_rough(own.figure, own.fact) for own in proof.receipts.values())
    if is_only_rough and not is_about_its_lines:
        return Ruling("not_stated", strength=0)

    is_prose = all(not fact.is_computed and fact.line.is_sentence for fact in proof.facts)
    is_bare_prose = proof.claim.is_bare and is_prose
    if is_bare_prose and not (doubts or rivals or is_only_rough):
        return rule_on_bare_words(proof, nearest, case)

    if rivals or not is_about_its_lines or (is_bare_prose and is_only_rough):
        needed = SURELY
    elif any(doubt.kind == "wording" for doubt in doubts):
        needed = PROBABLY
    else:
        needed = POSSIBLY if is_prose else 0

    stated = {r.fact.line: r.figure.text for r in proof.receipts.values() if r.fact and not r.fact.is_computed}
    if not stated and not needed:
        return Ruling("supported", lines=proof.lines, strength=PROBABLY)
    as_claimed = {} if doubts else stated
    beside = [line for line in nearest[:2] if line.is_sentence] if is_prose else []
    lines = list(dict.fromkeys([*rivals, *(stated or proof.lines), *beside]))
    statement = statement_of(proof.claim, case)
    if not is_about_its_lines and not proof.claim.is_bare and proof is case.proofs[0]:
        statement = f"{case.question} {statement}"  # "It came to $9 million" follows from any line with that amount
    chances = entailment(premise_of(lines, as_claimed), statement)
    if chances.follows >= needed and chances.contradicts < CLEARLY:
        return Ruling("supported", lines=proof.lines, strength=chances.follows)
    return against(chances, "" if doubts else source_has(lines[0]))


def _wrong_direction(proof: Proof, statement: str) -> str:
    """Where the claim says that something rose which fell, or gives a change as if it were the thing itself."""
    moves = set(_movements(proof))
    if len(moves) != 1 or not proof.claim.words:
        return ""

    ((what, has_risen),) = moves
    rose, fell = (_says(proof.claim.plain, WENT.format(what=what, way=way)) for way in ("increased", "decreased"))
    if (fell - rose if has_risen else rose - fell) > PROBABLY:
        return f"the source shows a {'rise' if has_risen else 'fall'}"

    needs_a_change = all(fact.is_inferred for fact in proof.facts) and max(rose, fell) < PROBABLY
    if needs_a_change and _says(statement, WENT.format(what=what, way="changed")) < SURELY:
        return f"it is only the difference between two values of {what}"
    return ""


def _wrong_sign(proof: Proof) -> str:
    """For a claim with one cell and no minus, whose words may say that it is negative."""
    claim, fact = proof.claim, proof.facts[0]
    if len(claim.figures) != 1 or claim.figures[0].negative:
        return ""

    if fact.figure.negative and claim.is_bare and not fact.is_inferred and _says(claim.plain, IS_NEGATIVE) < PROBABLY:
        return f"the source gives {fact.figure.text}, and not {claim.figures[0].text}"

    is_said_to_be = bool(fact.line.cell) and not fact.figure.negative and _says(claim.plain, IS_NEGATIVE) > SURELY
    if is_said_to_be and _says(premise_of([fact.line]), IS_NEGATIVE) < PROBABLY:
        return f"the source gives it as positive: {fact.figure.text}"
    return ""


def _says(text: str, statement: str) -> float:
    return entailment(text, statement).follows


def _movements(proof: Proof) -> Iterator[tuple[str, bool]]:
    """For two values of one thing at two times: its name, and whether it rose."""
    stated = dict.fromkeys(leaf for fact in proof.facts for leaf in fact.leaves)
    dated = [(period.order, fact) for fact in stated if (period := _period_of(fact)) and fact.figure.value > 0]
    for (before, old), (after, new) in permutations(dated[:_MOST_COMPARED], 2):
        is_one_thing = old.line is new.line or (old.line.name and old.line.name == new.line.name)
        has_moved = old.figure.percent == new.figure.percent and old.figure.value != new.figure.value
        if before < after and is_one_thing and has_moved:
            yield new.line.cell.row if new.line.cell else "It", new.figure.value > old.figure.value


def _period_of(fact: Fact) -> Period | None:
    """A cell's own, or in a sentence the one that comes straight after the number."""
    if fact.line.cell:
        return fact.line.cell.period
    following = next((mention for mention in find_periods(fact.line.text) if mention.start >= fact.figure.end), None)
    is_next = following and len(fact.line.text[fact.figure.end : following.start].split()) <= 1
    return following.period if following and is_next and following.period.year else None
