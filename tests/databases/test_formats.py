"""Workbooks, JSON and Parquet, and the cache that holds their tables."""

import os
import sqlite3
import stat
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from agentcli.errors import DocumentError, ToolError
from agentcli.storage import cache_folder, digest, short_hash
from tests.support.tables import ods, records, xls, xlsx

STOCK = [["Part", "Count"], ["Nut", 7], ["Rod", 2]]
WITH_TOTAL = "Part,Count\nNut,7\nRod,2\nTotal,9\n"


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_merged_label_covers_its_rows_and_a_merged_amount_counts_once(load, write):
    rows = [
        ["Stock report"],
        ["Shop", "Count", None, "Rent"],
        [None, "Old", "New", None],
        ["East", 4, 9, 500],
        [None, 7, 1, None],
        ["West", 3, 3, 200],
    ]
    loaded = load(write(f"t.{write.__name__}", rows, merged=["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "D4:D5"]))
    assert loaded.columns() == ["Shop", "Count_Old", "Count_New", "Rent"]
    assert loaded.rows() == [("East", 4, 9, 500), ("East", 7, 1, None), ("West", 3, 3, 200)]


def test_formulas_with_no_stored_result_are_calculated(load):
    rows = [
        ["Part", "Count", "Cost"],
        ["Nut", 7, "=B2*Rates!B2"],
        ["Rod", 2, "=B3*1.5"],
        ["Total", None, "=SUM(C2:C3)"],
    ]
    loaded = load(xlsx("t.xlsx", rows, Rates=[["Part", "Rate"], ["Nut", 3]]))
    assert loaded.rows() == [("Nut", 7, 21), ("Rod", 2, 3)] and "no stored result" in loaded.said


@pytest.mark.parametrize(
    ("bad", "said"),
    [([["a", "b"], ["x", "=NOSUCH(1)"]], "formula in B2"), ([["a", "b"], ["x", "01/02/2024"]], "is ambiguous")],
)
def test_one_bad_sheet_does_not_block_a_workbook(load, bad, said):
    loaded = load(xlsx("t.xlsx", STOCK, Bad=bad))
    assert loaded.names == ["First"] and "sheet Bad" in loaded.said and said in loaded.said
    with pytest.raises(DocumentError, match=said):
        load(xlsx("t.xlsx", bad))


def test_a_hidden_sheet_is_named_and_read_only_on_request(load):
    xlsx("t.xlsx", STOCK, Old=[["Part", "Count"], ["Cog", 1]], hidden=["Old"])
    assert load("t.xlsx").names == ["First"] and "sheet Old is hidden" in load("t.xlsx").said
    assert load("t.xlsx", tables=["Old"]).rows() == [("Cog", 1)]


def test_a_raised_footnote_mark_does_not_join_its_number(load):
    book = openpyxl.load_workbook(xlsx("t.xlsx", STOCK))
    book.active["B2"] = CellRichText("120", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    book.save("t.xlsx")
    assert load("t.xlsx").query("SELECT Count FROM t") == [(120,), (2,)]


def test_a_stored_fraction_is_not_read_by_the_decimal_setting(load):
    assert load(xlsx("t.xlsx", [["a", "b"], ["x", 1.234], ["y", "2,5"]]), decimal=",").rows() == [
        ("x", 1.234),
        ("y", 2.5),
    ]


def test_text_that_is_named_xls_is_read_and_a_web_page_is_named(load):
    assert load("t.xls", "Part\tCount\nNut\t7\n").rows() == [("Nut", 7)]
    with pytest.raises(DocumentError, match="is HTML"):
        load("t.xls", "<table><tr><td>7</td></tr></table>")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods", "t.json", "t.jsonl", "t.parquet", "t.csv"])
@pytest.mark.parametrize("content", [b"", b"\x00\x01\xfe not a table"])
def test_a_damaged_or_empty_file_is_named(load, name, content):
    Path(name).write_bytes(content)
    with pytest.raises(DocumentError, match=name):
        load(name)


@pytest.mark.parametrize(
    "content",
    [
        '{"count": 2, "data": {"items": [{"Part": "Nut", "Count": 7}, {"Count": 2, "Part": "Rod"}]}}',
        '{"Part": ["Nut", "Rod"], "Count": [7, 2]}',
        '{"Nut": {"Count": 7}, "Rod": {"Count": 2}}',
        '[["Part", "Count"], ["Nut", 7], ["Rod", 2]]',
        '{"Part": "Nut", "Count": 7}\n{"Part": "Rod", "Count": 2}\n',
    ],
)
def test_json_is_read_in_its_usual_shapes(load, content):
    assert load("t.json", content).rows("t") == [("Nut", 7), ("Rod", 2)]


def test_nested_and_late_fields_become_columns(load):
    loaded = load("t.jsonl", '{"id": 1, "to": {"town": "Ulm"}}\n\n{}\n{"id": 2, "tags": ["a", "b"]}\n{}\n')
    assert loaded.columns() == ["id", "to_town", "tags"] and len(loaded.rows()) == 4
    assert loaded.query("SELECT value FROM t, json_each(tags)") == [("a",), ("b",)]


def test_parquet_without_its_extra_says_what_to_install(load, monkeypatch):
    records("t.parquet", STOCK)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DocumentError, match="'parquet' extra"):
        load("t.parquet")


def test_a_file_in_a_folder_that_is_no_table_is_skipped_and_named(load):
    Path("data").mkdir()
    Path("data/settings.json").write_text('{"debug": true}')
    records("data/stock.jsonl", STOCK)
    loaded = load("data")
    assert loaded.names == ["stock"] and "Skipped: settings.json" in loaded.said


def test_what_was_set_aside_is_said_once_each_run_and_by_doctor(cli):
    Path("a.csv").write_text(WITH_TOTAL)
    Path("b.csv").write_text("x,y\nq,1\n")
    for _ in ("loaded", "cached"):
        assert cli("call", "--db", "a.csv", "--db", "b.csv", "a", "SELECT * FROM a").err.count("Total | 9") == 1
    assert "Total | 9" in " ".join(cli("doctor", "--db", "a.csv", "-m", "openai:x").out.split())


def test_an_edited_file_is_read_again(load):
    database = load(content="Part\nNut\n").database
    assert database.values(database.tables["t"]) == {"Part": ["Nut"]} and not database.take_warnings()
    Path("t.csv").write_text(WITH_TOTAL)
    assert database.run("SELECT sum(Count) FROM t").rows == [(9,)]
    table = database.tables["t"]
    assert (table.rows, table.from_sheet, database.values(table)["Part"]) == (2, True, ["Nut", "Rod"])
    assert "Total | 9" in database.take_warnings()[0] and not database.take_warnings()
    Path("t.csv").unlink()
    with pytest.raises(ToolError, match=r"t\.csv"):
        database.run("SELECT * FROM t")


@pytest.mark.skipif(os.name == "nt", reason="no modes")
def test_an_earlier_versions_cache_is_passed_over_and_closed_to_others(load):
    Path("t.csv").write_text("Part,Count\nNut,7\n")
    folder = cache_folder() / "tables"
    folder.mkdir(mode=0o755)
    old = folder / f"{short_hash(1, [('t.csv', digest(Path('t.csv')))])}.sqlite"
    with closing(sqlite3.connect(old)) as database:
        database.execute("CREATE TABLE t (Part, Count)")
    loaded = load()
    assert loaded.rows() == [("Nut", 7)] and not loaded.warnings
    (new,) = set(folder.iterdir()) - {old}
    assert (stat.S_IMODE(folder.stat().st_mode), stat.S_IMODE(new.stat().st_mode)) == (0o700, 0o600)
    old.replace(new)
    assert load().rows() == [("Nut", 7)]


def test_a_percentage_is_the_number_that_the_sheet_shows(load):
    book = openpyxl.load_workbook(
        xlsx("t.xlsx", [["Boat", "Full"], ["A", 0.07], ["B", "61%"], ["C", "=1/8"], ["D", 1]])
    )
    for cell in book.active["B"]:
        cell.number_format = "0.0%"
    book.save("t.xlsx")
    shares = [["Boat", "Full"], ["A", ("percentage", "value", 0.07)], ["B", "61%"]]

    assert load("t.xlsx").rows() == [("A", 7), ("B", 61), ("C", 12.5), ("D", 100)]
    assert load(ods("t.ods", shares)).rows() == [("A", 7), ("B", 61)]


def test_where_formats_are_unknown_a_typed_percentage_matches_the_fractions_around_it(load):
    assert load(xls("t.xls", [["Boat", "Full"], ["A", 0.07], ["B", "61%"]])).rows() == [("A", 0.07), ("B", 0.61)]


def test_durations_are_hours_and_their_total_is_set_aside(load):
    hours = {"Ada": 2.5, "Bea": 101, "Cy": 30.25, "Total": 133.75}
    typed = [[name, timedelta(hours=length)] for name, length in hours.items()]
    spelled = [["Ada", ("time", "time-value", "PT02H30M00S")], ["Bea", ("time", "time-value", "PT101H00M00S")]]

    assert load(xlsx("t.xlsx", [["Boat", "At sea"], *typed])).rows() == [("Ada", 2.5), ("Bea", 101), ("Cy", 30.25)]
    assert load(ods("t.ods", [["Boat", "At sea"], *spelled])).rows() == [("Ada", 2.5), ("Bea", 101)]
