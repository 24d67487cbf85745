"""Office files and pages are read as they look: their ticks, their dates, and the order of a slide."""

import datetime
import random
from pathlib import Path

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from agentcli.documents.formats import DocumentFile, read_document
from tests.support import writers
from tests.support.writers import run, saved, word


def texts(path):
    return [block.full_text.strip() for block in read_document(DocumentFile(Path(path))).blocks]


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


@pytest.mark.parametrize(
    ("ticked", "empty"),
    [
        (symbol("Wingdings 2", "F052"), symbol("Wingdings 2", "00A3")),
        (symbol("Wingdings", "F0FE"), symbol("Segoe UI Symbol", "2610")),
        (run("þ", '<w:rFonts w:ascii="Wingdings"/>'), run("\uf06f", '<w:rFonts w:ascii="Wingdings"/>')),
    ],
)
def test_a_box_in_a_symbol_font_shows_whether_it_is_ticked(ticked, empty):
    assert texts(word(f"<w:p>{ticked}{run(' Oars ')}{empty}{run(' Sails')}</w:p>")) == ["☑ Oars ☐ Sails"]


def test_a_bullet_that_is_a_ticked_box_stays_one():
    looks = '<w:numFmt w:val="bullet"/><w:lvlText w:val="\uf0fe"/><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>'
    rules = f'<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0">{looks}</w:lvl></w:abstractNum>'
    lists = '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    body = f'<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{run("Flares")}</w:p>'

    assert texts(word(body, numbering=rules + lists)) == ["☑ Flares"]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ('<font face="Wingdings">x</font> Oars <span style="font-family: Wingdings">o</span> Sails', "☒ Oars ☐ Sails"),
        ("<input type=checkbox checked>Oars<input type=radio>Sails", "☒ Oars ☐ Sails"),
        ("Berth <input value=14><input type=hidden value=9><select><option>east<option selected>west", "Berth 14 west"),
        ("<ruby>漁<rp>(</rp><rt>ぎょ</rt><rp>)</rp>港<rt>こう</rt></ruby>です。", "漁港です。"),
    ],
)
def test_a_page_shows_its_ticks_and_choices_and_keeps_a_word_whole_under_its_reading(markup, shown):
    assert texts(saved("a.html", f"<p>{markup}")) == [shown]


def test_opendocument_shows_ticks_and_keeps_a_word_whole_under_its_reading():
    style = '<style:style style:name="W"><style:text-properties style:font-name="Wingdings"/></style:style>'
    ruby = "<text:ruby><text:ruby-base>港</text:ruby-base><text:ruby-text>みなと</text:ruby-text></text:ruby>"
    body = f'<text:p><text:span text:style-name="W">\uf0fe</text:span> {ruby}です</text:p>'

    assert texts(writers.odt(body, style)) == ["☑ 港です"]


def slide_of(*boxes):
    """Each box is its left, top, width and height in centimetres, and its text. They are made in a shuffled order."""
    slides, slide = writers.deck()
    for *place, text in random.Random(3).sample(boxes, len(boxes)):
        slide.shapes.add_textbox(*map(Cm, place)).text = text
    slides.save("a.pptx")
    return texts("a.pptx")[1:]


def test_a_figure_on_a_slide_goes_with_its_caption():
    cards = [(1, "$4.2m", "landed"), (8, "61", "boats in 2024"), (15, "9%", "more ice")]
    boxes = [box for x, figure, caption in cards for box in ((x, 5, 6, 2, figure), (x, 8, 6, 1, caption))]

    assert slide_of((1, 1, 20, 1, "Our year."), *boxes) == [
        "Our year.",
        "$4.2m landed",
        "61 boats in 2024",
        "9% more ice",
    ]


def test_boxes_in_rows_and_columns_are_given_as_they_lie():
    rows = [("Ice", "$40"), ("Fuel", "$95"), ("Bait", "$12")]
    boxes = [(1 + 12 * x, 2 + y, 4, 1, text) for y, row in enumerate(rows) for x, text in enumerate(row)]

    assert slide_of(*boxes) == ["Ice\t$40\nFuel\t$95\nBait\t$12"]


def test_a_slides_columns_are_read_one_after_the_other():
    left = [(1, 3, 9, 1, "For"), (1, 4, 9, 6, "Cheap\nNear")]
    right = [(12, 3, 9, 1, "Against"), (12, 4, 9, 6, "Shallow\nBusy")]

    assert slide_of(*left, *right, (1, 12, 20, 1, "End")) == [
        "For",
        "Cheap",
        "Near",
        "Against",
        "Shallow",
        "Busy",
        "End",
    ]


def test_a_placeholder_stands_where_its_layout_has_it_and_a_group_where_it_was_moved():
    slides, _ = writers.deck()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.placeholders[1].text = "Middle"
    group = slide.shapes.add_group_shape()
    group.shapes.add_textbox(Cm(2), 0, Cm(9), Cm(1)).text = "Last"
    group.top = Cm(18)
    slide.shapes.add_textbox(Cm(2), Cm(2), Cm(9), Cm(1)).text = "First"
    slides.save("a.pptx")

    assert texts("a.pptx")[2:] == ["First", "- Middle", "Last"]


@pytest.mark.parametrize(
    ("label_format", "value_format", "row"),
    [
        ("dd/mm/yyyy", "General", "2021-06-01\t0.25"),
        ("[$-409]mmm\\-yy;@", "0%", "June 2021\t25%"),
        ("yyyy", '0.00"%"', "2021\t0.25%"),
        ("d mmm", "[h]:mm", "2021-06-01\t6:00:00"),
        ("d mmm", '[Red]0.0" days"', "2021-06-01\t0.25"),
    ],
)
def test_a_chart_gives_dates_percentages_and_times_as_it_shows_them(label_format, value_format, row):
    slides, slide = writers.deck()
    data = CategoryChartData(number_format=value_format)
    data.categories = [datetime.date(2021, 6, 1)]
    data.categories.number_format = label_format
    data.add_series("Catch", [0.25])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9000, 9000, data)
    slides.save("a.pptx")

    assert texts("a.pptx")[-1].split("\n")[-1] == row


def test_a_waterfall_chart_gives_its_values():
    labels = '<strDim><lvl><pt idx="0">Sales</pt><pt idx="1">Fuel</pt></lvl></strDim>'
    values = '<numDim><lvl formatCode="General"><pt idx="0">90</pt><pt idx="1">-35</pt></lvl></numDim>'
    series = '<series><tx><txData><v>Profit</v></txData></tx><dataId val="0"/></series>'
    chart = f'<chartData><data id="0">{labels}{values}</data></chartData>{series}'
    path = word('<w:p><w:r><w:drawing><chart r:id="chart"/></w:drawing></w:r></w:p>', chart=chart)

    assert texts(path) == ["Profit\nSales\t90\nFuel\t-35"]


def test_a_log_is_read_without_its_colours_and_with_its_accents_joined():
    assert texts(saved("a.log", "\x1b[32m41\x1b[0m boats at the cafe\u0301.")) == ["41 boats at the caf\u00e9."]


def test_an_office_files_accents_are_joined():
    text = run("The cafe\u0301.")
    assert texts(word(f"<w:p>{text}</w:p>")) == ["The caf\u00e9."]
