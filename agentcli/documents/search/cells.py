"""Ranks the table cells that a question may mean: the row by its words, the column by its period."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from agentcli.documents.index import DocumentIndex
from agentcli.documents.metadata import DocumentMetadata
from agentcli.documents.model import Passage
from agentcli.documents.search.row_series import SLIGHT_TERMS, RowSeries, row_series_of
from agentcli.documents.selection import subject_terms
from agentcli.evidence.model import Cell
from agentcli.periods import Period, agree
from agentcli.question.query import CHANGE_TERMS, Query

_PLAUSIBLE = 0.25
_LONGEST_TOPIC = 14
_MOST_SERIES, _MOST_MATCHES = 150, 8


@dataclass(frozen=True)
class Match:
    cell: Cell
    passage: Passage
    score: float
    complete: bool
    """Every word of the question's topic is accounted for."""
    also: tuple[Passage, ...] = ()
    """Other tables that give the same figure."""


class _Scored(NamedTuple):
    series: RowSeries
    score: float
    complete: bool


def likely_cells(index: DocumentIndex, query: Query, period: Period | None) -> tuple[Match, ...]:
    """Likeliest first, for the period, or for the document's own if that is None."""
    return index.content.remembered(("cells", query, period), lambda: _likely_cells(index, query, period))


def _likely_cells(index: DocumentIndex, query: Query, period: Period | None) -> tuple[Match, ...]:
    title = subject_terms(index)
    subject = title if index.metadata.subject else frozenset()
    topic = [term for term in dict.fromkeys(query.topic_terms) if term not in subject]
    if not topic or len(topic) > _LONGEST_TOPIC:
        return ()
    # "The change in revenue" is about revenue, not about a column called "change".
    said = (frozenset(query.all_terms) | subject) - (CHANGE_TERMS if query.about_change else frozenset())
    scored = (_scored(series, topic, said, title) for series in row_series_of(index.content))
    ranked = sorted(filter(None, scored), key=lambda item: -item.score)
    return _choose(ranked[:_MOST_SERIES], query, period, index.metadata)


def _scored(series: RowSeries, topic: list[str], said: frozenset[str], title: frozenset[str]) -> _Scored | None:
    """How much of the question the series explains, times how much of the series the question names."""
    found = {term: _presence(term, series, title) for term in topic}
    weights = {term: 0.15 if term in SLIGHT_TERMS else 1.0 for term in topic}
    recall = sum(weights[term] * found[term] for term in topic) / sum(weights.values())
    if recall < 0.45 or not series.required:
        return None
    named = said | series.implied(said)
    precision = sum(weight for term, weight in series.required.items() if term in named) / sum(series.required.values())
    if max(series.required.values()) <= 0.1:  # a bare "Total" is whatever its table is about
        precision = 0.8
    complete = all(found[term] or term in SLIGHT_TERMS for term in topic)
    bonus = 1.04 if series.row.lower().startswith("total") else 1
    return _Scored(series, recall**2 * precision * bonus, complete)


def _presence(term: str, series: RowSeries, title: frozenset[str]) -> float:
    """The nearer to the figures that a word stands, the more it counts."""
    if term in series.label:
        return 1.0
    if term in series.around:
        return 0.9
    return 0.75 if term in title and term not in series.elsewhere else 0.0


def _choose(
    ranked: list[_Scored], query: Query, period: Period | None, metadata: DocumentMetadata
) -> tuple[Match, ...]:
    by_value: dict[str, list[Match]] = defaultdict(list)
    for series, score, complete in ranked:
        for cell in series.cells:
            unwanted = ("%" in cell.value) != (query.wants_percent and not query.about_change)
            fit = period_fit(period, cell.period, metadata) * (0.7 if unwanted else 1)
            if score * fit >= _PLAUSIBLE:
                by_value[re.sub(r"[^\w.%]", "", cell.value)].append(Match(cell, series.passage, score * fit, complete))

    matches = [_best_of(same) for same in by_value.values()]
    matches.sort(key=lambda match: (-round(match.score, 3), match.passage.page))
    return tuple(matches[:_MOST_MATCHES])


def _best_of(same: list[Match]) -> Match:
    """Of those with one value. A figure that several tables agree on is the one that the document is about."""
    top = max(match.score for match in same)
    close = [match for match in same if match.score >= 0.97 * top]
    best = min(close, key=lambda m: (not m.complete, not m.cell.unit, m.cell.value[0].isdigit(), m.passage.page))
    pages = {match.passage.page: match.passage for match in same if match.score >= 0.75 * top}
    return replace(best, score=top * (1 + 0.1 * math.log2(len(pages))), also=tuple(pages.values()))


def period_fit(asked: Period | None, stated: Period | None, metadata: DocumentMetadata) -> float:
    """From 0 to 1: how well a cell's period answers for the one that was asked, or else for its document's."""
    covers, year_end = metadata.covers, metadata.year_end
    if stated is None or not (stated.year or stated.month or stated.quarter):
        if stated and stated.months and asked and asked.months and stated.months != asked.months:
            return 0.0
        if asked is None or covers is None:
            return 0.9
        return 0.7 if agree(asked, covers, year_end) else 0.0

    if asked is None and covers is None:
        newest = max((column.order for column in metadata.columns), default=stated.order)
        return 1.0 if stated.order >= newest else 0.7

    wanted = (asked or replace(covers or Period(), months=None)).placed(year_end, covers)
    stated = stated.placed(year_end, covers)
    return _closeness(wanted, stated, metadata) if agree(wanted, stated, year_end) else 0.0


def _closeness(wanted: Period, stated: Period, metadata: DocumentMetadata) -> float:
    """Of two periods that agree, where one may say less than the other."""
    if wanted.end is not None and stated.end is None:  # a column headed by a year alone is the whole year
        return 0.95 if wanted.months in (12, 0, None) and wanted.end % 12 + 1 == metadata.year_end else 0.0

    if wanted.end is None and stated.end is not None and wanted.year:
        if stated.end != wanted.year * 12 + metadata.year_end - 1:
            return 0.45
        return 1.0 if stated.months in (12, 0, None) else 0.6

    if not wanted.months and stated.months:
        usual = metadata.covers.months if metadata.covers and metadata.covers.months else 3
        fit = 1.0 if wanted.months is None else 0.92  # a day was asked for, and not a span
        return fit if stated.months == usual else fit * 0.8
    return 1.0 if stated.months or not wanted.months else 0.96
