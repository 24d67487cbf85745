"""Sentences that several documents share but for a number. They are set side by side as a table's cells are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.documents.cells import Match
from agentcli.evidence.figures import NUMBER_WORDS, read_figures
from agentcli.evidence.model import Cell, Evidence, ToolResult
from agentcli.periods import asked_periods, without_periods
from agentcli.question.query import Query
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import terms
from agentcli.tools.documents.comparison import side_by_side
from agentcli.tools.documents.finding import Finding, cited

_ALIKE = 0.75
_ON_TOPIC = 0.5


@dataclass(frozen=True)
class _Said:
    finding: Finding
    evidence: Evidence

    @property
    def wording(self) -> set[str]:
        text = NUMBER_WORDS.sub("", without_periods(self.evidence.text))
        return {term for term in terms(text) if not term[0].isdigit()}

    @property
    def numbers(self) -> list[str]:
        return [figure.text for figure in read_figures(self.evidence.text)] + NUMBER_WORDS.findall(self.evidence.text)


def parallels(findings: Sequence[Finding], question: Query) -> ToolResult | None:
    """None unless every document's best sentence is the same one, with different numbers."""
    if question.wants_words or len({finding.target.index for finding in findings}) < max(len(findings), 2):
        return None
    said = [found for finding in findings if (found := _best_sentence(finding))]
    if len(said) < len(findings) or len({tuple(item.numbers) for item in said}) < 2:
        return None
    last = said[-1].wording
    if any(len(item.wording & last) < _ALIKE * len(item.wording | last) for item in said):
        return None
    as_series = question.over_time or question.extreme or question.aggregate
    if as_series and (series := _series(said, question)):
        return series
    return _quoted(said) if findings[0].context.tight else None  # a strong model does better with whole passages


def _best_sentence(finding: Finding) -> _Said | None:
    line = next(iter(finding.lines), None)
    if line is None or line.is_row or line.share < _ON_TOPIC:
        return None
    topic = set(finding.query.topic_terms)
    said = [_Said(finding, line.hit.index.evidence(line.hit.passage, text=part)) for part in line.parts]
    return max((item for item in said if item.numbers), key=lambda item: len(item.wording & topic), default=None)


def _series(said: Sequence[_Said], question: Query) -> ToolResult | None:
    """Only where one number alone differs is it clear which was asked for."""
    figures = [read_figures(item.evidence.text) for item in said]
    if len({len(found) for found in figures}) > 1:
        return None
    differing = [column for column in zip(*figures, strict=True) if len({figure.text for figure in column}) > 1]
    if len(differing) != 1:
        return None
    findings = []
    for item, figure in zip(said, differing[0], strict=True):
        text, finding = item.evidence.text, item.finding
        stated = [period for period in asked_periods(text) if period.year]
        period = stated[0] if stated else finding.target.index.metadata.covers
        if len(stated) > 1 or period is None:
            return None
        label = squeeze(without_periods(f"{text[: figure.start]}…{text[figure.end :]}"))
        cell = Cell(shorten(re.sub(r" (?=[,.])", "", label).strip(" ,."), 120), "", figure.text, period=period)
        match = Match(cell, finding.lines[0].hit.passage, 1.0, complete=True)
        findings.append(replace(finding, sentence=(match, item.evidence)))
    return side_by_side(findings, question)


def _quoted(said: Sequence[_Said]) -> ToolResult:
    """The newest first, since that is most often the one that holds."""
    evidence = tuple(item.evidence for item in reversed(said))
    quotes = [f"- {item.doc}{f' ({item.covers})' if item.covers else ''}: {item.text}" for item in evidence]
    return ToolResult("\n".join(map(cited, evidence)), "ok", evidence, "\n".join(["The documents differ.", *quotes]))
