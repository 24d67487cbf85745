"""What a tool found."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from agentcli.periods import Period
from agentcli.question.parsed import ParsedQuestion

Paging = Literal["page", "slide", "none"]
"""What a file's page numbers count. With `none`, a place is given by section and line."""
ChangeKind = Literal["added", "removed", "reworded", "changed", "moved"]
"""A sentence is reworded, and a row's cells are changed. What moved stands under another heading."""
Value = str | bool | int | float | tuple[str, ...]
"""Of an extracted table's cell. A date is text, in ISO form."""
_NARROWED = str.maketrans("（）－", "()-")
# An amount in brackets is negative. One that only has brackets beside it, as `1,206(1)` or `12(3.4%)`, is not.
_IN_BRACKETS = re.compile(r"([^\s\d(]*)\(([^\s()]*\d[^\s()]*)(?:\)([^\s\d]\S*)?)?")


@dataclass(frozen=True)
class Cell:
    """One value of a table, with all that says what it is."""

    row: str
    column: str
    value: str
    unit: str = ""
    """"thousand", "million", "billion" or nothing."""
    group: str = ""
    period: Period | None = None
    decimal: str = ""
    """The decimal mark of its document, where that is known."""

    @property
    def label(self) -> str:
        return f"{self.group} › {self.row}" if self.group and self.row else self.row or self.group

    @property
    def is_number(self) -> bool:
        return bool(re.fullmatch(r"[\W\d]*\d[\W\d]*", self.value))

    @property
    def amount(self) -> str:
        """The value as it would be said: `(1,206)` in a table of millions of dollars is `-$1,206 million`."""
        value = self.value
        if bracketed := _IN_BRACKETS.fullmatch(value.translate(_NARROWED)):
            value = "-" + "".join(bracketed.groups(""))
        elif value.startswith("－"):
            value = value.translate(_NARROWED)
        return f"{value} {self.unit}".strip()

    def __str__(self) -> str:
        return f"{', '.join(part for part in (self.label, self.column) if part)}: {self.amount}"


@dataclass(frozen=True)
class Evidence:
    kind: Literal["passage", "cell", "article", "rows", "calculation", "tool", "model", "user"]
    doc: str
    text: str
    page: int | None = None
    path: str = ""
    """The file on disk or the article's address."""
    section: str = ""
    """The headings above it, outermost first, joined by ` › `."""
    cells: tuple[Cell, ...] = ()
    covers: Period | None = None
    """The period of the whole document."""
    year_end: int = 12
    inputs: str = ""
    """What the numbers were worked out from. They count only if the numbers in here are themselves traced."""
    id: int = 0
    """The number that an answer cites it by. The rows of one query share a number. 0 in traces that had none."""
    label: str = ""
    """What it is shown as, such as `added` in a list of changes."""
    caption: str = ""
    """What introduces its table."""
    line: int | None = None
    paging: Paging = "page"
    decimal: str = ""
    """The decimal mark of its document, where that is known."""
    picture: str = ""
    """If it is a picture, the name under which the cache holds that. Its text is then only a caption."""

    @property
    def is_from_document(self) -> bool:
        """Whether it is a document's own text, which is the same piece whichever call finds it."""
        return self.kind in ("passage", "cell") and not self.picture


@dataclass(frozen=True)
class Unseen:
    """A figure beside some evidence, which the model could not be shown."""

    place: Evidence
    """Its text is the figure's caption."""
    reason: str


@dataclass(frozen=True)
class StatedFigure:
    text: str
    """As it stands in its claim."""
    pieces: tuple[Evidence, ...]
    """Its cell, or the cells that it was worked out from."""
    working: str = ""


@dataclass(frozen=True)
class StatedClaim:
    """A part of an answer that code wrote, with what it was written from. It needs no check."""

    text: str
    pieces: tuple[Evidence, ...] = ()
    figures: tuple[StatedFigure, ...] = ()


@dataclass(frozen=True)
class Table:
    """A SQL result or a comparison, for display and export."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    series: tuple[float | None, ...] = ()
    """One value a row, where the rows are worth charting."""
    rest: tuple[tuple[Any, ...], ...] = ()
    """More rows of a long result, kept for charts and CSV."""
    unfetched: int | None = 0
    """How many rows the result has beyond all these. None if it has more, and they could not be counted."""
    approximate: tuple[int, ...] = ()
    """The places of the columns that are quotients, such as averages, which people are shown rounded."""


@dataclass(frozen=True)
class Change:
    """Sentences or a table's row, as they were and as they are. A row's `caption` is its line of column headings."""

    kind: ChangeKind
    before: Evidence | None = None
    after: Evidence | None = None


@dataclass(frozen=True)
class Revision:
    """Every change from one version to the next, the weightiest first."""

    summary: str
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Finding:
    """What one file says to one question: a cell of an extracted table."""

    doc: str
    column: str
    status: Literal["answered", "unverified", "not_found", "error", "corrected"]
    value: Value | None = None
    """Only where it is `answered`, or a person has `corrected` it."""
    quote: Evidence | None = None
    note: str = ""
    """Why there is no value."""
    unseen_figures: tuple[Unseen, ...] = ()
    """Those that may bear on it."""
    draft: Value = ""
    """The model's value, where that is `unverified` or was `corrected`."""
    more_quotes: tuple[Evidence, ...] = ()

    @property
    def quotes(self) -> tuple[Evidence, ...]:
        return (self.quote, *self.more_quotes) if self.quote else ()


@dataclass(frozen=True)
class ToolResult:
    text: str = ""
    """What the model reads. A tool that leaves it empty gets its evidence listed, each piece under its number."""
    status: Literal["ok", "empty", "error"] = "ok"
    evidence: tuple[Evidence, ...] = ()
    statement: str = ""
    """A full answer to the tool's input, where code could work one out."""
    table: Table | None = None
    sql: str = ""
    leads: tuple[str, ...] = ()
    """Inputs worth trying next, such as similar titles."""
    consulted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What listed evidence does not show: what was left out, and where to go on from."""
    findings: tuple[Finding, ...] = ()
    skipped: dict[str, str] | None = None
    """The files that were not read, each with the reason."""
    coverage: str = ""
    """How much of the sources it rests on, such as "24 of 24 files read." The answer must say so too."""
    warnings: tuple[str, ...] = ()
    """For the user: what was set aside or guessed while the tool ran."""
    advice: str = ""
    """A warning that only the person who asks can act on, so a memo leaves it out."""
    mark: int = 0
    """The one number that cites the whole result, where its evidence is not listed."""
    question: ParsedQuestion | None = None
    """How code read the tool's input. There is a statement only if no word of it was left over."""
    more: dict[str, Any] | None = None
    """The arguments that give the rest of a long result."""
    changes: tuple[Revision, ...] = ()
    """For people: all the changes between versions, of which the evidence may hold only the weightiest."""
    unmentioned: tuple[str, ...] = ()
    """Names in the input that stand nowhere in the documents that were searched."""
    unseen: tuple[str, ...] = ()
    """Files that match the search about as well as those shown, and of which the result had room for nothing."""
    doubt: str = ""
    """Why this may not be what was asked for. A small model's answer from it is `unverified`."""
    stamps: dict[str, str] | None = None
    """The state of each file that a query ran on, by path."""
    claims: tuple[StatedClaim, ...] = ()
    """Those of the statement. Without them, the whole statement rests on all of the evidence."""
    unseen_figures: tuple[Unseen, ...] = ()
    """In the order of the evidence."""
    repeated: tuple[int, ...] = ()
    """The numbers of the pieces that another result of the question gave. The text only refers to them."""
