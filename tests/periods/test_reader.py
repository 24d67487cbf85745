import pytest

from agentcli.periods import Period, agree, asked_periods, read_period

NEWEST = Period(2022, 9, 30, 3)


def placed(text, year_end=12):
    return [str(period.placed(year_end, NEWEST)) for period in asked_periods(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Q3 2022",
        "3Q22",
        "2022 Q3",
        "Q3'22",
        "the third quarter",
        "third quarter of fiscal 2022",
        "the September 2022 quarter",
    ],
)
def test_a_quarter_is_read_however_it_is_spelled(text):
    assert placed(f"revenue in {text}?") == ["three months ended September 2022"]


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("sept 2022", ["September 2022"]),
        ("on 2022-09-30", ["September 30, 2022"]),
        ("first nine months", ["nine months ended September 2022"]),
        ("H1 2022", ["six months ended June 2022"]),
        ("FY2021", ["year ended December 2021"]),
        ("FY99", ["year ended December 1999"]),
        ("latest", ["September 30, 2022"]),
        ("the previous quarter", ["three months ended June 2022"]),
        ("March, June and September 2021", ["March 2021", "June 2021", "September 2021"]),
        ("Q4 2021–Q2 2022", [f"three months ended {end}" for end in ("December 2021", "March 2022", "June 2022")]),
        ("Q1 through Q3", [f"three months ended {end} 2022" for end in ("March", "June", "September")]),
        ("H1–H2 2021", ["six months ended June 2021", "six months ended December 2021"]),
        ("2019–2021", ["2019", "2020", "2021"]),
        ("the first two quarters of 2022", ["three months ended March 2022", "three months ended June 2022"]),
        ("2011-11", ["November 2011"]),
        ("2011-12", ["2011"]),
        ("it may cost $2020 or 1999.5", []),
    ],
)
def test_other_periods_are_read(text, periods):
    assert placed(text) == periods


def test_a_fiscal_year_need_not_be_the_calendar_year():
    assert placed("Q1 2023", year_end=9) == ["three months ended December 2022"]
    assert placed("calendar Q1 2023", year_end=9) == ["three months ended March 2023"]


@pytest.mark.parametrize(
    ("asked", "stated", "same"),
    [
        ("Q1 2023", "13 Weeks Ended April 1, 2023", True),
        ("Q3 2022", "As of September 30, 2022", True),
        ("Q3 2022", "Nine Months Ended September 30, 2022", False),
        ("June 2022", "Three Months Ended September 30, 2022", False),
        ("Q3 2024", "Q1-Q3 2024", False),
        ("9M 2024", "Q1-Q3 2024", True),
        ("Q3 2024", "Jan–Sep 2024", False),
        ("Q3 2024", "Jul–Sep 2024", True),
        ("Q2 2024", "1 January to 30 June 2024", False),
        ("H1 2024", "1 January to 30 June 2024", True),
        ("Q1 2023", "January 1 – April 1, 2023", True),
        ("3 January", "2023-01-04", False),
        ("3 January", "2023-01-03", True),
    ],
)
def test_periods_agree_only_when_nothing_conflicts(asked, stated, same):
    assert agree(read_period(asked), read_period(stated)) == same
