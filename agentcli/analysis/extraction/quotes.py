"""Finds a model's quotations in what it was shown. What is kept is always the file's own text."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.analysis.reading import phrase_pattern
from agentcli.checking.lines import short_sentences
from agentcli.evidence.model import Evidence

_LEFT_OUT = re.compile(r"\[?(?:…|\.\.\.)\]?")
_SHORTEST_START = 12  # letters, of a quotation that goes on in another passage
_PASSAGES_APART = 3


@dataclass(frozen=True)
class Found:
    place: int
    """Of its passage, among those shown."""
    passage: Evidence
    start: int
    end: int

    @property
    def quote(self) -> Evidence:
        return replace(self.passage, text=self.passage.text[self.start : self.end], cells=())

    @property
    def sentences(self) -> Evidence:
        """The whole sentences or rows that it is from, as it may have left out a "not". Rows keep their headings."""
        whole = self.passage.text
        lines = [line for at, line in short_sentences(whole) if at < self.end and self.start < at + len(line)]
        if any("\t" in line for line in lines):
            lines.insert(0, next(row for row in whole.split("\n") if "\t" in row))
        text = "\n".join(dict.fromkeys(lines))
        cells = tuple(cell for cell in self.passage.cells if cell.row and cell.row in text)
        return replace(self.passage, text=text, cells=cells)


class QuoteFinder:
    def __init__(self, passages: Sequence[Evidence]) -> None:
        self._passages = passages

    def find(self, quotation: str) -> list[Found]:
        """Its parts, where it has an ellipsis or runs over a page's end. Nothing if any of its words are missing."""
        parts = [part.strip('"“” \n') for part in _LEFT_OUT.split(quotation)]
        found: list[Found] = []
        for part in filter(_letters, parts):
            after = found[-1].place if found else 0
            places = [*range(after, len(self._passages)), *range(after)]
            if not (own := self._as_written(part, places) or self._by_letters(_letters(part), places)):
                return []
            found += own
        return found

    @cached_property
    def _letters(self) -> list[str]:
        return [_letters(passage.text) for passage in self._passages]

    def _as_written(self, part: str, places: Sequence[int]) -> list[Found]:
        pattern = phrase_pattern(part)
        for place in places:
            if match := pattern.search(self._passages[place].text):
                return [Found(place, self._passages[place], *match.span())]
        return []

    def _by_letters(self, wanted: str, places: Sequence[int]) -> list[Found]:
        """A PDF may break a word, and put a footer inside a sentence."""
        for place in places:
            if wanted in self._letters[place]:
                return [self._found(place, wanted)]

        for place in places:
            held = self._letters[place]
            if wanted[:_SHORTEST_START] in held:
                length = bisect_left(range(len(wanted) + 1), True, key=lambda size: wanted[:size] not in held) - 1
                following = range(place + 1, min(place + 1 + _PASSAGES_APART, len(self._passages)))
                if self._ends_its_page(place, wanted[:length]) and (
                    rest := self._by_letters(wanted[length:], following)
                ):
                    return [self._found(place, wanted[:length]), *rest]
        return []

    def _ends_its_page(self, place: int, letters: str) -> bool:
        """Whether nothing follows them on the passage's last line of text: only whole lines, such as a footer."""
        found = self._found(place, letters)
        return not _letters(found.passage.text[found.end :].partition("\n")[0])

    def _found(self, place: int, letters: str) -> Found:
        passage, first = self._passages[place], self._letters[place].index(letters)
        offsets = [at for at, character in enumerate(passage.text) for _ in _letters(character)]
        return Found(place, passage, offsets[first], offsets[first + len(letters) - 1] + 1)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
