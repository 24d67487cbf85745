"""Drops running headers, footers and page numbers."""

import itertools
import re
from collections import defaultdict

from agentcli.documents.layout.rows import Row

_PAGE_NUMBER = re.compile(r"(?:page )?[-–— ]*(?:[A-Z]-)?\d{1,4}(?: ?(?:of|/) ?\d+)?[-–— ]*", re.IGNORECASE)
_MARGIN = 0.1


def drop_running_lines(pages: list[list[Row]], heights: list[float]) -> None:
    """A running line stands at the edge of neighbouring pages, the same but for a number that follows the page's."""
    seen: dict[str, list[tuple[int, Row]]] = defaultdict(list)
    for number, rows in enumerate(pages):
        by_height = sorted(rows, key=lambda row: row.top)
        for row in {id(row): row for row in by_height[:2] + by_height[-2:]}.values():
            outermost = row is by_height[0] or row is by_height[-1]
            marginal = not _MARGIN < (row.top + row.bottom) / 2 / heights[number] < 1 - _MARGIN
            numbered = _PAGE_NUMBER.fullmatch(row.text) and outermost
            if len(rows) > 1 and len(row.text) < 140 and (marginal or numbered or row is by_height[-1]):
                for key in _keys(row.text, number):
                    seen[key if numbered or not marginal else f"{round(row.top / 12)} {key}"].append((number, row))
    dropped: set[int] = set()
    for places in seen.values():
        numbers = [number for number, _ in places]
        close = sum(0 < later - earlier <= 2 for earlier, later in itertools.pairwise(numbers))
        if close >= min(2, max(len(pages) - 1, 1)):
            # The first one stays: it may be the only place that names the document or the chapter.
            keeps_first = not re.search(r"\d", places[0][1].text) or places[0][1].text == places[1][1].text
            dropped.update(id(row) for _, row in places[keeps_first:])
    for rows in pages:
        rows[:] = [row for row in rows if id(row) not in dropped]


def _keys(text: str, page: int) -> set[str]:
    keys = {text}
    for found in re.finditer(r"(?:^|(?<=[Pp]age )|(?<=^[-–] )|(?<=^[A-Z]-))\d{1,4}\b|\b\d{1,4}(?= ?/ ?\d+$|$)", text):
        keys.add(f"{text[: found.start()]}<{int(found.group()) - page}>{text[found.end() :]}")
    return keys
