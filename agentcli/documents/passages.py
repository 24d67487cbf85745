"""Cuts a document into passages: each from one page and one section, a table's rows always under their headings."""

from collections.abc import Iterator

from agentcli.documents.model import Block, Document, Passage, TableRow
from agentcli.text.sentences import sentences


def passages_of(document: Document, size: int) -> list[Passage]:
    passages: list[Passage] = []
    path: list[Block] = []
    lines: list[str] = []
    page, section, has_body = 0, "", False

    def close() -> None:
        nonlocal has_body
        if lines:
            passages.append(Passage(page, "\n".join(lines), section))
        lines.clear()
        has_body = False

    for block in document.blocks:
        if block.page != page or (block.kind == "heading" and has_body):
            close()
        page = block.page
        if block.kind == "heading":
            path = [*(heading for heading in path if heading.level < block.level), block]
            section = " › ".join(heading.text[:100] for heading in path[-2:])
        if block.kind == "table":
            lead = "\n".join(lines)
            if len(lead) > size / 3:
                close()
                lead = block.caption[-size // 4 :]
            lines.clear()
            has_body = False
            passages += _table(block, lead, section, size)
            continue
        for piece in _pieces(block.text, size):
            if sum(len(line) + 1 for line in lines) + len(piece) > size:
                close()
            lines.append(piece)
        has_body = has_body or block.kind == "text"
    close()
    return passages


def _pieces(text: str, size: int) -> Iterator[str]:
    if len(text) <= size:
        yield text
        return
    piece = ""
    for sentence in sentences(text):
        if piece and len(piece) + len(sentence) >= size:
            yield piece
            piece = ""
        while len(sentence) > size:
            cut = sentence.rfind(" ", size // 2, size) + 1 or size
            yield sentence[:cut].strip()
            sentence = sentence[cut:]
        piece = f"{piece} {sentence}".strip()
    if piece:
        yield piece


def _table(block: Block, lead: str, section: str, size: int) -> Iterator[Passage]:
    """A table may run to twice the size, up to the 2,000 characters that a search result may have."""
    limit = min(2 * size, 2000)
    head = "\n".join(part for part in (lead, block.text[: limit // 2]) if part)
    batches: list[list[TableRow]] = [[]]
    for row in block.rows:
        if batches[-1] and len(head) + sum(len(other.text) + 1 for other in (*batches[-1], row)) > limit:
            batches.append([])
        batches[-1].append(row)
    for batch in batches:
        cells = tuple(cell for row in batch for cell in row.cells)
        text = "\n".join([head, *(row.text for row in batch)]).strip("\n")
        for piece in _pieces(text, limit):
            yield Passage(block.page, piece, section, cells, block.caption, is_table=True)
