"""Says what the schema has where a failed query went wrong. Shown only the error, a small model repeats itself."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.database import Database
from agentcli.databases.linking import join_path
from agentcli.databases.schema import TableSchema

_MOST_COLUMNS = 20


def advice_on(sql: str, database: Database) -> str:
    """The real columns in place of invented ones, and the keys in place of an invented join; or nothing."""
    try:
        tree = sqlglot.parse_one(sql, read=database.dialect)
    except (SqlglotError, RecursionError):
        return ""
    named = ((table.alias_or_name, database.tables.get(table.name.lower())) for table in tree.find_all(exp.Table))
    sources = {alias.lower(): table for alias, table in named if table}
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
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
