"""Turns a page's rows into headings, paragraphs and tables."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.documents.layout.paragraphs import loose_block, text_blocks
from agentcli.documents.layout.rows import Row, joined
from agentcli.documents.layout.tables.cells import plain_table, table_block
from agentcli.documents.layout.tables.grid import CAPTION, Grid, Line, has_figures
from agentcli.documents.layout.tables.numbers import find_grids, opens_page
from agentcli.documents.layout.tables.row_cells import with_whole_labels
from agentcli.documents.layout.tables.words import WordTable, word_tables
from agentcli.documents.model import Block
from agentcli.text.sentences import sentences, shorten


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
        blocks += text_blocks(rows[done : grid.start], page, size)
        if grid.is_weak:
            blocks.append(loose_block(rows[grid.start : grid.stop], page))
            done, last = grid.stop, None
            continue

        text_above, caption = _text_above(blocks), caption_from(blocks or before[-2:])
        if above and not done and _goes_on(grid, rows, above):
            text_above = f"{above.text_above}\n{text_above}"
            caption = above.block.caption or caption
        blocks.append(table_block(grid, page, caption, text_above))
        done, last = grid.stop, OpenTable(blocks[-1], grid, text_above=f"{text_above}\n{grid.corner}")
    blocks += text_blocks(rows[done:], page, size)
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


def _word_table(table: WordTable, page: int, before: list[Block], above: OpenTable | None) -> Block:
    cells = [[joined([run.text for run in cell]) if cell else "" for cell in row] for row in table.rows]
    head = cells.pop(0) if table.has_headings else []
    caption = caption_from(before)
    if above and above.words and table.goes_on_from(above.words):
        carried = above.block.text.split("\t") if above.block.text else []
        if not head or head == carried:
            cells = cells[1:] if cells[0] == carried else cells
            head, caption = carried, above.block.caption

    lines = [Line(row[0], {column: text for column, text in enumerate(row[1:]) if text}) for row in cells]
    if len(head) == len(table.spans) and has_figures(lines):
        return table_block(Grid(head[0], head[1:], lines), page, caption, caption)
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
