"""A run's last table or list of changes, for export."""

from collections.abc import Sequence

from agentcli.errors import AgentError
from agentcli.evidence.model import Evidence, Table, ToolResult
from agentcli.evidence.observation import place_of
from agentcli.trace.events import Event, Observation


def last_table(events: Sequence[Event]) -> Table:
    for event in reversed(events):
        if isinstance(event, Observation) and (table := table_of(event.result)):
            return table
    raise AgentError("This run has no SQL result, table or list of changes to write")


def table_of(result: ToolResult) -> Table | None:
    if result.table or not result.changes:
        return result.table
    changes = (change for revision in result.changes for change in revision.changes)
    rows = ((change.kind, *_side(change.before), *_side(change.after)) for change in changes)
    return Table(("change", "before", "before place", "after", "after place"), tuple(rows))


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


def _side(side: Evidence | None) -> tuple[str, str]:
    return (side.text.replace("\t", " | "), place_of(side, with_section=True)) if side else ("", "")
