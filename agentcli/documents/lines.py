"""Cuts passages into the sentences and table rows that could answer a question, and ranks those."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.documents.library import subject_terms
from agentcli.documents.metadata import DocumentMetadata
from agentcli.documents.model import Passage
from agentcli.documents.search import Hit, label_terms, speaks_of
from agentcli.evidence.model import Cell
from agentcli.models.encoders import relevance
from agentcli.periods import Period, agree, find_periods
from agentcli.question.query import Query
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import terms

_RERANKED = 36


@dataclass(frozen=True)
class Line:
    """A sentence or a table's row, and how well the reranker thinks it answers the question."""

    hit: Hit
    text: str
    relevance: float
    share: float
    """How much of the question's topic it has in the same words, rare words counting most."""
    parts: tuple[str, ...]
    """Its sentences; none for a row."""

    @property
    def is_row(self) -> bool:
        return not self.parts


def best_lines(hits: Sequence[Hit], query: Query, period: Period | None) -> list[Line]:
    """The lines of one document's passages that answer the question best.

    The reranker is asked about the topic alone: a shared date or company name would sway it more than the topic does.
    """
    if not hits:
        return []
    index = hits[0].index
    subject = subject_terms(index)
    topic = {term: index.content.words.rarity(term) for term in query.core.topic_terms if term not in subject}
    rows = {text: hit for hit in reversed(hits) for text in _rows(hit.passage, set(topic), period, index.metadata)}
    prose = {" ".join(parts): (hit, parts) for hit in reversed(hits) for parts in _sentences(hit.passage)}
    found = {text: hit for text, (hit, _) in prose.items()} | rows
    texts = {text: f"{hit.passage.section.rpartition('›')[2]}: {text}" for text, hit in found.items()}
    shares = {
        text: sum(topic.get(t, 0) for t in set(terms(texts[text]))) / (sum(topic.values()) or 1) for text in found
    }
    best = sorted(found, key=lambda text: -shares[text] - found[text].score / 8)[:_RERANKED]
    question = query.core.without(subject if index.metadata.subject else frozenset()).without_periods
    lines = []
    for text, score in zip(best, relevance(question, [texts[text] for text in best]), strict=True):
        if period and any(mention.anchored for mention in find_periods(text)):
            score += 2 if speaks_of(Passage(0, text), period, index.metadata.year_end) else -3
        lines.append(Line(found[text], text, score, shares[text], () if text in rows else prose[text][1]))
    by_words = 2 if question.isascii() else 10  # the reranker knows only English
    return sorted(lines, key=lambda line: -line.relevance - line.hit.score - by_words * line.share)


def _sentences(passage: Passage) -> list[tuple[str, ...]]:
    """Sentences that stand alone. One that leans on the sentence before, or is short, is offered with it too."""
    parts = sentences(passage.text)
    if passage.is_table:  # a short paragraph above a table shares its passage
        parts = [part for part in sentences(passage.text.partition("\t")[0].rpartition("\n")[0]) if part[-1] in ".!?。"]
    lines: list[tuple[str, ...]] = []
    for number, part in enumerate(parts):
        has_figure = any(character.isdigit() for character in part) and part not in passage.section
        if len(part) > 25 or len(parts) == 1 or has_figure:
            lines.append((shorten(part, 600),))
        for back in (1, 2):
            joined = tuple(parts[max(number - back, 0) : number + 1])
            if number >= back and len(" ".join(joined)) < 420 and (len(part) < 90 or len(parts[number - back]) < 50):
                lines.append(joined)
    return lines


def _rows(passage: Passage, topic: set[str], period: Period | None, metadata: DocumentMetadata) -> list[str]:
    """Each row with its headings, cut to the columns that were asked for: a small model cannot pick a column."""
    if not passage.cells:
        return _worded_rows(passage) if passage.is_table else []
    cells = [c for c in passage.cells if period and c.period and agree(period, c.period, metadata.year_end)]
    rows: dict[str, list[str]] = {}
    for cell in _named_columns(cells or passage.cells, topic):
        rows.setdefault(cell.label, []).append(f"{cell.column}: {cell.amount}".lstrip(": "))
    return [shorten(f"{label} — {'; '.join(values)}", 400) for label, values in rows.items()]


def _named_columns(cells: Sequence[Cell], topic: set[str]) -> list[Cell]:
    """Of the numbers, those under the headings that the topic names best. Totals and words stay, after them."""
    named = {cell.column: len(topic & label_terms(cell.column)) for cell in cells}
    most = max((named[cell.column] for cell in cells if cell.is_number), default=0)
    kept = (c for c in cells if named[c.column] >= most or not c.is_number or not label_terms(c.column))
    return sorted(kept, key=lambda cell: -named[cell.column])


def _worded_rows(passage: Passage) -> list[str]:
    table = [line.split("\t") for line in passage.text.splitlines() if "\t" in line]
    if len(table) < 2:
        return [shorten(line, 600) for line in sentences(passage.text)]
    headings = table[0]
    # Without a bold line to tell, the first row of two columns may be a row like the others.
    rows = [
        "; ".join(f"{heading}: {text}" for heading, text in zip(headings, row, strict=True) if text)
        if len(row) == len(headings) > 2
        else " — ".join(row)
        for row in table[len(headings) > 2 :]
    ]
    return [shorten(row, 600) for row in rows]
