"""Finds the real columns that one SELECT of a sketch means, and joins their tables along the foreign keys."""

from difflib import SequenceMatcher

from sqlglot import exp

from agentcli.databases.database import Database
from agentcli.databases.linking import Linked, join_path, name_terms
from agentcli.databases.schema import TableSchema
from agentcli.text.words import terms

_RECOGNISABLE = 0.62


class Sketch:
    def __init__(self, select: exp.Select, database: Database, linked: Linked, question: str) -> None:
        self.select, self.database, self.linked = select, database, linked
        self.asked = set(terms(question))
        self.joins: list[exp.Join] = select.args.get("joins") or []
        start = select.args.get("from_")
        self.sources: list[exp.Expr] = [start.this, *(join.this for join in self.joins)] if start else []

    def mend(self) -> None:
        named = [self._table(source) for source in self.sources]
        tables = [table for table in named if table]
        # Subqueries in FROM, self-joins and outer joins are deliberate, and beyond what is rebuilt here.
        if not tables or len({table.name for table in tables}) < len(named) or any(join.side for join in self.joins):
            return
        aliases = {source.alias_or_name.lower(): table for source, table in zip(self.sources, tables, strict=True)}
        outputs = {item.alias.lower() for item in self.select.expressions if item.alias}
        columns = [
            column
            for column in self.select.find_all(exp.Column)
            if column.parent_select is self.select and not self._in_join(column) and not self._is_outer(column, aliases)
            and not (column.name.lower() in outputs and not column.table and not column.find_ancestor(exp.Alias))
        ]  # fmt: skip
        homes = [self._home(column, aliases, tables) for column in columns]
        if None in homes:
            return
        resolved = [(column, home) for column, home in zip(columns, homes, strict=True) if home]
        for column, (table, _) in list(resolved):
            if table not in tables and self._as_absence(column, tables[0], table):
                resolved = [item for item in resolved if item[0] is not column]
        used = [table for _, (table, _) in resolved]
        needed = [table for table in tables if table in used or self._is_mentioned(table) or len(tables) == 1]
        needed += [table for table in used if table not in needed]
        needed += self._counted(needed)
        joined = self._join(list({table.name: table for table in needed or tables}.values()))
        for column, (table, name) in resolved if joined else ():
            column.set("this", exp.Star() if name == "*" else self._identifier(name))
            column.set("table", self._identifier(table.name.rpartition(".")[2]) if joined > 1 else None)

    def exclude_related(self) -> None:
        """For "owners who have no pet", where the sketch has lost the "no" and lists them all."""
        main = self._table(self.sources[0]) if len(self.sources) == 1 else None
        others = [table for table in self.linked.tables if table is not main and self._is_mentioned(table)]
        if main and others and (absent := self._absent(main, others[0])):
            self.select.where(absent, copy=False)

    def _table(self, source: exp.Expr) -> TableSchema | None:
        if not isinstance(source, exp.Table) or self.select.root().find(exp.With):
            return None
        name = ".".join(part.name for part in source.parts).lower()
        alike = (table for table in self.database.tables.values() if name_terms(table.name) == name_terms(name))
        return self.database.tables.get(name) or next(alike, None)

    def _in_join(self, column: exp.Column) -> bool:
        return column.find_ancestor(exp.Join, exp.Select) is not self.select

    def _is_outer(self, column: exp.Column, aliases: dict[str, TableSchema]) -> bool:
        outer = self.select.parent_select
        around = (
            {t.alias_or_name.lower() for t in outer.find_all(exp.Table) if t.parent_select is outer} if outer else set()
        )
        return column.table.lower() in around - set(aliases)

    def _is_mentioned(self, table: TableSchema) -> bool:
        own = set(name_terms(table.name))
        return bool(own & self.asked) and len(own - self.asked) <= 1

    def _home(
        self, column: exp.Column, aliases: dict[str, TableSchema], tables: list[TableSchema]
    ) -> tuple[TableSchema, str] | None:
        """The column's table and real name: the same name if any table has it, else the most alike."""
        said = aliases.get(column.table.lower()) or self.database.tables.get(column.table.lower())
        if column.is_star:
            return (said, "*") if said else None
        candidates = list({t.name: t for t in (*[said] * bool(said), *tables, *self.linked.tables) if t}.values())
        compared = column.parent.expression if isinstance(column.parent, exp.EQ) and column.arg_key == "this" else None
        holders = [
            v for v in self.linked.values if compared is not None and str(v.value).lower() == compared.name.lower()
        ]
        if holders and not any(value.column.lower() == column.name.lower() for value in holders):
            return self.database.tables[holders[0].table.lower()], holders[0].column  # the value is in another column
        best: tuple[float, tuple[TableSchema, str] | None] = (_RECOGNISABLE, None)
        for rank, table in enumerate(candidates):
            for real in table.columns:
                score = _likeness(column.name, real.name, table.name) - 0.02 * rank
                best = (score, (table, real.name)) if score > best[0] else best
        return best[1]

    def _as_absence(self, column: exp.Column, main: TableSchema, other: TableSchema) -> bool:
        """`pet_id IS NULL`, on a table without that column, means the rows that have no pet."""
        test = column.parent
        absent = self._absent(main, other)
        if not isinstance(test, exp.Is) or isinstance(test.parent, exp.Not) or absent is None:
            return False
        test.replace(absent)
        return True

    def _absent(self, main: TableSchema, other: TableSchema) -> exp.Expr | None:
        """The condition that a row of `main` has nothing that leads to `other`."""
        path = join_path(self.database, {main.name.lower()}, other.name.lower())
        if not path:
            return None
        name, _, key = path[0]
        target = exp.Column(this=self._identifier(key.target))
        # One NULL in the list would make NOT IN true for no row at all.
        related = (
            exp.select(target).from_(self._source(self.database.tables[name])).where(exp.not_(target.is_(exp.null())))
        )
        return exp.not_(exp.Column(this=self._identifier(key.column)).isin(query=related))

    def _counted(self, needed: list[TableSchema]) -> list[TableSchema]:
        """Counting by a table's own name or key gives all ones: what is counted is a related table's rows."""
        group = self.select.args.get("group")
        if not group or len(needed) != 1 or not self.select.find(exp.Count) or not self._is_mentioned(needed[0]):
            return []
        others = [table for table in self.linked.tables if table is not needed[0] and self._is_mentioned(table)]
        return [table for table in others if join_path(self.database, {needed[0].name.lower()}, table.name.lower())][:1]

    def _join(self, tables: list[TableSchema]) -> int:
        """Rewrites FROM, and gives its number of tables; or leaves it and gives 0 if no keys connect them."""
        present, joins = {tables[0].name.lower()}, []
        for table in tables[1:]:
            path = join_path(self.database, present, table.name.lower())
            if not path and table.name.lower() not in present:
                return 0
            for name, neighbour, key in path:
                new, old = self.database.tables[name], self.database.tables[neighbour]
                left, right = self._column(old, key.column), self._column(new, key.target)
                keys = sum(k.table.lower() == b.name.lower() for a, b in ((old, new), (new, old)) for k in a.links)
                written = [j.args["on"] for j in self.joins if j.args.get("on") and keys > 1]
                if written and all(
                    c.name.lower() in {k.name.lower() for k in (*old.columns, *new.columns)}
                    for c in written[0].find_all(exp.Column)
                ):
                    return 0  # two keys link them, and the model has chosen one
                joins.append(exp.Join(this=self._source(new), on=left.eq(right)))
                present.add(name)
        self.select.set("from_", exp.From(this=self._source(tables[0])))
        self.select.set("joins", joins or None)
        return len(present)

    def _identifier(self, name: str) -> exp.Identifier:
        return exp.to_identifier(name, quoted=self.database.quoted(name) != name)

    def _column(self, table: TableSchema, name: str) -> exp.Column:
        return exp.Column(this=self._identifier(name), table=self._identifier(table.name.rpartition(".")[2]))

    def _source(self, table: TableSchema) -> exp.Table:
        return exp.to_table(self.database.quoted(table.name, dotted=True), dialect=self.database.dialect)


def _likeness(written: str, real: str, table: str) -> float:
    if written.lower() == real.lower():
        return 2.0
    mine, theirs, owner = set(name_terms(written)), set(name_terms(real)), set(name_terms(table))
    if mine and mine - owner == theirs - owner:
        return 1.0
    shared = len(mine & theirs) / max(len(mine - owner | theirs), 1)
    return max(0.3 + 0.7 * shared if shared else 0, SequenceMatcher(None, written.lower(), real.lower()).ratio() * 0.9)
