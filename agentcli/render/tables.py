"""What every form of a table shares: a result's rows, what is left out of them, and how the columns are set."""

import re
from collections.abc import Iterable, Sequence

from agentcli.errors import AgentError
from agentcli.evidence.model import Evidence, Table, ToolResult
from agentcli.evidence.observation import place_of
from agentcli.render.answer.blocks import is_right_to_left
from agentcli.render.answer.tables import number_in
from agentcli.text.sentences import count_of
from agentcli.trace.events import Event, Observation

_NUMBER = re.compile(r"[-−+(]?[$€£¥]?[-−]?\d[\d,.]*(?:e[-+]?\d+)?[%)]?(?: (?:thousand|million|billion))?")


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


def rows_left(table: Table, shown: int, called: str = "more row") -> str:
    count = len(table.rows) + len(table.rest) + (table.unfetched or 0) - shown
    if table.unfetched is None:
        return f"over {count:,} {called}s" if count else f"{called}s"
    return count_of(count, called) if count else ""


def holds_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(filled) and all(_NUMBER.fullmatch(cell) for cell in filled)


def number_columns(texts: Table) -> list[bool]:
    """Which columns of a written table are set to the right: those, after the labels, that are mostly amounts."""
    columns = [[row[place] for row in texts.rows if row[place]] for place in range(len(texts.columns))]
    counts = [sum(map(_is_an_amount, cells)) for cells in columns]
    return [place > 0 and count > 0 and 2 * count >= len(columns[place]) for place, count in enumerate(counts)]


def _is_an_amount(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or number_in(cell))


def runs_right_to_left(texts: Table) -> bool:
    """By its headings and its rows' labels."""
    return is_right_to_left(" ".join([*texts.columns, *(row[0] for row in texts.rows)]))
