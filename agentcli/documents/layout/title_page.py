"""Tidies a PDF's first page: a title set on several lines is one heading, and a paper's authors are named as such."""

import re
from dataclasses import replace

from agentcli.documents.layout.numbering import nested, number_of
from agentcli.documents.layout.superscripts import SUPERSCRIPTS
from agentcli.documents.model import Block

AUTHORS = "Authors: "
TITLE_LEVEL = 2000
"""Past that of any other heading, so that the first section ends the title's."""
_BODY_LEVEL = 300  # of a heading in the size of the text
_OPENING = 16  # blocks
_MARKS = re.compile(rf"\^\S+|[{SUPERSCRIPTS}∗*†‡§¶♠♣♦♢♡⋆,;&]|\band\b")
_NAME_PART = re.compile(r"[^\W\d_][^\W\d_.’'-]*(?:[.’'-]+[^\W\d_]*)*")
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al"}
_PLACE = re.compile(
    r"\b(?:univ\w+|institut\w*|college|school|department|faculty|cent(?:er|re)|lab\w*|research|inc|ltd|corp\w*|journal)\b",
    re.IGNORECASE,
)


def with_title_page(blocks: list[Block]) -> list[Block]:
    opening = [block for block in blocks[:_OPENING] if block.page == blocks[0].page]
    headings = [number for number, block in enumerate(opening) if block.kind == "heading"]
    if not headings:
        return nested(blocks)
    start = min(headings, key=lambda number: opening[number].level)
    title, stop = opening[start], start + 1
    while stop < len(opening) and opening[stop].level == title.level and _goes_on(title.text, opening[stop].text):
        title = replace(title, text=f"{title.text} {opening[stop].text}")
        stop += 1
    is_paper = any(block.page <= title.page + 1 and block.text.lower().startswith("abstract") for block in blocks[:60])
    rest = _with_authors(opening[stop:]) if is_paper else opening[stop:]
    blocks = [*opening[:start], title, *rest, *blocks[len(opening) :]]
    return nested(_with_cover_closed(blocks, start))


def _with_cover_closed(blocks: list[Block], start: int) -> list[Block]:
    """What is set as nothing on later pages is the title or display type, and heads none of the sections after it."""
    title = blocks[start]
    later = sorted(block.level for block in blocks if block.kind == "heading" and block.page > title.page)
    top = min([*later[len(later) // 20 :], _BODY_LEVEL])  # a poster or a form at the back may have larger type

    def is_display(block: Block) -> bool:
        is_on_cover = block.kind == "heading" and block.page == title.page
        return is_on_cover and block.level < top and block.level not in later and not number_of(block.text)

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
