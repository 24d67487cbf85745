"""One confidence for a small model's answer, from all that bears on it."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache

from agentcli.checking.check import Checked
from agentcli.checking.encoder.words import agrees_with
from agentcli.checking.marks import without_marks
from agentcli.checking.number_words import language_of
from agentcli.evidence.model import Evidence
from agentcli.models.encoders import relevance
from agentcli.models.spans import best_span
from agentcli.text.words import terms

ENOUGH = 0.62
_PIECES_READ = 3
_READER_SPREAD, _RERANKER_SPREAD = 4, 3  # of their usual scores
_NOT_FOUND = -10.0  # in the reader's scores


@dataclass(frozen=True)
class Guess:
    """What a small model made of the evidence, before code worded or worked it out."""

    chance: float
    """That of its least likely token."""
    words: str = ""
    """Its own answer. Empty where it chose a sum or a comparison."""


@dataclass(frozen=True)
class Signs:
    """Each runs from 0, which speaks against the answer, to 1. One that cannot be had is a half."""

    tokens: float
    entailment: float
    reader: float
    reranker: float


# Fitted by benchmarks/confidence.py. Entailment adds little, as the judge has already marked what it doubts.
_WEIGHTS = Signs(tokens=0.87, entailment=0.14, reader=1.02, reranker=1.19)
_BIAS = -1.25


def confidence(guess: Guess, question: str, evidence: Sequence[Evidence], checked: Checked) -> float:
    signs = signs_of(guess, question, evidence, checked)
    return _squashed(_BIAS + sum(weight * sign for weight, sign in zip(astuple(_WEIGHTS), astuple(signs), strict=True)))


def signs_of(guess: Guess, question: str, evidence: Sequence[Evidence], checked: Checked) -> Signs:
    scores = passage_scores(question, tuple(evidence))
    pieces = list(scores)
    if not pieces:
        return Signs(guess.chance, checked.strength, 0.5, 0.5)

    places = {(source.doc, source.page, source.line) for source in checked.sources}
    own = [score for piece, score in scores.items() if (piece.doc, piece.page, piece.line) in places]
    best = sorted(pieces, key=lambda piece: -scores[piece])[:_PIECES_READ]
    said, _ = without_marks(guess.words, {piece.id for piece in evidence})
    reranker = _squashed(max(own, default=0) / _RERANKER_SPREAD)
    is_english = language_of(f"{question} {pieces[0].text}") == "en"  # the reader knows no other
    return Signs(guess.chance, checked.strength, _agreement(said, question, best) if is_english else 0.5, reranker)


@lru_cache(maxsize=1)
def passage_scores(question: str, evidence: tuple[Evidence, ...]) -> dict[Evidence, float]:
    """The reranker's, for each text of a document or article. Cached, as an unsure answer is led by the best."""
    by_text = {piece.text: piece for piece in evidence if piece.kind in ("passage", "cell", "article")}
    return dict(zip(by_text.values(), relevance(question, list(by_text)), strict=True))


def _agreement(said: str, question: str, pieces: Sequence[Evidence]) -> float:
    """How far the reader prefers the model's answer to any other, and to none. It cannot read a table."""
    prose = [piece.text for piece in pieces if piece.kind != "cell" and "\t" not in piece.text]
    if not any(set(terms(said)) & set(terms(text)) for text in prose):
        return 0.5

    same, other = [_NOT_FOUND], [0.0]
    for text in prose:
        span = best_span(question, text)
        scores = same if agrees_with(text[span.start : span.end], said) else other
        scores.append(span.score)
    return _squashed((max(same) - max(other)) / _READER_SPREAD)


def _squashed(score: float) -> float:
    return 1 / (1 + math.exp(-score))
