"""Puts a page's runs of text into rows, in reading order, column by column."""

import itertools
from collections import Counter
from dataclasses import replace

from agentcli.documents.layout.rows import LETTER, Row, Run

_GUTTER = 5.0
_MOST_EDGES = 3


def rows_of(runs: list[Run]) -> list[Row]:
    """Rows in reading order, from runs in the order in which they are drawn."""
    runs = _with_whole_lines(sorted(runs, key=lambda run: run.order))  # some may have been in rows before
    for order, run in enumerate(runs):
        run.order = order
    return _in_reading_order(runs)


def _with_whole_lines(runs: list[Run]) -> list[Run]:
    """Joins the words of justified or typewritten lines, whose spaces are as wide as a table's gaps."""
    lines: list[list[Run]] = []
    for run in runs:
        last = lines[-1][-1] if lines else None
        if last and abs(run.bottom - last.bottom) < 0.3 * run.height and 0 < run.left - last.right < 2.5 * run.height:
            lines[-1].append(run)
        else:
            lines.append([run])

    whole: list[Run] = []
    for number, line in enumerate(lines):
        if len(line) > 1 and _is_spaced_out(line, lines[max(number - 3, 0) : number + 4]):
            text = " ".join(run.text for run in line)
            whole.append(replace(line[0], text=text, right=line[-1].right, bold=all(run.bold for run in line)))
        else:
            whole += line
    return whole


def _is_spaced_out(line: list[Run], around: list[list[Run]]) -> bool:
    worded = [run.text for run in line if LETTER.search(run.text)]
    if len(worded) < 0.6 * len(line):
        return False

    gaps = sorted(after.left - before.right for before, after in itertools.pairwise(line))
    usual = gaps[len(gaps) // 2]
    even = sum(abs(gap - usual) < 0.1 * line[0].height for gap in gaps)
    if even < 0.6 * len(gaps):
        return False

    lower = sum(text[0].islower() or text[-1] in ",;" for text in worded)
    if len(line) > 3 and lower >= 0.4 * len(line):
        return True
    full_lines = (other[0] for other in around if len(other) == 1 and other[0].text.count(" ") > 3)
    is_flush = any(abs(run.right - line[-1].right) < 2 and abs(run.left - line[0].left) < 15 for run in full_lines)
    return is_flush and lower > 0 and (len(line) > 2 or usual < line[0].height)


def _in_reading_order(runs: list[Run]) -> list[Row]:
    """What stands side by side, as columns of text or a paragraph and a table do, is read one after the other."""
    rows = _group(runs)
    column_edge = _column_edge(runs)
    for edge in filter(None, (column_edge, *_edges_of_prose(rows))):
        stretches = _stretches(rows, edge, edge == column_edge)
        if any(is_split for is_split, _ in stretches):
            parts: list[list[Run]] = []
            for is_split, inside in stretches:
                parts += _sides(inside, edge) if is_split else [inside]
            return [row for part in parts for row in _in_reading_order(part)]
    return rows


def _stretches(rows: list[Row], edge: float, has_columns: bool) -> list[tuple[bool, list[Run]]]:
    """The page's runs from top to bottom, and whether each stretch of them parts at the edge."""

    def parts(band: list[Row]) -> bool:
        left, right = _sides([run for row in band for run in row.runs], edge)
        opening = sum(run.left - edge < 15 and run.text.count(" ") >= 2 for run in right)
        if _crosses(band[0], edge) or _runs_across(band, edge):
            return False
        if has_columns and opening >= min(2, len(band)):
            return True
        return not left or not right or _are_drawn_apart(left, right)

    stretches: list[tuple[bool, list[Run]]] = []
    for may_part, bands in itertools.groupby(_bands(rows, edge), key=parts):
        inside = [run for band in bands for row in band for run in row.runs]
        is_split = may_part and all(_sides(inside, edge))
        if stretches and not is_split and not stretches[-1][0]:
            stretches[-1][1].extend(inside)
        else:
            stretches.append((is_split, inside))
    return stretches


def _runs_across(band: list[Row], edge: float) -> bool:
    """Whether rows are drawn straight on over the edge into figures, as those of a wide table are."""
    pairs = (
        pair for row in band for pair in itertools.pairwise(row.runs) if pair[0].left < edge - _GUTTER <= pair[1].left
    )
    across = sum(after.order == before.order + 1 and not LETTER.search(after.text) for before, after in pairs)
    return across >= max(2, len(band) / 3)


def _sides(runs: list[Run], edge: float) -> list[list[Run]]:
    return [[run for run in runs if run.left < edge - _GUTTER], [run for run in runs if run.left >= edge - _GUTTER]]


def _are_drawn_apart(left: list[Run], right: list[Run]) -> bool:
    """Whether a paragraph on one side was drawn by itself. A table's rows cross from side to side."""
    drawn = sorted([(run.order, "left") for run in left] + [(run.order, "right") for run in right])
    crossings = sum(before[1] != after[1] for before, after in itertools.pairwise(drawn))
    lines = min(len(_group(left)), len(_group(right)))
    if lines < 2 or crossings > max(1, lines / 3):
        return False
    return _has_paragraph(left) or _has_paragraph(right) or (_has_labelled_rows(left) and _has_labelled_rows(right))


def _has_paragraph(runs: list[Run]) -> bool:
    lines = [run for run in runs if run.text.count(" ") >= 2]
    if len(lines) < len(runs) / 2:
        lines = [run for run in lines if run.text.count(" ") >= 6]
    running_on = sum(run.text[0].islower() for run in lines)
    return len(lines) >= 3 and running_on >= max(2, len(lines) / 3)


def _has_labelled_rows(runs: list[Run]) -> bool:
    rows = [row for row in _group(runs) if len(row.runs) > 1]
    labelled = sum(bool(LETTER.search(row.runs[0].text)) and not LETTER.search(row.runs[-1].text) for row in rows)
    return labelled >= max(3, len(rows) / 2)


def _edges_of_prose(rows: list[Row]) -> list[float]:
    """Where lines of prose have neighbours that were not drawn with them, the likeliest place first."""
    gaps = [
        (before.right, after.left)
        for row in rows
        for before, after in itertools.pairwise(row.runs)
        if abs(after.order - before.order) > 2 and max(before.text.count(" "), after.text.count(" ")) > 1
    ]
    edges: list[float] = []
    while len(gaps) > 1 and len(edges) < _MOST_EDGES:
        shared = max(([gap for gap in gaps if gap[0] < right <= gap[1]] for _, right in gaps), key=len)
        if len(shared) < 2:
            break
        ends = (min(right for _, right in shared), max(left for left, _ in shared) + _GUTTER)
        edges.append(min(ends, key=lambda edge: sum(_crosses(row, edge) for row in rows)))
        gaps = [gap for gap in gaps if gap not in shared]
    return edges


def _group(runs: list[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        row = rows[-1] if rows else None
        if row and min(row.bottom, run.bottom) - max(row.top, run.top) > 0.55 * min(row.height, run.height):
            if run.height > row.height * 1.15 and len(run.text) > 1:  # the row was opened by a superscript
                row.top, row.bottom = run.top, run.bottom
            row.runs.append(run)
        else:
            rows.append(Row([run], run.top, run.bottom))
    for row in rows:
        row.runs.sort(key=lambda run: run.left)
    return rows


def _column_edge(runs: list[Run]) -> float | None:
    """The left edge of a second column: where many lines of prose start, beside others of a like width."""
    prose = [run for run in runs if run.right - run.left > 110 and len(run.text) > 24]
    for edge, count in sorted(Counter(round(run.left) for run in prose).items()):
        if count < 4:
            continue
        right = [run for run in prose if abs(run.left - edge) < 2]
        top, bottom = min(run.top for run in right), max(run.bottom for run in right)
        left = [run for run in prose if run.right < edge - _GUTTER / 2 and top - 5 < run.top < bottom]
        if len(left) >= 4:
            widths = [sorted(run.right - run.left for run in side)[len(side) * 3 // 4] for side in (left, right)]
            if min(widths) > 0.75 * max(widths):
                # The commonest edge may be an indented one.
                gutter = max(run.right for run in left) + _GUTTER
                return min([edge, *(run.left for run in prose if max(gutter, edge - 20) < run.left < edge)])
    return None


def _crosses(row: Row, edge: float) -> bool:
    return any(run.left < edge - _GUTTER and run.right > edge for run in row.runs)


def _bands(rows: list[Row], edge: float) -> list[list[Row]]:
    bands: list[list[Row]] = []
    for row in rows:
        last = bands[-1][-1] if bands else None
        if last and not _crosses(row, edge) and not _crosses(last, edge) and row.top - last.bottom < row.height * 1.2:
            bands[-1].append(row)
        else:
            bands.append([row])
    return bands
