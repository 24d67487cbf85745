"""What an answer's own tables hold: their numbers, their charts, and whether they repeat a tool's rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.model import Table
from agentcli.periods import read_period
from agentcli.render.answer.blocks import SIGN, AnswerTable, Block, Paragraph, Span, tables_in
from agentcli.render.answer.prose import read_prose
from agentcli.render.charts import FEWEST_IN_A_LINE, IDENTIFIER, MOST_SERIES, Chart, Point, Series, charts_of, time_of
from agentcli.text.cells import cell_text
from agentcli.text.sentences import listed

_AROUND_A_NUMBER = re.compile(r"\+?\s*(?:[$€£¥₹]|[A-Z]{3})?")
_CODE = re.compile(r"0\d|\+\d{7,}$")
"""A postcode or a phone number, which as a number would lose its first character."""
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?![\d,])|\d\.\d{3}\.\d{3}(?![\d.])")
_WITH_A_UNIT = re.compile(r"(.+?) ([^\W\d_]{1,15})")
_NO_CHART = "No chart is drawn, as the table has no two checked numbers in one unit."

Column = list[Figure | None]


def number_in(cell: str, decimal: str = "") -> Figure | None:
    """The figure that is all of a cell, such as `$6,854 million`, `(12.5)%` or `1.234,50 €`."""
    figures = read_figures(cell, everything=True, decimal=decimal)
    if len(figures) != 1 or _CODE.match(cell):
        return None
    rest = (cell[: figures[0].start] + cell[figures[0].end :]).strip()
    if rest == "()" and figures[0].percent:
        return replace(figures[0], negative=True)
    is_known = figures[0].currency or rest in ("", "+")
    return figures[0] if is_known and _AROUND_A_NUMBER.fullmatch(rest) and figures[0].size < 1e100 else None


def may_be_a_year(number: Decimal) -> bool:
    return 1800 <= number <= 2100 and number.as_tuple().exponent == 0


def numbers_in(table: Table, decimal: str = "") -> list[Column]:
    """Column by column. `decimal` is the answer's decimal mark, unless the table shows that it is a comma."""
    if any(_DECIMAL_COMMA.search(cell) and number_in(cell) for row in table.rows for cell in row):
        decimal = ","
    columns = [[row[place] for row in table.rows] for place in range(len(table.columns))]
    return [_in_one_unit(cells, decimal) or [number_in(cell, decimal) for cell in cells] for cells in columns]


def _in_one_unit(cells: Sequence[str], decimal: str) -> Column:
    """Where every cell ends in the same word, as in `14 days`, that stands where a figure has its currency."""
    parts = [_WITH_A_UNIT.fullmatch(cell) for cell in cells]
    units = {found and found[2] for found in parts}
    unit = units.pop() if len(units) == 1 and len(cells) > 1 else None
    if not unit or unit.istitle() or any(number_in(cell, decimal) for cell in cells):
        return []
    figures = [number_in(found[1], decimal) for found in parts if found]
    is_plain = all(figure and not (figure.currency or figure.percent) for figure in figures)
    is_dated = any((period := read_period(cell)) and (period.year or period.month) for cell in cells)
    return [figure and replace(figure, currency=unit) for figure in figures] if is_plain and not is_dated else []


def with_charts(blocks: Sequence[Block], results: Sequence[Table], is_stated: bool) -> tuple[Block, ...]:
    """A model says which tables are for a chart. If it says so of none, those get one that are no more than a series.

    A table that code `is_stated` from a result has the charts of all of that result.
    """
    has_chosen = any(table.is_for_a_chart for table in tables_in(blocks))

    def charts(table: AnswerTable) -> Iterable[Chart]:
        result = repeated_result(table.texts, results)
        if result and is_stated and not any(table.doubts):
            return charts_of(result)
        if has_chosen:
            return _charts(table) if table.is_for_a_chart else ()
        if result:
            return _charts(table, {chart.column for chart in charts_of(result)} - {None})
        return _of_a_series(table)

    charted: list[Block] = []
    for block in blocks:
        if not isinstance(block, AnswerTable):
            charted.append(block)
        elif own := tuple(charts(block)):
            charted.append(replace(block, charts=own))
        else:
            charted.append(block)
            if block.is_for_a_chart:
                charted.append(Paragraph((Span(_NO_CHART, italic=True),)))
    return tuple(charted)


def repeated_result(written: Table, results: Sequence[Table]) -> Table | None:
    return next((result for result in reversed(results) if _repeats(written, result)), None)


def is_repeated_in(answer: str, result: Table) -> bool:
    """An answer may pass over the rows that are blank, such as the files that do not say."""
    filled = Table(result.columns, tuple(row for row in result.rows if any(cell != "" for cell in row[1:])))
    return any(repeated_result(table.texts, (result, filled)) for table in tables_in(read_prose(answer)))


def _repeats(written: Table, result: Table) -> bool:
    """Whether a table of the answer gives the result's rows, or the first of them, in their order."""
    if len(written.columns) != len(result.columns):
        return False
    if not min(len(result.rows), 10) <= len(written.rows) <= len(result.rows):
        return False
    return all(_bare(own[0]) == _bare(cell_text(row[0])) for own, row in zip(written.rows, result.rows, strict=False))


def _bare(cell: str) -> str:
    return re.sub(r"[\s,*`]", "", cell).casefold()


def _charts(table: AnswerTable, only: Iterable[int | None] = ()) -> list[Chart]:
    """A row that the check doubts keeps its place and gets no bar. `only` names the columns to draw, if it has any."""
    texts, doubts = table.texts, table.doubts
    if len(texts.rows) == 1 and table.is_for_a_chart:  # the periods run across
        turned = tuple(zip(texts.columns[1:], texts.rows[0][1:], strict=True))
        texts, doubts = Table(("", texts.rows[0][0]), turned), doubts * len(turned)

    columns = numbers_in(texts, table.decimal)
    measures = [place for place in range(1, len(columns)) if _is_a_measure(columns[place])]
    measures = [place for place in measures if place in (only or measures)]
    if not measures:
        return []

    labels = [row[0] for row in texts.rows]
    if len(set(labels)) < len(labels):
        labels = [" · ".join(row[: measures[0]]) for row in texts.rows]
    times = _times(labels)

    def series(place: int) -> Series:
        points = [
            Point(
                label, figure.value if figure and not doubt else None, f"{SIGN} {row[place]}" if doubt else row[place]
            )
            for label, figure, doubt, row in zip(labels, columns[place], doubts, texts.rows, strict=True)
        ]
        if times:
            points = sorted((replace(p, at=at) for p, at in zip(points, times, strict=True)), key=lambda p: p.at)
        return Series(texts.columns[place], tuple(points))

    # Columns share an axis only where the model put them together for that, and their cells have one unit.
    groups: dict[object, list[int]] = {}
    for place in measures[:MOST_SERIES]:
        groups.setdefault(_units(columns[place]) if table.is_for_a_chart else place, []).append(place)

    charts = []
    for places in groups.values():
        title = listed([texts.columns[place] for place in places])
        if len(places) > 1:
            charts.append(Chart(table.title or title, tuple(map(series, places)), bool(times)))
        else:
            beside = places[0] if len(table.rows) > 1 and not times else None
            charts.append(Chart(title, (replace(series(places[0]), name=""),), bool(times), beside))
    return [chart for chart in charts if sum(point.value is not None for point in chart.points) > 1]


def _of_a_series(table: AnswerTable) -> list[Chart]:
    """One column of amounts, or periods down its side, or amounts in one stated unit under periods."""
    texts = table.texts
    columns = numbers_in(texts, table.decimal)[1:]
    if not columns or all(figure.plain and may_be_a_year(figure.number) for figure in filter(None, columns[0])):
        return []
    if len(columns) == 1 or all(read_period(row[0]) for row in texts.rows):
        return [] if IDENTIFIER.search(texts.columns[1].lower()) else _charts(table)[:1]

    units = _units([figure for column in columns for figure in column])
    is_across = all(map(read_period, texts.columns[1:])) and len(units) == 1 and "" not in units
    return _charts(replace(table, is_for_a_chart=True)) if is_across and len(texts.rows) > 1 else []


def _units(column: Column) -> frozenset[str]:
    return frozenset("%" if figure.percent else figure.currency for figure in column if figure)


def _is_a_measure(column: Column) -> bool:
    """Most of its cells are numbers that can be compared. Often only the first has the currency's sign."""
    figures, units = list(filter(None, column)), _units(column)
    is_scaled = {bool(figure.scale) for figure in figures}
    is_one_unit = len(units) == 1 or (len(units - {""}) == 1 and "%" not in units and len(is_scaled) == 1)
    return 2 * len(figures) >= len(column) and is_one_unit


def _times(labels: Sequence[str]) -> list[float]:
    """Each row's place in time, if there are enough of them for a line."""
    if len(labels) < FEWEST_IN_A_LINE:
        return []
    times = [time for label in labels if (time := time_of(label)) is not None]
    if len(times) < len(labels):
        periods = [period.placed() for label in labels if (period := read_period(label)) and period.year]
        times = [372 * year + 31 * month + day for year, month, day in (period.order for period in periods)]
    return times if len(set(times)) == len(labels) else []
