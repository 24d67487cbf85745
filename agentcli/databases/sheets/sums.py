"""A table's running sums, and the signs that a row sums up others. They say how far a sum can be trusted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agentcli.databases.sheets import labels
from agentcli.databases.sheets.columns import to_numbers
from agentcli.databases.sheets.dates import read_date
from agentcli.databases.sheets.grid import filled
from agentcli.databases.sheets.headings import kind_of
from agentcli.databases.sheets.numbers import read_number
from agentcli.databases.sheets.table import CHUNK_ROWS, Table

Vector = NDArray[np.float64]
LABELLED = 8
"""The support of a sum that is called one. Otherwise each digit and each other sign gives 1."""
_COLUMNS = 8
_READ_ROWS = 5000
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Group:
    """The records that a row may sum up."""

    nearest: Sequence[int]
    """The indexes of some or all of them, from the row outwards."""
    sums: Vector
    size: int
    follows_total: bool


class Sums:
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

        read = range(self.count) if self.count <= _READ_ROWS else [0, *range(self.count - 10, self.count)]
        self.labelled = {index for index in read if self._has_label(index)}

        self._texts = [column for column in range(len(table.headings)) if column not in marks]
        sample = [self.cells(index) for index in range(min(self.count, _SAMPLED_ROWS))]
        records = [cells for index, cells in enumerate(sample) if index not in self.labelled]
        self._usual = [c for c in range(len(table.headings)) if sum(bool(r[c]) for r in records) * 2 >= len(records)]

    def cells(self, index: int) -> list[str]:
        return self.table.row(index)[1]

    def values(self, index: int) -> Vector:
        return np.asarray(self.running[index + 1] - self.running[index])

    def rounding(self, index: int) -> Vector:
        """How far rounding may have moved each of the row's numbers."""
        cells = self.cells(index)
        decimals = (re.search(r"[.,](\d\d?)\D*$", cells[column]) for column in self.columns)
        return np.array([0.5 / 10 ** len(found[1]) if found else 0.5 for found in decimals])

    def name(self, index: int) -> str:
        return next(iter(filled(self.cells(index))), "").strip(" :：*.")

    def is_only_label(self, index: int) -> bool:
        return bool(labels.TOTAL.fullmatch(self.name(index)))

    def _has_label(self, index: int) -> bool:
        return any(labels.WITH_TOTAL.search(cell) for cell in filled(self.cells(index))[:3] if len(cell) < 60)

    def oddness(self, index: int, others: Sequence[int]) -> int:
        """How unlike these records the row is. 2: it has no name. 1: it lacks a text, or has a word for a key."""
        cells, records = self.cells(index), [self.cells(other) for other in others]
        if not any(cells[column] for column in (*self._usual[:1], *self._texts)):
            return 2

        lacks_text = any(
            not cells[column] and all(record[column] for record in records)
            for column in self._usual
            if column in self._texts or column == self._usual[0]
        )
        is_named = kind_of(cells[0]) == "word"
        has_word_for_key = is_named and all(kind_of(record[0]) in ("number", "date") for record in records)
        is_merged = is_named and cells[:1] == cells[1:2] and not any(record[0] == record[1] for record in records)
        return int(lacks_text or has_word_for_key or is_merged or bool(labels.ALL.match(cells[0])))

    def support(self, index: int, group: Group) -> int | None:
        """How much speaks for the row being the group's total. None if it is not."""
        own, is_labelled = self.values(index), self._has_label(index)
        allowed = 1e-6 + np.abs(own) * 1e-9
        if is_labelled:
            allowed = np.maximum(allowed, np.minimum(self.rounding(index) * (group.size + 1), np.abs(own) * 0.02))
        present = np.abs(own) > 1e-9
        equal = present & (np.abs(own - group.sums) <= allowed)
        agreed, differing = int(equal.sum()), int((present & ~equal).sum())
        if not agreed:
            return None

        oddness = self.oddness(index, group.nearest)
        parts = np.array([self.values(other) for other in group.nearest])
        is_sum = equal & ((np.abs(parts) > 1e-9).sum(axis=0) + group.size - len(parts) > 1)  # zeros are no evidence
        if group.size == 1 or not (is_labelled or is_sum.any()):  # a group of one, or just two rows alike
            is_inner_label = is_labelled and not differing and 0 < index < self.count - 1
            if differing > agreed or is_labelled + is_inner_label + oddness + group.follows_total < 2:
                return None
        if is_labelled and (oddness or agreed >= differing or self.is_only_label(index)):
            return LABELLED

        if group.size == 2 and oddness < 2:
            is_sum &= ~np.isclose(parts[-1] * 3, own)  # 1, 2, 3 and 10, 20, 30 count up
        digits = sum(len(f"{abs(value):.6f}".replace(".", "").strip("0")) for value in own[is_sum])
        support = digits + (min(group.size - 2, 2) if is_sum.any() else 0)

        # A date, or a number in place of a name, is what a record has. A subtotal may only repeat its group's.
        cells, beside = self.cells(index), self.cells(group.nearest[0])
        keys = {column for column in self._texts if read_date(cells[column])}
        if read_number(cells[0]) and not equal[0]:
            keys.add(0)
        unshared = {column for column in (*self._texts, *keys) if cells[column] not in ("", beside[column])}
        if oddness and len({cells[column] for column in unshared}) < 2:
            doubts = max(differing - agreed, 0) + len(keys & unshared)  # a few that differ may be averages
            return support + oddness - 2 * doubts

        if keys or (differing and agreed < max(differing, 2)):
            return None
        extra_texts = sum(bool(cells[column]) for column in self._texts) - 1
        return support - 2 * differing - min(max(extra_texts, 0), 2)
