"""Cuts a document into what is compared: headings, sentences, list items and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from agentcli.documents.model import Block, TableRow
from agentcli.periods import find_periods
from agentcli.text.sentences import sentences, squeeze
from agentcli.text.words import words

Key = tuple[str, ...]
_NUMBERING = re.compile(
    r"\s*(?:[-*+•]\s|\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})[.)](?:\s|$)|\d{1,2}(?:\.\d{1,2})+\s(?=[A-Z]))"
)
_CURRENCY = "[$¢-¥฿\u20a0-\u20c0﷼]"
_SIGNS = (
    _CURRENCY,
    "[%‰<>≤≥=≠±+×÷☐☑☒✓✗]",
    rf"(?<![\w%)])-(?={_CURRENCY}?\d)",  # a minus, and no hyphen
    rf"(?:(?<=\s)|(?<={_CURRENCY})|^)\.(?=\d)",  # as in .5
    rf"(?<={_CURRENCY})\((?=\d)",  # a loss, as in $(0.52)
)
_SIGN = re.compile(f"({'|'.join(_SIGNS)})")
_ENDED = re.compile(r"[.!?:;][”\")]*$")
_CODE_TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True, eq=False)
class Unit:
    text: str
    """A row has tabs between its cells."""
    block: Block
    headings: tuple[str, ...]
    """Those that it stands under, outermost first. A heading stands under itself. The title is not one."""
    position: int = 0
    row: TableRow | None = None
    is_numbered: bool = False
    """Its table's first column only counts the rows."""

    @property
    def is_heading(self) -> bool:
        return self.block.kind == "heading"

    @cached_property
    def key(self) -> Key:
        """The same for two units that differ only in layout."""
        if self.block.form == "code":
            return tuple(_CODE_TOKEN.findall(self.text))
        return key_of(self.text if self.row else unnumbered(self.text))

    @cached_property
    def shape(self) -> Key:
        return shape_of(unnumbered(self.text))

    @cached_property
    def section(self) -> Key:
        return key_of(unnumbered(self.headings[-1])) if self.headings else ()


def key_of(text: str) -> Key:
    """Words, and the signs that bear on their meaning."""
    parts = _SIGN.split(text.replace("−", "-"))
    return tuple(token for number, part in enumerate(parts) for token in ([part] if number % 2 else words(part)))


def shape_of(text: str) -> Key:
    """The key, with every date and number made alike."""
    for mention in reversed(find_periods(text)):
        if mention.anchored:
            text = f"{text[: mention.start]} 0 {text[mention.end :]}"
    return tuple("0" if token[0].isdigit() else token for token in key_of(text))


def unnumbered(text: str) -> str:
    mark = _NUMBERING.match(text)
    return text[mark.end() :] if mark else text


def units_of(blocks: Sequence[Block]) -> list[Unit]:
    found: list[Unit] = []
    path: list[Block] = []
    columns, title = "", _title(blocks)
    for block in blocks:
        if block.kind == "heading" and block is not title:
            path = [*(heading for heading in path if heading.level < block.level), block]
        headings = tuple(heading.text for heading in path)
        if block.kind == "table":
            if block.text != columns:  # a long table repeats its headings on each page
                found.append(Unit(block.text, block, headings))
            found += _rows(block, headings)
        else:
            parts = _parts(block)
            if parts and found and _runs_on(found[-1], block, parts[0]):
                found[-1] = replace(found[-1], text=f"{found[-1].text} {parts.pop(0)}")
            found += [Unit(part, block, headings) for part in parts]
        columns = block.text if block.kind == "table" else ""
    placed = (replace(unit, position=number) for number, unit in enumerate(found))
    return [unit for unit in placed if unit.key]


def _title(blocks: Sequence[Block]) -> Block | None:
    """A first heading that is above all the others."""
    headings = [block for block in blocks if block.kind == "heading"]
    return headings[0] if headings and all(other.level > headings[0].level for other in headings[1:]) else None


def _parts(block: Block) -> list[str]:
    if block.form == "code":
        return block.text.splitlines()
    if block.kind == "heading":
        return [squeeze(block.text)]
    body = unnumbered(block.text)
    parts = [squeeze(sentence) for sentence in sentences(body)]
    mark = block.text[: len(block.text) - len(body)]
    if parts and any(character.isalnum() for character in mark):
        parts[0] = f"{mark.strip()} {parts[0]}"
    return parts


def _rows(table: Block, headings: tuple[str, ...]) -> Iterator[Unit]:
    firsts = [row.text.partition("\t")[0].rstrip(".") for row in table.rows]
    numbers = [int(first) for first in firsts if first.isdecimal() and len(first) < 4]
    counts_up = len(numbers) > len(firsts) / 2 and all(b == a + 1 for a, b in pairwise(numbers))
    # A few quantities may count up by chance. A table that goes on from another page starts above 1.
    is_numbered = counts_up and (numbers[0] == 1 or len(numbers) > 4)
    for row in table.rows:
        yield Unit(row.text, table, headings, row=row, is_numbered=is_numbered)


def _runs_on(last: Unit, block: Block, opening: str) -> bool:
    """Whether a sentence runs over the page break."""
    if last.block.page == block.page or last.block.kind == "table" or _ENDED.search(last.text):
        return False
    return opening[:1].islower() or (block.kind == "text" and block.form == "prose" and not last.is_heading)
