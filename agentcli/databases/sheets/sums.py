"""The running sums of a table's columns, and the signs that a row sums up others."""

import re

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
