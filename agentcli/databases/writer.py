"""Turns a plain question into SQL and runs it. What the model wrote is changed only if it fails."""

from contextlib import suppress
from difflib import get_close_matches

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from sqlglot import exp

from agentcli.databases.database import Database, QueryResult
from agentcli.databases.describing import literal, schema_for
from agentcli.databases.guard import Refused
from agentcli.databases.linking import link
from agentcli.databases.repair import repairs
from agentcli.databases.statements import bare_sql
from agentcli.errors import ToolError
from agentcli.models.chat import Model, Request
from agentcli.models.fixed import fixed

ATTEMPTS = 3
INSTRUCTIONS = (
    "Write one {product} SELECT query that answers the question. Use only the tables and columns shown. "
    "Select only what is asked for, and join no table that is not needed. Reply with the SQL only."
)
# A small model joins every table and adds conditions of its own, unless it has seen queries that do not.
EXAMPLES = (
    HumanMessage(
        "CREATE TABLE boat (id PRIMARY KEY, name /* 'Otter' */, kind /* 'barge', 'tug' */, length /* 21, 9 */);\n"
        "CREATE TABLE trip (boat_id REFERENCES boat(id), port /* 'Hull' */, crates /* 40 */, fee, "
        "day /* '2030-01-09' */);\n\n"
        "Question: Which kinds of boat are there that are longer than the average?"
    ),
    AIMessage("SELECT DISTINCT kind FROM boat WHERE length > (SELECT AVG(length) FROM boat);"),
    HumanMessage("Question: Give the name and kind of the longest boat."),
    AIMessage("SELECT name, kind FROM boat ORDER BY length DESC LIMIT 1;"),
    HumanMessage("Question: What are the lowest and average fees?"),
    AIMessage("SELECT MIN(fee), AVG(fee) FROM trip;"),
    HumanMessage("Question: what is the total number of crates that went to hull?"),
    AIMessage("SELECT SUM(crates) FROM trip WHERE port = 'Hull';"),
    HumanMessage("Question: Which boat made the most trips?"),
    AIMessage(
        "SELECT boat.name FROM boat JOIN trip ON trip.boat_id = boat.id GROUP BY boat.name "
        "ORDER BY COUNT(*) DESC LIMIT 1;"
    ),
    HumanMessage("Question: How many boats have made no trip?"),
    AIMessage("SELECT COUNT(*) FROM boat WHERE id NOT IN (SELECT boat_id FROM trip);"),
    HumanMessage("Question: which other boat is the same kind as otter?"),
    AIMessage("SELECT name FROM boat WHERE kind = (SELECT kind FROM boat WHERE name = 'Otter') AND name != 'Otter';"),
    HumanMessage("Question: Show the number of trips for each port."),
    AIMessage("SELECT port, COUNT(*) FROM trip GROUP BY port;"),
    HumanMessage("Question: Chart the fees by month for 2031."),
    AIMessage("SELECT MONTH(day) AS month, SUM(fee) AS fees FROM trip WHERE YEAR(day) = 2031 GROUP BY month;"),
)
QUESTION = "{schema}\n\n{hints}Question: {question}"
TABLES = "Tables that the question names: {names}\n"
VALUES = "Stored values that the question names: {values}\n"
FAILED = "{problem}\nWrite the corrected query, with only the tables and columns shown above."
UNMATCHED = "That found nothing: {problems} Write the query again, with the stored spelling if one of these is meant."
_TIGHT_SCHEMA_TOKENS = 1100
_REPLY_TOKENS = 160


class QueryFailed(ToolError):
    def __init__(self, message: str, sql: str) -> None:
        super().__init__(message)
        self.sql = sql


def answer(database: Database, question: str, model: Model, tight: bool) -> QueryResult:
    tokens = min(model.prompt_budget // 2, _TIGHT_SCHEMA_TOKENS if tight else 8000)
    schema = schema_for(database, question, tokens, typed=not tight)
    messages: list[BaseMessage] = [
        *fixed(SystemMessage(INSTRUCTIONS.format(product=database.connection.product)), *(EXAMPLES if tight else ())),
        HumanMessage(QUESTION.format(schema=schema, hints=_hints(database, question, tight), question=question)),
    ]
    tried: list[str] = []
    problem = ""
    while len(tried) < ATTEMPTS and (sql := _write(model, messages)) not in tried:
        tried.append(sql)
        messages.append(AIMessage(sql or "(nothing)"))
        try:
            return _with_second_try(_run(sql, database), database, model, messages)
        except ToolError as error:
            problem = str(error)
            if isinstance(error, Refused) and "read-only and" in problem:
                break
            messages.append(HumanMessage(FAILED.format(problem=problem)))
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
        tables = (database.tables.get(table.name.lower()) for table in result.tree.find_all(exp.Table))
        holders = [(table, real) for table in tables if table and (real := table.column(column.name))]
        if holders and not any(_matches(test, table.name, database) for table, _ in holders):
            stored = [str(value) for value in database.values(holders[0][0]).get(holders[0][1].name, [])]
            near = get_close_matches(wanted[0], stored, 5, 0)
            problems.append(f"No {column.name} is {literal(wanted[0])}. It holds {', '.join(map(literal, near))}.")
    return problems


def _write(model: Model, messages: list[BaseMessage]) -> str:
    reply = model.complete(Request(messages, stop=[";\n"] if model.profile.small else [], brief=_REPLY_TOKENS))
    # A query that was cut may still run, without its last conditions.
    return "" if reply.cut else bare_sql(reply.text)


def _run(sql: str, database: Database) -> QueryResult:
    if not sql:
        raise ToolError("The model's query was empty, or was cut off at its length limit")
    try:
        return database.run(sql)
    except ToolError as error:
        deeper = []
        for repaired in () if isinstance(error.__cause__, TimeoutError) else repairs(sql, database):
            try:
                return database.run(repaired)
            except ToolError as other:
                deeper.append(other)
        # What is wrong with it once it is in the right dialect is what the model has to mend.
        raise (deeper[0] if deeper and not isinstance(error, Refused) else error) from None


def _with_second_try(result: QueryResult, database: Database, model: Model, messages: list[BaseMessage]) -> QueryResult:
    """The first result stands unless the second finds something with no fewer conditions."""
    if problems := unmatched_filters(result, database):
        sql = _write(model, [*messages, HumanMessage(UNMATCHED.format(problems=" ".join(problems)))])
        with suppress(ToolError):
            second = _run(sql, database)
            if _conditions(second) >= _conditions(result) and any(value for row in second.rows for value in row):
                return second
    return result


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
