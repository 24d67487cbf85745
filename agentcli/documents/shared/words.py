"""The store's full-text index: the lexemes that stand for a document, and the documents that a question's words find.

Lexemes are our own search terms, so the store stems as the local index does. A mark tells the other kinds apart:
`term+` is used often, `@term` is in the document's name or subject, `=2024` is its year, `~…` is the series that it
belongs to, and `#…` is its collection. The GIN index then answers everything without unpacking a document.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import LISTED, OFTEN, identity_terms, subject_terms
from agentcli.documents.shared.connection import Store
from agentcli.question.query import Query
from agentcli.storage import short_hash
from agentcli.text.bm25 import rarity

_COMMON = 500
"""Counting stops at this many documents, so that a common word costs no more in a large collection."""
_MOST_WEIGHED = 2000  # documents, for one query
_MOST_NAMES = 6
_MOST_TERMS = 24
_LONGEST = 100
_PART_BYTES = 500_000  # a tsvector holds a megabyte


def parts_of(index: DocumentIndex, collection: str) -> list[list[str]]:
    """The document's lexemes. Only a huge vocabulary needs more than one part."""
    counts = Counter(term[:_LONGEST] for found in index.content.terms for term in found)
    lexemes = [f"@{term[:_LONGEST]}" for term in identity_terms(index)]
    if covers := index.metadata.covers:
        lexemes += [_series(index), f"={covers.year}", f"={index.metadata.fiscal_year}"]
    lexemes += [*counts, *(f"{term}+" for term, count in counts.items() if count >= OFTEN)]
    parts, size = [[f"#{collection}"]], 0
    for lexeme in lexemes:
        size += len(lexeme.encode())
        if size > _PART_BYTES:
            parts.append([f"#{collection}"])
            size = 0
        parts[-1].append(lexeme)
    return parts


class WordSearch:
    """One look at a collection of `size` documents."""

    def __init__(self, store: Store, collection: str, size: int, listed: int = LISTED) -> None:
        self._store, self._within, self._size = store, _quoted(f"#{collection}"), size
        self._listed = listed
        self._counts: dict[str, int] = {}

    def holders(self, terms: Sequence[str]) -> Counter[str]:
        """How many documents have each term. One that is too common to count is taken to be in most of them."""
        return Counter(dict(zip(terms, self._count([_quoted(term) for term in terms]), strict=True)))

    def users(self, terms: Sequence[str]) -> Counter[str]:
        return Counter(dict(zip(terms, self._count([_quoted(term, after="+") for term in terms]), strict=True)))

    def likely(self, query: Query) -> list[list[UUID]]:
        """The best documents for each name in the question, for its rare words, and for its common ones."""
        holders = self.holders(list(dict.fromkeys(query.all_terms)))
        terms = sorted(holders, key=holders.__getitem__)[:_MOST_TERMS]
        # A name may be cut short, as in "Micro" for Microsoft.
        names = self._held(
            _quoted(term, "@") + (":*" if term in query.name_terms and len(term) > 2 else "") for term in terms
        )
        words, often = self._held(map(_quoted, terms)), self._held(_quoted(term, after="+") for term in terms)
        weights = {lexeme: rarity(self._counts[lexeme], self._size) for lexeme in (*names, *words, *often)}
        weights |= {lexeme: weights[lexeme] / 2 for lexeme in often}
        weights |= dict.fromkeys(_years(query), max(weights.values(), default=1))
        rare, found = [], 0
        for word in words:
            found += self._counts[word]
            if self._counts[word] < _COMMON and found <= _MOST_WEIGHED:
                rare.append(word)
        anchors = [*names[:_MOST_NAMES], " | ".join(rare), " & ".join(word for word in words if word not in rare)]
        return [self._best(anchor, weights) for anchor in anchors if anchor]

    def series_of(self, indexes: Iterable[DocumentIndex], query: Query) -> list[UUID]:
        """The other periods of these documents: those of the years asked for, and the newest."""
        anchors = dict.fromkeys(_quoted(_series(index)) for index in indexes if index.metadata.covers)
        years = dict.fromkeys(_years(query), 1.0)
        orders = [years, {}] if years else [{}]
        return [document for anchor in anchors for weights in orders for document in self._best(anchor, weights)]

    def named_like(self, index: DocumentIndex) -> list[UUID]:
        names = self._held(_quoted(term, "@") for term in identity_terms(index))[:_MOST_TERMS]
        weights = {name: rarity(self._counts[name], self._size) for name in names}
        return [document for name in names[:_MOST_NAMES] for document in self._best(name, weights)]

    def _held(self, lexemes: Iterable[str]) -> list[str]:
        """Those that some document has, rarest first."""
        listed = sorted(set(lexemes))
        self._count(listed)
        return sorted(filter(self._counts.__getitem__, listed), key=self._counts.__getitem__)

    def _count(self, lexemes: Sequence[str]) -> list[int]:
        if missing := [lexeme for lexeme in dict.fromkeys(lexemes) if lexeme not in self._counts]:
            one = f"(SELECT count(*) FROM (SELECT 1 FROM words WHERE lexemes @@ %s::tsquery LIMIT {_COMMON}) AS found)"
            ((counts,),) = self._store.rows(
                f"SELECT ARRAY[{', '.join([one] * len(missing))}]", [f"{self._within} & {item}" for item in missing]
            )
            most = max(_COMMON, self._size * 2 // 3)
            self._counts |= {item: most if n == _COMMON else n for item, n in zip(missing, counts, strict=True)}
        return [self._counts[lexeme] for lexeme in lexemes]

    def _best(self, anchor: str, weights: Mapping[str, float]) -> list[UUID]:
        """Of the documents that match the anchor, those whose lexemes weigh most; among equals, the newest."""
        within = f"{self._within} & ({anchor})"
        weighed = {within: 0.0} | {f"{within} & {lexeme}": weight for lexeme, weight in weights.items()}
        one = (
            "(SELECT document, covers, %s::float8 AS weight FROM words "
            f"WHERE lexemes @@ %s::tsquery LIMIT {_MOST_WEIGHED})"
        )
        rows = self._store.rows(
            f"SELECT document FROM ({' UNION ALL '.join([one] * len(weighed))}) AS found GROUP BY document "
            f"ORDER BY round(sum(weight) * 1000) DESC, max(covers) DESC, document LIMIT {self._listed}",
            [value for match, weight in weighed.items() for value in (weight, match)],
        )
        return [document for (document,) in rows]


def _series(index: DocumentIndex) -> str:
    return f"~{short_hash(*sorted(subject_terms(index)))}"


def _years(query: Query) -> list[str]:
    return [_quoted(str(period.year), "=") for period in query.periods if period.year]


def _quoted(term: str, before: str = "", after: str = "") -> str:
    """As a tsquery."""
    escaped = term[:_LONGEST].replace("\\", "\\\\").replace("'", "''")
    return f"'{before}{escaped}{after}'"
