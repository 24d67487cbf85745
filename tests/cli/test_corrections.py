import csv
import re
import subprocess
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart
from openpyxl.comments import Comment

from tests.support.judging import ruling
from tests.support.servers import refusing
from tests.support.services import program

FIELDS = {
    "law": "Which law?",
    "starts": "{question: Which day?, type: date}",
    "rent": "{question: Which rent?, type: number}",
    "pets": "{question: Which pets?, type: boolean}",
}
LEASES = {
    "barn": "law Ohio\n\nday 2031-04-05\n\nrent 900.5\n\npets Yes",
    "mill": "law 東京\n\nday 2031-12-25\n\nrent 1250\n\npets No",
    "shed": "law 007",
}


def reads(request):
    """Stands in for a strong model: the value follows the question's word."""
    text, _, questions = request["messages"][1]["content"].rpartition("Questions:")
    found = [re.search(rf"{word} (.+)", text) for word in re.findall(r"(\w+)\?", questions)]
    entries = [{"quotes": [own[0]], "value": own[1]} if own else {"value": ""} for own in found]
    return {"answers": [{"question": number, **entry} for number, entry in enumerate(entries, 1)]}


@pytest.fixture
def run(cli, config, model):
    Path("leases").mkdir()
    for name, text in LEASES.items():
        Path(f"leases/{name}.md").write_text(text)
    model.script(reads)
    model.judges = [ruling(*["supported"] * len(FIELDS))]
    leases = config({"type": "documents", "path": "leases"})

    def extract(output, fields=FIELDS):
        Path("fields.yaml").write_text("".join(f"{name}: {field}\n" for name, field in fields.items()))
        return cli("extract", "-c", leases, "--fields", "fields.yaml", "-o", output, "--json")

    return extract


def corrected(done):
    cells = ((row["doc"], name, cell) for row in done.json["rows"] for name, cell in row["cells"].items())
    return {(doc, name): cell["value"] for doc, name, cell in cells if cell["status"] == "corrected"}


def type_in(**cells):
    book = openpyxl.load_workbook("t.xlsx")
    for place, value in cells.items():
        book.active[place] = value
    book.save("t.xlsx")


def rows(sheet="Table"):
    return [list(row) for row in openpyxl.load_workbook("t.xlsx")[sheet].values]


def csv_rows(delimiter=","):
    with Path("t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def save_csv(cells, delimiter=",", encoding="utf-8-sig"):
    with Path("t.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(cells)


def test_the_workbook_has_typed_cells_comments_colours_and_sources(run):
    Path("leases/shed.md").write_text("law =1+1\n\nrent for ever")
    assert run("t.xlsx").code == 3
    assert rows()[:2] == [["file", *FIELDS, "notes"], ["barn.md", "Ohio", datetime(2031, 4, 5), 900.5, True, None]]
    sheet = openpyxl.load_workbook("t.xlsx").active
    assert sheet.freeze_panes == "B2" and "“law Ohio”\nline 1" in sheet["B2"].comment.text
    assert (sheet["B4"].data_type, sheet["D4"].value, sheet["D4"].fill.fill_type) == ("s", "for ever", "solid")
    assert "whole file was read" in sheet["C4"].comment.text and not sheet["B2"].fill.fill_type
    assert rows("Sources")[1][:6] == ["barn.md", "law", "Ohio", "answered", "law Ohio", "line 1"]
    assert corrected(run("t.xlsx")) == {}


def test_corrections_survive_and_a_changed_source_is_named(run, cli):
    run("t.xlsx")
    type_in(B2="Utah", C3=None, D4=40, E2=False)
    expected = {("barn.md", "law"): "Utah", ("mill.md", "starts"): None, ("shed.md", "rent"): 40}
    for _ in range(2):
        done = run("t.xlsx")
        assert corrected(done) == expected | {("barn.md", "pets"): False} and not done.json["warnings"]
    assert corrected(cli("replay", "--json")) == corrected(cli("resume", "-o", "t.xlsx", "--json")) == corrected(done)

    Path("leases/barn.md").write_text(LEASES["barn"].replace("Ohio", "Iowa").replace("900.5", "950"))
    warning = run("t.xlsx").json["warnings"][0]
    assert (
        warning == "barn.md has changed since its law was corrected to 'Utah', which is kept. The model gives 'Iowa'."
    )
    assert rows()[1][:5] == ["barn.md", "Utah", datetime(2031, 4, 5), 950, False]


def test_all_that_a_person_added_or_moved_stays(run):
    run("t.xlsx")
    book = openpyxl.load_workbook("t.xlsx")
    sheet = book.active
    sheet.move_range("A2:F2", rows=3)  # sorted
    sheet.move_range("B1:B5", cols=6)
    sheet.insert_rows(1)
    typed = {"A1": "Our leases", "B2": "checked by", "B4": "Ida", "C2": "Start", "A7": "sum", "D7": "=SUM(D4:D6)"}
    for place, value in (typed | {"H6": "Utah", "F4": "call them"}).items():
        sheet[place] = value
    sheet["D4"].comment = Comment("Too high?", "Ida")
    book.create_sheet("Mine")["A1"] = "a thought"
    book["Sources"]["I2"] = "seen"
    book.save("t.xlsx")

    Path("leases/yard.md").write_text("law Iowa")
    for _ in range(2):
        assert corrected(run("t.xlsx")) == {("barn.md", "law"): "Utah"}
    sheet = openpyxl.load_workbook("t.xlsx").active
    assert {place: sheet[place].value for place in typed} == typed and sheet.max_column == 8
    assert (sheet["F4"].value, sheet["D4"].comment.text, sheet["H8"].value) == ("call them", "Too high?", "Iowa")
    assert rows("Mine") == [["a thought"]] and rows("Sources, edited")[1][8] == "seen"


@pytest.mark.parametrize("output", ["t.xlsx", "t.csv"])
def test_what_is_gone_is_dropped_unless_a_person_wrote_in_it(run, output):
    run(output)
    if output == "t.xlsx":
        type_in(B2="Utah", D3=5)
    else:
        Path(output).write_text(Path(output).read_text().replace(",Ohio,", ",Utah,").replace(",1250,", ",5,"))

    for name in ("barn", "shed"):
        Path(f"leases/{name}.md").unlink()
    Path("leases/mill.md").rename("leases/old mill.md")
    for _ in range(2):
        done = run(output, {"price": FIELDS["rent"]})
        assert corrected(done) == {("old mill.md", "price"): 5}
        assert "barn.md is no longer among" in done.err and "law is no longer a field" in done.err
    cells = [[str(cell) for cell in row[:3]] for row in (rows() if output == "t.xlsx" else csv_rows())]
    assert cells == [["file", "law", "price"], ["barn.md", "Utah", "900.5"], ["old mill.md", "東京", "5"]]


def test_a_csv_that_excel_saved_with_semicolons_and_local_forms_has_only_the_real_corrections(run):
    run("t.csv")
    assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    heading, barn, mill, shed = csv_rows()
    barn[2:4], mill[2:4], shed[1:4] = ["05.04.2031", "900,5"], ["25.12.2031", "1.300"], ["7", "01.02.2032", "4,5"]
    save_csv([["Prüfer", *heading], ["Jürgen", *shed], ["", *mill], ["=A2", *barn]], ";", "cp1252")

    expected = {("mill.md", "rent"): 1300, ("shed.md", "starts"): "2032-02-01", ("shed.md", "rent"): 4.5}
    assert corrected(run("t.csv")) == corrected(run("t.csv")) == expected
    assert [row[:5] for row in csv_rows(";")[1:]] == [
        ["Jürgen", "shed.md", "007", "2032-02-01", "4,5"],
        ["", "mill.md", "東京", "2031-12-25", "1300"],
        ["=A2", "barn.md", "Ohio", "2031-04-05", "900,5"],
    ]


@pytest.mark.parametrize(("typed", "expected"), [("4/5/2031", {}), ("5/4/2031", {("barn.md", "starts"): "2031-05-04"})])
def test_a_day_and_month_that_were_swapped_are_a_correction(run, typed, expected):
    run("t.csv")
    heading, barn, mill, shed = csv_rows()
    barn[2], mill[2] = typed, "12/25/2031"
    save_csv([heading, barn, mill, shed])
    assert corrected(run("t.csv")) == expected


def test_a_file_that_is_not_ours_is_refused_before_any_work(run, model):
    book = openpyxl.Workbook()
    book.active["A1"] = "my budget"
    book.save("t.xlsx")
    Path("t.csv").write_text("file,size\nbarn.md,4\n")
    Path("torn.xlsx").write_bytes(b"PK torn")
    for name in ("t.xlsx", "t.csv", "torn.xlsx"):
        before, done = Path(name).read_bytes(), run(name)
        assert done.code == 2 and "left alone" in " ".join(done.err.split()) and Path(name).read_bytes() == before
    assert not model.requests


def test_replay_onto_a_corrected_file_keeps_the_corrections_and_copies_one_with_drawings(run, cli):
    run("t.xlsx")
    book = openpyxl.load_workbook("t.xlsx")
    book.active["B2"] = "Utah"
    book.active.add_chart(BarChart(), "H2")
    book.save("t.xlsx")
    before = Path("t.xlsx").read_bytes()
    assert "first copied" in cli("replay", "-o", "t.xlsx").err and rows()[1][1] == "Utah"
    assert [path.read_bytes() for path in Path().glob("t before *.xlsx")] == [before]


def test_a_workbook_names_no_server_and_no_folder(run, model):
    Path("leases/torn.pdf").write_bytes(b"%PDF-1.4 torn")
    model.script(lambda request: refusing(400, "No") if "mill" in str(request) else reads(request))
    assert run("t.xlsx").code == 1
    written = str([rows(), rows("Sources")])
    assert "Skipped" in written and "127.0.0.1" not in written and str(Path.cwd()) not in written


def test_a_round_trip_through_libreoffice_changes_nothing(run, tmp_path):
    run("leases/t.xlsx")
    command = [
        program("soffice"),
        f"-env:UserInstallation={(tmp_path / 'office').as_uri()}",
        "--headless",
        "--convert-to",
    ]
    subprocess.run([*command, "xlsx", "leases/t.xlsx"], check=True, capture_output=True)
    Path("t.xlsx").replace("leases/t.xlsx")
    done = run("leases/t.xlsx")
    assert corrected(done) == {} and "Warning" not in done.err
    assert openpyxl.load_workbook("leases/t.xlsx").sheetnames == ["Table", "Sources", "agentcli record"]
