"""Parses a statement and lets through only one query that reads permitted tables."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.tokenizer_core import Token, TokenType

from agentcli.errors import ToolError

MAX_CHARACTERS = 20_000
_WRITES = (
    exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.Set, exp.Pragma, exp.Transaction, exp.Commit, exp.Drop,
    exp.Alter, exp.Hint, exp.Show, exp.NextValueFor,
)  # fmt: skip
# Refused on sight. Each connection is then asked about the rest.
_OUTSIDE = re.compile(
    r"load_(?:file|extension)|readfile|writefile|fts3_tokenizer|(?:next|set|last)val|(?:pg_)?sleep|benchmark"
    r"|(?:get|release)_lock|getenv|dblink\w*|json_execute_serialized_sql|pg_read_\w+"
)
_SERVER_TABLES = re.compile(r"pg_(?:\w*file\w*|authid|shadow|user_mappings?|largeobject|config)")
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class Refused(ToolError):
    """The statement is valid enough, and not allowed."""


class NotARead(Refused):
    """No other wording of it would be allowed."""


@dataclass(frozen=True)
class Calls:
    """The functions that a statement may call, in lower case."""

    named: set[str]
    """Every word before an opening bracket, as it is written: the parser renames the functions that it knows."""
    unknown: set[str]
    """Those that are no standard function."""
    qualified: set[str]
    in_from: set[str]
    fields: set[str]
    """The names that stand after a dot."""


@dataclass(frozen=True)
class Checked:
    text: str
    """What to run."""
    tree: exp.Query
    calls: Calls


def check_query(sql: str, dialect: str, tables: Collection[str] | None = None) -> Checked:
    """`tables`, in lower case, are the only ones that may be read."""
    if len(sql) > MAX_CHARACTERS:
        raise Refused(f"Refused: the statement is longer than the limit of {MAX_CHARACTERS:,} characters")
    if re.search(r"/\*M?!", sql):
        raise Refused("Refused: the database is read-only, and /*! … */ comments can hold commands")
    if dialect == "postgres" and re.search(r'(?i)\bU&"', sql):
        raise Refused("Refused: a name written with Unicode escapes cannot be checked")
    tokens, query = _parse(sql, dialect)
    calls = _calls(tokens, query)
    refuse_calls({name for name in calls.named if _OUTSIDE.fullmatch(name)})
    for before, token in pairwise(tokens):
        # The parser takes `(TABLE name)` for a column and its alias.
        if token.token_type == TokenType.TABLE and before.token_type not in (TokenType.DOT, TokenType.ALIAS):
            raise Refused("Refused: write SELECT * FROM name in place of TABLE name, or quote a name that is `table`")
    if any(isinstance(summary.this, exp.Literal) for summary in query.find_all(exp.Summarize)):
        raise Refused("Refused: SUMMARIZE takes a table's name without quotes")
    # `WITH "Name"` does not hide the table `Name` where the server folds that to `name`.
    for name in tables_read(normalize_identifiers(query.copy(), dialect)):
        if _SERVER_TABLES.fullmatch(name.rpartition(".")[2]) or (tables is not None and name not in tables):
            raise Refused(f"Refused: no such table is available: {name}")
    # SQLite names a column by its text, and its authorizer sees what the statement really does.
    return Checked(sql if dialect == "sqlite" else _without_comments(sql, tokens), query, calls)


def refuse_calls(names: Collection[str]) -> None:
    if names:
        raise Refused(f"Refused: {min(names)}() is not a known read-only function")


def _parse(sql: str, dialect: str) -> tuple[list[Token], exp.Query]:
    grammar = Dialect.get_or_raise(dialect)
    try:
        tokens = grammar.tokenize(sql)
        parsed = grammar.parser().parse(tokens, sql)
    except (SqlglotError, RecursionError, ValueError, IndexError, TypeError, AttributeError, KeyError) as error:
        reason = re.sub(r"\x1b\[\d+m", "", str(error)).split("\n")[0]
        raise ToolError(
            f"The SQL cannot be parsed, so it was not run (only read-only queries are): {reason}"
        ) from error
    statements = [item for item in parsed if item and not isinstance(item, exp.Semicolon)]
    if len(statements) != 1:
        raise NotARead("Refused: the database is read-only and takes exactly one SELECT statement. Nothing was run")
    query = statements[0]
    if isinstance(query, exp.Values | exp.Pivot | exp.Summarize):
        query = exp.select("*").from_(exp.Subquery(this=query), copy=False)
    assigns = dialect == "mysql" and query.find(exp.PropertyEQ)
    if not isinstance(query, exp.Query) or query.find(*_WRITES) or assigns:
        raise NotARead("Refused: the database is read-only and takes only SELECT statements. Nothing was run")
    return [token for token in tokens if token.token_type != TokenType.SEMICOLON], query


def _without_comments(sql: str, tokens: list[Token]) -> str:
    """The tokens that were checked, as they were written. A server cannot find a command in what was skipped."""
    parts, end = [], tokens[0].start
    for token in tokens:
        if token.start > end:
            parts.append(" ")
        parts.append(sql[max(token.start, end) : token.end + 1])
        end = max(end, token.end + 1)
    return "".join(parts)


def _calls(tokens: list[Token], query: exp.Query) -> Calls:
    places = [at for at in range(len(tokens) - 1) if tokens[at + 1].token_type == TokenType.L_PAREN]
    dotted = (column for column in query.find_all(exp.Column) if column.table)
    sources = (table.this for table in query.find_all(exp.Table, exp.Lateral) if isinstance(table.this, exp.Func))
    return Calls(
        named={tokens[at].text.lower() for at in places},
        unknown={function.name.lower() for function in query.find_all(exp.Anonymous, exp.AnonymousAggFunc)},
        qualified={tokens[at].text.lower() for at in places if at and tokens[at - 1].token_type == TokenType.DOT},
        in_from={
            (source.name if isinstance(source, exp.Anonymous) else source.sql_name()).lower() for source in sources
        },
        fields={node.name.lower() for node in (*dotted, *query.find_all(exp.Dot))},
    )


def tables_read(query: exp.Query) -> list[str]:
    """The real tables, in lower case and with their schema if one is given. Names defined by WITH are not tables."""
    try:
        scopes = traverse_scope(query)
        local = {
            id(table)
            for scope in scopes
            for table in scope.tables
            if not table.db
            and isinstance(scope.sources.get(table.alias_or_name), Scope)
            and table.name in scope.cte_sources
            and not _starts_recursion(table)
        }
    except SqlglotError as error:
        raise ToolError(f"The SQL is not valid: {error}") from error
    tables = (
        table
        for table in query.find_all(exp.Table)
        if id(table) not in local and isinstance(table.this, exp.Identifier | exp.Dot)
    )
    names = [".".join(part.name for part in table.parts).lower() for table in tables]
    return names + [
        node.args["field"].name.lower()
        for node in query.find_all(exp.In)
        if isinstance(node.args.get("field"), exp.Column)
    ]


def _starts_recursion(table: exp.Table) -> bool:
    """Before its UNION, a recursive query's own name still means the real table."""
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent.parent, exp.CTE) and parent.parent.alias.lower() == table.name.lower():
            return not (
                isinstance(parent, exp.Union) and node.arg_key == "expression" and not parent.args.get("by_name")
            )
        node = parent
    return False


def result_aliases(tree: exp.Expr) -> set[str]:
    """The names that it gives to expressions with AS, in lower case."""
    return {alias.alias.lower() for alias in tree.find_all(exp.Alias)}


def literals_shown(query: exp.Query) -> str:
    """The numbers that the statement itself puts in its result, rather than reading them from a table."""
    if not tables_read(query):
        return " ; ".join(literal.name for literal in query.find_all(exp.Literal))
    shown = []
    for literal in query.find_all(exp.Literal):
        node: exp.Expr = literal
        while node.parent and not isinstance(node.parent, exp.Select | exp.Values):
            settings = node.arg_key in ("decimals", "start", "length", "format", "to", "offset", "unit")
            if settings or isinstance(
                node.parent, exp.Predicate | exp.JSONPath | exp.WindowSpec | exp.Limit | exp.Order
            ):
                break
            node = node.parent
        else:
            if node.arg_key == "expressions":
                shown.append(literal.name)
    return " ; ".join(shown)
