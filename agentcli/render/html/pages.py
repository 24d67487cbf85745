"""A memo as one self-contained web page. It has no scripts, loads nothing, and escapes all text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agentcli.render.answer.blocks import (
    SIGN,
    AnswerTable,
    Block,
    Code,
    Heading,
    Items,
    Line,
    Mark,
    Paragraph,
    Quotation,
    Rule,
    Span,
    is_right_to_left,
    text_of,
)
from agentcli.render.charts import Chart
from agentcli.render.html.charts import html_chart
from agentcli.render.html.pictures import Pictures
from agentcli.render.html.steps import html_steps
from agentcli.render.html.tables import html_table
from agentcli.render.memo.contents import Memo, Part
from agentcli.render.safe import escaped

PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head><body>{body}</body></html>
"""
_TAGS = {"code": "code", "struck": "s", "italic": "em", "bold": "strong", "found": "mark"}


def as_html(memo: Memo, pictures: Pictures) -> str:
    writer = _Writer(memo)
    body = [writer.element("h1", memo.title)]
    body += [f"<article>{''.join(writer.part(part))}</article>" for part in memo.parts]
    body += writer.footnotes(pictures)
    for part in memo.parts:
        body += html_steps(part.task, "Steps" if len(memo.parts) == 1 else f"Steps: {part.question}")
    return page(text_of(memo.title), "".join(body) + pictures.definitions)


def page(title: str, body: str) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return PAGE.format(title=escaped(title), style=style, body=body)


class _Writer:
    def __init__(self, memo: Memo) -> None:
        self._memo, self._marked = memo, set[int]()

    def part(self, part: Part) -> Iterator[str]:
        if part.question:
            yield self.element("h2" if len(self._memo.parts) > 1 else "p class=question", (Span(part.question),))
        if part.status:
            yield self.element("p class=status", (Span(f"{SIGN} {part.status}"),))
        yield f"<div class=answer>{self._blocks(part.blocks)}</div>"
        yield from (self.element("p class=meta", (Span(remark),)) for remark in part.remarks)

    def footnotes(self, pictures: Pictures) -> Iterator[str]:
        """A note shows its pages while it is the link's target."""
        if not self._memo.footnotes:
            return
        yield "<h2>Sources</h2><ol class=notes>"
        for number, footnote in self._memo.footnotes.items():
            yield f"<li id=note{number}>"
            for line, citation in footnote.entries:
                if citation is None:
                    yield self.element("p", line)
                    continue
                place, picture = f"<bdi>{self._line(line[:1])}</bdi>", pictures.of(citation)
                place = f'<a href="#note{number}">{place}</a>' if picture else place
                yield f"<p{_direction(line)}>{place}{self._line(line[1:])}</p><div class=opened>{picture}</div>"
            yield f'<a class=opened href="#mark{number}">↩ Back to the text</a></li>'
        yield "</ol>"

    def element(self, opening: str, line: Line) -> str:
        return f"<{opening}{_direction(line)}>{self._line(line)}</{opening.split()[0]}>"

    def _blocks(self, blocks: Iterable[Block]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: Block) -> str:
        match block:
            case Paragraph(line):
                return self.element("p", line)
            case Heading(line, level):
                return self.element(f"h{min(level + 1, 6)}", line)
            case Items(items):
                words = " ".join(text_of(b.line) for item in items for b in item.blocks if isinstance(b, Paragraph))
                tag = "ul" if items[0].number is None else "ol"
                side = "rtl" if is_right_to_left(words) else "ltr"
                values = ["" if item.number is None else f" value={item.number}" for item in items]
                inner = (f"<li{v}>{self._blocks(item.blocks)}</li>" for v, item in zip(values, items, strict=True))
                return f"<{tag} dir={side}>{''.join(inner)}</{tag}>"
            case Quotation(inner_blocks):
                return f"<blockquote dir=auto>{self._blocks(inner_blocks)}</blockquote>"
            case Code(text):
                return f"<pre class=scroll>{escaped(text)}</pre>"
            case Rule():
                return "<hr>"
            case AnswerTable():
                cells = [list(map(self._line, row)) for row in (block.head, *block.rows)]
                return html_table(block.texts, cells) + self._blocks(block.charts)
            case Chart():
                return html_chart(block)

    def _line(self, line: Line) -> str:
        return "".join(self._mark(part) if isinstance(part, Mark) else _span(part) for part in line)

    def _mark(self, mark: Mark) -> str:
        links = []
        for number in mark.numbers:
            anchor = "" if number in self._marked else f" id=mark{number}"
            self._marked.add(number)
            about = "\n".join(c.place for c in self._memo.footnotes[number].citations)
            links.append(f'<a class=cite{anchor} href="#note{number}" title="{escaped(about)}">{number}</a>')
        sign = f'<span class=sign title="{escaped(mark.doubt)}">&nbsp;{SIGN}</span>' if mark.doubt else ""
        return f"{sign}<sup>{','.join(links)}</sup>"


def _direction(line: Line) -> str:
    return " dir=rtl" if is_right_to_left(text_of(line)) else ""


def _span(span: Span) -> str:
    text = escaped(span.text).replace("\n", "<br>")
    for style, tag in _TAGS.items():
        text = f"<{tag}>{text}</{tag}>" if getattr(span, style) else text
    return f"<span class=doubted>{text}</span>" if span.doubted else text
