"""Finds the rows that are the sum of others, so that nothing is counted twice.

A sum can be a coincidence (10, 20, 30), so it needs support: a label, a row unlike the records, or enough digits.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agentcli.databases.sheets.columns import to_numbers
from agentcli.databases.sheets.dates import read_date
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
_WHOLE = re.compile(r"(?:all|everything|combined|alle|tous|tutti|todos)\b", re.IGNORECASE)
_COLUMNS = 8
_READ_ROWS = 5000
_MEAN = re.compile(r"average|avg|mean", re.IGNORECASE)
_STATISTIC = re.compile(rf"{_MEAN.pattern}|median|count|min(?:imum)?|max(?:imum)?", re.IGNORECASE)
_SMALL_GROUP = 50
_NESTED_GROUPS = 40
_CONVINCING = 3
_CERTAIN = 5


class Sums:
    """The running sums of a table's columns, and the signs that a row sums up others."""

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
            own = self.running[1:, place]
            if own.min() >= 1800 and own.max() <= 2100:  # years, or else no row is the sum of two
                own[:] = 0
        np.cumsum(self.running, axis=0, out=self.running)
        self._texts = [column for column in range(len(table.headings)) if column not in marks]
        read = range(self.count) if self.count <= _READ_ROWS else [0, *range(self.count - 10, self.count)]
        self.labelled = {index for index in read if self.has_label(index)}
        sample = [table.row(index)[1] for index in range(min(self.count, 200))]
        records = [cells for index, cells in enumerate(sample) if index not in self.labelled] or sample
        self._usual = [c for c in range(len(table.headings)) if sum(bool(r[c]) for r in records) * 2 >= len(records)]

    def cells(self, index: int) -> list[str]:
        return self.table.row(index)[1]

    def values(self, index: int) -> Vector:
        return np.asarray(self.running[index + 1] - self.running[index])

    def name(self, index: int) -> str:
        return next(iter(filled(self.cells(index))), "").strip(" :*.")

    def has_label(self, index: int) -> bool:
        return any(_LABEL.search(cell) for cell in filled(self.cells(index))[:3] if len(cell) < 60)

    def is_only_label(self, index: int) -> bool:
        return bool(_LABEL.fullmatch(self.name(index)))

    def oddness(self, index: int) -> int:
        """How unlike a record the row is. 2: it has no name, or its label spans cells. 1: it lacks some text."""
        cells = self.cells(index)
        labels = [cell for cell in cells if _LABEL.search(cell)]
        if len(labels) > len(set(labels)) or any(_LABEL.search(cells[column]) for column in self.columns):
            return 2
        empty = [column for column in self._usual if not cells[column]]
        lacks_first = bool(empty) and empty[0] == self._usual[0]
        if lacks_first and not self.texts(index):
            return 2
        return int(lacks_first or any(column in self._texts for column in empty) or bool(_WHOLE.match(cells[0])))

    def has_key(self, index: int, first_is_sum: bool) -> bool:
        """A date, or a number in place of a name, is what a record has."""
        cells = self.cells(index)
        return any(map(read_date, cells)) or (read_number(cells[0]) is not None and not first_is_sum)

    def texts(self, index: int) -> int:
        return sum(bool(self.cells(index)[column]) for column in self._texts)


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
    sums = Sums(table, marks)
    below, doubted = _Search(sums, upward=False).totals()
    if not below:
        below, _ = _Search(sums, upward=True).totals()
    found = set(below) | set(_outer_summaries(sums, set(below)))
    labelled = {index for index in sums.labelled if sums.is_only_label(index)}
    return Totals(sorted(found), sorted((labelled | set(doubted)) - found))


def _outer_summaries(sums: Sums, found: set[int]) -> Iterator[int]:
    """First and last rows that say what they are: a total that is out of date or is zero, or an average."""
    records = sums.running[-1] - sum(map(sums.values, found))
    for index in (*range(sums.count - 1, max(sums.count - 8, 0), -1), 0):
        if index in found:
            continue
        own, name = sums.values(index), sums.name(index)
        is_whole = bool(sums.columns) and np.allclose(own * 2, records)
        is_mean = (np.isclose(own, sums.running[index] / max(index, 1), rtol=0.005) & (own != 0)).any()
        is_closing = index > 1 and all(later in found for later in range(index + 1, sums.count))
        if sums.is_only_label(index):
            is_summary = is_whole or (is_closing and sums.oddness(index) > 0)
        else:
            follows_total = any(0 < index - total < 4 for total in found)
            is_summary = bool((_MEAN.fullmatch(name) and is_mean) or (_STATISTIC.fullmatch(name) and follows_total))
        if is_summary:
            yield index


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
        """Weak sums count if together they cover the table, as subtotals do. Otherwise each must stand alone."""
        needed = _CERTAIN if self._upward else _CONVINCING
        last = self._index(self._sums.count - 1)
        doubted = []
        for least in (0, 1):  # 10, 20, 30 may be a group and its subtotal, or the start of a longer group
            matches = list(self._walk(least, least))
            if not matches:
                break
            if matches[-1].index != last:
                continue
            weak = [match for match in matches if match.support < needed]
            is_chain = not weak or (len(matches) > 1 and (len(weak) > 1 or weak[0].support > 0))
            if is_chain and sum(match.support for match in matches) >= _CONVINCING + len(weak) // 2:
                return [match.index for match in matches], []
            doubted = [match.index for match in matches] if sum(match.support for match in matches) > 1 else []
        return [match.index for match in self._walk(needed + _CONVINCING, needed)], doubted

    def _walk(self, inner: int, closing: int) -> Iterator[_Match]:
        """Gives the totals that have this much support, within the table or at its end."""
        starts = [_Start(0, 0, self._before(0, 1)[0])]
        removed, taken, position = np.zeros(len(self._sums.columns)), 0, 1
        while self._sums.columns and (position := self._next_candidate(position, starts, removed)) < self._sums.count:
            before, after = self._before(position, position + 2)
            is_last = position == self._sums.count - 1
            options = [starts[-1], *starts[:1], *starts[-2:-_NESTED_GROUPS:-1]]
            for start in [*options, *self._unmarked_starts(position, starts[-1], removed, after - before)]:
                parts = position - taken - start.records
                match = self._match(position, after - before, before - removed - start.sums, parts, taken > 0)
                if match and (match.is_labelled or match.support >= (closing if is_last else inner)):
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
        is_labelled, oddness = sums.has_label(index), sums.oddness(index)
        allowed = 1e-6 + np.abs(own) * 1e-9
        if is_labelled:
            allowed = np.maximum(allowed, np.minimum(_rounding(cells) * (parts + 1), np.abs(own) * 0.02))
        equal = present & (np.abs(own - summed) <= allowed)
        agreed, others = int(equal.sum()), int(present.sum() - equal.sum())
        if not agreed or parts < 1:
            return None
        if parts == 1:  # a group of one, or just two rows alike
            is_marked = is_labelled and (oddness or (not others and position < sums.count - 1))
            if others > agreed or not (is_marked or (has_others and (is_labelled or oddness)) or oddness == 2):
                return None
        if is_labelled and (oddness or agreed >= others or sums.is_only_label(index)):
            return _Match(index, _CERTAIN + 1, True)
        if not oddness and ((others and agreed < max(others, 2)) or sums.has_key(index, equal[0])):
            return None
        if parts <= _SMALL_GROUP:  # zeros add nothing to the evidence
            addends = np.diff(self._before(position - parts, position + 1), axis=0)[:, equal]
            if (addends != 0).sum(axis=0).max() < 2 and not oddness:
                return None
        if parts == 2 and oddness < 2:
            first, second = np.diff(self._before(position - 2, position + 1), axis=0)
            equal &= ~np.isclose(first * 2, second)  # 1, 2, 3 and 10, 20, 30 count up
        # Equalling the row above is common, however long the number.
        digits = sum(len(f"{abs(value):.6f}".replace(".", "").strip("0")) for value in own[equal]) if parts > 1 else 0
        support = digits + min(max(parts - 2, 0), 2)
        if oddness:
            return _Match(index, support + oddness, False)
        return _Match(index, support - 2 * others - min(max(sums.texts(index) - 1, 0), 2), False)


def _rounding(cells: Sequence[str]) -> Vector:
    """How far rounding may have moved each number."""
    decimals = (re.search(r"[.,](\d\d?)\D*$", cell) for cell in cells)
    return np.array([0.5 / 10 ** len(found[1]) if found else 0.5 for found in decimals])
