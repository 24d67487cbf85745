"""Reads a document as it stands: pages, a section, the outline, or every occurrence of a phrase."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.model import Block, Document, Passage
from agentcli.documents.passages import passages_of
from agentcli.documents.sections import find_section
from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.observation import entry
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import count_of, sentences, shorten

_PAGES = re.compile(r"(\d+)(?:\s*(?:[-–]|to)\s*(\d+))?")
_LOOK_ALIKES = {"'": "['’‘]", "’": "['’‘]", '"': '["“”]', "-": "[-‐‑–]"}


def on_pages(index: DocumentIndex, pages: str) -> list[Passage]:
    """`pages` is a number, a range, or several with commas between."""
    count, wanted = index.metadata.pages, set[int]()
    for part in pages.split(","):
        found = _PAGES.fullmatch(part.strip())
        if found is None or int(found[1]) > int(found[2] or found[1]):
            raise ToolError(f"'{pages}' is not a page or a range of pages: write 12 or 12-14")
        if not 1 <= int(found[1]) <= count:
            raise ToolError(f"{index.name} has no page {found[1]}: it has pages 1 to {count}")
        wanted.update(range(int(found[1]), min(int(found[2] or found[1]), count) + 1))
    return [passage for passage in index.content.passages if passage.page in wanted]


def in_section(index: DocumentIndex, name: str) -> list[Passage] | None:
    section = find_section(index.content.document, name)
    if section is None:
        return None
    return passages_of(Document(section.blocks), index.indexer.settings.passage_chars)


def outline(index: DocumentIndex, tokens: int, start: int) -> ToolResult:
    """The headings with their places. A long outline gives its upper levels, so that it covers the whole document."""
    headings = [block for block in index.content.document.blocks if block.kind == "heading"]
    if not headings:
        return ToolResult(f"{index.name} has no headings. It has {count_of(index.metadata.pages, 'page')}.", "empty")
    levels = sorted({block.level for block in headings})
    paging = index.metadata.paging

    def lines(depth: int) -> list[str]:
        return [
            "  " * min(levels.index(block.level), 6)
            + shorten(block.text, 100)
            + ("" if paging == "none" else f" ({paging} {block.page})")
            for block in headings
            if block.level <= levels[depth]
        ]

    fitting = [depth for depth in range(len(levels)) if estimate_tokens("\n".join(lines(depth))) <= 2 * tokens]
    every = lines(max(fitting, default=0))
    shown = every[start : start + count_within(every[start:], tokens)]
    listing = Evidence("tool", index.name, "\n".join(shown), label="outline")
    notes = [f"{len(headings) - len(every)} lower headings are not listed."] if len(every) < len(headings) else []
    return ToolResult(evidence=(listing,), notes=tuple(notes), more=_rest(start, len(shown), len(every)))


def occurrences(index: DocumentIndex, phrase: str, within: Sequence[Passage] | None = None) -> list[Evidence]:
    """The sentence or row of each occurrence."""
    pattern = phrase_pattern(phrase)
    found = []
    for passage in _paragraphs(index.content.document) if within is None else within:
        for match in pattern.finditer(passage.text):
            found.append(index.evidence(passage, text=_around(passage.text, match.start(), match.end())))
    return found


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Letter case, line breaks and the shape of a quote mark do not count."""
    words = ("".join(_LOOK_ALIKES.get(letter, re.escape(letter)) for letter in word) for word in phrase.split())
    return re.compile(r"\s+".join(words), re.IGNORECASE)


def part_of(pieces: Sequence[Evidence], tokens: int, start: int) -> ToolResult:
    """As many pieces as fit, from number `start` on, and where to go on from."""
    if pieces and start >= len(pieces):
        raise ToolError(f"There are only {len(pieces)} pieces, so start must be below that")
    count = count_within([entry(item) for item in pieces[start:]], tokens)
    shown = tuple(pieces[start : start + count])
    return ToolResult(status="ok" if shown else "empty", evidence=shown, more=_rest(start, count, len(pieces)))


def with_count(result: ToolResult, phrase: str, where: str, count: int) -> ToolResult:
    """The count is evidence too, also when it is zero."""
    counted = Evidence("tool", where, f'"{phrase}" occurs {count_of(count, "time")} in {where}.')
    return replace(result, status="ok", evidence=(counted, *result.evidence))


def with_note(result: ToolResult, *notes: str) -> ToolResult:
    return replace(result, notes=(*result.notes, *notes))


def count_within(texts: Sequence[str], tokens: int) -> int:
    """How many of the texts fit. The first always does."""
    for count, text in enumerate(texts):
        tokens -= estimate_tokens(text)
        if tokens < 0:
            return max(count, 1)
    return len(texts)


def _rest(start: int, count: int, every: int) -> dict[str, int] | None:
    return {"start": start + count} if start + count < every else None


def _paragraphs(document: Document) -> Iterator[Passage]:
    """Search passages would count a long table's headings once for each of its parts, and may end inside a phrase."""
    path: list[Block] = []
    for block in document.blocks:
        if block.kind == "heading":
            path = [*(heading for heading in path if heading.level < block.level), block]
        section = " › ".join(shorten(heading.text, 100) for heading in path)
        yield Passage(block.page, block.full_text, section, caption=block.caption, line=block.line)


def _around(text: str, start: int, end: int) -> str:
    before = text[text.rfind("\n", 0, start) + 1 : end]
    after = text[start:].partition("\n")[0] if "\n" not in text[start:end] else text[start:end]
    if "\t" in before + after:
        return before + after[end - start :]
    opening = len(before.rstrip()) - len(sentences(before)[-1])
    return (before[min(opening, len(before) - (end - start)) :] + sentences(after)[0][end - start :]).strip()
