"""Ranking texts by shared words, with each word's part in a score open to inspection."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def rarity(holders: int, texts: int) -> float:
    return math.log(1 + (texts - holders + 0.5) / (holders + 0.5))


class WordIndex:
    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths: list[int] = []
        for number, text in enumerate(texts):
            self._lengths.append(len(text))
            for term, count in Counter(text).items():
                self._postings[term][number] = count
        self._total = sum(self._lengths)

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        return rarity(len(self._postings.get(term, ())), len(self._lengths))

    def scores(self, query: Iterable[str], among: "Pool | None" = None) -> dict[int, float]:
        """The query's terms count equally, unless it is a mapping from each to its weight."""
        among = among or Pool([self])
        found: dict[int, float] = defaultdict(float)
        for term, weight in (query if isinstance(query, Mapping) else dict.fromkeys(query, 1.0)).items():
            worth = among.rarity(term) * weight
            for number, count in self._postings.get(term, {}).items():
                norm = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[number] / among.mean_length
                found[number] += worth * count * (_SATURATION + 1) / (count + _SATURATION * norm)
        return found

    def best(self, query: Iterable[str], count: int) -> list[int]:
        scores = self.scores(query)
        return sorted(scores, key=lambda number: (-scores[number], number))[:count]

    def shared(self, query: Iterable[str], number: int) -> list[str]:
        return [term for term in dict.fromkeys(query) if number in self._postings.get(term, ())]


class Pool:
    """Several indexes, in which texts get the scores that they would have if all were one."""

    def __init__(self, indexes: Sequence[WordIndex]) -> None:
        self._indexes = indexes
        self._texts = sum(len(index._lengths) for index in indexes)
        self._holders: dict[str, int] = {}
        self.mean_length = max(sum(index._total for index in indexes) / max(self._texts, 1), 1)

    def rarity(self, term: str) -> float:
        if term not in self._holders:
            self._holders[term] = sum(len(index._postings.get(term, ())) for index in self._indexes)
        return rarity(self._holders[term], self._texts)
