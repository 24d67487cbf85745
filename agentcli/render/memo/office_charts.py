"""Charts as Word and Excel hold them, so that their labels are text in any script and they can be edited."""

from typing import Any

from openpyxl.chart import BarChart, LineChart
from openpyxl.chart.data_source import AxDataSource, NumData, NumDataSource, NumRef, NumVal, StrData, StrRef, StrVal
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.series import Series, SeriesLabel
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import CharacterProperties, Paragraph, ParagraphProperties, RegularTextRun
from openpyxl.utils import get_column_letter, quote_sheetname

from agentcli.render.answer.blocks import SIGN
from agentcli.render.charts import Chart
from agentcli.render.safe import in_xml
from agentcli.render.spreadsheets import SheetCell

_COLOURS = ("2563B0", "C2570C", "14683A", "8A3BA8", "B42318", "5B6675")
_MOST_ROWS = _MOST_LABELLED = 40
_WIDTH, _PLOT_HEIGHT, _BAR_HEIGHT, _TALLEST = 15.5, 7.5, 0.6, 20  # centimetres


def chart_rows(chart: Chart) -> list[list[object]]:
    """Its numbers as a table, with a column for each series."""
    labels, columns = _aligned(chart)
    number_format = _number_format(chart)
    rows = zip(labels, *([SheetCell(v, number_format=number_format) for v in own] for own in columns), strict=True)
    return [["", *(series.name or chart.title for series in chart.series)], *map(list, rows)]


def height_of(chart: Chart) -> float:
    """In centimetres."""
    return _PLOT_HEIGHT if chart.is_line else min(3.2 + _BAR_HEIGHT * len(chart.points), _TALLEST)


def _aligned(chart: Chart) -> tuple[list[str], list[list[float | None]]]:
    """The labels, and each series' value at each. A doubted row has its sign and no value."""
    keyed = [{p.at if chart.is_line else n: p for n, p in enumerate(series.points)} for series in chart.series]
    points = dict(sorted({key: point for own in keyed for key, point in own.items()}.items()))
    if not chart.is_line:
        points = dict(list(points.items())[:_MOST_ROWS])
    labels = [f"{point.label} {SIGN}" if point.text.startswith(SIGN) else point.label for point in points.values()]
    return labels, [[own[key].value if key in own else None for key in points] for own in keyed]


def office_chart(chart: Chart, sheet: str, first_row: int = 1) -> Any:
    """An openpyxl chart of `chart_rows`, which stand in that sheet from that row on."""
    labels, columns = _aligned(chart)
    names = [series.name or chart.title for series in chart.series]

    def cells(column: int, first: int, last: int) -> str:
        letter = get_column_letter(column)
        return f"{quote_sheetname(sheet)}!${letter}${first_row + first}:${letter}${first_row + last}"

    drawn = LineChart() if chart.is_line else BarChart(barDir="bar", gapWidth=50)
    number_format = _number_format(chart)
    for number, name in enumerate(names):
        values = [NumVal(place, v=value) for place, value in enumerate(columns[number]) if value is not None]
        series = Series(idx=number, order=number, invertIfNegative=False, smooth=False)
        series.tx = SeriesLabel(_texts(cells(number + 2, 0, 0), [name]))
        series.cat = AxDataSource(strRef=_texts(cells(1, 1, len(labels)), labels))
        kept = NumData(number_format, len(labels), values)
        series.val = NumDataSource(NumRef(cells(number + 2, 1, len(labels)), kept))
        if chart.is_line:
            series.spPr = GraphicalProperties(ln=LineProperties(solidFill=_COLOURS[number], w=22_000))
        else:
            series.spPr = GraphicalProperties(solidFill=_COLOURS[number])
        drawn.series.append(series)

    rows = len(chart.series[0].points)
    title = f"{chart.title} (the first {len(labels)} of {rows:,})" if rows > len(labels) else chart.title
    drawn.title, drawn.varyColors, drawn.roundedCorners = _title(title), False, False
    drawn.x_axis.delete = drawn.y_axis.delete = False
    drawn.x_axis.tickLblPos = "low"
    drawn.y_axis.number_format = number_format if max(map(abs, chart.limits)) >= 10 else "General"
    drawn.y_axis.numFmt.sourceLinked = False
    drawn.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill="D5DAE1"))
    drawn.width, drawn.height = _WIDTH, height_of(chart)
    if len(names) > 1:
        drawn.legend.position, drawn.legend.overlay = "b", False
    else:
        drawn.legend = None
    if not chart.is_line:
        _as_bars(drawn, chart)
    return drawn


def _as_bars(drawn: Any, chart: Chart) -> None:
    """In the table's order from the top, and measured from zero."""
    drawn.x_axis.scaling.orientation = "maxMin"
    drawn.y_axis.crosses = "max"
    low, high = chart.limits
    drawn.y_axis.scaling.min, drawn.y_axis.scaling.max = (0 if low == 0 else None), (0 if high == 0 else None)
    if len(chart.points) <= _MOST_LABELLED:
        hidden = dict.fromkeys(("showLegendKey", "showCatName", "showSerName", "showPercent", "showBubbleSize"), False)
        drawn.dLbls = DataLabelList(showVal=True, **hidden)


def _number_format(chart: Chart) -> str:
    """Millions are not written out, and no digit is lost."""
    values = [point.value for point in chart.points if point.value is not None]
    commas, unit = "", ""
    if any(values) and all(value % 10_000 == 0 for value in values) and max(map(abs, values)) >= 1e7:
        values, commas, unit = [value / 1e6 for value in values], ",,", '"M"'
    elif any("%" in point.text for point in chart.points):
        unit = '"%"'
    places = next((places for places in range(4) if all(round(value, places) == value for value in values)), 4)
    return f"#,##0{'.' + '0' * places if places else ''}{commas}{unit}"


def _texts(cells: str, texts: list[str]) -> Any:
    points = [StrVal(number, in_xml(text)) for number, text in enumerate(texts)]
    return StrRef(cells, StrData(len(points), points))


def _title(text: str) -> Any:
    font = CharacterProperties(sz=1100, b=True)
    paragraph = Paragraph(ParagraphProperties(defRPr=font), r=[RegularTextRun(font, in_xml(text))])
    return Title(Text(rich=RichText(p=[paragraph])), overlay=False)
