"""Writes an extracted table to its files, keeping what people have changed in them."""

import shutil
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from agentcli.cli.outputs import is_stream, warn, write_json, write_output
from agentcli.config.own_outputs import is_as_written
from agentcli.config.paths import with_home
from agentcli.evidence.model import Finding
from agentcli.render.html.extraction import extraction_page
from agentcli.render.sending import table_to_send
from agentcli.render.spreadsheets import as_csv
from agentcli.render.workbook.contents import plain_rows
from agentcli.render.workbook.saved_table import SavedTable
from agentcli.trace.extraction import Extracted
from agentcli.trace.task import Task

UNFINISHED = "The run did not finish, so files are missing from the table."
COPIED = "{path} has drawings or other parts that may not come through whole. It was first copied to {copy}."


def read_corrections(forms: Mapping[Path, str], table: Extracted) -> tuple[list[Finding], list[str]]:
    """With what to warn of. Raises UsageError for a file that is not such a table."""
    saved = [SavedTable(path, form, table) for path, form in forms.items() if _is_worked_in(path, form)]
    corrections = [finding for own in reversed(saved) for finding in own.corrections]
    return corrections, [warning for own in saved for warning in own.warnings]


def save_table(forms: Mapping[Path, str], task: Task, setup: dict[str, Any], opens_files: bool = True) -> None:
    """`setup` is a trace header's."""
    if not forms:
        return

    table = table_to_send(task, setup, opens_files)
    for path, form in forms.items():
        if _is_worked_in(path, form):
            _update(path, form, table, already_said=task.warnings)
        elif form == ".html":
            write_output(path, extraction_page(table, opens_files))
        elif form == ".json":
            write_json(path, table.json)
        elif form == ".csv":
            write_output(path, as_csv(plain_rows(table), is_shown=True))
        else:
            write_output(path, SavedTable(path, form, table).updated())
    if not table.is_finished:
        warn(UNFINISHED)


def _is_worked_in(path: Path, form: str) -> bool:
    return form in (".xlsx", ".csv") and not is_stream(path)


def _update(path: Path, form: str, table: Extracted, already_said: Collection[str]) -> None:
    saved, file = SavedTable(path, form, table), with_home(path)
    data = saved.updated()
    if saved.grid.may_lose_parts and not is_as_written(file):
        copy = file.with_stem(f"{file.stem} before {time.strftime('%Y-%m-%d %H.%M.%S')}")
        shutil.copy2(file, copy)
        warn(COPIED.format(path=path, copy=copy))
    write_output(path, data)
    for warning in saved.warnings:
        if warning not in already_said:
            warn(warning)
