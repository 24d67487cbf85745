import json
from email.message import EmailMessage
from pathlib import Path

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.passages import passages_of
from agentcli.errors import DocumentError
from tests.support import writers
from tests.support.files import pdf
from tests.support.writers import run, saved, word


def read(path):
    return read_document(DocumentFile(Path(path)))


def texts(path):
    return [block.full_text.strip() for block in read(path).blocks]


def cells(path):
    return [str(cell) for block in read(path).blocks for cell in block.cells]


def places(path):
    return [(passage.section, passage.line) for passage in passages_of(read(path), 1000)]


def p(*inside):
    return f"<w:p>{''.join(inside)}</w:p>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def test_word_content_controls_and_fields_give_their_results():
    complex_field = (
        f"{field('begin')}<w:r><w:instrText>REF x</w:instrText></w:r>{field('separate')}{run('60')}{field('end')}"
    )
    inline = p(run("Notice is "), complex_field, f"<w:fldSimple>{run(' days.')}</w:fldSimple>")
    control = f"<w:sdt><w:sdtPr/><w:sdtContent>{p(run('The rent is $900.'))}</w:sdtContent></w:sdt>"
    assert texts(word(control + inline)) == ["The rent is $900.", "Notice is 60 days."]


def test_word_moves_and_deleted_paragraph_ends_and_rows_are_accepted():
    joined = p("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", run("Pay "), f"<w:moveFrom>{run('never')}</w:moveFrom>")
    rest = p(f"<w:moveTo>{run('monthly.')}</w:moveTo>")
    rows = [("", "Fee", "$5"), ("<w:trPr><w:del/></w:trPr>", "Tax", "$9"), ("", "Ice", "$2")]
    table = "".join(f"<w:tr>{gone}<w:tc>{p(run(a))}</w:tc><w:tc>{p(run(b))}</w:tc></w:tr>" for gone, a, b in rows)
    assert texts(word(f"{joined}{rest}<w:tbl>{table}</w:tbl>")) == ["Pay monthly.", "Fee\t$5\nIce\t$2"]


def test_word_headers_notes_and_text_boxes_are_each_read_once():
    box = f"<w:txbxContent>{p(run('Report within a day.'))}</w:txbxContent>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = p(run("It costs $90"), '<w:r><w:footnoteReference w:id="7"/></w:r>', f"<w:r>{both}</w:r>")
    margins = '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>'
    path = word(
        body + margins * 2, header=p(run("Draft terms")), footer=p(run("Page 3 of 9")),
        footnotes=f'<w:footnote w:id="7">{p(run("Charities pay half."))}</w:footnote>',
    )  # fmt: skip
    assert texts(path) == ["Draft terms", "It costs $90¹", "Report within a day.", "¹ Charities pay half."]


@pytest.mark.parametrize("line", ["31.12.2024", "2024", "12-3456", "+44 131 555 0199"])
def test_a_word_header_that_is_only_a_date_or_a_reference_is_kept(line):
    body = p(run("Paid.")) + '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>'
    assert texts(word(body, header=p(run(line)), footer=p(run("- 2 -")))) == [line, "Paid."]


def test_word_clauses_get_the_numbers_that_word_shows():
    forms = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (style, text) in enumerate(forms)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{own}</w:num>' for n, own in ((1, ""), (2, restart))
    )
    clauses = [(1, 0), (1, 1), (1, 2), (1, 2), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    body = "".join(
        p(f'<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr></w:pPr>', run("Clause."))
        for name, depth in clauses
    )
    path = word(body, numbering=f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>{lists}')
    assert [text.split()[0] for text in texts(path)] == ["1.", "1.1", "(i)", "(ii)", "1.2", "2.", "2.1", "7.", "8."]


def test_text_that_a_word_style_hides_stays_out():
    styles = '<w:style w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>'
    body = p(run("Due now."), run(" Or later.", '<w:rStyle w:val="Aside"/>'))
    assert texts(word(body, styles=styles)) == ["Due now."]


def test_strict_open_xml_with_a_table_inside_a_table():
    inner = f"<w:tbl><w:tr><w:tc>{p(run('Setup'))}</w:tc><w:tc>{p(run('$750'))}</w:tc></w:tr></w:tbl>"
    outer = f"<w:tbl><w:tr><w:tc>{p(run('Fees'))}</w:tc><w:tc>{inner}</w:tc></w:tr></w:tbl>"
    strict = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'
    assert texts(word(outer, namespace=strict)) == ["Fees\tSetup | $750"]


def html(markup):
    return saved("a.html", markup)


def test_html_leaves_out_what_a_style_hides_or_strikes():
    sheet = ".old{text-decoration:line-through} #x{display:none} @media print{.fee{display:none}}"
    tabs = ".tab{display:none} .tab.open{display:block}"
    page = (
        f'<style>{sheet}{tabs}</style><p class="fee">It is <b class="old">$9</b><i id="x">$7</i>$5.<p class="tab">More.'
    )
    assert texts(html(page)) == ["It is $5.", "More."]


@pytest.mark.parametrize(
    ("sheet", "attributes", "is_shown"),
    [
        (".a{display:none}", 'class="a" style="display:block"', True),
        (".a{display:none} .b{display:block}", 'class="b a"', True),
        (".b{display:block} .a{display:none}", 'class="a b"', False),
        (".a{display:none !important}", 'class="a" style="display:block"', False),
        ("#x{display:none} .b{display:block}", 'class="b" id="x"', False),
        (".a{display:inline-block; text-decoration:line-through}", 'class="a"', False),
        (".a{text-decoration:line-through}", 'class="a" style="text-decoration:none"', True),
    ],
)
def test_of_styles_that_disagree_the_one_holds_that_a_browser_takes(sheet, attributes, is_shown):
    found = texts(html(f"<style>{sheet}</style><p>Rent<p {attributes}>$9"))
    assert found == (["Rent", "$9"] if is_shown else ["Rent"])


def test_html_is_decoded_as_it_declares():
    assert texts(html('<meta charset="iso-8859-7"><p>Το λιμάνι.'.encode("iso-8859-7"))) == ["Το λιμάνι."]


def test_an_equations_digits_do_not_run_together():
    power, half = "<msup><mn>10</mn><mn>3</mn></msup>", "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
    assert texts(html(f"<p>So <math>{power}<mo>+</mo>{half}</math>.")) == ["So 10³+(1/2)."]


@pytest.mark.parametrize("depth", [300, 5000])
@pytest.mark.parametrize(("name", "opening"), [("a.html", "<div>"), ("a.html", "<table><tr><td>"), ("a.md", "> ")])
def test_deep_nesting_is_read_or_refused(name, opening, depth):
    try:
        found = " ".join(texts(saved(name, f"Shallow.\n\n{opening * depth}Deep.")))
    except DocumentError as error:
        assert "nested too deeply" in str(error)
    else:
        assert "Shallow." in found and "Deep." in found


def test_signs_and_padding_in_cells_of_their_own_make_no_columns():
    table = """<table><tr><td><td colspan=3>2024<td><td colspan=3>2023
        <tr><td>Sales<td>$<td>1,200<td><td><td>$<td>(35<td>)
        <tr><td>Rent<td colspan=2>80<td><td><td colspan=2>75<td></table>"""
    assert cells(html(table)) == ["Sales, 2024: $1,200", "Sales, 2023: -$35", "Rent, 2024: 80", "Rent, 2023: 75"]


def test_a_cell_that_spans_rows_or_columns_holds_for_each():
    table = """<table><tr><th>Port<th>Boat<th>Summer<th>Winter
        <tr><td rowspan=2>Leith<td>Yacht<td>40<td rowspan=2>15<tr><td>Barge<td>60
        <tr><td>Hull<td>Yacht<td colspan=2>25</table>"""
    found = cells(html(table))
    assert {"Leith › Barge, Summer: 60", "Leith › Barge, Winter: 15", "Hull › Yacht, Winter: 25"} <= set(found)


def test_an_empty_cell_keeps_its_column_in_a_table_of_words():
    table = "<table><tr><th>Lamp<th>Day<th>Night<tr><td>Red<td><td>Stop<tr><td>Blue<td>Go<td></table>"
    assert texts(html(table)) == ["Lamp\tDay\tNight\nRed\t\tStop\nBlue\tGo"]


@pytest.mark.parametrize(
    ("head", "columns"),
    [
        ("||Year ended May 31,|\n|2024|2023|Change", ["Year ended May 31, 2024", "Year ended May 31, 2023", "Change"]),
        ("||2024|2023\n|Note|Boats|Boats", ["Note", "2024 Boats", "2023 Boats"]),
        ("|||Useful\n|Cost|Value|life", ["Cost", "Value", "Useful life"]),
        ("|2024|2023|2022\n||(in millions)|", ["2024", "2023", "2022"]),
    ],
)
def test_a_heading_that_lost_its_span_covers_only_the_columns_that_it_fits(head, columns):
    rows = [[(text, 1, 1) for text in line.split("|")] for line in f"{head}\nSales|7|8|9".split("\n")]
    assert [cell.column for cell in read(html(writers.html_table(rows))).blocks[0].cells] == columns


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("We serve tens of thousands of boats.", ["Rent, 2024: $455"]),
        ("The price is $2,000,000 (two million dollars), paid as follows:", ["Rent, 2024: $455"]),
        ("The cap is $50,000 (Fifty Thousand Dollars).", ["Rent, 2024: $455"]),
        ("All amounts are in thousands of U.S. dollars.", ["Rent, 2024: $455 thousand"]),
        ("Costs (US$ million)", ["Rent, 2024: $455 million"]),
        ("Costs (stated in millions of pesos)", ["Rent, 2024: $455 million"]),
        ("(In thousands)\n\nOur pumps run in millions of homes.", ["Rent, 2024: $455 thousand"]),
        ("Our pumps run in millions of homes.", []),
    ],
)
def test_only_a_note_gives_a_table_a_scale_and_in_doubt_no_value_is_named(above, expected):
    assert cells(saved("a.md", f"{above}\n\n|Item|2024|\n|-|-|\n|Rent|$455|")) == expected


def test_a_name_loses_its_footnotes_mark_but_not_its_unit():
    table = "|Tank|Unit|Size (m)|\n|-|-|-|\n|Fuel (1)|l|40|\n|Ice (a)|t|2|"
    assert cells(saved("a.md", table)) == ["Fuel (l), Size (m): 40", "Ice (t), Size (m): 2"]


def test_new_headings_part_of_the_way_down_hold_for_the_rows_after_them():
    table = "| |2024|2023|\n|-|-|-|\n|Sales|7|8|\n| |2022|2021|\n|Sales|5|6|"
    assert cells(saved("a.md", table)) == ["Sales, 2024: 7", "Sales, 2023: 8", "Sales, 2022: 5", "Sales, 2021: 6"]


@pytest.mark.parametrize(
    ("text", "mark"),
    [("Sales were 1.212.310 and 41,7% was kept.", ","), ("It cost $1,200.50.", "."), ("See 2.1, 1,2 and 505.106.", "")],
)
def test_a_decimal_mark_is_set_only_where_the_numbers_settle_it(text, mark):
    document = read(saved("a.md", f"{text}\n\n|Item|Sum|\n|-|-|\n|Tax|505.106|"))
    (cell,) = document.blocks[1].cells
    assert (document.decimal, cell.decimal, cell.value) == (mark, mark, "505.106")


def test_markdown_keeps_what_only_looks_like_a_tag_or_a_link():
    assert texts(saved("a.md", "Run <name> or <s> now.[^1]\n\n[^1]: $610")) == [
        "Run <name> or <s> now.[^1]",
        "[^1] $610",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Port\nOpen.\n\n\n## Fees\n\nFive pounds."),
        ("a.txt", "Port\n====\nOpen.\n\nFees\n----\nFive pounds."),
        ("a.rst", "Port\n====\nOpen.\n\nFees\n----\nFive pounds."),
        ("a.html", "<h1>Port</h1>\n<p>Open.\n\n\n<h2>Fees</h2>\n<p>Five pounds."),
    ],
)
def test_a_file_with_no_pages_gives_sections_and_lines(name, content):
    assert places(saved(name, content)) == [("Port", 1), ("Port › Fees", 5)] and read(name).paging == "none"


def test_rst_keeps_sphinx_directives_and_opens_no_other_file():
    saved("other.txt", "Private words")
    found = "\n".join(texts(saved("a.rst", "See :func:`moor`.\n\n.. function:: moor(boat)\n\n.. include:: other.txt")))
    assert "See moor." in found and "moor(boat)" in found and "Private" not in found


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.py",
            "import os\n\n@cached\ndef tide(port):\n    return 4\n\nLIMIT = 9\n",
            [("", 1), ("tide", 3), ("", 7)],
        ),
        ("a.go", "package a\n\n// Moors.\nfunc (b *Boat) Moor() {\n\treturn\n}\n", [("", 1), ("Moor", 3)]),
        ("a.yaml", "name: a\nberths:\n  north: 4\n  south: 6\n", [("", 1), ("berths", 2)]),
        ("a.toml", "name = 1\n\n[tool.fees]\nnight = 40\n", [("", 1), ("tool.fees", 3)]),
    ],
)
def test_source_is_placed_by_definition_and_line(name, content, expected):
    assert places(saved(name, content)) == expected


@pytest.mark.parametrize("indent", [2, None])
def test_long_json_is_divided_by_its_keys_and_loses_nothing(indent):
    data = {"ports": {f"quai{n}": {"name": "Château", "fee": n + 0.5, "berths": [n]} for n in range(60)}, "open": True}
    document = read(saved("a.json", json.dumps(data, indent=indent)))
    code = "\n".join(block.text for block in document.blocks if block.kind == "text")
    assert json.loads(code) == data and "Château" in code and "ports › quai41" in dict(places("a.json"))


def test_a_list_of_records_is_cut_between_them():
    records = [{"boat": f"Petrel {number}", "flags": ["red", "blue"]} for number in range(100)]
    found = passages_of(read(saved("a.json", json.dumps(records))), 1000)
    assert 1 < len(found) < 15 and all(passage.text.count("{") == passage.text.count("}") > 0 for passage in found[:-1])


def test_slides_give_titles_charts_and_notes():
    slides, _ = writers.deck()
    slide = slides.slides.add_slide(slides.slide_layouts[5])
    slide.shapes.title.text = "Catch"
    data = CategoryChartData()
    data.categories = ["Cod", "Hake"]
    data.add_series("Tonnes", (4.4, 12))
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9000, 9000, data)
    slide.notes_slide.notes_text_frame.text = "Hake was late."
    slides.save("a.pptx")
    document = read("a.pptx")
    assert cells("a.pptx") == ["Cod, Tonnes: 4.4", "Hake, Tonnes: 12"] and document.paging == "slide"
    last = passages_of(document, 1000)[-1]
    assert (last.page, last.section, last.text) == (2, "Catch", "Speaker's notes: Hake was late.")


def test_odt_gives_notes_and_numbers_without_deletions():
    level = '<text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/>'
    style = f'<text:list-style style:name="L">{level}</text:list-style>'
    note = "<text:note-citation>1</text:note-citation><text:note-body><text:p>Net.</text:p></text:note-body>"
    paragraphs = ("<text:p>Ice</text:p>", f"<text:p>Pay 40<text:note>{note}</text:note></text:p>")
    items = "".join(f"<text:list-item>{paragraph}</text:list-item>" for paragraph in paragraphs)
    deleted = "<text:tracked-changes><text:p>Gone</text:p></text:tracked-changes>"
    body = f'{deleted}<text:list text:style-name="L">{items}</text:list>'
    assert texts(writers.odt(body, style)) == ["a) Ice", "b) Pay 40¹", "¹ Net."]


def test_a_book_is_read_in_order_unless_it_is_encrypted():
    assert texts(writers.epub("<p>First.</p>", "<p>Second.</p>")) == ["First.", "Second."]
    locked = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/part%200.xhtml"/></encryption>'}
    with pytest.raises(DocumentError, match="DRM"):
        read(writers.epub("<p>First.</p>", **locked))


def test_a_notebook_gives_its_code_and_what_it_printed():
    outputs = [{"text": ["\x1b[1m42", " boats\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    path = writers.notebook({"cell_type": "code", "source": ["x = 1\n", "print(x)"], "outputs": outputs})
    assert texts(path) == ["x = 1\nprint(x)", "Output:\n42 boats", ""]  # the last is the figure


def test_mail_is_read_with_its_attachments_and_names_those_it_cannot_read(cli):
    message = EmailMessage()
    message["Subject"], message["From"] = "Opłata", "office@example.org"
    message.set_content("The bill is attached.")
    message.add_attachment(pdf("b.pdf", "The winter fee is $310.").read_bytes(), "application", "pdf", filename="b.pdf")
    message.add_attachment(b"\x89PNG\0\0", "image", "png", filename="quay.png")
    assert texts(saved("a.eml", message.as_bytes()))[:3] == [
        "Opłata",
        "From: office@example.org",
        "The bill is attached.",
    ]
    outcome = cli("search", "-d", "a.eml", "winter fee")
    assert "$310" in outcome.out and "a.eml was read without its attachment quay.png" in outcome.err


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.odt", "a.epub", "a.ipynb"])
def test_a_damaged_file_is_named(name):
    with pytest.raises(DocumentError, match=name):
        read(saved(name, "not what it claims"))
