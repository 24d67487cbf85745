"""Tells the names in double quotes from the texts.

SQLite takes a quoted name that it does not know for a text, and MySQL takes every one so: `sum("Net sales")` is then 0,
with no error. Both take backticks only for a name. People and models also write `city = "Oslo"`, which stays a text.
"""

from collections.abc import Collection, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.guard import MAX_CHARACTERS, result_aliases
from agentcli.databases.schema import TableSchema

_TAKE_NAMES = (
    exp.Select, exp.Alias, exp.Distinct, exp.Ordered, exp.Group, exp.Window, exp.Add, exp.Sub, exp.Mul, exp.Div,
)  # fmt: skip
_TAKE_A_NAME_FIRST = (exp.Predicate, exp.AggFunc, exp.Cast, exp.Round, exp.Abs)


def with_names_in_backticks(sql: str, tables: Mapping[str, TableSchema], dialect: str) -> str:
    """For a reader of this dialect. Only what it would mistake is changed."""
    if dialect not in ("sqlite", "mysql") or '"' not in sql or len(sql) > MAX_CHARACTERS:
        return sql
    try:
        tree = sqlglot.parse_one(sql, read="sqlite")
    except (SqlglotError, RecursionError, ValueError, IndexError, TypeError, AttributeError, KeyError):
        return sql  # the guard says what is wrong with it

    read = [tables[name] for table in tree.find_all(exp.Table) if (name := table.name.lower()) in tables]
    known = {column.name.lower() for table in read for column in table.columns} | result_aliases(tree)
    mistaken = [
        column.this
        for column in tree.find_all(exp.Column)
        if read and not column.table and "start" in column.this.meta and sql[column.this.meta["start"]] == '"'
        if (dialect == "mysql" or column.name.lower() not in known) and _is_name(column, known)
    ]
    for name in sorted(mistaken, key=lambda name: -name.meta["start"]):
        quoted = exp.to_identifier(name.name, quoted=True).sql("mysql")
        sql = sql[: name.meta["start"]] + quoted + sql[name.meta["end"] + 1 :]
    return sql


def _is_name(column: exp.Column, known: Collection[str]) -> bool:
    """Whether it stands where a text would make no sense, or else is spelled much like a column."""
    parent, is_first = column.parent, column.arg_key == "this"
    if isinstance(parent, exp.EQ | exp.NEQ | exp.In | exp.Like):
        other = parent.args.get("expression")
        is_turned_round = isinstance(other, exp.Column) and other.name.lower() in known  # "Oslo" = city
        return is_first and (column.name.lower() in known or not is_turned_round)
    if isinstance(parent, _TAKE_NAMES) or (is_first and isinstance(parent, _TAKE_A_NAME_FIRST)):
        return True
    if column.arg_key in ("true", "false", "default") and column.find_ancestor(exp.Sum, exp.Avg):
        return True
    return bool(letters_of(column.name)) and letters_of(column.name) in map(letters_of, known)


def letters_of(name: str) -> str:
    """Without case and separators."""
    return "".join(filter(str.isalnum, name.lower()))
