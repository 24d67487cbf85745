"""Makes one document of a PDF's pages: what needs them all to be settled, and then the blocks of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agentcli.documents.layout.blocks import body_size, page_blocks
from agentcli.documents.layout.illustrations import take_figures, with_figures
from agentcli.documents.layout.margins import take_running_lines
from agentcli.documents.layout.outline import with_outline
from agentcli.documents.layout.regions import Area
from agentcli.documents.layout.rows import DOUBTFUL_SPACE, SOFT_HYPHEN, Row
from agentcli.documents.model import Block, Document
from agentcli.processes import begin_step


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    height: float
    is_empty: bool = False
    """It is a picture, from which no text was read."""
    is_partial: bool = False
    """It is a scan, with print that was not read."""
    figures: Sequence[Area] = ()
    fields: Sequence[str] = ()
    has_files: bool = False
    has_struck_text: bool = False


def laid_out(pages: list[Page]) -> Document:
    """The pages' rows are used up."""
    rows = [page.rows for page in pages]
    _mend_words([row for own in rows for row in own])
    running = take_running_lines(rows, [page.height for page in pages])
    _mend_hyphens([row for own in rows for row in own])
    figures = take_figures(rows, [page.figures for page in pages])
    size = body_size(rows)

    blocks: list[Block] = []
    open_table = None
    for number, page in enumerate(pages, 1):
        begin_step(number)
        found, open_table = page_blocks(page.rows, number, size, blocks, open_table)
        blocks += found
        blocks += [Block("text", number, line) for line in dict.fromkeys(page.fields)]
        page.rows.clear()

    blocks = with_figures(with_outline(blocks), figures)
    empty = tuple(number for number, page in enumerate(pages, 1) if page.is_empty)
    return Document(tuple(blocks), len(pages), empty, running_lines=tuple(running))


def _spellings(rows: list[Row]) -> Counter[str]:
    return Counter(re.findall(r"[\w-]+", " ".join(row.text for row in rows).lower()))


def _mend_words(rows: list[Row]) -> None:
    """Settles doubtful words by how the document spells them elsewhere."""
    spelled = _spellings(rows)

    def settled(found: re.Match[str]) -> str:
        parts = found.group().split(DOUBTFUL_SPACE)
        is_one = spelled["".join(parts).lower()] >= max(min(spelled[part.lower()] for part in parts), 1)
        return ("" if is_one else " ").join(parts)

    def with_second_f(found: re.Match[str]) -> str:
        """Italic "ff" overlaps so much that PDFium takes the second letter for a duplicate."""
        start, rest = found.groups()
        return f"{start}f" if spelled[f"{start}f{rest}".lower()] else f"{start} "

    for run in (run for row in rows for run in row.runs if DOUBTFUL_SPACE in run.text):
        run.text = re.sub(rf"\w+(?:{DOUBTFUL_SPACE}\w+)+", settled, run.text)
    for run in (run for row in rows for run in row.runs if run.italic):
        run.text = re.sub(r"\b(\w*f) (?=([a-z]+))", with_second_f, run.text)


def _mend_hyphens(rows: list[Row]) -> None:
    """A hyphen at a line's end stays if the word has it elsewhere."""
    broken = [(row.runs[-1], below) for row, below in pairwise(rows) if row.runs[-1].text.endswith(SOFT_HYPHEN)]
    spelled = _spellings(rows) if broken else Counter[str]()
    for run, below in broken:
        first = re.split(r"[^\w-]", run.text[-40:-1].lower())[-1]
        second = re.split(r"[^\w-]", below.text.lower())[0]
        joined = spelled[first + second]
        if spelled[f"{first}-{second}"] > joined or (not joined and "-" in first + second):
            run.text = run.text[:-1] + "-"
