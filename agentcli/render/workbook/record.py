"""What a run wrote into a table. It is kept in the file itself, so that the next run can tell what a person changed."""

from contextlib import suppress
from dataclasses import dataclass

from agentcli.evidence.model import Value
from agentcli.render.safe import escape_terminal
from agentcli.storage import short_hash
from agentcli.trace.codec import dump_json, load_json

STAMP_LENGTH = 8


@dataclass(frozen=True)
class CellRecord:
    column: str
    asked: str = ""
    """The stamp of its question, by which a column is known under a new name."""
    value: Value | None = None
    text: str = ""
    """The stamp of the words that go with a value: its comment, or a cell of quotations or notes."""
    corrected: str = ""
    """If a person corrected it, the digest that its source had then."""
    is_remark: bool = False
    """It holds such words, and no value."""


@dataclass(frozen=True)
class RowRecord:
    file: str
    digest: str = ""
    cells: tuple[CellRecord, ...] = ()

    def cell(self, column: str) -> CellRecord | None:
        return next((cell for cell in self.cells if cell.column == column), None)

    def written(self) -> str:
        """In ASCII, which every code page keeps."""
        return dump_json(self)


def read_record(text: object) -> RowRecord | None:
    with suppress(ValueError, TypeError):
        return load_json(RowRecord, str(text))
    return None


def stamp(text: str) -> str:
    """The same however a spreadsheet has spaced the text, or marked it as text. Nothing for no text."""
    kept = "".join(escape_terminal(text).replace("'", "").split())
    return short_hash(kept)[:STAMP_LENGTH] if kept else ""
