"""An answer for the terminal: its words, and its tables with the charts of the result that they repeat."""

import re
from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.model import Table
from agentcli.render.answer_tables import repeats, split_at_tables
from agentcli.render.charts import charts_of
from agentcli.render.safe import escape_terminal
from agentcli.render.tables import TableView
from agentcli.trace.events import Answer

_MARKDOWN = re.compile(r"\*\*|`|^\s*(?:[-*#|]|\d+\.)", re.MULTILINE)
_ITEM = re.compile(r"^- ", re.MULTILINE)


def answer_parts(answer: Answer, result: Table | None) -> Iterator[RenderableType]:
    text = escape_terminal(answer.text)
    unsupported = [figure.text for figure in answer.figures if figure.status == "unsupported"]
    unsupported += [problem.text for claim in answer.claims for problem in claim.problems]
    for part in split_at_tables(text):
        if isinstance(part, Table):
            yield TableView(part, charts_of(result) if result and repeats(part, result) else ())
        elif answer.by == "model" and _MARKDOWN.search(part):
            yield _markdown(part)
        else:
            words = Text(part, "bold" if part == text and len(text) < 400 else "")
            words.highlight_words(unsupported, "red underline")
            yield _hanging(words) if _ITEM.search(part) else words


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
