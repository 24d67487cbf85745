"""Links a question to a database: the tables it is about, and the stored values that it names."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from agentcli.periods import Period, asked_periods
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import STOP_WORDS, split_identifier, terms, words
from agentcli.tools.sql.database import Database
from agentcli.tools.sql.schema import Link, TableSchema

_SAMPLED_TABLES = 16
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


@dataclass(frozen=True)
class Value:
    table: str
    column: str
    value: Any


@dataclass(frozen=True)
class Linked:
    tables: list[TableSchema]
    values: list[Value]
    coverage: float
    """The share of the question's words that the database accounts for."""


def name_terms(name: str) -> list[str]:
    return terms(split_identifier(name))


def link(database: Database, question: str, most: int) -> Linked:
    tables = list(database.tables.values())
    asked = set(terms(question))
    asked |= {term for pair in zip(words(question), words(question)[1:], strict=False) for term in terms("".join(pair))}
    columns = [[term for column in table.columns for term in name_terms(column.name)] for table in tables]
    scores = WordIndex(map(sorted, map(set, columns))).scores(asked)
    for number, table in enumerate(tables):
        own = set(name_terms(table.name))
        hits = {term for term in own if term in asked or any(len(word) > 3 and term.startswith(word) for word in asked)}
        scores[number] = scores.get(number, 0) + 6 * (len(hits) / max(len(own), 1)) ** 2
    order = sorted(range(len(tables)), key=lambda number: -scores[number])
    values = [
        value for number in order[:_SAMPLED_TABLES] for value in _named_values(database, tables[number], question)
    ]
    for number in order[:_SAMPLED_TABLES]:
        scores[number] += 3 * any(value.table == tables[number].name for value in values)
    order.sort(key=lambda number: -scores[number])
    chosen = [
        tables[number] for number in order[:most] if len(tables) <= most or scores[number] > 0 or not scores[order[0]]
    ]
    for table in chosen[1:4]:  # the tables that join the best ones belong in the prompt too
        chosen += [
            database.tables[name]
            for name, _, _ in join_path(database, {chosen[0].name.lower()}, table.name.lower())
            if database.tables[name] not in chosen
        ]
    known = {t for number in order[:most] for t in (*columns[number], *name_terms(tables[number].name))}
    known |= {term for value in values for term in terms(str(value.value))}
    plain = set(terms(re.sub(r"\d", " ", question)))
    values = [value for value in values if any(table.name == value.table for table in chosen)]
    return Linked(chosen, values[:12], len(plain & known) / max(len(plain), 1))


def join_path(database: Database, present: set[str], goal: str) -> list[tuple[str, str, Link]]:
    """The shortest chain of foreign keys to `goal`: each step's new table, the table it joins, and the key."""
    queue: deque[tuple[str, list[tuple[str, str, Link]]]] = deque((name, []) for name in sorted(present))
    seen = set(present)
    while queue:
        name, path = queue.popleft()
        if name == goal:
            return path
        for other, table in database.tables.items() if len(path) < 3 else ():
            forward = [key for key in database.tables[name].links if key.table.lower() == other]
            backward = [Link(key.target, table.name, key.column) for key in table.links if key.table.lower() == name]
            if other not in seen and (forward or backward):
                seen.add(other)
                queue.append((other, [*path, (other, name, (forward or backward)[0])]))
    return []


def _named_values(database: Database, table: TableSchema, question: str) -> list[Value]:
    spoken = words(question)
    said = f" {' '.join(spoken)} "
    singular = f" {' '.join(word.removesuffix('s') for word in spoken)} "
    days = [period for period in asked_periods(question) if period.day]
    found = []
    for column, values in database.values(table).items():
        for value in (value for value in values if isinstance(value, str)):
            parts = words(value)
            phrase = f" {' '.join(parts)} "
            if date := _ISO_DATE.match(value):
                if any(_is_day(day, *map(int, date.groups())) for day in days):
                    found.append(Value(table.name, column, value))
            elif parts and (phrase in said or phrase in singular) and not value.replace(".", "").isdigit():
                short = len(value) <= 3 and not re.search(rf"(?<!\w){re.escape(value)}(?!\w)", question[1:])
                if not (short and (value.isupper() or len(value) < 3)) and not set(parts) <= STOP_WORDS:
                    found.append(Value(table.name, column, value))
    whole = [str(value.value).lower() for value in found]
    return [
        v for v in found if not any(str(v.value).lower() in other and str(v.value).lower() != other for other in whole)
    ]


def _is_day(period: Period, year: int, month: int, day: int) -> bool:
    return (period.year or year, period.month, period.day) == (year, month, day)
