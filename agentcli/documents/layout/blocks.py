"""Turns a page's rows into headings, paragraphs and tables."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.documents.layout.facts import table_block
from agentcli.documents.layout.figure_tables import find_grids, opens_page
from agentcli.documents.layout.labels import Line
from agentcli.documents.layout.loose_lines import as_they_lie, loose_stretches
from agentcli.documents.layout.numbering import LABELLED, number_of
from agentcli.documents.layout.row_cells import with_whole_labels
from agentcli.documents.layout.rows import SOFT_HYPHEN, Row, joined
from agentcli.documents.layout.tables import CAPTION, VALUE, Grid
from agentcli.documents.layout.word_tables import WordTable, word_tables
from agentcli.documents.model import Block, TableRow
from agentcli.text.sentences import sentences, shorten

_BULLET = re.compile(r"[•◦▪●■‣–*-] ?\S|\(?(?:\d{1,2}|[a-z])[.)] [A-Z]")
LIST_MARK = re.compile(r"[•◦▪●■‣·\uf0a7\uf0b7] ?\S|[–*+-] \S|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] \S")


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
    words: WordTable | None = None
    text_above: str = ""
    """Where its note on units stands."""


def page_blocks(
    rows: list[Row], page: int, size: float, before: list[Block], above: OpenTable | None
) -> tuple[list[Block], OpenTable | None]:
    blocks: list[Block] = []
    last = None
    for part in _around_word_tables(rows, above.words if above else None):
        carried = None if blocks else above
        if isinstance(part, WordTable):
            blocks.append(_word_table(part, page, blocks or before[-2:], carried))
            last = OpenTable(blocks[-1], words=part)
        else:
            last = _add_rows(blocks, with_whole_labels(part), page, size, before, carried) or last

    after = list(itertools.takewhile(lambda block: block.kind != "table", reversed(blocks)))
    # A page's own number or a short note may stand under it.
    is_last = len(after) <= 2 and all(len(b.text) < 200 and b.kind == "text" and b.text[-1] != ":" for b in after)
    return blocks, last if is_last else None


def _around_word_tables(rows: list[Row], above: WordTable | None) -> Iterator[WordTable | list[Row]]:
    """The page's tables of words, and the rows between them."""
    owners = {run.order: table for table in word_tables(rows, above) for run in table.runs}
    given: set[int] = set()
    between: list[Row] = []
    for row in rows:
        for table in (owners[run.order] for run in row.runs if run.order in owners):
            if id(table) not in given:
                given.add(id(table))
                yield from (between, table) if between else (table,)
                between = []
        if rest := [run for run in row.runs if run.order not in owners]:
            between.append(Row(rest, row.top, row.bottom))
    yield between


def _add_rows(
    blocks: list[Block], rows: list[Row], page: int, size: float, before: list[Block], above: OpenTable | None
) -> OpenTable | None:
    """Adds the rows' text and tables of figures to the page's blocks, and gives the last table."""
    done, last = 0, None
    for grid in find_grids(rows, above.grid if above else None):
        blocks += _text(rows[done : grid.start], page, size)
        if grid.is_weak:
            blocks.append(_lines(rows[grid.start : grid.stop], page))
            done, last = grid.stop, None
            continue

        text_above, caption = _text_above(blocks), caption_from(blocks or before[-2:])
        if above and not done and _goes_on(grid, rows, above):
            text_above = f"{above.text_above}\n{text_above}"
            caption = above.block.caption or caption
        blocks.append(table_block(grid, page, caption, text_above))
        done, last = grid.stop, OpenTable(blocks[-1], grid, text_above=f"{text_above}\n{grid.corner}")
    blocks += _text(rows[done:], page, size)
    return last


def _text_above(blocks: list[Block]) -> str:
    """Where a table's note on units may stand. One with a numbered caption shares none with the table before it."""
    start = max((number for number, block in enumerate(blocks) if CAPTION.match(block.text)), default=0)
    return "\n".join(block.text for block in blocks[start:])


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


def _text(rows: list[Row], page: int, size: float) -> list[Block]:
    blocks: list[Block] = []
    for is_loose, stretch in loose_stretches(rows):
        blocks += [_lines(stretch, page)] if is_loose else _prose(stretch, page, size)
    return blocks


def _lines(rows: list[Row], page: int) -> Block:
    return Block("text", page, as_they_lie(rows).replace(SOFT_HYPHEN, "-"), form="code")


def _word_table(table: WordTable, page: int, before: list[Block], above: OpenTable | None) -> Block:
    cells = [[joined([run.text for run in cell]) if cell else "" for cell in row] for row in table.rows]
    head = cells.pop(0) if table.has_headings else []
    caption = caption_from(before)
    if above and above.words and table.goes_on_from(above.words):
        carried = above.block.text.split("\t") if above.block.text else []
        if not head or head == carried:
            cells = cells[1:] if cells[0] == carried else cells
            head, caption = carried, above.block.caption

    if len(head) == len(table.spans) and any(VALUE.fullmatch(text) for row in cells for text in row[1:]):
        lines = [Line(row[0], {column: text for column, text in enumerate(row[1:]) if text}) for row in cells]
        return table_block(Grid(0, 0, head[0], head[1:], lines), page, caption, caption)
    return plain_table([head, *cells], page, caption)


def caption_from(blocks: list[Block]) -> str:
    """The short lines, or the one sentence, that lead into a table."""
    parts: list[str] = []
    for block in reversed(blocks[-4:]):
        if block.kind == "table":
            return " ".join(parts) or block.caption
        if block.form == "code":
            break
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
        text = joined([row.text for row in paragraph])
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


def _heading_level(paragraph: list[Row], text: str, size: float) -> int:
    """Lower for a more prominent heading; 0 for a paragraph that is none."""
    main = paragraph[0].main
    larger = all(row.main.size > 1.12 * size for row in paragraph)
    bold = all(_is_bold(row) for row in paragraph)
    number = number_of(text)
    short = len(paragraph) == 1 and len(text) < 80 and text[-1] not in ".,;:"
    plain_title = short and (
        LABELLED.match(text) or (text.isupper() and len(text) > 8) or (main.italic and len(text) < 50)
    )
    if len(text) > (400 if bold else 150) or not re.search(r"[^\W\d_]{2}", text) or text[0] == "(" or ". . ." in text:
        return 0
    if CAPTION.match(text) and not text.lower().startswith("exhibit"):
        return 0  # it names a table or a figure, and not the text after it
    if not main.size:
        return 0  # a watermark, or other text that was set aside
    if not (larger or bold or plain_title) or (text[0].islower() and not short):
        return 0
    style = number.depth if number else 6
    if style == 6:
        style += (not text.isupper()) + main.italic + (not bold)
    return max(40 - round(main.size / size * 10), 1) * 10 + style
