"""Ranks passages: words, meaning, headings and tables fused, then reranked."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from heapq import nlargest

from agentcli.documents.index import Content, DocumentIndex
from agentcli.documents.layout.outline import LABELLED
from agentcli.documents.local import LocalIndex
from agentcli.documents.model import Passage
from agentcli.documents.search.cells import likely_cells
from agentcli.documents.search.row_series import SLIGHT_TERMS
from agentcli.documents.search.vectors import embed_further
from agentcli.documents.selection import Target, subject_terms
from agentcli.models.encoders import likeness, relevance
from agentcli.periods import Period, agree, find_periods
from agentcli.question.parser import parse_question
from agentcli.question.query import Query
from agentcli.text.bm25 import Pool
from agentcli.text.words import STOP_WORDS, terms, words

WEIGHTS = {
    "words": 0.8,  # BM25 over passages
    "page": 0.6,  # BM25 over whole pages
    "meaning": 1.0,  # nearness of the embeddings
    "heading": 1.2,  # the question names its heading
    "cell": 1.0,  # it holds a cell that matches the question
    "rows": 0.6,  # the question names several of its rows
    "central": 1.0,  # the rest of the document keeps quoting its table
    "period": 0.4,  # it speaks of the period asked for
    "margin": 0.4,  # the question names a running line of its page
    "reranker": 1.5,
}
_ON_TWO_MEASURES = ("difference", "share", "ratio")
_CANDIDATES = 60
_EMBEDDED = 48  # of a document that is too long to wait for
_EMBEDDED_ON_A_GUESS = 12  # of those, whatever their words
_CONVINCING = 0.7
_RERANKED = 20
_LONGEST_HEADING = 64  # characters. A longer one is more likely a statement in large print
_NEARLY_ALL = 0.8  # of the pages
_ASIDE = 0.4  # the weight of dates, of words that only ask, and of words outside the main sentence
Periods = dict[DocumentIndex, Period | None]
Cosines = dict[DocumentIndex, dict[int, float]]
"""How near the question each document's passages are, by their numbers."""


@dataclass
class Hit:
    index: DocumentIndex
    passage: Passage
    signals: dict[str, float]
    """Each between 0 and 1."""
    words: list[str] = field(default_factory=list)
    number: int = 0
    """The passage's place in its document."""
    relevance: float = -math.inf
    """The reranker's own score, if it was among the best that it read."""

    @property
    def contributions(self) -> dict[str, float]:
        return {name: round(WEIGHTS[name] * value, 4) for name, value in self.signals.items() if value}

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.signals.items())

    @property
    def is_bare_heading(self) -> bool:
        """A document's first passage is its title, which may well be what is asked for."""
        headings = self.passage.section.split(" › ")
        lines = self.passage.text.split("\n")
        return self.number > 0 and all(line in headings and len(line) <= _LONGEST_HEADING for line in lines)


def under_their_headings(hits: Sequence[Hit]) -> list[Hit]:
    """A hit that is only a heading gives its place to the text under it, which has it in its path."""
    found = []
    for hit in hits:
        following = hit.index.content.passages[hit.number + 1 : hit.number + 2] if hit.is_bare_heading else []
        if following and f"{following[0].section} › ".startswith(f"{hit.passage.section} › "):
            hit = replace(hit, passage=following[0], number=hit.number + 1)
        found.append(hit)
    return found


def search(targets: Sequence[Target], query: Query, k: int, spread: bool = True) -> list[Hit]:
    """The best passages. With `spread`, one a page where there are pages enough."""
    return PassageSearch(query, k, spread).hits(targets)[:k]


@dataclass
class PassageSearch:
    """One question, which may be put to more documents without the slowest step being done again."""

    query: Query
    k: int
    spread: bool
    _reranked: dict[str, float] = field(default_factory=dict)

    def hits(self, targets: Sequence[Target]) -> list[Hit]:
        """Every passage that comes into question, best first.

        Embedding a long document takes far longer than reading it. While its vectors are missing the words are tried
        first, and if that finds nothing convincing only the likeliest passages are embedded.
        """
        query, reranked = self.query, self._reranked
        periods: Periods = {target.index: target.period for target in targets}
        embed_further(list(periods))
        if not any(index.unembedded for index in periods):
            hits = _ranked(periods, query, {index: index.nearest(query.core.text) for index in periods}, reranked)
        else:
            hits = _ranked(periods, query, {}, reranked)
            if not any(hit.signals["cell"] > 0.9 or hit.signals.get("reranker", 0) > _CONVINCING for hit in hits[:3]):
                hits = _ranked(periods, query, _cosines_of_the_likeliest(periods, query), reranked)

        firsts = {(hit.index, hit.passage.page): hit for hit in reversed(hits)}
        if self.spread and (len(firsts) > 3 * self.k or len(firsts) > 30):
            hits.sort(key=lambda hit: firsts[hit.index, hit.passage.page] is not hit)
        return hits


def ranked_text(passage: Passage) -> str:
    """What the reranker reads."""
    return f"{passage.nearest_headings}\n{passage.text}"


def _cosines_of_the_likeliest(periods: Periods, query: Query) -> Cosines:
    """Those of the passages that rank highest on a guess at their meaning. A server embeds a whole document quickly."""
    question = query.core.text
    waiting = [index for index in periods if index.unembedded and index.indexer.embedder.local]
    for index in periods:
        if isinstance(index, LocalIndex) and index not in waiting:
            index.embed_more(index.unembedded)
    known = {index: index.nearest(question) for index in periods}
    topic = " ".join(word for word in words(question) if word not in STOP_WORDS) or question
    guessed = {index: dict(enumerate(likeness(topic, index.content.meanings))) for index in waiting}
    hits = [hit for hit in _fused(periods, query, known | guessed) if hit.index in guessed]

    by_guess = _meanings(sorted(hits, key=lambda hit: -hit.signals["meaning"]))
    chosen = set(list(dict.fromkeys([*by_guess[:_EMBEDDED_ON_A_GUESS], *_meanings(hits)]))[:_EMBEDDED])
    for index in waiting:
        numbers = [n for n, text in enumerate(index.content.meanings) if text in chosen and n not in known[index]]
        known[index] |= index.nearness(question, numbers)
    return known


def _meanings(hits: list[Hit]) -> list[str]:
    """Versions of a document repeat their text, which takes one place."""
    return list(dict.fromkeys(hit.index.content.meanings[hit.number] for hit in hits))


def _ranked(periods: Periods, query: Query, cosines: Cosines, reranked: dict[str, float]) -> list[Hit]:
    """`reranked` keeps the reranker's score for each text, as it is the slowest step."""
    hits = _fused(periods, query, cosines)
    best = hits[:_RERANKED] if hits and hits[0].index.indexer.settings.rerank else []
    texts = [ranked_text(hit.passage) for hit in best]
    new = [text for text in dict.fromkeys(texts) if text not in reranked]
    reranked.update(zip(new, relevance(query.core.text, new), strict=True))
    for hit, text in zip(best, texts, strict=True):
        hit.relevance = reranked[text]
        hit.signals["reranker"] = min(max((reranked[text] + 11) / 20, 0), 1)  # its scores run from about -11 to 9
    return sorted(hits, key=lambda hit: -hit.score)


def _fused(periods: Periods, query: Query, cosines: Cosines) -> list[Hit]:
    among = Pool([index.content.words for index in periods]), Pool([index.content.page_words for index in periods])
    hits = [
        hit
        for index, period in periods.items()
        for hit in _candidates(index, query, period, cosines.get(index, {}), among)
    ]
    for name in ("words", "page"):
        top = max((hit.signals[name] for hit in hits), default=0) or 1
        for hit in hits:
            hit.signals[name] = max(hit.signals[name] / top, hit.signals["margin"])  # its words are not indexed
    return sorted(hits, key=lambda hit: -hit.score)


def _candidates(
    index: DocumentIndex, query: Query, period: Period | None, meaning: dict[int, float], among: tuple[Pool, Pool]
) -> list[Hit]:
    """`among` are the passages and the pages of all the documents that are searched."""
    content = index.content
    subject = subject_terms(index) | _overall_heading(content.passages, query)
    wanted = [term for term in query.all_terms if term not in subject] or terms(query.text)
    asked = frozenset(wanted)

    passage_pool, page_pool = among
    weights = _term_weights(query, wanted, subject)
    by_words, pages = content.words.scores(weights, passage_pool), content.page_words.scores(weights, page_pool)
    chosen = {n for scores in (by_words, meaning) for n in nlargest(_CANDIDATES, scores, key=scores.__getitem__)}
    favours_tables = not query.core.wants_words  # they would outrank the sentence that gives a reason
    cells = _cell_strengths(index, query, period) if favours_tables else {}
    margins = _running_lines_named(content, frozenset(query.all_terms))
    is_numeric = favours_tables and (bool(query.periods) or query.over_time)

    hits = []
    for number, passage in enumerate(content.passages):
        heading = _heading_named(passage.nearest_headings, asked, subject)
        central = content.centrality[number] if is_numeric else 0.0
        margin, running_line = margins.get(passage.page, (0.0, ""))
        if not (number in chosen or id(passage) in cells or heading > 0.5 or central > 0.5 or margin):
            continue
        signals = {
            "words": by_words.get(number, 0.0),
            "page": pages.get(passage.page, 0.0),
            "meaning": max(meaning.get(number, 0), 0),
            "heading": heading,
            "cell": cells.get(id(passage), 0.0),
            "rows": _rows_named(passage, asked) if favours_tables else 0.0,
            "central": central,
            "period": 1.0 if period and _speaks_of(passage, period, index.metadata.year_end) else 0.0,
            "margin": margin,
        }
        shown = replace(passage, text=f"{running_line}\n{passage.text}") if margin else passage
        hits.append(Hit(index, shown, signals, content.words.shared(wanted, number), number))
    return hits


def _term_weights(query: Query, wanted: list[str], subject: frozenset[str]) -> dict[str, float]:
    core = set(query.core.topic_terms)
    others = [term for term in terms(query.text) if term not in subject]
    return {term: 1.0 if term in core else _ASIDE for term in (*wanted, *others)}


def _cell_strengths(index: DocumentIndex, query: Query, period: Period | None) -> dict[int, float]:
    """By the `id` of a passage: how well the best of its cells matches. Two measures are each looked up alone."""
    parsed = parse_question(query.core.text)
    parts = [Query(measure) for measure in parsed.measures] if parsed.operation in _ON_TWO_MEASURES else [query.core]

    strengths: dict[int, float] = {}
    for match in (match for part in parts for match in likely_cells(index, part, period)):
        strength = min(match.score, 1) * (1 if match.complete else 0.5)
        for passage in (match.passage, *match.also):
            strengths[id(passage)] = max(strengths.get(id(passage), 0), strength)
    return strengths


def _running_lines_named(content: Content, asked: frozenset[str]) -> dict[int, tuple[float, str]]:
    """By page: how fully the question names a running line that tells this page from others, and that line."""
    lines = list(zip(content.document.running_lines, content.running_terms, strict=True))
    named = {}
    for shared in sorted({own & asked for _, own in lines}, key=lambda shared: (len(shared), sorted(shared))):
        holders = [(line, own) for line, own in lines if shared <= own]
        # The first of each running line is not among them, as it stays in the text.
        is_everywhere = len(holders) + 1 > _NEARLY_ALL * content.document.pages
        if is_everywhere or all(term.isdigit() for term in shared):
            continue
        for line, own in holders:
            if 2 * len(shared) >= len(own):
                named[line.page] = (len(shared) / len(own), line.text)
    return named


def _overall_heading(passages: Sequence[Passage], query: Query) -> frozenset[str]:
    """The terms of a heading over most of the document, if the question repeats it. They favour no passage."""
    outermost = Counter(passage.section.partition(" › ")[0] for passage in passages)
    own = {term for heading, count in outermost.items() if count > len(passages) / 2 for term in terms(heading)}
    return frozenset(own if len(own) > 1 and own < set(query.topic_terms) else ())


@lru_cache(maxsize=50_000)
def _label_terms(label: str) -> frozenset[str]:
    return frozenset(Query(re.sub(r"\(.*?\)", "", LABELLED.sub("", label))).all_terms) - SLIGHT_TERMS


def _heading_named(section: str, asked: frozenset[str], subject: frozenset[str]) -> float:
    """How fully the question names the passage's heading, or the one above it. One shared word is little to go by."""
    scores = []
    for heading in section.split("›"):
        own = _label_terms(heading) - subject
        shared = len(own & asked)
        scores.append(shared / len(own) * min(shared, 2) / 2 if own else 0.0)
    return max(scores[-1], 0.6 * scores[0])


def _rows_named(passage: Passage, asked: frozenset[str]) -> float:
    if len(passage.cells) <= 3:
        return 0.0
    rows = {_label_terms(cell.row) for cell in passage.cells}
    return min(sum((len(row & asked) / len(row)) ** 2 for row in rows if row) / 3, 1)


def _speaks_of(passage: Passage, period: Period, year_end: int) -> bool:
    stated = {cell.period for cell in passage.cells} or {m.period for m in find_periods(passage.text) if m.anchored}
    return any(agree(period, other, year_end) for other in stated if other)
