import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, NameObject, NumberObject
from reportlab.pdfgen.canvas import Canvas

from agentcli import processes
from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.formats.pdf import workers as pdf_workers
from agentcli.errors import DocumentError
from tests.support.files import Q3, ROOT, pdf

BOLD = ("Helvetica-Bold", 10)
TABLE = [("", "2024", "2023"), *((name, f"{n}1,200", f"{n}2,400") for n, name in enumerate(["Ice", "Oil", "Tax"], 1))]


def blocks(path):
    return read_document(DocumentFile(Path(path))).blocks


def cells(path):
    return [str(cell) for block in blocks(path) for cell in block.cells]


def drawn(rows, top=700, rights=(300, 400)):
    return [
        (x, top - 14 * n, text)
        for n, row in enumerate(rows)
        for x, text in zip((72, *(-r for r in rights)), row, strict=True)
    ]


def with_content(content, path="a.pdf"):
    """A page drawn by these operators, with Helvetica as /F1."""
    writer = PdfWriter(clone_from=pdf(path, "x"))
    stream = DecodedStreamObject()
    stream.set_data(content)
    writer.pages[0].replace_contents(stream.flate_encode())
    writer.write(path)
    return Path(path)


@pytest.mark.parametrize("angle", [0, 35, 60])
def test_a_watermark_stays_out_of_a_table_and_is_no_heading(angle):
    canvas = Canvas("a.pdf")
    for x, y, text in drawn(TABLE):
        (canvas.drawRightString if x < 0 else canvas.drawString)(abs(x), y, text)
    canvas.translate(200, 660)
    canvas.rotate(angle)
    canvas.setFont("Helvetica", 60)
    canvas.drawString(0, 0, "DRAFT 7")
    canvas.save()
    assert cells("a.pdf") == cells(pdf("clean.pdf", drawn(TABLE))) and len(cells("a.pdf")) == 6
    assert (blocks("a.pdf")[-1].kind, blocks("a.pdf")[-1].text) == ("text", "DRAFT 7")


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_its_scale_on_the_next_page(repeated):
    first = [(72, 720, "(In thousands)"), *drawn(TABLE)]
    second = drawn([*TABLE[:repeated], ("Nets", "5,100", "6,100"), ("Bait", "7,100", "8,100")], top=600)
    assert cells(pdf("a.pdf", first, second))[-1] == "Bait, 2023: 8,100 thousand"


@pytest.mark.parametrize(
    "second",
    [
        drawn([("Nets", "51", "61"), ("Bait", "71", "81")], rights=(250, 500)),
        [(72, 730, "Crew numbers", "Helvetica-Bold", 14), *drawn([("Nets", "51", "61"), ("Bait", "71", "81")])],
    ],
)
def test_another_table_on_the_next_page_takes_no_headings(second):
    last = blocks(pdf("a.pdf", drawn(TABLE), second))[-1]
    assert last.full_text == "Nets\t51\t61\nBait\t71\t81" and not last.cells


def test_a_table_of_words_goes_on_under_its_headings():
    def page(*rows):
        return [
            (x, 700 - 14 * n, text, *(BOLD if text in ("Lamp", "Meaning") else ()))
            for n, row in enumerate(rows)
            for x, text in zip((72, 200), row, strict=True)
        ]

    first, second = page(("Lamp", "Meaning"), ("Red", "Low water"), ("Blue", "Frost")), page(("Green", "Ready"))
    assert blocks(pdf("a.pdf", first, second))[-1].full_text == "Lamp\tMeaning\nGreen\tReady"


def test_a_gap_with_no_space_character_parts_two_words():
    path = with_content(b"BT /F1 10 Tf 72 700 Td [(The chunk) -180 (size is ker) -30 (ned)] TJ ET")
    assert blocks(path)[0].text == "The chunk size is kerned"


def coded_font(names):
    """A page that spells its text in codes 1, 2, 3…, which its font gives these names."""
    codes = bytes(range(1, len(names) + 1)).hex().encode()
    writer = PdfWriter(clone_from=with_content(b"BT /F1 10 Tf 72 700 Td <%s> Tj ET" % codes))
    font = writer.pages[0]["/Resources"]["/Font"]["/F1"]
    differences = ArrayObject([NumberObject(1), *map(NameObject, names)])
    font[NameObject("/Encoding")] = DictionaryObject({NameObject("/Differences"): differences})
    font[NameObject("/Widths")] = ArrayObject([NumberObject(500)] * len(names))
    font[NameObject("/FirstChar")], font[NameObject("/LastChar")] = NumberObject(1), NumberObject(len(names))
    writer.write("a.pdf")
    return "a.pdf"


def test_glyphs_named_by_their_codes_are_read():
    text = "Exports rose to 52.47 crore"
    assert blocks(coded_font([f"/G{ord(letter):02X}" for letter in text]))[0].text == text


def test_a_page_in_a_font_with_no_meanings_is_not_passed_off_as_text(monkeypatch):
    monkeypatch.setattr("agentcli.documents.formats.ocr.available", lambda: False)
    with pytest.raises(DocumentError, match="no text layer on page 1"):
        blocks(coded_font([f"/shape{number}x" for number in range(25)]))


def test_a_papers_title_and_authors_are_found(cli):
    cover = [
        (150, 740, "Counting Boats in", "Helvetica-Bold", 18),
        (150, 705, "Small Harbours", "Helvetica-Bold", 18),
        (150, 670, "Ann Example and Bo de Sample", *BOLD),
        (150, 650, "Coastal Research Institute"),
        (150, 620, "Abstract", *BOLD),
        (72, 600, "We count the boats that tie up over one winter, and say how."),
    ]
    pdf("a.pdf", cover, *(f"Part {name} gives the counts for one more harbour in this paper." for name in "abcdef"))
    for question in ("Who are the authors?", "What is the title of the paper?"):
        lines = cli("search", "-d", "a.pdf", question, "--json").json[0]["text"].split("\n")
        assert lines[:2] == ["Counting Boats in Small Harbours", "Authors: Ann Example and Bo de Sample"]


@pytest.fixture
def fresh_worker():
    processes.stop_workers()
    yield
    processes.stop_workers()


def workers():
    return list(processes._workers)


@pytest.fixture
def three_cores(monkeypatch, fresh_worker):
    monkeypatch.setattr(pdf_workers, "usable_cores", lambda: 3)
    monkeypatch.setattr(pdf_workers, "_BYTES_FOR_A_WORKER", 100)


def test_pages_read_on_several_cores_make_the_same_document(three_cores, monkeypatch):
    shared = read_document(DocumentFile(Q3))
    assert len(workers()) == 3
    monkeypatch.setattr(pdf_workers, "_BYTES_FOR_A_WORKER", 10**9)
    assert shared == read_document(DocumentFile(Q3))


def test_on_several_cores_no_page_is_lost_with_a_worker_and_a_failure_is_named(three_cores, monkeypatch):
    path = pdf("a.pdf", *(f"The ferry leaves pier {name} at dawn." for name in "ABCDE"))
    whole, run = blocks(path), processes._Worker.run

    def crashing(worker, request, limits):
        job, arguments = request
        if job.endswith("read_share") and arguments[-2] == 1:
            worker.process.kill()
        return run(worker, request, limits)

    monkeypatch.setattr(processes._Worker, "run", crashing)
    assert blocks(path) == whole and len(whole) == 5
    with pytest.raises(DocumentError, match=r"locked\.pdf needs a password"):
        blocks(pdf("locked.pdf", "One", "Two", encrypt="secret"))


def heavy(path="a.pdf"):
    """A small file whose one page takes seconds and most of a gigabyte to open."""
    return with_content(b"BT /F1 10 Tf 72 700 Td (word) Tj ET\n" * 2_000_000, path)


def test_a_file_that_exhausts_memory_is_named_and_the_rest_are_read(cli, monkeypatch, fresh_worker):
    monkeypatch.setattr(pdf_workers, "MAX_MEMORY_BYTES", 300_000_000)
    heavy("docs/a.pdf")
    pdf("docs/b.pdf", "The ferry leaves at dawn.")
    outcome = cli("search", "-d", "docs", "ferry")
    assert "at dawn" in outcome.out and "a.pdf needed more than 0.3 GB of memory at page 1" in outcome.err


def test_a_file_that_takes_too_long_or_crashes_the_reader_is_named(monkeypatch, fresh_worker):
    monkeypatch.setattr(pdf_workers, "usable_cores", lambda: 1)  # with more, a crashed share is simply read again
    good, bad = pdf("good.pdf", "The ferry leaves at dawn."), heavy()
    assert blocks(good)
    threading.Timer(0.3, os.kill, (workers()[0].process.pid, signal.SIGSEGV)).start()
    with pytest.raises(DocumentError, match=r"a\.pdf crashed the PDF reader"):
        blocks(bad)
    assert blocks(good)
    monkeypatch.setattr(pdf_workers, "MAX_PAGE_SECONDS", 0.3)
    with pytest.raises(DocumentError, match=r"a\.pdf was given up on"):
        blocks(bad)


def test_a_script_with_no_main_guard_runs_once():
    pdf("a.pdf", "The ferry leaves at dawn.")
    Path("scripts").mkdir()
    Path("queue.py").write_text("raise SystemExit('a file among the documents was imported')")
    Path("scripts/ask.py").write_text(
        "import agentcli\nprint('started')\n"
        "print(agentcli.load_tools(agentcli.load_config(docs=['a.pdf']))[0].description)"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "scripts/ask.py"], capture_output=True, text=True, env=environment)
    assert done.stdout.count("started") == 1 and "ferry" in done.stdout and not done.stderr
