"""Which rows of a sheet are its records."""

import pytest

from agentcli.errors import DocumentError

PEOPLE = "Name,Town,Age\nIda,Bonn,31\nOmar,Graz,47\nLin,Lyon,29\n"
RECORDS = [("Ida", "Bonn", 31), ("Omar", "Graz", 47), ("Lin", "Lyon", 29)]


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "Name,Phone / Ida Roos,12-34 / Omar Aziz, / Lin Wu, / Bo Ek,",
        "Name,Town,Age,Job / Ida,Bonn,31,cook / Omar,Graz,47,vet / Lin Wu,,,",
        "Name,Phone / Ida Roos,12-34 / Omar Aziz,56-78 /  / Lin Wu,",
        "Name,Phone /  / Ida,12-34 /  / Omar Al Aziz,",
        "Name,Town,Age / Ida,, / Omar,Graz,47 / Lin,Lyon,29",
        "Firm,Revenue / Eni,94 / Total,237 / Repsol,63",
        "Film,Year,Minutes / Ghost,1990,127 / Total Recall,1990,113 / Hook,1991,142",
        "Film,Year / Ghost,1990 / Total Recall,1990 / Hook,1991",
        "Item,Cost / Ink,4 / Pad,7 / Annual software maintenance contract,",
        "Name,Town,Job / Ida,Bonn,cook / *Omar,Graz,vet",
        "Name,Town,Pets / Ida,Bonn,1 / Omar,Ulm,2 / Lin,,3",
        "Year,Sales / 2021,120 / 2022,135 / 2023,255",
        "Name,Town,Age / Ida,Bonn,30 / Omar,Ulm,50 / Max,,40",
        "Name,Score / a,30 / b,30 / c,30 / d,0 / e,0",
        "Item,Cost / Pen,3 / Ink,9 /  / Cap,pending / Hat,4 / Bag,7",
        "Land,Town,Sold / F,Pau,100 / ,Nice,100 / D,Ulm,50 / ,Bonn,50",
        "Box,Weight / A,10 / B,20 / C,30",
        "Box,Count,Cost / A,1,125 / B,2,250 / C,3,375",
        "Land,Share / A,50 / B,30 / C,15 / D,5",
        "Name,Town,Pets / Ida,Bonn,1 / Omar,Graz,2 / Lin,,3 / Bo,Ulm,1 / Al,Rom,4",
        "Day,Sold / 2024-01-01,120 / 2024-01-02,135 / 2024-01-03,17 / 2024-01-04,272",
        "Step,Value / a,1 / b,1 / c,2 / d,3 / e,5 / f,8",
        ",Mon,Tue / Ida,in,out / Omar,in,in",
        "Name,,Job / Ida,Bonn,cook / Omar,Graz,vet",
        "Name,A,B / yes,yes,yes / no,no,yes",
        "Item,Cost / Pen,tbc / Ink,4 / Pad,7",
        "Team,2022,2023 / Red,4,9 / Blue,7,1",
        "Team,1,2,3 / Red,4,9,2 / Blue,7,1,5",
        "Team,2024-01-31,2024-02-29 / Red,4,9 / Blue,7,1",
        "Word / one / two words / three more words here",
        "Item,Cost / Note pad, / Ink,4 / Source code review,",
        "Name,Town / Ida,Bonn /  / Omar,Graz / Lin,Lyon",
        "Name,Town,Cost,Paid / Ida,Bonn,160.33,0 / Omar,Graz,74.97,1 / Bo,Lyon,13.48,0 / Kai,,7.91,1",
        "Name,Count,Fee,Paid,Note / Ida,3,250,0, / Omar,5,50,1, / Lin,1,100,0,rush / Bo,2,75,1,late",
        "Id,Day,Paid,Note / 11,2024-03-01,1,late / 12,2024-03-02,0, / 13,2024-03-03,1, / 14,2024-03-04,1,",
        "Name,Count,Note / Ida,1,late / Omar,2, / Lin,2,rush / Bo,5,",
        "School,Town,Pupils / Lessing,Ulm,310 / Goethe,Bonn,280 / Gesamtschule,,450",
        "Film,Fee / Dune: Part Two,9 / Emma,7 / Alien: Romulus,pending",
        "Film,Fee / Dune: Part Two,9 / Emma,7 / Alien: Romulus,",
        "Item,Cost / Gas,70 / Power,40 / Rent - May,pending",
        "Name,Phone,Town / Ida,, / Omar,, / Lin,, / Bo,, / Al,,",
        "Item,Cost / *Pen,3 / *Ink,9 / *Pad,",
    ],
)
def test_every_record_is_kept_in_its_order(load, text):
    firsts = [line.split(",")[0] for line in text.split(" / ")[1:] if line]
    assert [str(row[0] or "") for row in load(content=lines(text)).rows()] == firsts


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Item,Cost / Gas,70 / Power,40 / ,110", [70, 40]),
        ("Posten,Betrag / Gas,70 / Strom,40 / Insgesamt,110", [70, 40]),
        ("品目,金額 / 米,70 / 茶,40 / 合計,110", [70, 40]),
        ("Item,Cost / Gas,72 / Power,41 / Water,16 / Hepsi,129", [72, 41, 16]),
        ("Item,Cost / Gas,70 / Power,40 /  / TOTAL COSTS:,110 /  / Source: bills", [70, 40]),
        ("Item,Cost / Total,110 / Gas,70 / Power,40", [70, 40]),
        ("Land,People / World,8123 / Asia,4711 / Africa,1460 / Rest,1952", [4711, 1460, 1952]),
        ("Item,Share / A,33.3 / B,33.3 / C,33.3 / Total,100.0", [33.3] * 3),
        ("Item,Price,Cost / Gas,2,70 / Power,5,40 / Total,3.5,110", [70, 40]),
        ("Id,Item,Cost / 1,Gas,70 / 2,Power,40 / Total,,110", [70, 40]),
        ("Day,Cost / 2024-01-05,70 / 2024-01-06,40 / Total,110", [70, 40]),
        ("Item,Kind,Cost / Gas,a,70 / Power,b,40 / Total,,999", [70, 40]),
        ("Item,Cost / Gas,70 / Power,40 / Total,110 / Average,55", [70, 40]),
        ("Item,Cost / Gas,70 / Power,40 / Subtotal,110 / Tax,22 / Total,132", [70, 40, 22]),
        ("Place,Sold / Pau,12 / Nice,30 / France,42 / Ulm,7 / Bonn,9 / Germany,16 / Europe,58", [12, 30, 7, 9]),
        ("Place,Sold / France,42 / Pau,12 / Nice,30 / Germany,163 / Ulm,71 / Bonn,92", [12, 30, 71, 92]),
        ("Land,Town,Sold / F,Pau,12 / F Total,,12 / D,Ulm,7 / D,Bonn,9 / D Total,,16 / Grand Total,,28", [12, 7, 9]),
        ("Land,Town,Sold / F,Pau,12 / F,Nice,30 / F,,42 / D,Ulm,7 / D,,7 / ,,49", [12, 30, 7]),
        ("Month,Sold / Jan,10 / Feb,20 / Mar,30 / Q1,60 / Apr,5 / May,40 / Q2,45", [10, 20, 30, 5, 40]),
        ("Item,Cost / Gas,70 / Power,40 / All bills,110", [70, 40]),
        ("Item,Cost / Gas,70 / Refund,-70 / Total,0", [70, -70]),
        ("Item,Cost / Gas,70 / Total,70", [70]),
        ("Item,Cost / Total,17 / A,3 / B,4 / Sum one,7 / C,2 / D,8 / Sum two,10", [3, 4, 2, 8]),
        ("Day,Cost / 2024-01-05,70 / 2024-01-06,40 / Hepsi,110", [70, 40]),
        ("Item,Kind,Cost / Gas,a,70 / Power,b,40 / Hepsi,Hepsi,110", [70, 40]),
        ("Item,Cost / Gas,70 / Subtotal,70 / Ink,4 / Pad,9 / Subtotal,13", [70, 4, 9]),
        ("Item,Cost / Gas,70 / Power,0 / Water,0 / Total,70", [70, 0, 0]),
        ("Land,Town,Price,Sold / F,Pau,2,121 / F,Nice,5,302 / F,,3.5,423", [121, 302]),
        ("Year,Town,Sold / 2023,Pau,12 / 2023,Ulm,30 / 2023,,42 / 2024,Pau,7 / 2024,Ulm,9 / 2024,,16", [12, 30, 7, 9]),
        ("Item,Cost / Gas,70 / Power,40 / Total,110 / Ortalama,55 / Adet,2 / En az,40 / En çok,70", [70, 40]),
        ("Item,Cost / Gas,70 / Power,40 / Subtotal,110 / Postage,40", [70, 40, 40]),
        ("Id,Item,Cost / 1,Gas,70 / 2,Power,40 / ,Hepsi,110", [70, 40]),
        ("Item,Cost / A,12 / B,30 / C,42 / D,47 / Hepsi,131", [12, 30, 42, 47]),
        ("Item,Cost / A,12 / B,30 / C,42 / D,7 / Subtotal,91 / E,5 / F,8 / Subtotal,13", [12, 30, 42, 7, 5, 8]),
        ("Item,Cost / Fee,5 / Gas,70 / Power,40 / Total energy,110 / Rent,300", [5, 70, 40, 300]),
    ],
)
def test_no_total_is_counted_twice(load, text, amounts):
    loaded = load(content=lines(text))
    assert [row[-1] for row in loaded.rows()] == amounts and "set aside as a total" in loaded.said


@pytest.mark.parametrize(
    "names",
    [
        ("Total", "Total costs", "All bills", "Average", "Source: the town"),
        ("Gesamtergebnis", "Gesamtkosten", "Alle Posten", "Mittelwert", "Quelle: die Stadt"),
        ("Total general", "Suma de gastos", "Todas las partidas", "Promedio", "Fuente: la ciudad"),
        ("合 计", "费用合计", "全部项目", "平均值", "资料来源：市政府"),
    ],
)
def test_a_total_an_average_and_a_note_are_set_aside_in_any_of_these_languages(load, names):
    *totals, mean, note = names
    for closing in (*(f"{total},110" for total in totals), f"{mean},55", note, f"{note}, 2024, p. 3"):
        loaded = load(content=lines(f"a,b / x,70 / y,40 / {closing}"))
        assert loaded.rows() == [("x", 70), ("y", 40)] and "set aside" in loaded.said


def test_subtotals_are_found_throughout_a_long_file(load):
    groups = [[n * 7 % 90 + 1 for n in range(size)] for size in (2500, 3, 4100)]
    blocks = ["".join(f"g,x,{n}\n" for n in group) + f"g Total,,{sum(group)}\n" for group in groups]
    total = sum(map(sum, groups))
    loaded = load(content=f"Group,Item,Sold\n{''.join(blocks)}All,,{total}\n")
    assert [row[2] for row in loaded.rows()] == [n for group in groups for n in group]


def test_the_lines_of_a_statement_can_still_be_looked_up(load):
    text = "Line,Amount / Sales,915 / Costs,-402 / Gross profit,513 / Rent,-120 / Tax,-76 / Net profit,317"
    assert load(content=lines(text)).rows("t_totals") == [("Gross profit", 513), ("Net profit", 317)]


@pytest.mark.parametrize(
    "text",
    [
        "Firm,Sales / Eni,94 / Repsol,63 / Total,237",
        "Box,Kg / A,70 / B,40 / C,110",
        "Item,Kind,Cost / Gas,a,70 / Power,b,40 / Total costs,,140",
    ],
)
def test_a_row_that_may_be_a_total_is_kept_and_named(load, text):
    loaded = load(content=lines(text))
    assert len(loaded.rows()) == 3 and "may be a total: line 4" in loaded.said


@pytest.mark.parametrize(
    ("above", "below", "said"),
    [
        ("Staff list\nPrinted on Monday\n\n", "", "a title: line 1 (Staff list)"),
        ("Report:,Staff\nYear:,2024\nPages:,1\n\n", "", "a title"),
        ("Staff list,,Draft\n", "", "a title"),
        ("", "Source: payroll,,\n", "a note: line 5 (Source: payroll)"),
        ("", "\nConfidential\n* Ages in May\n", "a note"),
        ("", "\nNote: ages are rounded, as always, to years, sorry\n", "a note"),
        ("", "\nPrinted:,2024-05-06\n", "a note"),
        ("", ",,all ages in years\n", "a note"),
        ("", "Name,Town,Age\n", "a repeated heading"),
        ("制表：,张三\n年份：,2024\n页数：,1\n\n", "", "a title"),
        ("", "以上数据均未经审计，仅供内部参考。\n", "a note"),
        ("", "Ages as of May.\n", "a note"),
        ("", "Source - payroll\n", "a note"),
        ("", "Quelle: Amt, Bonn, Akte Nord\n", "a note"),
        ("```csv\n", "```\n", "a note"),
    ],
)
def test_titles_and_notes_are_set_aside_and_named(load, above, below, said):
    loaded = load(content=above + PEOPLE + below)
    assert (loaded.names, loaded.columns(), loaded.rows()) == (["t"], ["Name", "Town", "Age"], RECORDS)
    assert said in loaded.said


@pytest.mark.parametrize(
    "text",
    [
        "Report:,Staff / Year:,2024 /  / Name,Town,Job / Ida,Bonn,cook / Omar,Graz,vet",
        "Report:,Staff / Year:,2024 /  / Name,Age / Ida,31 / Omar,47",
        "Staff / Name,Town / Ida, / Omar, / Lin, / Bo, / Al,",
        "Name:,Age / Ida,31 / Omar,47",
    ],
)
def test_the_heading_is_found_below_titles_that_are_about_as_wide(load, text):
    loaded = load(content=lines(text))
    assert (loaded.names, loaded.columns()[0], loaded.rows()[0][0]) == (["t"], "Name", "Ida")


def test_a_note_may_run_past_the_last_column_and_a_record_may_not(load):
    with pytest.raises(DocumentError, match="line 3: 3 fields under 2 headings"):
        load(content=lines("Item,Cost / Gas,70 / Notes: lined, A4,3 / Power,40"))


def test_a_note_below_a_single_column_of_numbers_is_no_record(load):
    assert load(content=lines("Cost / 70 / 45 /  / Estimated")).rows() == [(70,), (45,)]


def test_notes_beside_a_table_make_no_rows(load):
    loaded = load(
        content=lines("Name,Town,Age,, / Ida,Bonn,31,,Check this / Omar,Graz,47 / Lin,Lyon,29 / ,,,,And this")
    )
    assert loaded.rows() == RECORDS and "beside the table: line 2 (Check this)" in loaded.said


@pytest.mark.parametrize(
    "text",
    [
        PEOPLE + "\nPet,Legs\nHen,2\nCat,4\n",
        PEOPLE + "\n\nOur animals\nPet,Legs\nHen,2\nCat,4\n",
        lines("Name,Town,Age,,Pet,Legs / Ida,Bonn,31,,Hen,2 / Omar,Graz,47,,Cat,4 / Lin,Lyon,29,,,"),
        lines("Name,Town,Age,,, / Ida,Bonn,31,,Pet,Legs / Omar,Graz,47,,Hen,2 / Lin,Lyon,29,,Cat,4"),
    ],
)
def test_several_tables_on_a_sheet_are_told_apart(load, text):
    loaded = load(content=text)
    assert (loaded.rows("t"), loaded.rows("t_2")) == (RECORDS, [("Hen", 2), ("Cat", 4)])
    assert loaded.columns("t_2") == ["Pet", "Legs"] and "is t_2" in loaded.said


@pytest.mark.parametrize(
    "second",
    [
        "Team,2022,2023 / Red,4,9 / Blue,7,1",
        "Pet,Sound / Hen,cluck / Cat,mew",
        "Name,,Pet / Ida,,hen / Lin,,cat",
        "Pet,Sound,Home,Food / Hen,cluck,,corn / Cat,mew,barn,fish",
    ],
)
def test_a_second_table_with_no_words_over_numbers_is_told_by_its_shape(load, second):
    loaded = load(content=lines(f"Name,Age / Ida,31 / Omar,47 /  / {second}"))
    assert loaded.rows("t") == [("Ida", 31), ("Omar", 47)] and len(loaded.rows("t_2")) == 2


def test_tables_of_words_are_told_apart_by_a_wide_gap_and_a_narrow_one_is_named(load):
    first, second = "Name,Town\nIda,Bonn\nOmar,Graz\n", "Pet,Sound\nHen,cluck\nCat,mew\n"
    assert load(content=f"{first}\n\n{second}").rows("t_2") == [("Hen", "cluck"), ("Cat", "mew")]
    assert "another table: line 5 (Pet | Sound)" in load(content=f"{first}\n{second}").said


def test_a_heading_repeated_to_the_right_is_another_table(load):
    assert load(content=lines("Pet,Legs,,Pet,Legs / Hen,2,,Cat,4 / Fly,6,,Eel,0")).rows("t_2") == [
        ("Cat", 4),
        ("Eel", 0),
    ]


def test_a_narrow_table_above_a_wide_one_is_no_title(load):
    loaded = load(content="Pet,Legs\nHen,2\nCat,4\n\n" + PEOPLE)
    assert (loaded.rows("t"), loaded.rows("t_2")) == ([("Hen", 2), ("Cat", 4)], RECORDS)


def test_an_empty_column_within_a_table_is_only_a_spacer(load):
    assert load(content=lines("Name,Town,,Age / Ida,Bonn,,31 / Omar,Graz,,47 / Lin,Lyon,,29")).rows() == RECORDS


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Shop,2021,,2022, / ,H1,H2,H1,H2", "Shop 2021_H1 2021_H2 2022_H1 2022_H2"),
        (",Plan,,Actual, / Shop,In,Out,In,Out", "Shop Plan_In Plan_Out Actual_In Actual_Out"),
        ("Shop,In,In,Out,Out / Shop,2021,2022,2021,2022", "Shop In_2021 In_2022 Out_2021 Out_2022"),
        ("Sales / Shop,Staff,Sold,,Rent / ,,Web,Till,", "Shop Staff Sold_Web Sold_Till Rent"),
        ("Site,Site,Site,Sold,Sold / Shop,A,B,C,D", "Site_Shop Site_A Site_B Sold_C Sold_D"),
        ("Shop,A,B,C,D / ,kg,-,m,$", "Shop A B C D"),
        ("Shop,A,B,C,D / ----,-,-,-,-", "Shop A B C D"),
        (",Plan,,Actual, / Shop,A,B,C,D", "Shop Plan_A Plan_B Actual_C Actual_D"),
        ("दुकान,कीमत (₹),ราคาสินค้า,✔️ Done,%", "दुकान कीमत ราคาสินค้า Done percent"),
    ],
)
def test_two_heading_rows_name_the_columns_together(load, heading, names):
    loaded = load(content=lines(f"{heading} / East,4,9,2,6 / West,7,1,5,3"))
    assert loaded.columns() == names.split() and loaded.rows() == [("East", 4, 9, 2, 6), ("West", 7, 1, 5, 3)]


def test_a_file_with_no_heading_keeps_its_first_record(load):
    loaded = load(content=PEOPLE.partition("\n")[2])
    assert loaded.rows() == RECORDS and "looks like a record" in loaded.said


@pytest.mark.parametrize(
    "text",
    [
        "Pet,Legs / Birds,Birds / Hen,2 / Mammals,Mammals / Cat,4 / Dog,4",
        "Pet,Legs / Birds, / Hen,2 /  / Mammals, / Cat,4 / Dog,4",
        "Birds / Pet,Legs / Hen,2 /  / Mammals / Pet,Legs / Cat,4 / Dog,4",
        ",Pet,Legs / ,Birds, / ,Hen,2 /  / ,Mammals, / ,Cat,4 / ,Dog,4",
        "Birds,Legs / Hen,2 / Mammals,Legs / Cat,4 / Dog,4",
    ],
)
def test_headings_among_the_rows_become_a_column(load, text):
    assert load(content=lines(text)).rows() == [("Hen", 2, "Birds"), ("Cat", 4, "Mammals"), ("Dog", 4, "Mammals")]


@pytest.mark.parametrize("last", ["M6", '"M6"', '"3 inch'])
def test_a_stray_quote_swallows_no_row_and_is_named(load, last):
    loaded = load(content=lines(f'Part,Size,Count / Rod,"9 inch,5 / Nut,M8,7 / Cap,{last},1'))
    assert [row[2] for row in loaded.rows()] == [5, 7, 1] and loaded.rows()[0][1] == '"9 inch'
    assert "stray quote on line 2" in loaded.said


def test_a_value_of_several_lines_is_one_value(load):
    loaded = load(content='Name,Address\nIda,"1 High St,\nBonn"\nOmar,"The ""Mill"""\n')
    assert loaded.rows() == [("Ida", "1 High St,\nBonn"), ("Omar", 'The "Mill"')] and not loaded.warnings


@pytest.mark.parametrize("line", [999, 1000, 1001])
def test_a_value_of_two_lines_and_a_stray_quote_are_read_deep_in_a_file(load, line):
    rows = ["name,note", *(f"n{number},plain" for number in range(2, 1500))]
    rows[line - 1], rows[1200] = 'two,"first\nsecond"', 'stray,"open'
    loaded = load(content="\n".join(rows))
    assert len(loaded.rows()) == 1498 and ("two", "first\nsecond") in loaded.rows()
    assert "stray quote on line 1202" in loaded.said
