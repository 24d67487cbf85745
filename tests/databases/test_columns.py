"""What type a sheet's column gets."""

import pytest

from agentcli.errors import DocumentError
from tests.support.tables import delimited, xlsx


@pytest.fixture
def column(load):
    def read(cells, heading="Value", **settings):
        rows = [["Key", heading], *([f"k{number}", cell] for number, cell in enumerate(cells))]
        loaded = load(delimited("t.csv", rows), **settings)
        return [row[1] for row in loaded.rows()], loaded

    return read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *(
            (cell, 1200.5)
            for cell in ("₹1,200.50", "R$ 1,200.50", "CHF 1'200.50", "1 200.50 zł", "1200.5 kr", "R 1200.50")
        ),
        *((cell, -1200) for cell in ("$ (1,200)", "($1,200)", "-£1,200", "US$-1,200", "1,200-", "(1,200) €", "−1200")),
        *((cell, None) for cell in ("n.a.", "..", "tbc", "TBD", "-", "#N/A", "NULL", "?", ":")),
        *((cell, 120) for cell in ("$120¹", "120*", "120[a]", "1.2E+2", "120%")),
        ("$ -", 0),
    ],
)
def test_a_marker_or_currency_leaves_a_column_of_numbers(column, cell, value):
    assert column(["900", cell, "85"])[0] == [900, value, 85]


@pytest.mark.parametrize(
    "cells",
    [
        ["2.1", "2.2", "2.2b"],
        ["2.8", "2.9", "2.10"],
        ["1.2.10", "1.3.11"],
        ["41E2", "7000", "5120"],
        ["007", "120", "45"],
        ["R12", "R13", "R20"],
        ["2001", "2002–03", "2004"],
        ["1234567890123456789", "5", "9"],
        ["None", "NA", "Red"],
    ],
)
def test_identifiers_stay_as_they_are_written(column, cells):
    assert column(cells)[0] == cells


@pytest.mark.parametrize("heading", ["Visits per day", "Paid to date", "Day rate", "Date fee", "Amount"])
def test_an_amount_is_no_date_whatever_its_heading(column, heading):
    assert column(["25013", "41877"], heading)[0] == [25013, 41877]


@pytest.mark.parametrize("heading", ["Due date", "Lieferdatum", "Fecha de pago", "交货日期"])
def test_a_count_of_days_under_a_dates_heading_is_a_date_and_says_so(column, heading):
    values, loaded = column(["45376", "n/a", "45384.34375"], heading)
    assert values == ["2024-03-25", None, "2024-04-02 08:15:00"] and "count of days" in loaded.said


@pytest.mark.parametrize(
    "cell", ["9. März 2024", "09. Mrz 24", "9 de marzo de 2024", "9 mars 2024", "09-mrt-24", "9 марта 2024"]
)
def test_a_month_is_read_in_other_languages(column, cell):
    assert column([cell, "2 April 2024", "3 August 2024"])[0] == ["2024-03-09", "2024-04-02", "2024-08-03"]


def test_a_column_that_can_be_read_only_one_way_settles_the_others(load):
    loaded = load(content="Sent;Paid;Fee;Tax\n25/03/2024;01/04/2024;2,5;1.200\n")
    assert loaded.rows() == [("2024-03-25", "2024-04-01", 2.5, 1200)]


def test_a_spreadsheets_guard_for_leading_zeros_is_taken_off(column):
    assert column(['="007"', "'042"])[0] == ["007", "042"]


@pytest.mark.parametrize("cell", ["9 May 1851", "May 9th, 1851", "1851/5/9", "Fri, 09-May-1851", "1851年5月9日"])
def test_dates_are_read_in_any_spelling(column, cell):
    assert column([cell, "2020-01-31", "tbd"])[0] == ["1851-05-09", "2020-01-31", None]


def test_dates_compare_with_a_year_alone(column):
    _, loaded = column(["2013-12-31", "2014-01-01", "2015-06-30"])
    assert loaded.query("SELECT Value FROM t WHERE Value < '2014'") == [("2013-12-31",)]
    assert loaded.query("SELECT count(*) FROM t WHERE Value >= 2014") == [(2,)]
    assert loaded.database.tables["t"].columns[1].type == "date"


def test_a_word_among_numbers_is_kept_beside_them(column):
    _, loaded = column(["4", "9", "retired", "2"])
    assert loaded.query("SELECT max(Value), max(Value_text) FROM t") == [(9, "retired")]
    assert "'retired' (line 4)" in loaded.said


def test_mixed_currencies_are_named_and_kept(column):
    _, loaded = column(["$5", "€7"])
    assert loaded.rows() == [("k0", 5, "$5"), ("k1", 7, "€7")] and "mixes $ and €" in loaded.said


@pytest.mark.parametrize("cells", [["1,5", "2.25"], ["13/01/2024", "01/13/2024"]])
def test_spellings_that_contradict_each_other_are_an_error(column, cells):
    with pytest.raises(DocumentError, match=r"column Value, line 2.*Write them alike"):
        column(cells)


def test_the_last_row_of_a_long_file_counts_towards_the_type(column):
    values, _ = column([*["7"] * 4500, "0.5"])
    assert values[-1] == 0.5
    assert column([*["7"] * 4500, "007"])[0][0] == "7"


@pytest.mark.parametrize(
    ("cells", "values", "said"),
    [
        (["£1,250.00 CR", "80.50DR", "Dr 7", "n/a"], [1250, -80.5, -7, None], "marked DR as negative"),
        (["pending", "9.00 CR", "4.00 DR"], [None, 9, -4], "marked DR as negative"),
        (["410.00", "35.00 CR", "12.00"], [410, -35, 12], "marked CR as negative"),
        (["410.00", "35.00 DR", "12.00"], [410, -35, 12], "marked DR as negative"),
        (["7:30:00", "101:15:00", "-0:45:00"], [7.5, 101.25, -0.75], "in hours: 101:15:00 is 101.25"),
        (["37:30", "8:00", "-"], [37.5, 8, None], "the unit before the colon"),
        (["9:05", "14:30"], ["09:05", "14:30"], "so that its times sort"),
        (["0.4", "55%", "0.9"], [0.4, 55, 0.9], "mixes % and plain numbers"),
    ],
)
def test_a_column_settles_its_credits_durations_and_percentages_and_says_how(column, cells, values, said):
    found, loaded = column(cells)
    assert found == values and said in loaded.said


@pytest.mark.parametrize("cells", [["₹12 Cr", "₹40 Cr", "7"], ["12 Elm Dr", "4 Oak Dr"], ["09:15", "24:00"]])
def test_what_only_looks_like_a_credit_or_a_duration_stays_as_written(column, cells):
    assert column(cells)[0] == cells


def test_pounds_add_up_in_a_small_file_from_windows(load):
    rows = [["Item", "Price"], ["Rope", "£40"], ["Ice", "£12"]]
    assert load(delimited("t.csv", rows, encoding="cp1252")).rows() == [("Rope", 40), ("Ice", 12)]


@pytest.mark.parametrize("write", [delimited, xlsx])
def test_an_accent_that_was_saved_apart_from_its_letter_is_found_as_it_is_typed(load, write):
    loaded = load(write("t.xlsx" if write is xlsx else "t.csv", [["Boat", "Fee"], ["Mo\u0308we", 4], ["Tern", 5]]))
    assert loaded.rows()[0] == ("M\u00f6we", 4)
