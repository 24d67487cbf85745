"""Writes rows in each form that is read as a table."""

import csv
import datetime
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl


def delimited(name, rows, delimiter=",", encoding="utf-8"):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return name


def xlsx(name, rows, merged=(), hidden=(), **more_sheets):
    book = openpyxl.Workbook()
    book.active.title = "First"
    for title, content in {"First": rows, **more_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in content:
            sheet.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(name)
    return name


def xls(name, rows, merged=()):
    import xlwt

    book = xlwt.Workbook()
    sheet, day = book.add_sheet("First"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            if value is not None:
                sheet.write(y, x, value, day if isinstance(value, datetime.date) else xlwt.Style.default_style)
    for left, top, right, bottom in map(openpyxl.utils.range_boundaries, merged):
        sheet.merged_ranges.append((top - 1, bottom - 1, left - 1, right - 1))
    book.save(name)
    return name


def ods(name, rows, merged=()):
    spans = {
        (
            left,
            top,
        ): f' table:number-columns-spanned="{right - left + 1}" table:number-rows-spanned="{bottom - top + 1}"'
        for left, top, right, bottom in map(openpyxl.utils.range_boundaries, merged)
    }

    def cell(value, span):
        if value is None:
            return "<table:table-cell/>"
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string"{span}>{text}</table:table-cell>'
        if isinstance(value, tuple):  # its type, and the attribute and text of its value
            return '<table:table-cell office:value-type="{}" office:{}="{}"/>'.format(*value)
        kind, attribute = ("date", "date-value") if isinstance(value, datetime.date) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"{span}/>'

    lines = ("".join(cell(v, spans.get((x, y), "")) for x, v in enumerate(row, 1)) for y, row in enumerate(rows, 1))
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    names = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{space}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"' for space in names)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="First">'
            f"{table}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return name


def records(name, rows):
    """JSON, JSON Lines or Parquet, by the name's suffix."""
    items = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if name.endswith(".parquet"):
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(items), name)
    else:
        parts = [items] if name.endswith(".json") else items
        Path(name).write_text("\n".join(json.dumps(part, default=str) for part in parts))
    return name
