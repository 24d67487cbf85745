"""A document after reading, whatever its format was."""

from dataclasses import dataclass, field
from typing import Literal

from agentcli.evidence.model import Cell, Paging

Form = Literal["prose", "item", "code"]
"""What a block of text is. An item of a list starts with its mark or number; code keeps its lines."""


@dataclass(frozen=True)
class TableRow:
    text: str
    cells: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class Illustration:
    """A picture, chart or diagram. Users know it as a figure, which in this code is a number."""

    caption: str = ""
    mark: str = ""
    """What stands for it in a passage. It is set once the whole document has been read."""
    link: str = ""
    """The address of a picture that is not in the file itself."""
    data: bytes = field(default=b"", repr=False)
    """The picture's file, or the attached PDF that it stands in. It is never saved: to view it, read the file again."""
    page: int = 0
    """Its page in the PDF that it stands in."""
    is_attached: bool = False
    """It stands in a file inside this one, and so on none of this one's pages."""


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "text", "table", "illustration"]
    page: int
    text: str
    """For a table, its line of column headings. For an illustration, the labels in it, if any."""
    level: int = 0
    """A heading's section runs until the next heading whose level is no higher a number.

    Source code goes on after a definition has ended, so its text has a level too, and ends sections likewise.
    """
    rows: tuple[TableRow, ...] = ()
    caption: str = ""
    line: int | None = None
    """Where it starts in a text file."""
    form: Form = "prose"
    illustration: Illustration | None = None

    @property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(cell for row in self.rows for cell in row.cells)

    @property
    def full_text(self) -> str:
        return "\n".join(line for line in (self.text, *(row.text for row in self.rows)) if line)


@dataclass(frozen=True)
class RunningLine:
    """A header, a footer or a page's number."""

    page: int
    text: str
    is_head: bool = False


@dataclass(frozen=True)
class Document:
    blocks: tuple[Block, ...]
    pages: int = 1
    empty_pages: tuple[int, ...] = ()
    """Pages that are pictures, with no text that could be read."""
    paging: Paging = "page"
    decimal: str = ""
    """Its decimal mark, where its numbers settle that."""
    unread: tuple[str, ...] = ()
    """Parts that could not be read, such as an attachment."""
    running_lines: tuple[RunningLine, ...] = ()
    """They are printed on the pages, but are no part of the text that runs through them."""
    is_sheet: bool = False
    """Its headings are only the places of its rows."""

    def printed_blocks(self) -> list[Block]:
        """All that stands on the pages, in order."""
        heads = [Block("text", line.page, line.text) for line in self.running_lines if line.is_head]
        feet = [Block("text", line.page, line.text) for line in self.running_lines if not line.is_head]
        return sorted([*heads, *self.blocks, *feet], key=lambda block: block.page)


@dataclass(frozen=True)
class Passage:
    page: int
    text: str
    section: str = ""
    """All the headings above it, outermost first, joined by ` › `."""
    cells: tuple[Cell, ...] = ()
    caption: str = ""
    is_table: bool = False
    line: int | None = None

    @property
    def nearest_headings(self) -> str:
        """The last two headings of `section`. Those further out say little about one passage."""
        return " › ".join(self.section.split(" › ")[-2:])
