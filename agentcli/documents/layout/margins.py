"""Sets running headers, footers and page numbers aside, so that text and tables go on from page to page."""

import itertools
import re
from collections import defaultdict

from agentcli.documents.layout.rows import Row
from agentcli.documents.model import RunningLine

_PAGE_NUMBER = re.compile(r"(?:page )?[-–— ]*(?:[A-Z]-)?\d{1,4}(?: ?(?:of|/) ?\d+)?[-–— ]*", re.IGNORECASE)
_NUMBER_AT_AN_END = re.compile(r"(?:^|(?<=[Pp]age )|(?<=^[-–] )|(?<=^[A-Z]-))\d{1,4}\b|\b\d{1,4}(?= ?/ ?\d+$|$)")
_LABELLED_NUMBER = re.compile(r"[\w.:#°№](?<![Pp]age)[ -]?\b\d+$")
_MARGIN = 0.1
_LONGEST = 140
_NEARLY_ALL = 0.8


def take_running_lines(pages: list[list[Row]], heights: list[float]) -> list[RunningLine]:
    """Takes them out of the pages' rows.

    A running line stands at the edge of neighbouring pages, the same but for a number that follows the page's.
    """
    running: set[int] = set()
    for places in _repeated(pages, heights):
        # The first one stays: it may be the only place that names the document or the chapter.
        first = 0 if _PAGE_NUMBER.fullmatch(places[0].text) else 1
        running.update(id(row) for row in places[first:])

    lines = []
    for number, (rows, height) in enumerate(zip(pages, heights, strict=True), 1):
        own = sorted((row for row in rows if id(row) in running), key=lambda row: row.top)
        lines += [RunningLine(number, row.text, _is_head(row, rows, height)) for row in own]
        rows[:] = [row for row in rows if id(row) not in running]
    return lines


def _repeated(pages: list[list[Row]], heights: list[float]) -> list[list[Row]]:
    """The rows of each running line."""
    seen: dict[str, list[tuple[int, Row]]] = defaultdict(list)
    last_lines: dict[str, list[Row]] = defaultdict(list)
    for number, (rows, height) in enumerate(zip(pages, heights, strict=True)):
        if len(rows) < 2:
            continue
        by_height = sorted(rows, key=lambda row: row.top)
        for row in {id(row): row for row in by_height[:2] + by_height[-2:] if len(row.text) < _LONGEST}.values():
            if _heads_table(row, by_height):
                continue
            is_last = row is by_height[-1]
            keys = _numbered_keys(row, number, len(pages), _is_head(row, rows, height))
            if _PAGE_NUMBER.fullmatch(row.text) and (is_last or row is by_height[0]):
                keys.add(row.text)
            elif not _MARGIN < (row.top + row.bottom) / 2 / height < 1 - _MARGIN:
                keys = {f"{round(row.top / 12)} {key}" for key in (row.text, *keys)}
            elif not is_last or row.top - by_height[-2].bottom < row.height:
                continue
            else:
                last_lines[row.text].append(row)
            for key in keys:
                seen[key].append((number, row))

    repeated = []
    for places in seen.values():
        close = sum(0 < later - earlier <= 2 for (earlier, _), (later, _) in itertools.pairwise(places))
        if close >= min(2, max(len(pages) - 1, 1)):
            repeated.append([row for _, row in places])
    # Outside the margin, a line that only some pages end with says something about those pages.
    return repeated + [rows for rows in last_lines.values() if len(rows) > _NEARLY_ALL * len(pages)]


def _heads_table(row: Row, rows: list[Row]) -> bool:
    """Tables that open neighbouring pages may have the same headings, and each needs its own."""
    below = next((other for other in rows if other.top > row.top), None)
    return below is not None and len(row.runs) > 1 and len(below.runs) > 2 and below.top - row.bottom < row.height


def _is_head(row: Row, rows: list[Row], height: float) -> bool:
    return row.top < height / 2 and any(other.top > row.top for other in rows)


def _numbered_keys(row: Row, page: int, pages: int, is_head: bool) -> set[str]:
    """The line, with each number that may be its page's replaced by how far that is from the page."""
    text, keys = row.text, set[str]()
    if is_head and _LABELLED_NUMBER.search(row.runs[-1].text):
        return keys  # such as "Invoice No. 3": in a head, a page's number stands apart from the words

    for found in _NUMBER_AT_AN_END.finditer(text):
        before, number, after = text[: found.start()], int(found.group()), text[found.end() :]
        # Pages taken from a longer work have high numbers too, but those are called pages, or stand alone at the foot.
        is_plainly_one = before.lower().endswith("page ") or (not is_head and _PAGE_NUMBER.fullmatch(text))
        if is_plainly_one or number <= 2 * pages:
            keys.add(f"{before}<{number - page}>{after}")
    return keys
