"""Turns the headings that stand among a table's rows into a column."""

from bisect import bisect
from collections.abc import Collection

from agentcli.databases.sheets.grid import quote_rows
from agentcli.databases.sheets.table import Table

_READ_ROWS = 5000


def find_sections(table: Table, totals: Collection[int]) -> list[int]:
    """Rows with only a first cell, if each opens a group. Anywhere else, such a row is a record with gaps."""
    if len(table) > _READ_ROWS or len(table.after_gap) * 2 > len(table):
        return []
    lone = [index for index in range(len(table) - 1) if not any(table.row(index)[1][1:])]
    opens_groups = all(index == 0 or index - 1 in totals or table.lines[index] in table.after_gap for index in lone)
    is_pattern = any(index - 1 in totals for index in lone) or (len(lone) > 1 and lone[0] == 0)
    if not opens_groups or not is_pattern:
        return []
    table.sections |= {table.lines[index]: table.row(index)[1][0] for index in lone}
    return lone


def add_section_column(table: Table) -> None:
    starts = sorted(table.sections)
    if not starts or not len(table):
        return
    names = ["", *(table.sections[line] for line in starts)]
    if closing := [(line, [table.sections[line]]) for line in starts if line > table.lines[-1]]:
        table.notes.append(f"set aside as a note: {quote_rows(closing)}")
    if starts[0] < table.lines[-1]:
        table.add_column("section", [names[bisect(starts, line)] for line in table.lines])
        table.notes.append(f"headings among the rows, such as '{names[1]}', became the column section")
