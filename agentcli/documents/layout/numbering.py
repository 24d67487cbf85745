"""Reads the numbers of headings, and nests the headings by them. The size of type alone often misleads."""

import re
from dataclasses import dataclass, replace

from agentcli.documents.layout.numerals import numeral
from agentcli.documents.model import Block

LABELLED = re.compile(
    r"(part|chapter|article|item|section|appendix|annex|schedule|note)\s+(?:\d+[A-Z]?|[IVX]+|[A-Z])\b(?![,.]\d)[.:]?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+|[IVX]+(?=\.))\.? +(?=[^\W\da-z])")
_ROMAN = {numeral(number, "upperRoman"): number for number in range(1, 40)}
_OUTER_LABELS = {"part", "chapter", "appendix", "annex"}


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
        if (self.label, self.parts[:-1]) != (other.label, other.parts[:-1]) or self == other:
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


def nested(blocks: list[Block]) -> list[Block]:
    """All that stands between two headings of one series belongs to the first, however large its type."""
    levels = {place: block.level for place, block in enumerate(blocks) if block.kind == "heading"}
    numbers = {place: number for place in levels if (number := number_of(blocks[place].text))}
    _level_unnumbered(levels, numbers)

    for start, stop in sorted(_neighbours(numbers, levels), key=lambda pair: pair[1] - pair[0]):
        inside = [place for place in range(start + 1, stop) if place in levels]
        if any(place in numbers and numbers[place].label in _OUTER_LABELS for place in inside):
            inside = inside[
                : next(n for n, at in enumerate(inside) if at in numbers and numbers[at].label in _OUTER_LABELS)
            ]
        shift = levels[start] + 1 - min((levels[place] for place in inside), default=levels[start] + 1)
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
        if place not in numbers and level < 300 and level // 10 in tops.keys() - deeper:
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
