"""Parses a statement and lets through only one query that reads permitted tables."""

import logging
import re
from collections.abc import Collection

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from agentcli.errors import ToolError

MAX_CHARACTERS = 20_000
_WRITES = (
    exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.Set, exp.Pragma, exp.Transaction, exp.Commit, exp.Drop,
    exp.Alter, exp.PropertyEQ, exp.Hint,
)  # fmt: skip
# sqlglot knows the standard functions by type. Any other may reach outside the query, so it must be listed here.
_SAFE_FUNCTIONS = re.compile(
    r"(?:jsonb?|regexp|array|list|string|str|date|time|make|to|bit|struct|map|percentile|quantile|regr|approx)_\w+"
    r"|jsonb?|julianday|strftime|strptime|datetime|date|time|timediff|unixepoch|total|printf|format|typeof|instr"
    r"|unicode|char|hex|quote|iif|likely|unlikely|sign|age|now|curdate|curtime|cardinality|row_to_json|width_bucket"
    r"|translate|btrim|gcd|lcm|div|mode|median|every|num_nulls|num_nonnulls|justify_\w+|timezone|isfinite|row|scale"
    r"|field|elt|find_in_set|substring_index|mid|adddate|subdate|addtime|subtime|makedate|from_days|weekday|yearweek"
    r"|dayname|monthname|period_diff|unix_timestamp|sec_to_time|std|strcmp|epoch(?:_ms)?|datepart|range|strlen|product"
    r"|octet_length|plainto_tsquery|ts_rank|similarity"
)
_OUTSIDE = re.compile(r"read_\w+|\w+_scan|glob|next_?value_?for|nextval|sleep|load_\w+|get_?env|query(?:_table)?")
_SERVER_TABLES = re.compile(r"pg_(?:\w*file\w*|authid|shadow|user_mappings?|largeobject|config)")
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class Refused(ToolError):
    """The statement is valid enough, and not allowed."""


def parse_query(sql: str, dialect: str, tables: Collection[str] | None = None) -> exp.Query:
    """`tables`, in lower case, are the only ones that may be read."""
    if len(sql) > MAX_CHARACTERS:
        raise Refused(f"Refused: the statement is longer than the limit of {MAX_CHARACTERS:,} characters")
    if re.search(r"/\*M?!", sql):
        raise Refused("Refused: the database is read-only, and /*! … */ comments can hold commands")
    try:
        statements = [item for item in sqlglot.parse(sql, read=dialect) if item and not isinstance(item, exp.Semicolon)]
    except (SqlglotError, RecursionError, ValueError, IndexError, TypeError, AttributeError, KeyError) as error:
        reason = re.sub(r"\x1b\[\d+m", "", str(error)).split("\n")[0]
        raise ToolError(
            f"The SQL cannot be parsed, so it was not run (only read-only queries are): {reason}"
        ) from error
    if len(statements) != 1:
        raise Refused("Refused: the database is read-only and takes exactly one SELECT statement. Nothing was run")
    if dialect == "postgres" and re.search(r'(?i)\bU&"', sql):
        raise Refused("Refused: a name written with Unicode escapes cannot be checked")
    query = statements[0]
    if not isinstance(query, exp.Query) or query.find(*_WRITES):
        raise Refused("Refused: the database is read-only and takes only SELECT statements. Nothing was run")
    for function in query.find_all(exp.Func):
        unknown = isinstance(function, exp.Anonymous | exp.AnonymousAggFunc)
        name = (function.name if unknown else function.sql_name()).lower()
        qualified = isinstance(function.parent, exp.Dot) and function.arg_key == "expression"
        if (
            (_OUTSIDE.fullmatch(name) and not isinstance(function, exp.Glob))
            or (unknown and not _SAFE_FUNCTIONS.fullmatch(name))
            or (qualified and dialect != "duckdb")
        ):
            raise Refused(f"Refused: {name}() is not a known read-only function")
    for name in tables_read(query):
        if _SERVER_TABLES.fullmatch(name.rpartition(".")[2]) or (tables is not None and name not in tables):
            raise Refused(f"Refused: no such table is available: {name}")
    return query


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


def fields_named(query: exp.Query) -> set[str]:
    """The names that stand after a dot."""
    columns = (column for column in query.find_all(exp.Column) if column.table)
    return {node.name.lower() for node in (*columns, *query.find_all(exp.Dot))}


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
