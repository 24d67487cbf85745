"""States resolved cells in sentences, and does the arithmetic on them."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from agentcli.documents.cells import Match
from agentcli.evidence.figures import Figure, written
from agentcli.evidence.model import Evidence
from agentcli.periods import without_periods
from agentcli.question.query import Operation, Query
from agentcli.text.sentences import listed, squeeze
from agentcli.text.words import terms

CALCULATION: Final = "calculation"


@dataclass(frozen=True)
class Point:
    match: Match
    owner: str = ""
    """Whose figure it is, where that differs between points."""

    @property
    def when(self) -> str:
        period = self.match.cell.period
        said = (
            ""
            if period is None
            else f"{'for the' if period.months and period.month else 'on' if period.day else 'in'} {period}"
        )
        return " ".join(filter(None, (f"at {self.owner}" if self.owner else "", said)))

    def __str__(self) -> str:
        return f"{self.match.cell.amount} {self.when}".strip()


@dataclass(frozen=True)
class Movement:
    difference: str
    growth: str
    verb: str
    evidence: tuple[Evidence, ...]

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.difference, self.growth)))


def name_of(match: Match, query: Query) -> str:
    """The cell's own labels, so that the reader sees exactly which figure was taken."""
    cell = match.cell
    column = squeeze(re.sub(r"(?i)\(.*?\)|\b\w+ (?:months|years?) ended", "", without_periods(cell.column))).strip(" ,")
    parts = [cell.row or cell.group] + [column] * bool(terms(column))
    if cell.row and any(other.row == cell.row and other.group != cell.group for other in match.passage.cells):
        parts.insert(0, without_periods(cell.group).strip())
    for context in (cell.group, match.passage.caption):
        unsaid = set(query.topic_terms) - set(terms(" ".join(parts)))
        if context and len(context) < 60 and (unsaid & set(terms(context)) or not any(parts)):
            parts.insert(0, context)
    return ", ".join(filter(None, parts)) or "The figure"


def movement(earlier: Match, later: Match) -> Movement | None:
    old, new = earlier.figure, later.figure
    if not old or not new or (old.percent, old.currency or new.currency) != (new.percent, new.currency or old.currency):
        return None
    if _scale_is_missing(old, new):
        return None
    if len({match.cell.period.months for match in (earlier, later) if match.cell.period} - {None, 0}) > 1:
        return None  # a quarter against a year is no change
    change, inputs = new.value - old.value, f"{old.text} ; {new.text}"
    difference = written(change, _finer(old, new)) + "%" * new.percent
    working = f"{new.text} − {_bracketed(old)}"
    evidence = [Evidence(CALCULATION, CALCULATION, f"{working} = {difference}", inputs=inputs)]
    growth = ""
    if old.value * new.value > 0 and not new.percent:
        growth = f"{change / old.value * 100:+.1f}%"
        evidence.append(Evidence(CALCULATION, CALCULATION, f"({working}) / {old.text} = {growth}", inputs=inputs))
    verbs = ("narrowed", "widened") if old.value < 0 and new.value < 0 else ("rose", "fell")
    return Movement(difference, growth, verbs[change < 0] if change else "was unchanged", tuple(evidence))


def state_points(points: Sequence[Point], query: Query) -> str:
    name = name_of(points[-1].match, query)
    if len(points) == 1:
        return f"{name}: {points[0]}."
    if query.extreme and all(point.match.figure for point in points):
        figures = [point.match.figure for point in points if point.match.figure]
        sizes = [figure.size if all(f.negative for f in figures) else figure.value for figure in figures]
        best = points[max(range(len(points)), key=lambda number: query.extreme * sizes[number])]
        return f"{name} was {'highest' if query.extreme > 0 else 'lowest'} {best.when}, at {best.match.cell.amount}."
    moves = [movement(a.match, b.match) if a.owner == b.owner else None for a, b in itertools.pairwise(points)]
    if len(points) == 2 and moves[0] and query.about_change and moves[0].verb != "was unchanged":
        amounts = [moves[0].difference.lstrip("-").replace("%", " percentage points"), moves[0].growth.lstrip("+-")]
        first, second = amounts[::-1] if query.wants_percent and amounts[1] else amounts
        return f"{name} {moves[0].verb} by {first}{f' ({second})' if second else ''}, from {points[0]} to {points[1]}."
    sentence = f"{name}: {listed([str(point) for point in points])}."
    amounts_found = [point.match.figure for point in points if point.match.figure]
    if query.aggregate and len(amounts_found) == len(points) and not amounts_found[0].percent:
        total = sum(figure.value for figure in amounts_found) / (len(points) if query.aggregate == "mean" else 1)
        return f"The {query.aggregate} is {written(total, amounts_found[0])}. {sentence}"
    if query.about_change and all(move and move.growth for move in moves):
        steps = [f"{move.verb} by {move.growth.lstrip('+-')}" for move in moves if move]
        sentence += f" It {', then '.join(steps)}."
    return sentence


def state_operation(operation: Operation, first: Point, second: Point) -> tuple[str, Evidence] | None:
    a, b = first.match.figure, second.match.figure
    if not a or not b or a.percent or b.percent or (not b.value and operation.kind in ("share", "ratio")):
        return None
    if _scale_is_missing(a, b):
        return None
    one, other = name_of(first.match, Query(operation.first)), name_of(second.match, Query(operation.second))
    if operation.kind == "share":
        result, symbol = f"{a.value / b.value * 100:.1f}%", "/"
        lead = f"{one} was {result} of {other}"
    elif operation.kind == "ratio":
        places = 2 if abs(a.value / b.value) >= 1 else 4
        result, symbol = f"{a.currency if not b.currency else ''}{a.value / b.value:,.{places}f}", "/"
        lead = f"{one} divided by {other} was {result}"
    else:
        sign, symbol, word = (1, "+", "plus") if operation.kind == "sum" else (-1, "−", "minus")
        result = written(a.value + sign * b.value, _finer(a, b))
        lead = f"{one} {word} {other} was {result}"
    working = f"{a.text} {symbol} {_bracketed(b)}"
    evidence = Evidence(CALCULATION, CALCULATION, f"{working} = {result}", inputs=f"{a.text} ; {b.text}")
    return f"{lead} {first.when}".strip() + f" ({working}).", evidence


def _scale_is_missing(one: Figure, other: Figure) -> bool:
    """Of two sums of money, one "in millions" and one bare, the bare one has most likely lost its note."""
    return bool(one.currency and other.currency) and bool(one.scale) != bool(other.scale)


def _finer(one: Figure, other: Figure) -> Figure:
    return min((other, one), key=lambda figure: int(figure.number.as_tuple().exponent) + figure.scale)


def _bracketed(figure: Figure) -> str:
    return f"({figure.text})" if figure.negative else figure.text
