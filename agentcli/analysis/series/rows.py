"""A document's rows of figures, each once however often it is printed, and the same row in another report."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache

from agentcli.documents.index import DocumentIndex
from agentcli.documents.search.row_series import SLIGHT_TERMS, RowSeries, row_series_of
from agentcli.evidence.figures import cell_figure
from agentcli.evidence.model import Cell
from agentcli.periods import without_periods
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import terms

_BRACKETED = re.compile(r"\([^)]*\)")
_ALIKE = 0.5  # the share of its rows that a table has in common with the same table of another report
_TELLING_DIGITS = 3
_LONGEST_PART = 80


@dataclass(frozen=True, eq=False)
class Printing:
    """One place where a row stands."""

    series: RowSeries
    year_end: int

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for cell in self.series.cells if cell.is_number and cell_figure(cell)]

    @cached_property
    def values(self) -> dict[tuple[object, ...], Decimal]:
        """By period, as printed: not every table says what its scale is."""
        dated = ((cell.period and cell.period.placed(self.year_end), cell_figure(cell)) for cell in self.cells)
        return {
            (when.end or when.year, when.months or 0): -figure.number if figure.negative else figure.number
            for when, figure in dated
            if when and when.year and figure
        }

    @cached_property
    def is_percent(self) -> bool:
        return any("%" in cell.value for cell in self.cells)

    @cached_property
    def is_flow(self) -> bool:
        """It is for a stretch of time, and not for a day."""
        return any(cell.period and cell.period.months for cell in self.cells)

    @cached_property
    def heading(self) -> str:
        return squeeze(without_periods(self.series.passage.section.rpartition("›")[2].partition(" (")[0]))

    @cached_property
    def neighbours(self) -> frozenset[frozenset[str]]:
        return frozenset(_words(cell.row) for cell in self.series.passage.cells)

    @cached_property
    def label(self) -> str:
        series = self.series
        group = series.group.rpartition(" › ")[2]
        is_in_row = bool(_words(group)) and _words(group) <= _words(series.row)
        parts = ("" if is_in_row else group, series.row, series.column if _words(series.column) else "")
        return ", ".join(shorten(squeeze(part).strip(" ,:"), _LONGEST_PART) for part in parts if terms(part))


@dataclass(frozen=True, eq=False)
class Row:
    printings: list[Printing]

    @property
    def pages(self) -> int:
        return len({printing.series.passage.page for printing in self.printings})


def rows_of(index: DocumentIndex) -> list[Row]:
    """Those with figures for periods. In a report whose tables name none, every row is for the report's own."""
    rows = index.content.remembered(("rows",), lambda: _merged(_printings(index)))
    if dated := [row for row in rows if row.printings[0].values]:
        return dated
    return rows if index.metadata.covers else []


def followed(row: Row, start: DocumentIndex, reports: Sequence[DocumentIndex]) -> dict[DocumentIndex, Row | None]:
    """The row in each report. Labels drift, so one that is not like the first may be like another."""
    found = {index: row if index is start else _same_row(row, index) for index in reports}
    others = [other for other in found.values() if other and other is not row]
    for index in [index for index in reports if found[index] is None]:
        alike = {_same_row(other, index) for other in others} - {None}
        found[index] = alike.pop() if len(alike) == 1 else None
    return found


def _same_row(row: Row, index: DocumentIndex) -> Row | None:
    """None where the report has no such row, or two that are equally like it."""
    likeness = {
        other: sum(max(_likeness(own, theirs) for theirs in other.printings) for own in row.printings)
        for other in rows_of(index)
    }
    best = max(likeness.values(), default=0)
    found = [other for other, score in likeness.items() if score == best]
    return found[0] if best and len(found) == 1 else None


def _printings(index: DocumentIndex) -> list[Printing]:
    """One column may be headed "unaudited" and the next not, which makes no other row of it."""
    whole: dict[object, RowSeries] = {}
    for series in row_series_of(index.content):
        key = (id(series.passage), series.group, series.row, _words(series.column))
        whole[key] = replace(whole[key], cells=whole[key].cells + series.cells) if key in whole else series

    printings = (Printing(series, index.metadata.year_end) for series in whole.values())
    return [printing for printing in printings if printing.cells and terms(printing.series.row)]


def _merged(printings: list[Printing]) -> list[Row]:
    rows: list[Row] = []
    holders: dict[object, list[Row]] = defaultdict(list)
    for printing in printings:
        near = (row for value in printing.values.items() for row in holders[value])
        row = next((row for row in near if _is_reprint(printing, row)), None)
        if row is None:
            rows.append(row := Row([]))

        row.printings.append(printing)
        for value in printing.values.items():
            holders[value].append(row)
    return rows


def _is_reprint(printing: Printing, row: Row) -> bool:
    """It has the row's figures, and not by chance."""
    values = {period: value for own in row.printings for period, value in own.values.items()}
    shared = values.keys() & printing.values.keys()
    if any(values[period] != printing.values[period] for period in shared):
        return False
    if len(shared) < min(len(values), len(printing.values)):
        return False  # each has periods that the other lacks, and in those they may be two measures

    words = _words(printing.label)
    if any(_words(own.label) == words for own in row.printings):
        return True
    has_like_name = any(_words(own.label) & words for own in row.printings)
    return has_like_name and sum(_is_telling(values[period]) for period in shared) > 1


def _likeness(own: Printing, other: Printing) -> float:
    """0 unless they are one row. A label is not enough: a stock and its change may both be "Inventories"."""
    if own.is_percent != other.is_percent or own.is_flow != other.is_flow:
        return 0
    repeats = any(other.values.get(period) == value and _is_telling(value) for period, value in own.values.items())
    is_named_alike = _is_named_alike(own.series, other.series)
    if not (is_named_alike or repeats):
        return 0

    table = len(own.neighbours & other.neighbours) / min(len(own.neighbours), len(other.neighbours))
    heading = _words(own.heading) == _words(other.heading)
    if not is_named_alike:  # a row that was renamed shows by the earlier figure that it repeats
        return 0.5 if heading and table >= _ALIKE and own.series.label & other.series.label else 0

    groups = _words(own.series.group), _words(other.series.group)
    group = groups[0] == groups[1] or _says_the_same(own.series.group, other.series.group)
    if not group and (all(groups) or own.series.group_matters or other.series.group_matters):
        return 0
    in_like_place = table >= _ALIKE and (heading or (group and all(groups)))
    if not (in_like_place or repeats):
        return 0
    return table + [heading, group, repeats].count(True)


def _is_named_alike(own: RowSeries, other: RowSeries) -> bool:
    return _says_the_same(own.row, other.row) and _words(own.column) == _words(other.column)


def _says_the_same(first: str, second: str) -> bool:
    """A report prints "Net income (loss)" where another, with losses only, has "Net loss"."""
    one, other = _words(first), _words(second)
    bare = _words(_BRACKETED.sub(" ", first)), _words(_BRACKETED.sub(" ", second))
    if one == other:
        return bool(one) or terms(first) == terms(second)
    if not (all(bare) and (one < other or other < one)):
        return False
    shares_a_bracketed_word = bool((one - bare[0]) & other or (other - bare[1]) & one)
    return bare[0] == bare[1] or (len(one ^ other) == 1 and shares_a_bracketed_word)


@lru_cache(maxsize=50_000)
def _words(label: str) -> frozenset[str]:
    """Without the numbers of notes and footnotes, which differ from one report to the next."""
    found = frozenset(terms(label)) - SLIGHT_TERMS
    return frozenset(term for term in found if not term[0].isdigit()) or found


def _is_telling(value: Decimal) -> bool:
    return len(value.normalize().as_tuple().digits) >= _TELLING_DIGITS
