"""Works out whether a document writes one and a half as 1.5 or as 1,5."""

import re
from dataclasses import replace

from agentcli.documents.layout.tables import CURRENCIES
from agentcli.documents.model import Block, Document

_MARGIN = 4  # one mark must be this many times as common as the other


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
    return replace(document, decimal=mark, blocks=tuple(_marked(block, mark) for block in document.blocks))


def _marked(block: Block, mark: str) -> Block:
    rows = (replace(row, cells=tuple(replace(cell, decimal=mark) for cell in row.cells)) for row in block.rows)
    return replace(block, rows=tuple(rows)) if block.rows else block
