"""Makes headings and paragraphs of the rows that are no table. Those that stand in columns are kept as they lie."""

import itertools
import re
import statistics
from collections.abc import Iterator

from agentcli.documents.layout.outline import LABELLED, number_of
from agentcli.documents.layout.rows import SOFT_HYPHEN, Row, joined
from agentcli.documents.layout.tables.grid import CAPTION
from agentcli.documents.layout.tables.words import MARK
from agentcli.documents.model import Block

LIST_MARK = re.compile(r"[•◦▪●■‣·\uf0a7\uf0b7] ?\S|[–*+-] \S|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] \S")
_BULLET = re.compile(r"[•◦▪●■‣–*-] ?\S|\(?(?:\d{1,2}|[a-z])[.)] [A-Z]")
_UNNUMBERED = 6  # a heading's style, past the depth of any number
_WIDEST = 160  # characters


def text_block(text: str, page: int, line: int | None = None) -> Block:
    """A paragraph, or an item of a list if it starts with a mark."""
    return Block("text", page, text, line=line, form="item" if LIST_MARK.match(text) else "prose")


def text_blocks(rows: list[Row], page: int, size: float) -> list[Block]:
    blocks: list[Block] = []
    for is_loose, stretch in _loose_stretches(rows):
        blocks += [loose_block(stretch, page)] if is_loose else _prose(stretch, page, size)
    return blocks


def loose_block(rows: list[Row], page: int) -> Block:
    return Block("text", page, as_they_lie(rows).replace(SOFT_HYPHEN, "-"), form="code")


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
    """Lower for a more prominent heading; 0 for a paragraph that is none. Tens give the size, and units the style."""
    main, is_bold = paragraph[0].main, all(map(_is_bold, paragraph))
    if len(text) > (400 if is_bold else 150) or not _may_head(text):
        return 0
    if not main.size:
        return 0  # a watermark, or other text that was set aside

    is_larger = all(row.main.size > 1.12 * size for row in paragraph)
    is_short = len(paragraph) == 1 and len(text) < 80 and text[-1] not in ".,;:"
    is_set_apart = LABELLED.match(text) or (text.isupper() and len(text) > 8) or (main.italic and len(text) < 50)
    if not (is_larger or is_bold or (is_short and is_set_apart)) or (text[0].islower() and not is_short):
        return 0

    number = number_of(text)
    style = number.depth if number else _UNNUMBERED + [not text.isupper(), main.italic, not is_bold].count(True)
    return max(40 - round(main.size / size * 10), 1) * 10 + style


def _may_head(text: str) -> bool:
    """A caption names a table or a figure, and not the text after it."""
    if CAPTION.match(text) and not text.lower().startswith("exhibit"):
        return False
    return bool(re.search(r"[^\W\d_]{2}", text)) and text[0] != "(" and ". . ." not in text


def as_they_lie(rows: list[Row]) -> str:
    """Spaces keep each run about where it stands, and at least two part it from its neighbour."""
    runs = [run for row in rows for run in row.runs]
    margin = min(run.left for run in runs)
    letter = statistics.median((run.right - run.left) / len(run.text) for run in runs)
    letter = max(letter, (max(run.right for run in runs) - margin) / _WIDEST, 1)

    lines = []
    for row in rows:
        line = ""
        for run in row.runs:
            line = (f"{line}  " if line else "").ljust(round((run.left - margin) / letter)) + run.text
        lines.append(line)
    return "\n".join(lines)


def _loose_stretches(rows: list[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """The rows in stretches, and whether each is set in columns, so that joining its lines would mix them."""
    gapped = [number for number, row in enumerate(rows) if _has_gap(row)]
    loose: set[int] = set()
    for above, below in itertools.pairwise(gapped):
        between = rows[above + 1 : below]
        width = rows[above].right - rows[above].left
        is_close = 0 < rows[below].top - rows[above].top < 2.5 * (below - above) * rows[above].height
        if is_close and len(between) < 3 and all(row.right - row.left < 0.6 * width for row in between):
            loose.update(range(above, below + 1))

    for is_loose, numbers in itertools.groupby(range(len(rows)), key=loose.__contains__):
        yield is_loose, [rows[number] for number in numbers]


def _has_gap(row: Row) -> bool:
    runs = row.runs[1:] if MARK.fullmatch(row.runs[0].text) or row.runs[0].text.isdigit() else row.runs
    return any(after.left - before.right > row.height for before, after in itertools.pairwise(runs))
