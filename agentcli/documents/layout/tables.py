"""Finds tables among a page's rows and recovers their columns, labels and groups from the geometry."""

import itertools
import re
from dataclasses import dataclass, field, replace

from agentcli.documents.layout.headings import Span, column_headings, same_columns
from agentcli.documents.layout.labels import FOOTNOTE, Line, grouped, unwrapped
from agentcli.documents.layout.rows import Row, Run
from agentcli.documents.layout.superscripts import SUPERSCRIPTS
from agentcli.periods import find_periods

CURRENCIES = "$€£¥₹"
VALUE = re.compile(
    rf"[({CURRENCIES}+−–\- ]*(?:\d[\d,.'’]*(?:(?: \d{{3}})+(?:[,.]\d+)?)?|\.\d+) ?"
    rf"[)%x{CURRENCIES} ]*(?:pts|bps)?\*?(?:[{SUPERSCRIPTS}][{SUPERSCRIPTS},]*|\^[a-z])?"
)
BLANK = re.compile(rf"[{CURRENCIES} ]*(?:[-–—−*]+|n/?[am]\.?) ?%?", re.IGNORECASE)
_YEAR = re.compile(r"[-–]?((?:19|20)\d\d)\*?")  # a dash is what is left of "2022-2021"
_SCALE_NOTE = re.compile(r"\(?(?:\S+ )?in (?:thousand|million|billion)s", re.IGNORECASE)
_CAPTION = re.compile(r"(?:Table|Tab\.|Tabl?e[a-z]+|Tabla|Exhibit|表) ?[A-Z]?\d", re.IGNORECASE)
_MAX_LABEL_LINES = 4


@dataclass
class Grid:
    start: int
    stop: int
    """The rows of the page that it takes up."""
    corner: str
    headings: list[str]
    lines: list[Line]
    spans: list[Span] = field(default_factory=list)
    """Where each column's values stand."""


def find_grids(rows: list[Row], above: Grid | None = None) -> list[Grid]:
    """`above` ended the page before. A table that opens this one, in its columns and with no headings, takes its."""
    split = [_cells(row) if len(row.runs) > 1 else row.runs for row in rows]
    data = [number for number, runs in enumerate(split) if _is_data(runs)]
    bodies: list[list[int]] = []
    for number in data:
        if bodies and _continues(rows, split, bodies[-1], number):
            bodies[-1].append(number)
        else:
            bodies.append([number])
    grids: list[Grid] = []
    for body in bodies:
        if grid := _grid(rows, split, body, grids[-1].stop if grids else 0, None if grids else above):
            grids.append(grid)
    return grids


def _cells(row: Row) -> list[Run]:
    """The row's runs, with currency signs, brackets and percent signs put back on their numbers."""
    cells: list[Run] = []
    sign = ""
    for run in (part for whole in row.runs for part in _apart(whole)):
        text = re.sub(r"(?: ?\.){4,}", "", run.text).strip()
        if not text or (run.height < 0.78 * row.height and not FOOTNOTE.sub("", text)):
            continue
        if text in CURRENCIES:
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


def _takes_sign(text: str) -> bool:
    """A percent sign after a year is the next column's heading."""
    return bool(re.search(r"[\d)—]$", text)) and not _YEAR.fullmatch(text)


def _apart(run: Run) -> list[Run]:
    """Numbers that were set so close together that they came as one run."""
    parts = list(re.finditer(rf"[{CURRENCIES}]|[(\-]*\d[\d,.]* ?[)%]*(?: %)?", run.text))
    if len(parts) < 2 or VALUE.fullmatch(run.text) or len(run.text) > 200 or re.search(r"[^\d,.()%\s$€£¥₹-]", run.text):
        return [run]
    step = (run.right - run.left) / len(run.text)
    return [
        replace(
            run, text=p.group().strip(), left=run.left + p.start() * step, right=run.left + p.end() * step - step / 2
        )
        for p in parts
    ]


def _is_data(runs: list[Run]) -> bool:
    if len(runs) < 2:
        return False
    values = [run.text for run in runs[1:] if VALUE.fullmatch(run.text)]
    if not values:
        blanks = sum(bool(BLANK.fullmatch(run.text)) for run in runs[1:])
        return blanks == len(runs) - 1 or (len(runs) > 2 and bool(re.fullmatch(r"\d+", runs[0].text)))
    years = [int(found[1]) for value in values if (found := _YEAR.fullmatch(value))]
    lone_year = len(years) == 1 and len(runs) > 3 and not _SCALE_NOTE.match(runs[0].text)
    return len(years) < len(values) or lone_year or max(years) - min(years) > 12


def _continues(rows: list[Row], split: list[list[Run]], body: list[int], number: int) -> bool:
    """Whether only labels stand between the table's last row of values and this one."""
    last = body[-1]
    edge = min(split[n][1].left for n in body)
    wordy = any(not VALUE.fullmatch(run.text) and not BLANK.fullmatch(run.text) for run in split[last][1:])
    if number - last > _MAX_LABEL_LINES * (1 + wordy) + 1:
        return False
    for n in range(last + 1, number + 1):
        if not -rows[n].height < rows[n].top - rows[n - 1].bottom < 2.6 * rows[n].height:
            return False
    between = split[last + 1 : number]
    if wordy:  # cells of text may wrap, or stand without a number
        prose = any(runs[0].left < edge - 20 and runs[0].right > edge + 60 for runs in between)
        return not prose and not any(_CAPTION.match(runs[0].text) or len(runs) > 3 for runs in between)
    return all(len(runs) == 1 and runs[0].left < edge - 20 and runs[0].right < edge + 25 for runs in between)


def _grid(rows: list[Row], split: list[list[Run]], body: list[int], floor: int, above: Grid | None) -> Grid | None:
    margin = min(rows[n].left for n in body)
    # A row's first run is its label unless it stands among the values, as in a total with no label.
    first_value = min(split[n][1].left for n in body)
    firsts = (split[n][0] for n in body if VALUE.fullmatch(split[n][0].text) or BLANK.fullmatch(split[n][0].text))
    unlabelled = [run for run in firsts if run.right > first_value + 1 and run.left > margin + 20]
    spans = _merge([run for n in body for run in split[n][1:]] + unlabelled)
    if not spans or len(spans) > 60:
        return None
    edge = spans[0][0]
    columns = _widen(spans, margin)
    start, labels_from, header = _header(rows, split, body[0], floor, columns, edge)
    carried = None
    if above and any(above.headings) and not header and opens_page(rows, start, edge):
        carried = same_columns(spans, above.spans)
    if len(body) < 2 and not carried and not (header and any(VALUE.fullmatch(run.text) for run in split[body[0]][1:])):
        return None
    over = [[run for run in runs if run.middle > columns[0][0]] for runs in header]
    corner = " ".join(run.text for runs in header for run in runs if run.middle <= columns[0][0])
    stop = body[-1] + 1
    if stop < len(rows) and len(split[stop]) == 1 and split[stop][0].text[0].islower() and rows[stop].right < edge:
        stop += 1
    spans = carried or spans
    lines = [_line(split[n], spans, rows[n].top) for n in range(labels_from, stop)]
    headings = [FOOTNOTE.sub("", text) for text in column_headings([runs for runs in over if runs], columns)]
    if above and carried:
        corner, headings = above.corner, above.headings
    return Grid(start, stop, corner, headings, grouped(unwrapped(_with_whole_cells(lines), margin, edge)), spans)


def opens_page(rows: list[Row], start: int, edge: float) -> bool:
    """Whether nothing stands before a table but a group's name or a note that it is continued."""
    others = [row for row in rows[:start] if "continued" not in row.text.lower()]
    size = 1.1 * rows[start].main.size
    return len(others) <= 1 and not any(
        row.right > edge or row.main.size > size or _CAPTION.match(row.text) for row in others
    )


def _merge(runs: list[Run]) -> list[Span]:
    """The columns that the runs stand in. Narrow runs go first, so that a wide one cannot join two columns."""
    spans: list[Span] = []
    for run in sorted(runs, key=lambda run: run.right - run.left):
        met = [n for n, (left, right) in enumerate(spans) if run.left < right - 0.5 and left < run.right - 0.5]
        if not met:
            spans.append((run.left, run.right))
        elif len(met) == 1:
            spans[met[0]] = (min(spans[met[0]][0], run.left), max(spans[met[0]][1], run.right))
    return sorted(spans)


def _widen(spans: list[Span], margin: float) -> list[Span]:
    """Numbers hug the right of their column, so a column reaches left most of the way to its neighbour."""
    gaps = [after[0] - before[1] for before, after in itertools.pairwise(spans)]
    gaps.insert(0, min(gaps[0] if gaps else 50, (spans[0][0] - margin) / 2))
    return [(left - gap * 0.85, right) for (left, right), gap in zip(spans, gaps, strict=True)]


def _header(
    rows: list[Row], split: list[list[Run]], first: int, floor: int, columns: list[Span], edge: float
) -> tuple[int, int, list[list[Run]]]:
    """Where the table starts, where its labels start, and the heading lines between."""

    def near(n: int) -> bool:
        return n >= floor and -rows[n].height < rows[n + 1].top - rows[n].bottom < 2.2 * rows[n].height

    def is_label(n: int) -> bool:
        return len(split[n]) == 1 and split[n][0].middle < columns[0][0] and rows[n].right < edge + 25

    def is_heading(n: int) -> bool:
        runs = split[n]
        reaches = runs[-1].middle > columns[0][0] and runs[0].left < columns[-1][1]
        dated = len(runs) == 1 and len(runs[0].text) < 60 and find_periods(runs[0].text) and not is_label(n)
        prose = any(run.left < columns[0][0] - 40 and run.right > edge for run in runs)
        if len(runs) == 1 and (_CAPTION.match(runs[0].text) or runs[0].text.endswith(("。", ":"))):
            return False
        return reaches and (not prose or bool(dated)) and (len(runs) > 1 or rows[n].main.size <= 1.15 * size)

    size = rows[first].main.size
    labels = first
    while first - labels < _MAX_LABEL_LINES and near(labels - 1) and is_label(labels - 1):
        labels -= 1
    start = labels
    while labels - start < 7 and near(start - 1):
        wrapped_corner = start < labels and is_label(start - 1) and near(start - 2) and len(split[start - 2]) > 1
        if not is_heading(start - 1) and not (wrapped_corner and is_heading(start - 2)):
            break
        start -= 1
    while (
        labels - start > 1
        and len(split[labels - 1]) == 1
        and split[labels - 1][0].text[0].islower()
        and len(split[start]) > 2
    ):
        labels -= 1  # the top of a tall first row, not a heading
    if start == labels:
        return first, first, []
    return start, labels, split[start:labels]


def _line(runs: list[Run], spans: list[Span], top: float) -> Line:
    line = Line("", indent=runs[0].left, right=runs[0].right, top=top)
    for run in runs:
        numeric = VALUE.fullmatch(run.text) or BLANK.fullmatch(run.text)
        if run is runs[0] and (run.right <= spans[0][0] + 1 or (not numeric and run.left < spans[0][0] - 1)):
            line.label = run.text
            continue
        column = max(range(len(spans)), key=lambda n: min(run.right, spans[n][1]) - max(run.left, spans[n][0]))
        text = run.text.replace(" ", "") if numeric and not re.search(r"\d \d", run.text) else run.text
        line.values[column] = f"{line.values.get(column, '')} {text}".strip()
    return line


def _with_whole_cells(lines: list[Line]) -> list[Line]:
    """Joins the extra lines of a cell of text to their row: the one above, or the nearest if cells are centred."""
    rows = [line for line in lines if line.label or any(VALUE.fullmatch(text) for text in line.values.values())]
    if not rows:
        return lines
    centred = lines[0] is not rows[0]
    texts: dict[tuple[int, int], list[str]] = {}
    for line in lines:
        reach = [row for row in rows if centred or row.top <= line.top]
        owner = min(reach or rows, key=lambda row: abs(row.top - line.top))
        for column, text in line.values.items():
            texts.setdefault((id(owner), column), []).append(text)
    for row in rows:
        row.values = {
            n: " ".join(parts).replace("\u00ad ", "") for (owner, n), parts in texts.items() if owner == id(row)
        }
    return rows
