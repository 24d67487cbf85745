"""A table's rows, packed by column so that they take no more memory than their file."""

from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Self

from agentcli.databases.sheets.grid import Row

CHUNK_ROWS = 2000
SEPARATOR = "\0"


class Table:
    """Each column is a list of chunks, and a chunk is one string, so that a pattern can test all its cells at once."""

    def __init__(self, headings: Sequence[str]) -> None:
        self.headings = list(headings)
        self.notes: list[str] = []
        self.lines = array("I")
        self.sections: dict[int, str] = {}
        """The headings that stand among the rows, by their line."""
        self.after_gap: set[int] = set()
        """The lines that follow a blank one."""
        self._columns: list[list[bytes]] = [[] for _ in headings]
        self._unpacked: tuple[int, list[list[str]]] = (-1, [])

    @classmethod
    def of(cls, headings: Sequence[str], rows: Sequence[Row]) -> Self:
        table = cls(headings)
        for at in range(0, len(rows), CHUNK_ROWS):
            table.add_chunk(rows[at : at + CHUNK_ROWS])
        return table

    def __len__(self) -> int:
        return len(self.lines)

    def add_chunk(self, rows: Sequence[Row]) -> None:
        """Every chunk but the last has CHUNK_ROWS rows."""
        lines, cells = zip(*rows, strict=True)
        columns = list(zip_longest(*cells, fillvalue=""))
        while len(self._columns) < len(columns):
            self.add_column("", [""] * len(self))
        for packed, column in zip_longest(self._columns, columns, fillvalue=None):
            assert packed is not None
            packed.append(_pack(column or [""] * len(rows)))
        self.lines.extend(lines)

    def add_column(self, heading: str, cells: Sequence[str]) -> None:
        self.headings.append(heading)
        self._columns.append([_pack(cells[at : at + CHUNK_ROWS]) for at in range(0, len(cells), CHUNK_ROWS)])
        self._unpacked = (-1, [])

    def chunks(self, column: int) -> Iterator[str]:
        return (chunk.decode() for chunk in self._columns[column])

    def replace(self, column: int, cells: Mapping[str, str]) -> None:
        chunks = (chunk.split(SEPARATOR) for chunk in self.chunks(column))
        self._columns[column] = [_pack([cells.get(cell, cell) for cell in chunk]) for chunk in chunks]
        self._unpacked = (-1, [])

    def row(self, index: int) -> Row:
        number, offset = divmod(index, CHUNK_ROWS)
        if self._unpacked[0] != number:
            self._unpacked = number, [packed[number].decode().split(SEPARATOR) for packed in self._columns]
        return self.lines[index], [cells[offset] for cells in self._unpacked[1]]

    def line_of(self, column: int, cell: str) -> int:
        """Where the cell first stands."""
        for number, chunk in enumerate(self.chunks(column)):
            if cell in (cells := chunk.split(SEPARATOR)):
                return self.lines[number * CHUNK_ROWS + cells.index(cell)]
        return self.lines[0]

    def remove(self, indexes: Collection[int]) -> None:
        if not indexes:
            return
        first = min(indexes) // CHUNK_ROWS
        for packed in self._columns:
            old, kept = packed[first:], []
            del packed[first:]
            for number, chunk in enumerate(old, first):
                cells = enumerate(chunk.decode().split(SEPARATOR), number * CHUNK_ROWS)
                kept += [cell for index, cell in cells if index not in indexes]
                if len(kept) >= CHUNK_ROWS:
                    packed.append(_pack(kept[:CHUNK_ROWS]))
                    del kept[:CHUNK_ROWS]
            if kept:
                packed.append(_pack(kept))
        self.lines = array("I", (line for index, line in enumerate(self.lines) if index not in indexes))
        self._unpacked = (-1, [])


def _pack(cells: Sequence[str]) -> bytes:
    return SEPARATOR.join(cells).encode(errors="replace")
