"""The documents of a run, and which of them a question is about: by subject first, then by period."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from agentcli.documents.card import Card
from agentcli.documents.index import DocumentIndex
from agentcli.documents.query import Query
from agentcli.periods import Period, agree, without_periods
from agentcli.text.words import split_identifier, terms

MOST_DOCUMENTS = 12


@dataclass(frozen=True)
class Target:
    """One document, and the period to look for in it (None: its own)."""

    index: DocumentIndex
    period: Period | None = None


@dataclass(frozen=True)
class Selection:
    targets: tuple[Target, ...]
    reason: str
    strength: float
    """How sure it is that these documents, and not some other tool, hold the answer."""
    ranked: tuple[DocumentIndex, ...] = ()
    """Every document that fits, best first. There may be more than the targets hold."""

    @property
    def indexes(self) -> list[DocumentIndex]:
        return list(dict.fromkeys(target.index for target in self.targets))


def subject_terms(index: DocumentIndex) -> frozenset[str]:
    """The words that a question uses to mean this document as a whole."""
    card = index.card
    return _subject_terms(card.subject or card.title)


@lru_cache(maxsize=10_000)
def _subject_terms(name: str) -> frozenset[str]:
    return frozenset(terms(without_periods(name)))


class Library:
    def __init__(self, indexes: Sequence[DocumentIndex] = ()) -> None:
        self.indexes = list(indexes)
        self._selections: dict[str, Selection] = {}

    def add(self, indexes: Sequence[DocumentIndex]) -> None:
        self.indexes += indexes
        counts = Counter(index.file.path.name for index in self.indexes)
        for index in self.indexes:
            if counts[index.file.path.name] > 1:
                index.name = f"{index.file.path.parent.name}/{index.file.path.name}"
        self.changed()

    def refresh(self, indexes: Sequence[DocumentIndex]) -> None:
        """Make sure that none of these is served as it was before an edit."""
        if any([index.refresh() for index in indexes]):  # noqa: C419 - every one must be refreshed
            self.changed()

    def changed(self) -> None:
        self._selections.clear()
        vars(self).pop("_identities", None)

    def select(self, query: Query) -> Selection:
        if query.text not in self._selections:
            self._selections[query.text] = self._select(query)
        return self._selections[query.text]

    def _select(self, query: Query) -> Selection:
        wanted = list(dict.fromkeys(query.all_terms))
        counts = {
            index: dict(zip(wanted, index.record.vocabulary.counts(wanted), strict=True)) for index in self.indexes
        }
        holders = Counter(term for found in counts.values() for term in wanted if found[term])
        rarity = {term: math.log(1 + (len(counts) - holders[term] + 0.5) / (holders[term] + 0.5)) for term in wanted}
        fit = {
            index: sum(rarity[term] * count / (count + 1.5) for term, count in found.items())
            for index, found in counts.items()
        }
        named = self._named(query, counts)
        about = named or self._by_words(query, counts, fit, holders)
        groups: dict[frozenset[str], list[DocumentIndex]] = {}
        for index in about:
            groups.setdefault(subject_terms(index), []).append(index)
        targets = [target for group in groups.values() for target in _by_period(query, group)]
        on_time = {t.index for t in targets if t.period and t.index.card.covers and _is_own(t.period, t.index.card)}
        if on_time and len(query.periods) == 1 and len(query.owners) < 2 and not query.over_time:
            targets = [
                t
                for t in targets
                if t.index in on_time
                or not t.index.card.covers
                or len(
                    query.name_terms
                    & subject_terms(t.index) - {term for index in on_time for term in subject_terms(index)}
                )
            ]
        kept = sorted(dict.fromkeys(target.index for target in targets), key=lambda index: -fit[index])
        chosen = [target for target in targets if target.index in kept[:MOST_DOCUMENTS]]
        known = max((sum(counts[index][term] > 0 for term in wanted) for index in kept), default=0)
        strength = 0.6 * known / max(len(wanted), 1) + 0.4 * bool(named)
        reasons = ["the question names its subject"] * bool(named and len(named) < len(self.indexes))
        reasons += ["the question's words are in it"] * (not named and len(about) < len(self.indexes))
        if len(kept) < len(about):
            reasons.append(
                f"it covers {', '.join(dict.fromkeys(str(t.period or t.index.card.covers) for t in chosen))}"
            )
        reason = "; ".join(reasons) or ("it is the only document" if len(self.indexes) == 1 else "all may be relevant")
        return Selection(tuple(chosen), reason, strength, tuple(kept))

    @cached_property
    def _identities(self) -> dict[DocumentIndex, frozenset[str]]:
        found = {}
        for index in self.indexes:
            file_name = Query(split_identifier(index.name.rpartition(".")[0] or index.name))
            own = subject_terms(index)
            found[index] = frozenset((*own, *file_name.all_terms, *terms(index.description)))
        return found

    def _named(self, query: Query, counts: dict[DocumentIndex, dict[str, int]]) -> list[DocumentIndex]:
        """The documents that the question names: by title, file name, or the first letters of their subject."""
        scores: Counter[DocumentIndex] = Counter()
        matched: dict[DocumentIndex, set[str]] = {}
        for term in dict.fromkeys(query.all_terms):
            capital = term in query.name_terms
            holders = {index for index, identity in self._identities.items() if term in identity}
            if not holders and capital and len(term) > 2:
                holders = {i for i in self.indexes if any(word.startswith(term) for word in subject_terms(i))}
            others = [index for index in self.indexes if index not in holders]
            # "earnings" in a file's name does not make it the file for every question on earnings.
            ordinary = sum(counts[index][term] > 2 for index in others) > len(others) / 2
            for index in holders:
                if not ordinary or (capital and term in subject_terms(index)) or subject_terms(index) == {term}:
                    scores[index] += 1
                    matched.setdefault(index, set()).add(term)
        # Naming two subjects keeps both; matching only a part of what another document matches does not count.
        distinct = {frozenset(found) for found in matched.values()}
        return [
            index
            for index in self.indexes
            if index in matched and not any(matched[index] < other for other in distinct)
        ]

    def _by_words(
        self,
        query: Query,
        counts: dict[DocumentIndex, dict[str, int]],
        fit: dict[DocumentIndex, float],
        holders: Counter[str],
    ) -> list[DocumentIndex]:
        candidates = self.indexes
        for term in sorted((term for term in query.name_terms if holders[term]), key=holders.__getitem__):
            most = max(counts[index].get(term, 0) for index in candidates)
            candidates = [index for index in candidates if counts[index].get(term, 0) >= most / 10]
        best = max((fit[index] for index in candidates), default=0)
        versions = {subject_terms(index) for index in candidates if fit[index] >= 0.6 * best and index.card.covers}
        few = len(candidates) <= MOST_DOCUMENTS
        return [
            i for i in candidates if fit[i] >= 0.6 * best or (few and i.card.covers and subject_terms(i) in versions)
        ]


def _by_period(query: Query, indexes: list[DocumentIndex]) -> list[Target]:
    dated = sorted((i for i in indexes if i.card.covers), key=lambda index: (index.card.covers or Period()).order)
    undated = [Target(index) for index in indexes if not index.card.covers]
    periods = query.periods
    if not dated or not periods or (query.over_time and len(periods) == 1 and len(dated) > 1 and _is_open(query)):
        only = periods[0] if len(periods) == 1 and not dated else None
        every = (
            [Target(index, period) for index in indexes for period in periods] if not dated and len(periods) > 1 else []
        )
        return every or [Target(index) for index in dated] + [Target(target.index, only) for target in undated]
    newest = dated[-1].card
    targets: list[Target] = []
    for asked in periods:
        period = asked.placed(newest.year_end, newest.covers)
        own = [index for index in dated if _is_own(period, index.card)]
        if period.end is None and own:  # a bare year, or "each quarter of" one
            annual = [index for index in own if (index.card.covers or period).months == 12 and period.months != 3]
            targets += [Target(index, None if period.year else period) for index in annual or own]
            continue
        holding = [index for index in dated if any(_ends_with(period, p, index.card) for p in index.card.columns)]
        later = [index for index in dated if (index.card.covers or period).order >= period.order]
        targets += [Target(index, period) for index in own or holding[:1] or later[:1] or dated[-1:]]
    targets += [Target(target.index, periods[0]) for target in undated]
    return sorted(
        dict.fromkeys(targets), key=lambda target: (target.period or target.index.card.covers or Period()).order
    )


def _is_open(query: Query) -> bool:
    """ "The latest report compared with earlier ones" names one period but is about all of them."""
    return query.periods[0].back is not None or query.looks_back


def _is_own(period: Period, card: Card) -> bool:
    covers = card.covers or Period()
    if period.end is None and covers.end is not None and period.year:
        return period.year == (covers.end + 12 - card.year_end) // 12
    return agree(
        Period(period.year, period.month, period.day), Period(covers.year, covers.month, covers.day), card.year_end
    )


def _ends_with(period: Period, column: Period, card: Card) -> bool:
    if period.end is not None and column.end is None and column.quarter is None:
        return period.months == 12 and agree(period, column, card.year_end)
    return agree(period, column, card.year_end)
