"""Judges a small model's query by whether the queries that it nearly wrote give the same rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.databases.database import Database, QueryResult
from agentcli.databases.statements import bare_sql
from agentcli.databases.writer import Written, run_repaired, unmatched_filters, write
from agentcli.errors import ModelError, OutOfTime, ToolError
from agentcli.models.chat import Model
from agentcli.models.replies import Token
from agentcli.text.cells import exact
from agentcli.text.sentences import count_of, shorten, squeeze

_NAMING_A_RESULT = re.compile(r"\bAS(?:\s+\w*)?\Z", re.IGNORECASE)
_END = ";"
UNSURE = "The model was unsure of its query. Check that it asks what you meant."
RIVAL = "The model nearly wrote another query, which gives {rows}. Check which one asks what you meant: {sql}"
NOT_COMPARED = "The query could not be compared with a second wording. {reason}"
_SURE_ENOUGH = 0.45
_NEARLY_WRITTEN = 0.15
_MOST_REWORDINGS = 2
_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Fork:
    start: str
    """The query up to one of its tokens, and then another token in that one's place."""
    chance: float
    place: int
    """That of the token which it replaces."""

    @property
    def is_whole(self) -> bool:
        return self.start.rstrip().endswith(_END) and self.start.count("'") % 2 == 0


def least_chance(tokens: Sequence[Token], agreeing: Sequence[Fork] = ()) -> float:
    """Hesitation over case, spacing, what to call a result or whether to repeat rows does not count.

    Nor does that over a fork which is `agreeing`: one that gave the same rows.
    """
    chances, written = [1.0], ""
    for place, token in enumerate(tokens):
        written += token.text
        if not _NAMING_A_RESULT.search(written) and written.upper() != "SELECT DISTINCT":
            spellings = (token.text.strip().lower(), "")
            alike = [chance for text, chance in token.likeliest.items() if text.strip().lower() in spellings]
            reworded = sum(fork.chance for fork in agreeing if fork.place == place)
            chances.append(max(token.chance, sum(alike)) + reworded)
    return min(chances)


def forks(tokens: Sequence[Token]) -> list[Fork]:
    """The likeliest first. Hesitation over case, spacing or what to call a result makes none."""
    found = []
    for place, token in enumerate(tokens):
        before = "".join(earlier.text for earlier in tokens[:place])
        if not before.strip() or _NAMING_A_RESULT.search(before + token.text):
            continue

        chosen = next(filter(None, (_spelling(later.text) for later in tokens[place:])), _END)
        for spelling in dict.fromkeys(map(_spelling, token.likeliest)):
            if spelling not in ("", "as", chosen):
                alike = {text: chance for text, chance in token.likeliest.items() if _spelling(text) == spelling}
                found.append(Fork(before + max(alike, key=alike.__getitem__), sum(alike.values()), place))

    return sorted(found, key=lambda fork: (fork.chance, fork.start), reverse=True)


def _spelling(text: str) -> str:
    """A server leaves the semicolon that stopped it out of the last token, but not out of that token's rivals."""
    bare = text.strip().lower()
    return bare.rstrip(_END) or bare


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
