"""Ranking texts by shared words, with each word's part in a score open to inspection."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class WordIndex:
    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths: list[int] = []
        for number, text in enumerate(texts):
            self._lengths.append(len(text))
            for term, count in Counter(text).items():
                self._postings[term][number] = count
        self._mean = max(sum(self._lengths) / max(len(self._lengths), 1), 1)

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        holders = len(self._postings.get(term, ()))
        return math.log(1 + (len(self._lengths) - holders + 0.5) / (holders + 0.5))

    def scores(self, query: Iterable[str]) -> dict[int, float]:
        """The query's terms count equally, unless it is a mapping from each to its weight."""
        found: dict[int, float] = defaultdict(float)
        for term, weight in (query if isinstance(query, Mapping) else dict.fromkeys(query, 1.0)).items():
            rarity = self.rarity(term) * weight
            for number, count in self._postings.get(term, {}).items():
                norm = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[number] / self._mean
                found[number] += rarity * count * (_SATURATION + 1) / (count + _SATURATION * norm)
        return found

    def best(self, query: Iterable[str], count: int) -> list[int]:
        scores = self.scores(query)
        return sorted(scores, key=lambda number: (-scores[number], number))[:count]

    def shared(self, query: Iterable[str], number: int) -> list[str]:
        return [term for term in dict.fromkeys(query) if number in self._postings.get(term, ())]
