"""Which documents a question is about: by subject first, then by period."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from agentcli.documents.index import DocumentIndex
from agentcli.documents.metadata import DocumentMetadata
from agentcli.periods import Period, agree, without_periods
from agentcli.question.query import Query
from agentcli.text.bm25 import rarity
from agentcli.text.words import split_identifier, terms, words

MOST_DOCUMENTS = 12
LISTED = 24
"""How many documents a large folder or collection lists for each kind of word in a question."""
OFTEN = 3
"""A document that has a word this many times uses it as an ordinary one."""
_NEARLY_AS_GOOD = 0.6
_MOST_ADDED = 4
Groups = list[list[DocumentIndex]]
"""Documents, grouped by whom they are about."""


@dataclass(frozen=True)
class Shortlist:
    """The documents to choose from. A large folder or collection lists only the likely ones, and counts the others."""

    indexes: Sequence[DocumentIndex]
    others: int = 0
    holders: Counter[str] = field(default_factory=Counter)
    """How many of the others have each word of the question."""
    users: Counter[str] = field(default_factory=Counter)
    """How many of them have it often."""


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
    weighed: tuple[DocumentIndex, ...] = ()
    """All that there were to choose from, best first by their words."""
    is_certain: bool = False
    """It gives their file names or their organisations, and so is about no other."""

    @property
    def indexes(self) -> list[DocumentIndex]:
        return list(dict.fromkeys(target.index for target in self.targets))

    def is_off_period(self, index: DocumentIndex, query: Query) -> bool:
        """Whether it reports on a period, and was passed over for the one that the question names."""
        return bool(query.periods and index.metadata.covers) and index not in self._fitting

    @cached_property
    def _fitting(self) -> frozenset[DocumentIndex]:
        return frozenset(self.ranked)


def subject_terms(index: DocumentIndex) -> frozenset[str]:
    """The words that a question uses to mean this document as a whole."""
    return _timeless_terms(index.metadata.subject or index.metadata.title)


@lru_cache(maxsize=10_000)
def _timeless_terms(name: str) -> frozenset[str]:
    return frozenset(terms(without_periods(name)))


def identity_terms(index: DocumentIndex) -> frozenset[str]:
    """Those of its subject, its file's name and its description."""
    return subject_terms(index) | _name_terms(index.name) | _timeless_terms(index.description)


@lru_cache(maxsize=10_000)
def _name_terms(name: str) -> frozenset[str]:
    return _timeless_terms(split_identifier(name.rpartition(".")[0] or name))


def select(query: Query, shortlists: Sequence[Shortlist]) -> Selection:
    return _Choice(query, shortlists).made()


class _Choice:
    """One question, and how often each document uses each of its words."""

    def __init__(self, query: Query, shortlists: Sequence[Shortlist]) -> None:
        self.query, self.terms = query, list(dict.fromkeys(query.all_terms))
        self.indexes = [index for shortlist in shortlists for index in shortlist.indexes]
        self.total = len(self.indexes) + sum(shortlist.others for shortlist in shortlists)
        self.identities = {index: identity_terms(index) for index in self.indexes}
        self.counts = {
            index: dict(zip(self.terms, index.record.vocabulary.counts(self.terms), strict=True))
            for index in self.indexes
        }
        self.holders = Counter(term for found in self.counts.values() for term in self.terms if found[term])
        self.other_users = Counter[str]()
        for shortlist in shortlists:
            self.holders += shortlist.holders
            self.other_users += shortlist.users
        weights = {term: rarity(self.holders[term], self.total) for term in self.terms}
        self.fit = {
            index: sum(weights[term] * count / (count + 1.5) for term, count in found.items())
            for index, found in self.counts.items()
        }

    def made(self) -> Selection:
        spelled_out = self._spelled_out()
        named = self._with_files(self._named(), spelled_out)
        groups = named or self._by_words()
        is_certain = bool(named) and self._is_meant(named, spelled_out)
        # Among thousands of documents nearly any word is in some title, which must not hide one that fits better.
        if named and self.total > len(self.indexes) and not is_certain:
            groups = named + self._better_than(named)[:_MOST_ADDED]

        targets = [target for group in groups for target in _by_period(self.query, group)]
        if not named and not self.query.over_time:
            targets = _without_stand_ins(targets)
        ranked = self._best_first(dict.fromkeys(target.index for target in targets))
        chosen = tuple(target for target in targets if target.index in ranked[:MOST_DOCUMENTS])

        reason = self._reason(groups, bool(named), len(ranked), chosen)
        return Selection(chosen, reason, bool(named), ranked, self._best_first(self.indexes), is_certain)

    def _best_first(self, indexes: Iterable[DocumentIndex]) -> tuple[DocumentIndex, ...]:
        return tuple(sorted(indexes, key=lambda index: -self.fit[index]))

    def _reason(self, groups: Groups, is_named: bool, on_period: int, chosen: Sequence[Target]) -> str:
        reasons, on_subject = [], sum(map(len, groups))
        if groups and on_subject < self.total:
            reasons.append("the question names its subject" if is_named else "the question's words are in it")
        if on_period < on_subject:
            periods = dict.fromkeys(str(target.period or target.index.metadata.covers) for target in chosen)
            reasons.append(f"it covers {', '.join(periods)}")
        return "; ".join(reasons) or ("it is the only document" if self.total == 1 else "all may be relevant")

    def _with_files(self, named: Groups, spelled_out: list[DocumentIndex]) -> Groups:
        """Others that the question names in other words stay; those that only share a word with these files do not."""
        if not spelled_out or (len(spelled_out) == 1 and len(words(spelled_out[0].file.path.stem)) <= 1):
            return named
        taken = frozenset[str]().union(*(self.identities[index] for index in spelled_out))
        others = set(self.terms) & (self.query.name_terms - taken)
        return [[index] for index in spelled_out] + [group for group in named if self.identities[group[0]] & others]

    def _spelled_out(self) -> list[DocumentIndex]:
        """The documents whose whole file name stands in the question, and not just as a part of another's."""
        said = f" {' '.join(words(self.query.text))} "
        names = {index: f" {' '.join(words(index.file.path.stem))} " for index in self.indexes}
        found = [index for index, name in names.items() if name in said and terms(without_periods(name))]
        longer = {names[index] for index in found}
        return [
            index
            for index in found
            if said.count(names[index]) > sum(names[index] in name and names[index] != name for name in longer)
        ]

    def _named(self) -> Groups:
        """The documents that the question names: by subject, title or file name, whole or cut short."""
        matched: dict[DocumentIndex, set[str]] = {}
        for term in self.terms:
            for index in self._named_by(term):
                matched.setdefault(index, set()).add(term)
        groups: dict[frozenset[str], list[DocumentIndex]] = {}
        for index in (index for index in self.indexes if index in matched):
            groups.setdefault(frozenset(matched[index]), []).append(index)

        # Naming two subjects keeps both; matching only a part of what another document matches does not count.
        best = [group for said, group in groups.items() if not any(said < other for other in groups)]
        if best and not any(said & self.query.name_terms for said in groups):
            # An ordinary word that happens to be in one title must not hide a document that fits better.
            floor = max(self.fit[index] for index in matched)
            best += [[index] for index in self.indexes if self.fit[index] > floor]

        is_too_wide = len(best) == 1 and len(best[0]) > MOST_DOCUMENTS and not self.query.periods
        return [] if is_too_wide else best

    def _named_by(self, term: str) -> set[DocumentIndex]:
        is_name = term in self.query.name_terms
        may_be_short = is_name and len(term) > 2
        holders = {
            index
            for index, identity in self.identities.items()
            if term in identity or (may_be_short and any(word.startswith(term) for word in identity))
        }
        users = sum(found[term] >= OFTEN for index, found in self.counts.items() if index not in holders)
        if users + self.other_users[term] <= (self.total - len(holders)) / 2:
            return holders

        # "earnings" in a file's name does not make it the file for every question on earnings.
        subjects = {index: subject_terms(index) for index in holders}
        return {index for index, subject in subjects.items() if subject == {term} or (is_name and term in subject)}

    def _is_meant(self, named: Groups, spelled_out: list[DocumentIndex]) -> bool:
        """The question gives a file's name, or names organisations whose documents have all its other names too."""
        indexes, names = [index for group in named for index in group], self.query.name_terms
        subjects = {index: subject_terms(index) for index in indexes if index.metadata.subject}
        meant = [index for index, subject in subjects.items() if subject & names or subject <= set(self.terms)]
        missing = [name for name in names if self.holders[name] and not any(self.counts[i][name] for i in meant)]
        return bool(meant and not missing) or any(self._is_no_plain_word(i) for i in indexes if i in spelled_out)

    def _is_no_plain_word(self, index: DocumentIndex) -> bool:
        """A question with the word "leave" need not mean leave.md."""
        path = index.file.path
        return not path.stem.isalpha() or path.name.casefold() in self.query.text.casefold()

    def _better_than(self, groups: Groups) -> Groups:
        floor = max(self.fit[index] for group in groups for index in group)
        return [[index] for index in self._best_first(self.indexes) if self.fit[index] > floor]

    def _with_the_names(self) -> list[DocumentIndex]:
        """Those that speak of whom the question speaks of."""
        candidates = self.indexes
        for term in sorted(filter(self.holders.__getitem__, self.query.name_terms), key=lambda t: (self.holders[t], t)):
            most = max((self.counts[index][term] for index in candidates), default=0)
            candidates = [index for index in candidates if self.counts[index][term] >= most / 10]
        return candidates

    def _by_words(self) -> Groups:
        candidates = self._with_the_names()
        floor = _NEARLY_AS_GOOD * max((self.fit[index] for index in candidates), default=0)
        groups: dict[frozenset[str], list[DocumentIndex]] = {}
        for index in candidates:
            groups.setdefault(subject_terms(index), []).append(index)

        kept = []
        for group in groups.values():
            if fitting := [index for index in group if self.fit[index] >= floor]:
                # The periods of one series stay together, so that one without the word shows as a gap.
                is_series = all(index.metadata.covers for index in group)
                kept.append(group if is_series and (len(group) <= MOST_DOCUMENTS or self.query.periods) else fitting)
        return kept


def _without_stand_ins(targets: list[Target]) -> list[Target]:
    """Where a period has its own report, those on other periods are not searched for it."""
    own = [t for t in targets if t.period and t.index.metadata.covers and _is_own(t.period, t.index.metadata)]
    covered = {target.period for target in own}
    return [t for t in targets if t in own or not t.index.metadata.covers or t.period not in covered]


def _by_period(query: Query, indexes: list[DocumentIndex]) -> list[Target]:
    dated = sorted((index for index in indexes if index.metadata.covers), key=lambda index: _order(Target(index)))
    periods: Sequence[Period | None] = query.periods or [None]
    undated = [Target(index, period) for index in indexes if not index.metadata.covers for period in periods]
    # "The latest report compared with earlier ones" names one period but is about all of them.
    is_open = len(query.periods) == 1 and (query.looks_back or (query.over_time and query.periods[0].back == 0))
    if not dated or not query.periods or (is_open and len(dated) > 1 and query.periods[0] != _year_of(query)):
        return [Target(index) for index in dated] + undated

    newest = dated[-1].metadata
    placed = (asked.placed(newest.year_end, newest.covers) for asked in query.periods)
    targets = dict.fromkeys(target for period in placed for target in _reporting_on(period, dated))
    return sorted(targets, key=_order) + undated


def _reporting_on(period: Period, dated: list[DocumentIndex]) -> list[Target]:
    """The period's own reports. Failing those, the first that has a column for it, or the first that came after it."""
    own = [index for index in dated if _is_own(period, index.metadata)]
    if period.end is None and own:  # a bare year, or "each quarter of" one
        annual = [index for index in own if (index.metadata.covers or period).months == 12 and period.months != 3]
        return [Target(index, period if annual or not period.year else None) for index in annual or own]

    holding = [index for index in dated if any(_ends_with(period, p, index.metadata) for p in index.metadata.columns)]
    later = [index for index in dated if _order(Target(index)) >= period.order]
    holding = [index for index in holding if index in later] or holding
    return [Target(index, period) for index in own or holding[:1] or later[:1] or dated[-1:]]


def _year_of(query: Query) -> Period:
    return Period(query.periods[0].year or 1, months=query.periods[0].months)


def _order(target: Target) -> tuple[int, int, int]:
    return (target.period or target.index.metadata.covers or Period()).order


def _is_own(period: Period, metadata: DocumentMetadata) -> bool:
    covers = metadata.covers or Period()
    if period.end is None and covers.end is not None and period.year:
        return period.year == metadata.fiscal_year
    asked, own = (Period(p.year, p.month, p.day) for p in (period, covers))
    return agree(asked, own, metadata.year_end)


def _ends_with(period: Period, column: Period, metadata: DocumentMetadata) -> bool:
    if period.end is not None and column.end is None and column.quarter is None:
        return period.months == 12 and agree(period, column, metadata.year_end)
    return agree(period, column, metadata.year_end)
