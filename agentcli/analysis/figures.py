"""Answers a question for figures from table cells alone, if every word of it can be accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from agentcli.analysis.certain_cells import FoundCell, Measure, certain_cell, rows_named
from agentcli.analysis.statements import Point, Statement, movement, name_of, state_pair, state_series
from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import Target, subject_terms
from agentcli.evidence.model import Evidence
from agentcli.periods import Period
from agentcli.question.parsed import ParsedQuestion
from agentcli.question.query import Query
from agentcli.text.words import terms

COLUMNS = ("Topic", "Period", "Value", "Change", "Growth", "Document", "Page")
GAP = "not found"


@dataclass(frozen=True)
class Series:
    """One measure in each target."""

    name: str
    targets: tuple[Target, ...]
    points: tuple[Point | None, ...]

    @property
    def found(self) -> list[Point]:
        return [point for point in self.points if point]

    @property
    def is_whole(self) -> bool:
        return all(self.points)


@dataclass
class Figures:
    """What the cells gave for one question."""

    series: list[Series] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """The measures for which there is no statement."""

    @property
    def evidence(self) -> list[Evidence]:
        cells = [point.found.evidence for series in self.series for point in series.found]
        worked = [calculation for statement in self.statements for calculation in statement.calculations]
        moves = (movement(a, b) for series in self.series for a, b in pairwise(series.found))
        worked += [calculation for move in moves if move for calculation in move.calculations]
        return list(dict.fromkeys([*cells, *(calculation.evidence for calculation in worked)]))


class CellFinder:
    def __init__(self, targets: Sequence[Target], query: Query) -> None:
        self._targets, self._query = tuple(targets), query
        owners = (subject_terms(target.index) for target in targets if target.index.metadata.subject)
        self.subjects = frozenset[str]().union(*owners) & frozenset(query.all_terms)
        self._many_owners = len({subject_terms(target.index) for target in targets}) > 1

    def answer(self, question: ParsedQuestion) -> Figures:
        if question.operation in ("difference", "share", "ratio"):
            return self._pair(question)
        whole = " and ".join(question.measures)  # "research and development" is one thing
        measures = [whole] if self._series(whole, question) else question.measures
        figures = Figures()
        for measure in measures:
            series = self._series(measure, question)
            statement = state_series(series.name, series.found, question) if series and series.is_whole else None
            if series:
                figures.series.append(series)
            if statement and series and _is_all_that_was_asked(series, measure, question):
                figures.statements.append(_with_disagreement(statement, series))
            else:
                figures.unmatched.append(measure)
        return figures

    def topic(self) -> Figures:
        """The cells that the query's topic certainly names. They may lead an observation, and answer nothing."""
        words = frozenset(self._query.topic_terms) - self.subjects
        measure = Measure(words, words, frozenset(self._query.all_terms))
        series = self._collect(measure, self._targets)
        return Figures([series] if series else [])

    def has_row(self, text: str) -> bool:
        return any(rows_named(target.index, self._measure(text)) for target in self._targets)

    def _measure(self, text: str) -> Measure:
        return Measure(frozenset(terms(text)) - self.subjects, self._query.name_terms, self.subjects)

    def _pair(self, question: ParsedQuestion) -> Figures:
        first, second = question.measures
        # In "what share of sales came from exports", the part is the sales of exports.
        qualified = self._series(f"{first} {second}", question) if question.operation == "share" else None
        sides = [qualified or self._series(first, question), self._series(second, question)]
        found = [series for series in sides if series and series.is_whole]
        if len(found) < 2:
            return Figures(found, unmatched=list(question.measures))
        names = [series.name for series in found]
        stated = [state_pair(names, a, b, question) for a, b in zip(found[0].found, found[1].found, strict=True)]
        if not all(stated):
            return Figures(found, unmatched=list(question.measures))
        return Figures(found, [statement for statement in stated if statement])

    def _series(self, text: str, question: ParsedQuestion) -> Series | None:
        measure, targets = self._measure(text), self._targets
        is_over_time = question.every_period or question.operation in ("change", "sum", "mean", "highest", "lowest")
        if len(question.periods) > len(targets) and len({target.index for target in targets}) == 1:
            targets = tuple(replace(targets[0], period=period) for period in question.periods)  # a range of years
        elif len(targets) == 1 and is_over_time:
            targets = _columns(targets[0], measure, question)
        return self._collect(measure, targets)

    def _collect(self, measure: Measure, targets: Sequence[Target]) -> Series | None:
        if self._many_owners:
            targets = sorted(targets, key=lambda target: target.index.metadata.subject)
        cells = [certain_cell(target.index, measure, target.period) for target in targets]
        found = [cell for cell in cells if cell]
        if not found:
            return None
        points = tuple(Point(cell, self._owner(cell, found)) if cell else None for cell in cells)
        return Series(name_of(found[-1], measure.words), tuple(targets), points)

    def _owner(self, found: FoundCell, all_found: Sequence[FoundCell]) -> str:
        """What tells this figure from the others, where its period does not."""
        if self._many_owners and len(all_found) > 1:
            return found.index.metadata.subject or found.index.name
        return found.index.name if len({other.cell.period for other in all_found}) < len(all_found) else ""


def table_rows(series: Series) -> list[tuple[object, ...]]:
    """A row under COLUMNS for each target. One that gave nothing is a gap."""
    rows: list[tuple[object, ...]] = []
    previous = None
    for target, point in zip(series.targets, series.points, strict=True):
        period, document = target.period or target.index.metadata.covers, target.index.name
        if point is None:
            rows.append((series.name, str(period or ""), GAP, "", "", document, None))
            continue
        move = previous and movement(previous, point)
        change = move.difference.result if move else ""
        growth = f"{move.growth.value:+.1f}%" if move and move.growth else ""
        cell, page = point.found.cell, point.found.passage.page
        rows.append((series.name, str(cell.period or period or ""), cell.amount, change, growth, document, page))
        previous = point
    return rows


def ends_before(index: DocumentIndex, period: Period | None) -> bool:
    """Whether the period is later than the one that the document reports on, and than all its columns."""
    covers = index.metadata.covers
    if not (period and period.year and covers and covers.months):
        return False
    held = (covers, *index.metadata.columns)
    return all(period.end > own.end if period.end and own.end else period.year > (own.year or 0) for own in held)


def _columns(target: Target, measure: Measure, question: ParsedQuestion) -> tuple[Target, ...]:
    """The periods of the measure's own row that an operation over time is about."""
    found = certain_cell(target.index, measure, target.period)
    now = found and found.cell.period
    if not (found and now and now.year):
        return (target,)
    row = (cell.period for cell in found.passage.cells if cell.label == found.cell.label)
    alike = {period for period in row if period and len({period.months, now.months} - {None, 0}) < 2}
    periods = sorted(alike, key=lambda period: period.order)
    if question.periods:  # a change in one period is against the column before it; a mean of one is nothing
        periods = [period for period in periods if period.order <= now.order][-2:]
        periods = periods if question.operation == "change" else [now]
    return tuple(replace(target, period=period) for period in periods)


def _is_all_that_was_asked(series: Series, measure: str, question: ParsedQuestion) -> bool:
    if len(series.points) < len(question.periods):
        return False
    # "Total rent for May and June" may be one sum or two figures, unless the row itself is called a total.
    may_be_a_sum = question.operation == "value" and len(series.points) > 1 and "total" in measure.split()
    return not may_be_a_sum or "total" in terms(series.name)


def _with_disagreement(statement: Statement, series: Series) -> Statement:
    cells = [point.found for point in series.found]
    for a, b in pairwise(cells):
        same_thing = a.cell.period == b.cell.period and subject_terms(a.index) == subject_terms(b.index)
        if same_thing and a.cell.amount != b.cell.amount:
            return replace(statement, text=f"{statement.text} The documents disagree.")
    return statement
