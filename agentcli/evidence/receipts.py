"""What an answer rests on."""

from dataclasses import dataclass
from typing import Literal

from agentcli.evidence.model import Evidence, Paging
from agentcli.text.sentences import shorten

_LONGEST_NAMED = 120
FigureStatus = Literal["sourced", "computed", "assumed", "unsupported"]
ClaimStatus = Literal["sourced", "computed", "unsupported", "unchecked"]
Verdict = Literal["supported", "contradicted", "not_stated", "no_claim"]


@dataclass(frozen=True)
class Source:
    doc: str
    page: int | None
    quote: str
    path: str = ""
    marks: tuple[str, ...] = ()
    """The figures and names to highlight in the quote."""
    section: str = ""
    line: int | None = None
    paging: Paging = "page"
    picture: str = ""
    """If it is a picture, the name under which the cache holds that."""

    @classmethod
    def of(cls, item: Evidence, quote: str = "", marks: tuple[str, ...] = ()) -> "Source":
        return cls(item.doc, item.page, quote, item.path, marks, item.section, item.line, item.paging, item.picture)


@dataclass(frozen=True)
class CheckedFigure:
    text: str
    status: FigureStatus
    start: int = 0
    note: str = ""
    """The working of a computed figure, or what is wrong with an unsupported one."""
    sources: tuple[int, ...] = ()


@dataclass(frozen=True)
class Problem:
    """A figure, date, quotation or statement that the evidence does not bear out."""

    text: str
    note: str
    remedy: str = ""
    """What would mend it, in words for the model."""

    def __str__(self) -> str:
        return f"{shorten(self.text, _LONGEST_NAMED).rstrip('.')}: {self.note}"


@dataclass(frozen=True)
class CheckedClaim:
    """A sentence, list item or table row of an answer."""

    text: str
    status: ClaimStatus
    start: int = 0
    sources: tuple[int, ...] = ()
    problems: tuple[Problem, ...] = ()
    verdict: Verdict | None = None
    """None where no judge read it: the judge failed, or the trace is older than judges."""
