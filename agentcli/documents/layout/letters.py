"""Keeps a letter's address and signature from being taken for headings, which would then be cited as its sections."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise, takewhile

from agentcli.documents.model import Block

_LONGEST_LINE = 50
_FEWEST_LINES, _MOST_LINES = 3, 30  # of the addresses and the salutation
_ENCLOSURE = re.compile(r"(?:schedule|exhibit|annex|appendix|attachment)\b", re.IGNORECASE)
"""Its heading stays, as a contract often gives the form of a letter under one."""


def with_plain_addresses(blocks: Sequence[Block], guessed_from: int) -> list[Block]:
    """The short lines that lead up to a salutation head nothing, nor do those that end the letter.

    Headings of the level `guessed_from` and beyond are so only by their looks. The others stay.
    """
    plain: set[int] = set()
    for place, (block, following) in enumerate(pairwise(blocks)):
        if _is_salutation(block, following):
            opening = _lines(blocks, range(place, -1, -1))
            plain.update(opening if len(opening) >= _FEWEST_LINES else ())
    if plain and blocks[max(plain)].page + 1 >= blocks[-1].page:  # a longer document only opens with a letter
        plain.update(_lines(blocks, reversed(range(len(blocks)))))

    guesses = {place for place in plain if blocks[place].kind == "heading" and blocks[place].level >= guessed_from}
    return [replace(block, kind="text", level=0) if place in guesses else block for place, block in enumerate(blocks)]


def _is_salutation(block: Block, following: Block) -> bool:
    """In most languages it is a short line that ends in a comma, over a paragraph."""
    leads_into_prose = following.kind == "text" and following.form == "prose" and not _is_line(following)
    return block.text.startswith("Dear ") or (block.text.endswith(",") and leads_into_prose)


def _is_line(block: Block) -> bool:
    is_short = len(block.text) <= _LONGEST_LINE
    return is_short and block.kind != "table" and block.form == "prose" and not _ENCLOSURE.match(block.text)


def _lines(blocks: Sequence[Block], places: Iterable[int]) -> list[int]:
    """Those of the places, from the first on, that hold short lines."""
    return list(takewhile(lambda place: _is_line(blocks[place]), islice(places, _MOST_LINES)))
