"""What a run has to say in a spreadsheet: its columns, each cell's comment and colour, and the sheet of sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from agentcli.analysis.extraction.values import typed
from agentcli.evidence.fields import Field
from agentcli.evidence.findings import FILE, as_text
from agentcli.evidence.model import Evidence, Finding, Value
from agentcli.evidence.observation import place_of
from agentcli.render.spreadsheets import GREEN, GREY, RED, YELLOW
from agentcli.render.workbook.record import stamp
from agentcli.trace.extraction import READ_IN_PART, Extracted

NOTES = "notes"
SOURCES = "Sources"
SOURCE_CHANGED = "Corrected by hand, and its source has changed since."
_COLOURS = {"unverified": YELLOW, "error": RED, "corrected": GREEN}


@dataclass(frozen=True)
class Column:
    heading: str
    name: str = ""
    """Of its field. The notes have none."""
    part: str = "value"
    """Or `quote`, `place` or `notes`."""
    asked: str = ""


def own_heading(heading: str, table: Extracted) -> str:
    """A field may have taken the name."""
    while heading in table.fields:
        heading += "_"
    return heading


def columns_of(table: Extracted, has_comments: bool) -> list[Column]:
    """Those after the file's name. Where cells have no comments, quotations and places have columns."""
    columns = [Column(name, name, asked=stamp(field.question)) for name, field in table.fields.items()]
    for name, field in {} if has_comments else table.fields.items():
        for part in ("quote", "place"):
            columns.append(Column(own_heading(f"{name} {part}", table), name, part, stamp(f"{part} {field.question}")))
    return [*columns, Column(own_heading(NOTES, table), part=NOTES)]


def remark(table: Extracted, doc: str, column: Column, findings: Sequence[Finding], has_comments: bool) -> str:
    """The text of a cell that holds no value."""
    if column.part != NOTES:
        quotes = [quote for own in findings if own.column == column.name for quote in own.quotes]
        return "\n".join(quote.text if column.part == "quote" else place_in_file(quote) for quote in quotes)
    if doc in table.skipped:
        return f"Skipped: {table.skipped[doc]}"
    if has_comments:
        return READ_IN_PART if doc in table.read_in_part else ""
    return " ".join(f"{own.column} ({_status(own)}): {own.note.rstrip('.')}." for own in findings if own.note)


def plain_rows(table: Extracted) -> Iterator[list[object]]:
    """For a stream, which no later run reads back."""
    columns = columns_of(table, has_comments=False)
    yield [own_heading(FILE, table), *(column.heading for column in columns)]
    for doc in (*table.rows, *table.skipped):
        findings = table.rows.get(doc, [])
        values = [as_text(finding.value) for finding in findings] or [""] * len(table.fields)
        yield [doc, *values, *(remark(table, doc, column, findings, False) for column in columns[len(values) :])]


def shown_value(finding: Finding, has_comments: bool) -> Value | None:
    """A doubtful value is kept for review only where it can be marked as one."""
    return finding.draft if finding.status == "unverified" and has_comments and finding.draft != "" else finding.value


def sheet_value(value: Value | None, field: Field) -> object:
    if field.type == "date" and value is not None and typed(field, value):
        return date.fromisoformat(str(value))
    return as_text(value) if isinstance(value, tuple) else value


def comment_on(finding: Finding) -> str:
    quotes = [f"“{quote.text}”\n{place_in_file(quote)}".strip() for quote in finding.quotes]
    note = f"Unverified. {finding.note}" if finding.status == "unverified" else finding.note
    return "\n\n".join(filter(None, [note, *quotes]))


def colour_of(finding: Finding, table: Extracted) -> str:
    if finding.note.startswith(SOURCE_CHANGED):
        return RED
    if finding.status == "not_found" and finding.doc in table.read_in_part:
        return GREY
    return _COLOURS.get(finding.status, "")


def source_rows(table: Extracted) -> Iterator[list[str]]:
    yield [FILE, "column", "value", "status", "quote", "place", "note", "question"]
    for doc, findings in table.rows.items():
        for finding in findings:
            cell = [doc, finding.column, as_text(shown_value(finding, True)), _status(finding)]
            for quote in [(quote.text, place_in_file(quote)) for quote in finding.quotes] or [("", "")]:
                yield [*cell, *quote, finding.note, table.fields[finding.column].question]


def place_in_file(quote: Evidence) -> str:
    """`page 3 › Governing law`."""
    return place_of(quote, with_section=True).removeprefix(quote.doc).lstrip(", ›")


def _status(finding: Finding) -> str:
    return finding.status.replace("_", " ")
