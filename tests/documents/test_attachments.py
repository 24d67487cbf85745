"""A file inside another is read as a part of it, or is named."""

import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest
from pptx.enum.shapes import PROG_ID

from agentcli.documents.formats import DocumentFile, read_document
from tests.support import writers
from tests.support.compound import compound_file
from tests.support.tables import delimited, xls, xlsx
from tests.support.writers import saved, word


def read(path):
    return read_document(DocumentFile(Path(path)))


def text_of(path):
    return "\n".join(block.full_text for block in read(path).blocks)


def mail_with(*files):
    message = EmailMessage()
    message.set_content("See the enclosure.")
    for name, data in files:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def test_what_an_attachment_leaves_unread_is_named_for_the_whole_file():
    inner = mail_with(("plan.dwg", b"AC\0\0"), ("fees.txt", b"The fee is $44."))
    path = saved("a.eml", mail_with(("old.eml", inner)))

    assert "$44" in text_of(path)
    assert read(path).unread == ("its attachment plan.dwg, in its attachment old.eml",)


def test_files_inside_files_end_at_a_depth_and_say_so():
    data = mail_with(("core.txt", b"The core."))
    for _ in range(6):
        data = mail_with(("inner.eml", data))
    path = saved("a.eml", data)

    assert "inside more than 4 other files" in text_of(path) and "The core." not in text_of(path)
    assert len(read(path).unread) == 1


def test_an_attachments_name_is_never_a_path(tmp_path):
    path = saved("a.eml", mail_with((f"{tmp_path}/out.txt", b"First."), ("..", b"Second.")))

    assert "First." in text_of(path) and "Second." in text_of(path)
    assert not (tmp_path / "out.txt").exists()


def packed(name, data):
    """As Windows wraps any file that is dragged into a document."""
    scratch = b"C:\\Temp\\x\0"
    names = b"\2\0" + name + b"\0C:\\" + name + b"\0"
    fields = b"".join(len(field).to_bytes(4, "little") + field for field in (scratch, data))
    return compound_file({"\x01Ole10Native": bytes(4) + names + b"\0\0\3\0" + fields})


def word_with(data, name="oleObject1.bin", around="{}"):
    embedded = '<w:p><w:r><w:object><OLEObject ProgID="Some.Program" r:id="e"/></w:object></w:r></w:p>'
    with zipfile.ZipFile(word(around.format(embedded))) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    links = f'<Relationships><Relationship Id="e" Type="x/oleObject" Target="{name}"/></Relationships>'
    return writers.archive("b.docx", parts | {"word/_rels/document.xml.rels": links, f"word/{name}": data})


ROWS = [["Part", "Cost"], ["Keel", 8150], ["Mast", 940]]


@pytest.mark.parametrize(
    "write",
    [
        lambda: word_with(Path(xlsx("s.xlsx", ROWS)).read_bytes(), "s.xlsx"),
        lambda: word_with(Path(xls("s.xls", ROWS)).read_bytes()),
        lambda: word_with(compound_file({"Package": Path(xlsx("s.xlsx", ROWS)).read_bytes()})),
        lambda: word_with(packed(b"s.csv", Path(delimited("s.csv", ROWS)).read_bytes())),
        lambda: saved("a.eml", mail_with(("s.xlsx", Path(xlsx("s.xlsx", ROWS)).read_bytes()))),
    ],
    ids=["xlsx", "xls", "wrapped", "packed", "mail"],
)
def test_a_sheet_inside_a_document_is_read_as_a_table(write):
    assert "Keel, Cost: 8150" in [str(cell) for block in read(write()).blocks for cell in block.cells]


def test_a_sheet_on_a_slide_is_read():
    slides, slide = writers.deck()
    slide.shapes.add_ole_object(xlsx("s.xlsx", ROWS), PROG_ID.XLSX, 0, 0)
    slides.save("a.pptx")

    assert "Keel\t8150" in text_of("a.pptx")


def test_an_object_that_cannot_be_read_is_named_even_in_a_cell():
    cells = "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc/></w:tr></w:tbl>"
    path = word_with(compound_file({"Drawing": b"1234"}), around=cells)

    assert read(path).unread == ("its embedded file Some.Program",)


@pytest.mark.parametrize("suffix", ["docx", "xlsx"])
def test_an_attachment_that_expands_over_a_hundredfold_is_not_read(suffix):
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr({"docx": "word/document.xml", "xlsx": "xl/workbook.xml"}[suffix], "<p>a</p>" * 3_000_000)
    path = saved("a.eml", mail_with((f"big.{suffix}", Path("big.zip").read_bytes())))

    assert "100 times its size" in text_of(path) and read(path).unread
