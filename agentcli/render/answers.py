"""An answer for the terminal: its words, and its tables with the charts of the result that they repeat."""

import re
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from agentcli.evidence.model import Table
from agentcli.render.answer_tables import repeats, split_at_tables
from agentcli.render.charts import charts_of
from agentcli.render.safe import escape_terminal
from agentcli.render.tables import TableView
from agentcli.trace.events import Answer

_MARKDOWN = re.compile(r"\*\*|`|^\s*(?:[-*#|]|\d+\.)", re.MULTILINE)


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
            yield words


def _markdown(text: str) -> RenderableType:
    """Rich's own parser would drop anything that looks like an HTML tag, and read `2*3*4` as emphasis."""
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    rendered = Markdown("", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "entity"])
    rendered.parsed = parser.parse(re.sub(r"(?<=[\w)])\*(?=[\w(])", "×", text))
    return rendered
