"""Writes the condition for a year, quarter or month. A small model copies a sample date instead."""

import re
from collections.abc import Callable, Iterator

from sqlglot import exp

from agentcli.databases.database import Database
from agentcli.databases.linking import ISO_DATE, Linked, name_terms
from agentcli.databases.sketch.conditions import conjuncts
from agentcli.periods import find_periods
from agentcli.text.words import terms

_LEADS_IN = re.compile(r"\b(in|during|for|before|after|since) (?:the )?$", re.IGNORECASE)
_NOT_PLAIN = re.compile(
    r"\b(?:fiscal|fy\d*|(?:or|and) (?:after|later|before|earlier)|onwards?|not in)\b", re.IGNORECASE
)


def hold_to_period(select: exp.Select, database: Database, linked: Linked, question: str) -> None:
    """Replaces the sketch's own conditions on dates, if the question gives one period and it is clear of what."""
    wanted = _tests(question)
    if not wanted or any(other is not select for other in select.find_all(exp.Select)):
        return
    dated = dict(_date_columns(database, linked))
    where = select.args.get("where")
    parts = conjuncts(where) if where else []
    on_dates = [
        p for p in parts if p.find(exp.Literal) and {c.name.lower() for c in p.find_all(exp.Column)} <= {*dated}
    ]
    compared = [column.name.lower() for part in on_dates for column in part.find_all(exp.Column)]
    used_elsewhere = any(re.match(r"\d{4}\b", literal.name) for literal in select.find_all(exp.Literal))
    candidates = compared or ([] if used_elsewhere else list(dated))
    if not candidates:
        return
    name = max(candidates, key=lambda column: len(set(name_terms(column)) & set(terms(question))))
    table, real = dated[name]
    tests = [test(exp.column(real, table=table)) for test in wanted]
    kept = [part for part in parts if not any(part is other for other in on_dates)]
    select.set("where", exp.Where(this=exp.and_(*kept, *tests)))


def _tests(question: str) -> list[Callable[[exp.Column], exp.Expr]]:
    mentions = find_periods(question)
    lead = _LEADS_IN.search(question[: mentions[0].start]) if len(mentions) == 1 else None
    if lead is None or mentions[0].period.day or _NOT_PLAIN.search(question):
        return []
    period, word = mentions[0].period.placed(), lead[1].lower()
    if not period.year:  # "in March" is the March of any year
        in_month = f"____-{period.month or 0:02}-%"
        within = period.month and word in ("in", "during", "for")
        return [lambda column: exp.cast(column, "CHAR(10)").like(in_month)] if within else []
    last = period.end if period.end is not None else period.year * 12 + 11
    length = period.months or (12 if period.end is None else 1)
    start, stop = (f"{month // 12}-{month % 12 + 1:02}-01" for month in (last + 1 - length, last + 1))
    tests: dict[str, list[Callable[[exp.Column], exp.Expr]]] = {
        "before": [lambda column: column < start],
        "after": [lambda column: column >= stop],
        "since": [lambda column: column >= start],
    }
    return tests.get(word, [lambda column: column >= start, lambda column: column < stop])


def _date_columns(database: Database, linked: Linked) -> Iterator[tuple[str, tuple[str, str]]]:
    for table in linked.tables:
        for column, values in database.values(table).items():
            if values and all(ISO_DATE.match(str(value)) for value in values):
                yield column.lower(), (table.name, column)
