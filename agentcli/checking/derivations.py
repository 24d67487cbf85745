"""Finds the working of a figure that an answer gives without one.

Given enough tries, some formula fits any number. So the likeliest are tried first, and a figure gets only as many tries
as its digits can tell apart.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, islice, permutations

from agentcli.checking.ledger import Fact, row_of
from agentcli.checking.lines import Line
from agentcli.evidence.figures import Figure, scale_word
from agentcli.evidence.model import Evidence

_TRIES_BY_DIGITS = {1: 2, 2: 5, 3: 30}
_MOST_TRIES = 3000
_NEAR = 3  # a result that is further off than this factor could never have matched, and is not counted
_MOST_OPERANDS = 12
_SHOWN_PLACES = 4


@dataclass(frozen=True)
class _Try:
    value: float
    working: str
    operands: tuple[Fact, ...]
    is_percent: bool = False
    has_unit: bool = True


def derivations(figure: Figure, groups: Iterable[Sequence[Fact]], scales: Collection[int]) -> Iterator[Fact]:
    """What may be worked out from each group of numbers, in the figure's kind and of about its size."""
    most = _TRIES_BY_DIGITS.get(len(figure.number.as_tuple().digits), _MOST_TRIES)
    sizes = [figure.size * 10.0**power for scale in (0, *scales) for power in (scale, -scale)]
    tries = (one for group in groups for one in _tries(list(group[:_MOST_OPERANDS]), figure))
    seen: set[str] = set()
    for one in islice(tries, _MOST_TRIES):
        is_near = any(size / _NEAR < abs(one.value) < size * _NEAR for size in sizes)
        is_new = _size(one.value) not in {*seen, *(_size(_value(fact)) for fact in one.operands)}
        if is_near and is_new and one.is_percent == figure.percent:
            seen.add(_size(one.value))
            yield _as_fact(one)
        if len(seen) >= most:
            return


def _size(value: float) -> str:
    return f"{abs(value):.9g}"


def _tries(facts: list[Fact], wanted: Figure) -> Iterator[_Try]:
    pairs = [
        (a, b) for a, b in combinations(facts, 2) if a.figure.percent == b.figure.percent and _value(a) and _value(b)
    ]
    pairs.sort(key=lambda pair: row_of(pair[0].line) != row_of(pair[1].line))
    for pair in pairs:
        new, old = _in_order(*pair)
        change, working = _value(new) - _value(old), f"{_text(new)} − {_text(old)}"
        yield _Try(change, working, (new, old), new.figure.percent)
        if new.figure.percent:
            points = 100 if wanted.plain and wanted.size > abs(change) * 50 else 1
            yield _Try(change * points, f"({working}) × 100" if points > 1 else working, (new, old), has_unit=False)
        else:
            yield from _quotients(new, old, wanted)

    amounts = [fact for fact in facts if fact.figure.percent == wanted.percent]
    runs = [
        amounts[start : start + size] for size in range(len(amounts), 1, -1) for start in range(len(amounts) - size + 1)
    ]
    for run in (*runs, *pairs):
        total, working = sum(map(_value, run)), " + ".join(map(_text, run))
        yield _Try(total, working, tuple(run), run[0].figure.percent)
        yield _Try(total / len(run), f"({working}) / {len(run)}", tuple(run), run[0].figure.percent)
        yield _Try(2 * _value(run[0]) - total, working.replace(" + ", " − "), tuple(run), run[0].figure.percent)


def _quotients(new: Fact, old: Fact, wanted: Figure) -> Iterator[_Try]:
    for first, base in permutations((new, old)):
        if first is new or not (_period(new) and _period(old)):
            growth = (_value(first) - _value(base)) / _value(base) * 100
            yield _Try(growth, f"({_text(first)} − {_text(base)}) / {_text(base)}", (first, base), True, False)

        quotient, working = _value(first) / _value(base), f"{_text(first)} / {_text(base)}"
        if abs(quotient) < 1 and not (first.line.cell and row_of(first.line) == row_of(base.line)):
            yield _Try(quotient * 100, working, (first, base), True, False)
        if not wanted.scale:
            yield _Try(quotient, working, (first, base), has_unit=False)


def _in_order(one: Fact, other: Fact) -> tuple[Fact, Fact]:
    """The later first, where both are cells with a period."""
    first, second = _period(one), _period(other)
    return (other, one) if first and second and first < second else (one, other)


def _period(fact: Fact) -> tuple[int, int, int] | None:
    cell = fact.line.cell
    return cell.period.order if cell and cell.period else None


def _value(fact: Fact) -> float:
    return fact.figure.value


def _text(fact: Fact) -> str:
    text = fact.figure.text
    return f"({text})" if text.startswith(("-", "−")) else text


def _as_fact(one: _Try) -> Fact:
    like = max((fact.figure for fact in one.operands), key=lambda figure: bool(figure.currency))
    scale = like.scale if one.has_unit and scale_word(like.scale) else 0
    currency = like.currency if one.has_unit else ""
    number = min(abs(one.value), 1e300) / 10**scale

    sign, percent = "-" if one.value < 0 else "", "%" if one.is_percent else ""
    text = f"{sign}{currency}{round(number, _SHOWN_PLACES):,.12g}{scale_word(scale)}{percent}"
    figure = Figure(text, 0, Decimal(f"{number:.12g}"), scale, one.value < 0, one.is_percent, currency)
    piece = Evidence("calculation", "", f"{one.working} = {text}")
    words = frozenset[str]().union(*(fact.line.words for fact in one.operands))
    scales = one.operands[0].scales if one.has_unit else frozenset()
    return Fact(figure, Line(piece, piece.text, words), scales, operands=one.operands, is_inferred=True)
