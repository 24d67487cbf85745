"""Each format's figures are marked where they stand, and can be viewed."""

import base64
import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import pptx
import pypdf
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from agentcli.documents.pictures.cache import load_picture
from tests.support import files, writers
from tests.support.pictures import (
    chart_picture,
    colour_of,
    draw_bars,
    draw_boxes,
    draw_line,
    draw_photo,
    draw_pie,
    photo,
    report,
    write_prose,
)

RED = (255, 0, 0)
ENCODED = base64.b64encode(photo()).decode()


@pytest.fixture
def reader(tool):
    return lambda path, **options: tool({"type": "documents", "path": str(path), **options})


def shown(result):
    return [Image.open(io.BytesIO(load_picture(piece.picture))) for piece in result.evidence if piece.picture]


@pytest.mark.parametrize("draw", [draw_bars, draw_line, draw_pie, draw_boxes, draw_photo])
def test_a_pdfs_figure_is_marked_where_it_stands_and_gives_no_cells(reader, draw):
    read = reader(report(draw))
    page = read({"pages": "2"})

    before, after = page.text.split("[Figure, page 2: Figure 1: Boats sold by year]")
    assert "harbour office" in before and "closes at noon" in after
    assert not any(piece.cells for piece in page.evidence)
    assert read({"query": "chart of boats sold"}).evidence[0].page == 2
    assert "occurs 1 time" in read({"find": "Boats sold"}).text


def test_a_shaded_table_and_a_logo_are_no_figures(reader):
    canvas = Canvas("fees.pdf")
    for _ in range(3):
        canvas.drawImage(ImageReader(io.BytesIO(photo())), 420, 700, 120, 90)
        write_prose(canvas, top=680, lines=3)
        rows = [("", "2023", "2024"), ("Mooring", "1,200", "1,350"), ("Fuel", "800", "910"), ("Repairs", "450", "300")]
        for number, row in enumerate(rows):
            for left, width, text in zip((60, 260, 340), (200, 80, 80), row, strict=True):
                canvas.rect(left, 500 - 20 * number, width, 20)
                canvas.drawString(left + 4, 506 - 20 * number, text)
        canvas.showPage()
    canvas.save()

    page = reader("fees.pdf")({"pages": "2"})

    assert "[Figure" not in page.text
    assert "Fuel, 2024: 910" in [str(cell) for piece in page.evidence for cell in piece.cells]


def test_a_page_with_a_password_can_be_viewed(reader, monkeypatch):
    monkeypatch.setenv("WORD", "anchor-chain")
    read = reader(report(draw_photo, encrypt="anchor-chain"), password_env="WORD")
    assert [colour_of(picture) for picture in shown(read({"view": True}))] == [RED]


def test_the_numbers_of_a_scanned_chart_are_labels_and_no_table(reader):
    chart_picture().save("chart.png")
    result = reader("chart.png")({"pages": "1"})

    assert "175" in result.text.partition("Its labels, which are no table:")[2]
    assert not any(piece.cells for piece in result.evidence)


@pytest.mark.parametrize(("name", "has_ocr"), [("a.png", True), ("a.JPG", False), ("a.webp", False), ("a.tiff", False)])
def test_a_picture_without_words_is_a_document(reader, monkeypatch, name, has_ocr):
    monkeypatch.setattr("agentcli.documents.formats.ocr.available", lambda: has_ocr)
    Image.new("RGB", (3000, 2000), "red").save(name)
    result = reader(name)({"view": True})

    (picture,) = shown(result)
    assert "[Figure, page 1]" in result.text
    assert picture.format in ("PNG", "JPEG") and max(picture.size) <= 1568 and colour_of(picture)[0] > 250


def test_a_photo_is_turned_upright_and_a_tiff_has_pages(reader, monkeypatch):
    monkeypatch.setattr("agentcli.documents.formats.ocr.available", lambda: False)
    turned = Image.Exif()
    turned[0x0112] = 6
    Path("phone.jpg").write_bytes(photo(kind="JPEG", exif=turned))
    Path("fax.tif").write_bytes(
        photo("blue", kind="TIFF", save_all=True, append_images=[Image.new("RGB", (400, 300), "red")])
    )

    assert shown(reader("phone.jpg")({"view": True}))[0].size == (300, 400)
    assert [colour_of(picture) for picture in shown(reader("fax.tif")({"pages": "2", "view": True}))] == [RED]


def test_a_damaged_picture_is_named(cli):
    Path("cut.png").write_bytes(photo()[:60])
    assert "Cannot read cut.png: it is damaged" in cli("index", "-d", "cut.png").err


def word_file(in_table=False):
    document = docx.Document()
    document.add_paragraph("Before.")
    holder = document.add_table(2, 2).cell(1, 1).paragraphs[0] if in_table else document.add_paragraph()
    holder.add_run().add_picture(io.BytesIO(photo()))
    document.add_paragraph("Figure 1: The red boat")
    document.add_picture(io.BytesIO(photo("blue", (16, 16))))
    document.save("a.docx")
    return "a.docx"


def slides():
    deck = pptx.Presentation()
    picture = deck.slides.add_slide(deck.slide_layouts[5]).shapes.add_picture(io.BytesIO(photo()), 0, 0)
    picture._element.nvPicPr.cNvPr.set("descr", "The red boat")
    deck.save("a.pptx")
    return "a.pptx"


def written(name, text):
    Path("boat.png").write_bytes(photo())
    Path(name).write_text(text)
    return name


def zipped(name, parts):
    with zipfile.ZipFile(name, "w") as archive:
        for part, data in {"pictures/boat.png": photo(), **parts}.items():
            archive.writestr(part, data)
    return name


def open_document():
    frame = '<frame><image href="pictures/boat.png"/><desc>The red boat</desc></frame>'
    return zipped(
        "a.odt", {"content.xml": f"<document-content><body><text><p>{frame}</p></text></body></document-content>"}
    )


def book():
    listing = '<manifest><item id="c" href="text/c.html"/></manifest><spine><itemref idref="c"/></spine>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": f"<package>{listing}</package>",
        "text/c.html": '<img src="../pictures/boat.png" alt="The red boat">',
    }
    return zipped("a.epub", parts)


def mail(attached=False):
    message = EmailMessage()
    message["Subject"] = "Boats"
    if attached:
        message.set_content("See the report.")
        message.add_attachment(report(draw_photo).read_bytes(), "application", "pdf", filename="harbour.pdf")
    else:
        message.set_content('<p>See:</p><img src="cid:boat" alt="The red boat">', "html")
        message.add_related(photo(), "image", "png", cid="<boat>", disposition="inline")
    Path("a.eml").write_bytes(bytes(message))
    return "a.eml"


def pdf_in_a_pdf():
    writer = pypdf.PdfWriter(clone_from=files.pdf("cover.pdf", "See the attached report."))
    writer.add_attachment("harbour.pdf", report(draw_photo).read_bytes())
    writer.write("a.pdf")
    return "a.pdf"


def notebook():
    cell = {"cell_type": "markdown", "source": "![The red boat](attachment:b.png)"}
    return writers.notebook(cell | {"attachments": {"b.png": {"image/png": ENCODED}}})


FILES = {
    "docx": word_file,
    "docx cell": lambda: word_file(in_table=True),
    "pptx": slides,
    "odt": open_document,
    "epub": book,
    "mail": mail,
    "attached pdf": lambda: mail(attached=True),
    "pdf in a pdf": pdf_in_a_pdf,
    "notebook": notebook,
    "markdown": lambda: written(
        "a.md", "[![build](https://ci.example/b.svg)](https://ci.example)\n\n![The red boat](boat.png)"
    ),
    "rst": lambda: written("a.rst", ".. figure:: boat.png\n\n   The red boat\n"),
    "html": lambda: written("a.html", f'<figure><img src="data:image/png;base64,{ENCODED}"><figcaption>The red boat'),
    "html cell": lambda: written("a.html", '<table><tr><td>a<td>b<tr><td>c<td><img src="boat.png" alt="The red boat">'),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_picture_is_marked_with_its_caption_and_can_be_viewed(reader, kind):
    read = reader(FILES[kind]())

    for result in (read({"view": True}), read({"query": "red boat sold", "view": True})):
        (mark,) = [line for line in result.text.splitlines() if line.startswith("[Figure")]
        assert "boat" in mark.lower()
        assert [colour_of(picture) for picture in shown(result)].count(RED) == 1


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ("../boat.png", "outside the document's folder"),
        ("https://example.org/a.png", "not fetched"),
        ("a.md", "no PNG"),
    ],
)
def test_a_link_shows_only_a_picture_in_the_documents_folder(reader, link, reason):
    Path("notes").mkdir()
    result = reader(written("notes/a.md", f"![The boat]({link})"))({"view": True})

    assert not shown(result)
    assert reason in result.unseen_figures[0].reason and reason in result.text


def test_versions_with_pictures_are_compared_by_their_words(tool):
    written("v1.md", "![The boat](boat.png)\n\nThe fee is 12 pounds.")
    written("v2.md", "![The boat](boat.png)\n\nThe fee is 15 pounds.\n\n![The quay](boat.png)")
    result = tool({"type": "documents", "path": ["v1.md", "v2.md"]}, name="changes")({})

    assert [change.kind for revision in result.changes for change in revision.changes] == ["reworded"]


def test_the_library_shows_the_best_pages(tool):
    report(draw_photo)
    Path("notes.md").write_text("The canteen serves soup.")
    search = tool({"type": "documents", "path": ["harbour.pdf", "notes.md"]}, name="library")

    assert RED in map(colour_of, shown(search({"query": "boats sold by year", "view": True})))
