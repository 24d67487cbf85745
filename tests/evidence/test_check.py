import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.evidence.check import check
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Cell, Evidence
from agentcli.periods import read_period


def cell(row, column, value, unit="million"):
    fact = Cell(row, column, value, unit, period=read_period(column))
    return Evidence("cell", "r.pdf", str(fact), 2, cells=(fact,))


EVIDENCE = [
    cell("Revenue", "Three Months Ended June 30, 2022", "$7,120"),
    cell("Revenue", "Three Months Ended September 30, 2022", "$7,865"),
    cell("Marketing", "Three Months Ended September 30, 2022", "$1,153"),
    cell("Net loss", "Three Months Ended September 30, 2022", "$(1,206)"),
    Evidence(
        "passage", "r.pdf", "We had 410 shops and 455 shops in 2021 and 2022, respectively. The margin was 12.5%.", 3
    ),
]


def statuses(answer, question="What were the revenue, loss and margin?"):
    return [figure.status for figure in check(answer, question, EVIDENCE).figures]


@pytest.mark.parametrize(
    "answer",
    [
        "$7,865 million", "$7.9 billion", "$7.865bn", "7,865", "$7,865,000,000", "a loss of $1.2 billion",
        "-$1,206 million", "12.5 percent", "In Q3 2022, revenue was $7,865 million.", "There were 455 shops in 2022.",
        "1. On page 12 of the 10-Q filed November 2, 2022 (Item 1A, COVID-19), it is given.\n2. $7,865 million",
    ],
)  # fmt: skip
def test_a_figure_is_traced_through_scale_rounding_and_sign(answer):
    assert statuses(answer) == ["sourced"]


@pytest.mark.parametrize(
    "answer",
    [
        "$7,866 million", "$7.8 billion", "$7,865 billion", "€7,865 million", "455%", "13.5%",
        "Revenue was $7,865 million in Q2 2022.", "In June 2022, revenue was $7.9 billion.",
        "For the nine months ended September 30, 2022, revenue was $7,865 million.",
        "Revenue was $1,153 million in Q3 2022.", "There were 410 shops in 2022.",
    ],
)  # fmt: skip
def test_a_wrong_number_period_or_row_is_caught(answer):
    assert statuses(answer) == ["unsupported"]


def test_a_bare_figure_is_held_to_the_questions_period_and_row():
    assert statuses("$7,865 million", "What was revenue in Q2 2022?") == ["unsupported"]
    assert statuses("$1,153 million", "What was revenue in Q3 2022?") == ["unsupported"]
    assert statuses("$7,120 million", "What was revenue in Q2 2022?") == ["sourced"]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("a rise of $745 million", "computed"),
        ("up 10.5%", "computed"),
        ("1.10 times", "computed"),
        ("$14,985 million in total", "computed"),
        ("up 11.5%", "unsupported"),
    ],
)
def test_arithmetic_on_the_answers_own_figures_is_redone(claim, status):
    answer = f"Revenue went from $7,120 million in Q2 2022 to $7,865 million in Q3 2022, {claim}."
    assert statuses(answer) == ["sourced", "sourced", status]


def test_a_comparison_with_another_period_raises_no_false_alarm():
    answer = "In Q3 2022, revenue was $7,865 million, up from $7,120 million, or (7,865 - 7,120) / 7,120 × 100 = 10.5%."
    assert "unsupported" not in statuses(answer)


def test_the_users_own_numbers_count():
    assert [f.status for f in check("So 640 it is.", "", [Evidence("user", "you", "I have 640")]).figures] == [
        "sourced"
    ]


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


@given(st.lists(st.sampled_from([*"0123456789$%(),.-e ", " million", "Q3", "May", "\n"])).map("".join) | st.text())
def test_any_text_can_be_checked(text):
    assert all(text[figure.start :].startswith(figure.text) for figure in check(text, text, EVIDENCE).figures)
