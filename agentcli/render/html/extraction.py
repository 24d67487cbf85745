"""An extracted table as one web page, in which each cell opens its quote."""

from agentcli.documents.pictures.cache import load_picture
from agentcli.evidence.findings import FILE, as_text, shown
from agentcli.evidence.model import Finding
from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.render.html.pages import page
from agentcli.render.html.pictures import data_address
from agentcli.render.safe import escaped
from agentcli.render.workbook.contents import place_in_file
from agentcli.trace.extraction import Extracted

_PARTLY = "<div class=meta>read in part</div>"


def extraction_page(table: Extracted, opens_files: bool = True) -> str:
    """With `opens_files`, a value that was read from a picture opens that."""
    headings = "".join(
        f"<th>{escaped(name)}<div class=meta>{escaped('' if field.question == name else field.question)}</div></th>"
        for name, field in table.fields.items()
    )
    rows = "".join(
        f"<tr><th scope=row>{escaped(doc)}{_PARTLY if doc in table.read_in_part else ''}</th>"
        f"{''.join(_cell(cell, opens_files) for cell in cells)}</tr>"
        for doc, cells in table.rows.items()
    )
    title = ", ".join(table.fields)
    unfinished = "This run did not finish, so files are missing. " if not table.is_finished else ""
    body = [
        f"<h1>{escaped(title)}</h1>",
        f"<p class=meta>{table.coverage} Click a value for its quote. A blank: what was read does not say.</p>",
        f"<p class=status>{unfinished}{escaped(table.note)}</p>" if unfinished or table.note else "",
        f"<div class=scroll><table class=extracted><tr><th>{FILE}</th>{headings}</tr>{rows}</table></div>",
    ]
    if table.skipped:
        items = "".join(f"<li>{escaped(doc)}: {escaped(reason)}</li>" for doc, reason in table.skipped.items())
        body.append(f"<h2>Skipped</h2><ul>{items}</ul>")
    return page(title, "".join(body))


def _cell(cell: Finding, opens_files: bool) -> str:
    if cell.status == "not_found":
        return "<td></td>"
    parts = [f"<summary class={escaped(cell.status)}>{escaped(_summary(cell))}</summary>"]
    if cell.note:
        parts.append(f"<p class=status>{escaped(cell.note)}</p>")
    for quote in cell.quotes:
        before, value, after = quote.text.partition(as_text(cell.value) or "\0")
        marked = f"<mark>{escaped(value)}</mark>" if value else ""
        parts.append(f"<blockquote>{escaped(before)}{marked}{escaped(after)}</blockquote>")
        parts.append(f"<p class=meta>{escaped(place_in_file(quote))}</p>")
        parts.append(_cited_picture(Source.of(quote)) if opens_files else "")
    return f"<td><details>{''.join(parts)}</details></td>"


def _summary(cell: Finding) -> str:
    if cell.status == "unverified":
        return f"{as_text(cell.draft)} {shown(cell)}".strip()
    return f"{shown(cell)} (corrected)".strip() if cell.status == "corrected" else shown(cell)


def _cited_picture(source: Source) -> str:
    """The very picture that the model was shown, if the source is one and the cache still has it."""
    picture = load_picture(source.picture)
    return f'<img alt="{escaped(place_of(source))}" src="{data_address(picture)}">' if picture else ""
