"""A table's grid, whatever it was read from, and how its values are written."""

import re
from dataclasses import dataclass, field

from agentcli.documents.layout.rows import Span
from agentcli.documents.layout.superscripts import SUPERSCRIPTS

CURRENCIES = "$€£¥₹"
VALUE = re.compile(
    rf"[({CURRENCIES}+−–\- ]*(?:\d[\d,.'’]*(?:(?: \d{{3}})+(?:[,.]\d+)?)?|\.\d+) ?"
    rf"[)%x{CURRENCIES} ]*(?:pts|bps)?\*?(?:[{SUPERSCRIPTS}][{SUPERSCRIPTS},]*|\^[a-z])?"
)
BLANK = re.compile(rf"[{CURRENCIES} ]*(?:[-–—−*]+|[†‡#]|n[/.]?[am]\.?|\.{{2,3}}|[:…]) ?%?", re.IGNORECASE)
_FIGURES = re.compile(rf"[({CURRENCIES}+−-]*\d[\d.,%()±+−–{CURRENCIES} -]*")
CENTS = re.compile(r"\.\d\d")
YEAR = re.compile(r"[-–]?((?:19|20)\d\d)\*?")  # a dash is what is left of "2022-2021"
CAPTION = re.compile(
    r"(?:Table|Tab\.|Tabl?e[a-z]+|Tabla|Exhibit|Figure|Fig\.|表) ?(?:[A-Z]{0,2}-?\d|[A-Z]{1,4}[:.])", re.IGNORECASE
)


@dataclass
class Line:
    label: str
    values: dict[int, str] = field(default_factory=dict)
    group: str = ""
    indent: float = 0.0
    right: float = 0.0
    top: float = 0.0
    named_by: int | None = None
    """The column that names the row, where its label does not."""
    is_spanner: bool = False
    """It is set across the columns, and names all the rows down to the next such line."""


@dataclass
class Grid:
    corner: str
    headings: list[str]
    lines: list[Line]
    start: int = 0
    stop: int = 0
    """The rows of the page that it takes up."""
    spans: list[Span] = field(default_factory=list)
    """Where each column's values stand."""
    is_weak: bool = False
    """Its rows may be no table, or not this one."""
    unsure: frozenset[int] = frozenset()
    """The columns whose values cannot be named for certain, and give no cells."""

    def texts_of(self, line: Line) -> list[str]:
        """Its label, then what it has in each column."""
        return [line.label, *(line.values.get(column, "") for column in range(len(self.headings)))]


def is_figures(text: str) -> bool:
    """One figure or several, as in a range or "63 (18%)", that name no period."""
    return bool(VALUE.fullmatch(text) or (_FIGURES.fullmatch(text) and not re.search(r"\b(?:19|20)\d\d\b", text)))


def is_value(text: str) -> bool:
    """A figure, or the mark that stands for none."""
    return bool(VALUE.fullmatch(text) or BLANK.fullmatch(text))


def closed_up(value: str) -> str:
    """A value without the spaces around its signs. Those between digits may group them, so then all stay."""
    return value if re.search(r"\d \d", value) else value.replace(" ", "")


def has_figures(lines: list[Line]) -> bool:
    return any(VALUE.fullmatch(value) for line in lines for value in line.values.values())
