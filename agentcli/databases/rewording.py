"""Judges a small model's query by whether the queries that it nearly wrote give the same rows."""

from collections import Counter

from agentcli.databases.chances import Fork, forks, least_chance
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
    likely = [fork for fork in forks(written.tokens) if fork.chance >= _NEARLY_WRITTEN][:_MOST_REWORDINGS]
    if least_chance(written.tokens, likely) < _SURE_ENOUGH:  # even if they all agree
        return UNSURE

    agreeing = []
    for fork in likely:
        try:
            other = _rows_of(fork, written, database, model)
        except ModelError as error:
            return NOT_COMPARED.format(reason=error)
        except OutOfTime:
            return NOT_COMPARED.format(reason="The time ran out.")

        if other and not _holds_all_of(found, other):
            return RIVAL.format(rows=_in_brief(other), sql=squeeze(other.sql))
        if other:
            agreeing.append(fork)
    return UNSURE if least_chance(written.tokens, agreeing) < _SURE_ENOUGH else ""


def _rows_of(fork: Fork, written: Written, database: Database, model: Model) -> QueryResult | None:
    """A query that fails or finds nothing says nothing against one that finds something."""
    # The server has just read all but the fork's last token, so this costs only the rest of the query.
    sql = bare_sql(fork.start) if fork.is_whole else write(model, written.prompt, fork.start).sql
    try:
        other = run_repaired(sql, database)
        return other if other.has_values and not unmatched_filters(other, database) else None
    except ToolError:
        return None


def _holds_all_of(one: QueryResult, other: QueryResult) -> bool:
    """The same rows, if perhaps with more columns. Those are in any order, as are the rows unless both sort them."""
    first, second = ([tuple(map(exact, row)) for row in result.rows] for result in (one, other))
    is_sorted = one.tree.args.get("order") and other.tree.args.get("order")

    places: list[int] = []
    for wanted in map(Counter, zip(*second, strict=True)):
        alike = [place for place, column in enumerate(zip(*first, strict=True)) if Counter(column) == wanted]
        if not alike:
            return False
        places.append(next((place for place in alike if place not in places), alike[0]))

    narrowed = [tuple(row[place] for place in places) for row in first]
    return narrowed == second if is_sorted else Counter(narrowed) == Counter(second)


def _in_brief(result: QueryResult) -> str:
    rows = "; ".join(shorten(", ".join(map(exact, row)), 80) for row in result.rows[:_ROWS_SHOWN])
    if len(result.rows) == 1 and not result.cut:
        return rows

    count = count_of(len(result.rows), "row")
    if result.cut:
        return f"more than {count} ({rows}; …)"
    return f"{count} ({rows}; …)" if len(result.rows) > _ROWS_SHOWN else f"{count} ({rows})"
