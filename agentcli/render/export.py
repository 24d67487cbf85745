"""A run's last table or list of changes, as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from agentcli.errors import AgentError
from agentcli.evidence.model import Evidence, Table
from agentcli.evidence.observation import place_of
from agentcli.render.safe import escape_terminal, one_line
from agentcli.trace.events import Event, Observation

# A spreadsheet takes the quotes off a cell that is pasted or tab-separated.
_FORMULA = re.compile(r'[\s"]*[=+\-@＝＋－＠]|[\t\r]')
_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d,]*(?:\.\d+)?(?:%| (?:thousand|million|billion))?")


def last_table(events: Sequence[Event]) -> Table:
    results = [event.result for event in events if isinstance(event, Observation)]
    for result in reversed(results):
        if result.table:
            return result.table
        if result.changes:
            changes = (change for revision in result.changes for change in revision.changes)
            rows = ((change.kind, *_side(change.before), *_side(change.after)) for change in changes)
            return Table(("change", "before", "before place", "after", "after place"), tuple(rows))
    raise AgentError("This run has no SQL result, table or list of changes to write")


def left_out_of(table: Table) -> str:
    """What to tell someone who exports it, if it is not all that the query gave."""
    written = len(table.rows) + len(table.rest)
    if table.unfetched == 0:
        return ""
    remedy = "Narrow the query, or raise the tool's max_rows and ask again."
    if table.unfetched is None:
        return f"Only the first {written:,} rows were kept. The query has more, which could not be counted. {remedy}"
    return (
        f"Only {written:,} of {written + table.unfetched:,} rows were kept: {table.unfetched:,} are left out. {remedy}"
    )


def as_csv(rows: Sequence[Sequence[object]], is_shown: bool = False) -> str:
    """A file keeps each cell's text exactly. If it `is_shown`, control characters are spelled out."""
    cells = [[_as_text(cell) for cell in row] for row in rows]
    if is_shown:
        cells = [[escape_terminal(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]

    text = io.StringIO()
    csv.writer(text).writerows(cells)
    return text.getvalue()


def tab_separated(row: Sequence[str]) -> str:
    return "\t".join(one_line(str(_as_text(cell))) for cell in row)


def _side(side: Evidence | None) -> tuple[str, str]:
    return (side.text.replace("\t", " | "), place_of(side, with_section=True)) if side else ("", "")


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not (_NUMBER.fullmatch(cell) and " " not in cell)
    return f"'{cell}" if runs else cell
