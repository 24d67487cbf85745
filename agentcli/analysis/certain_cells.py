"""Finds the one cell that a measure names beyond doubt, or none."""

from collections import defaultdict
from dataclasses import dataclass

from agentcli.documents.index import DocumentIndex
from agentcli.documents.model import Passage
from agentcli.documents.search.cells import period_fit
from agentcli.documents.search.row_series import SLIGHT_TERMS, RowSeries, row_series_of
from agentcli.evidence.figures import Figure, cell_figure
from agentcli.evidence.model import Cell, Evidence
from agentcli.periods import Period
from agentcli.question.parser import PERCENT_WORDS
from agentcli.text.words import terms

_RIGHT_PERIOD = 0.9
_MAY_GO_UNPRINTED = frozenset(terms("total consolidated"))
_PERCENT = frozenset(terms(" ".join(PERCENT_WORDS)))


@dataclass(frozen=True)
class Measure:
    """The search terms of what is asked for."""

    words: frozenset[str]
    may_be_in_caption: frozenset[str] = frozenset()
    """Those that a table's caption may account for. Most may not: "the causes of the loss" is not the loss."""
    optional: frozenset[str] = frozenset()
    """Words of the question that a row may use and need not, such as the company's name."""


@dataclass(frozen=True)
class FoundCell:
    index: DocumentIndex
    series: RowSeries
    cell: Cell
    figure: Figure

    @property
    def passage(self) -> Passage:
        return self.series.passage

    @property
    def evidence(self) -> Evidence:
        return self.index.evidence(self.passage, cell=self.cell)


def rows_named(index: DocumentIndex, measure: Measure) -> list[RowSeries]:
    """The rows that account for every word of the measure, and have no word of weight that it lacks."""
    if not measure.words - SLIGHT_TERMS:
        return []
    return [series for series in row_series_of(index.content) if _names(series, measure)]


def certain_cell(index: DocumentIndex, measure: Measure, period: Period | None) -> FoundCell | None:
    """Rows of one name may disagree, as a company's and a division's do. Then only the evident whole is certain."""
    found = [
        FoundCell(index, series, cell, figure)
        for series in rows_named(index, measure)
        for cell in _cells_for(index, series, period)
        if (figure := cell_figure(cell)) and (figure.percent or not measure.words & _PERCENT - series.label)
    ]
    if not found:
        return None
    fewest = min(_unnamed(item.series, measure) for item in found)
    closest = _by_amount([item for item in found if _unnamed(item.series, measure) == fewest])
    best, *rivals = sorted(closest, key=lambda same: -same[0].figure.size)
    if rivals and not _is_the_whole(best, rivals):
        return None
    # A row in a note may happen to be worded like the question, while the main one has a word more.
    if any(same[0].figure.size > best[0].figure.size and _pages(same) > _pages(best) for same in _by_amount(found)):
        return None
    return best[0]


def _names(series: RowSeries, measure: Measure) -> bool:
    said = measure.words | measure.optional
    if not series.label & measure.words or not series.essential <= said | series.implied(said):
        return False
    unlabelled = measure.words - series.label - _MAY_GO_UNPRINTED - _PERCENT
    unlabelled -= frozenset(terms(f"{series.group} {series.total}"))
    return unlabelled <= series.around & measure.may_be_in_caption


def _cells_for(index: DocumentIndex, series: RowSeries, period: Period | None) -> list[Cell]:
    cells = [cell for cell in series.cells if cell.is_number and not (period and _may_have_unread_date(cell))]
    fits = [(period_fit(period, cell.period, index.metadata), cell) for cell in cells]
    best = max((fit for fit, _ in fits), default=0)
    return [cell for fit, cell in fits if fit == best >= _RIGHT_PERIOD]


def _may_have_unread_date(cell: Cell) -> bool:
    """Digits in its headings, as in 12/31/23, may say that it is for another period than the one asked about."""
    is_dated = cell.period is not None and any((cell.period.year, cell.period.month, cell.period.quarter))
    return not is_dated and any(character.isdigit() for character in f"{cell.label} {cell.column}")


def _unnamed(series: RowSeries, measure: Measure) -> int:
    """How many of the row's own words the question does not use."""
    said = measure.words | measure.optional
    own = {term for term, weight in series.required.items() if weight > 0.1}
    return len(own - said - series.implied(said))


def _by_amount(found: list[FoundCell]) -> list[list[FoundCell]]:
    """Cells that give the same amount, the most fully stated first."""
    same: dict[tuple[object, bool], list[FoundCell]] = defaultdict(list)
    for item in sorted(found, key=lambda item: (not item.cell.unit, not item.figure.currency, item.passage.page)):
        same[item.figure.number, item.figure.percent].append(item)
    return list(same.values())


def _pages(same: list[FoundCell]) -> int:
    return len({item.passage.page for item in same})


def _is_the_whole(largest: list[FoundCell], rivals: list[list[FoundCell]]) -> bool:
    """The others add up to it, or it is the one that the document keeps repeating."""
    parts = [same[0].figure.value for same in rivals]
    if len(parts) > 1 and largest[0].figure.rounds(sum(parts)):
        return True
    return all(_pages(largest) > _pages(same) for same in rivals)
