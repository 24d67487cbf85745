"""A run's last SQL result or comparison, as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from agentcli.errors import AgentError
from agentcli.trace.events import Event, Observation

_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d,]*(?:\.\d+)?(?:%| (?:thousand|million|billion))?")


def last_table_as_csv(events: Sequence[Event]) -> str:
    tables = [event.result.table for event in events if isinstance(event, Observation) and event.result.table]
    if not tables:
        raise AgentError("This run has no SQL result or comparison table to write")
    return as_csv([tables[-1].columns, *tables[-1].rows])


def as_csv(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([list(map(_as_text, row)) for row in rows])
    return text.getvalue()


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    runs = (
        isinstance(cell, str)
        and re.match(r"\s*[=+\-@]|[\t\r]", cell)
        and not (_NUMBER.fullmatch(cell) and " " not in cell)
    )
    return f"'{cell}" if runs else cell
