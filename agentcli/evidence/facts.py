"""The numbers in one piece of evidence, each with all that the piece says of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from agentcli.evidence.amounts import Amount, dated, read_amounts, short_sentences
from agentcli.evidence.claims import words_of
from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.model import Cell, Evidence
from agentcli.evidence.receipts import Source
from agentcli.evidence.units import unit_after
from agentcli.evidence.vocabulary import CHANGE, direction_of, polarity_of, strong, telling
from agentcli.periods import Period, without_periods
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import split_identifier

_QUOTE = 400


@dataclass(frozen=True, eq=False)
class Fact:
    amount: Amount
    evidence: Evidence = field(repr=False)
    line: str
    """Its sentence, its cell in words, or its working."""
    near: frozenset[str] = frozenset()
    """The words of its whole sentence, or of its row, group and column."""
    around: frozenset[str] = frozenset()
    """The words of its caption, its headings and the sentence before."""
    cell: Cell | None = None
    row: frozenset[str] = frozenset()
    """The words that it takes to name its row."""
    scales: frozenset[int] = frozenset()
    """Scales that it may be in without saying so."""
    operands: tuple["Fact", ...] = field(default=(), repr=False)
    assumed: tuple[str, ...] = ()
    """The numbers in its working that no source gives."""
    partial: bool = False
    """A step on the way to a calculation's result."""

    @property
    def figure(self) -> Figure:
        return self.amount.figure

    @property
    def value(self) -> float:
        return -self.figure.size if self.amount.sign < 0 else self.figure.size

    @property
    def period(self) -> Period | None:
        return self.amount.periods[0] if len(self.amount.periods) == 1 else None

    @property
    def computed(self) -> bool:
        return self.evidence.kind == "calculation"

    @property
    def table(self) -> object:
        """The same for the facts of one table, one query or one passage."""
        item = self.evidence
        return (item.doc, item.id, item.caption) if item.kind in ("rows", "cell") else id(item)

    @cached_property
    def leaves(self) -> tuple["Fact", ...]:
        """The stated facts that it comes down to."""
        below = tuple(dict.fromkeys(leaf for operand in self.operands for leaf in operand.leaves))
        return below if self.computed else (*below, self)

    @property
    def source(self) -> Source:
        mark = self.cell.amount if self.cell else self.figure.text
        return Source.of(self.evidence, quote_around(self.line, mark), (mark,))


def quote_around(line: str, mark: str) -> str:
    if len(line) > _QUOTE and line.find(mark) > _QUOTE // 2:
        line = "…" + line[line.find(mark) - _QUOTE // 2 :].partition(" ")[2]
    return shorten(line.strip(), _QUOTE)


@lru_cache(maxsize=4096)
def facts_in(item: Evidence, scales: frozenset[int]) -> tuple[Fact, ...]:
    """`scales` are those that its document says figures are in. Cached, as every step and draft is checked anew."""
    return tuple(_facts(item, scales))


def _facts(item: Evidence, scales: frozenset[int]) -> Iterator[Fact]:
    around = telling(without_periods(f"{item.caption} {item.section}"))
    in_cells = set()
    for cell in item.cells:
        for fact in _of_cell(cell, item, around, scales):
            in_cells.add(fact.figure.number)
            yield fact
    if item.kind == "cell":
        return
    values = {cell.value for cell in item.cells}
    before: frozenset[str] = frozenset()
    for _, line in short_sentences(item.text):
        readable = line.replace("_", " ") if item.kind in ("tool", "rows") else line
        near = telling(without_periods(readable))
        in_table = bool(item.cells) and ("\t" in line or item.kind == "rows")
        if in_table and not re.search(
            r"\d", "\t".join(part for part in line.split("\t") if part.strip() not in values)
        ):
            continue
        for amount in (*read_amounts(readable, item.decimal), *_years_as_counts(readable)):
            if not (in_table and amount.figure.number in in_cells):
                if "\t" in line:
                    amount = replace(amount, subject=near, periods=())
                yield Fact(amount, item, line, near, around | before, scales=scales)
        before = near


def _of_cell(cell: Cell, item: Evidence, around: frozenset[str], scales: frozenset[int]) -> Iterator[Fact]:
    from_query = item.kind == "rows"
    column = without_periods(split_identifier(cell.column) if from_query else cell.column)
    label, line = f"{cell.label} {column}", item.text if from_query else str(cell)
    periods = (cell.period,) if cell.period else ()
    if from_query and not periods and len(mentions := dated(item.text)) == 1:
        periods = (mentions[0].period,)
    row = words_of(re.sub(r"\([^()]*\)", " ", cell.row)) or words_of(cell.row)
    subject = words_of(cell.row) | telling(column)
    decimal = "." if from_query else cell.decimal or item.decimal
    figures = read_figures(cell.amount, everything=True, decimal=decimal) if cell.is_number or from_query else []
    amounts = [Amount(figure, sign=-figure.negative) for figure in figures] or read_amounts(cell.amount, decimal)
    noted = re.search(r"\((?:in )?([^()]+)\)", label)
    for amount in amounts:
        moved = CHANGE.search(label) and amount.role == "level"
        amount = replace(
            amount,
            subject=subject | amount.subject,
            clause=squeeze(label),
            periods=periods,
            unit=amount.unit or (unit_after(noted[1], 0) if noted and noted[1] != "m" else None),
            role="change" if moved else amount.role,
            direction=amount.direction or (direction_of(label) if moved and not amount.sign else 0),
            polarity=polarity_of(cell.row),
        )
        near = amount.subject | words_of(cell.group)
        yield Fact(amount, item, line, near, around, cell, row if strong(row) else row | words_of(cell.group), scales)


def _years_as_counts(line: str) -> Iterator[Amount]:
    """`2000 units` reads as a year, so it is kept for a claim that counts the same thing."""
    for found in re.finditer(r"(?<![\w.,])((?:19|20)\d\d) ([a-z]+s)\b", line):
        (figure,) = read_figures(found[1], everything=True)
        if not re.search(r"(?i)\b(?:in|the|for|fiscal|our|its|of|since|,) $", line[: found.start()][-9:]):
            yield Amount(replace(figure, start=found.start()), telling(found[2]), unit=unit_after(line, found.end(1)))
