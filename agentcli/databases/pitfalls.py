"""Finds what may be wrong with a query that ran without complaint."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlglot import exp

from agentcli.databases.database import Database, QueryResult
from agentcli.databases.describing import literal
from agentcli.databases.guard import result_aliases
from agentcli.databases.linking import name_terms
from agentcli.databases.schema import TableSchema
from agentcli.text.sentences import listed
from agentcli.text.words import terms

_ORDERING = (exp.Ordered, exp.Max, exp.Min, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div)
# "Total wins" asks for Wins, and not for a column named Total.
_AGGREGATE_TERMS = set(terms("total number count sum average"))
_LEADING_NUMBER = re.compile(r"\W{0,2}(\d[\d,]*(?:\.\d+)?)")
_PLAIN_NUMBER = re.compile(r"\s*[-+]?\d+(?:\.\d+)?\s*")


def text_taken_for_numbers(result: QueryResult, database: Database) -> list[str]:
    """By letters, '9 km' is more than '10 km'. SQLite and MySQL also add '1,200 kg' as 1."""
    problems = []
    for column in result.tree.find_all(exp.Column):
        is_added = isinstance(column.parent, _ARITHMETIC)
        if not is_added and not isinstance(column.parent, _ORDERING):
            continue
        texts = [value for value in _stored(column, result, database) if isinstance(value, str)]
        if is_added and (odd := [text for text in texts if not _PLAIN_NUMBER.fullmatch(text)]):
            problems.append(f"{column.name} holds text such as {literal(odd[0])}, and was computed with as a number.")
        elif not is_added and (misplaced := _sorted_out_of_place(texts)):
            problems.append(f"{column.name} holds text such as {literal(misplaced)}, so it was compared by letters.")
    return list(dict.fromkeys(problems))


def columns_passed_over(result: QueryResult, database: Database, question: str) -> list[str]:
    """The columns of numbers that the question names, where the query gives one that the question does not."""
    asked = set(terms(question)) - _AGGREGATE_TERMS
    used = {column.name.lower() for column in result.tree.find_all(exp.Column)}
    given = {column.name.lower() for item in result.tree.selects for column in item.find_all(exp.Column)}
    problems = []
    for _, table in database.tables_in(result.tree):
        keys = {*table.key, *(link.column for link in table.links)}
        amounts = {c.name: set(name_terms(c.name)) for c in table.columns if c.is_number and c.name not in keys}
        named = [name for name, own in amounts.items() if own and own <= asked and name.lower() not in used]
        unasked = [name for name, own in amounts.items() if name.lower() in given and not own & asked]
        if named and unasked:
            problems.append(f"The question names {listed(named)}, but the query gives {listed(unasked)}.")
    return list(dict.fromkeys(problems))


def rows_repeated(result: QueryResult, database: Database) -> list[str]:
    """Joins that give a total nothing but more rows, so that it counts each value once for each of them."""
    problems = []
    for select in dict.fromkeys(total.parent_select for total in result.tree.find_all(exp.Sum, exp.Avg)):
        if select is None or not select.args.get("joins"):
            continue
        tables = database.sources_of(select)
        used = _aliases_of(
            [column for column in select.find_all(exp.Column) if not column.find_ancestor(exp.Join)], tables
        )
        pairs = [{column.table.lower() for column in test.find_all(exp.Column)} for test in select.find_all(exp.EQ)]
        pairs = [pair for pair in pairs if len(pair) == 2 and pair <= set(tables)]
        # An unused table at the end of a chain of joins is taken off, until only those that link used ones are left.
        while ends := [alias for alias in tables if alias not in used and sum(alias in pair for pair in pairs) == 1]:
            (pair,) = (pair for pair in pairs if ends[0] in pair)
            pairs.remove(pair)
            end, other = tables[ends[0]], tables[min(pair - {ends[0]})]
            if _may_have_many(end, other):
                problems.append(f"The join to {end.name} counts a row of {other.name} once for each of its matches.")
    return list(dict.fromkeys(problems))


def rows_listed_again(result: QueryResult, database: Database) -> list[str]:
    """A list of one table's rows, some of which a join has made into several."""
    select = result.tree
    has_repeats = len(set(map(repr, result.rows))) < len(result.rows)
    if not isinstance(select, exp.Select) or select.args.get("group") or not has_repeats:
        return []

    tables = database.sources_of(select)
    shown = _aliases_of([column for item in select.selects for column in item.find_all(exp.Column)], tables)
    if len(shown) != 1:
        return []

    listed_table = tables[shown.pop()]
    repeating = [
        table for table in tables.values() if table is not listed_table and _may_have_many(table, listed_table)
    ]
    return [
        f"The join to {table.name} lists a row of {listed_table.name} once for each of its matches."
        for table in repeating[:1]
    ]


def _aliases_of(columns: Sequence[exp.Column], tables: dict[str, TableSchema]) -> set[str]:
    return {
        alias
        for column in columns
        for alias, table in tables.items()
        if column.table.lower() in ("", alias) and table.column(column.name)
    }


def _may_have_many(table: TableSchema, other: TableSchema) -> bool:
    return any(link.table.lower() == other.name.lower() and [link.column] != table.key for link in table.links)


def _stored(column: exp.Column, result: QueryResult, database: Database) -> list[Any]:
    """Sample values of a column that the database keeps as text. Dates and decimals also come back as text."""
    if not column.table and column.name.lower() in result_aliases(result.tree):
        return []
    for alias, table in database.tables_in(result.tree):
        if column.table.lower() in ("", alias) and (real := table.column(column.name)):
            is_text = not real.type or any(mark in real.type.lower() for mark in ("char", "text", "clob"))
            return database.values(table).get(real.name, []) if is_text else []
    return []


def _sorted_out_of_place(texts: Sequence[str]) -> str:
    """Of texts that mostly start with a number, one that comes after a greater one. ISO dates never do."""
    numbered = [(text, float(n[1].replace(",", ""))) for text in sorted(texts) if (n := _LEADING_NUMBER.match(text))]
    if 2 * len(numbered) <= len(texts):
        return ""
    return next((text for (_, before), (text, own) in pairwise(numbered) if own < before), "")
