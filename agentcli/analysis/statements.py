"""States cells and the calculations on them, in the cells' own labels, so that the reader sees what was taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from agentcli.analysis import executor
from agentcli.analysis.certain_cells import FoundCell
from agentcli.analysis.executor import Calculation
from agentcli.errors import ToolError
from agentcli.evidence.model import StatedClaim, StatedFigure
from agentcli.periods import without_periods
from agentcli.question.parsed import ParsedQuestion
from agentcli.text.sentences import listed, squeeze
from agentcli.text.words import terms

_LONGEST_CONTEXT = 60


@dataclass(frozen=True)
class Point:
    found: FoundCell
    owner: str = ""
    """Whose figure it is, where that differs between points."""

    @property
    def when(self) -> str:
        period, owner = self.found.cell.period, f"at {self.owner}" if self.owner else ""
        if period is None:
            return owner
        if period.months and period.month:
            return f"{owner} for the {period}".strip()
        return f"{owner} {'on' if period.day else 'in'} {period}".strip()

    def __str__(self) -> str:
        return f"{self.found.cell.amount} {self.when}".strip()


@dataclass(frozen=True)
class Movement:
    difference: Calculation
    growth: Calculation | None
    verb: str

    @property
    def calculations(self) -> tuple[Calculation, ...]:
        return (self.difference, self.growth) if self.growth else (self.difference,)


@dataclass(frozen=True)
class Statement:
    text: str
    points: Sequence[Point]
    calculations: tuple[Calculation, ...] = ()

    @property
    def claim(self) -> StatedClaim:
        """With those of its cells and results that it gives. It rests on the other cells too."""
        cells = [point.found for point in self.points]
        origins = {cell.figure.number: cell.evidence for cell in cells}
        figures = [StatedFigure(cell.cell.amount, (cell.evidence,)) for cell in cells]
        for worked in self.calculations:
            size = worked.result if worked.result in self.text else worked.result.strip("-%")
            figures.append(replace(worked.as_figure(origins), text=size))

        given = sorted((f for f in figures if f.text in self.text), key=lambda figure: self.text.index(figure.text))
        in_figures = {piece for figure in given for piece in figure.pieces}
        others = tuple(cell.evidence for cell in cells if cell.evidence not in in_figures)
        return StatedClaim(self.text, others, tuple(given))


def name_of(found: FoundCell, asked: frozenset[str]) -> str:
    cell = found.cell
    column = squeeze(re.sub(r"(?i)\(.*?\)|\b\w+ (?:months|years?) ended", "", without_periods(cell.column))).strip(" ,")
    parts = [cell.row or cell.group, column if terms(found.series.column) else ""]
    if cell.row and found.series.group_matters:
        parts.insert(0, without_periods(cell.group).strip())
    for context in (cell.group, found.passage.caption):
        unsaid = asked - set(terms(" ".join(parts)))
        if len(context) < _LONGEST_CONTEXT and unsaid & set(terms(context)):
            parts.insert(0, context)
    return ", ".join(filter(None, parts))


def movement(earlier: Point, later: Point) -> Movement | None:
    """None where the two cannot be set against each other, as a quarter and a year cannot."""
    old, new = earlier.found.figure, later.found.figure
    periods = [point.found.cell.period for point in (earlier, later)]
    lengths = {period.months for period in periods if period} - {None, 0}
    if earlier.owner != later.owner or old.percent != new.percent or len(lengths) > 1 or periods[0] == periods[1]:
        return None
    try:
        difference = executor.difference(new, old)
    except ToolError:
        return None
    growth = executor.growth(old, new) if old.value * new.value > 0 and not new.percent else None
    up, down = ("narrowed", "widened") if old.value < 0 and new.value < 0 else ("rose", "fell")
    if not difference.value:
        return Movement(difference, growth, "changed")
    return Movement(difference, growth, up if difference.value > 0 else down)


def state_series(name: str, points: Sequence[Point], question: ParsedQuestion) -> Statement | None:
    """One measure under the question's operation. None if the points do not allow it."""
    values = f"{name}: {listed([str(point) for point in points])}."
    figures = [point.found.figure for point in points]
    if question.operation == "value":
        return Statement(values, points)
    if len(points) < 2 or not all(movement(a, b) for a, b in pairwise(points)):
        return None
    if question.operation == "change":
        return _state_change(name, values, points, question)
    if question.operation in ("sum", "mean"):
        worked = executor.total(figures, mean=question.operation == "mean")
        periods = listed([str(point.found.cell.period) for point in points])
        return Statement(f"{name}, {question.operation} of {periods}: {worked}.", points, (worked,))
    best = executor.extreme(figures, highest=question.operation == "highest")
    if best is None:
        return None
    text = f"{name} was {question.operation} {points[best].when}, at {points[best].found.cell.amount}."
    return Statement(text, points)


def state_pair(names: Sequence[str], first: Point, second: Point, question: ParsedQuestion) -> Statement | None:
    a, b = first.found.figure, second.found.figure
    if a.percent != b.percent or first.found.cell == second.found.cell:
        return None
    try:
        if question.operation == "difference":
            worked = executor.difference(a, b)
        else:
            worked = executor.ratio(a, b, percent=question.operation == "share")
    except ToolError:
        return None
    joined = {"difference": "minus", "ratio": "divided by", "share": "as a percentage of"}[question.operation]
    subject = f"{names[0]} {joined} {names[1]} {first.when}".strip()
    return Statement(f"{subject}: {worked}.", (first, second), (worked,))


def _state_change(name: str, values: str, points: Sequence[Point], question: ParsedQuestion) -> Statement | None:
    moves = [move for a, b in pairwise(points) if (move := movement(a, b))]
    calculations = tuple(worked for move in moves for worked in move.calculations)
    if question.percent and not all(move.growth for move in moves):
        return None
    if len(moves) > 1:
        steps = [f"{move.verb} by {_size(move.growth or move.difference, move)}" for move in moves]
        return Statement(f"{values} It {', then '.join(steps)}.", points, calculations)
    sizes = [_size(worked, moves[0]) for worked in calculations]
    first, *second = reversed(sizes) if question.percent else sizes
    amount = f"{first} ({second[0]})" if second else first
    return Statement(f"{name} {moves[0].verb} by {amount}, from {points[0]} to {points[1]}.", points, calculations)


def _size(worked: Calculation, move: Movement) -> str:
    size = worked.result.lstrip("-")
    return size.replace("%", " percentage points") if worked is move.difference else size
