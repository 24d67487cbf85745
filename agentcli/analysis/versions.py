"""Which documents are versions of one another, and in what order."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import subject_terms
from agentcli.periods import Period, read_period, without_periods
from agentcli.text.words import split_identifier, words

_RELATED = 0.5
_NEARLY_THE_SAME = 0.8
"""Shares of vocabulary. Different contracts of one firm reach the first, so a title or file name must agree too."""
_EARLIER = frozenset({"old", "older", "before", "original", "draft", "previous", "prior", "initial", "superseded"})
_LATER = frozenset({"new", "newer", "after", "final", "revised", "amended", "updated", "current", "latest", "signed"})
STAGE_WORDS = _EARLIER | _LATER | {"v", "version", "rev", "revision", "copy"}


def versions_in(indexes: Sequence[DocumentIndex], like: DocumentIndex | None = None) -> list[DocumentIndex]:
    """Those that are versions of one document, oldest first; nothing unless there are two."""
    unique = list(dict.fromkeys(indexes))
    for model in [like] if like else reversed(unique):
        family = [index for index in unique if index is model or _are_versions(index, model, len(unique) == 2)]
        if len(family) > 1:
            return in_order(_without_copies(family, like))
    return []


def in_order(versions: Sequence[DocumentIndex]) -> list[DocumentIndex]:
    """Oldest first. Those that nothing tells apart stay as they were given."""
    clues = [clue for clue in _CLUES if all(clue(index) is not None for index in versions)]
    return sorted(versions, key=lambda index: [clue(index) for clue in clues])


def is_order_known(old: DocumentIndex, new: DocumentIndex) -> bool:
    """Whether a reporting period or a file's name settles which is older. A date in a contract may be any date."""
    pairs = ((clue(old), clue(new)) for clue in _CLUES if clue not in (_letter_in_name, _date_in_text))
    return any(None not in pair and pair[0] != pair[1] for pair in pairs)


def series_period(old: DocumentIndex, new: DocumentIndex) -> Period | None:
    """The newer one's period, if the two report on different periods."""
    first, second = _reporting_period(old), _reporting_period(new)
    return new.metadata.covers if first and second and first != second else None


def shared_words(first: DocumentIndex, second: DocumentIndex) -> float:
    return first.record.vocabulary.overlap(second.record.vocabulary)


def _are_versions(first: DocumentIndex, second: DocumentIndex, alone: bool) -> bool:
    """`alone` says that there is no third document to mistake for a version."""
    shared, subjects = shared_words(first, second), (subject_terms(first), subject_terms(second))
    same_subject = bool(subjects[0]) and subjects[0] == subjects[1]
    if first.metadata.subject and second.metadata.subject and not subjects[0] & subjects[1]:
        return shared >= _NEARLY_THE_SAME and not (_reporting_period(first) or _reporting_period(second))
    if series_period(first, second):
        return same_subject or shared >= _RELATED
    same_name = bool(_bare_name(first)) and _bare_name(first) == _bare_name(second)
    same_title = same_subject and first.metadata.title == second.metadata.title
    if alone:
        return same_name or same_subject or shared >= _RELATED
    return shared >= _NEARLY_THE_SAME or (shared >= _RELATED and (same_name or same_title))


def _without_copies(family: list[DocumentIndex], named: DocumentIndex | None) -> list[DocumentIndex]:
    """Of identical files, the one that is named like the other versions. Two alone are worth calling identical."""
    namesakes = Counter(tuple(_bare_name(index)) for index in family)
    preferred_last = sorted(family, key=lambda index: (index is named, namesakes[tuple(_bare_name(index))]))
    kept = {index.record.digest: index for index in preferred_last}
    return [index for index in family if index in kept.values()] if len(kept) > 1 else family


def _name(index: DocumentIndex) -> str:
    """With its folder where two files have one name, as in `old/terms.md`."""
    return index.name.rpartition(".")[0] or index.name


def _name_words(index: DocumentIndex) -> list[str]:
    return words(re.sub(r"(?<![Qq\d])\d+", r" \g<0> ", split_identifier(_name(index))))


def _bare_name(index: DocumentIndex) -> list[str]:
    undated = words(without_periods(" ".join(_name_words(index))))
    return [word for word in undated if word not in STAGE_WORDS and not word[0].isdigit()]


def _reporting_period(index: DocumentIndex) -> tuple[int, int, int] | None:
    """Only what the content says: a year in a file's name does not make it an annual report."""
    covers = index.record.metadata.covers
    return covers.order if covers and covers.months else None


def _date_in_name(index: DocumentIndex) -> tuple[int, int, int] | None:
    name = _name(index)
    if found := re.search(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)(?:[-_.]?([0-3]\d))?(?!\d)", name):
        return int(found[1]), int(found[2]), int(found[3] or 0)
    period = read_period(" ".join(_name_words(index)).title())
    if period is None or period.year is None:
        return None
    return period.year, period.month or 3 * (period.quarter or 0), period.day or 0


def _stage(index: DocumentIndex) -> int:
    said = set(_name_words(index))
    is_later, is_earlier = bool(said & _LATER), bool(said & _EARLIER)
    if is_later == is_earlier:
        return 0
    return 1 if is_later else -1


def _numbers_in_name(index: DocumentIndex) -> list[int]:
    """`v10` comes after `v9`, and `terms (1)` after `terms`."""
    return [int(number) for number in re.findall(r"\d+", _name(index))]


def _letter_in_name(index: DocumentIndex) -> str | None:
    """As in `plan-a` and `plan-b`."""
    return next((word for word in _name_words(index)[-1:] if len(word) == 1 and word.isalpha()), None)


def _date_in_text(index: DocumentIndex) -> tuple[int, int, int] | None:
    covers = index.record.metadata.covers
    return covers.order if covers else None


_CLUES: tuple[Callable[[DocumentIndex], Any], ...] = (
    _reporting_period, _date_in_name, _stage, _numbers_in_name, _letter_in_name, _date_in_text,
)  # fmt: skip
