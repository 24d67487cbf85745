"""Findings, read as a table with a row for each file."""

from collections.abc import Iterable, Sequence

from agentcli.evidence.model import Finding, Table

FILE = "file"


def by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    rows: dict[str, list[Finding]] = {}
    for finding in findings:
        rows.setdefault(finding.doc, []).append(finding)
    return rows


def shown(finding: Finding) -> str:
    """A cell is blank only where the file does not say."""
    return finding.value or ("" if finding.status == "not_found" else f"({finding.status})")


def findings_table(columns: Sequence[str], findings: Iterable[Finding]) -> Table:
    return Table((FILE, *columns), tuple((doc, *map(shown, row)) for doc, row in by_file(findings).items()))


def files_read(read: int, skipped: int) -> str:
    return f"{read:,} of {read + skipped:,} files read."
