"""A document's metadata: whom it is about and which period it covers, read from its content."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.documents.layout.outline import TITLE_LEVEL
from agentcli.documents.model import Block, Document
from agentcli.evidence.model import Paging
from agentcli.periods import Period, find_periods, read_period
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import split_identifier, terms

_ORGANISATION = re.compile(
    r"((?:[A-Z0-9][\w&.’'-]*,? (?:& )?){1,4}?)"
    r"(?i:inc|corp|corporation|company|co|ltd|limited|plc|llc|l\.p|gmbh|ag|s\.?a|n\.?v|international)\b"
)
_COVER_PAGES = 2
_DECLARED_LEVELS = 10  # below this, the file itself calls the line a heading


@dataclass(frozen=True)
class DocumentMetadata:
    title: str = ""
    subject: str = ""
    """The organisation that the first pages name, if any."""
    covers: Period | None = None
    year_end: int = 12
    columns: tuple[Period, ...] = ()
    """The other periods that its tables give figures for."""
    pages: int = 1
    empty_pages: tuple[int, ...] = ()
    opening: str = ""
    paging: Paging = "page"
    unread: tuple[str, ...] = ()
    heading: str = ""
    """What it says of itself beyond doubt: its title, or whose report it is on which period.

    `title`, `subject` and `covers` are best guesses, which serve to rank documents and are not shown as facts.
    """

    @property
    def fiscal_year(self) -> int | None:
        """That in which the period that it covers ends."""
        covers = self.covers or Period()
        return covers.year if covers.end is None else (covers.end + 12 - self.year_end) // 12

    @property
    def description(self) -> str:
        opening = f'begins "{self.opening}"' if self.opening and not self.heading else self.opening
        return shorten(": ".join(filter(None, (self.heading, opening))), 240)


def read_metadata(document: Document) -> DocumentMetadata:
    if document.is_sheet:  # the names and dates in its first rows say nothing of the others
        names = next((block.text for block in document.blocks if block.kind == "table" and block.text), "")
        heading = "a sheet with " + ", ".join(filter(None, names.split("\t"))) if names else "a sheet"
        return DocumentMetadata(paging="none", unread=document.unread, heading=heading)

    first = document.blocks[0].page
    cover = [block for block in document.blocks if block.page < first + _COVER_PAGES][:60]
    cells = (cell for block in document.blocks for cell in block.cells)
    columns = Counter(cell.period for cell in cells if cell.period and cell.period.year)
    covers = _covers(cover, columns)
    common = [period for period, count in columns.most_common(24) if count > 2 or len(columns) < 12]
    subject = _subject(document, cover)
    heading, opening = _report_heading(cover, subject, covers, columns), ""
    if not heading:
        heading, opening = _heading_and_opening(document)

    return DocumentMetadata(
        title=_title([block for block in cover if block.page == first], subject),
        subject=subject,
        covers=covers,
        year_end=_year_end(covers, columns),
        columns=tuple(common),
        pages=document.pages,
        empty_pages=document.empty_pages,
        opening=opening,
        paging=document.paging,
        unread=document.unread,
        heading=heading,
    )


def _heading_and_opening(document: Document) -> tuple[str, str]:
    place = _title_place(document)
    if place is None:
        return "", _opening(document.blocks, 200)
    return shorten(document.blocks[place].text, 120), _opening(document.blocks[place + 1 :], 120)


def _report_heading(cover: list[Block], subject: str, covers: Period | None, columns: Counter[Period]) -> str:
    """Only where the cover names the period, and the tables have columns for it."""
    if not subject or covers is None or covers.end is None or not any(p.end == covers.end for p in columns):
        return ""
    for place, block in enumerate(cover):
        periods = (mention.period for mention in find_periods(squeeze(block.text[:600])))
        if any(period.months and period.end == covers.end for period in periods):
            lines = (_without_small_print(other.text) for other in reversed(cover[max(place - 2, 0) : place + 1]))
            kind = next((line for line in lines if len(line) < 40 and line.lower().endswith("report")), "")
            return ", ".join(filter(None, (subject, kind, str(covers))))
    return ""


def _title_place(document: Document) -> int | None:
    """The heading that a PDF's first page sets above all others, or a first line that is the only one of its rank."""
    opening = document.blocks[:20]
    if (place := next((n for n, block in enumerate(opening) if block.level == TITLE_LEVEL), None)) is not None:
        return place
    first, *rest = document.blocks
    is_top = first.kind == "heading" and all(block.level > first.level for block in rest if block.kind == "heading")
    return 0 if is_top and first.level < _DECLARED_LEVELS else None


def _opening(blocks: Sequence[Block], limit: int) -> str:
    """Its first words as they stand, without page numbers and ruled lines."""
    lines = (re.sub(r"([\W_])(?: ?\1){3,}", " ", block.full_text[: 4 * limit]) for block in blocks[:20])
    return shorten(squeeze(" / ".join(line for line in lines if re.search(r"[^\W\d_]", line))), limit)


def with_file_name(metadata: DocumentMetadata, path: Path) -> DocumentMetadata:
    """A file's name can mislead, so it dates a document only when the content does not."""
    named = None if metadata.covers else read_period(split_identifier(re.sub(r"(?<=\d)-(?=\d)", "/", path.stem)))
    return replace(metadata, covers=named.placed()) if named and named.year else metadata


def _covers(cover: list[Block], columns: Counter[Period]) -> Period | None:
    stated = [
        mention.period.placed() if mention.period.month is None and not columns else mention.period
        for block in cover
        for mention in find_periods(squeeze(block.full_text[:600]))
        if mention.period.year
    ]
    spans = [period for period in stated if period.months and period.month]
    ends = Counter[int]()
    for period, count in columns.items():
        if period.end is not None:
            ends[period.end] += count
    if spans and (not ends or spans[0].end in ends or spans[0].months == 12):
        quarterly = spans[0].months in (6, 9) and any(p.end == spans[0].end and p.months == 3 for p in columns)
        return replace(spans[0], months=3) if quarterly else spans[0]
    if ends:
        # The newest period that the tables dwell on; a lone later date is a maturity or a forecast.
        newest = max(end for end, count in ends.items() if count >= 0.3 * max(ends.values()))
        there = [period for period in columns if period.end == newest]
        return min(there, key=lambda period: (period.months or 99, -columns[period]))
    named = [period for period in stated if period.months]
    if named:
        return named[0].placed()
    dated = [period for period in stated[:3] if period.month]
    titled = [found for block in cover[:4] if len(block.text) < 120 and (found := read_period(block.text))]
    # 1970 on a cover is a clock that was never set.
    return next((period for period in dated + titled if (period.year or 1970) != 1970), None)


def _year_end(covers: Period | None, columns: Counter[Period]) -> int:
    """The month in which the fiscal year ends: where the year-to-date columns start, or last year's balance stands."""
    if covers is None or covers.end is None:
        return 12
    ending = {period: count for period, count in columns.items() if period.end == covers.end}
    here = {period.months for period, count in ending.items() if count > max(ending.values()) / 10}
    for months in (9, 6):
        if months in here and covers.months != 12:
            return (covers.end - months) % 12 + 1
    if covers.months == 12:
        return covers.end % 12 + 1
    balances = Counter[int]()
    for period, count in columns.items():
        if not period.months and period.end is not None and covers.end - period.end in (3, 6, 9):
            balances[period.end] += count
    if balances and covers.months:
        return balances.most_common(1)[0][0] % 12 + 1
    return covers.end % 12 + 1 if 12 in here else 12


def _subject(document: Document, cover: list[Block]) -> str:
    found = [match[1].strip(" ,") for block in cover for match in _ORGANISATION.finditer(block.full_text[:300])]
    found = list(filter(terms, (re.sub(r"^(?:The|THE) ", "", name) for name in found)))
    if not found:
        return ""

    lines = {block.text for block in cover if len(block.text) < 70 or block.kind == "heading"}
    uses = Counter(terms(" ".join(block.text for block in document.blocks[:1500])))
    # One on a line of its own is the author; one in running text must recur to count.
    named = [name for name in found if any(line.removeprefix("The ").startswith(name) for line in lines)]
    recurring = [name for name in found if min(uses[term] for term in terms(name)) >= 5]
    best = [name for name in named if name in recurring] or recurring or named
    return max(best, key=lambda name: uses[terms(name)[0]], default="").removesuffix(" &")


def _title(page: list[Block], subject: str) -> str:
    short = [block for block in page[:14] if len(block.text) < 120 and block.kind != "table" and terms(block.text)]
    short = [block for block in short if not subject or not block.text.startswith(subject) or len(short) == 1]
    dated = [block for block in short if re.search(r"\b(report|results|manual|agreement)\b", block.text, re.IGNORECASE)]
    headings = [block for block in short if block.kind == "heading"]
    best = min(headings, key=lambda block: block.level % TITLE_LEVEL) if headings else next(iter(short), None)
    best = dated[0] if dated and subject else best
    return shorten(_without_small_print(best.text), 60) if best else ""


def _without_small_print(line: str) -> str:
    """What follows "pursuant to" or a bracket is small print; a lone mark before the title is a ticked box."""
    return re.sub(r"^(?:\W+|[a-zýþ] ?(?=[A-Z]{4}))| (?i:pursuant) .*| \(.*", "", line)
