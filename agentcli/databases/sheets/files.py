"""Reads a file of rows, of any kind, into grids."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from agentcli.config.sheet_suffixes import DELIMITED, WORKBOOKS
from agentcli.databases.sheets.delimited import read_delimited
from agentcli.databases.sheets.grid import Grid, filled
from agentcli.databases.sheets.records import read_records
from agentcli.databases.sheets.store import identifier
from agentcli.databases.sheets.workbooks import open_workbook
from agentcli.errors import AgentError, DocumentError, describe

MAX_BYTES = 100_000_000


def read_grids(path: Path, wanted: Collection[str], problems: list[DocumentError]) -> list[Grid]:
    """A workbook's sheets that cannot be read, or are hidden and not `wanted`, are added to `problems`."""
    if path.stat().st_size > MAX_BYTES:
        raise DocumentError(f"{path.name} is past the {MAX_BYTES // 1_000_000} MB limit: load it into a database")
    if path.suffix.lower() in DELIMITED or _is_text_export(path):
        return [read_delimited(path)]
    if path.suffix.lower() in WORKBOOKS:
        return _sheets(path, wanted, problems)
    return read_records(path)


def _sheets(path: Path, wanted: Collection[str], problems: list[DocumentError]) -> list[Grid]:
    grids, others = [], 0
    with open_workbook(path) as sheets:
        for sheet in sheets:
            where = f"{path.name}, sheet {sheet.name}" if len(sheets) > 1 else path.name
            name = identifier(sheet.name)
            notes: list[str] = []
            try:
                if sheet.hidden and name.lower() not in wanted:
                    raise DocumentError(f"{where} is hidden. To read it, list {name} in the sql tool's `tables`")
                with naming(where):
                    rows = sheet.read(notes)
            except DocumentError as error:
                problems.append(error)
                others += 1
                continue
            cells = sum(len(filled(cells)) for _, cells in rows)
            if cells == 1 and len(sheets) > 1:
                problems.append(DocumentError(f"{where} holds a single cell"))
            elif cells:
                grids.append(Grid(sheet.name, where, rows, notes, sheet=sheet.name))
    if len(grids) + others == 1 and grids:
        grids[0].name = path.stem
    return grids


def _is_text_export(path: Path) -> bool:
    """Many programs name a file of tab-separated text `.xls`."""
    if path.suffix.lower() != ".xls":
        return False
    with path.open("rb") as file:
        head = file.read(200)
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        raise DocumentError(f"{path.name} is HTML or XML, not a workbook: save it as xlsx or CSV")
    return not head.startswith((b"\xd0\xcf\x11\xe0", b"PK"))


@contextmanager
def naming(where: str) -> Iterator[None]:
    """The readers' libraries raise anything at a damaged file, even a Rust panic, which is no Exception."""
    try:
        yield
    except (AgentError, KeyboardInterrupt, SystemExit):
        raise
    except RecursionError as error:
        raise DocumentError(f"Cannot load {where}: it is nested too deeply to be read as a table") from error
    except BaseException as error:
        raise DocumentError(f"Cannot load {where}: {describe(error)}") from error
