"""Gives a table its scale where the note ("in millions") stands pages away, as under a chapter's title."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.layout.tables import CURRENCIES
from agentcli.documents.model import Block
from agentcli.evidence.model import Cell
from agentcli.text.words import terms

_Key = tuple[str, str]
_TELLING_DIGITS = 3


def with_shared_scales(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """A table of money with no note takes the scale under which other tables give the same amounts."""
    scales: dict[_Key, set[str]] = defaultdict(set)
    for cell in (cell for block in blocks for cell in block.cells if cell.unit):
        for key in _keys(cell):
            scales[key].add(cell.unit)
    return tuple(_scaled(block, scales) if scales else block for block in blocks)


def _keys(cell: Cell) -> list[_Key]:
    """The amount with each word of its row: the digits alone would often agree by chance."""
    digits = re.sub(r"[^\d.]", "", cell.value)
    telling = cell.is_number and "%" not in cell.value and len(digits.strip("0.")) >= _TELLING_DIGITS
    return [(digits, term) for term in terms(cell.row)] if telling else []


def _scaled(block: Block, scales: dict[_Key, set[str]]) -> Block:
    cells = block.cells
    if not any(map(_is_money, cells)) or any(cell.unit for cell in cells):
        return block
    known = {cell: found for cell in cells if (found := {s for key in _keys(cell) for s in scales.get(key, ())})}
    units = {unit for found in known.values() for unit in found}
    if len(known) < 2 or len(units) != 1:
        return block
    unit = units.pop()
    rows = (
        replace(row, cells=tuple(replace(c, unit=unit) if c in known or _is_money(c) else c for c in row.cells))
        for row in block.rows
    )
    return replace(block, rows=tuple(rows))


def _is_money(cell: Cell) -> bool:
    """With cents, or a "per" in its name, it is a price, which no scale applies to."""
    is_price = re.search(r"\.\d\d", cell.value) or re.search(r"\bper\b", f"{cell.label} {cell.column}", re.IGNORECASE)
    return cell.is_number and any(sign in cell.value for sign in CURRENCIES) and not is_price
