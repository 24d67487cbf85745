"""Cuts a document into passages: each from one page and one section, with tables, lists and code kept together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from agentcli.documents.model import Block, Document, Passage, TableRow
from agentcli.documents.pictures.marks import marked_text
from agentcli.text.sentences import sentences, shorten

_LONGEST = 2000  # characters that a search result may have
_HEADING_CHARS = 100
_WIDE = re.compile("[\u2e80-\ud7af]")


@dataclass(frozen=True)
class _Piece:
    """Text that is not cut any further."""

    text: str
    line: int | None


def passages_of(document: Document, size: int) -> list[Passage]:
    """A table, a list or a block of code may run well past `size`, so as to stay whole."""
    size = _for_its_script(document, size)
    passages: list[Passage] = []
    path: list[Block] = []
    pieces: list[_Piece] = []
    page, section, has_body = 0, "", False

    def close() -> None:
        nonlocal has_body
        if pieces:
            passages.append(Passage(page, _text(pieces), section, line=pieces[0].line))
        pieces.clear()
        has_body = False

    for group in _groups(document.blocks):
        block = group[0]
        outer = [heading for heading in path if heading.level < block.level]
        ends_section = block.kind == "heading" or (block.level > 0 and len(outer) < len(path))
        if block.page != page or (has_body and (ends_section or (block.illustration and block.text))):
            close()
        page = block.page
        if ends_section:
            path = [*outer, block] if block.kind == "heading" else outer
            section = " › ".join(shorten(heading.text, _HEADING_CHARS) for heading in path)
        if block.kind == "table":
            lead = _text(pieces)
            if len(lead) > size / 3:
                close()
                lead = _ending(block.caption, size // 4)
            passages += _table(block, lead, section, size, pieces[0].line if pieces else block.line)
            pieces.clear()
            has_body = False
            continue
        is_prose = group[-1].form == "prose"
        for piece in _prose(block, size) if is_prose else _kept_whole(group, size):
            # A heading stays with the list or code under it, however long that is.
            if len(_text([*pieces, piece])) > (size if is_prose or has_body else _LONGEST):
                close()
            pieces.append(piece)
            has_body = has_body or block.kind != "heading"
    close()
    return passages


def with_running_lines(passages: Sequence[Passage], document: Document) -> list[Passage]:
    """Each page's first passage under its headers, and its last above its footers."""
    pages: dict[int, list[Passage]] = {}
    for passage in passages:
        pages.setdefault(passage.page, []).append(passage)

    heads = [line for line in document.running_lines if line.is_head]
    feet = [line for line in document.running_lines if not line.is_head]
    for line in (*reversed(heads), *feet):
        own = pages.setdefault(line.page, [Passage(line.page, "")])
        if line.is_head:
            own[0] = replace(own[0], text=f"{line.text}\n{own[0].text}".rstrip("\n"))
        else:
            own[-1] = replace(own[-1], text=f"{own[-1].text}\n{line.text}".lstrip("\n"))
    return [passage for page in sorted(pages) for passage in pages[page]]


def _for_its_script(document: Document, size: int) -> int:
    """A Chinese, Japanese or Korean character says as much as three letters, and costs an encoder as much."""
    length = sum(len(block.text) for block in document.blocks)
    wide = sum(len(_WIDE.findall(block.text)) for block in document.blocks if not block.text.isascii())
    return size * length // (length + 2 * wide) if 10 * wide > length else size


def _text(pieces: Iterable[_Piece]) -> str:
    return "\n".join(piece.text for piece in pieces)


def _ending(text: str, limit: int) -> str:
    """The last whole words that fit."""
    return text if len(text) <= limit else text[-limit - 1 :].split(" ", 1)[-1]


def _groups(blocks: Sequence[Block]) -> list[list[Block]]:
    """Each block alone, but a list's items or a block of code together with the paragraph before them."""
    groups: list[list[Block]] = []
    for block in blocks:
        if groups and _goes_with(groups[-1][-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _goes_with(last: Block, block: Block) -> bool:
    if last.kind != "text" or last.page != block.page or block.form == "prose":
        return False
    return last.form == "prose" or last.form == block.form == "item"


def _prose(block: Block, size: int) -> list[_Piece]:
    return [_Piece(text, block.line) for text in _cut(marked_text(block), _LONGEST if block.illustration else size)]


def _kept_whole(group: list[Block], size: int) -> Iterator[_Piece]:
    """A list or code under the sentence before it. If that ends in a colon, each part of a long one has it."""
    limit = max(size, min(3 * size, _LONGEST - _HEADING_CHARS))
    first, lead = group[0], ""
    whole = "\n".join(block.text for block in group)
    if len(whole) <= size or (len(whole) <= limit and (first.form != "prose" or len(first.text) <= size / 2)):
        yield _Piece(whole, first.line)
        return
    if first.form == "prose":
        group, last = group[1:], sentences(first.text)[-1]
        lead = last if len(last) <= limit / 3 else ""
        if before := first.text.removesuffix(lead).rstrip():
            yield from (_Piece(text, first.line) for text in _cut(before, size))
    parts = [part for block in group for part in _parts(block, limit - len(lead) - 1)]
    fits = len(lead) + len(_text(parts)) < limit
    leads_into_all = lead.endswith((":", "："))  # a contract's next clauses do not go on from its last sentence
    for number, batch in enumerate([parts] if fits else _batches(parts, size - len(lead))):
        line = first.line if lead and number == 0 else batch[0].line
        opening = lead if number == 0 or leads_into_all else ""
        yield _Piece(f"{opening}\n{_text(batch)}".strip("\n"), line)


def _parts(block: Block, limit: int) -> Iterator[_Piece]:
    """Where a block may be cut: code between lines, and an item only if it is too long by itself."""
    lines = block.text.split("\n") if block.form == "code" else [block.text]
    for offset, line in enumerate(lines):
        for text in _cut(line, limit):
            yield _Piece(text, block.line and block.line + offset)


def _batches(parts: list[_Piece], size: int) -> list[list[_Piece]]:
    batches: list[list[_Piece]] = []
    length = 0
    for part in parts:
        if not batches or length + len(part.text) > size:
            if not part.text.strip():
                continue
            batches.append([])
            length = 0
        batches[-1].append(part)
        length += len(part.text) + 1
    return batches


def _cut(text: str, size: int) -> Iterator[str]:
    if len(text) <= size:
        yield text
        return
    piece = ""
    for sentence in sentences(text):
        if piece and len(piece) + len(sentence) >= size:
            yield piece
            piece = ""
        start = 0
        while len(sentence) - start > size:
            cut = sentence.rfind(" ", start + size // 2, start + size) + 1 or start + size
            yield sentence[start:cut].strip()
            start = cut
        piece = f"{piece} {sentence[start:]}".strip()
    if piece:
        yield piece


def _table(block: Block, lead: str, section: str, size: int, line: int | None) -> Iterator[Passage]:
    """Every part of a long table is under its column headings."""
    limit = min(2 * size, _LONGEST)
    headings = block.text[: limit // 2]
    if headings != block.text:  # too long to repeat whole, as the first row of a contract in two columns is
        for piece in _cut(block.text, limit):
            yield Passage(block.page, piece, section, caption=block.caption, is_table=True, line=line)

    head = "\n".join(part for part in (lead, headings) if part)
    batches: list[list[TableRow]] = [[]]
    for row in block.rows:
        if batches[-1] and len(head) + sum(len(other.text) + 1 for other in (*batches[-1], row)) > limit:
            batches.append([])
        batches[-1].append(row)
    for batch in batches:
        cells = tuple(cell for row in batch for cell in row.cells)
        text = "\n".join([head, *(row.text for row in batch)]).strip("\n")
        for piece in _cut(text, limit):
            yield Passage(block.page, piece, section, cells, block.caption, is_table=True, line=line)
