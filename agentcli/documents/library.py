"""The documents of a run, and which of them a question is about: by subject first, then by period."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from agentcli.documents.index import DocumentIndex
from agentcli.documents.metadata import DocumentMetadata
from agentcli.periods import Period, agree, without_periods
from agentcli.question.query import Query
from agentcli.storage import digest
from agentcli.text.words import split_identifier, terms, words

MOST_DOCUMENTS = 12
_NEARLY_AS_GOOD = 0.6
Groups = list[list[DocumentIndex]]
"""Documents, grouped by whom they are about."""


@dataclass(frozen=True)
class Skipped:
    """A file that was named, or lies in a named folder, and was not read."""

    doc: str
    reason: str


@dataclass(frozen=True)
class Target:
    """One document, and the period to look for in it (None: its own)."""

    index: DocumentIndex
    period: Period | None = None


@dataclass(frozen=True)
class Selection:
    targets: tuple[Target, ...]
    reason: str
    is_named: bool
    """The question names them, by subject, title or file name."""
    ranked: tuple[DocumentIndex, ...] = ()
    """Every document that fits, best first. There may be more than the targets hold."""

    @property
    def indexes(self) -> list[DocumentIndex]:
        return list(dict.fromkeys(target.index for target in self.targets))


def subject_terms(index: DocumentIndex) -> frozenset[str]:
    """The words that a question uses to mean this document as a whole."""
    return _timeless_terms(index.metadata.subject or index.metadata.title)


@lru_cache(maxsize=10_000)
def _timeless_terms(name: str) -> frozenset[str]:
    return frozenset(terms(without_periods(name)))


class _Usage:
    """How often each document uses each word of one question."""

    def __init__(self, indexes: Sequence[DocumentIndex], query: Query) -> None:
        self.terms = list(dict.fromkeys(query.all_terms))
        self.counts = {i: dict(zip(self.terms, i.record.vocabulary.counts(self.terms), strict=True)) for i in indexes}
        self.holders = Counter(term for found in self.counts.values() for term in self.terms if found[term])
        rarity = {t: math.log(1 + (len(indexes) - self.holders[t] + 0.5) / (self.holders[t] + 0.5)) for t in self.terms}
        self.fit = {
            index: sum(rarity[term] * count / (count + 1.5) for term, count in found.items())
            for index, found in self.counts.items()
        }


class Library:
    def __init__(self, indexes: Sequence[DocumentIndex] = ()) -> None:
        self.indexes = list(indexes)
        self.skipped: list[Skipped] = []
        self._selections: dict[str, Selection] = {}

    def add(self, indexes: Sequence[DocumentIndex]) -> None:
        self.indexes += indexes
        counts = Counter(index.file.path.name for index in self.indexes)
        for index in self.indexes:
            if counts[index.file.path.name] > 1:
                index.name = f"{index.file.path.parent.name}/{index.file.path.name}"
        self._forget()

    def refresh(self, indexes: Sequence[DocumentIndex]) -> None:
        """Make sure that none of these is served as it was before an edit."""
        if sum(index.refresh() for index in indexes):
            self._forget()

    @contextmanager
    def passing(self, index: DocumentIndex) -> Iterator[None]:
        """For a pass over every document: in a large library, each is let go of once it has been read."""
        try:
            yield
        finally:
            if len(self.indexes) > 2 * MOST_DOCUMENTS:
                index.release()

    def holds(self, wanted: Collection[str]) -> set[str]:
        """Those of these search terms that stand in any document."""
        listed = list(wanted)
        counts = (zip(listed, index.record.vocabulary.counts(listed), strict=True) for index in self.indexes)
        return {term for found in counts for term, count in found if count}

    def named(self, names: Collection[str]) -> list[DocumentIndex]:
        return [index for index in self.indexes if index.name in names]

    def may_contain(self, phrase: str) -> Iterator[DocumentIndex]:
        """Every document in which the phrase stands, and perhaps others. Those left out were searched for it."""
        yield from self.indexes

    def relatives(self, index: DocumentIndex) -> list[DocumentIndex]:
        """The documents among which to look for other versions of this one, itself included."""
        return list(dict.fromkeys([*self.indexes[:200], index]))

    def digest_of(self, path: str) -> str | None:
        """The content hash that the document at this path has now, or None if it is gone."""
        return digest(Path(path)) if Path(path).is_file() else None

    def select(self, query: Query) -> Selection:
        if query.text not in self._selections:
            self._selections[query.text] = self._select(query)
        return self._selections[query.text]

    def _forget(self) -> None:
        self._selections.clear()
        vars(self).pop("_identities", None)

    def _select(self, query: Query) -> Selection:
        usage = _Usage(self.indexes, query)
        named = self._named(query, usage)
        spelled_out = self._spelled_out(query)
        if len(spelled_out) > 1 or (spelled_out and len(words(spelled_out[0].file.path.stem)) > 1):
            # Others that the question names in other words stay; those that only share a word with these do not.
            taken = frozenset[str]().union(*(self._identities[index] for index in spelled_out))
            others = set(usage.terms) & query.name_terms - taken
            named = [[index] for index in spelled_out] + [g for g in named if self._identities[g[0]] & others]
        groups = named or self._by_words(query, usage)
        targets = [target for group in groups for target in _by_period(query, group)]
        on_time = [t for t in targets if t.period and t.index.metadata.covers and _is_own(t.period, t.index.metadata)]
        if on_time and not named and not query.over_time:
            covered = {target.period for target in on_time}
            targets = [t for t in targets if t in on_time or not t.index.metadata.covers or t.period not in covered]
        kept = sorted(dict.fromkeys(target.index for target in targets), key=lambda index: -usage.fit[index])
        chosen = [target for target in targets if target.index in kept[:MOST_DOCUMENTS]]
        about = sum(map(len, groups))
        reasons = ["the question names its subject" if named else "the question's words are in it"]
        reasons = reasons if about < len(self.indexes) else []
        if len(kept) < about:
            reasons.append(
                f"it covers {', '.join(dict.fromkeys(str(t.period or t.index.metadata.covers) for t in chosen))}"
            )
        reason = "; ".join(reasons) or ("it is the only document" if len(self.indexes) == 1 else "all may be relevant")
        return Selection(tuple(chosen), reason, bool(named), tuple(kept))

    @cached_property
    def _identities(self) -> dict[DocumentIndex, frozenset[str]]:
        return {
            index: subject_terms(index)
            | _timeless_terms(split_identifier(index.name.rpartition(".")[0] or index.name))
            | _timeless_terms(index.description)
            for index in self.indexes
        }

    def _spelled_out(self, query: Query) -> list[DocumentIndex]:
        """The documents whose whole file name stands in the question, and not just as a part of another's."""
        said = f" {' '.join(words(query.text))} "
        names = {index: f" {' '.join(words(index.file.path.stem))} " for index in self.indexes}
        found = [index for index, name in names.items() if name in said and terms(without_periods(name))]
        longer = {names[index] for index in found}
        return [
            index
            for index in found
            if said.count(names[index]) > sum(names[index] in name and names[index] != name for name in longer)
        ]

    def _named(self, query: Query, usage: _Usage) -> Groups:
        """The documents that the question names: by subject, title or file name, whole or cut short."""
        matched: dict[DocumentIndex, set[str]] = {}
        for term in usage.terms:
            capital = term in query.name_terms
            holders = {
                index
                for index, identity in self._identities.items()
                if term in identity or (capital and len(term) > 2 and any(word.startswith(term) for word in identity))
            }
            # "earnings" in a file's name does not make it the file for every question on earnings.
            users = sum(found[term] > 2 for index, found in usage.counts.items() if index not in holders)
            ordinary = users > (len(self.indexes) - len(holders)) / 2
            for index in holders:
                if not ordinary or (capital and term in subject_terms(index)) or subject_terms(index) == {term}:
                    matched.setdefault(index, set()).add(term)
        groups: dict[frozenset[str], list[DocumentIndex]] = {}
        for index in (index for index in self.indexes if index in matched):
            groups.setdefault(frozenset(matched[index]), []).append(index)
        # Naming two subjects keeps both; matching only a part of what another document matches does not count.
        best = [group for said, group in groups.items() if not any(said < other for other in groups)]
        if best and not any(said & query.name_terms for said in groups):
            # An ordinary word that happens to be in one title must not hide a document that fits better.
            floor = max(usage.fit[index] for index in matched)
            best += [[index] for index in self.indexes if usage.fit[index] > floor and index not in matched]
        return best if len(best) > 1 or len(best[0] if best else ()) <= MOST_DOCUMENTS or query.periods else []

    def _by_words(self, query: Query, usage: _Usage) -> Groups:
        candidates = self.indexes
        for term in sorted(filter(usage.holders.__getitem__, query.name_terms), key=lambda t: (usage.holders[t], t)):
            most = max(usage.counts[index][term] for index in candidates)
            candidates = [index for index in candidates if usage.counts[index][term] >= most / 10]
        floor = _NEARLY_AS_GOOD * max((usage.fit[index] for index in candidates), default=0)
        groups: dict[frozenset[str], list[DocumentIndex]] = {}
        for index in candidates:
            groups.setdefault(subject_terms(index), []).append(index)
        # The periods of one series stay together, so that one without the word shows as a gap.
        kept = (
            group
            if all(index.metadata.covers for index in group) and (len(group) <= MOST_DOCUMENTS or query.periods)
            else [index for index in group if usage.fit[index] >= floor]
            for group in groups.values()
            if any(usage.fit[index] >= floor for index in group)
        )
        return list(kept)


def _by_period(query: Query, indexes: list[DocumentIndex]) -> list[Target]:
    dated = sorted((index for index in indexes if index.metadata.covers), key=lambda index: _order(Target(index)))
    periods: Sequence[Period | None] = query.periods or [None]
    undated = [Target(index, period) for index in indexes if not index.metadata.covers for period in periods]
    # "The latest report compared with earlier ones" names one period but is about all of them.
    is_open = len(query.periods) == 1 and (query.looks_back or (query.over_time and query.periods[0].back == 0))
    if not dated or not query.periods or (is_open and len(dated) > 1 and query.periods[0] != _year_of(query)):
        return [Target(index) for index in dated] + undated
    newest = dated[-1].metadata
    targets: list[Target] = []
    for asked in query.periods:
        period = asked.placed(newest.year_end, newest.covers)
        own = [index for index in dated if _is_own(period, index.metadata)]
        if period.end is None and own:  # a bare year, or "each quarter of" one
            annual = [index for index in own if (index.metadata.covers or period).months == 12 and period.months != 3]
            targets += [Target(index, period if annual or not period.year else None) for index in annual or own]
            continue
        holding = [
            index for index in dated if any(_ends_with(period, p, index.metadata) for p in index.metadata.columns)
        ]
        later = [index for index in dated if _order(Target(index)) >= period.order]
        holding = [index for index in holding if index in later] or holding
        targets += [Target(index, period) for index in own or holding[:1] or later[:1] or dated[-1:]]
    return sorted(dict.fromkeys(targets), key=_order) + undated


def _year_of(query: Query) -> Period:
    return Period(query.periods[0].year or 1, months=query.periods[0].months)


def _order(target: Target) -> tuple[int, int, int]:
    return (target.period or target.index.metadata.covers or Period()).order


def _is_own(period: Period, metadata: DocumentMetadata) -> bool:
    covers = metadata.covers or Period()
    if period.end is None and covers.end is not None and period.year:
        return period.year == (covers.end + 12 - metadata.year_end) // 12
    asked, own = (Period(p.year, p.month, p.day) for p in (period, covers))
    return agree(asked, own, metadata.year_end)


def _ends_with(period: Period, column: Period, metadata: DocumentMetadata) -> bool:
    if period.end is not None and column.end is None and column.quarter is None:
        return period.months == 12 and agree(period, column, metadata.year_end)
    return agree(period, column, metadata.year_end)
