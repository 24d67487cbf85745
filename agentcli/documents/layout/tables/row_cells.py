"""Makes cells of the runs in a page's rows: one for each number with its signs, and one for a label that wraps."""

import re
from dataclasses import replace
from itertools import pairwise

from agentcli.documents.layout.rows import Row, Run, joined
from agentcli.documents.layout.superscripts import raised
from agentcli.documents.layout.tables.grid import CURRENCIES, VALUE, YEAR, is_value
from agentcli.documents.layout.tables.labels import FOOTNOTE

_PART = re.compile(rf"[{CURRENCIES}]|[(\-]*\d[\d,.]* ?[)%]*(?: %)?")
_ONE_CELL = re.compile(rf"[^\d,.()%\s{CURRENCIES}-]|\d-|[\d%] - |^[\d,.]+ ?\([^(]*%\)$")
_LEADER = re.compile(r"(?: ?\.){4,}")
_LETTER_MARKS = re.compile(r"(?:\([a-z]\))+")
_REACH = 8  # rows


def cells_of(rows: list[Row]) -> list[list[Run]]:
    return [
        _cells(row, rows[max(number - _REACH, 0) : number + _REACH]) if len(row.runs) > 1 else row.runs
        for number, row in enumerate(rows)
    ]


def with_whole_labels(rows: list[Row]) -> list[Row]:
    """A line under a row of values is a part of its label if the page draws it before those values."""
    rows = list(rows)
    for number in reversed(range(len(rows))):
        if number >= len(rows) or not is_value(rows[number].runs[-1].text):
            continue
        row = rows[number]
        has_label = not is_value(row.runs[0].text) and row.runs[0].text not in CURRENCIES
        own, values = (row.runs[:1], row.runs[1:]) if has_label else ([], row.runs)
        below = _label_lines(rows[number + 1 : number + 4], values[0])
        if not below:
            continue

        # Values that are centred on their label have as many of its lines over them as under them.
        lines = [*own, *below]
        above = _label_lines(rows[max(number - len(below), 0) : number][::-1], values[0])[::-1]
        is_centred = len(above) == len(below) and above[-1].bottom > lines[0].top - 0.4 * row.height
        lines = [*above, *lines] if is_centred else lines
        if [line.order for line in lines] == list(range(lines[0].order, values[0].order)):
            text = joined([line.text for line in lines])
            label = replace(lines[0], text=text, right=max(line.right for line in lines))
            start = number - len(above) if is_centred else number
            rows[start : number + 1 + len(below)] = [Row([label, *values], row.top, row.bottom)]
    return rows


def _label_lines(rows: list[Row], value: Run) -> list[Run]:
    lines = []
    for row in rows:
        if len(row.runs) > 1 or row.right > value.left or not 0 < value.order - row.runs[0].order < 8:
            break
        lines.append(row.runs[0])
    return lines


def _cells(row: Row, around: list[Row]) -> list[Run]:
    """The row's runs, with currency signs, brackets and percent signs put back on their numbers."""
    cells: list[Run] = []
    sign = ""
    for run in (part for whole in row.runs for part in _apart(whole, around)):
        text = _LEADER.sub("", run.text).strip()
        if not text or (run.height < 0.78 * row.height and not FOOTNOTE.sub("", text)):
            continue
        if cells and _LETTER_MARKS.fullmatch(text) and VALUE.fullmatch(cells[-1].text):
            continue  # a footnote's mark
        if cells and len(text) < 3 and run.size < 0.8 * cells[-1].size and abs(run.left - cells[-1].right) < 2:
            cells[-1].text += raised(text)  # a footnote's mark that was drawn later
        elif cells and text == ":" and run.left - cells[-1].right < 1.5 * run.size:
            cells[-1].text += text
        elif text in CURRENCIES:
            if cells and _has_signs_after(row):
                cells[-1].text += text
            else:
                sign = text
        elif cells and not text.strip(f")% {CURRENCIES}") and _takes_sign(cells[-1].text):
            cells[-1].text += text.strip(CURRENCIES).replace(" ", "")
            sign = text[-1] if text[-1] in CURRENCIES else ""
        else:
            text, sign = sign + text, ""
            if len(text) > 1 and text[-1] in CURRENCIES and text[-2] == " " and run is not row.runs[-1]:
                text, sign = text[:-2], text[-1]
            cells.append(replace(run, text=text))
    return cells or row.runs


def _has_signs_after(row: Row) -> bool:
    """Whether each currency sign follows its amount, as in most of Europe."""
    amounts = [before.text for before, after in pairwise(row.runs) if after.text in CURRENCIES]
    return row.runs[-1].text in CURRENCIES and all(VALUE.fullmatch(text) and _takes_sign(text) for text in amounts)


def _takes_sign(text: str) -> bool:
    """A percent sign after a year is the next column's heading."""
    return bool(re.search(r"[\d)—]$", text)) and not YEAR.fullmatch(text)


def _apart(run: Run, around: list[Row]) -> list[Run]:
    """Numbers that were set so close together that they came as one run. A range or a date is one value."""
    if len(run.text) > 200 or _ONE_CELL.search(run.text) or VALUE.fullmatch(run.text):
        return [run]
    parts = list(_PART.finditer(run.text))
    if len(parts) < 2:
        return [run]

    # A space alone also parts a code's digits, or a figure from its error in brackets.
    are_figures = all(re.search(r"\d[,.]\d", part.group()) and part.group()[0] != "(" for part in parts)
    has_columns = any(sum(map(run.meets, row.runs)) > 1 for row in around)
    if not (are_figures or has_columns or any(sign in run.text for sign in CURRENCIES)):
        return [run]

    step = (run.right - run.left) / len(run.text)
    edges = ((run.left + part.start() * step, run.left + part.end() * step - step / 2) for part in parts)
    return [
        replace(run, text=part.group().strip(), left=left, right=right)
        for part, (left, right) in zip(parts, edges, strict=True)
    ]
