"""An answer as typed blocks of text, which the terminal and every writer set in their own way."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agentcli.evidence.model import Table
from agentcli.render.charts import Chart

SIGN = "⚠"


@dataclass(frozen=True)
class Span:
    text: str
    """Never markup. It may hold line breaks."""
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    doubted: bool = False
    found: bool = False
    """In a quotation, the figure or name that it is quoted for."""


@dataclass(frozen=True)
class Mark:
    """It follows a claim."""

    numbers: tuple[int, ...] = ()
    """Those of its footnote or its sources."""
    doubt: str = ""


Line = tuple[Span | Mark, ...]


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Heading:
    line: Line
    level: int


@dataclass(frozen=True)
class Item:
    blocks: tuple["Block", ...]
    number: int | None = None


@dataclass(frozen=True)
class Items:
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Quotation:
    blocks: tuple["Block", ...]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Rule:
    pass


@dataclass(frozen=True)
class AnswerTable:
    """A row is one claim, and its marks are in its first cell."""

    head: tuple[Line, ...]
    rows: tuple[tuple[Line, ...], ...]
    title: str = ""
    """The heading over it."""
    is_for_a_chart: bool = False
    charts: tuple[Chart, ...] = ()
    decimal: str = ""
    """The decimal mark that the check read the answer's numbers with, if it knew one."""

    @property
    def texts(self) -> Table:
        return Table(tuple(map(text_of, self.head)), tuple(tuple(map(text_of, row)) for row in self.rows))

    @property
    def marks(self) -> list[list[Mark]]:
        return [marks_in(row[0]) for row in self.rows]

    @property
    def doubts(self) -> list[str]:
        return ["; ".join(mark.doubt for mark in marks if mark.doubt) for marks in self.marks]


Block = Paragraph | Heading | Items | Quotation | Code | Rule | AnswerTable | Chart


def text_of(line: Line) -> str:
    return "".join(part.text for part in line if isinstance(part, Span))


def marks_in(line: Line) -> list[Mark]:
    return [part for part in line if isinstance(part, Mark)]


def tables_in(blocks: Iterable[Block]) -> Iterator[AnswerTable]:
    for block in blocks:
        if isinstance(block, AnswerTable):
            yield block
        elif isinstance(block, Quotation):
            yield from tables_in(block.blocks)
        elif isinstance(block, Items):
            yield from tables_in(inner for item in block.items for inner in item.blocks)


def is_right_to_left(text: str) -> bool:
    """By most of its letters. The first one would mislead where an Arabic sentence begins with a Latin name."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return kinds["R"] + kinds["AL"] > kinds["L"]
