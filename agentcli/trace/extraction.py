"""The trace of `extract`, read as its table. It holds a plan with the questions, and then a step for each file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agentcli.evidence.fields import Field, read_field
from agentcli.evidence.findings import by_file
from agentcli.evidence.model import Evidence, Finding, Value
from agentcli.text.coverage import BEST_PASSAGES, coverage_of
from agentcli.trace.events import Documents, Observation, Plan, Status, Usage
from agentcli.trace.task import Task, status_fields

EXTRACT = "extract"
READ_IN_PART = f"Only {BEST_PASSAGES} were read."
"""The coverage of a file's step, unless the file was read whole."""


@dataclass(frozen=True)
class Extracted:
    fields: dict[str, Field]
    """Each column's question and type."""
    rows: dict[str, list[Finding]]
    """Each file's cells, in the order of the columns."""
    skipped: dict[str, str]
    """The files that were not read, each with the reason."""
    status: Status
    note: str
    usage: Usage
    trace: Path | None
    warnings: tuple[str, ...] = ()
    read_in_part: tuple[str, ...] = ()
    """The files of which the model was not shown everything."""
    digests: dict[str, str] = field(default_factory=dict)
    """The hash of each file's content, as it was read."""
    is_finished: bool = True
    """Every file had its turn."""

    @classmethod
    def of(cls, task: Task, trace: Path | None) -> "Extracted":
        columns = next((plan.items[0].input for plan in task.all(Plan)), {})
        assert isinstance(columns, dict)
        fields = {name: read_field(name, written) for name, written in columns.items()}
        results = [observation.result for observation in task.all(Observation)]

        # A correction comes later than the cell that it replaces.
        cells = {(finding.doc, finding.column): finding for result in results for finding in result.findings}
        rows = by_file(cells.values())
        rows = {doc: rows[doc] for doc in sorted(rows, key=str.casefold)}
        skipped = {doc: reason for result in results for doc, reason in (result.skipped or {}).items()}
        partly = tuple(sorted(doc for result in results if result.coverage for doc in result.consulted))

        ending, warnings = task.ending, tuple(task.warnings)
        table = cls(fields, rows, skipped, ending.status, ending.note, ending.usage, trace, warnings, partly)
        return replace(table, digests=_digests(task), is_finished=bool(ending.text))

    @classmethod
    def empty(cls, fields: dict[str, Field]) -> "Extracted":
        return cls(fields, {}, {}, "interrupted", "", Usage(), None, is_finished=False)

    @property
    def questions(self) -> dict[str, Any]:
        """The columns as `extract` takes them: a question, or a mapping that also has its type."""
        return {name: column.written for name, column in self.fields.items()}

    @property
    def coverage(self) -> str:
        partly = len(self.read_in_part)
        return coverage_of(len(self.rows) - partly, partly, len(self.skipped))

    @property
    def json(self) -> dict[str, Any]:
        """What `extract --json` prints."""
        return {
            "rows": [{"doc": doc, "cells": {c.column: _cell(c) for c in cells}} for doc, cells in self.rows.items()],
            "skipped": [{"doc": doc, "reason": reason} for doc, reason in self.skipped.items()],
            "read_in_part": list(self.read_in_part),
            "warnings": list(self.warnings),
            "trace": self.trace and str(self.trace),
            **status_fields(self.status, self.note),
            "usage": self.usage.json,
        }


def is_extraction(task: Task) -> bool:
    return task.question.agent == EXTRACT


def _digests(task: Task) -> dict[str, str]:
    """A file's hash is recorded just before its step."""
    digests: dict[str, str] = {}
    last = ""
    for event in task.events:
        if isinstance(event, Documents):
            last = next(iter(event.digests.values()), "")
        elif isinstance(event, Observation):
            digests |= dict.fromkeys(event.result.consulted, last)
    return digests


def _cell(finding: Finding) -> dict[str, Any]:
    cell = {"value": _plain(finding.value), "status": finding.status, **_quote(finding.quote)}
    if finding.more_quotes:
        cell["quotes"] = [_quote(quote) for quote in finding.quotes]
    if finding.draft != "":
        cell["draft"] = _plain(finding.draft)
    return cell | ({"note": finding.note} if finding.note else {})


def _plain(value: Value | None) -> object:
    return list(value) if isinstance(value, tuple) else value


def _quote(quote: Evidence | None) -> dict[str, Any]:
    if quote is None:
        return {"quote": None, "page": None, "section": None}
    known = {"line": quote.line, "picture": bool(quote.picture)}
    place = {"page": quote.page, "section": quote.section or None}
    return {"quote": quote.text, **place} | {name: value for name, value in known.items() if value}
