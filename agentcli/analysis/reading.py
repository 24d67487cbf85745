"""Reads a document as it stands: pages, a section, the outline, or every occurrence of a phrase."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from agentcli.documents.index import DocumentIndex
from agentcli.documents.model import Block, Document, Passage
from agentcli.documents.passages import passages_of
from agentcli.documents.sections import Section
from agentcli.errors import ToolError
from agentcli.evidence.model import Cell, Evidence, ToolResult
from agentcli.evidence.observation import entry
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import count_of, rows_and_sentences, shorten, squeeze
from agentcli.text.words import terms, words

TABLE_GOES_ON = "The last table is too long for one result, and has more rows."
_PAGES = re.compile(r"(\d+)(?:\s*(?:[-–]|to)\s*(\d+))?")
_LONGEST_CONTEXT = 1200  # characters
_LONGEST_CAPTION = 240
_STRIDE = 200
_LETTERS = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\ud7af]+")  # of scripts that put spaces between words
_LONGEST_WORD = 40
_LOOK_ALIKES = {"'": "['’‘]", "’": "['’‘]", '"': '["“”]', "-": "[-‐‑–]"}


def on_pages(index: DocumentIndex, pages: str) -> list[Passage]:
    wanted = set(page_numbers(index, pages))
    return [passage for passage in index.content.printed if passage.page in wanted]


def page_numbers(index: DocumentIndex, pages: str) -> list[int]:
    """`pages` is a number, a range, or several with commas between."""
    count, wanted = index.metadata.pages, set[int]()
    for part in pages.split(","):
        found = _PAGES.fullmatch(part.strip())
        if found is None or int(found[1]) > int(found[2] or found[1]):
            raise ToolError(f"'{pages}' is not a page or a range of pages: write 12 or 12-14")
        if not 1 <= int(found[1]) <= count:
            raise ToolError(f"{index.name} has no page {found[1]}: it has pages 1 to {count}")
        wanted.update(range(int(found[1]), min(int(found[2] or found[1]), count) + 1))
    return sorted(wanted)


def in_section(index: DocumentIndex, section: Section) -> list[Passage]:
    return passages_of(Document(section.blocks), index.indexer.settings.passage_chars)


def outline(index: DocumentIndex, tokens: int, start: int) -> ToolResult:
    """The headings with their places. A long outline gives its upper levels, so that it covers the whole document."""
    headings = [block for block in index.content.document.blocks if block.kind == "heading"]
    if not headings:
        return ToolResult(f"{index.name} has no headings. It has {count_of(index.metadata.pages, 'page')}.", "empty")
    levels = sorted({block.level for block in headings})
    paging = index.metadata.paging

    def line(block: Block) -> str:
        indent = "  " * min(levels.index(block.level), 6)
        place = "" if paging == "none" else f" ({paging} {block.page})"
        return indent + shorten(block.text, 100) + place

    def lines(depth: int) -> list[str]:
        return [line(block) for block in headings if block.level <= levels[depth]]

    fitting = [depth for depth in range(len(levels)) if estimate_tokens("\n".join(lines(depth))) <= 2 * tokens]
    every = lines(max(fitting, default=0))
    shown = every[start : start + count_within(every[start:], tokens)]
    listing = Evidence("tool", index.name, "\n".join(shown), label="outline")
    notes = [f"{len(headings) - len(every)} lower headings are not listed."] if len(every) < len(headings) else []
    return ToolResult(evidence=(listing,), notes=tuple(notes), more=_rest(start, len(shown), len(every)))


def occurrences(index: DocumentIndex, phrase: str, within: Sequence[Passage] | None = None) -> list[Evidence]:
    """The sentence or row of each occurrence. Those in one sentence are one object, so that many cost little."""
    pattern = phrase_pattern(phrase)
    found = []
    for passage in _paragraphs(index.content.document) if within is None else within:
        if not pattern.search(passage.text):
            continue
        edges = _edges(passage.text)
        for span, matches in groupby(pattern.finditer(passage.text), key=partial(_span_around, edges)):
            item = index.evidence(passage, text=_between(passage.text, edges, *span))
            found += [item for _ in matches]
    return found


def quotes_of(index: DocumentIndex, phrase: str, within: Sequence[Passage] | None = None) -> list[Evidence]:
    """The occurrences to be read: each sentence once, and a table's rows together under its column headings."""
    pattern, document = phrase_pattern(phrase), index.content.document
    headers = {block.text for block in document.blocks if block.kind == "table" and block.text}
    found = []
    for passage in _paragraphs(document) if within is None else within:
        if not pattern.search(passage.text):
            continue
        edges = _edges(passage.text)
        spans = dict.fromkeys(_span_around(edges, match) for match in pattern.finditer(passage.text))
        header = next((line for line in passage.text.split("\n") if line in headers), "") if passage.is_table else ""
        body = passage.text.find(header) + len(header) if header else len(passage.text)
        rows = [_between(passage.text, edges, *span) for span in spans if span[0] >= body]
        others = [_between(passage.text, edges, *span) for span in spans if span[0] < body]
        found += [index.evidence(passage, text=text) for text in others if not (rows and text == header)]
        found += _under_headings(index, passage, header, rows)
    return found


def _batches(rows: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    for row in rows:
        if not batches or sum(map(len, batches[-1])) + len(row) > _LONGEST_CONTEXT:
            batches.append([])
        batches[-1].append(row)
    return batches


def _under_headings(index: DocumentIndex, table: Passage, header: str, rows: Sequence[str]) -> Iterator[Evidence]:
    """The rows with their cells, group by group. The caption comes too where it may be all that gives their scale."""
    by_label: dict[str, list[Cell]] = defaultdict(list)
    for cell in table.cells:
        by_label[cell.row].append(cell)

    def cells_of(row: str) -> list[Cell]:
        values = row.split("\t")
        return [cell for label in dict.fromkeys(values) for cell in by_label.get(label, ()) if cell.value in values]

    def group_of(row: str) -> str:
        groups = {cell.group for cell in cells_of(row)}
        return groups.pop() if len(groups) == 1 else ""

    for group, own in groupby(rows, key=group_of):
        for batch in _batches(list(own)):
            cells = tuple(cell for row in batch for cell in cells_of(row))
            is_scale_unsaid = any(cell.unit not in header.lower() for cell in cells)
            caption = shorten(table.caption, _LONGEST_CAPTION) if is_scale_unsaid else ""
            lines = filter(None, (caption, shorten(header, _LONGEST_CONTEXT), group, *batch))
            yield replace(index.evidence(table, text="\n".join(lines)), cells=cells)


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Letter case, line breaks and the shape of a quote mark do not count."""
    parts = ("".join(_LOOK_ALIKES.get(letter, re.escape(letter)) for letter in word) for word in phrase.split())
    return re.compile(r"\s+".join(parts), re.IGNORECASE)


def forms_in(text: str, phrase: str) -> Iterator[str]:
    """Each occurrence, with the rest of any word that it starts or ends in."""
    for match in phrase_pattern(phrase).finditer(text):
        before = _LETTERS.match(text[max(match.start() - _LONGEST_WORD, 0) : match.start()][::-1])
        after = _LETTERS.match(text, match.end(), match.end() + _LONGEST_WORD)
        start = match.start() - (len(before.group()) if before else 0)
        yield squeeze(text[start : after.end() if after else match.end()])


def is_form_of(form: str, phrase: str) -> bool:
    """Cookies is a form of cookie, but Indiana is none of India."""
    return words(form) == words(phrase) or (bool(terms(phrase)) and terms(form) == terms(phrase))


def part_of(pieces: Sequence[Evidence], tokens: int, start: int) -> ToolResult:
    """As many pieces as fit, from number `start` on, and where to go on from."""
    if pieces and start >= len(pieces):
        raise ToolError(f"There are only {len(pieces)} pieces, so start must be below that")
    count = count_within(map(entry, pieces[start:]), tokens)
    shown = tuple(pieces[start : start + count])
    return ToolResult(status="ok" if shown else "empty", evidence=shown, more=_rest(start, count, len(pieces)))


def read_on(index: DocumentIndex, passages: Sequence[Passage], tokens: int, most: int, start: int) -> ToolResult:
    """Running text from number `start` on. It ends before a table or after it, which may take up to `most` tokens."""
    pieces = [index.evidence(passage) for passage in passages]
    end = start + len(part_of(pieces, tokens, start).evidence)
    breaks = [n for n in range(1, len(passages)) if not _is_one_table(passages[n - 1], passages[n])]
    before = max((n for n in breaks if n <= end), default=0)
    after = min((n for n in breaks if n >= end), default=len(pieces))

    def fits(first: int) -> bool:
        return sum(estimate_tokens(entry(piece)) for piece in pieces[first:after]) <= most

    if fits(start):
        end = after
    elif before > start and fits(before):
        end = before

    notes = [TABLE_GOES_ON] if end not in (*breaks, len(pieces)) else []
    if end < len(pieces):
        notes.append(f"It runs to page {passages[-1].page}.")
    elif any(own.is_table for own in passages[-2:]) and (page := _page_that_goes_on(index, passages[-1].page)):
        notes.append(f"The table at the end of page {passages[-1].page} goes on on page {page}.")
    return ToolResult(
        evidence=tuple(pieces[start:end]), notes=tuple(notes), more=_rest(start, end - start, len(pieces))
    )


def _is_one_table(first: Passage, second: Passage) -> bool:
    """The parts of a table have the same column headings or, if it has none, the same place."""
    if not (first.is_table and second.is_table and first.section == second.section):
        return False
    headers = {next((line for line in own.text.split("\n") if "\t" in line), "") for own in (first, second)}
    return len(headers) == 1 or (first.page, first.line, first.caption) == (second.page, second.line, second.caption)


def _page_that_goes_on(index: DocumentIndex, page: int) -> int | None:
    """The next page, if this one's last table runs on to it."""
    for last, first in pairwise(index.content.passages):
        if last.page == page and first.page == page + 1 and _is_one_table(last, first):
            return first.page
    return None


def with_count(result: ToolResult, phrase: str, doc: str, where: str, count: int) -> ToolResult:
    """The count is evidence too, also when it is zero. `where` says what was searched."""
    counted = Evidence("tool", doc, f'"{phrase}" occurs {count_of(count, "time")} in {where}.')
    return replace(result, status="ok", evidence=(counted, *result.evidence))


def with_note(result: ToolResult, *notes: str) -> ToolResult:
    return replace(result, notes=(*result.notes, *notes))


def count_within(texts: Iterable[str], tokens: int) -> int:
    """How many of the texts fit. The first always does."""
    count = 0
    for text in texts:
        tokens -= estimate_tokens(text)
        if tokens < 0:
            return max(count, 1)
        count += 1
    return count


def _rest(start: int, count: int, every: int) -> dict[str, int] | None:
    return {"start": start + count} if start + count < every else None


def _paragraphs(document: Document) -> Iterator[Passage]:
    """Search passages would count a long table's headings once for each of its parts, and may end inside a phrase."""
    path: list[Block] = []
    for block in document.printed_blocks():
        if block.kind == "heading":
            path = [*(heading for heading in path if heading.level < block.level), block]
        section = " › ".join(shorten(heading.text, 100) for heading in path)
        is_table = block.kind == "table"
        yield Passage(block.page, block.full_text, section, block.cells, block.caption, is_table, block.line)


def _edges(text: str) -> list[int]:
    """Where each row and sentence starts, and where the text ends."""
    return [0, *(offset for offset, _ in rows_and_sentences(text)), len(text)]


def _span_around(edges: Sequence[int], match: re.Match[str]) -> tuple[int, int]:
    """Its sentences or rows. Of one that runs on, only a stretch, which neighbouring matches share."""
    first, last = edges[bisect_right(edges, match.start()) - 1], edges[bisect_right(edges, match.end() - 1)]
    if last - first <= _LONGEST_CONTEXT:
        return first, last
    return max(first, (match.start() // _STRIDE - 1) * _STRIDE), min(last, (match.end() // _STRIDE + 2) * _STRIDE)


def _between(text: str, edges: Sequence[int], start: int, end: int) -> str:
    """An end that falls inside a sentence is cut between words, so that no number is left half-written."""
    part = text[start:end]
    if edges[bisect_right(edges, start) - 1] != start:
        part = "…" + part[part.find(" ", 0, _STRIDE) + 1 :]
    if edges[bisect_right(edges, end) - 1] != end:
        space = part.rfind(" ", -_STRIDE)
        part = (part[:space] if space > 0 else part) + "…"
    return part.strip(" \n")
