"""What code shows with no judge."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentcli.checking.check import check
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Cell, Evidence
from tests.support.evidence import Q2, calculation, checked, problems


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue was $7,865 million.", "Sales were $7.9 billion [1].", "Revenue: $7.865bn",
        "Revenue was $7,865,000,000.", "Revenue was 7,865 (in millions).", "Net income was -$1,206 million.",
        "The margin was 12.5 percent.", "There were 455 shops in 2022.", "Freight costs fell by 6%.",
        "Storage is €35 a month.", "The lease takes 30 days' notice.", "The budget for 2021-22 is $3.1 million.",
        "1. See page 12 of the 10-Q (Item 1A).\n2. Revenue was $7,865 million.",
        "| $ millions | Q2 2022 | Q3 2022 |\n|---|---|---|\n| Marketing | 1,218 | 1,153 |",
        "In Q3 2022, revenue was $7,865 million, up from $7,120 million.",
        "Der Umsatz betrug 7,865 Millionen Dollar.", "收入为78.65亿美元。", "Выручка составила 7865 млн долларов.",
    ],
)  # fmt: skip
def test_a_figure_is_found_at_its_value(answer):
    result = checked(answer)
    assert {figure.status for figure in result.figures} == {"sourced"} and not result.problems


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("Revenue was $7,966 million.", "no source states it"),
        ("Revenue was $7,865.", "the source gives $7,865 million"),
        ("Revenue was $7,865 billion.", "the source gives $7,865 million"),
        ("收入为7,865万美元。", "the source gives $7,865 million"),
        ("Revenue was €7,865 million.", "in $"),
        ("Storage costs $35 a month.", "in €"),
        ("Revenue was $7,865 million in Q2 2022.", "September 30, 2022, not Q2 2022"),
        ("| Row | Q2 2022 | Q3 2022 |\n|---|---|---|\n| Revenue | $7,865M | $7,120M |", "not Q3 2022"),
        ("Revenue was -$7,865 million.", "as positive"),
        ("The company has 2,022 shops.", "no source states it"),
        ("The lease was signed on 19 May 2019.", "19 May 2019: no source has this date"),
        ("The depot opened in 2011.", "2011: no source has this year"),
        ('It says "visitors should wear helmets".', "no source has these words"),
        ("Revenue grew by (7,865 - 7,120) / 7,120 = 11.5%", "its working gives"),
        ("Revenue grew by $865 million (7,865 - 7,000).", "7,000: "),
    ],
)
def test_what_is_not_found_is_doubted_with_the_reason(answer, problem):
    assert problem in problems(checked(answer))


@pytest.mark.parametrize(
    "answer", ['It says "visitors must wear helmets … at all times".', "It was signed on May 9, 2019 [2]."]
)
def test_a_quotation_or_date_that_stands_in_the_source_is_not_doubted(answer):
    result = checked(answer)
    assert not result.problems and result.sources[0].page == 3


def test_a_bare_figure_is_held_to_the_questions_period():
    assert checked("$7,865 million [1]", "What was revenue in Q2 2022?").problems
    assert checked("7,120 [1]", "What was revenue in Q2 2022?").sources[0].quote == f"Revenue, {Q2}: $7,120 million"


@pytest.mark.parametrize(
    ("answer", "working"),
    [
        ("Revenue grew by $745 million in Q3 2022.", "$7,865 million − $7,120 million = $745 million"),
        ("Revenue rose 10.5% to $7,865 million.", "($7,865 million − $7,120 million) / $7,120 million"),
        ("Revenue averaged $7,492.5 million.", "($7,120 million + $7,865 million) / 2"),
        ("Marketing of $1,153 million was 14.7% of revenue of $7,865 million.", "1,153 million / $7,865 million"),
        ("That leaves $2,317 million (7,865 - 4,395 - 1,153) [1].", "7,865 - 4,395 - 1,153 = 2,317"),
        ("Revenue growth: (7,865 − 7,120) / 7,120 × 100 = 10.5%", "(7,865 − 7,120) / 7,120 × 100"),
        ("Gross profit was $3,470M (revenue of $7,865M less cost of revenue of $4,395M).", "− 4,395 million = $3,470"),
        ("$7,865 million − $7,120 million = $745 million", "$7,865 million − $7,120 million = $745 million"),
    ],
)
def test_a_derived_figure_is_worked_out_again(answer, working):
    result = checked(answer)
    (computed,) = [figure for figure in result.figures if figure.status == "computed"]
    assert working in computed.note and not result.problems


def test_numbers_that_stand_together_in_a_longer_sum_are_not_taken_for_all_of_it():
    assert "its working gives" not in problems(checked("Bergen's 640 + Turin's 820 - 35 = 1,425"))


def test_an_assumption_is_allowed_and_shown():
    result = checked("Bergen ships 19,840 crates [4].", "In a month?", calculation("640 * 31", 19840))
    assert [(figure.status, figure.note) for figure in result.figures] == [
        ("computed", "640 * 31 = 19840, assuming 31")
    ]
    assert [source.marks for source in result.sources] == [("640",)]


def test_an_invented_operand_is_no_assumption():
    result = checked("1,390 crates [4]", "Both depots?", calculation("640 + 750", 1390))
    assert "it rests on 750" in problems(result)


def test_a_number_that_was_typed_into_a_query_is_credited_to_where_it_came_from():
    query = "SELECT 640 AS daily, days FROM rota"
    cells = (Cell("", "daily", "640"), Cell("", "days", "19"))
    rows = Evidence("rows", "rota", "daily: 640, days: 19", cells=cells, inputs="640", caption=query, id=4)
    result = checked("It ships 640 crates on each of 19 days [4].", "How much?", rows)
    daily, days = ([result.sources[number].doc for number in figure.sources] for figure in result.figures)
    assert daily == ["r.pdf"] and days[0] == "rota"


def test_a_documents_decimal_mark_is_followed():
    report = [Evidence("passage", "b.pdf", "Der Umsatz betrug 505.106 Euro.", 1, id=1, decimal=",")]
    assert not check("Revenue was €505,106 [1].", "What was revenue?", report, None).problems
    assert not check("Der Umsatz betrug 505.106 Euro [1].", "Wie hoch ist der Umsatz?", report, None).problems
    assert check("Revenue was €505.11 [1].", "What was revenue?", report, None).problems


def test_a_wrong_citation_is_not_shown_as_the_source():
    assert [source.page for source in checked("Turin ships 820 crates a day [3].").sources] == [3]


@pytest.mark.parametrize(
    ("answer", "plain"),
    [
        ("It rose [1], [2]. It fell.[3] Fine [1, 2]【1†r.pdf】 (Source [2]).", "It rose. It fell. Fine."),
        ("The depots are [2]:\n- Bergen", "The depots are:\n- Bergen"),
        ("It was $7,865 million[1].", "It was $7,865 million."),
        ("Es waren 7 Mrd[1], also 12kg[2]; x2y[1] bleibt.", "Es waren 7 Mrd, also 12kg; x2y[1] bleibt."),
        ("Use sys.argv[1], m[1][2] and `x [1]` [2].", "Use sys.argv[1], m[1][2] and `x [1]`."),
        ("It returns [1, 2] on the interval [0, 1]; see [2].", None),
        ("[1, 2, 3]", None),
        ("A [link](http://a.example) and [1](b).", None),
    ],
)
def test_only_citation_marks_are_taken_out(answer, plain):
    assert checked(answer).text == (plain or answer)


@given(
    st.integers(2100, 10**12),
    st.integers(0, 3),
    st.sampled_from(["", "$", "€"]),
    st.sampled_from(["", " million", " billion"]),
)
def test_a_written_figure_reads_back(whole, places, currency, scale):
    text = f"{currency}{whole / 10**places:,.{places}f}{scale}"
    (figure,) = read_figures(f"It came to {text}, they said.")
    assert (figure.text, figure.number * 10**places, figure.currency) == (text, whole, currency)


PIECES = [
    *'0123456789$%(),.-e +/=|"[]',
    " million",
    "Q3",
    "May",
    "\n",
    " rose by ",
    "revenue",
    "7,865",
    "e999",
    " days",
]


@settings(deadline=None)
@example("rose by 0+06e999")
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_any_text_can_be_checked_against_any_text(text):
    result = checked(text, text, Evidence("passage", "x.md", text, id=5), calculation(text, text))
    assert all(result.text[figure.start :].startswith(figure.text) for figure in result.figures)
