"""Mends a query that has failed without changing what it asks, or else says what the schema has in its place."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.database import Database
from agentcli.databases.guard import result_aliases
from agentcli.databases.linking import join_path
from agentcli.databases.quoting import letters_of, with_names_in_backticks
from agentcli.databases.schema import TableSchema

_DIALECTS = ("mysql", "postgres", "tsql")
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d"}
_MOST_COLUMNS = 20


def repairs(sql: str, database: Database) -> Iterator[str]:
    """Other ways to write the same query: in the right dialect, with its names respelled. Every condition stays."""
    seen = {sql}
    for dialect in dict.fromkeys((database.dialect, *_DIALECTS)):
        try:
            tree = sqlglot.parse_one(with_names_in_backticks(sql, database.tables, dialect), read=dialect)
            if database.dialect == "sqlite":
                tree = tree.transform(_date_part_for_sqlite)
            _resolve_names(tree, database)
            written = tree.sql(database.dialect)
        except (SqlglotError, RecursionError):
            continue
        if written not in seen:
            seen.add(written)
            yield written


def _date_part_for_sqlite(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Year | exp.Month | exp.Day):
        part, date = node.key, node.this
    elif isinstance(node, exp.Extract):
        part, date = node.name.lower(), node.expression
    else:
        return node
    if part not in _DATE_PARTS:
        return node
    return exp.cast(exp.Anonymous(this="strftime", expressions=[exp.Literal.string(_DATE_PARTS[part]), date]), "INT")


def _resolve_names(tree: exp.Expr, database: Database) -> None:
    local = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        alike = [real for real in database.tables.values() if _same_name(real.name, table.name)]
        if table.name.lower() not in {*database.tables, *local} and not table.db and len(alike) == 1:
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", _identifier(alike[0].name, database))
    aliases = result_aliases(tree)
    for column in tree.find_all(exp.Column):
        select = column.parent_select
        if select and not column.is_star and (column.table or column.name.lower() not in aliases):
            _resolve_column(column, select, database)


def _resolve_column(column: exp.Column, select: exp.Select, database: Database) -> None:
    """A column is respelled, or moved to another of the query's tables, only where just one can be meant."""
    sources = database.sources_of(select)
    said = sources.get(column.table.lower())
    outer = select.parent_select
    if (said and said.column(column.name)) or (outer and (not column.table or column.table.lower() not in sources)):
        return
    if len(sources) < len(select.args.get("joins") or ()) + 1:  # a subquery's columns are not known here
        return
    homes = [(alias, real) for alias, table in sources.items() if (real := table.column(column.name))]
    if len(homes) > 1 and not column.table and _joined_on(select, column.name):
        homes = homes[:1]
    homes = homes or [
        (alias, real)
        for alias, table in sources.items()
        for real in table.columns
        if said in (None, table) and _same_name(real.name, column.name)
    ]
    # In a join's own condition, moving a column could compare it with itself.
    moves_in_join = column.find_ancestor(exp.Join) and any(sources[alias] is not said for alias, _ in homes)
    if len(homes) == 1 and not moves_in_join:
        column.set("this", _identifier(homes[0][1].name, database))
        column.set("table", _identifier(homes[0][0], database))


def _joined_on(select: exp.Select, name: str) -> bool:
    """Whether an inner join makes the columns of this name equal, so that either will do."""
    joins = select.args.get("joins") or []
    tests = (test for join in joins for test in join.find_all(exp.EQ))
    inner = len(joins) == 1 and not joins[0].side
    return inner and any(test.this.name.lower() == test.expression.name.lower() == name.lower() for test in tests)


def _same_name(real: str, written: str) -> bool:
    """But for case, separators and a plural."""
    return letters_of(real).removesuffix("s") == letters_of(written).removesuffix("s")


def _identifier(name: str, database: Database) -> exp.Identifier:
    return exp.to_identifier(name, quoted=database.quoted(name) != name)


def advice_on(sql: str, database: Database) -> str:
    """The real columns in place of invented ones, and the keys in place of an invented join; or nothing.

    Shown only the error, a small model repeats itself.
    """
    try:
        tree = sqlglot.parse_one(sql, read=database.dialect)
    except (SqlglotError, RecursionError):
        return ""

    sources = dict(database.tables_in(tree))
    aliases = result_aliases(tree)
    only = next(iter(sources.values())) if len(sources) == 1 else None
    advice, needed, joins_badly = [], [], False
    for column in tree.find_all(exp.Column, bfs=False):
        said = column.table.lower()
        table = (sources.get(said) or database.tables.get(said)) if said else only
        if table is None or column.is_star or (not said and column.name.lower() in aliases):
            continue
        in_join = bool(column.find_ancestor(exp.Join))
        exists = bool(table.column(column.name)) or column.name.lower() == "rowid"
        joins_badly |= (in_join and not exists) or table not in sources.values()
        if not in_join and table not in needed:
            needed.append(table)
        if not in_join and not exists:
            advice.append(_columns_of(table, column.name, database))
    if joins_badly:
        advice.append(_joins_of(needed, database))
    return " ".join(filter(None, dict.fromkeys(advice)))


def _columns_of(table: TableSchema, missing: str, database: Database) -> str:
    columns = ", ".join(database.quoted(column.name) for column in table.columns[:_MOST_COLUMNS])
    more = ", and more" if len(table.columns) > _MOST_COLUMNS else ""
    return f"{table.name} has no {missing}. It has {columns}{more}."


def _joins_of(tables: list[TableSchema], database: Database) -> str:
    """The shortest chains of foreign keys between the tables, as a FROM clause."""
    if len(tables) < 2:
        return ""
    present, clause = {tables[0].name.lower()}, f"FROM {_quoted(tables[0].name, database)}"
    for table in tables[1:]:
        for new, old, key in join_path(database, present, table.name.lower()):
            joined, held = _quoted(new, database), _quoted(old, database)
            clause += f" JOIN {joined} ON {joined}.{database.quoted(key.target)} = {held}.{database.quoted(key.column)}"
            present.add(new)
    return f"Join the tables like this: {clause}" if all(table.name.lower() in present for table in tables) else ""


def _quoted(name: str, database: Database) -> str:
    return database.quoted(database.tables[name.lower()].name, dotted=True)
