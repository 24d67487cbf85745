"""The periods that a row has figures for, and its cell for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.analysis.certain_cells import FoundCell
from agentcli.analysis.series.shortlist import Candidate
from agentcli.documents.index import DocumentIndex
from agentcli.documents.search.cells import period_fit
from agentcli.documents.selection import Target
from agentcli.evidence.figures import cell_figure
from agentcli.periods import Period
from agentcli.question.query import Query

_FITS = 0.7


@dataclass(frozen=True)
class Slot:
    """Where one figure of a series should stand."""

    target: Target
    found: FoundCell | None
    is_named: bool
    """The question names its period, so it cannot be left out."""

    @property
    def period(self) -> Period | None:
        stated = self.found and self.found.cell.period
        return stated if stated and stated.year else self.target.period or self.target.index.metadata.covers

    @property
    def name(self) -> str:
        return str(replace(self.period, months=None)) if self.period else self.target.index.name

    @property
    def order(self) -> tuple[int, int, int]:
        return (self.period or Period()).placed(self.target.index.metadata.year_end).order


def slots_for(candidate: Candidate, query: Query, targets: Sequence[Target], year_to_date: bool = False) -> list[Slot]:
    """In the order of time: those that the question names, and the others that it may mean."""

    def slot(target: Target, is_named: bool = False) -> Slot:
        return Slot(target, _cell(candidate, target, year_to_date), is_named)

    is_relative = any(period.back is not None for period in query.periods)
    asked = [slot(target, target.period is not None) for target in targets if target.index in candidate.rows]
    named = sorted((own for own in asked if own.is_named), key=lambda own: own.order)
    every = [slot(target) for target in _every_period(candidate, named)]

    if not query.periods:
        others = every
    elif is_relative:  # "the two latest quarters" is read as the latest
        others = [*asked, *every]
    elif len(named) > 1:
        others = [*asked, *(own for own in every if named[0].order < own.order < named[-1].order)]
    else:
        others = asked

    distinct = {(own.target.index, own.name): own for own in (*others, *named)}
    return sorted(distinct.values(), key=lambda own: own.order)


def _every_period(candidate: Candidate, named: Sequence[Slot]) -> list[Target]:
    """Each report's own period. A lone document gives its columns, and so does the first of some yearly ones."""
    reports = sorted(candidate.rows, key=lambda index: (index.metadata.covers or Period()).order)
    length = next((own.period.months for own in named if own.period), None)
    targets: list[Target] = []
    for index in reports:
        covers = index.metadata.covers
        gives_columns = len(reports) == 1 or not covers or (index is reports[0] and covers.months in (12, None))
        columns = _columns(candidate, index, length) if gives_columns else []
        targets += columns or [Target(index, replace(covers, months=length) if covers and length else None)]
    return targets


def _columns(candidate: Candidate, index: DocumentIndex, length: int | None) -> list[Target]:
    """Of one length, so that quarters and years are not mixed."""
    found = _cell(candidate, Target(index), year_to_date=False)
    if not (found and found.cell.period):
        return []
    length = length or found.cell.period.months
    periods = dict.fromkeys(cell.period for cell in found.series.cells if cell.period and cell.period.year)
    return [Target(index, period) for period in periods if len({period.months, length} - {None, 0}) < 2]


def _cell(candidate: Candidate, target: Target, year_to_date: bool) -> FoundCell | None:
    """None unless one figure fits best."""
    index, row = target.index, candidate.rows[target.index]
    wanted = _year_to(target) if year_to_date else target.period
    fits = [
        (period_fit(wanted, cell.period, index.metadata), FoundCell(index, printing.series, cell, figure), printing)
        for printing in (row.printings if row else ())
        for cell in printing.cells
        if (figure := cell_figure(cell))
    ]
    best = max((fit for fit, _, _ in fits), default=0)
    fitting = [(found, printing) for fit, found, printing in fits if fit == best >= _FITS]
    shortest = min((_length(found) for found, _ in fitting), default=0)
    fitting = [(found, printing) for found, printing in fitting if _length(found) == shortest]
    if len({found.figure.number for found, _ in fitting}) != 1:
        return None

    # The most fully stated, and then the one under the label that was chosen.
    return min(
        fitting, key=lambda pair: (not pair[0].cell.unit, not pair[0].figure.currency, pair[1].label != candidate.label)
    )[0]


def _length(found: FoundCell) -> int:
    return (found.cell.period or Period()).months or 0


def _year_to(target: Target) -> Period | None:
    metadata = target.index.metadata
    period = target.period or metadata.covers
    if period is None or period.end is None:
        return target.period
    return replace(period, months=(period.end - metadata.year_end) % 12 + 1)
