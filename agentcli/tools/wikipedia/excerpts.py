"""Chooses sentences of an article, and quotes them as evidence that knows its section."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.models.encoders import relevance
from agentcli.text.words import fold, terms
from agentcli.tools.wikipedia.articles import Article, Section

LEAD_SENTENCES = 5
_BEST_SENTENCES = 3
_RERANKED = 24


@dataclass(frozen=True)
class Sentence:
    section: str
    text: str


def sentences_of(sections: Iterable[Section]) -> list[Sentence]:
    return [Sentence(section.name, text) for section in sections for text in section.sentences]


def matching(sentences: Sequence[Sentence], term: str) -> list[Sentence]:
    """Those with the term as it is written, then those with all of its words in any form."""
    wanted = set(terms(term))
    exact = [sentence for sentence in sentences if fold(term) in fold(sentence.text)]
    loose = [sentence for sentence in sentences if wanted and wanted <= set(terms(sentence.text))]
    return list(dict.fromkeys(exact + loose))


def quoted(article: Article, sentences: Sequence[Sentence], before: str, after: str = "") -> ToolResult:
    """Sentences that follow one another, as one text."""
    text = " ".join(sentence.text for sentence in sentences)
    return ToolResult(before + text + after, evidence=_by_section(article, sentences), consulted=(article.title,))


def listed(article: Article, sentences: Sequence[Sentence], part: int, tokens: int, apart: bool) -> ToolResult:
    """As many as fit, with where to go on from. `apart` is for sentences that do not follow one another."""
    parts: list[list[Sentence]] = [[]]
    used = 0
    for sentence in sentences:
        size = estimate_tokens(f"{article.title} {sentence.section} {sentence.text}" if apart else sentence.text)
        if parts[-1] and used + size > tokens:
            parts.append([])
            used = 0
        parts[-1].append(sentence)
        used += size
    if part > len(parts):
        raise ToolError(f"There is no part {part}: the last is {len(parts)}")
    runs = [[sentence] for sentence in parts[part - 1]] if apart else [parts[part - 1]]
    evidence = tuple(item for run in runs for item in _by_section(article, run))
    notes = (f"This is part {part} of {len(parts)}. Go on with part={part + 1}.",) if part < len(parts) else ()
    return ToolResult(evidence=evidence, notes=notes, consulted=(article.title,))


def best_for(article: Article, question: str) -> ToolResult:
    """The first sentence, which says what the article is about, and the few that fit the question, in their order."""
    sentences, asked = sentences_of(article.sections), set(terms(question))
    likely = sorted(sentences[1:], key=lambda sentence: -len(asked.intersection(terms(sentence.text))))[:_RERANKED]
    scores = relevance(question, [f"{article.title}: {sentence.text}" for sentence in likely])
    best = sorted(zip(likely, scores, strict=True), key=lambda pair: -pair[1])[:_BEST_SENTENCES]
    kept = {*sentences[:1], *(sentence for sentence, _ in best)}
    evidence = _by_section(article, [sentence for sentence in sentences if sentence in kept])
    return ToolResult(evidence=evidence, status="ok" if evidence else "empty", consulted=(article.title,))


def headings_of(article: Article) -> str:
    names = "; ".join(section.name for section in article.sections if section.headings)
    return f"The sections of {article.title} are: {names}" if names else f"{article.title} has no headings."


def _by_section(article: Article, sentences: Sequence[Sentence]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence("article", article.title, " ".join(one.text for one in run), path=article.url, section=section)
        for section, run in groupby(sentences, lambda sentence: sentence.section)
    )
