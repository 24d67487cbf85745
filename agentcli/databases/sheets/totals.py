"""Finds the rows that are the sum of others, so that nothing is counted twice.

A sum can be a coincidence (10, 20, 30), so it needs support: a label, a row unlike the records, or enough digits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from agentcli.databases.sheets import labels
from agentcli.databases.sheets.headings import kind_of
from agentcli.databases.sheets.sums import Group, Sums, Vector
from agentcli.databases.sheets.table import Table

_COMPARED_ROWS = 50
_CLOSING_ROWS = 7
_NESTED_GROUPS = 40
_MANY_TOTALS = 100
_CONVINCING = 3
_CERTAIN = 5


@dataclass
class Totals:
    found: list[int] = field(default_factory=list)
    doubted: list[int] = field(default_factory=list)
    """Rows that were kept, though they are labelled as a total or equal one."""


@dataclass(frozen=True)
class _Start:
    """Where a group of rows can start, with the number and the sum of the records before it."""

    position: int
    records: int
    sums: Vector


def find_totals(table: Table, marks: dict[int, str]) -> Totals:
    """`marks` gives the columns of numbers, each with its decimal mark."""
    if len(table) < 2:
        return Totals()
    sums = Sums(table, marks)
    matched, doubted = _Search(sums, upward=False).totals()
    statistics = _statistics_below(sums, matched)
    found = set(matched or _Search(sums, upward=True).totals()[0])
    if len(statistics) == 1 and _repeats_a_record(sums, statistics[0]):
        doubted += statistics
    else:
        found.update(statistics)

    found.update(_named_summaries(sums, found))
    doubted += [index for index in sums.labelled if sums.is_only_label(index) or _is_odd_ending(sums, index, found)]
    return Totals(sorted(found), sorted(set(doubted) - found))


def _is_odd_ending(sums: Sums, index: int, found: set[int]) -> bool:
    """Whether it closes the table, and is unlike the records above it."""
    if index < 2 or not found.issuperset(range(index + 1, min(sums.count, index + _COMPARED_ROWS))):
        return False
    above = (other for other in range(index - 1, -1, -1) if other not in found)
    return sums.oddness(index, list(islice(above, 1))) > 0


def _named_summaries(sums: Sums, found: set[int]) -> list[int]:
    """First and last rows that say what they are: a total that is out of date or is zero, or an average."""
    records = sums.running[-1] - sum(map(sums.values, found))
    named = []
    for index in (*range(sums.count - 1, max(sums.count - 1 - _CLOSING_ROWS, 0), -1), 0):
        own = sums.values(index)
        if sums.is_only_label(index):
            is_whole = bool(sums.columns) and np.allclose(own * 2, records)
            if is_whole or _is_odd_ending(sums, index, found):
                named.append(index)
        elif labels.MEAN.fullmatch(sums.name(index)):
            is_mean = np.isclose(own, sums.running[index] / max(index, 1), rtol=0.005) & (own != 0)
            if is_mean.any() or any(0 < index - total < 4 for total in found):
                named.append(index)
    return named


def _statistics_below(sums: Sums, totals: list[int]) -> list[int]:
    """The rows after the last total, if each gives the records' count, mean, median, spread or an extreme."""
    if not totals or not 0 < len(rows := range(totals[-1] + 1, sums.count)) <= _CLOSING_ROWS:
        return []
    records = np.delete(np.diff(sums.running[: rows.start + 1], axis=0), totals, axis=0)
    if len(records) < 2:
        return []

    measures = [measure(records, axis=0) for measure in (np.mean, np.median, np.min, np.max, np.std, np.count_nonzero)]
    measures.append(np.std(records, axis=0, ddof=1))

    def is_statistic(index: int) -> bool:
        own, allowed = sums.values(index), sums.rounding(index)
        fits = any(((np.abs(own - measure) <= allowed) | (own == 0)).all() for measure in measures)
        kinds = [kind_of(cell) for cell in set(sums.cells(index))]
        return fits and bool(own.any()) and kinds.count("word") == 1 and "date" not in kinds

    return list(rows) if all(map(is_statistic, rows)) else []


def _repeats_a_record(sums: Sums, index: int) -> bool:
    """The highest or the lowest may as well be a charge that follows a subtotal."""
    return bool(np.isclose(np.diff(sums.running[: index + 1], axis=0), sums.values(index)).all(axis=1).any())


class _Search:
    """Walks down the rows, or up them for totals that stand above their parts. Positions count along the walk."""

    def __init__(self, sums: Sums, upward: bool) -> None:
        self._sums, self._upward = sums, upward
        self._running = sums.running[::-1] if upward else sums.running
        self._sign = -1 if upward else 1
        self._labelled = sorted(map(self._index, sums.labelled))

    def _index(self, position: int) -> int:
        return self._sums.count - 1 - position if self._upward else position

    def _before(self, start: int, end: int) -> Vector:
        return self._sign * self._running[start:end]

    def totals(self) -> tuple[list[int], list[int]]:
        """Those found, and those in doubt.

        Weak sums count if together they cover the table, as subtotals do. Otherwise each must stand alone.
        """
        needed = _CERTAIN if self._upward else _CONVINCING
        last = self._index(self._sums.count - 1)
        alone = self._walk(needed + _CONVINCING, needed)
        if len(alone) > _MANY_TOTALS and last in alone:  # each further walk would take as long
            return list(alone), []

        doubted = []
        for least in (0, 1):  # 10, 20, 30 may be a group and its subtotal, or the start of a longer group
            supports = self._walk(least, least)
            if not supports:
                break
            if last not in supports or alone.keys() - supports.keys():  # or a coincidence hid a real total
                continue

            weak = [support for support in supports.values() if support < needed]
            is_chain = not weak or (len(supports) > 1 and weak != [0])
            if is_chain and sum(supports.values()) >= _CONVINCING + len(weak) // 2:
                return list(supports), []
            doubted = list(supports) if sum(supports.values()) > 1 else []
        return list(alone), doubted

    def _walk(self, inner: int, closing: int) -> dict[int, int]:
        """The totals that have this much support, within the table or at its end: each one's, by its index."""
        sums, found = self._sums, dict[int, int]()
        starts = [_Start(0, 0, self._before(0, 1)[0])]
        removed, position = np.zeros(len(sums.columns)), 1
        while sums.columns and (position := self._next_candidate(position, starts, removed)) < sums.count:
            before, after = self._before(position, position + 2)
            least = closing if position == sums.count - 1 else inner
            options = [starts[-1], *starts[:1], *starts[-2:-_NESTED_GROUPS:-1]]
            for start in [*options, *self._unmarked_starts(position, starts[-1], removed, after - before)]:
                size = position - len(found) - start.records
                if not size:
                    continue
                nearest = list(islice(self._records_between(start.position, position, found), _COMPARED_ROWS))
                group = Group(nearest, before - removed - start.sums, size, follows_total=bool(found))
                support = sums.support(self._index(position), group)
                if support is not None and support >= least:
                    found[self._index(position)] = support
                    removed = removed + after - before
                    while starts[-1].position > start.position:
                        starts.pop()
                    starts.append(_Start(position + 1, position + 1 - len(found), after - removed))
                    break
            position += 1
        return found

    def _records_between(self, start: int, end: int, totals: dict[int, int]) -> Iterator[int]:
        """Their indexes, from the end back."""
        return (index for index in map(self._index, range(end - 1, start - 1, -1)) if index not in totals)

    def _unmarked_starts(self, position: int, last: _Start, removed: Vector, own: Vector) -> list[_Start]:
        """A labelled row may total only the last few rows, when those before them have no total of their own."""
        if position not in self._labelled or not own.any():
            return []
        bases = self._before(last.position, position - 1)
        fits = (np.isclose(self._before(position, position + 1) - bases, own) & (own != 0)).sum(axis=1)
        if not fits.any():
            return []
        offset = int(fits.argmax())
        return [_Start(last.position + offset, last.records + offset, bases[offset] - removed)]

    def _next_candidate(self, position: int, starts: list[_Start], removed: Vector) -> int:
        """The next row that is labelled, or is near the sum of a group in any column."""
        limit = next((at for at in self._labelled if at >= position), self._sums.count)
        bases = np.array([start.sums for start in (starts[0], *starts[-_NESTED_GROUPS:])]) + removed
        window = 32
        while position < limit:
            running = self._before(position, min(position + window, limit) + 1)
            own = np.diff(running, axis=0)
            gaps = np.abs(running[:-1] - own - bases[:, None])
            near = ((gaps <= np.abs(own) * 0.002 + 1e-6) & (np.abs(own) > 1e-9)).any(axis=(0, 2))
            if near.any():
                return position + int(near.argmax())
            position, window = position + len(own), min(window * 4, 8192)
        return limit
