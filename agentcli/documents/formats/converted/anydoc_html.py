"""Writes what the library anydoc has read as HTML. Its own Markdown would lose merged cells and pictures."""

from base64 import b64encode
from html import escape
from itertools import groupby

import anydoc

_LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def as_html(document: anydoc.Document, italic_is_raised: bool = False) -> str:
    writer = _Writer(document, italic_is_raised)
    notes = (
        f"<div><sup>{number}</sup> {' '.join(writer.inlines(block.content) for block in note.blocks)}</div>"
        for number, note in enumerate(document.notes, 1)
    )
    return f"<html><body>{writer.blocks(document.blocks)}{''.join(notes)}"


class _Writer:
    def __init__(self, document: anydoc.Document, italic_is_raised: bool) -> None:
        self._assets = document.assets
        self._note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self._italic_is_raised = italic_is_raised

    def blocks(self, blocks: list[anydoc.Block] | None) -> str:
        return "".join(map(self._block, blocks or ()))

    def _block(self, block: anydoc.Block) -> str:
        if block.table:
            return self._table(block.table)
        if block.list:
            return self._list(block.list)
        if block.text:
            return f"<pre>{escape(block.text)}</pre>"
        tag = f"h{block.level}" if block.kind == "heading" else "div"
        return f"<{tag}>{self.inlines(block.content)}{self.blocks(block.blocks)}</{tag}>"

    def _list(self, listed: anydoc.List) -> str:
        items = "".join(
            f'<li data-mark="{escape(item.marker_label or "")}">{self.blocks(item.blocks)}</li>'
            for item in listed.items
        )
        if listed.marker == "bullet":
            return f"<ul>{items}</ul>"
        return f'<ol start="{listed.start}" type="{_LIST_TYPES[listed.marker]}">{items}</ol>'

    def _table(self, table: anydoc.Table) -> str:
        rows = []
        for row in table.grid:
            cells = (slot.cell for slot in row if slot.cell)
            rows.append("<tr>")
            for cell in cells:
                rows.append(f'<td colspan="{cell.col_span}" rowspan="{cell.row_span}">{self.blocks(cell.blocks)}</td>')
            rows.append("</tr>")
        return f"<table>{''.join(rows)}</table>"

    def inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        written = []
        for tag, alike in groupby(inlines or (), key=self._tag):
            written.append(f"<{tag}>{''.join(map(self._inline, alike))}</{tag}>")
        return "".join(written)

    def _tag(self, inline: anydoc.Inline) -> str:
        style = inline.style
        if style and style.strike:
            return "s"
        if style and style.italic and self._italic_is_raised:
            return "sup"
        return "b" if style and style.bold else "span"

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "line_break":
            return " "
        if inline.kind == "checkbox":
            return "☒" if inline.checked else "☐"
        if inline.note_id in self._note_numbers:
            return f"<sup>{self._note_numbers[inline.note_id]}</sup>"
        if inline.source and inline.source.asset_id is not None:
            asset = self._assets[inline.source.asset_id]
            source = f"data:{escape(asset.media_type)};base64,{b64encode(asset.data).decode()}"
            return f'<img alt="{escape(inline.alt or "")}" src="{source}">'
        return escape(inline.text or "") + self.inlines(inline.content)
