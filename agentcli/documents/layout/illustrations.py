"""Puts a PDF's figures among its text, with their captions, and takes a chart's labels out of that text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.documents.layout.paragraphs import as_they_lie
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.regions import Area, Box, around, box_of
from agentcli.documents.layout.rows import Row, Run, joined
from agentcli.documents.model import Block, Illustration
from agentcli.documents.pictures.marks import NUMBERED_CAPTION
from agentcli.text.sentences import squeeze

NUMBER = re.compile(r"[\W\d]*\d[\W\d]*[a-zA-Z]{0,2}")
_REPEATED = 3  # pages
_FEWEST_NUMBERS = 3
_LONGEST_LABEL = 30
_WORDS_OF_PROSE = 6
_LONGEST_TITLE = 120
# In heights of a line.
_LABEL_REACH = 1.6
_CAPTION_REACH = 4


@dataclass(frozen=True)
class Placed:
    block: Block
    after: str
    """How the line above it ends, or nothing if it opens its page."""


def take_figures(pages: Sequence[list[Row]], areas: Sequence[Sequence[Area]]) -> list[Placed]:
    """The pages lose the labels of each figure that has numbers, which would otherwise be laid out as a table."""
    own = enumerate(zip(pages, _without_decoration(areas), strict=True), 1)
    return [placed for number, (rows, found) in own for placed in _take_from_page(rows, found, number)]


def _without_decoration(pages: Sequence[Sequence[Area]]) -> list[list[Area]]:
    """Leaves out what is the same on several pages."""

    def key(area: Area) -> tuple[int | None, ...]:
        return area.identity, round(area.box.width), round(area.box.height)

    counts = Counter(found for areas in pages for found in set(map(key, areas)) if found[0] is not None)
    return [[area for area in areas if counts[key(area)] < max(_REPEATED, len(pages) / 5)] for areas in pages]


def _take_from_page(rows: list[Row], areas: Sequence[Area], page: int) -> list[Placed]:
    placed = []
    for box in _merged([area.box for area in areas]):
        runs = sorted((run for row in rows for run in row.runs), key=lambda run: run.order)
        is_image = all(area.is_image for area in areas if area.box.touches(box))
        labels = _labels(box, runs, 0 if is_image else _LABEL_REACH)
        box = around([box, *map(box_of, labels)])
        caption = _caption(box, runs)
        if labels:
            taken = set(map(id, labels))
            rows[:] = rows_of([run for run in runs if id(run) not in taken])

        above = [row for row in rows if row.top < box.top and row.left < box.right and row.right > box.left]
        after = max(above, key=lambda row: row.top).runs[-1].text[-30:-1] if above else ""
        text = as_they_lie(rows_of(labels)) if labels else ""
        placed.append(Placed(Block("illustration", page, text, illustration=Illustration(caption, page=page)), after))
    return placed


def with_figures(blocks: Sequence[Block], figures: Sequence[Placed]) -> list[Block]:
    """Each figure follows the block of its page that holds the line above it."""
    by_page: dict[int, list[Block]] = {}
    for block in blocks:
        by_page.setdefault(block.page, []).append(block)

    for figure in reversed(figures):
        own = by_page.setdefault(figure.block.page, [])
        holders = (n + 1 for n, block in enumerate(own) if squeeze(figure.after) in squeeze(block.full_text))
        own.insert(next(holders, len(own)) if figure.after else 0, figure.block)
    return [block for page in sorted(by_page) for block in by_page[page]]


def _merged(boxes: Sequence[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in boxes:
        touched = [other for other in merged if other.touches(box)]
        merged = [*(other for other in merged if other not in touched), around([box, *touched])]
    return sorted(merged, key=lambda box: (box.top, box.left))


def _labels(drawn: Box, runs: Sequence[Run], reach: float) -> list[Run]:
    """The runs in it, and the short ones around it: an axis's ticks, then its names. None if few are numbers."""
    labels: list[Run] = []
    for _ in range(2):
        reached = around([drawn, *map(box_of, labels)])
        labels = [run for run in runs if _is_label(run, drawn, reached.grown(reach * run.height))]

    words = [word for run in labels for word in run.text.split()]
    numbers = sum(bool(NUMBER.fullmatch(word)) for word in words)
    return labels if numbers >= max(_FEWEST_NUMBERS, len(words) / 6) else []


def _is_label(run: Run, drawn: Box, reached: Box) -> bool:
    own = box_of(run)
    if sum(word.isalpha() for word in run.text.split()) >= _WORDS_OF_PROSE:
        return False
    if own.within(drawn).area > own.area / 2:
        return True
    if NUMBERED_CAPTION.match(run.text) or not own.touches(reached):
        return False
    is_title = run.bottom < drawn.top and not any(map(str.isdigit, run.text))
    return not is_title and (len(run.text) <= _LONGEST_LABEL or bool(NUMBER.fullmatch(run.text)))


def _caption(box: Box, runs: Sequence[Run]) -> str:
    """A numbered line just under or over it. Failing that, a short line that stands alone over it, or under it."""

    def distance(run: Run) -> float:
        return max(box.top - run.bottom, run.top - box.bottom, 0) / max(run.height, 1)

    level = [run for run in runs if run.left < box.right and run.right > box.left]
    near = sorted((run for run in level if distance(run) < _CAPTION_REACH), key=distance)
    if numbered := next((run for run in near if NUMBERED_CAPTION.match(run.text)), None):
        return _with_its_rest(numbered, level)

    worded = [run for run in near if sum(map(str.isalpha, run.text)) > 3]
    over = [run for run in worded if run.bottom < box.top + 2 * run.height]
    under = [run for run in worded if run.top > box.bottom - run.height]
    for run in (*over[:1], *under[:1]):
        is_in_paragraph = any(_is_next_line(other, run) and len(other.text) > _LONGEST_LABEL for other in level)
        if len(run.text) < _LONGEST_TITLE and not (run.text[0].islower() or run.text.endswith(".") or is_in_paragraph):
            return _with_its_rest(run, level)
    return ""


def _is_next_line(run: Run, other: Run) -> bool:
    """Whether it stands straight over or under the other."""
    return run.meets(other) and 0.5 < abs(run.top - other.top) / max(other.height, 1) < 1.5


def _with_its_rest(first: Run, runs: Sequence[Run]) -> str:
    """Its words may stand apart from its number, and may run on to the next line."""
    beside = [run for run in runs if abs(run.top - first.top) < 2 and 0 < run.left - first.right < 3 * first.height]
    below = [run for run in runs if run.top > first.top and _is_next_line(run, first) and run.text[0].islower()]
    return squeeze(joined([run.text for run in (first, *beside[:1], *below[:1])]))
