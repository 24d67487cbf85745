"""Finds tables of figures among a page's rows, and recovers their columns, labels and groups from the geometry."""

import itertools
import re
from collections import Counter

from agentcli.documents.layout.rows import Row, Run, Span, joined
from agentcli.documents.layout.tables.cells import UNIT_NOTE
from agentcli.documents.layout.tables.column_headings import column_headings, same_columns
from agentcli.documents.layout.tables.grid import (
    BLANK,
    CAPTION,
    VALUE,
    YEAR,
    Grid,
    Line,
    closed_up,
    is_figures,
    is_value,
)
from agentcli.documents.layout.tables.header_rows import MAX_LABEL_LINES, header_of, is_header, is_spanner
from agentcli.documents.layout.tables.labels import grouped, starts_mid_sentence, unwrapped, without_marks
from agentcli.documents.layout.tables.row_cells import cells_of

_LONGEST_HEADING = 220
_MOST_COLUMNS = 60


def find_grids(rows: list[Row], above: Grid | None = None) -> list[Grid]:
    """`above` ended the page before. A table that opens this one, in its columns and with no headings, takes its."""
    split = cells_of(rows)
    numbered = [number for number, runs in enumerate(split) if _is_data(runs)]
    headers = {number for number, below in itertools.pairwise(numbered) if is_header(split, number, below, numbered)}
    data = [number for number in numbered if number not in headers]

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


def _is_data(runs: list[Run]) -> bool:
    if len(runs) < 2:
        return False
    values = [run.text for run in runs[1:] if is_figures(run.text)]
    if not values:
        blanks = sum(bool(BLANK.fullmatch(run.text)) for run in runs[1:])
        return blanks == len(runs) - 1 or (len(runs) > 2 and bool(re.fullmatch(r"\d+", runs[0].text)))
    years = [int(found[1]) for value in values if (found := YEAR.fullmatch(value))]
    lone_year = len(years) == 1 and len(runs) > 3 and not UNIT_NOTE.search(runs[0].text)
    return len(years) < len(values) or lone_year or max(years) - min(years) > 12


def _continues(rows: list[Row], split: list[list[Run]], body: list[int], number: int) -> bool:
    """Whether only labels stand between the table's last row of values and this one."""
    last = body[-1]
    edge = min(split[n][1].left for n in body)
    wordy = not all(is_value(run.text) for run in split[last][1:])
    if number - last - 1 > (2 * MAX_LABEL_LINES if wordy else MAX_LABEL_LINES):
        return False
    for n in range(last + 1, number + 1):
        if not -rows[n].height < rows[n].top - rows[n - 1].bottom < 2.6 * rows[n].height:
            return False
    between = split[last + 1 : number]
    if len(split[last]) == len(split[number]):
        between = [runs for runs in between if not is_spanner(runs, split[number])]
    if wordy:  # cells of text may wrap, or stand without a number
        prose = any(runs[0].left < edge - 20 and runs[0].right > edge + 60 for runs in between)
        return not prose and not any(CAPTION.match(runs[0].text) or len(runs) > 3 for runs in between)
    return all(len(runs) == 1 and runs[0].left < edge - 20 and runs[0].right < edge + 25 for runs in between)


def _grid(rows: list[Row], split: list[list[Run]], body: list[int], floor: int, above: Grid | None) -> Grid | None:
    """`body` is the numbers of its rows of values, and `floor` that of the first row that it may take."""
    cells = [split[n] for n in body]
    margin = min(rows[n].left for n in body)
    spans = _spans_of(_values(cells, margin))
    if len(spans) > _MOST_COLUMNS:
        return None

    edge, columns = spans[0][0], _widen(spans, margin)
    start, labels_from, header = header_of(rows, split, body[0], floor, columns, edge)
    carried = None
    if above and any(above.headings) and not header and opens_page(rows, start, edge):
        carried = same_columns(spans, above.spans)

    if above and carried:
        corner, headings, spans = above.corner, above.headings, carried
    elif len(body) > 1 or (header and any(VALUE.fullmatch(run.text) for run in cells[0][1:])):
        corner, headings = _corner_and_headings(header, columns)
    else:
        return None

    stop = body[-1] + 1
    if stop < len(rows) and _ends_label(rows[stop], rows[stop - 1], edge):
        stop += 1
    lines = _with_whole_cells([_line(split[n], spans, rows[n].top, cells[-1]) for n in range(labels_from, stop)])
    grid = Grid(corner, headings, grouped(unwrapped(lines, margin, edge)), start, stop, spans)
    grid.unsure = _unsure_columns(grid)
    grid.is_weak = _is_weak(grid, cells)
    return grid


def _values(body: list[list[Run]], margin: float) -> list[Run]:
    """A row's first run is its label unless it stands among the values, as in a total with no label."""
    first_value = min(runs[1].left for runs in body)
    firsts = (runs[0] for runs in body if is_value(runs[0].text))
    unlabelled = [run for run in firsts if run.right > first_value + 1 and run.left > margin + 20]
    return [run for runs in body for run in runs[1:]] + unlabelled


def _corner_and_headings(header: list[list[Run]], columns: list[Span]) -> tuple[str, list[str]]:
    corner = " ".join(run.text for runs in header for run in runs if run.middle <= columns[0][0])
    over = [[run for run in runs if run.middle > columns[0][0]] for runs in header]
    return corner, [without_marks(text) for text in column_headings([runs for runs in over if runs], columns)]


def _ends_label(row: Row, above: Row, edge: float) -> bool:
    is_close = row.top - above.bottom < 0.6 * row.height
    return len(row.runs) == 1 and starts_mid_sentence(row.text) and row.right < edge and is_close


def opens_page(rows: list[Row], start: int, edge: float) -> bool:
    """Whether nothing stands before a table but a group's name or a note that it is continued."""
    others = [row for row in rows[:start] if "continued" not in row.text.lower()]
    size = 1.1 * rows[start].main.size
    return len(others) <= 1 and not any(
        row.right > edge or row.main.size > size or CAPTION.match(row.text) for row in others
    )


def _spans_of(runs: list[Run]) -> list[Span]:
    """The columns that the runs stand in. Narrow runs go first, so that a wide one cannot join two columns."""
    spans: list[Span] = []
    for run in sorted(runs, key=lambda run: (bool(BLANK.fullmatch(run.text)), run.right - run.left)):
        if BLANK.fullmatch(run.text) and any(a - run.height < run.middle < b + run.height for a, b in spans):
            continue  # a dash is often set a little out of line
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


def _line(runs: list[Run], spans: list[Span], top: float, last: list[Run]) -> Line:
    if is_spanner(runs, last):
        return Line(runs[0].text, top=top, is_spanner=True)
    line = Line("", indent=runs[0].left, right=runs[0].right, top=top)
    for run in runs:
        numeric = is_value(run.text)
        if run is runs[0] and (run.right <= spans[0][0] + 1 or (not numeric and run.left < spans[0][0] - 1)):
            line.label = run.text
            continue
        column = max(range(len(spans)), key=lambda n: min(run.right, spans[n][1]) - max(run.left, spans[n][0]))
        text = closed_up(run.text) if numeric else run.text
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
        row.values = {n: joined(parts) for (owner, n), parts in texts.items() if owner == id(row)}
    return rows


def _is_weak(grid: Grid, body: list[list[Run]]) -> bool:
    """Whether it may only look like a table, as a chart's labels, a formula or text with wide gaps do."""
    values = [text for line in grid.lines for text in line.values.values()]
    unnamed = [text for line in grid.lines for n, text in line.values.items() if not grid.headings[n]]
    is_headed = len(unnamed) <= len(values) / 3
    if any(len(heading) > _LONGEST_HEADING for heading in grid.headings) or _crowded(values) > len(values) / 5:
        return True
    if "|" in values or sum(text.isalpha() and text.islower() for text in values) > len(values) / 3:
        return True
    if len(body) == 1:
        if len(set(grid.headings)) <= len(grid.headings) / 2 or not _is_drawn_by_rows(body):
            return True
        return bool(unnamed) or grid.lines[-1].label.split(" ")[0].islower()

    labelled = sum(bool(line.label) for line in grid.lines if line.values)
    numeric = sum(is_value(text) or is_figures(text) for text in values)
    if not is_headed and (numeric < len(values) / 3 or labelled < len(body) / 2):
        return True
    if _is_drawn_by_rows(body):
        return not is_headed and len(values) < 0.5 * len(body) * len(grid.headings)

    # A chart is drawn series by series, and so are a few tables. Those are full, with a name for each row and column.
    is_full = len(values) >= 0.8 * len(body) * len(grid.headings) and labelled >= len(body) - 1
    is_named = not unnamed and len(grid.unsure) < len(grid.headings) / 2 and not _crowded(values)
    return not (is_full and is_named)


def _unsure_columns(grid: Grid) -> frozenset[int]:
    """The columns whose figures have no heading to themselves. All, if labels stand beside several rows each."""
    lines = [line for line in grid.lines if line.values]
    shared = sum(not line.label and not is_value(line.values.get(0, "0")) for line in lines)
    if shared > len(lines) / 3 and any(line.label for line in lines):
        return frozenset(range(len(grid.headings)))

    shares = {n for line in lines for n, text in line.values.items() if "%" in text}
    unsure = set()
    for line in lines:
        figures = {n: (grid.headings[n], n in shares) for n, text in line.values.items() if VALUE.fullmatch(text)}
        names = Counter(figures.values())
        unsure |= {n for n, name in figures.items() if names[name] > 1 or (any(grid.headings) and not name[0])}
    return frozenset(unsure)


def _crowded(values: list[str]) -> int:
    """How many cells several figures fell into."""
    return sum(not is_value(text) and all(map(VALUE.fullmatch, text.split())) and "(" not in text for text in values)


def _is_drawn_by_rows(body: list[list[Run]]) -> bool:
    steps = [after.order - before.order for runs in body for before, after in itertools.pairwise(runs)]
    goes_across = sum(0 <= step < 6 for step in steps) >= 0.7 * len(steps)
    return goes_across and all(above[-1].order < below[-1].order for above, below in itertools.pairwise(body))
