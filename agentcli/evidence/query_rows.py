"""A query's headings and values, as an answer gives them."""

import re
from collections.abc import Sequence
from typing import Any

from agentcli.evidence.model import Table
from agentcli.text.cells import cell_text, rounded

_AGGREGATES = {
    "avg": "average",
    "sum": "total",
    "min": "lowest",
    "max": "highest",
    "count": "count",
    "count_star": "count",
}


def headings_of(table: Table) -> list[str]:
    return [_heading(name) for name in table.columns]


def row_for_people(table: Table, row: Sequence[Any]) -> list[str]:
    return [rounded(value) if place in table.approximate else cell_text(value) for place, value in enumerate(row)]


def _heading(column: str) -> str:
    """`AVG(books.price)` as `average price`. A formula makes a poor heading."""
    name = re.sub(r"\b\w+\.(?=\w)|[\"`]", "", column)
    call = re.fullmatch(r"(\w+)\(([\w ]*|\*)\)", name.lower())
    if call and call[1] in _AGGREGATES:
        return f"{_AGGREGATES[call[1]]} {call[2].strip('*')}".strip()
    return name if re.fullmatch(r"[\w ]+", name) else "result"
