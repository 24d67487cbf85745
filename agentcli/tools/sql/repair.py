"""Takes a small model's SQL as a sketch, and lets code put right what code can know.

Such a model adds conditions that nobody asked for, misnames columns and joins on columns that do not exist.
"""

import re
from difflib import SequenceMatcher

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.evidence.figures import read_figures
from agentcli.periods import asked_periods
from agentcli.text.words import names, terms, words
from agentcli.tools.sql.database import Database
from agentcli.tools.sql.joins import Sketch
from agentcli.tools.sql.linking import Linked, name_terms

_SUPERLATIVE = re.compile(
    r"\b(?:\w{2,}est|most|least|top|first(?! name)|last(?! name)|m(?:ax|in)(?:imum)?|best|worst)\b", re.I
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten"
_MISSING = re.compile(r"\b(?:no|not|never|without|missing|empty|null|blank|unknown|known|any)\b|n't", re.IGNORECASE)


def repaired(sql: str, database: Database, linked: Linked, question: str) -> str:
    """The statement as it was if it cannot be improved. The guard still judges whatever comes out."""
    tree = _parsed(sql, database.dialect)
    if tree is None:
        return sql
    before = tree.copy()
    try:
        for select in reversed(list(tree.find_all(exp.Select))):
            _drop_unasked(select, linked, question)
        if isinstance(tree, exp.Select):
            _add_forgotten(tree, linked, question)
        for select in list(tree.find_all(exp.Select)):
            Sketch(select, database, linked, question).mend()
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


def _drop_unasked(select: exp.Select, linked: Linked, question: str) -> None:
    for key in ("where", "having"):
        if clause := select.args.get(key):
            parts = list(clause.this.flatten()) if isinstance(clause.this, exp.And) else [clause.this]
            kept = list(dict.fromkeys(part for part in parts if _is_asked(part, linked, question)))
            if len(kept) < len(parts):
                select.meta["trimmed"] = not kept
                select.set(key, type(clause)(this=exp.and_(*kept)) if kept else None)
    limit = select.args.get("limit")
    if limit and not _SUPERLATIVE.search(question) and not _number_is_asked(limit.expression.name, question):
        select.set("limit", None)


def _add_forgotten(select: exp.Select, linked: Linked, question: str) -> None:
    """A name or date that the question gives, and that one column holds, is a condition."""
    used = " ".join(literal.name.lower() for literal in select.find_all(exp.Literal))
    for (table, column), values in linked.columns.items():
        alone = all(sum(other.value == value for other in linked.values) == 1 for value in values)
        named = all(re.match(r"\d{4}-", value) or (value[0].isupper() and value in question[1:]) for value in values)
        unused = not any(value.lower() in used for value in values)
        compared = any(
            c.name.lower() == column.lower() and c.find_ancestor(exp.Where) for c in select.find_all(exp.Column)
        )
        if alone and named and unused and not compared and not _MISSING.search(question):
            select.where(exp.column(column, table=table).isin(*values), copy=False)
    if re.search(r"(?i)\b(?:distinct|different|unique)\b", question) and not select.find(exp.AggFunc, exp.Group):
        select.set("distinct", exp.Distinct())


def _is_asked(condition: exp.Expr, linked: Linked, question: str) -> bool:
    inner = condition.find(exp.Select)
    if inner is not None:
        negated = isinstance(condition, exp.Not)
        if inner.meta.get("trimmed") and isinstance(condition.this if negated else condition, exp.In):
            mentioned = any(set(name_terms(table.name)) & set(terms(question)) for table in inner.find_all(exp.Table))
            select = condition.find_ancestor(exp.Select)
            outer = (
                {table.name.lower() for table in select.find_all(exp.Table) if table.parent_select is select}
                if select
                else set()
            )
            return mentioned and not {table.name.lower() for table in inner.find_all(exp.Table)} <= outer
        return not negated or bool(
            _MISSING.search(question) or re.search(r"(?i)\b(?:except|other|neither)\b", question)
        )
    if condition.find(exp.Null):
        return bool(_MISSING.search(question))
    if not condition.find(exp.Column, exp.Star):
        return False
    literals = list(condition.find_all(exp.Literal))
    columns = {term for column in condition.find_all(exp.Column) for term in name_terms(column.name)}
    return not literals or any(_is_grounded(literal, columns, linked, question) for literal in literals)


def _is_grounded(literal: exp.Literal, columns: set[str], linked: Linked, question: str) -> bool:
    text, spoken = literal.name.strip("%"), words(question)
    if re.match(r"\d{4}\b|%[Ymd]", literal.name) and (asked_periods(question) or re.search(r"\d{4}", question)):
        return True
    if re.fullmatch(r"[\d.]+", text):
        flag = text in ("0", "1") and (columns - {"id"}) & set(terms(question)) and not read_figures(question)
        counted = (
            text in ("0", "1")
            and literal.find_ancestor(exp.Having)
            and re.search(r"(?i)multiple|several|\bno\b|\bany\b", question)
        )
        return _number_is_asked(text, question) or bool(flag or counted)
    if set(terms(text)) & set(terms(question)) or any(
        str(value.value).lower() == text.lower() for value in linked.values
    ):
        return True
    # It may be the database's spelling of a word in the question: 'F' for female, 'France' for French.
    stored = " ".join(str(value.value) for value in linked.values).lower()
    unexplained = [name for name in names(question) if name.lower() not in stored]
    initial = len(text) <= 3 and any(word[0] == text[:1].lower() for word in spoken if terms(word))
    return bool(unexplained) or (initial and text.isupper())


def _number_is_asked(text: str, question: str) -> bool:
    given = {figure.size for figure in read_figures(question, everything=True)}
    given |= {float(number) for number, word in enumerate(_NUMBER_WORDS.split()) if word in words(question)}
    return bool(re.fullmatch(r"\d+(\.\d+)?", text)) and any(float(text) in (size, size / 100) for size in given)


def _use_stored_spellings(tree: exp.Query, linked: Linked) -> None:
    for literal in tree.find_all(exp.Literal):
        if literal.is_string and isinstance(literal.parent, exp.EQ | exp.NEQ | exp.In):
            stored = [str(value.value) for value in linked.values]
            likeness = {text: SequenceMatcher(None, text.lower(), literal.name.lower()).ratio() for text in stored}
            best = max(likeness, key=likeness.__getitem__, default=None)
            if (
                best
                and literal.name not in stored
                and ((likeness[best] > 0.85 and not re.search(r"\d", best)) or best[4:] == literal.name[4:] != "")
            ):
                literal.set("this", best)
