"""The trace of `extract`, read as its table. It holds a plan with the questions, and then a step for each file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentcli.evidence.findings import by_file
from agentcli.evidence.model import Finding
from agentcli.text.coverage import BEST_PASSAGES, coverage_of
from agentcli.trace.events import Observation, Plan, Status, Usage
from agentcli.trace.task import Task

EXTRACT = "extract"
READ_IN_PART = f"Only {BEST_PASSAGES} were read."
"""The coverage of a file's step, unless the file was read whole."""


@dataclass(frozen=True)
class Extracted:
    questions: dict[str, str]
    """Each column's question."""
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

    @classmethod
    def of(cls, task: Task, trace: Path | None) -> "Extracted":
        questions = next((plan.items[0].input for plan in task.all(Plan)), {})
        assert isinstance(questions, dict)
        results = [observation.result for observation in task.all(Observation)]
        rows = by_file(finding for result in results for finding in result.findings)
        skipped = {doc: reason for result in results for doc, reason in (result.skipped or {}).items()}
        rows = {doc: rows[doc] for doc in sorted(rows, key=str.casefold)}
        warnings = tuple(task.notes("warning"))
        partly = tuple(sorted(doc for result in results if result.coverage for doc in result.consulted))
        if answer := task.answer:
            return cls(questions, rows, skipped, answer.status, answer.note, answer.usage, trace, warnings, partly)
        return cls(questions, rows, skipped, "interrupted", "", Usage(), trace, warnings, partly)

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
            "status": self.status,
            **({"error" if self.status == "error" else "note": self.note} if self.note else {}),
            "usage": {name: value for name, value in vars(self.usage).items() if value is not None},
        }


def is_extraction(task: Task) -> bool:
    return task.question.agent == EXTRACT


def _cell(finding: Finding) -> dict[str, Any]:
    quote = finding.quote
    values = {
        "value": finding.value,
        "status": finding.status,
        "quote": quote.text if quote else None,
        "page": quote.page if quote else None,
        "section": (quote.section or None) if quote else None,
    }
    known = {"line": quote and quote.line, "picture": quote and bool(quote.picture), "note": finding.note}
    return values | {name: value for name, value in known.items() if value}
