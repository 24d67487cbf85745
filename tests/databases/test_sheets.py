import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

CLEAN = "zip,city,amount,day\n01234,Zürich,1250.5,2024-03-25\n99501,Malmö,-3,2024-04-02\n"
ROWS = [["01234", "Zürich", 1250.5, "2024-03-25"], ["99501", "Malmö", -3.0, "2024-04-02"]]
GERMAN = "zip;city;amount;day\r\n01234;Zürich;1.250,5;25.03.2024\r\n99501;Malmö;-3;02.04.2024\r\n"


def rows_of(cli, path):
    outcome = cli("call", "--db", path, "sales", "SELECT zip, city, amount, day FROM sales", "--json")
    assert outcome.code == 0, outcome.err + outcome.out
    return outcome.json["rows"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("day\n", "day\n,,$,\n").replace("1250.5", "１２５０．５").encode(),
        CLEAN.replace("2024-03-25", "45376").replace("2024-04-02", "45384").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        GERMAN.encode("cp1252"),
        f"sep=;\n{GERMAN}".encode(),
        f"Sales report,,,\nPrinted on Monday\n\n{CLEAN}".encode(),
        (CLEAN.replace("\n", "\n,,,\n\n") + "Total,,1247.5,\n").encode(),
        CLEAN.replace("1250.5", '"$1,250.50"').replace("-3", "(3)").encode(),
        CLEAN.replace("2024-03-25", "3/25/2024").replace("2024-04-02", "4/2/2024").encode(),
        CLEAN.replace("2024-03-25", "25-Mar-24").replace("2024-04-02", '"April 2, 2024"').encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(cli, content):
    Path("sales.csv").write_bytes(content)
    assert rows_of(cli, "sales.csv") == ROWS


def test_a_workbook_reads_like_a_clean_file(cli):
    book = openpyxl.Workbook()
    for row in (
        ["Sales"],
        [],
        ["zip", "city", "amount", "day"],
        [1234, "Zürich", 1250.5, datetime.date(2024, 3, 25)],
        ROWS[1],
    ):
        book.active.append(row)
    book.active["A4"].number_format = "00000"
    book.save("sales.xlsx")
    assert rows_of(cli, "sales.xlsx") == ROWS


@pytest.mark.parametrize(
    ("content", "message", "option", "value"),
    [
        ("a,day\nx,01/02/2024\n", "column day, line 2: '01/02/2024' is ambiguous", {"day_first": True}, "2024-02-01"),
        ("a;amount\nx;1.234\n", "column amount, line 2: '1.234' is ambiguous", {"decimal": ","}, 1234),
    ],
)
def test_what_is_ambiguous_is_named_until_an_option_settles_it(cli, tool, content, message, option, value):
    Path("sales.csv").write_text(content)
    assert message in cli("tools", "--db", "sales.csv").err
    assert tool({"type": "sql", "path": "sales.csv", **option})("SELECT * FROM sales").table.rows == (("x", value),)


def test_a_word_among_amounts_is_named_and_a_spreadsheet_error_is_a_gap(cli):
    Path("sales.csv").write_text(CLEAN + "1,Bonn,about 5,2024-01-01\n")
    assert "'about 5' (line 4) stands among numbers" in cli("tools", "--db", "sales.csv").err
    Path("sales.csv").write_text(CLEAN + "1,Bonn,#DIV/0!,2024-01-01\n")
    assert [row[2] for row in rows_of(cli, "sales.csv")] == [1250.5, -3, None]


def test_a_row_with_too_many_fields_is_named(cli):
    Path("sales.csv").write_text(CLEAN + "1,Bonn,3,5,2024-01-01\n")
    assert "line 4: 5 fields under 4 headings" in cli("tools", "--db", "sales.csv").err


def test_two_files_can_be_joined(cli):
    Path("sales.csv").write_text(CLEAN)
    Path("reps.tsv").write_text("zip\trep\n01234\tUli\n")
    joined = "SELECT rep, amount FROM sales JOIN reps USING (zip)"
    assert cli("call", "--db", "sales.csv", "--db", "reps.tsv", "reps", joined, "--json").json["rows"] == [
        ["Uli", 1250.5]
    ]


@pytest.mark.parametrize(("name", "flag"), [("bomb.xlsx", "--db"), ("bomb.docx", "-d")])
def test_an_archive_that_expands_too_far_is_refused(cli, name, flag):
    with (
        zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.xml", "w") as member,
    ):
        for _ in range(210):
            member.write(bytes(1_000_000))
    assert "expands past the limit" in cli("tools", flag, name).err
