"""Finds the Markdown tables in an answer, so that they are shown as tables, and a result's rows only once."""

import re

from agentcli.evidence.model import Table
from agentcli.text.cells import cell_text

_TABLE = re.compile(r"^ *\|.*\| *\n *\|(?: *:?-+:? *\|)+ *(?:\n *\|.*\| *)*$", re.MULTILINE)
_BORDER = re.compile(r"(?<!\\)\|")


def split_at_tables(text: str) -> list[str | Table]:
    parts: list[str | Table] = []
    at = 0
    for found in _TABLE.finditer(text):
        if text.count("```", 0, found.start()) % 2 == 0:
            columns, _, *rows = map(_cells, found[0].split("\n"))
            width = max(map(len, (columns, *rows)))
            columns, *rows = ((*row, *[""] * (width - len(row))) for row in (columns, *rows))
            parts += [text[at : found.start()].strip("\n"), Table(columns, tuple(rows))]
            at = found.end()
    return [part for part in (*parts, text[at:].strip("\n")) if part]


def repeats(written: Table, result: Table) -> bool:
    """Whether a table of the answer gives the result's rows, or the first of them, in their order."""
    if len(written.columns) != len(result.columns) or not min(len(result.rows), 10) <= len(written.rows):
        return False
    if len(written.rows) > len(result.rows):
        return False
    return all(_bare(own[0]) == _bare(cell_text(row[0])) for own, row in zip(written.rows, result.rows, strict=False))


def is_repeated_in(answer: str, result: Table) -> bool:
    """An answer may pass over the rows that are blank, such as the files that do not say."""
    filled = Table(result.columns, tuple(row for row in result.rows if any(cell != "" for cell in row[1:])))
    return any(
        isinstance(part, Table) and (repeats(part, result) or repeats(part, filled)) for part in split_at_tables(answer)
    )


def _cells(line: str) -> tuple[str, ...]:
    cells = (cell.strip().replace("\\|", "|") for cell in _BORDER.split(line.strip())[1:-1])
    return tuple(re.sub(r"\*\*(.+?)\*\*|`(.+?)`", r"\1\2", cell) for cell in cells)


def _bare(cell: str) -> str:
    return re.sub(r"[\s,*`]", "", cell).casefold()
