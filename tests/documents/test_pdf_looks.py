from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfWriter
from pypdf.annotations import FreeText, Line, Rectangle
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, FloatObject, NameObject
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from agentcli.documents.formats import DocumentFile, read_document
from tests.documents.test_pdf import coded_font, with_content
from tests.support.files import pdf

LINE = "The mooring fee is 240 310 pounds a year."
FEE = "The mooring fee is 2,480 pounds a year."


def span(line, part):
    left = 72 + stringWidth(line[: line.index(part)], "Helvetica", 12)
    return left, left + stringWidth(part, "Helvetica", 12)


def page(line, draw=lambda canvas: None, *annotations):
    """One line at the height 700, and what is drawn after it."""
    canvas = Canvas("a.pdf")
    canvas.drawString(72, 700, line)
    draw(canvas)
    canvas.save()
    if annotations:
        writer = PdfWriter(clone_from="a.pdf")
        for annotation in annotations:
            writer.add_annotation(0, annotation)
        writer.write("a.pdf")
    return Path("a.pdf")


def read(path):
    return read_document(DocumentFile(Path(path)))


def text_of(path):
    return " ".join(" ".join(block.full_text for block in read(path).blocks).split())


def in_a_form(canvas, left, right):
    canvas.beginForm("stroke")
    canvas.line(0, 5, right - left, 5)
    canvas.endForm()
    canvas.translate(left, 698.5)
    canvas.doForm("stroke")


@pytest.mark.parametrize(
    "strike",
    [
        lambda canvas, left, right: canvas.line(left, 703.5, right, 703.5),
        lambda canvas, left, right: canvas.rect(left, 703, right - left, 0.7, stroke=0, fill=1),
        in_a_form,
    ],
)
def test_struck_words_are_left_out_and_their_page_is_named(strike):
    path = page(LINE, lambda canvas: strike(canvas, *span(LINE, "240")))
    assert text_of(path) == "The mooring fee is 310 pounds a year."
    assert read(path).unread == ("the text that is struck out on page 1",)


def test_a_reviewers_strokes_strike_too():
    left, right = span(LINE, "240")
    corners = ArrayObject(map(FloatObject, [left, 711, right, 711, left, 697, right, 697]))
    marked = Rectangle((left, 697, right, 711))
    marked.update({NameObject("/Subtype"): NameObject("/StrikeOut"), NameObject("/QuadPoints"): corners})
    drawn = Line((left, 704), (right, 704), (left, 703, right, 705))
    for annotation in (marked, drawn):
        assert text_of(page(LINE, lambda canvas: None, annotation)) == "The mooring fee is 310 pounds a year."


@pytest.mark.parametrize("line", [(*span(LINE, "240"), 698.5), (*span(LINE, "240"), 710), (30, 500, 703.5)])
def test_an_underline_an_overline_and_a_grid_line_strike_nothing(line):
    left, right, height = line
    assert text_of(page(LINE, lambda canvas: canvas.line(left, height, right, height))) == LINE


def patch(canvas, part, new="", colour="white", alpha=1):
    left, right = span(FEE, part)
    canvas.setFillColor(colour, alpha)
    canvas.rect(left, 696, right - left, 16, stroke=0, fill=1)
    canvas.setFillColor("black", 1)
    canvas.drawString(left, 700, new)


@pytest.mark.parametrize(
    ("part", "new", "colour", "seen"),
    [
        ("2,480", "3,915", "white", "The mooring fee is 3,915 pounds a year."),
        ("4", "9", "white", "The mooring fee is 2,980 pounds a year."),
        ("2,480", "", "black", "The mooring fee is pounds a year."),
        (FEE, FEE, "white", FEE),
    ],
)
def test_covered_text_gives_way_to_what_is_written_over_it(part, new, colour, seen):
    assert text_of(page(FEE, lambda canvas: patch(canvas, part, new, colour))) == seen


def test_an_annotation_or_a_blank_picture_covers_too():
    left, right = span(FEE, "2,480")
    blank = ImageReader(Image.new("RGB", (20, 10), "white"))
    box = Rectangle((left - 1, 695, right + 1, 713), interior_color="ffffff")
    assert "480" not in text_of(page(FEE, lambda canvas: canvas.drawImage(blank, left, 696, right - left, 16)))
    assert "480" not in text_of(page(FEE, lambda canvas: None, box))


def clipped_away(canvas):
    window = canvas.beginPath()
    window.rect(0, 0, 50, 50)
    canvas.clipPath(window, stroke=0)
    patch(canvas, "2,480")


def its_own_picture(canvas):
    canvas.drawImage(ImageReader(Image.linear_gradient("L")), 70, 690, 300, 30)


@pytest.mark.parametrize(
    "draw", [lambda canvas: patch(canvas, "2,480", colour="yellow", alpha=0.4), clipped_away, its_own_picture]
)
def test_a_highlight_a_clipped_shape_and_a_picture_cover_nothing(draw):
    assert FEE in text_of(page(FEE, draw))


def test_what_is_typed_on_a_blank_stands_in_its_sentence():
    line = "I, ________________, accept the berth."
    left, right = span(line, "_" * 16)
    typed = FreeText(text="Odile Marsh", rect=(left, 698, right, 712))
    for path in (
        lambda: page(line, lambda canvas: None, typed),
        lambda: page(line, lambda canvas: canvas.drawString(left + 4, 701, "Odile Marsh")),
        lambda: page(
            line, lambda canvas: canvas.acroForm.textfield("Odile Marsh", x=left, y=697, height=16, width=100)
        ),
    ):
        assert text_of(path()).replace(" ,", ",") == "I, Odile Marsh, accept the berth."


def test_boxes_show_their_ticks_beside_their_labels():
    def form(canvas):
        for x, label in [(72, "Water"), (172, "Power"), (272, "Crane")]:
            canvas.acroForm.checkbox(checked=label == "Power", x=x, y=678, size=12)
            canvas.drawString(x + 18, 680, label)
        for x, label in [(72, "Cash"), (172, "Card")]:
            canvas.acroForm.radio(name="pay", value=label, selected=label == "Cash", x=x, y=658, size=12)
            canvas.drawString(x + 18, 660, label)

    assert text_of(page("Services wanted", form)) == "Services wanted ☐ Water ☒ Power ☐ Crane ☒ Cash ☐ Card"


@pytest.mark.parametrize(
    ("strokes", "seen"),
    [
        ([], "Water Power"),
        ([(72, 658, 82, 668), (72, 668, 82, 658)], "☐ Water ☒ Power"),
        ([(73, 683, 76, 679), (76, 679, 83, 690)], "☒ Water ☐ Power"),
    ],
)
def test_drawn_boxes_show_their_ticks(strokes, seen):
    def form(canvas):
        for y, label in [(680, "Water"), (660, "Power")]:
            canvas.rect(72, y - 2, 10, 10)
            canvas.drawString(90, y, label)
        canvas.lines(strokes)

    assert text_of(page("Services wanted", form)) == f"Services wanted {seen}"


def test_an_icon_is_no_tick_box():
    def icon(canvas):
        canvas.rect(54, 697, 14, 14)
        canvas.circle(61, 704, 4)
        canvas.line(56, 699, 66, 709)

    assert text_of(page("No mooring", icon)) == "No mooring"


def test_a_list_gives_the_label_that_it_shows_and_a_described_field_its_description():
    def form(canvas):
        options = [("North quay", "n1"), ("South quay", "s2")]
        canvas.acroForm.choice(value="s2", options=options, tooltip="Place of the berth", x=130, y=697, height=16)

    assert text_of(page("Berth:", form)) == "Berth: South quay Place of the berth: South quay"


def test_attached_files_are_read_and_one_that_cannot_be_is_named():
    writer = PdfWriter(clone_from=pdf("cover.pdf", "See the files in this bundle."))
    writer.add_attachment("bill.pdf", pdf("bill.pdf", "The tow cost 870 pounds.").read_bytes())
    writer.add_attachment("plan.dwg", b"\0\1\2")
    pinned, data = Rectangle((72, 600, 90, 620)), DecodedStreamObject()
    data.set_data(b"The pilot came at noon.")
    files = DictionaryObject({NameObject("/F"): writer._add_object(data)})
    pinned[NameObject("/Subtype")] = NameObject("/FileAttachment")
    pinned[NameObject("/FS")] = DictionaryObject({NameObject("/F"): NameObject("/log.txt"), NameObject("/EF"): files})
    writer.add_annotation(0, pinned)
    writer.write("a.pdf")

    assert "Attachment: bill.pdf The tow cost 870 pounds." in text_of("a.pdf")
    assert "The pilot came at noon." in text_of("a.pdf")
    assert read("a.pdf").unread == ("its attachment plan.dwg",)


def in_font(glyphs, name="/Helvetica"):
    """A page whose glyphs, from left to right, stand for these texts."""
    codes = range(65, 65 + len(glyphs))
    writer = PdfWriter(
        clone_from=BytesIO(with_content(b"BT /F1 12 Tf 72 700 Td (%s) Tj ET" % bytes(codes)).read_bytes())
    )
    pairs = " ".join(f"<{code:X}> <{text.encode('utf-16-be').hex()}>" for code, text in zip(codes, glyphs, strict=True))
    letters = DecodedStreamObject()
    letters.set_data(f"begincmap {len(glyphs)} beginbfchar {pairs} endbfchar endcmap".encode())
    font = writer.pages[0]["/Resources"]["/Font"]["/F1"]
    font.update({NameObject("/ToUnicode"): writer._add_object(letters), NameObject("/BaseFont"): NameObject(name)})
    writer.write("a.pdf")
    return "a.pdf"


@pytest.mark.parametrize(
    ("glyphs", "word"),
    [(["س", "لا", "م"], "سلام"), (["س", "\ufefc", "م"], "سلام"), (["ا", "لم", "ا", "ل"], "المال")],
)
def test_the_letters_of_an_arabic_ligature_keep_their_order(glyphs, word):
    assert text_of(in_font(glyphs[::-1])) == word


def test_a_tick_in_wingdings_is_a_tick():
    assert text_of(in_font(["\uf0fe", " ", "\uf0a8"], "/Wingdings-Regular")) == "☑ ☐"


def test_a_letter_with_the_code_of_a_space_is_kept():
    letters = "abcdefghijklmnopqrstuvwxyz012 4G"
    path = coded_font([f"/G{ord(letter):02X}" for letter in letters])
    writer, content = PdfWriter(clone_from=path), DecodedStreamObject()
    word = lambda text: bytes(letters.index(letter) + 1 for letter in text).hex().encode()  # noqa: E731
    content.set_data(b"BT /F1 10 Tf 72 700 Td [<%s> -500 <%s>] TJ ET" % (word("northern"), word("GGate")))
    writer.pages[0].replace_contents(content)
    writer.write(path)
    assert text_of(path) == "northern GGate"
