"""A PDF gets no table, column heading, chapter or title that its pages do not show."""

import random
from pathlib import Path

import pytest

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.layout.blocks import page_blocks
from agentcli.documents.layout.reading_order import rows_of
from agentcli.documents.layout.rows import Run
from agentcli.documents.metadata import read_metadata
from agentcli.documents.passages import passages_of
from agentcli.evidence.model import Evidence
from agentcli.evidence.observation import place_of
from tests.support.files import pdf

BOLD = ("Helvetica-Bold", 10)
PROSE = [
    "The harbour took in more boats this year than",
    "in any year since the new wall was built, and",
    "most of them stayed for the whole of the winter,",
    "which the harbour master puts down to the fees",
    "that were lowered in the spring of the year before.",
]


def read(*pages):
    return read_document(DocumentFile(Path(pdf("a.pdf", *pages))))


def tables(*pages):
    return [block for block in read(*pages).blocks if block.kind == "table"]


def grid(rows, places=(72, -250, -320, -390, -460), top=700):
    return [(x, top - 14 * n, text) for n, row in enumerate(rows) for x, text in zip(places, row, strict=False) if text]


def lines(texts, x=72, top=700):
    return [(x, top - 14 * n, text) for n, text in enumerate(texts)]


def named(table):
    return {(cell.label, cell.column): cell.value for cell in table.cells}


def test_a_range_stays_in_one_cell():
    (table,) = tables(grid([("Season", "Ages", "Crew"), ("1999-00", "14-17", "31"), ("2000-01", "18-19", "45")]))
    assert table.full_text == "Season\tAges\tCrew\n1999-00\t14-17\t31\n2000-01\t18-19\t45"


def test_prose_beside_a_table_is_not_its_first_column():
    rows = [("Boat", "Berths"), ("Yawl", "12"), ("Ketch", "30"), ("Sloop", "41"), ("Cutter", "17")]
    text, table = read([*lines(PROSE), *grid(rows, (350, -460))]).blocks
    assert text.text == " ".join(PROSE)
    assert table.full_text == "\n".join(map("\t".join, rows))


def test_a_wide_table_over_two_columns_of_prose_is_not_cut_at_their_gutter():
    rows = [("", "Berths held all year", "Berths let by day"), ("Yawl", "12", "5"), ("Ketch", "30", "6")]
    (table,) = tables([*grid(rows, (72, 320, 450), 760), *lines(PROSE), *lines(PROSE, 320)])
    assert named(table)["Ketch", "Berths let by day"] == "6"


def test_two_tables_side_by_side_are_read_one_after_the_other():
    left = [("Boats at berth", "May"), ("Yawls and the like", "12"), ("Ketches", "30"), ("Sloops", "41")]
    right = [("Goods in store", "June"), ("Ice in blocks", "5"), ("Oil", "6"), ("Salt", "7")]
    found = tables([*grid(left, (72, -250)), *grid(right, (330, -500))])
    assert [table.full_text.split("\n") for table in found] == [list(map("\t".join, rows)) for rows in (left, right)]


def test_a_label_keeps_its_unit_and_its_clause_number_and_loses_its_footnotes_mark():
    labels = ["Weight (t)", "Section 5(a)", "Section 5(b)", "Ice (1)"]
    (table,) = tables(grid([("", "2024"), *((label, "10") for label in labels)]))
    assert [row.text for row in table.rows] == ["Weight (t)\t10", "Section 5(a)\t10", "Section 5(b)\t10", "Ice\t10"]


def test_a_currency_sign_that_stands_apart_after_its_amount_stays_with_it():
    rows = [("", "Mai", "", "Juni"), ("Miete", "900,00", "€", "950,00", "€"), ("Strom", "80,00", "€", "85,50", "€")]
    (table,) = tables(grid(rows, (72, -250, 262, -350, 362)))
    assert [cell.value for cell in table.cells] == ["900,00€", "950,00€", "80,00€", "85,50€"]


def test_a_footnotes_letter_beside_a_value_makes_no_column():
    rows = [("", "2024", "", "2023"), ("Ice", "10", "(a)", "20"), ("Oil", "30", "", "40")]
    (table,) = tables(grid(rows, (72, -250, 262, -350)))
    assert table.full_text == "\t2024\t2023\nIce\t10\t20\nOil\t30\t40"


def test_a_caption_on_two_lines_heads_no_column_and_no_section():
    caption = [(200, 728, "Table 3: Boats in the harbour,", *BOLD), (200, 716, "by kind and by month", *BOLD)]
    document = read([*caption, *grid([("", "May", "June"), ("Yawl", "12", "14"), ("Ketch", "30", "33")])])
    assert document.blocks[-1].text == "\tMay\tJune"
    assert not any(block.kind == "heading" for block in document.blocks)


def test_numbers_may_head_the_columns():
    rows = [("Pier", "1", "2", "3"), ("Yawl", "12", "14", "19"), ("Ketch", "30", "33", "38")]
    (table,) = tables([(280, 714, "Years at berth"), *grid(rows)])
    assert named(table)["Ketch", "Years at berth 3"] == "38"


def test_a_year_at_the_right_of_its_columns_heads_them_all():
    rows = [("", "", "2024", "", "2023"), ("", "In", "Out", "In", "Out"), ("Yawl", *"1234"), ("Ketch", *"5678")]
    (table,) = tables(grid(rows))
    assert table.text == "\t2024 In\t2024 Out\t2023 In\t2023 Out"


def test_a_note_under_one_date_does_not_spread_it_over_the_other():
    rows = [("", "May 31, 2023", "May 31, 2024"), ("", "", "(unaudited)"), ("Ice", "10", "20"), ("Oil", "30", "40")]
    (table,) = tables(grid(rows))
    assert table.text == "\tMay 31, 2023\tMay 31, 2024 (unaudited)"


def test_a_line_across_the_columns_names_the_rows_under_it_and_keeps_its_scale_to_them():
    rows = [("", "North", "South", "East"), (), ("Yawl", "12", "14", "19"), (), ("Yawl", "1.5", "2.5", "3.5")]
    (table,) = tables([*grid(rows), (260, 686, "Catch, in thousands"), (270, 658, "Days at sea")])
    assert [(cell.value, cell.unit) for cell in table.cells if cell.column == "East"] == [
        ("19", "thousand"),
        ("3.5", ""),
    ]
    assert table.cells[-1].group == "Days at sea"


def test_columns_with_the_same_heading_give_no_cells():
    rows = [("", "Boats", "Change", "Crew", "Change"), ("North", "12", "3", "40", "7"), ("South", "30", "4", "90", "8")]
    (table,) = tables(grid(rows))
    assert {cell.column for cell in table.cells} == {"Boats", "Crew"} and "South\t30\t4\t90\t8" in table.full_text


def test_a_name_under_a_table_is_no_part_of_its_last_label():
    rows = [("", "2024", "2023"), ("Ice", "10", "20"), ("Total", "10", "20"), ("eBoats",)]
    assert tables(grid(rows))[0].cells[-1].label == "Total"


def test_the_labels_of_a_chart_are_given_as_they_lie():
    values = [(150, 700, "61"), (171, 680, "48"), (139, 660, "70"), (260, 700, "22"), (301, 680, "9"), (240, 660, "15")]
    (block,) = read([*values, (72, 700, "North"), (72, 680, "South"), (72, 660, "East")]).blocks
    assert block.kind == "text" and not block.cells
    assert [line.split() for line in block.text.split("\n")][1] == ["South", "48", "9"]


def test_a_justified_line_with_a_number_in_it_is_no_table():
    spaced = [
        (x, 672, word) for x, word in ((72, "there"), (105, "were"), (137, "1999"), (169, "boats"), (204, "there"))
    ]
    document = read([*lines(PROSE[:2]), *spaced])
    assert [block.kind for block in document.blocks] == ["text"]
    assert document.blocks[0].text.endswith("and there were 1999 boats there")


def test_the_cells_of_a_table_of_words_are_whole():
    page = [
        (72, 700, "Fault", *BOLD), (200, 700, "What to do", *BOLD),
        *lines(["Pump will", "not start"], 72, 680), *lines(["Check the fuse.", "Then call the yard."], 200, 680),
        *lines(["Leak"], 72, 645), *lines(["Close the valve", "and bail."], 200, 645),
    ]  # fmt: skip
    (table,) = tables(page)
    assert table.full_text.split("\n") == [
        "Fault\tWhat to do", "Pump will not start\tCheck the fuse. Then call the yard.",
        "Leak\tClose the valve and bail.",
    ]  # fmt: skip


def test_a_numbered_list_is_no_table():
    assert not tables(grid([("[1]", "Tides of the bay"), ("[2]", "Knots"), ("[3]", "The old wall")], (72, 110)))


def test_rows_can_be_made_again_from_some_of_their_runs():
    runs = [Run("second", 200, 240, 10, 20), Run("first", 72, 100, 10, 20), Run("third", 72, 100, 30, 40)]
    again = rows_of([run for row in rows_of(runs) for run in row.runs])
    assert [run.order for row in again for run in row.runs] == [1, 0, 2]


def test_no_word_is_lost_wherever_it_stands():
    chance = random.Random(5)
    for _ in range(300):
        texts = [
            chance.choice([f"{n}.5", f"${n},250", f"Pier{n}", f"and the boat{n} was in", f"May {n % 28 + 1}, 2024"])
            for n in range(100, chance.randint(101, 150))
        ]
        places = chance.sample([(70 + 90 * x, 50 + 12 * y) for x in range(5) for y in range(12)], len(texts))
        if chance.random() < 0.7:
            places.sort(key=lambda place: place[::-1])
        runs = [
            Run(text, x, x + 3.5 * len(text), y, y + 10, chance.random() < 0.2, size=10)
            for text, (x, y) in zip(texts, places, strict=True)
        ]
        blocks, _ = page_blocks(rows_of(runs), 1, 10, [], None)
        given = "\n".join(block.full_text for block in blocks)
        assert [text for text in texts if text not in given] == []


def chapter(*headings):
    page = []
    for n, (text, size) in enumerate(headings):
        page += [(72, 740 - 130 * n, text, "Helvetica-Bold", size), *lines(PROSE, top=715 - 130 * n)]
    return page


def test_a_path_names_neither_the_cover_nor_a_warning_in_large_type_nor_the_chapter_before():
    document = read(
        chapter(("The Harbour Handbook", 24)),
        chapter(("1 Berths", 16), ("1.1 Mooring", 12), ("Caution", 14), ("1.2 Fees", 12)),
        chapter(("2 Fuel", 16), ("References", 16)),
    )
    assert list(dict.fromkeys(passage.section for passage in passages_of(document, 1000))) == [
        "The Harbour Handbook", "1 Berths", "1 Berths › 1.1 Mooring", "1 Berths › 1.1 Mooring › Caution",
        "1 Berths › 1.2 Fees", "2 Fuel", "References",
    ]  # fmt: skip


def test_a_long_path_is_shown_by_its_nearest_headings():
    path = " › ".join(
        f"{name} rules for the boats that winter in the harbour" for name in ("Old", "Port", "Pier", "Own")
    )
    place = place_of(Evidence("passage", "a.pdf", "x", page=2, section=path), with_section=True)
    assert place.startswith("a.pdf, page 2 › … › Pier rules") and len(place) < 150


@pytest.mark.parametrize(
    ("page", "start"),
    [
        (["Pump series 1900", "Serviced on May 3, 2021 by Brine Ltd."], 'begins "Pump series 1900'),
        (chapter(("2.1 Sampling", 14)), 'begins "2.1 Sampling / The harbour'),
        (chapter(("The Harbour Handbook", 24)), "The Harbour Handbook: The harbour took"),
        (grid([("Year ended", "2023", "2024"), ("Ice", "10", "20"), ("Oil", "30", "40")]), 'begins "Year ended 2023'),
    ],
)
def test_a_description_quotes_the_opening_and_guesses_no_title_or_date(page, start):
    page = "\n".join(page) if isinstance(page[0], str) else page
    assert read_metadata(read(page)).description.startswith(start)
