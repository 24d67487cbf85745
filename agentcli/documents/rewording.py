"""Finds the rows that would answer a question if one of its words were the document's own."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from agentcli.documents.cells import Match, look_up
from agentcli.documents.index import DocumentIndex
from agentcli.documents.row_series import SLIGHT_TERMS, row_series_of
from agentcli.models.encoders import embed_locally
from agentcli.models.weights import Floats
from agentcli.periods import Period
from agentcli.question.query import Query
from agentcli.text.words import mentions, terms, words

_ALIKE = 0.5
_LABEL_WORDS = 300
_TRIED = 6
_MOST_WORDS = 3
_vectors: dict[str, Floats] = {}


@dataclass(frozen=True)
class Rewording:
    word: str
    stand_in: str
    match: Match
    likeness: float


def rewordings(index: DocumentIndex, query: Query, period: Period | None) -> list[Rewording]:
    """Likeliest first. The embedder finds opposites as alike as synonyms, so none of these is certain."""
    ordinary = set(query.topic_terms) - query.name_terms - SLIGHT_TERMS
    asked = list(dict.fromkeys(word for word in words(query.without_periods) if set(terms(word)) & ordinary))
    rows = {tuple(terms(series.row)) for series in row_series_of(index.content)}
    # "Operating income" is not to be reworded where a row has that very name.
    settled = {term for pair in pairwise(query.topic_terms) if pair in rows for term in pair}
    counts = Counter(word for series in row_series_of(index.content) for word in words(f"{series.row} {series.column}"))
    labels = [word for word, _ in counts.most_common(_LABEL_WORDS) if word.isalpha() and terms(word)]
    if not labels or not 0 < len(asked) <= _MOST_WORDS:
        return []
    if missing := [word for word in dict.fromkeys(asked + labels) if word not in _vectors]:
        _vectors.update(zip(missing, embed_locally(missing), strict=True))
    found = []
    for word in (word for word in asked if not settled & set(terms(word))):
        likeness = {label: float(_vectors[word] @ _vectors[label]) for label in labels}
        others = [label for label in labels if likeness[label] >= _ALIKE and terms(label)[0] not in query.all_terms]
        for label in sorted(others, key=lambda label: -likeness[label])[:_TRIED]:
            lookup = look_up(index, Query(re.sub(rf"(?i)\b{re.escape(word)}\b", label, query.text)), period)
            if lookup.resolved and mentions(f"{lookup.matches[0].cell} {lookup.matches[0].passage.caption}", label):
                found.append(Rewording(word, label, lookup.matches[0], likeness[label]))
    return sorted(found, key=lambda item: -item.likeness * item.match.score)
