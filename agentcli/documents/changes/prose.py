"""Pairs the sentences of two versions: those that are the same, and then those that were reworded."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from agentcli.documents.changes.units import Key, Unit, key_of
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import terms

Run = tuple[Unit, ...]
_SAME_SENTENCE = 0.55
_CANDIDATES = 5
_STANDS_ALONE = 6
"""With fewer words, as in "Fee: $10", it is the heading that says what a line is about."""
_BETTER = 0.05


def pair_equal(old: Sequence[Unit], new: Sequence[Unit]) -> Iterator[tuple[Unit, Unit]]:
    """Under the same heading first, then anywhere."""
    paired: set[Unit] = set()
    scopes: list[Callable[[Unit], Hashable]] = [lambda unit: (unit.section, unit.key), lambda unit: unit.key]
    for scope in scopes:
        waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
        for unit in (unit for unit in old if unit not in paired):
            waiting[scope(unit)].append(unit)
        for unit in new:
            if unit not in paired and waiting[scope(unit)]:
                other = waiting[scope(unit)].popleft()
                paired.update((other, unit))
                yield other, unit


def regrouped(old: Sequence[Unit], new: Sequence[Unit]) -> set[Unit]:
    """Units whose words both versions have, only cut in other places, as when a page breaks elsewhere."""
    holders = _holders(old, new) | _holders(new, old)
    return {unit for unit, others in holders.items() if all(other in holders for other in others)}


def pair_reworded(old: Sequence[Unit], new: Sequence[Unit]) -> Iterator[tuple[Run, Run]]:
    """The closest pairs first. A sentence that was split, or joined with the next, is one change."""
    finder = WordIndex(map(_search_terms, old))
    scored = [
        (score, old[number], unit)
        for unit in new
        for number in finder.best(_search_terms(unit), _CANDIDATES)
        if (score := _fit(old[number], unit))
    ]
    free = [{unit.position: unit for unit in side} for side in (old, new)]
    pairs = []
    for _, first, second in sorted(scored, key=lambda item: (-item[0], item[1].position, item[2].position)):
        if first.position in free[0] and second.position in free[1]:
            pairs.append(((free[0].pop(first.position),), (free[1].pop(second.position),)))
    for before, after in pairs:
        grown = _grown(before, after, free[0])
        yield grown, _grown(after, grown, free[1])


def _holders(units: Sequence[Unit], others: Sequence[Unit]) -> dict[Unit, Sequence[Unit]]:
    """For each unit whose words run through some of the others, which those are."""
    texts = [run_together((other,)) for other in others]
    whole, ends = "".join(texts), list(accumulate(map(len, texts)))
    found = {}
    for unit in units:
        text = run_together((unit,))
        if (start := whole.find(text)) >= 0:
            found[unit] = others[bisect_right(ends, start) : bisect_left(ends, start + len(text)) + 1]
    return found


def run_together(run: Run) -> str:
    """The words without spaces, because a PDF may break one in two. Numbers stay apart."""
    return "".join(token if token.isalpha() else f" {token} " for unit in run for token in unit.key)


def _search_terms(unit: Unit) -> list[str]:
    own = terms(" ".join(unit.key))
    return [*own, *(unit.shape if len(own) < _STANDS_ALONE else ()), " ".join(unit.section)]


def _fit(old: Unit, new: Unit) -> float:
    """Zero if they are different sentences."""
    same_section = old.section == new.section or (old.is_heading and new.is_heading)
    if not same_section and min(len(old.shape), len(new.shape)) < _STANDS_ALONE:
        return 0
    matcher = SequenceMatcher(None, _tokens(old.shape), _tokens(new.shape), autojunk=False)
    same_label = same_section and _label(old) and _label(old) == _label(new)
    if not same_label and (matcher.quick_ratio() < _SAME_SENTENCE or matcher.ratio() < _SAME_SENTENCE):
        return 0
    shared = len(set(old.key) & set(new.key)) / len({*old.key, *new.key})
    return matcher.ratio() + shared / 5 + (0.15 if same_section else 0)


def _label(unit: Unit) -> Key:
    """What a form's line starts with, as in "Pets: none"."""
    label, colon, _ = unit.text.partition(": ")
    return key_of(label) if colon and len(label.split()) < _STANDS_ALONE else ()


def _tokens(key: Key) -> list[str]:
    """A script with no spaces between words is compared by its characters."""
    return [part for token in key for part in (token if ord(token[0]) >= 0xE00 and token.isalpha() else [token])]


def _grown(run: Run, other: Run, free: dict[int, Unit]) -> Run:
    """The run with those of its unpaired neighbours that bring it closer to the other."""
    while True:
        before, after = free.get(run[0].position - 1), free.get(run[-1].position + 1)
        options = [(before, *run)] if before else []
        options += [(*run, after)] if after else []
        best = max(options, key=lambda option: _likeness(option, other), default=None)
        if best is None or _likeness(best, other) < _likeness(run, other) + _BETTER:
            return run
        run = best
        for unit in run:
            free.pop(unit.position, None)


def _likeness(first: Run, second: Run) -> float:
    one, two = ([token for unit in run for token in _tokens(unit.key)] for run in (first, second))
    return SequenceMatcher(None, one, two, autojunk=False).ratio()
