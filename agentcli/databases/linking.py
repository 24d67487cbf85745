"""Links a question to a database: the tables it is about, and the stored values that it names."""

import re
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from agentcli.databases.database import Database
from agentcli.databases.schema import Link, TableSchema
from agentcli.periods import Period, asked_periods
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import is_unspaced, split_identifier, terms, words

_SAMPLED_TABLES = 16
_MOST_JOINS = 3
ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


@dataclass(frozen=True)
class Value:
    table: str
    column: str
    value: str


@dataclass(frozen=True)
class Linked:
    tables: list[TableSchema]
    values: list[Value]
    held: frozenset[str]
    """The question's terms that stand in those tables' names, columns and values."""
    needed: list[TableSchema]
    """The fewest of the tables that hold those terms, and those that join them."""


def name_terms(name: str) -> list[str]:
    return terms(split_identifier(name))


def link(database: Database, question: str, most: int) -> Linked:
    asked = set(terms(question))
    asked |= {term for pair in pairwise(words(question)) for term in terms("".join(pair))}
    tables = list(database.tables.values())
    titles = [_named(table.name, asked) for table in tables]
    columns = [{term for column in table.columns for term in name_terms(column.name)} for table in tables]
    scores = WordIndex(map(sorted, columns)).scores(asked)
    for number, table in enumerate(tables):
        scores[number] += 6 * (len(titles[number]) / max(len(name_terms(table.name)), 1)) ** 2

    order = sorted(range(len(tables)), key=lambda number: -scores[number])
    values = {number: _named_values(database, tables[number], question) for number in order[:_SAMPLED_TABLES]}
    order.sort(key=lambda number: -scores[number] - (3 if values.get(number) else 0))

    chosen: list[int] = []
    needed: list[TableSchema] = []
    known: set[str] = set()
    for number in order:
        stored = {term for value in values.get(number, ()) for term in terms(value.value)}
        own = (titles[number] | columns[number] | stored) & asked
        wanted = own or len(tables) <= most
        if len(chosen) < most and (wanted or not scores[order[0]]):
            chosen.append(number)
            if own - known or _is_named_alone(tables[number], asked):
                needed.append(tables[number])
            known |= own

    found = _with_joins(database, [tables[number] for number in chosen or order[:most]])
    named = [value for number in chosen for value in values.get(number, ())]
    return Linked(found, named[:12], frozenset(known), _with_joins(database, needed))


def _with_joins(database: Database, tables: list[TableSchema]) -> list[TableSchema]:
    found = list(tables)
    for table in tables[1:4]:
        path = join_path(database, {tables[0].name.lower()}, table.name.lower())
        found += [database.tables[name] for name, _, _ in path if database.tables[name] not in found]
    return found


def _is_named_alone(table: TableSchema, asked: set[str]) -> bool:
    """`singer` is named by "singers"; `singer_in_concert` only happens to be."""
    own = name_terms(table.name)
    return len(own) == 1 and own[0] in asked


def _named(table: str, asked: set[str]) -> set[str]:
    """The question's terms that name the table, whole or by their first letters."""
    own = name_terms(table)
    return {word for word in asked for term in own if word == term or (len(word) > 3 and term.startswith(word))}


def join_path(database: Database, present: set[str], goal: str) -> list[tuple[str, str, Link]]:
    """The shortest chain of foreign keys to `goal`: each step's new table, the table it joins, and the key."""
    queue: deque[tuple[str, list[tuple[str, str, Link]]]] = deque((name, []) for name in sorted(present))
    seen = set(present)
    while queue:
        name, path = queue.popleft()
        if name == goal:
            return path
        if len(path) == _MOST_JOINS:
            continue
        for other, table in database.tables.items():
            forward = [key for key in database.tables[name].links if key.table.lower() == other]
            backward = [Link(key.target, table.name, key.column) for key in table.links if key.table.lower() == name]
            if other not in seen and (forward or backward):
                seen.add(other)
                queue.append((other, [*path, (other, name, (forward or backward)[0])]))
    return []


def _named_values(database: Database, table: TableSchema, question: str) -> list[Value]:
    """Without those that are only a part of another."""
    days = [period for period in asked_periods(question) if period.day]
    said = _stems(question)
    found = [
        Value(table.name, column, value)
        for column, values in database.values(table).items()
        for value in values
        if isinstance(value, str) and _is_named(value, question, said, days)
    ]
    texts = {value.value.lower() for value in found}
    return [v for v in found if not any(v.value.lower() in other for other in texts - {v.value.lower()})]


def _is_named(value: str, question: str, said: str, days: list[Period]) -> bool:
    if date := ISO_DATE.match(value):
        return any(_is_day(day, *map(int, date.groups())) for day in days)
    if not terms(value) or value.replace(".", "").isdigit() or _stems(value) not in said:
        return False

    # A code such as CAN or A is also a word, so it must be written as it is stored, and not open the question.
    is_code = (len(value) < 3 and not is_unspaced(value)) or (len(value) == 3 and value.isupper())
    return not is_code or bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", question[1:]))


def _stems(text: str) -> str:
    """Every word, each as search spells it, between spaces."""
    return f" {' '.join(term for word in words(text) for term in terms(word) or [word])} "


def _is_day(period: Period, year: int, month: int, day: int) -> bool:
    return (period.year or year, period.month, period.day) == (year, month, day)
