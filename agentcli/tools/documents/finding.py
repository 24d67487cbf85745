"""What one document says to one question for one period: a resolved cell if possible, else its best sentences."""

from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.documents.cells import Lookup, Match, look_up
from agentcli.documents.library import Target, subject_terms
from agentcli.documents.lines import Line, best_lines
from agentcli.documents.rewording import Rewording, rewordings
from agentcli.documents.search import Hit, search
from agentcli.evidence.figures import has_quantity
from agentcli.evidence.model import Evidence
from agentcli.periods import Period, agree, find_periods
from agentcli.question.query import Query
from agentcli.text.words import split_identifier, terms
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.rows import confirmed

RELEVANT = -6.0  # the reranker's score below which a sentence is not about the question
_SAME_WORDS = 0.5
_REWORDED, _CLEARLY_REWORDED = -2.0, -1.0  # the scores that a sentence in other words needs
_CONVINCING = 5.0
_LINE_GAP = 4.0
_SEARCHED = 8


@dataclass
class Finding:
    target: Target
    query: Query
    context: ToolContext
    sentence: tuple[Match, Evidence] | None = None
    """A figure in running text that stands in for a cell."""

    @property
    def period(self) -> Period | None:
        return self.target.period or self.target.index.metadata.covers

    @property
    def is_later(self) -> bool:
        """Whether the question is about a time after the one that the document reports on."""
        asked, reported = self.target.period, self.target.index.metadata.covers
        if not (asked and asked.year and reported and reported.months):
            return False
        return asked.end > reported.end if asked.end and reported.end else asked.order[0] > reported.order[0]

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup() if self.query.wants_words else look_up(self.target.index, self.query, self.target.period)

    @property
    def match(self) -> Match | None:
        """The cell that answers the question."""
        if self.sentence:
            return self.sentence[0]
        return self.lookup.matches[0] if self.lookup.resolved else self.reworded.match if self.reworded else None

    @cached_property
    def rewordings(self) -> list[Rewording]:
        settled = self.sentence or self.lookup.resolved or self.lookup.other_periods
        if settled or self.query.wants_words or self.query.operation:
            return []
        return rewordings(self.target.index, self.query, self.target.period)

    @cached_property
    def reworded(self) -> Rewording | None:
        """Where only one word is in doubt, a tight run asks the model. A loose one shows the candidates."""
        if not self.context.tight or not self.rewordings or self._sentence_convinces:
            return None
        return confirmed(self.context.get_model(), self.rewordings)

    @property
    def candidates(self) -> list[Match]:
        """Cells that may be the answer: those that leave no name in the question unexplained."""
        matches = [*(item.match for item in self.rewordings), *(m for m in self.lookup.matches if m.score > 0.45)]
        return [
            match for match in matches if self._explains(self.query.name_terms, f"{match.cell} {match.passage.caption}")
        ]

    @property
    def _sentence_convinces(self) -> bool:
        return bool(self.lines) and self.lines[0].relevance > _CONVINCING and self.lines[0].share > 0.9

    @cached_property
    def hits(self) -> list[Hit]:
        count = max(self.context.config.retrieval.k, _SEARCHED) * 2
        key = ("hits", self.query, self.target.period)
        return self.target.index.content.remembered(key, lambda: search([self.target], self.query, count))

    @cached_property
    def lines(self) -> list[Line]:
        """The sentences that could answer it, best first."""
        if self.lookup.other_periods:
            return []
        lines = [
            line
            for line in best_lines(self.hits[:_SEARCHED], self.query, self.target.period)
            if self._could_answer(line)
        ]
        kept: list[Line] = []
        for line in (line for line in lines if line.relevance > max(RELEVANT, lines[0].relevance - _LINE_GAP)):
            shown = {part for other in kept for part in other.parts}
            if line.is_row:  # rows of numbers only distract from a sentence that answers in words
                in_words = not (self.query.wants_figure or self.query.periods or lines[0].is_row)
                kept += [] if in_words and line.hit.passage.cells else [line]
            elif not shown.intersection(line.parts[1:] or line.parts):
                fresh = tuple(part for part in line.parts if part not in shown)
                kept.append(replace(line, text=" ".join(fresh), parts=fresh))
        return kept

    @property
    def likely(self) -> list[Evidence]:
        """The few cells and sentences that come closest, when none is certain."""
        if not self.context.config.retrieval.rerank:
            return []
        cells = list(dict.fromkeys(self.cell_evidence(match) for match in self.candidates))[:3]
        lines = [line_evidence(line) for line in self.lines[:1]]
        return lines + cells if self._sentence_convinces and not self.rewordings else cells + lines

    @property
    def gap(self) -> str:
        """Why nothing was found."""
        index = self.target.index
        if self.lookup.other_periods:
            held = sorted(self.lookup.other_periods, key=lambda period: (period.order, -(period.months or 0)))
            too_early = self.target.period and self.target.period.year and self.target.period.order < held[0].order
            nearest = f"earliest is for {held[0]}" if too_early else f"latest is for {held[-1]}"
            return f"{index.name} has no figure for {self.target.period}; its {nearest}"
        return f"nothing in {index.name} answers this"

    def cell_evidence(self, match: Match) -> Evidence:
        return self.sentence[1] if self.sentence else self.target.index.evidence(match.passage, cell=match.cell)

    def _explains(self, names: frozenset[str], text: str) -> bool:
        index = self.target.index
        cover = (term for found in index.content.terms[:2] for term in found[:80])
        own = {*subject_terms(index), *terms(f"{split_identifier(index.name)} {index.description}"), *cover}
        return all(any(word.startswith(name) for word in own) for name in names - set(terms(text)))

    def _could_answer(self, line: Line) -> bool:
        """The reranker judges the topic. It overlooks whose figure it is, and for when."""
        query, metadata, asked = self.query, self.target.index.metadata, self.target.period
        context = f"{line.hit.passage.section} {line.text}"
        if not self._explains(frozenset(terms(" ".join(query.owners))), context):
            return False
        foreign = not self._explains(frozenset(terms(" ".join(query.owners))), "")
        if foreign and metadata.subject and not set(query.topic_terms) <= set(terms(context)):
            return False
        if line.is_row and self._is_another_row(line):
            return False
        if line.share < _SAME_WORDS and line.relevance < (_REWORDED if line.share else _CLEARLY_REWORDED):
            return False
        if query.wants_figure and not query.wants_words and not has_quantity(line.text):
            return False
        if asked and self.is_later:
            return any(m.anchored and agree(asked, m.period, metadata.year_end) for m in find_periods(line.text))
        return True

    def _is_another_row(self, line: Line) -> bool:
        """Whether the question names a neighbouring row instead, or something that the document never mentions."""
        passage, names = line.hit.passage, sorted(self.query.name_terms)
        counts = dict(zip(names, self.target.index.record.vocabulary.counts(names), strict=True))
        lacking = {name for name in names if not self._explains(frozenset({name}), f"{passage.caption} {line.text}")}
        row_names = set(names) & set(terms(" ".join(cell.row for cell in passage.cells)))
        return any(not counts[name] for name in lacking) or (bool(row_names) and row_names <= lacking)


def line_evidence(line: Line) -> Evidence:
    return line.hit.index.evidence(line.hit.passage, text=line.text)


def cited(evidence: Evidence) -> str:
    return f"[{evidence.doc}, page {evidence.page}] {evidence.text}"
