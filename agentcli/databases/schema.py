"""A database's tables, as the rest of the tool sees them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    name: str
    type: str = ""

    @property
    def is_number(self) -> bool:
        kind = self.type.lower()
        has_mark = any(mark in kind for mark in ("int", "real", "num", "dec", "float", "double"))
        return has_mark and not kind.startswith(("enum", "interval", "point"))


@dataclass(frozen=True)
class Link:
    """A foreign key."""

    column: str
    table: str
    target: str


@dataclass
class TableSchema:
    name: str
    columns: list[Column]
    links: list[Link] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    rows: int | None = None
    """The exact number of rows, where counting them is cheap."""
    from_sheet: bool = False
    """Whether `rowid` is the order of the rows in a file."""
    notes: list[str] = field(default_factory=list)
    """What was set aside or guessed when the table was read from its file."""
    definition: str = ""
    """A view's SQL."""

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.lower() == name.lower()), None)
