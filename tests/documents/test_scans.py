from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.formats.pdf import workers as pdf_workers
from tests.support.files import scan

LINES = ["The boiler holds 350 litres.", "It was fitted in the spring.", "A service is due each year."]
STAMP = "Filed with the clerk of the harbour court, case 41, page 1"
DEJAVU = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")


@pytest.fixture(autouse=True)
def fresh_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("agentcli.documents.store.index_folder", lambda: tmp_path / "indexes")


def printed(lines=LINES, font=None):
    picture = Image.new("RGB", (1200, 600), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(picture).text((80, 150 + 70 * number), line, "black", font or ImageFont.load_default(44))
    return picture


def scanned(*pictures, typed=(), rotation=0, mode=0):
    """A page for each picture, at half its size, with `typed` as (x, y, text) over it."""
    canvas = Canvas("a.pdf")
    for picture in pictures:
        width, height = picture.width / 2, picture.height / 2
        canvas.setPageSize((height, width) if rotation % 180 else (width, height))
        canvas.setPageRotation(rotation)
        data = BytesIO()
        picture.save(data, "PNG")
        canvas.drawImage(ImageReader(data), 0, 0, width, height)
        for x, y, text in typed:
            canvas.drawString(x, y, text, mode=mode)
        canvas.showPage()
    canvas.save()
    return Path("a.pdf")


def read(path):
    return read_document(DocumentFile(path))


def text_of(path):
    return " ".join(" ".join(block.full_text for block in read(path).printed_blocks()).split())


def test_a_scan_is_searched(cli):
    assert "350" in cli("search", "-d", scan("scan.pdf"), "boiler", "--json").json[0]["text"]


def test_where_ocr_is_not_installed_the_pages_are_named(cli, monkeypatch):
    monkeypatch.setattr("agentcli.documents.formats.ocr.available", lambda: False)
    outcome = cli("index", "-d", scan("scan.pdf"))
    assert outcome.code == 1 and "scan.pdf has no text layer on page 1" in outcome.err and "rapidocr" in outcome.err


def test_a_scan_is_read_with_its_stamp_once():
    assert text_of(scanned(printed(), typed=[(40, 285, STAMP)])) == " ".join([STAMP, *LINES])


def test_a_line_typed_on_a_scan_stands_in_its_place():
    typed = "Checked by Odile Marsh on the quay"
    assert text_of(scanned(printed(), typed=[(40, 80, typed)])) == " ".join([*LINES, typed])


@pytest.mark.parametrize(("angle", "rotation"), [(90, 0), (180, 0), (270, 90)])
def test_a_turned_scan_comes_out_in_order(angle, rotation):
    assert text_of(scanned(printed().rotate(angle, expand=True), rotation=rotation)) == " ".join(LINES)


def test_the_rows_of_a_scan_that_is_askew_stay_whole():
    picture = printed(["Diesel for the launch", "Rope and shackles", "Paint for the hull"])
    for number, amount in enumerate(["410", "275", "930"]):
        ImageDraw.Draw(picture).text((1000, 150 + 70 * number), amount, "black", ImageFont.load_default(44))
    text = text_of(scanned(picture.rotate(3, Image.Resampling.BICUBIC, fillcolor="white")))
    assert text == "Diesel for the launch 410 Rope and shackles 275 Paint for the hull 930"


@pytest.mark.skipif(not DEJAVU.exists(), reason="needs a font with Cyrillic")
def test_print_in_another_script_is_named_and_gives_no_false_numbers():
    lines = ["Harbour dues for the season", "Срок договора истекает в марте 2031 года", "Плата за месяц 650 рублей"]
    document = read(scanned(printed(lines, ImageFont.truetype(DEJAVU, 40))))
    assert [block.text for block in document.blocks if block.text] == lines[:1]
    assert "page 1 that OCR could not make out" in document.unread[0]


@pytest.mark.parametrize(("picture", "mode"), [(printed(["", "", "", "", "", "Ltd"]), 0), (printed(), 3)])
def test_a_letterhead_and_a_scan_with_its_own_text_need_no_ocr(monkeypatch, picture, mode):
    monkeypatch.delattr(pdf_workers, "_read_scans")
    assert " ".join(LINES) in text_of(
        scanned(picture, typed=[(40, 200 - 14 * n, line) for n, line in enumerate(LINES)], mode=mode)
    )


def test_an_interrupted_reading_goes_on_from_the_pages_that_it_kept(monkeypatch):
    monkeypatch.setattr(pdf_workers, "usable_cores", lambda: 1)
    path, shown = scanned(printed(LINES[:1]), printed(LINES[1:2])), []

    def interrupt(progress):
        if "1 of 2" in progress:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), pdf_workers.watching_scans(interrupt, keeps_pages=True):
        read(path)
    with pdf_workers.watching_scans(shown.append, keeps_pages=True):
        assert text_of(path) == " ".join(LINES[:2])
    assert shown == ["Reading a.pdf by OCR: 1 of 2 pages", "Reading a.pdf by OCR: 2 of 2 pages"]


def test_pages_read_on_several_cores_stay_in_order(monkeypatch):
    monkeypatch.setattr(pdf_workers, "usable_cores", lambda: 2)
    assert text_of(scanned(*(printed([line]) for line in LINES))) == " ".join(LINES)
