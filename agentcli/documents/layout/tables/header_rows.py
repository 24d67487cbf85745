"""Tells the rows that head a table of figures from its body, its caption and the text above it."""

import itertools
import re

from agentcli.documents.layout.rows import Row, Run, Span
from agentcli.documents.layout.tables.grid import CAPTION, VALUE, YEAR, is_figures, is_value
from agentcli.periods import find_periods

MAX_LABEL_LINES = 4


def is_header(split: list[list[Run]], number: int, below: int, data: list[int]) -> bool:
    """Whether a row that has numbers in it names the columns of the row of values `below` it."""
    runs, values = split[number], split[below][1:]
    is_first = not any(number - 2 <= other < number and is_value(split[other][-1].text) for other in data)
    if not is_first or below - number > 4 or len(values) < 2:
        return False

    above = [run for runs in split[max(number - 1, 0) : number] for run in runs if not is_value(run.text)]
    if all(any(run.order == upper.order + 1 and run.meets(upper) for upper in above) for run in runs):
        return True  # the last lines of headings that wrap
    if _is_headed(split, number):
        return False

    counted = [int(run.text) for run in runs[1:] if run.text.isdecimal()]
    if len(counted) > 2 and all(after == before + 1 for before, after in itertools.pairwise(counted)):
        return True
    if re.fullmatch(r"\(\D+\)", runs[0].text):
        return True  # a note on units stands in the corner
    over_figures = [run for run in runs[1:] if any(run.meets(v) and VALUE.fullmatch(v.text) for v in values)]
    if any(is_figures(run.text) and re.search(r"\d[,.]\d", run.text) for run in over_figures):
        return False
    names = [run.text for run in over_figures if not is_value(run.text) or YEAR.fullmatch(run.text)]
    return len(set(names)) > 1 and len(names) >= len(over_figures) / 3


def _is_headed(split: list[list[Run]], number: int) -> bool:
    """Whether a row just above has a heading for each of this one's values."""
    return any(len(runs) >= len(split[number]) - 1 for runs in split[max(number - 2, 0) : number])


def is_spanner(runs: list[Run], values: list[Run]) -> bool:
    """Whether a line is set across the columns of figures to name the rows under it. A period heads a new table."""
    if len(runs) > 1 or len(values) < 3 or not all(is_value(run.text) for run in values[1:]):
        return False
    run, left, right = runs[0], values[1].left, values[-1].right
    is_centred = abs(run.middle - (left + right) / 2) < 0.15 * (right - left) and run.left > values[0].right
    return is_centred and bool(re.match(r"[^\W\d_]{3}", run.text)) and not find_periods(run.text)


def header_of(
    rows: list[Row], split: list[list[Run]], first: int, floor: int, columns: list[Span], edge: float
) -> tuple[int, int, list[list[Run]]]:
    """Where the table starts, where its labels start, and the heading lines between."""

    def near(n: int) -> bool:
        return n >= floor and -rows[n].height < rows[n + 1].top - rows[n].bottom < 2.2 * rows[n].height

    def is_label(n: int) -> bool:
        return len(split[n]) == 1 and split[n][0].middle < columns[0][0] and rows[n].right < edge + 25

    def is_heading(n: int) -> bool:
        runs = split[n]
        text, is_alone = runs[0].text, len(runs) == 1
        if runs[-1].middle <= columns[0][0] or runs[0].left >= columns[-1][1]:
            return False
        if CAPTION.match(text) or any(run.text.count(" ") > 13 and "(" not in run.text for run in runs):
            return False
        if is_alone and (text.endswith(("。", ":")) or rows[n].main.size > 1.15 * size):
            return False
        is_prose = any(run.left < columns[0][0] - 40 and run.right > edge for run in runs)
        return not is_prose or (is_alone and len(text) < 60 and bool(find_periods(text)))

    size = rows[first].main.size
    labels = first
    while first - labels < MAX_LABEL_LINES and near(labels - 1) and is_label(labels - 1):
        labels -= 1
    start = labels
    while labels - start < 7 and near(start - 1):
        wrapped_corner = start < labels and is_label(start - 1) and near(start - 2) and len(split[start - 2]) > 1
        if not is_heading(start - 1) and not (wrapped_corner and is_heading(start - 2)):
            break
        start -= 1

    start, labels = _trimmed(rows, split, start, labels, first)
    if start == labels:
        return first, first, []
    return start, labels, split[start:labels]


def _trimmed(rows: list[Row], split: list[list[Run]], start: int, stop: int, first: int) -> tuple[int, int]:
    """The lines of headings, without those at either end that belong to the text above or to the body."""
    while 0 < start < stop and len(split[start]) == 1 and _goes_on_from(rows[start - 1], rows[start]):
        start += 1
    while stop - start > 1 and len(split[start]) == 1 and re.fullmatch(r"[(\[].*[)\]]", rows[start].text):
        start += 1  # a note under the title
    if stop - start > 1 and len(split[stop - 2]) > 2 and is_spanner(split[stop - 1], split[first]):
        stop -= 1
    return start, stop


def _goes_on_from(above: Row, row: Row) -> bool:
    """Whether a line is the next one of a caption or a paragraph."""
    is_close = -0.5 * row.height < row.top - above.bottom < 0.45 * row.height
    is_alike = abs(above.main.size - row.main.size) < 0.3 and above.main.bold == row.main.bold
    is_aligned = min(abs(above.main.left - row.left), abs(above.left + above.right - row.left - row.right) / 2) < 3
    is_text = CAPTION.match(above.text) or above.main.text.count(" ") > 6
    return is_close and is_alike and is_aligned and bool(is_text) and not re.search(r"(?i)\bended\b", row.text)
