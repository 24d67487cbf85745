"""Whether a figure of an answer is a source's number at its value, and if not, how the two differ."""

from collections.abc import Collection

from agentcli.checking.ledger import Fact
from agentcli.checking.proofs import Doubt
from agentcli.evidence.figures import Figure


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
