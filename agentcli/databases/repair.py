"""Mends a query that has failed, without changing what it asks: its dialect, or the spelling of its names."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.database import Database
from agentcli.databases.schema import TableSchema

_DIALECTS = ("mysql", "postgres", "tsql")
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d"}


def repairs(sql: str, database: Database) -> Iterator[str]:
    """Other ways to write the same query. Every condition stays."""
    seen = {sql}
    for dialect in dict.fromkeys((database.dialect, *_DIALECTS)):
        try:
            tree = sqlglot.parse_one(sql, read=dialect)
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
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    for column in tree.find_all(exp.Column):
        select = column.parent_select
        if select and not column.is_star and (column.table or column.name.lower() not in aliases):
            _resolve_column(column, select, database)


def _resolve_column(column: exp.Column, select: exp.Select, database: Database) -> None:
    """A column is respelled, or moved to another of the query's tables, only where just one can be meant."""
    sources = _sources(select, database)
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


def _sources(select: exp.Select, database: Database) -> dict[str, TableSchema]:
    own = (table for table in select.find_all(exp.Table) if table.parent_select is select)
    return {t.alias_or_name.lower(): real for t in own if (real := database.tables.get(t.name.lower()))}


def _joined_on(select: exp.Select, name: str) -> bool:
    """Whether an inner join makes the columns of this name equal, so that either will do."""
    joins = select.args.get("joins") or []
    tests = (test for join in joins for test in join.find_all(exp.EQ))
    inner = len(joins) == 1 and not joins[0].side
    return inner and any(test.this.name.lower() == test.expression.name.lower() == name.lower() for test in tests)


def _same_name(real: str, written: str) -> bool:
    """But for case, separators and a plural."""
    plain = ["".join(filter(str.isalnum, name.lower())).removesuffix("s") for name in (real, written)]
    return plain[0] == plain[1]


def _identifier(name: str, database: Database) -> exp.Identifier:
    return exp.to_identifier(name, quoted=database.quoted(name) != name)
