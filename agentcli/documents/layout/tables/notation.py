"""What only the whole document says of its numbers: their decimal mark, and a scale that is noted pages away."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from agentcli.documents.layout.tables.grid import CENTS, CURRENCIES
from agentcli.documents.model import Block, Document, TableRow
from agentcli.evidence.model import Cell
from agentcli.text.words import terms

_MARGIN = 4  # one mark must be this many times as common as the other
_Key = tuple[str, str]
_TELLING_DIGITS = 3


def _telling(decimal: str, grouping: str) -> re.Pattern[str]:
    """Numbers that can be read in one way only. A bare 2.1 may be a clause, and 1,2 a list, so they need a sign."""
    point, group = re.escape(decimal), re.escape(grouping)
    fraction = rf"\d+{point}\d{{1,2}}"
    forms = (
        rf"[1-9]\d{{0,2}}(?:[{group} ’']\d{{3}})+{point}\d{{1,2}}",
        rf"[1-9]\d{{0,2}}(?:{group}\d{{3}}){{2}}",
        rf"{fraction}(?= ?(?:[%{CURRENCIES}]|[A-Z]{{3}}\b(?![ A-Z]{{2}})|[mb]illion|Mio))",
        rf"(?:(?<=[{CURRENCIES}\t])|(?<=[{CURRENCIES}] )){fraction}",
    )
    return re.compile(rf"(?=\d)(?<![\d.,])(?:{'|'.join(forms)})(?![.,]?\d)")


_TELLING = {".": _telling(".", ","), ",": _telling(",", ".")}


def with_decimal_mark(document: Document) -> Document:
    """The mark is set only where the document's numbers agree on it. Values stay as they were printed."""
    text = "\n".join(block.full_text for block in document.blocks if block.form != "code")
    points, commas = (len(pattern.findall(text)) for pattern in _TELLING.values())
    if max(points, commas) <= _MARGIN * min(points, commas):
        return document
    mark = "." if points > commas else ","
    blocks = (_with_cells(block, partial(replace, decimal=mark)) for block in document.blocks)
    return replace(document, decimal=mark, blocks=tuple(blocks))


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
    if any(cell.unit for cell in cells) or not any(map(_is_money, cells)):
        return block

    known = {cell for cell in cells if any(key in scales for key in _keys(cell))}
    units = {unit for cell in known for key in _keys(cell) for unit in scales.get(key, ())}
    if len(known) < 2 or len(units) != 1:
        return block
    (unit,) = units
    return _with_cells(block, lambda cell: replace(cell, unit=unit) if cell in known or _is_money(cell) else cell)


def _with_cells(block: Block, change: Callable[[Cell], Cell]) -> Block:
    rows = tuple(TableRow(row.text, tuple(map(change, row.cells))) for row in block.rows)
    return replace(block, rows=rows) if rows else block


def _is_money(cell: Cell) -> bool:
    """With cents, or a "per" in its name, it is a price, which no scale applies to."""
    is_price = CENTS.search(cell.value) or re.search(r"\bper\b", f"{cell.label} {cell.column}", re.IGNORECASE)
    return cell.is_number and any(sign in cell.value for sign in CURRENCIES) and not is_price
