"""What an answer rests on."""

from dataclasses import dataclass
from typing import Literal

from agentcli.evidence.model import Paging

FigureStatus = Literal["sourced", "computed", "unsupported"]


@dataclass(frozen=True)
class Source:
    doc: str
    page: int | None
    quote: str
    path: str = ""
    marks: tuple[str, ...] = ()
    """The figures to highlight in the quote."""
    section: str = ""
    line: int | None = None
    paging: Paging = "page"


@dataclass(frozen=True)
class CheckedFigure:
    text: str
    status: FigureStatus
    start: int = 0
    note: str = ""
    """The working of a computed figure, or what is wrong with an unsupported one."""
    sources: tuple[int, ...] = ()
