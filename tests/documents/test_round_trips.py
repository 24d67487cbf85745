"""Whatever is written in a format is what is read from it. The examples are random, and the same in every run."""

from html import escape
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.text.decoding import decode
from tests.support import writers
from tests.support.files import pdf
from tests.support.writers import run, saved

seeded = settings(
    derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
NAMES = ["Ropes", "Sails", "Fuel & oil", "Mooring fees", "Paint", "Charts", "Crew", "Flares", "Ice", "Nets", "Bait"]
WORDS = ["the", "fee", "is", "not", "due", "café", "R&D", "$500", "14", "3.5%", "berth", "1,200"]
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
NUMBER_FORMS = {
    "plain": lambda n: f"{n:,}",
    "brackets": lambda n: f"({n:,})",
    "percent": lambda n: f"{n / 10:.1f}%",
    "spaces": lambda n: f"{n / 10:,.1f}".replace(",", " ").replace(".", ","),
    "dots": lambda n: f"{n:,}".replace(",", "."),
}


def blocks(path):
    return read_document(DocumentFile(path)).blocks


def cells(path):
    return [(cell.row, cell.column, cell.value) for block in blocks(path) for cell in block.cells]


@st.composite
def tables(draw, stacked=True):
    """The rows to write, and the cells that they hold."""
    years = [str(2021 + number) for number in range(draw(st.integers(2, 3)))]
    ports = ["Leith", "Hull", "Cork"][: draw(st.sampled_from([0, 2, 3]))] if stacked else []
    columns = [f"{port} {year}" for port in ports for year in years] or years
    corner = draw(st.sampled_from(["", "Item"]))
    rows = [[(corner, 1, 1), *((year, 1, 1) for year in years)]]
    if ports:
        rows = [[(corner, 1, 2), *((port, len(years), 1) for port in ports)], rows[0][1:] * len(ports)]
    number = st.integers(1, 9_999_999).map(NUMBER_FORMS[draw(st.sampled_from(list(NUMBER_FORMS)))])
    expected = []
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=2, unique=True)):
        values = [draw(number), *(draw(number | st.just("")) for _ in columns[1:])]
        rows.append([(text, 1, 1) for text in (name, *values)])
        expected += [(name, column, value) for column, value in zip(columns, values, strict=True) if value]
    return rows, expected


TABLE_WRITERS = {
    "html": lambda rows: saved("a.html", writers.html_table(rows)),
    "markdown": lambda rows: saved("a.md", writers.markdown_table(rows)),
    "text": lambda rows: saved("a.txt", writers.markdown_table(rows)),
    "epub": lambda rows: writers.epub(writers.html_table(rows)),
    "mail": lambda rows: writers.mail(writers.html_table(rows)),
    "notebook": lambda rows: writers.notebook({"cell_type": "markdown", "source": writers.markdown_table(rows)}),
    "docx": writers.docx_table,
    "pptx": writers.pptx_table,
    "odt": writers.odt_table,
}


@pytest.mark.parametrize("kind", TABLE_WRITERS)
@seeded
@given(tables())
def test_every_value_keeps_its_row_and_its_stacked_heading(kind, table):
    rows, expected = table
    assert cells(TABLE_WRITERS[kind](rows)) == expected


@seeded
@given(tables(stacked=False), st.integers(2, 8), st.sampled_from([0, 30]))
def test_a_pdf_table_is_the_same_wherever_the_page_ends(table, rows_on_first_page, margin):
    rows = [[text or "7" for text, _, _ in row] for row in table[0][1:]]
    head = [text for text, _, _ in table[0][0]]
    pages = [[head, *rows[:rows_on_first_page]], rows[rows_on_first_page:]]
    drawn = [
        [
            (-(220 + 90 * column + shift) if column else 72 + shift, 700 - 14 * number, text)
            for number, row in enumerate(page)
            for column, text in enumerate(row)
        ]
        for page, shift in zip(pages, (0, margin), strict=True)
    ]
    expected = [(row[0], year, value) for row in rows for year, value in zip(head[1:], row[1:], strict=True)]
    assert cells(pdf("a.pdf", *drawn)) == expected


def as_html(pieces):
    forms = {"plain": "{}", "added": "<ins>{}</ins>", "struck": "<del>{}</del>", "hidden": "<span hidden>{}</span>"}
    return "".join((forms | {"raised": "<sup>{}</sup>"})[kind].format(escape(text)) for kind, text in pieces)


def as_docx(pieces):
    looks = {"hidden": "<w:vanish/>", "raised": '<w:vertAlign w:val="superscript"/>'}
    wrappers = {"added": "<w:ins>{}</w:ins>", "struck": "<w:del>{}</w:del>"}
    runs = (wrappers.get(kind, "{}").format(run(text, looks.get(kind, ""))) for kind, text in pieces)
    return writers.word(f"<w:p>{''.join(runs)}</w:p>")


def as_odt(pieces):
    looks = {
        "hidden": 'text:display="none"',
        "struck": 'style:text-line-through-style="solid"',
        "raised": 'style:text-position="super 58%"',
    }
    styles = (f'<style:style style:name="{k}"><style:text-properties {v}/></style:style>' for k, v in looks.items())
    spans = (f'<text:span text:style-name="{kind}">{escape(text)}</text:span>' for kind, text in pieces)
    return writers.odt(f"<text:p>{''.join(spans)}</text:p>", "".join(styles))


def as_pptx(pieces):
    slides, slide = writers.deck()
    paragraph = slide.shapes.add_textbox(0, 0, 9000, 9000).text_frame.paragraphs[0]
    looks = {"raised": {"baseline": "30000"}, "struck": {"strike": "sngStrike"}}
    for kind, text in (piece for piece in pieces if piece[0] != "hidden"):
        added = paragraph.add_run()
        added.text = text
        added.font._element.attrib.update(looks.get(kind, {}))
    slides.save("a.pptx")
    return Path("a.pptx")


def as_rst(pieces):
    shown = (f"\\ :sup:`{text}`" if kind == "raised" else text for kind, text in visible(pieces))
    return saved("a.rst", "".join(shown))


def as_pdf(pieces):
    canvas = Canvas("a.pdf", pagesize=(1200, 800))
    line = canvas.beginText(40, 700)
    for kind, text in visible(pieces):
        line.setFont("Times-Roman", 7 if kind == "raised" else 11)
        line.setRise(4 if kind == "raised" else 0)
        line.textOut(text)
    canvas.drawText(line)
    canvas.save()
    return Path("a.pdf")


def visible(pieces):
    return [(kind, text) for kind, text in pieces if kind not in ("struck", "hidden")]


@st.composite
def paragraphs(draw):
    pieces = [("plain", "Now")]
    for word in draw(st.lists(st.sampled_from(WORDS), max_size=15)):
        kind = draw(st.sampled_from(["plain", "added", "struck", "hidden"]))
        pieces.append((kind, f" {word}"))
        if kind == "plain" and draw(st.booleans()):
            pieces.append(("raised", str(draw(st.integers(1, 99)))))
    return [*pieces, ("plain", " applies.")]


PARAGRAPH_WRITERS = {
    "html": lambda pieces: saved("a.html", as_html(pieces)),
    "markdown": lambda pieces: saved("a.md", as_html(pieces)),
    "epub": lambda pieces: writers.epub(as_html(pieces)),
    "mail": lambda pieces: writers.mail(as_html(pieces)),
    "docx": as_docx,
    "odt": as_odt,
    "pptx": as_pptx,
    "rst": as_rst,
    "pdf": as_pdf,
}


@pytest.mark.parametrize("kind", PARAGRAPH_WRITERS)
@seeded
@given(paragraphs())
def test_a_paragraph_reads_as_it_is_seen_and_no_superscript_joins_a_number(kind, pieces):
    expected = "".join(text.translate(RAISED) if look == "raised" else text for look, text in visible(pieces))
    assert blocks(PARAGRAPH_WRITERS[kind](pieces))[-1].text == expected


SENTENCES = [
    ("cp1250", "Opłata za postój łodzi wynosi 40 zł i należy ją wnieść z góry."),
    ("iso8859-2", "Właściciel łodzi ponosi część kosztów związanych z naprawą."),
    ("cp1250", "Poplatek za kotviště činí 400 Kč a platí se předem."),
    ("cp1250", "A kikötői díjat előre kell fizetni, egyszerű átutalással."),
    ("cp1250", "Pristojba će se naplaćivati početkom mjeseca, a računi stižu poštom."),
    ("cp1252", "Le propriétaire règle à l’avance les frais d’amarrage, même en été."),
    ("cp1252", "Die Liegegebühr für größere Boote beträgt 40 € – je Nacht."),
    ("cp1252", "¿Cuánto paga el dueño por año? Según la eslora."),
    ("cp1252", "Båtens ejer betaler på forhånd, også i højsæsonen."),
    ("cp1252", "José Muñoz and Søren Ødegård paid £40 for 12 m² at the café."),
    ("utf-8", "é\x07\x08\x08"),
    ("utf-8", "BM,ID3\n1,2"),
    ("cp932", "品名,価格\n係留料,600円\n氷,200円\n"),
    ("big5", "名稱,價格\n停泊費,四十元\n冰塊,十二元\n"),
    ("koi8-r", "Товар;Цена\nВерёвка;40\nЛёд;12\n"),
    ("cp1251", "Плата за стоянку лодки составляет сорок рублей и вносится заранее, до начала сезона."),
]


@pytest.mark.parametrize(("encoding", "sentence"), SENTENCES)
def test_a_code_page_is_recognised(encoding, sentence):
    assert decode(sentence.encode(encoding)) == sentence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_one_accent_at_the_end_of_a_long_file_is_read(encoding):
    text = "rope,40\n" * 30_000 + "café,3"
    assert decode(text.encode(encoding)) == text
