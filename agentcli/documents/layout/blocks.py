"""Turns a page's rows into headings, paragraphs and tables."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from agentcli.documents.layout.facts import table_block
from agentcli.documents.layout.rows import Row
from agentcli.documents.layout.tables import Grid, find_grids, opens_page
from agentcli.documents.layout.word_tables import continued_words, word_tables
from agentcli.documents.model import Block, TableRow
from agentcli.text.sentences import sentences, shorten

SOFT_HYPHEN = "\u00ad"
LABELLED = re.compile(
    r"(part|chapter|article|item|section|appendix|annex|schedule|note)\s+(?:\d+[A-Z]?|[IVX]+|[A-Z])\b(?![,.]\d)[.:]?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.?(?= +[A-Z])")
_BULLET = re.compile(r"[•◦▪●■‣–*-] ?\S|\(?(?:\d{1,2}|[a-z])[.)] [A-Z]")
LIST_MARK = re.compile(r"[•◦▪●■‣·\uf0a7\uf0b7] ?\S|[–*+-] \S|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] \S")
_UNSPACED_END = re.compile("[\u3000-\u9fff\uff00-\uffef]$")


def body_size(pages: list[list[Row]]) -> float:
    sizes: Counter[float] = Counter()
    for row in (row for rows in pages for row in rows):
        sizes[round(row.main.size, 1)] += len(row.main.text)
    return sizes.most_common(1)[0][0] if sizes else 10.0


@dataclass(frozen=True)
class OpenTable:
    """A table at the foot of a page, which the next page may go on with."""

    block: Block
    grid: Grid | None = None
    header: Row | None = None
    """The line of headings, for a table of words."""
    text_above: str = ""
    """Where its note on units stands."""


def page_blocks(
    rows: list[Row], page: int, size: float, before: list[Block], above: OpenTable | None
) -> tuple[list[Block], OpenTable | None]:
    blocks: list[Block] = []
    done, last = 0, None
    if above and above.header:
        done, cells = continued_words(above.header, rows)
        if cells:
            blocks.append(_word_table(cells, page, above.block.caption))
            last = above
    rows, done = rows[done:], 0
    for grid in find_grids(rows, above.grid if above else None):
        blocks += _words(rows[done : grid.start], page, size)[0]
        text_above, caption = "\n".join(block.text for block in blocks), caption_from(blocks or before[-2:])
        if above and not done and _goes_on(grid, rows, above):
            text_above = f"{above.text_above}\n{text_above}"
            caption = above.block.caption or caption
        blocks.append(table_block(grid, page, caption, text_above))
        done, last = grid.stop, OpenTable(blocks[-1], grid, text_above=f"{text_above}\n{grid.corner}")
    rest, words = _words(rows[done:], page, size)
    blocks += rest
    last = words or last
    after = list(itertools.takewhile(lambda block: block.kind != "table", reversed(blocks)))
    # A page's own number or a short note may stand under it.
    is_last = len(after) <= 2 and all(len(b.text) < 200 and b.kind == "text" and b.text[-1] != ":" for b in after)
    return blocks, last if is_last else None


def _goes_on(grid: Grid, rows: list[Row], above: OpenTable) -> bool:
    """Whether the page's first table, whose headings were repeated or carried over, is the same table."""
    if above.grid is None or grid.headings != above.grid.headings:
        return False
    return opens_page(rows, grid.start, grid.spans[0][0])


def text_block(text: str, page: int, line: int | None = None) -> Block:
    """A paragraph, or an item of a list if it starts with a mark."""
    return Block("text", page, text, line=line, form="item" if LIST_MARK.match(text) else "prose")


def plain_table(cells: list[list[str]], page: int, caption: str = "") -> Block:
    """A table with no figures: its rows are kept whole, under the first."""
    lines = ["\t".join(row).rstrip() for row in cells]
    return Block("table", page, lines[0], rows=tuple(map(TableRow, lines[1:])), caption=caption)


def _words(rows: list[Row], page: int, size: float) -> tuple[list[Block], OpenTable | None]:
    """The blocks of rows that hold no figures, and the last table of words among them."""
    blocks: list[Block] = []
    done, last = 0, None
    for start, stop, cells in word_tables(rows):
        blocks += _prose(rows[done:start], page, size)
        blocks.append(_word_table(cells, page, caption_from(blocks)))
        done, last = stop, OpenTable(blocks[-1], header=rows[start])
    return blocks + _prose(rows[done:], page, size), last


def _word_table(cells: list[list[str]], page: int, caption: str) -> Block:
    return plain_table([[text.replace(f"{SOFT_HYPHEN} ", "") for text in row] for row in cells], page, caption)


def caption_from(blocks: list[Block]) -> str:
    """The short lines, or the one sentence, that lead into a table."""
    parts: list[str] = []
    for block in reversed(blocks[-4:]):
        if block.kind == "table":
            return " ".join(parts) or block.caption
        if block.kind == "text" and len(block.text) > 110:
            last = sentences(block.text)[-1]
            if not parts and (last.endswith(":") or re.search(r"\btable\b|\bfollow", last)):
                parts.append(shorten(last, 300))
            break
        parts.insert(0, block.text)
    return " ".join(parts)


def _prose(rows: list[Row], page: int, size: float) -> list[Block]:
    gaps = sorted(below.top - above.top for above, below in itertools.pairwise(rows) if below.top > above.top)
    pitch = gaps[len(gaps) // 4] if len(gaps) > 3 else 1.3 * size
    paragraphs: list[list[Row]] = []
    for number, row in enumerate(rows):
        widest = max(other.right for other in rows[max(number - 3, 0) : number + 3] if other.left < row.right + 20)
        if paragraphs and _flows(paragraphs[-1], row, pitch, widest):
            paragraphs[-1].append(row)
        else:
            paragraphs.append([row])
    blocks = []
    for paragraph in paragraphs:
        text = _joined([row.text for row in paragraph])
        level = _heading_level(paragraph, text, size)
        blocks.append(Block("heading", page, text, level) if level else text_block(text, page))
    return blocks


def _is_bold(row: Row) -> bool:
    return all(run.bold for run in row.runs if len(run.text) > 3) and row.main.bold


def _flows(paragraph: list[Row], row: Row, pitch: float, widest: float) -> bool:
    above = paragraph[-1]
    text, before = row.text, above.text
    mid_sentence = text[0].islower() and before[-1] not in ".:!?"
    if row.top < above.top:  # the top of the next column
        return mid_sentence
    if row.top - above.top > max(1.22 * pitch, 1.1 * row.height) + (row.height if mid_sentence else 0):
        return False
    if mid_sentence:
        return before.endswith(SOFT_HYPHEN) or above.right > widest - 0.4 * (widest - above.left)
    if _is_bold(above) != _is_bold(row) or abs(above.main.size - row.main.size) > 1 or _BULLET.match(text):
        return False
    if _is_bold(row) and LABELLED.match(text):
        return False
    if row.left > above.left + row.height and before[-1] in ".:" and not _BULLET.match(paragraph[0].text):
        return False
    next_word = (row.right - row.left) * (len(text.split()[0]) + 2) / len(text) if " " in text else row.height * 2
    return above.right + next_word + 0.06 * (widest - above.left) > widest and len(before) > 20


def _joined(lines: list[str]) -> str:
    text = lines[0]
    for line in lines[1:]:
        if text.endswith(SOFT_HYPHEN):
            text = text[:-1] + ("" if line[0].islower() else "-") + line
        else:
            text += line if re.search(r"\w-$", text[-2:]) or _UNSPACED_END.search(text[-1]) else f" {line}"
    return text.replace(SOFT_HYPHEN, "-")


def _heading_level(paragraph: list[Row], text: str, size: float) -> int:
    """Lower for a more prominent heading; 0 for a paragraph that is none."""
    main = paragraph[0].main
    larger = all(row.main.size > 1.12 * size for row in paragraph)
    bold = all(_is_bold(row) for row in paragraph)
    numbered = _NUMBERED.match(text)
    short = len(paragraph) == 1 and len(text) < 80 and text[-1] not in ".,;:"
    plain_title = short and (
        LABELLED.match(text) or (text.isupper() and len(text) > 8) or (main.italic and len(text) < 50)
    )
    if len(text) > (400 if bold else 150) or not re.search(r"[^\W\d_]{2}", text) or text[0] == "(" or ". . ." in text:
        return 0
    if not main.size:
        return 0  # a watermark, or other text that was set aside
    if not (larger or bold or plain_title) or (text[0].islower() and not short):
        return 0
    style = 1 if LABELLED.match(text) else 2 + min(numbered.group().strip(".").count("."), 3) if numbered else 6
    if style == 6:
        style += (not text.isupper()) + main.italic + (not bold)
    return max(40 - round(main.size / size * 10), 1) * 10 + style
