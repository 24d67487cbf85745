"""Reads the file of `ask --questions`: one question a line."""

import csv
import io
import re
from pathlib import Path

from agentcli.cli.piped import read_piped
from agentcli.documents.formats.sniffing import suffix_for
from agentcli.errors import UsageError, describe
from agentcli.text.decoding import decode

_WANTED = "--questions takes plain text, with one question a line"
_BULLET = re.compile(r"^[-*•]\s+(?!\d)")
_DATA = re.compile(r'\s*(?:\{\s*"|\[\s*["{]|\{\\rtf|<\?xml)')
_DELIMITERS = ",;\t"
_HEADINGS = ("question", "questions")
_TITLE_ROWS = 10  # the headings may stand under a title


def read_question_file(path: Path) -> list[str]:
    """`-` is stdin."""
    is_piped = str(path) == "-"
    name = "What was piped in" if is_piped else str(path)
    try:
        data = read_piped(wait=True) if is_piped else path.expanduser().read_bytes()
        text = decode(data)
    except OSError as error:
        raise UsageError(f"Cannot read the questions. {describe(error)}") from error
    except ValueError as error:
        raise UsageError(f"{name} is not a text file. {_WANTED}. To ask about a document, give it to -d") from error
    if suffix_for(data) not in (".txt", ".csv") or _DATA.match(text):
        raise UsageError(f"{name} is a document or data, and no list of questions. {_WANTED}")

    lines = _column(text, name) if path.suffix.lower() in (".csv", ".tsv") else text.split("\n")
    questions = [_BULLET.sub("", line.strip()) for line in lines if line.strip()]
    if not questions:
        raise UsageError(f"{name} holds no questions. {_WANTED}")
    return questions


def _column(text: str, name: str) -> list[str]:
    """A sheet's column that is headed `question`, or its only one."""
    tables = [_rows(text, delimiter, name) for delimiter in _DELIMITERS]
    for rows in tables:
        for number, row in enumerate(rows[:_TITLE_ROWS], 1):
            places = [place for place, cell in enumerate(row) if cell.strip().lower() in _HEADINGS]
            if places and len(row) > 1:
                return [below[places[0]] for below in rows[number:] if len(below) > places[0]]

    for rows in tables:
        widths = {len(row) for row in rows}
        if len(rows) > 1 and len(widths) == 1 and widths != {1}:
            raise UsageError(f"{name} has {len(rows[0])} columns: put the heading `question` over the one to ask")

    # With one column there is no delimiter, and a comma may stand outside quotes.
    cells = [row[0] for row in _rows(text, "\0", name)]
    return cells[1:] if cells and cells[0].strip().lower() in _HEADINGS else cells


def _rows(text: str, delimiter: str, name: str) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
    except csv.Error as error:
        raise UsageError(f"{name} cannot be read as a table ({error}). {_WANTED}") from error
