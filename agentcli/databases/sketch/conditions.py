"""Holds a sketch's conditions to the question: none that it does not give, and none of its names left out."""

import re
from functools import cached_property

from sqlglot import exp

from agentcli.databases.database import Database
from agentcli.databases.linking import Linked, name_terms
from agentcli.evidence.figures import SMALL_NUMBERS, has_quantity, read_figures
from agentcli.periods import asked_periods, without_periods
from agentcli.text.words import names, terms, words

NEGATION = re.compile(r"\b(?:no|never|without|neither|except|not(?! \w+ than))\b|n't", re.IGNORECASE)
_ABSENCE = re.compile(r"\b(?:missing|empty|null|blank|unknown|known|any|other|not)\b", re.IGNORECASE)
_SUPERLATIVE = re.compile(
    r"\b(?:\w{2,}est|most|least|top|(?:first|last)(?! name)|m(?:ax|in)(?:imum)?|best|worst)\b", re.I
)
_THE_ONE = re.compile(
    r"\b(?:the (?!(?:inter|requ|cont|for|harv)est\b)\w{3,}est|(?<!at )(?:most|least)|fewest)\b", re.IGNORECASE
)
_ALL_IN_ORDER = re.compile(
    r"\b(?:order(?:ed)? by|in (?:\w+ )?order|sort\w*|rank\w*|each|every|per|all|first|last|to the|\w+est to)\b",
    re.IGNORECASE,
)


def wanted_extreme(question: str) -> str:
    """The words by which the question asks for the top of a ranking, such as "the longest"; or nothing."""
    found = _THE_ONE.search(question)
    return found.group() if found and not _ALL_IN_ORDER.search(question) else ""


def conjuncts(clause: exp.Expr) -> list[exp.Expr]:
    """The conditions that a WHERE or HAVING clause joins with AND."""
    return list(clause.this.flatten()) if isinstance(clause.this, exp.And) else [clause.this]


class Conditions:
    def __init__(self, database: Database, linked: Linked, question: str) -> None:
        self.database, self.linked, self.question = database, linked, question
        self.asked = set(terms(question))
        self.negates = bool(NEGATION.search(question) or _ABSENCE.search(question))
        self.either_will_do = " or " in question and not re.search(r"\b(?:and|between|but)\b", question)

    def drop_unasked(self, select: exp.Select) -> None:
        for key in ("where", "having"):
            if clause := select.args.get(key):
                parts = conjuncts(clause)
                kept = list(dict.fromkeys(filter(self._is_asked, parts)))
                if len(kept) < len(parts):
                    select.meta["trimmed"] = not kept
                    select.set(key, type(clause)(this=exp.and_(*kept)) if kept else None)
                elif len(parts) == 2 and parts[0].this == parts[1].this and self.either_will_do:
                    clause.set("this", exp.or_(*parts))
        limit = select.args.get("limit")
        if limit and not _SUPERLATIVE.search(self.question) and not self._number_is_asked(limit.expression.name):
            select.set("limit", None)

    def add_forgotten(self, select: exp.Select) -> None:
        """A name or date that the question gives is a condition, on the likeliest of the columns that hold it."""
        used = " ".join(literal.name.lower() for literal in select.find_all(exp.Literal))
        compared = {column.name.lower() for column in select.find_all(exp.Column) if column.find_ancestor(exp.Where)}
        for (table, column), values in self.linked.columns.items():
            named = all(re.match(r"\d{4}-", value) or self._is_name(value) for value in values)
            unused = not any(value.lower() in used for value in values) and column.lower() not in compared
            is_date = bool(re.match(r"\d{4}-", values[0]))  # in two columns, a date could mean either
            doubtful = is_date and any(sum(other.value == v for other in self.linked.values) > 1 for v in values)
            if named and unused and not doubtful and not self.negates:
                used += " ".join(values).lower()
                select.where(exp.column(column, table=table).isin(*values), copy=False)
        just_one = wanted_extreme(self.question) and not has_quantity(self.question)
        if just_one and select.args.get("order") and not select.args.get("limit"):
            select.limit(1, copy=False)
        if re.search(r"(?i)\b(?:distinct|different|unique)\b", self.question) and not select.find(
            exp.AggFunc, exp.Group
        ):
            select.set("distinct", exp.Distinct())

    def _is_name(self, value: str) -> bool:
        """The question has it with its capital, or as an adjective: "Asian" for Asia."""
        adjective = re.search(rf"(?i)\b{re.escape(value)}(?:n|an|ian|ese)\b", self.question)
        return value[0].isupper() and (value in self.question[1:] or bool(adjective))

    def _is_asked(self, condition: exp.Expr) -> bool:
        inner, negated = condition.find(exp.Select), isinstance(condition, exp.Not)
        if inner is not None:
            if inner.meta.get("trimmed") and isinstance(condition.this if negated else condition, exp.In):
                select = condition.find_ancestor(exp.Select)
                outer = (
                    {t.name.lower() for t in select.find_all(exp.Table) if t.parent_select is select}
                    if select
                    else set()
                )
                others = [table.name for table in inner.find_all(exp.Table) if table.name.lower() not in outer]
                return any(set(name_terms(name)) & self.asked for name in others)
            return not negated or self.negates
        if condition.find(exp.Null):
            return self.negates
        columns = [column.name.lower() for column in condition.find_all(exp.Column)]
        literals = list(condition.find_all(exp.Literal))
        if not columns and not condition.find(exp.Star):
            return False
        return not literals or any(self._is_grounded(literal, columns) for literal in literals)

    def _is_grounded(self, literal: exp.Literal, columns: list[str]) -> bool:
        text, question = literal.name.strip("%"), self.question
        stored = {str(value) for column in columns for value in self._stored.get(column, ())}
        if re.match(r"\d{4}\b|%[Ymd]", literal.name) and (asked_periods(question) or re.search(r"\d{4}", question)):
            return True
        if re.fullmatch(r"[\d.]+", text):
            is_flag = stored <= {"0", "1"} and any(set(name_terms(column)) & self.asked for column in columns)
            counted = literal.find_ancestor(exp.Having) and re.search(
                r"(?i)multiple|several|once|\bno\b|\bany\b", question
            )
            return self._number_is_asked(text) or (text in ("0", "1") and bool(is_flag or counted))
        linked = " ".join(value.value for value in self.linked.values).lower()
        if set(terms(text)) & self.asked or any(value.value.lower() == text.lower() for value in self.linked.values):
            return True
        # It may be the database's spelling of a word in the question: 'F' for female, 'France' for French.
        unexplained = [name for name in names(without_periods(question)) if name.lower()[:4] not in linked]
        initial = len(text) <= 3 and any(word[0] == text[:1].lower() for word in words(question) if terms(word))
        is_flag = len(stored) <= 2 and any(set(name_terms(column)) & self.asked for column in columns)
        return bool(unexplained) or (text in stored and (is_flag or (initial and len(stored) <= 12)))

    def _number_is_asked(self, text: str) -> bool:
        given = {figure.size for figure in read_figures(self.question, everything=True)}
        given |= {float(n) for n, word in enumerate(SMALL_NUMBERS) if word in words(self.question)}
        return bool(re.fullmatch(r"\d+(\.\d+)?", text)) and any(float(text) in (size, size / 100) for size in given)

    @cached_property
    def _stored(self) -> dict[str, list[object]]:
        tables = reversed(self.linked.tables)
        return {name.lower(): values for table in tables for name, values in self.database.values(table).items()}
