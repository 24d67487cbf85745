"""What every kind of connection does."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from agentcli.databases.guard import Calls
from agentcli.databases.lineage import Origin
from agentcli.databases.schema import TableSchema
from agentcli.text.sentences import shorten, squeeze

Rows = tuple[list[str], list[tuple[Any, ...]]]


class Connection:
    """Every query gets a connection of its own, so that nothing one of them sets can outlive it."""

    dialect = ""
    product = ""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.prefixes: list[str] = []
        """What may stand before a listed table's name, such as `public.`. Known once `tables` has run."""

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that it reads. A server has none."""
        return ()

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        """At most `limit` rows. Raises TimeoutError once the query has been cancelled for running too long."""
        raise NotImplementedError

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        """Those that can be read. Only a table in `only`, if it is given, is worth a warning."""
        raise NotImplementedError

    def with_all_digits(
        self, rows: list[tuple[Any, ...]], origins: Sequence[Origin], tables: Collection[str]
    ) -> list[tuple[Any, ...]]:
        """The rows of a query on these tables, with any digits that the engine had no room for."""
        return rows

    def unsafe_calls(self, calls: Calls, hides_tables: bool) -> set[str]:
        """The functions that the engine does not vouch for."""
        return set()

    def refresh(self) -> bool:
        """Whether the file has changed since the last call, in which case it has been read again."""
        return False

    def _leave_out(self, table: str, error: Exception, only: Collection[str] | None) -> None:
        if only is None or table.lower() in only:
            self.warnings.append(f"{table} cannot be read, and is left out: {reason(error)}")


def reason(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error
    return shorten(squeeze(str(cause).partition("\nLINE ")[0]), 400)
