import json
from pathlib import Path

import docx
import pytest
from pypdf import PdfWriter

from agentcli.documents.formats import DocumentFile, read_document
from tests.support.files import Q3, SHARED, needs_shared, pdf

BOLD = ("Helvetica-Bold", 10)


def cells(path):
    return [
        str(cell)
        for block in read_document(DocumentFile(Path(path))).blocks
        for row in block.rows
        for cell in row.cells
    ]


def test_a_table_is_recovered_from_the_pages_geometry():
    def row(y, label, *values, x=72):
        return [
            (x, y, label),
            *((-right, y, value) for right, value in zip((340, 400, 480, 540), values, strict=False)),
        ]

    page = [
        (72, 730, "Harvest", *BOLD),
        (72, 715, "(In thousands, except per crate amounts)"),
        (335, 700, "Orchards"),
        (470, 700, "Vineyards"),
        *row(688, "", "2023", "2024", "2023", "2024")[1:],
        (72, 674, "Sales:"),
        *row(660, "Fresh fruit (1)", "$1,200", "$1,350", "$410", "$455", x=82),
        (82, 646, "Juice, cider and other products made from"),
        *row(634, "windfalls", "(35)", "80", "—", "12", x=88),
        *row(620, "Price per crate", "$2.10", "$2.25", "$3.00", "$3.40"),
    ]
    found = cells(pdf("t.pdf", page))
    assert "Sales › Fresh fruit, Vineyards 2024: $455 thousand" in found
    assert "Sales › Juice, cider and other products made from windfalls, Orchards 2023: -$35 thousand" in found
    assert "Price per crate, Orchards 2024: $2.25" in found and len(found) == 11


@pytest.mark.parametrize(
    ("headings", "first"),
    [
        ("2023|2024 (in thousands)", "Sales, 2023: $700 thousand"),
        ("2023|(dollars in millions) Change", "Sales, 2023: $700 million"),
        ("Home|Abroad (in thousands)", "Sales, Home: $700 thousand"),
        ("2023*|2024 (in thousands)", "Sales, 2023: $700 thousand"),
    ],
)
def test_a_note_of_scale_over_one_column_of_money_is_the_whole_tables(headings, first):
    Path("t.md").write_text(f"|Item|{headings}|\n|-|-|-|\n|Sales|$700|$910|\n|Rent|$15|$16|")
    assert cells("t.md")[0] == first


def test_a_note_on_a_column_of_counts_is_its_own():
    Path("t.md").write_text("|Month|Price|Shares (in thousands)|\n|-|-|-|\n|Early|$70|910|\n|Late|$75|160|")
    assert cells("t.md")[:2] == ["Early, Price: $70", "Early, Shares (in thousands): 910 thousand"]


def test_a_table_of_words_keeps_its_rows_and_wrapped_cells():
    lines = [
        ("Lamp", "Meaning", "Remedy"),
        ("Red", "Low water", "Open the tap and"),
        ("", "", "wait"),
        ("Blue", "Frost", "Drain"),
    ]
    page = [
        (x, 700 - 14 * n, text, *(() if n else BOLD))
        for n, line in enumerate(lines)
        for x, text in zip((72, 170, 300), line, strict=True)
        if text
    ]
    after = "Call the service line if a lamp stays lit for more than a day after the remedy."
    table, text = read_document(DocumentFile(pdf("w.pdf", [*page, (72, 640, after)]))).blocks
    assert table.full_text == "Lamp\tMeaning\tRemedy\nRed\tLow water\tOpen the tap and wait\nBlue\tFrost\tDrain"
    assert text.text == after


def test_running_headers_and_footers_stay_in_the_text_once_and_headings_are_found():
    blocks = read_document(DocumentFile(Q3)).blocks
    assert [block.page for block in blocks if "| Quarterly Report |" in block.text] == [1]
    assert {"Risk Factors", "Balance Sheet"} <= {block.text for block in blocks if block.kind == "heading"}


def test_two_columns_are_read_one_after_the_other():
    page = [
        (x, 700 - 12 * n, f"{side} column line {'abcdefg'[n]} runs on for some words and")
        for n in range(7)
        for x, side in ((60, "left"), (320, "right"))
    ]
    text = " ".join(block.text for block in read_document(DocumentFile(pdf("c.pdf", page))).blocks)
    assert text.index("left column line g") < text.index("right column line a")


def write_docx():
    document = docx.Document()
    document.add_heading("Pumps", 1)
    table = document.add_table(3, 3)
    for row, values in zip(
        table.rows, [["Model", "Watts", "Litres"], ["Mini", "40", "300"], ["Maxi", "95", "880"]], strict=True
    ):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    document.save("p.docx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.md", "# Pumps\n\n| Model | Watts | Litres |\n|---|---|---|\n| Mini | 40 | 300 |\n| Maxi | 95 | 880 |\n"),
        ("p.TXT", "Pumps\r\n=====\r\n\r\nModel  Watts  Litres\r\nMini   40     300\r\nMaxi   95     880\r\n"),
        (
            "p.html",
            "<script>x</script><h1>Pumps</h1><table><tr><th>Model<th>Watts<th>Litres<tr><td>Mini<td>40<td>300<tr><td>Maxi<td>95<td>880</table>",
        ),
        ("p.docx", None),
    ],
)
def test_every_format_gives_the_same_cells(name, content):
    write_docx() if content is None else Path(name).write_bytes(content.encode("utf-16"))
    assert cells(name) == ["Mini, Watts: 40", "Mini, Litres: 300", "Maxi, Watts: 95", "Maxi, Litres: 880"]
    assert read_document(DocumentFile(Path(name))).blocks[0].text == "Pumps"


def test_a_langchain_loader_reads_other_formats(tool):
    Path("a.dat").write_text("boat,berth\nPetrel,14\n")
    entry = {"type": "document", "path": "a.dat", "loader": "langchain_community.document_loaders:CSVLoader"}
    assert "berth: 14" in tool(entry)("Petrel").text


def encrypted(user_password):
    writer = PdfWriter(clone_from=pdf("open.pdf", "The safe holds the deeds to the farm."))
    writer.encrypt(user_password, "owner", algorithm="AES-256", permissions_flag=0)
    writer.write("locked.pdf")


def test_an_encrypted_pdf_that_needs_no_password_is_read(cli):
    encrypted("")
    assert "deeds" in cli("search", "-d", "locked.pdf", "safe").out


def test_a_password_is_needed_even_when_the_text_is_cached(cli, config, monkeypatch):
    encrypted("sesame-1")
    monkeypatch.setenv("PDF_WORD", "sesame-1")
    name = config({"type": "document", "path": "locked.pdf", "password_env": "PDF_WORD"})
    assert "deeds" in cli("search", "-c", name, "safe").out
    assert "locked.pdf needs a password" in cli("search", "-d", "locked.pdf", "safe").err
    monkeypatch.setenv("PDF_WORD", "wrong-one")
    assert "is wrong" in cli("search", "-c", name, "safe").err


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "is empty"), (b"%PDF-1.4 rubbish", "damaged"), (b"<html>", "not a PDF")]
)
def test_one_unreadable_file_is_reported_and_the_rest_are_used(cli, content, message):
    pdf("docs/good.pdf", "The ferry leaves at dawn from the north pier.")
    Path("docs/bad.pdf").write_bytes(content)
    outcome = cli("search", "-d", "docs", "ferry")
    assert outcome.code == 0 and "north pier" in outcome.out and "bad.pdf" in outcome.err and message in outcome.err
    assert cli("search", "-d", "docs/bad.pdf", "ferry").code == 1


def test_files_past_a_limit_are_refused(cli, monkeypatch):
    with Path("huge.pdf").open("wb") as file:
        file.truncate(600_000_000)
    assert "500 MB limit" in cli("index", "-d", "huge.pdf").err
    monkeypatch.setattr("agentcli.documents.formats.pdf.workers.MAX_PAGES", 3)
    assert "4 pages, past the limit" in cli("index", "-d", Q3).err


AWKWARD = SHARED / "data/awkward/questions.jsonl"


@needs_shared
@pytest.mark.parametrize(
    "case",
    list(map(json.loads, AWKWARD.read_text().splitlines())) if AWKWARD.exists() else [{"kind": ""}],
    ids=lambda case: case["kind"],
)
def test_every_awkward_file_is_read_and_its_phrase_found(cli, config, monkeypatch, case):
    (source,) = case["sources"]
    entry = {"type": "document", "path": str(AWKWARD.parent / "docs" / source["doc"])}
    if case["password"]:
        monkeypatch.setenv("PDF_WORD", case["password"])
        entry["password_env"] = "PDF_WORD"
    hits = cli("search", "-c", config(entry), case["phrase"], "--json").json
    assert any(case["phrase"] in " ".join(hit["text"].split()) and hit["page"] in source["pages"] for hit in hits)
