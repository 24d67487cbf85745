"""Turns a plain question into SQL and runs it. What the model wrote is changed only if it fails."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from sqlglot import exp

from agentcli.databases.database import Database, QueryResult
from agentcli.databases.describing import literal, schema_for
from agentcli.databases.examples import EXAMPLES, SHEET_EXAMPLES
from agentcli.databases.guard import NotARead, Refused
from agentcli.databases.linking import link
from agentcli.databases.repair import advice_on, repairs
from agentcli.databases.statements import bare_sql
from agentcli.errors import ToolError
from agentcli.models.chat import Model
from agentcli.models.replies import Reply, Token, without_thinking
from agentcli.models.request import Request, fixed

ATTEMPTS = 3
INSTRUCTIONS = (
    "Write one {product} SELECT query that answers the question. Use only the tables and columns shown. "
    "Select only what is asked for, and join no table that is not needed. Reply with the SQL only."
)
QUESTION = "{schema}\n\n{hints}Question: {question}"
TABLES = "Tables that the question names: {names}\n"
VALUES = "Stored values that the question names: {values}\n"
FAILED = "{problem}\nWrite the corrected query, with only the tables and columns shown above."
UNMATCHED = "That found nothing: {problems} Write the query again, with the stored spelling if one of these is meant."
_TIGHT_SCHEMA_TOKENS = 1100
_REPLY_TOKENS = 160


@dataclass(frozen=True)
class Written:
    sql: str
    prompt: tuple[BaseMessage, ...]
    tokens: tuple[Token, ...]
    """Only of a small model, and only where its server gives their chances."""


class QueryFailed(ToolError):
    def __init__(self, message: str, sql: str) -> None:
        super().__init__(message)
        self.sql = sql


def answer(database: Database, question: str, model: Model, tight: bool) -> tuple[QueryResult, Written]:
    return model.fitting(lambda: _answer(database, question, model, tight))


def _answer(database: Database, question: str, model: Model, tight: bool) -> tuple[QueryResult, Written]:
    tokens = min(model.prompt_budget // 2, _TIGHT_SCHEMA_TOKENS if tight else 8000)
    schema = schema_for(database, question, tokens, typed=not tight)
    has_sheets = any(table.from_sheet for table in database.tables.values())
    examples = (*EXAMPLES, *SHEET_EXAMPLES) if has_sheets else EXAMPLES
    messages: list[BaseMessage] = [
        *fixed(SystemMessage(INSTRUCTIONS.format(product=database.connection.product)), *(examples if tight else ())),
        HumanMessage(QUESTION.format(schema=schema, hints=_hints(database, question, tight), question=question)),
    ]
    tried: list[str] = []
    problem = ""
    while len(tried) < ATTEMPTS and (written := write(model, messages)).sql not in tried:
        tried.append(written.sql)
        messages.append(AIMessage(written.sql or "(nothing)"))
        try:
            found = run_repaired(written.sql, database)
            return _second_try(found, database, model, messages) or (found, written)
        except ToolError as error:
            problem = str(error)
            if isinstance(error, NotARead):
                break
            explained = f"{problem}\n{advice_on(written.sql, database)}".strip()
            messages.append(HumanMessage(FAILED.format(problem=explained)))
    raise QueryFailed(f"{problem}\nSQL: {tried[-1]}", tried[-1])


def unmatched_filters(result: QueryResult, database: Database) -> list[str]:
    """For an empty or zero result: each text that it filters on and that no row has, with the nearest stored ones."""
    if any(value for row in result.rows for value in row):
        return []
    problems = []
    for test in result.tree.find_all(exp.EQ, exp.Like, exp.ILike, exp.In):
        column, wanted = test.find(exp.Column), [item.name for item in test.find_all(exp.Literal) if item.is_string]
        if column is None or test.this is not column or not wanted or test.find(exp.Select):
            continue
        tables = (table for _, table in database.tables_in(result.tree))
        holders = [(table, real) for table in tables if (real := table.column(column.name))]
        if holders and not any(_matches(test, table.name, database) for table, _ in holders):
            stored = [str(value) for value in database.values(holders[0][0]).get(holders[0][1].name, [])]
            near = get_close_matches(wanted[0], stored, 5, 0)
            problems.append(f"No {column.name} is {literal(wanted[0])}. It holds {', '.join(map(literal, near))}.")
    return problems


def write(model: Model, messages: Sequence[BaseMessage], start: str = "") -> Written:
    """With a `start`, the model goes on from there.

    A small model goes on to discuss its query, so it is stopped at the first semicolon outside a text.
    """
    small = model.profile.small
    prompt = (*messages, AIMessage(start)) if start else tuple(messages)
    request = Request(prompt, stop=[";"] if small else [], brief=_REPLY_TOKENS, scored=small and not start)
    reply = model.complete(request)
    if request.stop and _with_start(start, reply).count("'") % 2:
        reply = model.complete(replace(request, stop=[";\n"]))

    # A query that was cut may still run, without its last conditions.
    sql = "" if reply.cut else bare_sql(_with_start(start, reply))
    return Written(sql, prompt, tuple(reply.tokens) if small else ())


def _with_start(start: str, reply: Reply) -> str:
    """Some servers repeat the start that they were given."""
    return reply.text if reply.text.startswith(start.strip()) else start + without_thinking(reply.raw)


def run_repaired(sql: str, database: Database) -> QueryResult:
    if not sql:
        raise ToolError("The model's query was empty, or was cut off at its length limit")
    try:
        return database.run(sql)
    except ToolError as error:
        if isinstance(error.__cause__, TimeoutError):
            raise

        deeper = []
        for repaired in repairs(sql, database):
            try:
                return database.run(repaired)
            except ToolError as other:
                deeper.append(other)
        # What is wrong with it once it is in the right dialect is what the model has to mend.
        raise (deeper[0] if deeper and not isinstance(error, Refused) else error) from None


def _second_try(
    result: QueryResult, database: Database, model: Model, messages: list[BaseMessage]
) -> tuple[QueryResult, Written] | None:
    """The first result stands unless the second finds something with no fewer conditions."""
    if problems := unmatched_filters(result, database):
        written = write(model, [*messages, HumanMessage(UNMATCHED.format(problems=" ".join(problems)))])
        with suppress(ToolError):
            second = run_repaired(written.sql, database)
            if _conditions(second) >= _conditions(result) and any(value for row in second.rows for value in row):
                return second, written
    return None


def _conditions(result: QueryResult) -> int:
    return sum(bool(test.find(exp.Literal)) for test in result.tree.find_all(exp.Predicate))


def _matches(test: exp.Expr, table: str, database: Database) -> bool:
    alone = test.copy()
    alone.this.set("table", None)
    probe = f"SELECT 1 FROM {database.quoted(table, dotted=True)} WHERE {alone.sql(database.dialect)} LIMIT 1"
    try:
        return bool(database.run(probe).rows)
    except ToolError:
        return True


def _hints(database: Database, question: str, tight: bool) -> str:
    linked = link(database, question, 12)
    hints = []
    if tight and 0 < len(linked.needed) < len(database.tables):
        hints.append(TABLES.format(names=", ".join(table.name for table in linked.needed)))
    if linked.values:
        found = (f"{v.table}.{database.quoted(v.column)} = {literal(v.value)}" for v in linked.values)
        hints.append(VALUES.format(values=", ".join(found)))
    return "".join(hints)
