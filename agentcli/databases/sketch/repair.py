"""Takes a small model's SQL as a sketch, and lets code put right what code can know.

Such a model adds conditions that nobody asked for, misnames columns and joins on columns that do not exist.
"""

import re
from difflib import SequenceMatcher

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.database import Database
from agentcli.databases.linking import Linked
from agentcli.databases.sketch.conditions import NEGATION, Conditions
from agentcli.databases.sketch.dates import hold_to_period
from agentcli.databases.sketch.joins import Sketch


def repaired(sql: str, database: Database, linked: Linked, question: str) -> str:
    """The statement as it was if it cannot be improved. The guard still judges whatever comes out."""
    tree = _parsed(sql, database.dialect)
    if tree is None:
        return sql
    before, conditions = tree.copy(), Conditions(database, linked, question)
    try:
        for select in reversed(list(tree.find_all(exp.Select))):
            conditions.drop_unasked(select)
        if isinstance(tree, exp.Select):
            conditions.add_forgotten(tree)
            hold_to_period(tree, database, linked, question)
        for select in list(tree.find_all(exp.Select)):
            Sketch(select, database, linked, question).mend()
        negations = (exp.Not, exp.NEQ, exp.Null, exp.Except, exp.Having, exp.Where)
        if isinstance(tree, exp.Select) and NEGATION.search(question) and not tree.find(*negations):
            Sketch(tree, database, linked, question).exclude_related()
        _use_stored_spellings(tree, linked)
    except (SqlglotError, KeyError):
        return sql
    return sql if tree == before and tree == _parsed(sql, database.dialect, whole=True) else tree.sql(database.dialect)


def _parsed(sql: str, dialect: str, whole: bool = False) -> exp.Query | None:
    """The first statement. One that ran on until it was cut off loses its last conditions until it parses."""
    text = sql if whole else re.sub(r";\s.*", "", sql, flags=re.DOTALL)
    cuts = [] if whole else [found.start() for found in re.finditer(r" (?:AND|WHERE|OR|GROUP BY|HAVING) ", text)]
    for end in (len(text), *reversed(cuts[:8])):
        try:
            tree = sqlglot.parse_one(text[:end], read=dialect)
        except (SqlglotError, RecursionError):
            if text.rstrip().endswith(";"):
                return None
            continue
        return tree if isinstance(tree, exp.Query) else None
    return None


def _use_stored_spellings(tree: exp.Query, linked: Linked) -> None:
    for literal in tree.find_all(exp.Literal):
        if re.fullmatch(r"0\d+", literal.name) and isinstance(literal.parent, exp.EQ | exp.NEQ | exp.In):
            literal.set("is_string", True)  # only an identifier is written with leading zeros
        elif literal.is_string and isinstance(literal.parent, exp.EQ | exp.NEQ | exp.In):
            stored = [str(value.value) for value in linked.values]
            likeness = {text: SequenceMatcher(None, text.lower(), literal.name.lower()).ratio() for text in stored}
            best = max(likeness, key=likeness.__getitem__, default=None)
            if (
                best
                and literal.name not in stored
                and ((likeness[best] > 0.85 and not re.search(r"\d", best)) or best[4:] == literal.name[4:] != "")
            ):
                literal.set("this", best)
