"""Collects the blocks of a format that has structure but no page geometry."""

import re
from dataclasses import replace

from agentcli.documents.layout.blocks import caption_from
from agentcli.documents.layout.letters import with_plain_addresses
from agentcli.documents.layout.paragraphs import text_block
from agentcli.documents.layout.tables.cells import plain_table, table_block
from agentcli.documents.layout.tables.grid import has_figures
from agentcli.documents.layout.tables.markup import SourceCell, grids_of
from agentcli.documents.model import Block, Document, Illustration
from agentcli.evidence.model import Paging
from agentcli.text.sentences import squeeze

MINOR_HEADING = 10
"""The level of a line that is a heading only by its looks."""
CODE_STYLE = re.compile(r"(?:\b|_)(?:code$|preformatted)", re.IGNORECASE)
_LONGEST_CODE = 20_000  # characters
_DEEPEST_MARKED = 5
_NOTE_REACH = 12  # blocks


class Builder:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.page = 1
        self.line: int | None = None
        self.unread: list[str] = []
        self.attached_characters = 0
        self.quoted = 0
        """How many replies deep the text of a message now is."""

    def add(self, block: Block) -> None:
        """What a message quotes is marked as mail marks it, so that it is not taken for the writer's own words."""
        mark = "> " * min(self.quoted, _DEEPEST_MARKED)
        if not mark or block.illustration:
            self.blocks.append(block)
        elif block.kind == "table":
            self.blocks += [Block("text", block.page, f"{mark}(The next table is quoted.)"), block]
        else:
            self.blocks.append(Block("text", block.page, mark + block.text.strip().replace("\n", f"\n{mark}")))

    def heading(self, text: str, level: int) -> None:
        if text := squeeze(text):
            self.add(Block("heading", self.page, text, level, line=self.line))

    def text(self, text: str) -> None:
        if text := squeeze(text):
            self.add(text_block(text, self.page, self.line))

    def item(self, text: str, mark: str = "-", depth: int = 0) -> None:
        """An item of a list or, with no mark, a further paragraph of one."""
        if text := squeeze(text):
            text = f"{'  ' * min(depth, 8)}{mark or ' '} {text}"
            self.add(Block("text", self.page, text, line=self.line, form="item"))

    def code(self, text: str) -> None:
        if text.strip():
            self.add(Block("text", self.page, text.rstrip().lstrip("\n"), line=self.line, form="code"))

    def code_line(self, text: str) -> None:
        """A word processor has a paragraph for each line of code."""
        last = self.blocks[-1] if self.blocks else None
        if last and last.form == "code" and last.page == self.page and len(last.text) < _LONGEST_CODE:
            self.blocks[-1] = replace(last, text=f"{last.text}\n{text}".rstrip())
        else:
            self.code(text)

    def picture(self, caption: str = "", data: bytes = b"", link: str = "") -> None:
        """`data` is the picture's file, and `link` its address if it is kept elsewhere."""
        illustration = Illustration(squeeze(caption), link=link, data=data)
        self.add(Block("illustration", self.page, "", line=self.line, illustration=illustration))

    def table(self, cells: list[list[SourceCell]]) -> None:
        caption, above = caption_from(self._recent_text()), self._text_above()
        for grid in grids_of(cells):
            if has_figures(grid.lines):
                block = table_block(grid, self.page, caption, above)
            else:
                block = plain_table(
                    [[grid.corner, *grid.headings], *map(grid.texts_of, grid.lines)], self.page, caption
                )
            self.add(replace(block, line=self.line))

    def _recent_text(self) -> list[Block]:
        return [block for block in self.blocks[-_NOTE_REACH:] if not block.illustration]

    def _text_above(self) -> str:
        """Where a table's note on units may stand: just before it, or earlier in its section."""
        recent = self._recent_text()
        start = max((number for number, block in enumerate(recent) if block.kind != "text"), default=0)
        return "\n".join(block.text for block in recent[max(min(start, len(recent) - 4), 0) :])

    def include(self, document: Document, under: int = 0) -> None:
        """Another document as a part of this one, with its headings below the level `under`."""
        for block in document.blocks:
            self.add(replace(block, page=self.page, line=None, level=block.level and block.level + under))
        self.unread += document.unread

    def as_line(self) -> str:
        """For what stands inside a table's cell. The rows of a table in there are set apart by semicolons."""
        lines = (line.strip() for block in self.blocks if block.full_text for line in block.full_text.split("\n"))
        if any(block.kind == "table" for block in self.blocks):
            return "; ".join(line.replace("\t", " | ") for line in lines)
        return " ".join(lines)

    def document(self, paging: Paging = "none", guessed_from: int = MINOR_HEADING) -> Document:
        """Headings of the level `guessed_from` and beyond are so only by their looks."""
        blocks = with_plain_addresses(self.blocks, guessed_from)
        return Document(tuple(blocks), self.page, paging=paging, unread=tuple(dict.fromkeys(self.unread)))


class InnerText:
    """Reads what must fit on one line, as a table's cell or a note must, and keeps what that line cannot hold."""

    def __init__(self) -> None:
        self.unread: list[str] = []
        self._pictures: list[Block] = []

    def of(self, inner: Builder, with_pictures: bool = True) -> str:
        self.unread += inner.unread
        if with_pictures:
            self._pictures += [block for block in inner.blocks if block.illustration]
        return inner.as_line()

    def add_pictures_to(self, builder: Builder) -> None:
        """Those that stood in a table's cells follow it."""
        builder.include(Document(tuple(self._pictures)))
        self._pictures.clear()
