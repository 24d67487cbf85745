"""Nests a PDF's headings by their numbers, as the size of type alone often misleads, and tidies its title page."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from agentcli.documents.layout.letters import with_plain_addresses
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import SUPERSCRIPTS
from agentcli.documents.model import Block

LABELLED = re.compile(
    r"(part|chapter|article|item|section|appendix|annex|schedule|note)\s+(?:\d+[A-Z]?|[IVX]+|[A-Z])\b(?![,.]\d)[.:]?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+|[IVX]+(?=\.))\.? +(?=[^\W\da-z])")
_ROMAN = {numeral(number, "upperRoman"): number for number in range(1, 40)}
_OUTER_LABELS = {"part", "chapter", "appendix", "annex"}
AUTHORS = "Authors: "
TITLE_LEVEL = 2000
"""Past that of any other heading, so that the first section ends the title's."""
_BODY_LEVEL = 300  # of a heading in the size of the text
_CROWD = 5  # headings
_OPENING = 16  # blocks
_MARKS = re.compile(rf"\^\S+|[{SUPERSCRIPTS}∗*†‡§¶♠♣♦♢♡⋆,;&]|\band\b")
_NAME_PART = re.compile(r"[^\W\d_][^\W\d_.’'-]*(?:[.’'-]+[^\W\d_]*)*")
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al"}
_PLACE = re.compile(
    r"\b(?:univ\w+|institut\w*|college|school|department|faculty|cent(?:er|re)|lab\w*|research|inc|ltd|corp\w*|journal)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Number:
    label: str
    """Such as "item", or nothing for a bare number."""
    parts: tuple[str, ...]

    @property
    def depth(self) -> int:
        """Among headings in the same type, a part holds items, an item holds 1, and that holds 1.1."""
        if self.label:
            return 0 if self.label in _OUTER_LABELS else 1
        return 1 + min(len(self.parts), 4)

    def follows(self, other: "Number") -> bool:
        """As 4.2 does 4.1, and Item 2 does Item 1A."""
        if (self.label, self.parts[:-1]) != (other.label, other.parts[:-1]):
            return False
        step = _count(self.parts[-1]) - _count(other.parts[-1])
        return step == 1 or (step == 0 and self.parts[-1] > other.parts[-1])


def number_of(heading: str) -> Number | None:
    if found := LABELLED.match(heading):
        return Number(found[1].lower(), (found.group().rstrip(".:").split()[-1].upper(),))
    found = _NUMBERED.match(heading)
    return Number("", tuple(found[1].split("."))) if found else None


def _count(part: str) -> int:
    digits = re.match(r"\d+", part)
    return int(digits.group()) if digits else _ROMAN.get(part, 100 + ord(part[0]))


def with_outline(blocks: list[Block]) -> list[Block]:
    return _nested(_with_title_page(_without_crowds(with_plain_addresses(blocks, _BODY_LEVEL))))


def _without_crowds(blocks: list[Block]) -> list[Block]:
    """Many "headings" in a row are a list or a table of contents. A cover page is let off."""
    kept: list[Block] = []
    streak = 0
    for block in blocks:
        goes_on = block.kind == "heading" and block.page > 1 and kept and kept[-1].page == block.page
        streak = streak + 1 if goes_on else 0
        kept.append(replace(block, kind="text", level=0) if streak > _CROWD else block)
    return kept


def _nested(blocks: list[Block]) -> list[Block]:
    """All that stands between two headings of one series belongs to the first, however large its type."""
    levels = {place: block.level for place, block in enumerate(blocks) if block.kind == "heading"}
    numbers = {place: number for place in levels if (number := number_of(blocks[place].text))}
    outer = {place for place, number in numbers.items() if number.label in _OUTER_LABELS}
    _level_unnumbered(levels, numbers)

    for start, stop in sorted(_neighbours(numbers, levels), key=lambda pair: pair[1] - pair[0]):
        between = takewhile(lambda place: place not in outer, range(start + 1, stop))
        inside = [place for place in between if place in levels]
        shift = max((levels[start] + 1 - levels[place] for place in inside), default=0)
        for place in inside:
            levels[place] += max(shift, 0)
    return [replace(block, level=levels[place]) if place in levels else block for place, block in enumerate(blocks)]


def _level_unnumbered(levels: dict[int, int], numbers: dict[int, Number]) -> None:
    """In type larger than the text's, "References" is the peer of "6 Conclusion", and no part of it."""
    tops = {
        levels[place] // 10: levels[place]
        for place, number in numbers.items()
        if not number.label and len(number.parts) == 1
    }
    deeper = {levels[place] // 10 for place, number in numbers.items() if len(number.parts) > 1}
    for place, level in levels.items():
        if place not in numbers and level < _BODY_LEVEL and level // 10 in tops.keys() - deeper:
            levels[place] = tops[level // 10]


def _neighbours(numbers: dict[int, Number], levels: dict[int, int]) -> list[tuple[int, int]]:
    """The places of each numbered heading and the next of its series, which is set in like type."""
    pairs = []
    latest: dict[tuple[str, int, int], int] = {}
    for place, number in numbers.items():
        series = (number.label, len(number.parts), levels[place])
        if series in latest and number.follows(numbers[latest[series]]):
            pairs.append((latest[series], place))
        latest[series] = place
    return pairs


def _with_title_page(blocks: list[Block]) -> list[Block]:
    """A title set on several lines becomes one heading, and a paper's authors are named as such."""
    opening = [block for block in blocks[:_OPENING] if block.page == blocks[0].page]
    headings = [number for number, block in enumerate(opening) if block.kind == "heading"]
    if not headings:
        return blocks
    start = min(headings, key=lambda number: opening[number].level)
    title, stop = opening[start], start + 1
    while stop < len(opening) and opening[stop].level == title.level and _goes_on(title.text, opening[stop].text):
        title = replace(title, text=f"{title.text} {opening[stop].text}")
        stop += 1
    is_paper = any(block.page <= title.page + 1 and block.text.lower().startswith("abstract") for block in blocks[:60])
    rest = _with_authors(opening[stop:]) if is_paper else opening[stop:]
    blocks = [*opening[:start], title, *rest, *blocks[len(opening) :]]
    return _with_cover_closed(blocks, start)


def _with_cover_closed(blocks: list[Block], start: int) -> list[Block]:
    """What is set as nothing on later pages is the title or display type, and heads none of the sections after it."""
    title = blocks[start]
    later = sorted(block.level for block in blocks if block.kind == "heading" and block.page > title.page)
    top = min([*later[len(later) // 20 :], _BODY_LEVEL])  # a poster or a form at the back may have larger type

    def is_display(block: Block) -> bool:
        is_unmatched = block.kind == "heading" and block.level < top and block.level not in later
        return is_unmatched and not number_of(block.text)

    is_title = is_display(title) and sum(block.level == title.level for block in blocks) == 1
    has_sections = len(later) > 1 or blocks[-1].page > title.page + 2
    closed = []
    for place, block in enumerate(blocks):
        if place == start and is_title:
            block = replace(block, level=TITLE_LEVEL)
        elif (has_sections and is_display(block)) or (is_title and place < start and block.kind == "heading"):
            block = replace(block, kind="text", level=0)
        closed.append(block)
    return closed


def _goes_on(title: str, line: str) -> bool:
    """Capitals are left alone: on the cover of a filing or a contract, each such line stands for itself."""
    return len(title) + len(line) < 200 and not title.isupper() and not line.isupper() and title[-1] != "."


def _with_authors(blocks: list[Block]) -> list[Block]:
    """The lines of names that follow the title, and later ones in the same type, become one."""
    count = next((number for number, block in enumerate(blocks) if not _is_names(block.text)), len(blocks))
    if not count:
        return blocks
    end = next((n for n, block in enumerate(blocks) if block.text.lower().startswith("abstract")), count)
    later = [block for block in blocks[count:end] if block.level == blocks[0].level > 0 and _is_names(block.text)]
    names = " ".join(block.text for block in blocks[:count] + later)
    authors = replace(blocks[0], kind="text", level=0, text=AUTHORS + names)
    return [authors, *(block for block in blocks[count:] if block not in later)]


def _is_names(text: str) -> bool:
    parts = [part for part in _MARKS.sub(" ", text).split() if part not in _PARTICLES]
    is_named = all(_NAME_PART.fullmatch(part) and part[0].isupper() for part in parts)
    return len(parts) > 1 and is_named and not _MARKS.match(text) and not _PLACE.search(text)
