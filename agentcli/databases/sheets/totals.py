"""Finds the rows that are the sum of others, so that nothing is counted twice.

A sum can be a coincidence (10, 20, 30), so it needs support: a label, a row unlike the records, or enough digits.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agentcli.databases.sheets.columns import to_numbers
from agentcli.databases.sheets.grid import filled
from agentcli.databases.sheets.numbers import read_number
from agentcli.databases.sheets.table import CHUNK_ROWS, Table

Vector = NDArray[np.float64]
_WORDS = (
    r"(?:sub-?|sous-|grand )?tota(?:l[ei]?s?|al|ux|lt)|(?:zwischen|gesamt|end)?summ?[ae]?|(?:ins)?gesamt|som[am]e?"
    r"|overall|razem|ogółem|suma|celkem|spolu|összesen|yhteensä|i alt|toplam|ukupno|jumlah|итого|всего|разом|σύνολο"
    r"|المجموع|合计|合計|总计|總計|総計|小计|小計|합계|소계"
)
_LABEL = re.compile(rf"(?<![^\W_])(?:{_WORDS})(?![^\W_])", re.IGNORECASE)
_STATISTIC = re.compile(r"(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?)[.:]?", re.IGNORECASE)
_COLUMNS = 8
_READ_ROWS = 5000
_NESTED_GROUPS = 40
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


@dataclass(frozen=True)
class _Match:
    index: int
    support: int
    is_labelled: bool


def find_totals(table: Table, marks: dict[int, str]) -> Totals:
    """`marks` gives the columns of numbers, each with its decimal mark."""
    if len(table) < 2:
        return Totals()
    sums = _Sums(table, marks)
    below, doubted = _Search(sums, upward=False).totals()
    if not below:
        below, _ = _Search(sums, upward=True).totals()
    found = set(below) | set(sums.closing_summaries(below))
    labelled = {index for index in sums.labelled if sums.is_only_label(index)}
    return Totals(sorted(found), sorted((labelled | set(doubted)) - found))


class _Sums:
    """The running sums of a table's columns, and what its rows look like."""

    def __init__(self, table: Table, marks: dict[int, str]) -> None:
        self.table, self.count = table, len(table)
        chosen = list(marks)
        # Amounts are usually last, after the keys.
        self.columns = chosen if len(table) <= _READ_ROWS else chosen[-_COLUMNS:]
        self.running = np.zeros((self.count + 1, len(self.columns)))
        for place, column in enumerate(self.columns):
            for number, chunk in enumerate(table.chunks(column)):
                values = np.nan_to_num(np.array(to_numbers(chunk, marks[column]), dtype=float))
                self.running[1 + number * CHUNK_ROWS :][: len(values), place] = values
        np.cumsum(self.running, axis=0, out=self.running)
        self._texts = [column for column in range(len(table.headings)) if column not in marks]
        read = range(self.count) if self.count <= _READ_ROWS else [0, *range(self.count - 10, self.count)]
        self.labelled = {index for index in read if self.has_label(index)}
        sample = [table.row(index)[1] for index in range(min(self.count, 200))]
        records = [cells for index, cells in enumerate(sample) if index not in self.labelled] or sample
        self._usual = [c for c in range(len(table.headings)) if sum(bool(r[c]) for r in records) * 2 > len(records)]

    def cells(self, index: int) -> list[str]:
        return self.table.row(index)[1]

    def has_label(self, index: int) -> bool:
        return any(_LABEL.search(cell) for cell in filled(self.cells(index))[:3] if len(cell) < 60)

    def is_only_label(self, index: int) -> bool:
        return bool(_LABEL.fullmatch(filled(self.cells(index))[0].strip(" :*")))

    def is_unlike_records(self, index: int) -> bool:
        """A cell that records fill is empty, or the label runs over several or stands among numbers."""
        cells = self.cells(index)
        if any(not cells[column] for column in self._usual if column in self._texts or column == 0):
            return True
        labels = [cell for cell in cells if _LABEL.search(cell)]
        return len(labels) > len(set(labels)) or any(_LABEL.search(cells[column]) for column in self.columns)

    def labels(self, index: int) -> int:
        return sum(bool(self.cells(index)[column]) for column in self._texts)

    def closing_summaries(self, totals: Sequence[int]) -> Iterator[int]:
        """Last rows that say what they are and look it, even if the sum is out of date or the row is an average."""
        for index in range(self.count - 1, max(self.count - 8, 1), -1):
            label = filled(self.cells(index))[0]
            if index in totals:
                continue
            is_named = self.is_only_label(index) or _STATISTIC.fullmatch(label)
            follows_total = _STATISTIC.fullmatch(label) and any(0 < index - total < 4 for total in totals)
            if not ((is_named and self.is_unlike_records(index)) or follows_total or self._is_mean(index, label)):
                return
            yield index

    def _is_mean(self, index: int, label: str) -> bool:
        own, mean = self.running[index + 1] - self.running[index], self.running[index] / index
        return bool(_STATISTIC.fullmatch(label) and (np.isclose(own, mean, rtol=0.005) & (own != 0)).any())


class _Search:
    """Walks down the rows, or up them for totals that stand above their parts. Positions count along the walk."""

    def __init__(self, sums: _Sums, upward: bool) -> None:
        self._sums, self._upward = sums, upward
        self._running = sums.running[::-1] if upward else sums.running
        self._sign = -1 if upward else 1
        self._labelled = sorted(map(self._index, sums.labelled))

    def _index(self, position: int) -> int:
        return self._sums.count - 1 - position if self._upward else position

    def _before(self, start: int, end: int) -> Vector:
        return self._sign * self._running[start:end]

    def totals(self) -> tuple[list[int], list[int]]:
        """Weak sums count if together they cover the table, as subtotals do. Otherwise each must stand alone."""
        needed = _CERTAIN if self._upward else _CONVINCING
        matches = list(self._walk(0))
        last = self._index(self._sums.count - 1)
        covers = bool(matches) and matches[-1].index == last
        weak = [match for match in matches if match.support < needed]
        # One weak sum beside convincing ones is a coincidence; several that leave no row out are not.
        is_chain = len(weak) > 1 or not weak or (len(matches) > 1 and weak[0].support > 1)
        if covers and is_chain and sum(match.support for match in matches) >= needed + len(weak) // 2:
            return [match.index for match in matches], []
        sure = [match.index for match in self._walk(needed)]
        return sure, [last] if covers and last not in sure and matches[-1].support > 0 else []

    def _walk(self, needed: int) -> Iterator[_Match]:
        starts = [_Start(0, 0, self._before(0, 1)[0])]
        removed, taken, position = np.zeros(len(self._sums.columns)), 0, 1
        while self._sums.columns and (position := self._next_candidate(position, starts, removed)) < self._sums.count:
            before, after = self._before(position, position + 2)
            is_last = position == self._sums.count - 1
            options = [starts[-1], *starts[:1], *starts[-2:-_NESTED_GROUPS:-1]]
            for start in [*options, *self._unmarked_starts(position, starts[-1], removed, after - before)]:
                parts = position - taken - start.records
                match = self._match(position, after - before, before - removed - start.sums, parts, taken > 0)
                if match and (match.is_labelled or match.support >= (needed if is_last or not needed else needed + 3)):
                    yield match
                    removed, taken = removed + after - before, taken + 1
                    while starts[-1].position > start.position:
                        starts.pop()
                    starts.append(_Start(position + 1, position + 1 - taken, after - removed))
                    break
            position += 1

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

    def _match(self, position: int, own: Vector, summed: Vector, parts: int, has_others: bool) -> _Match | None:
        sums, index = self._sums, self._index(position)
        cells = [sums.cells(index)[column] for column in sums.columns]
        present = np.array([read_number(cell) is not None for cell in cells]) & (np.abs(own) > 1e-9)
        is_labelled, is_unlike = sums.has_label(index), sums.is_unlike_records(index)
        allowed = 1e-6 + np.abs(own) * 1e-9
        if is_labelled or is_unlike:
            # Each part may have been rounded after the total was worked out.
            steps = np.array([10.0 ** -len(m[1]) if (m := re.search(r"[.,](\d\d?)\D*$", c)) else 1 for c in cells])
            allowed = np.maximum(allowed, np.minimum(steps * (parts + 1) / 2, np.abs(own) * 0.02) * is_labelled)
        equal = present & (np.abs(own - summed) <= allowed)
        agreed, others = int(equal.sum()), int(present.sum() - equal.sum())
        if not agreed or parts < 1 or (parts == 1 and (others > agreed or not (is_labelled or is_unlike))):
            return None
        if parts == 1 and not (has_others or (is_labelled and (is_unlike or position < sums.count - 1))):
            return None
        if is_labelled and (is_unlike or agreed >= others or sums.is_only_label(index)):
            return _Match(index, _CERTAIN + 1, True)
        if others and not is_unlike and agreed < max(others, 2):
            return None
        if parts == 2:
            # 1, 2, 3 and 10, 20, 30 count up.
            steps_up = [after - before for before, after in pairwise(self._before(position - 2, position + 1))]
            equal &= ~np.isclose(steps_up[0] * 2, steps_up[1]) | is_unlike
        digits = sum(len(f"{abs(value):.6f}".replace(".", "").strip("0")) for value in own[equal])
        support = digits + min(max(parts - 2, 0), 2) - 2 * others * (not is_unlike)
        if is_unlike:
            return _Match(index, support + 2, False)
        return _Match(index, support - min(max(sums.labels(index) - 1, 0), 2), False)
