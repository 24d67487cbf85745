"""Mends letters that PDFium gives otherwise than a page shows them: Arabic ligatures, and the ticks of symbol fonts."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from agentcli.documents.formats.symbols import shown_in

ARABIC = re.compile("[\u0621-\u06d3]{2}")
SYMBOL = re.compile("[\uf020-\uf0ff¨ûüýþ]")
_TICKS = ("☐", "☑", "☒", "✓", "✗")
_WINGDINGS = re.compile(rb"(?i)wingdings\W?(2?)")


def with_ligatures_in_order(text: str, boxes: Sequence[object]) -> str:
    """PDFium turns right-to-left text round letter by letter, the letters of one glyph too. Those share a box."""
    glyphs = itertools.groupby(zip(text, boxes, strict=True), key=lambda pair: pair[1])
    return "".join(_in_order("".join(letter for letter, _ in group)) for _, group in glyphs)


def tick_or_same(character: str, font: bytes) -> str:
    name = _WINGDINGS.search(font)
    shown = shown_in(f"wingdings {name[1].decode()}", character) if name else character
    return shown if shown in _TICKS else character


def _in_order(letters: str) -> str:
    """A ligature that the font gives as one character has been spelled out in the right order."""
    turned = letters[::-1]
    is_right = letters in _ligatures() and turned not in _ligatures()
    return turned if ARABIC.match(letters) and not is_right else letters


@cache
def _ligatures() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB50, 0xFF00))
