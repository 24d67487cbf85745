"""Judges a small model's query by whether the queries that it nearly wrote give the same rows."""

from collections import Counter
from contextlib import suppress

from agentcli.databases.chances import forks, least_chance
from agentcli.databases.database import Database, QueryResult
from agentcli.databases.statements import bare_sql
from agentcli.databases.writer import Written, run_repaired, unmatched_filters, write
from agentcli.errors import ModelError, ToolError
from agentcli.models.chat import Model, OutOfTime
from agentcli.text.cells import exact
from agentcli.text.sentences import count_of, shorten, squeeze

UNSURE = "The model was unsure of its query. Check that it asks what you meant."
RIVAL = "The model nearly wrote another query, which gives {rows}. Check which one asks what you meant: {sql}"
NOT_COMPARED = "The query could not be compared with a second wording. {reason}"
_SURE_ENOUGH = 0.45
_NEARLY_WRITTEN = 0.15
_MOST_REWORDINGS = 2
_ROWS_SHOWN = 3


def doubt_about_wording(found: QueryResult, written: Written, database: Database, model: Model) -> str:
    """Empty if the model hesitated nowhere, or only between ways to ask the same thing."""
    if least_chance(written.tokens) < _SURE_ENOUGH:
        return UNSURE

    try:
        rival = _rival(found, written, database, model)
    except ModelError as error:
        return NOT_COMPARED.format(reason=error)
    except OutOfTime:
        return NOT_COMPARED.format(reason="The time ran out.")
    return RIVAL.format(rows=_in_brief(rival), sql=squeeze(rival.sql)) if rival else ""


def _rival(found: QueryResult, written: Written, database: Database, model: Model) -> QueryResult | None:
    """A query that fails or finds nothing says nothing against one that finds something."""
    likely = [fork for fork in forks(written.tokens) if fork.chance >= _NEARLY_WRITTEN]
    for fork in likely[:_MOST_REWORDINGS]:
        # The server has just read all but the fork's last token, so this costs only the rest of the query.
        sql = bare_sql(fork.start) if fork.is_whole else write(model, written.prompt, fork.start).sql
        with suppress(ToolError):
            other = run_repaired(sql, database)
            if other.has_values and not _same_rows(found, other) and not unmatched_filters(other, database):
                return other
    return None


def _same_rows(one: QueryResult, other: QueryResult) -> bool:
    """With the columns in any order, and the rows too unless both queries sort them."""
    first, second = ([tuple(sorted(map(exact, row))) for row in result.rows] for result in (one, other))
    if one.tree.args.get("order") and other.tree.args.get("order"):
        return first == second
    return Counter(first) == Counter(second)


def _in_brief(result: QueryResult) -> str:
    rows = "; ".join(shorten(", ".join(map(exact, row)), 80) for row in result.rows[:_ROWS_SHOWN])
    if len(result.rows) == 1 and not result.cut:
        return rows

    count = count_of(len(result.rows), "row")
    if result.cut:
        return f"more than {count} ({rows}; …)"
    return f"{count} ({rows}; …)" if len(result.rows) > _ROWS_SHOWN else f"{count} ({rows})"
