"""An answer for the terminal: its words, and its tables with the charts of the result that they repeat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.model import Table
from agentcli.evidence.receipts import CheckedClaim
from agentcli.render.answer_tables import repeats, split_at_tables
from agentcli.render.charts import charts_of
from agentcli.render.safe import escape_terminal
from agentcli.render.tables import TableView
from agentcli.text.sentences import squeeze
from agentcli.trace.events import Answer

SIGN = "⚠"
_DOUBT = re.compile(r"⟦[^⟧]*⟧")
_DOUBT_STYLE = "not bold red"
_MARKDOWN = re.compile(r"\*\*|`|^\s*(?:[-*#|]|\d+\.)", re.MULTILINE)
_ITEM = re.compile(r"^- ", re.MULTILINE)


def answer_parts(answer: Answer, result: Table | None) -> Iterator[RenderableType]:
    text = escape_terminal(_with_reasons(answer))
    unsupported = [figure.text for figure in answer.figures if figure.status == "unsupported"]
    for part in split_at_tables(text):
        if isinstance(part, Table):
            yield TableView(part, charts_of(result) if result and repeats(part, result) else ())
        elif answer.by == "model" and _MARKDOWN.search(part):
            yield _WithDoubtsInRed(_markdown(part))
        else:
            words = Text(part, "bold" if part == text and len(text) < 400 else "")
            if unsupported:
                words.highlight_words(unsupported, "red underline")
            words.highlight_regex(_DOUBT, _DOUBT_STYLE)
            yield _hanging(words) if _ITEM.search(part) else words


def is_marked_in_place(claim: CheckedClaim) -> bool:
    """A table's row gets only the sign, as a reason would stretch its column."""
    return not claim.text.startswith("|")


def _with_reasons(answer: Answer) -> str:
    """Each doubtful claim is followed by what is wrong with it."""
    text = answer.text
    for claim in reversed([claim for claim in answer.claims if claim.problems]):
        start = text.find(claim.text, max(claim.start - 20, 0))
        if start < 0:
            continue
        end = start + len(claim.text.rstrip("| "))
        reasons = [own.note if own.text == claim.text else str(own) for own in claim.problems]
        mark = f"⟦{SIGN} {squeeze('; '.join(reasons))}⟧" if is_marked_in_place(claim) else SIGN
        text = f"{text[:end]} {mark}{text[end:]}"
    return text


@dataclass(frozen=True)
class _WithDoubtsInRed:
    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        is_inside = False
        for segment in console.render(self.content, options):
            for text in filter(None, re.split("(?=⟦)|(?<=⟧)", segment.text)):
                is_inside = is_inside or text.startswith("⟦")
                yield Segment(text, Style.parse(_DOUBT_STYLE) if is_inside else segment.style, segment.control)
                is_inside = is_inside and not text.endswith("⟧")


def _hanging(text: Text) -> Grid:
    """A list item that wraps stays clear of the next one's mark."""
    lines = Grid.grid()
    lines.add_column(overflow="fold")
    for line in text.split(allow_blank=True):
        if not line.plain.startswith(("- ", "  ")):
            lines.add_row(line)
            continue
        item = Grid.grid()
        item.add_column(width=2)
        item.add_column(overflow="fold")
        item.add_row(line[:1], line[2:])
        lines.add_row(item)
    return lines


def _markdown(text: str) -> RenderableType:
    """Rich's own parser would drop anything that looks like an HTML tag, and read `2*3*4` as emphasis."""
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    rendered = Markdown("", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "entity"])
    rendered.parsed = parser.parse(re.sub(r"(?<=[\w)])\*(?=[\w(])", "×", text))
    return rendered
