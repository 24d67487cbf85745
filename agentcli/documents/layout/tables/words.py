"""Finds tables of words. With no numbers to go by, the evidence is that a page draws them cell by cell."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.documents.layout.rows import Row, Run, Span
from agentcli.documents.layout.tables.grid import CAPTION, CURRENCIES, VALUE, is_figures, is_value

MARK = re.compile(r"[^\w\s$€£¥₹]|[a-zA-Z]|[(\[]?\w{1,3}[.)\]]|\(?[\dA-Z]{1,3}(?:\.\d+)+\.?|[A-Z][A-Za-z]+ \w{1,3}\.")
"""What opens an item or a clause, and is set apart from its text."""
_BULLET = re.compile(r"[•◦▪●■‣·\ue000-\uf8ff]")
_LONGEST_HEADING = 120
_Cell = list[Run]


@dataclass
class WordTable:
    rows: list[list[_Cell]]
    """A cell is its runs, and has none if it is empty."""
    spans: list[Span]

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows for cell in row for run in cell]

    @property
    def has_headings(self) -> bool:
        """Whether the first row is short, and set in other type than the rest or over an empty corner."""
        first, *body = self.rows
        if not body or not all(first[1:]) or any(len(_text(cell)) > _LONGEST_HEADING for cell in first):
            return False
        if len(body) == 1 and not (first[-1][0].bold and not any(run.bold for cell in body[0][1:] for run in cell)):
            return False
        return not first[0] or not any(_style(row[-1][0]) == _style(first[-1][0]) for row in body[:2] if row[-1])

    def goes_on_from(self, above: "WordTable") -> bool:
        pairs = zip(self.spans, above.spans, strict=False)
        return len(self.spans) == len(above.spans) and all(_overlap(own, other) for own, other in pairs)


def word_tables(rows: list[Row], above: WordTable | None) -> Iterator[WordTable]:
    """`above` ended the page before, so a single row at the top is enough to go on with it."""
    runs = sorted((run for row in rows for run in row.runs), key=lambda run: run.order)
    row_of = {run.order: number for number, row in enumerate(rows) for run in row.runs}
    for table in _candidates(_drawn_rows(runs)):
        goes_on = above is not None and row_of[table.runs[0].order] == 0 and table.goes_on_from(above)
        is_list = len(table.spans) == 2 and _opens_item(table.runs[0].text)
        if not goes_on and (is_list or (len(table.rows) < 3 and not table.has_headings)):
            continue
        if _holds_words(table) and not _is_text(table, row_of) and not _heads_figures(table, rows, row_of):
            yield table


def _drawn_rows(runs: list[Run]) -> list[list[_Cell]]:
    """A cell is drawn line under line, and the next one starts back up, to its right."""
    rows: list[list[_Cell]] = []
    for run in runs:
        row = rows[-1] if rows else []
        if row and _goes_on(row, run):
            row[-1].append(run)
        elif row and run.left > row[-1][-1].right and run.top < row[-1][-1].bottom - 0.3 * run.height:
            row.append([run])
        else:
            rows.append([[run]])
    return [part for row in rows for part in _without_text_above(row)]


def _goes_on(row: list[_Cell], run: Run) -> bool:
    cell, last = row[-1], row[-1][-1]
    if abs(run.top - last.top) < 0.5 * run.height:
        is_mark = _BULLET.fullmatch(last.text) or (len(cell) > 1 and len(row) > 1 and MARK.fullmatch(last.text))
        return bool(is_mark) and 0 < run.left - last.right < 3 * run.height

    is_clear = len(row) == 1 or run.left > row[-2][-1].right
    is_under = last.top < run.top and run.top - last.bottom < 1.5 * run.height
    return is_clear and is_under and _overlap((run.left, run.right), _span(cell[-4:]))


def _without_text_above(row: list[_Cell]) -> list[list[_Cell]]:
    """A row's first cell follows on from whatever was drawn over it. Its own lines stand level with the others'."""
    first, *others = row
    if not others:
        return [row]
    top = min(cell[0].top for cell in others)
    bottom = max(cell[-1].bottom for cell in others)
    overhang = max(first[-1].bottom - bottom, 0)  # a centred cell reaches as far up as down

    start = len(first) - 1
    while start and first[start - 1].right < others[0][0].left:
        line = first[start - 1]
        is_level = line.top > top - 0.6 * line.height
        is_centred = line.top > top - overhang - 0.6 * line.height and first[start].top - line.bottom < line.height / 2
        if not is_level and not is_centred:
            break
        start -= 1
    return [[first[:start]], [first[start:], *others]] if start else [row]


def _candidates(rows: list[list[_Cell]]) -> Iterator[WordTable]:
    """Rows that follow each other down the page, and keep to the same columns."""
    taken: list[list[_Cell]] = []
    spans: list[Span] = []
    for row in [*rows, []]:
        wider = _with_row(spans, row) if taken and row and _follows(taken[-1], row) else None
        if wider:
            taken.append(row)
            spans = wider
            continue

        while taken and len(taken[-1]) == 1:
            taken.pop()
        if taken:
            yield WordTable([_in_columns(cells, spans) for cells in taken], spans)
        spans = (_with_row([], row) or []) if len(row) > 1 else []
        taken = [row] if spans else []


def _follows(above: list[_Cell], row: list[_Cell]) -> bool:
    first = row[0][0]
    gap = min(cell[0].top for cell in row) - max(cell[-1].bottom for cell in above)
    return -0.5 * first.height < gap < 3.5 * first.height and not CAPTION.match(first.text)


def _with_row(spans: list[Span], row: list[_Cell]) -> list[Span] | None:
    """The columns once they hold this row too, or None if one of its cells would join two."""
    wider = list(spans)
    used: set[int] = set()
    for left, right in map(_span, row):
        met = [number for number, span in enumerate(wider) if _overlap(span, (left, right))]
        if len(met) > 1 or used.intersection(met):
            return None
        if met:
            wider[met[0]] = (min(wider[met[0]][0], left), max(wider[met[0]][1], right))
        else:
            wider.append((left, right))
        used.add(met[0] if met else len(wider) - 1)
    return sorted(wider) if not spans or len(wider) - len(spans) < len(row) / 2 else None


def _in_columns(row: list[_Cell], spans: list[Span]) -> list[_Cell]:
    cells: list[_Cell] = [[] for _ in spans]
    for cell in row:
        cells[bisect_right(spans, cell[0].left, key=lambda span: span[0]) - 1] = cell
    return cells


def _holds_words(table: WordTable) -> bool:
    """Tables of figures are read by where their numbers stand, unless cells of text wrap between them."""
    body = table.rows[1:] or table.rows
    cells = [cell for row in body for cell in row[1:] if cell and _text(cell) not in CURRENCIES]
    figures = sum(is_figures(cell[0].text) for cell in cells)
    words = sum(not is_value(cell[0].text) and not is_figures(cell[0].text) for cell in cells)
    wrapped = sum(len(cell) > 1 and not is_value(cell[0].text) for cell in cells)
    wrapped += sum(len(row[0]) > 2 for row in body)
    if wrapped >= max(2, len(body) / 2):
        return figures < 2.5 * words
    numbers = sum(bool(VALUE.fullmatch(cell[0].text)) for cell in cells)
    return words > 3 * numbers and words >= figures / 2


def _heads_figures(table: WordTable, rows: list[Row], row_of: dict[int, int]) -> bool:
    """Whether these are only the lines of headings over a table of figures."""
    numbers = [row_of[run.order] for run in table.runs]
    if max(numbers) - min(numbers) > 8:
        return False
    for above, row in itertools.pairwise(rows[max(numbers) : max(numbers) + 7]):
        if row.top - above.bottom > 2 * row.height:
            break
        if len(row.runs) > 1 and sum(is_value(run.text) for run in row.runs) >= len(row.runs) / 3:
            return True
    return False


def _is_text(table: WordTable, row_of: dict[int, int]) -> bool:
    """A list, columns of prose and the boxes of a brochure are drawn from left to right too."""
    filled = [row for row in table.rows if sum(map(bool, row)) > 1]
    firsts = [row[0] for row in filled if row[0]]
    cells = [cell for row in table.rows for cell in row if cell]
    if len(filled) < 0.6 * len(table.rows) or len(cells) < 0.5 * len(table.rows) * len(table.spans):
        return True
    if not firsts:
        return True
    if any(max(run.size for run in cell) > 1.6 * min(run.size for run in cell) for cell in cells):
        return True
    if any(len(cell) > 12 and len(_text(cell)) > 30 * len(cell) for cell in firsts):
        return True

    # Columns of prose that are drawn line by line were parted when the page was put into rows.
    single_lines = [row for row in filled if all(len(cell) < 2 for cell in row)]
    parted = sum(len({row_of[cell[0].order] for cell in row if cell}) > 1 for row in single_lines)
    return parted > len(filled) / 2 and not table.has_headings


def _opens_item(text: str) -> bool:
    return bool(MARK.fullmatch(text)) or (text.isdigit() and len(text) < 3)


def _span(cell: _Cell) -> Span:
    if len(cell) == 1:
        return cell[0].left, cell[0].right
    return min(run.left for run in cell), max(run.right for run in cell)


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _text(cell: _Cell) -> str:
    return " ".join(run.text for run in cell)


def _style(run: Run) -> tuple[bool, bool, int]:
    return run.bold, run.italic, round(run.size)
