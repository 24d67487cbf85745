"""Tells the notes below a table from last records that merely have gaps."""

import re
from collections.abc import Sequence

from agentcli.databases.sheets.grid import Row, filled
from agentcli.databases.sheets.headings import COLONS, kind_of, size, words_over
from agentcli.databases.sheets.table import Table
from agentcli.text.words import is_unspaced

_MARK = re.compile(r"[*†‡¹²³※]|# |\(\w\) |\[\w\] |.*\w ?[:：]$|\W{3,}$")
# `Source: payroll`, in any language. The name of a record can have these shapes too, the second more often.
_ONE_WORD_LEAD = re.compile(r"[^\W\d]+ ?\d? ?(?::(?!//)|：)")
_LEAD = re.compile(rf"{_ONE_WORD_LEAD.pattern}|[^\W\d]+ [–-] |.*(?:: |：)")
_TAIL_ROWS = 40
_COMPARED_ROWS = 80


def opens_like_note(text: str) -> bool:
    return bool(_MARK.match(text) or _ONE_WORD_LEAD.match(text))


def take_notes(rows: list[Row], table: Table, values: dict[int, str]) -> list[Row]:
    """Removes the closing notes from `rows`, which the table has yet to pack. `values` are its typed columns."""
    width, start = len(filled(table.headings)) or len(table.headings), len(rows)
    while start > max(len(rows) - _TAIL_ROWS, 1) and _is_thin(rows[start - 1][1], width, values):
        start -= 1
    if start == len(rows):
        return []
    records = [cells for _, cells in rows[:start][-_COMPARED_ROWS:]]
    # Where a blank line follows most records, one more means nothing.
    gaps_count = sum(line < rows[start][0] for line in table.after_gap) * 2 <= len(table) + start
    first = start
    for line, cells in rows[start:]:
        if _is_note(cells, records, width, values, is_apart=gaps_count and line in table.after_gap):
            break
        first += 1
    # Below full rows, scattered words make notes of the thin rows around them.
    is_scattered = any(not cells[0] and words_over(cells, values) for _, cells in rows[first:])
    if is_scattered and width > 3 and all(size(cells) * 3 > width * 2 for cells in records):
        first = start
    notes = rows[first:]
    del rows[first:]
    return notes


def _is_thin(cells: list[str], width: int, values: dict[int, str]) -> bool:
    present = filled(cells)
    if present[0].endswith(COLONS) and len(present) < width:
        return True
    if opens_like_note(present[0]) and len(present) > width:  # a note that was cut at its commas
        return True
    if any(kind_of(cell) != "word" for cell in present):
        return False
    return size(cells) * 2 <= max(width, 2) or (opens_like_note(present[0]) and words_over(cells, values) > 0)


def _is_note(
    cells: list[str], records: Sequence[list[str]], width: int, values: dict[int, str], is_apart: bool
) -> bool:
    text = filled(cells)[0]
    position = cells.index(text)
    above = [record[position] for record in records if position < len(record) and record[position]]
    if width < 2:
        return is_apart and (bool(values) or opens_like_note(text))
    if _MARK.match(text):
        return sum(bool(_MARK.match(cell)) for cell in above) * 2 <= len(above)
    if _LEAD.match(text) and (is_apart or not any(map(_LEAD.match, above))):
        return True
    if words_over(cells, values):
        return not opens_like_note(text)  # which here is how the records open

    words = _count_words(text)
    extra_words = words - max(map(_count_words, above), default=0)
    others_are_full = all(size(record) > 1 for record in records)
    if is_apart:
        return extra_words > 0 or (others_are_full and width > 2)
    return others_are_full and extra_words > 2 and (words > 5 or text.endswith((".", "。")))


def _count_words(text: str) -> int:
    """Where no space parts them, a word is about two characters."""
    return sum((len(run) + 1) // 2 if is_unspaced(run) else 1 for run in text.split())
