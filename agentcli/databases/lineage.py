"""Traces each column of a result to the stored columns and the arithmetic that its values come from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentcli.databases.guard import tables_read
from agentcli.databases.schema import TableSchema

_EXACT_IN_DECIMALS = (exp.Add, exp.Sub, exp.Mul, exp.Mod, exp.Sum)
_APPROXIMATE = (
    exp.Div, exp.Avg, exp.Median, exp.PercentileCont, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance,
    exp.VariancePop, exp.Corr, exp.Sqrt, exp.Pow, exp.Exp, exp.Ln, exp.Log,
)  # fmt: skip
_CHOOSES_ROWS = (exp.Predicate, exp.Where, exp.Having, exp.Group, exp.Order, exp.From, exp.Join, exp.With)


@dataclass(frozen=True)
class Origin:
    columns: frozenset[str] = frozenset()
    """The names that it reads, in lower case."""
    is_computed: bool = False
    is_approximate: bool = False
    """Computed in a way that even a decimal type must round, such as a division."""


def origins(query: exp.Query, names: Sequence[str], tables: Mapping[str, TableSchema], dialect: str) -> list[Origin]:
    """One for each of the result's `names`. An alias is followed by its name alone, through subqueries and views."""
    defined: dict[str, list[exp.Expr]] = {}
    for name, expression in _definitions(query, dict(tables), dialect):
        defined.setdefault(name.lower(), []).append(expression)

    return [_origin(_expressions_at(query, place, names), defined) for place in range(len(names))]


def _branches(query: exp.Expr) -> list[exp.Select]:
    found = query.walk(prune=lambda node: isinstance(node, exp.Select | exp.With))
    return [node for node in found if isinstance(node, exp.Select)]


def _expressions_at(query: exp.Expr, place: int, names: Sequence[str]) -> list[exp.Expr]:
    """What gives that column, in each branch of a UNION."""
    found: list[exp.Expr] = []
    for branch in _branches(query):
        selected = branch.selects
        stars = [at for at, item in enumerate(selected) if item.is_star] or [len(selected)]
        from_end = len(names) - place
        if place < stars[0]:
            found.append(selected[place].unalias())
        elif from_end < len(selected) - stars[-1]:
            found.append(selected[-from_end].unalias())
        else:
            found += _behind_star(branch, names[place])
    return found


def _behind_star(branch: exp.Select, name: str) -> list[exp.Expr]:
    """An engine names a subquery's formula as it likes, so any formula with no alias may be the one."""
    inner = (item for select in branch.find_all(exp.Select) if select is not branch for item in select.selects)
    unnamed = [item for item in inner if not item.output_name and (not name.isidentifier() or name == item.key)]
    return [exp.column(name, quoted=True), *unnamed]


def _definitions(query: exp.Query, tables: dict[str, TableSchema], dialect: str) -> Iterator[tuple[str, exp.Expr]]:
    """Each name that a subquery or a view gives to an expression. A view is taken out of `tables` once it is read."""
    for inner in query.find_all(exp.CTE, exp.Subquery):
        branches = _branches(inner.this)
        names = inner.alias_column_names or ([item.output_name for item in branches[0].selects] if branches else [])
        yield from _named(inner.this, names)
        yield from ((item.alias, item.this) for branch in branches for item in branch.selects if item.alias)

    for name in tables_read(query):
        view = tables.pop(name, None) or tables.pop(name.rpartition(".")[2], None)
        if view and (body := _parsed(view.definition, dialect)):
            yield from _named(body, [column.name for column in view.columns])
            yield from _definitions(body, tables, dialect)


def _named(query: exp.Expr, names: Sequence[str]) -> Iterator[tuple[str, exp.Expr]]:
    for place, name in enumerate(names):
        yield from ((name, expression) for expression in _expressions_at(query, place, names))


def _parsed(definition: str, dialect: str) -> exp.Query | None:
    try:
        return sqlglot.parse_one(definition, read=dialect).find(exp.Query) if definition else None
    except (SqlglotError, RecursionError):
        return None


def _origin(expressions: list[exp.Expr], defined: Mapping[str, list[exp.Expr]]) -> Origin:
    columns: set[str] = set()
    is_computed = is_approximate = False
    while expressions:
        for node in expressions.pop().walk(prune=lambda node: isinstance(node, _CHOOSES_ROWS)):
            is_total = isinstance(node, exp.Anonymous) and node.name.lower() == "total"  # SQLite's other sum
            is_approximate |= isinstance(node, _APPROXIMATE)
            is_computed |= is_approximate or is_total or isinstance(node, _EXACT_IN_DECIMALS)
            if isinstance(node, exp.Column) and (name := node.name.lower()) not in columns:
                columns.add(name)
                expressions += defined.get(name, [])
    return Origin(frozenset(columns), is_computed, is_approximate)
