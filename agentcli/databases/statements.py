"""Tells a SQL statement from a question that starts with the same word, such as "Grant totals by city"."""

import re

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.guard import MAX_CHARACTERS

_KEYWORD_TEXT = """select with from values insert replace merge update delete truncate pragma vacuum drop create alter
    export import lock rename set analyze use call prepare execute start flush kill comment refresh handler load copy
    explain attach detach commit rollback begin grant revoke reindex checkpoint install do pivot unpivot summarize"""
_KEYWORDS = frozenset(_KEYWORD_TEXT.split())
_CHANGES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Pragma, exp.Attach, exp.Set)
_COMMENT = re.compile(r"[\s(]*(?:--[^\n]*|/\*(?!M?!).*?(?:\*/|\Z))", re.DOTALL)
_FIRST_WORD = re.compile(r"[\s(]*(\w+|/\*)")


def bare_sql(text: str) -> str:
    """The statement without its Markdown fence, label or quotes."""
    fenced = re.search(r"```(?:[a-z]*sql[a-z]*\b|\w*\n)?(.*?)(?:```|\Z)", text, re.DOTALL | re.IGNORECASE)
    text = re.sub(r"(?i)^sql ?(?:query)?:", "", (fenced[1] if fenced else text).strip()).strip()
    is_quoted = len(text) > 2 and text[0] == text[-1] and text[0] in "\"`'" and text[0] not in text[1:-1]
    return text[1:-1] if is_quoted else text


def is_statement(text: str, dialect: str) -> bool:
    """A mistake either way is safe: the guard judges whatever is run, whoever wrote it."""
    start = 0
    while comment := _COMMENT.match(text, start):
        start = comment.end()
    first = _FIRST_WORD.match(text, start)
    if first is None or text.rstrip().endswith("?"):
        return False
    word = first[1]
    if word == "/*" or word.lower() not in _KEYWORDS:
        return word == "/*"
    if word.isupper() or ";" in text or len(text) > MAX_CHARACTERS:
        return True
    try:
        tree = sqlglot.parse_one(text, read=dialect)
    except (SqlglotError, RecursionError):
        return word.lower() in ("select", "with") and bool(set("*=(_").intersection(text))
    if isinstance(tree, exp.Query):  # "Select all customers" parses, but has columns and no table
        return bool(tree.find(exp.Table)) or not tree.find(exp.Column)
    return isinstance(tree, _CHANGES) and len(text.split()) > 2  # "Update me" parses too
