"""Turns a plain question into SQL, runs it, and repairs it after an error."""

import re

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from sqlglot import exp

from agentcli.databases.database import Database, QueryResult
from agentcli.databases.guard import Refused
from agentcli.databases.linking import Linked, link, name_terms
from agentcli.databases.schema import TableSchema
from agentcli.databases.sketch.conditions import wanted_extreme
from agentcli.databases.sketch.repair import repaired
from agentcli.errors import ToolError
from agentcli.models.chat import Model, Request, estimate_tokens
from agentcli.text.words import terms

ATTEMPTS = 3
INSTRUCTIONS = "You write one {product} SELECT query that answers the question. Reply with the SQL only."
QUESTION = "{schema}\n{values}Question: {question}"
REPAIR = "{problem}\nWrite the corrected query, with only the tables and columns shown above."
UNRANKED = "The query does not pick {extreme}: it needs ORDER BY and LIMIT 1."
_EXAMPLE_SCHEMA = "CREATE TABLE author (id, name, born);\nCREATE TABLE book (id, title, pages, genre, author_id);\n"
# A small model copies what it sees, so it sees only the examples that the question's wording calls for.
EXAMPLES = (
    ("", "List the title and genre of books with over 300 pages.", "SELECT title, genre FROM book WHERE pages > 300;"),
    (
        r"\b(?:\w{2,}est|most|least)\b",
        "What is the title of the longest book?",
        "SELECT title FROM book ORDER BY pages DESC LIMIT 1;",
    ),
    (
        r"\b(?:most|fewest|least|(?:\w+est|maximum) number)\b",
        "Which author wrote the most books?",
        "SELECT author.name FROM author JOIN book GROUP BY author.id ORDER BY COUNT(*) DESC LIMIT 1;",
    ),
    (
        r"\b(?:each|per|different|every)\b",
        "Show the author name and the number of books for each author.",
        "SELECT author.name, COUNT(*) FROM author JOIN book GROUP BY author.id;",
    ),
    (
        r"\b(?:more than|at least) (?:one|two|three|\d)\b|\bmultiple\b",
        "Which genres have at least two books?",
        "SELECT genre FROM book GROUP BY genre HAVING COUNT(*) >= 2;",
    ),
    (
        r"\b(?:no|never|without|not (?!\w+ than))\b",
        "Find the names of authors who do not have any book.",
        "SELECT name FROM author WHERE id NOT IN (SELECT author_id FROM book);",
    ),
    (
        r"\bboth\b",
        "Which genres have both a book under 90 pages and a book over 500 pages?",
        "SELECT genre FROM book WHERE pages < 90 INTERSECT SELECT genre FROM book WHERE pages > 500;",
    ),
    (
        r"\b(?:above|below|than) (?:the )?average\b",
        "Which books are longer than average?",
        "SELECT title FROM book WHERE pages > (SELECT AVG(pages) FROM book);",
    ),
)


def _examples(question: str) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for cue, asked, sql in EXAMPLES:
        if re.search(cue, question, re.IGNORECASE):
            messages += [HumanMessage(f"{_EXAMPLE_SCHEMA * (not messages)}Question: {asked}"), AIMessage(sql)]
    return messages


class QueryFailed(ToolError):
    def __init__(self, message: str, sql: str) -> None:
        super().__init__(message)
        self.sql = sql


def bare_sql(text: str) -> str:
    """The statement without its Markdown fence, label or quotes."""
    fenced = re.search(r"```(?:[a-z]*sql[a-z]*\b|\w*\n)?(.*?)(?:```|\Z)", text, re.DOTALL | re.IGNORECASE)
    text = re.sub(r"(?i)^sql ?(?:query)?:", "", (fenced[1] if fenced else text).strip()).strip()
    return (
        text[1:-1]
        if len(text) > 2 and text[0] == text[-1] and text[0] in "\"`'" and text[0] not in text[1:-1]
        else text
    )


def answer(database: Database, question: str, model: Model, tight: bool) -> QueryResult:
    linked = link(database, question, 3 if tight else 12, strict=tight)
    instructions = SystemMessage(INSTRUCTIONS.format(product=database.connection.product))
    schema = describe_tables(database, linked.tables, model.prompt_budget // 2, terse=tight)
    asked = HumanMessage(QUESTION.format(schema=schema, values=_hints(database, linked), question=question))
    messages: list[BaseMessage] = [instructions, *(_examples(question) if tight else ()), asked]
    tried: list[str] = []
    problem = ""
    for _ in range(ATTEMPTS - model.endpoint.embedded):
        written = bare_sql(model.complete(Request(messages, brief=100)).text)
        if written in tried:
            break
        tried.append(written)
        sql = repaired(written, database, linked, question) if tight else written
        try:
            return _checked(database.run(sql), question) if tight else database.run(sql)
        except ToolError as error:
            problem = str(error)
            if isinstance(error, Refused) and "read-only and" in problem:
                break
            messages += [AIMessage(written or "(nothing)"), HumanMessage(REPAIR.format(problem=problem))]
    raise QueryFailed(f"{problem}\nSQL: {tried[-1]}", tried[-1])


def _checked(result: QueryResult, question: str) -> QueryResult:
    """Asked for the longest book, a small model may list them all."""
    extreme = wanted_extreme(question)
    if extreme and len(result.rows) > 1 and not result.tree.find(exp.Order, exp.Max, exp.Min):
        raise ToolError(UNRANKED.format(extreme=extreme))
    return result


def operands_query(database: Database, linked: Linked, question: str) -> str | None:
    """For arithmetic on rows that the question names, a query that only fetches them; the calculator does the rest."""
    tables = {table for table, _ in linked.columns}
    if (
        len(tables) != 1
        or len(linked.values) < 2
        or re.search(r"(?i)\b(?:average|mean|total|sum|count|\w{3,}est)\b", question)
    ):
        return None
    table = database.tables[tables.pop().lower()]
    asked = set(terms(question))
    measures = [
        c.name for c in table.columns if c.is_number and c.name not in table.key and set(name_terms(c.name)) & asked
    ]
    keys = {database.quoted(column): values for (_, column), values in linked.columns.items()}
    if not measures:
        return None
    tests = " AND ".join(f"{column} IN ({', '.join(map(_literal, values))})" for column, values in keys.items())
    shown = ", ".join([*keys, *map(database.quoted, measures)])
    source = database.quoted(table.name, dotted=True)
    return f"SELECT {shown} FROM {source} WHERE {tests} ORDER BY {', '.join(reversed(keys))}"


def describe_tables(database: Database, tables: list[TableSchema], tokens: int, terse: bool = False) -> str:
    lines: list[str] = []
    for table in tables:
        links = {key.column: key for key in table.links if any(key.table.lower() == t.name.lower() for t in tables)}
        parts = []
        for column in table.columns[:80]:
            part = database.quoted(column.name) + ("" if terse else f" {column.type}".rstrip())
            values = database.values(table).get(column.name, [])
            if key := links.get(column.name) if not terse else None:
                part += f" REFERENCES {database.quoted(key.table, dotted=True)}({database.quoted(key.target)})"
            elif values and not terse:
                part += f" /* {', '.join(map(_literal, values[: 6 if len(values) <= 6 else 2]))} */"
            elif (
                values
                and isinstance(values[0], str)
                and (re.match(r"\d{4}-", values[0]) or max(len(str(v)) for v in values) < 3)
            ):
                part += f" /* {', '.join(map(_literal, values[: 1 if len(values[0]) > 3 else 3]))} */"
            parts.append(part)
        line = f"CREATE TABLE {database.quoted(table.name, dotted=True)} ({', '.join(parts)});"
        tokens -= estimate_tokens(line)
        if tokens < 0 and lines:
            break
        lines.append(line)
    return "\n".join(lines)


def _hints(database: Database, linked: Linked) -> str:
    found = (f"{v.table}.{database.quoted(v.column)} = {_literal(v.value)}" for v in linked.values)
    return f"Values: {', '.join(found)}\n" if linked.values else ""


def _literal(value: object) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)
