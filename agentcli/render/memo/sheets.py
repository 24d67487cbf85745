"""A memo's own tables as CSV or xlsx, with numbers as numbers; and the answers to a list of questions, a row each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from agentcli.errors import AgentError
from agentcli.evidence.figures import Figure, scale_word
from agentcli.evidence.model import Table
from agentcli.render.answer.blocks import SIGN, AnswerTable, tables_in, text_of
from agentcli.render.answer.tables import Column, may_be_a_year, numbers_in, repeated_result
from agentcli.render.charts import Chart
from agentcli.render.memo.contents import Memo, Part, cited_results, memo_of
from agentcli.render.spreadsheets import (
    GREY,
    RED,
    YELLOW,
    Sheet,
    SheetCell,
    add_sheet,
    as_csv,
    workbook_bytes,
    workbook_of,
)
from agentcli.render.tables import left_out_of, table_of
from agentcli.render.wording import problem_lines
from agentcli.text.cells import is_number
from agentcli.trace.task import Task

_ROW_HEIGHT = 0.5  # centimetres
_LIST_HEADINGS = ("question", "answer", "status", "sources", "notes")
_COLOURS = {"answered": "", "not_found": GREY, "error": RED}


@dataclass(frozen=True)
class TypedTable:
    sheet: Sheet
    warning: str = ""
    """For the one who exports it."""


def typed_tables(memo: Memo) -> list[TypedTable]:
    tables = [table for part in memo.parts for table in _tables(part, memo)]
    if not tables:
        raise AgentError("The answer has no table to write: ask for one, or write it as .md, .docx or .html")
    return tables


def tables_as_csv(tables: Sequence[TypedTable], is_shown: bool) -> str:
    """One under another, with a blank row between."""
    rows = [row for table in tables for row in (*table.sheet.rows, ())]
    return as_csv(rows[:-1], is_shown)


def tables_as_xlsx(tables: Sequence[TypedTable], memo: Memo) -> bytes:
    """A sheet for each table, one for the charts, and one that says what was asked and what it rests on."""
    book = workbook_of(table.sheet for table in tables)
    if charts := list(_charts(memo)):
        _add_charts(book, charts)
    add_sheet(book, Sheet("Sources", [("Note", "Text"), *_sources(memo)]))
    return workbook_bytes(book)


def _add_charts(book: Any, charts: Sequence[Chart]) -> None:
    """One under another, each beside its numbers."""
    from openpyxl.utils import get_column_letter

    from agentcli.render.memo.office_charts import chart_rows, height_of, office_chart

    rows: list[list[object]] = []
    first_rows = []
    for chart in charts:
        first_rows.append(len(rows) + 1)
        numbers, rows_covered = chart_rows(chart), int(height_of(chart) / _ROW_HEIGHT) + 2
        rows += numbers + [[]] * max(rows_covered - len(numbers), 1)

    page = add_sheet(book, Sheet("Charts", rows))
    page.freeze_panes = None
    beside = get_column_letter(page.max_column + 2)
    for chart, first in zip(charts, first_rows, strict=True):
        page.add_chart(office_chart(chart, page.title, first), f"{beside}{first}")


def _charts(memo: Memo) -> Iterator[Chart]:
    for block in (block for part in memo.parts for block in part.blocks):
        if isinstance(block, AnswerTable):
            yield from block.charts
        elif isinstance(block, Chart):
            yield block


def _sources(memo: Memo) -> Iterator[tuple[object, str]]:
    for part in memo.parts:
        yield "Question", part.task.question.text
        yield from (("Status", text) for text in (part.status, *part.remarks) if text)
    for number, footnote in memo.footnotes.items():
        yield from ((number, text_of(line)) for line, _ in footnote.entries)


def _tables(part: Part, memo: Memo) -> Iterator[TypedTable]:
    """Where code stated the first rows of a result, all of them. An answer with no table gives the rows it cites."""
    answer, results = part.task.ending, [step.result for step in part.task.completed_steps]
    stated_from = [result.table for result in results if result.table and answer.by == "code"]
    written = list(tables_in(part.blocks))
    for table in written:
        whole = None if any(table.doubts) else repeated_result(table.texts, stated_from)
        if whole:
            yield _of_result(whole, table.title)
        else:
            yield TypedTable(Sheet(table.title or "Table", _typed_rows(table, memo)))

    cited = list(filter(None, map(table_of, cited_results(answer, results))))
    if cited and not written:
        yield _of_result(cited[-1], "")


def _of_result(table: Table, title: str) -> TypedTable:
    if table.series:  # a comparison has its amounts as they are said
        columns = [[row[place] for row in table.rows] for place in range(len(table.columns))]
        texts = Table(table.columns, tuple(tuple("" if c is None else str(c) for c in row) for row in table.rows))
        typed = zip(table.columns, columns, numbers_in(texts), strict=True)
        written = [own for heading, cells, figures in typed for own in _typed(heading, cells, figures)]
        return TypedTable(Sheet(title or "Table", list(zip(*written, strict=True))))

    body = [
        [Decimal(c) if isinstance(c, str) and is_number(c) else c for c in row] for row in (*table.rows, *table.rest)
    ]
    return TypedTable(Sheet(title or "Table", [table.columns, *body]), left_out_of(table))


def _typed_rows(table: AnswerTable, memo: Memo) -> list[list[object]]:
    """A row's footnote is a comment on its first cell. A doubted row is coloured, and says why in a last column."""
    texts = table.texts
    columns: list[list[object]] = []
    for place, figures in enumerate(numbers_in(texts, table.decimal)):
        columns += _typed(texts.columns[place], [row[place] for row in texts.rows], figures)
    if any(table.doubts):
        columns.append([f"{SIGN} Not borne out", *table.doubts])

    head, *body = map(list, zip(*columns, strict=True))
    rows, formats = [head], list(map(_format, columns))
    for values, marks, doubt in zip(body, table.marks, table.doubts, strict=True):
        notes = [memo.footnotes[number] for mark in marks for number in mark.numbers]
        comment = "\n".join(text_of(line) for note in notes for line, _ in note.entries)
        colour = YELLOW if doubt else ""
        rows.append([SheetCell(v, "" if n else comment, colour, formats[n]) for n, v in enumerate(values)])
    return rows


def _typed(heading: str, cells: Sequence[object], figures: Column) -> list[list[object]]:
    """A column with its heading. A unit that its numbers share joins the heading, and others get a column."""
    numbers = list(filter(None, figures))
    if 2 * len(numbers) < sum(bool(cell) for cell in cells):
        return [[heading, *cells]]

    scales = {figure.scale for figure in numbers if not figure.percent}
    scale = max(scales) if len(scales) == 1 and scale_word(max(scales)) else 0
    units = [_unit(figure, scale) if figure else "" for figure in figures]
    values = [_value(figure, scale) if figure else cell for figure, cell in zip(figures, cells, strict=True)]

    shared = {_unit(figure, scale) for figure in numbers}
    if len(shared) > 1:
        return [[heading, *values], [f"{heading} (unit)", *units]]
    unit = shared.pop() if shared else ""
    if len(scales) > 1 and unit in heading:  # which may also name a scale, as in `Sales ($ million)`
        unit = "in full"
    return [[heading if unit in heading else f"{heading} ({unit})".strip(), *values]]


def _unit(figure: Figure, scale: int) -> str:
    if figure.currency.isalpha():
        return f"{scale_word(scale)} {figure.currency}".strip()
    return "%" if figure.percent else f"{figure.currency.strip()}{scale_word(scale)}".strip()


def _value(figure: Figure, scale: int) -> Decimal:
    """Where a column mixes millions and billions, both are written out, so that it can be summed."""
    power = 0 if figure.percent else figure.scale - scale
    number = Decimal(f"{figure.number.scaleb(power) if power else figure.number:f}")
    return number.copy_negate() if figure.negative else number


def _format(column: Sequence[object]) -> str:
    """With as many decimals as the answer gave. Numbers that may all be years get no separator."""
    numbers = [value for value in column if isinstance(value, Decimal)]
    if all(may_be_a_year(number) for number in numbers):
        return ""
    places = max(len(f"{number:f}".partition(".")[2]) for number in numbers)
    return f"#,##0.{'0' * places}" if places else "#,##0"


def answers_sheet(tasks: Sequence[Task]) -> Sheet:
    """The tasks have been made fit to send."""
    return Sheet("Answers", [_LIST_HEADINGS, *map(_answer_row, tasks)])


def _answer_row(task: Task) -> tuple[object, ...]:
    answer, memo = task.ending, memo_of([task])
    (part,) = memo.parts

    sources: list[str] = []
    for footnote in memo.footnotes.values():
        sources += [text_of(citation.line) for citation in footnote.citations]
        sources += [f"{working.label}: {working.text}" for working in footnote.workings]
    doubts = [f"Not borne out: {problem}" for problem in problem_lines(answer)]
    notes = filter(None, (part.status, *doubts, *part.remarks))

    colour = _COLOURS.get(answer.status, YELLOW)
    judged = (SheetCell(answer.text, colour=colour), SheetCell(answer.status, colour=colour))
    return task.question.text, *judged, "\n".join(dict.fromkeys(sources)), "\n".join(notes)
