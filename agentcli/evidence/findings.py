"""Findings, read as a table with a row for each file."""

from collections.abc import Iterable, Sequence

from agentcli.evidence.model import Finding, StatedClaim, Table
from agentcli.text.cells import exact

FILE = "file"


def by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    rows: dict[str, list[Finding]] = {}
    for finding in findings:
        rows.setdefault(finding.doc, []).append(finding)
    return rows


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(as_text, value)))
    return "" if value is None else exact(value)


def shown(finding: Finding) -> str:
    """A cell is blank only where the file does not say, or a person has cleared it."""
    return f"({finding.status})" if finding.status in ("unverified", "error") else as_text(finding.value)


def stated_row(cells: Sequence[str], findings: Iterable[Finding]) -> StatedClaim:
    """A row of an answer's table, which rests on the quotes of these findings."""
    return StatedClaim(_line(cells), tuple(quote for finding in findings if finding.value for quote in finding.quotes))


def table_of(columns: Sequence[str], rows: Iterable[StatedClaim]) -> str:
    return "\n".join([_line(columns), _line(["---"] * len(columns)), *(row.text for row in rows)])


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(text.replace("|", "/") for text in cells) + " |"


def findings_table(columns: Sequence[str], findings: Iterable[Finding]) -> Table:
    return Table((FILE, *columns), tuple((doc, *map(shown, row)) for doc, row in by_file(findings).items()))
