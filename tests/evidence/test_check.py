import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentcli.evidence.check import check
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Cell, Evidence
from agentcli.periods import read_period

Q2, Q3 = "Three Months Ended June 30, 2022", "Three Months Ended September 30, 2022"
ROWS = {
    "Revenue": ("$7,120", "$7,865"),
    "Cost of revenue": ("4,010", "4,395"),
    "Marketing": ("1,218", "1,153"),
    "Other income": ("14", "(23)"),
    "Net income (loss)": ("310", "(1,206)"),
}
CELLS = tuple(
    Cell(row, column, value, "million", period=read_period(column))
    for row, values in ROWS.items()
    for column, value in zip((Q2, Q3), values, strict=True)
)
TABLE = Evidence("passage", "r.pdf", "\n".join("\t".join((row, *v)) for row, v in ROWS.items()), 2, cells=CELLS, id=1)
NOTES = Evidence(
    "passage",
    "r.pdf",
    "We had 410 shops and 455 shops in 2021 and 2022, respectively. The margin was 12.5%. Freight costs decreased 6%. "
    "The Bergen depot ships 640 crates a day. The Turin depot ships 820 crates a day. Storage costs 35 euros a month. "
    "Either party may end the lease on thirty (30) days' notice. The lease was signed by Ingrid Solheim on 9 May 2019. "
    "Permit KX-4471 covers the site. Visitors must wear helmets at all times.",
    3,
    section="Operations › Depots",
    id=2,
)
OTHER = Evidence("passage", "r.pdf", "The canteen serves soup on weekdays.", 9, id=3)
EVIDENCE = [TABLE, NOTES, OTHER]


def verdict(answer, question="How did it go?", *more):
    return check(answer, question, [Evidence("user", "you", question), *EVIDENCE, *more])


def calculation(expression, value):
    return Evidence("calculation", "calculator", f"{expression} = {value}", inputs=expression, id=4)


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue was $7,865 million.", "Sales were $7.9 billion [1].", "Revenue: $7.865bn",
        "Revenue was $7,865,000,000.",
        "Revenue was 7,865 (in millions).", "There was a net loss of $1.2 billion.", "Net income was -$1,206 million.",
        "The margin was 12.5 percent.", "There were 455 shops in 2022.", "There were more than 450 shops in 2022.",
        "Freight costs fell by 6%.", "Turin ships 820 crates per day.", "Storage is €35 a month.",
        "The lease takes 30 days' notice.", "The lease takes thirty days' notice.",
        "1. See page 12 of the 10-Q (Item 1A).\n2. Revenue was $7,865 million.",
        "| $ millions | Q2 2022 | Q3 2022 |\n|---|---|---|\n| Marketing | 1,218 | 1,153 |",
        "In Q3 2022, revenue was $7,865 million, up from $7,120 million.",
    ],
)  # fmt: skip
def test_a_right_figure_is_sourced(answer):
    assert {figure.status for figure in verdict(answer).figures} == {"sourced"}


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("Revenue was $7,866 million.", "no source states it"),
        ("Revenue was $7,865.", "the source gives $7,865 million"),
        ("Revenue was $7,865 billion.", "the source gives $7,865 million"),
        ("Revenue was €7,865 million.", "in $"),
        ("Storage costs $35 a month.", "in €"),
        ("Storage costs €35 a week.", "per month"),
        ("The lease takes 30 months' notice.", "the day, not the month"),
        ("Revenue was $7,865 million in Q2 2022.", "September 30, 2022, not Q2 2022"),
        ("There were 410 shops in 2022.", "2021, not 2022"),
        ("Revenue was $4,395 million in Q3 2022 [1].", "for Cost of revenue, not Revenue"),
        ("| Row | Q3 2022 |\n|---|---|\n| Marketing | $4,395 million |", "$4,395 million"),
        ("The Bergen depot ships 820 crates a day [2].", "something else"),
        ("Legal fees were $1,153 million [1].", "not for what the answer says"),
        ("The company made a profit of $1,206 million in Q3 2022.", "as a loss"),
        ("Net loss was $310 million in Q2 2022.", "as a gain"),
        ("Other income was $23 million in Q3 2022.", "as a loss"),
        ("Revenue was -$7,865 million.", "as positive"),
        ("Freight costs rose 6%.", "shows a fall"),
        ("Revenue fell from $7,120 million to $7,865 million.", "shows a rise"),
        ("Revenue fell from $7,865 million to $7,120 million.", "shows a rise"),
        ("Marketing rose by $65 million in Q3 2022.", "shows a fall"),
        ("The company has 2,022 shops.", "no source states it"),
    ],
)
def test_a_wrong_figure_is_marked_with_the_reason(answer, problem):
    assert problem in " ".join(verdict(answer).problems)


REPORT = Evidence(
    "passage",
    "q3.pdf",
    "Subscriptions brought in $60.3 million. Repairs brought in $4.1 million a year earlier. "
    "In the first quarter we opened a school. Tuition brought in $2.7 million.",
    covers=read_period(Q3),
    id=4,
)


@pytest.mark.parametrize("when", ["Q4", "the first quarter", "Q3 2021", "2023", "the quarter ended June 30, 2022"])
def test_a_reports_undated_sentence_does_not_support_another_period(when):
    (figure,) = verdict(f"Subscriptions brought in $60.3 million in {when}.", "How did it go?", REPORT).figures
    assert figure.status == "unsupported"
    assert "reports on the three months ended September 30, 2022" in figure.note


@pytest.mark.parametrize(
    "answer",
    [
        "Subscriptions brought in $60.3 million in Q3.",
        "Subscriptions brought in $60.3 million in the third quarter of 2022.",
        "Repairs brought in $4.1 million in Q3 2021.",
        "Tuition brought in $2.7 million in Q1.",
    ],
)
def test_a_reports_undated_sentence_supports_its_own_period_and_those_it_points_to(answer):
    assert [figure.status for figure in verdict(answer, "How did it go?", REPORT).figures] == ["sourced"]


def test_a_bare_figure_is_held_to_the_questions_period_and_row():
    assert verdict("$7,865 million [1]", "What was revenue in Q2 2022?").problems
    assert verdict("1,153 [1]", "What was revenue in Q3 2022?").problems
    assert verdict("7,120 [1]", "What was revenue in Q2 2022?").sources[0].quote == f"Revenue, {Q2}: $7,120 million"


def test_a_number_alone_is_no_match():
    assert verdict("455", "What was the fine?").problems and not verdict("455", "How many shops in 2022?").problems


@pytest.mark.parametrize(
    ("answer", "working"),
    [
        ("Revenue grew by $745 million in Q3 2022.", "$7,865 million − $7,120 million = $745 million"),
        ("Revenue rose 10.5% to $7,865 million.", "($7,865 million − $7,120 million) / $7,120 million"),
        ("Revenue averaged $7,492.5 million.", "($7,120 million + $7,865 million) / 2"),
        ("Marketing of $1,153 million was 14.7% of revenue of $7,865 million.", "1,153 million / $7,865 million"),
        ("That leaves $2,317 million (7,865 - 4,395 - 1,153) [1].", "7,865 - 4,395 - 1,153 = 2317"),
        ("Revenue growth: (7,865 − 7,120) / 7,120 × 100 = 10.5%", "(7,865 − 7,120) / 7,120 × 100"),
        ("Gross profit was $3,470M (revenue of $7,865M less cost of revenue of $4,395M).", "− 4,395 million = $3,470"),
        ("The lease takes 720 hours' notice.", "days = 720 hours"),
    ],
)
def test_a_derived_figure_is_worked_out_again(answer, working):
    result = verdict(answer)
    (computed,) = [figure for figure in result.figures if figure.status == "computed"]
    assert working in computed.note and not result.problems


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("Revenue grew by (7,865 - 7,120) / 7,120 = 11.5%", "its working gives"),
        ("Revenue grew by $865 million (7,865 - 7,000).", "7,000: no source states it"),
        ("Revenue was $7,865 million and marketing $1,153 million. Trips were 4,509 million.", "4,509 million"),
    ],
)
def test_a_formula_is_never_searched_for_and_a_wrong_working_is_marked(answer, problem):
    assert problem in " ".join(verdict(answer).problems)


def test_an_assumption_is_allowed_and_shown():
    result = verdict("In a 31-day month, Bergen ships 19,840 crates [4].", "A month?", calculation("640 * 31", 19840))
    assert [(f.status, f.note) for f in result.figures] == [
        ("assumed", "no source gives it"),
        ("computed", "640 * 31 = 19840, assuming 31"),
    ]
    assert [source.marks for source in result.sources] == [("640",)]


def test_an_invented_operand_is_no_assumption():
    assert verdict("1,390 crates [4]", "Both depots?", calculation("640 + 750", 1390)).problems


def test_a_calculation_on_another_row_is_marked():
    assert verdict("Revenue rose by $385 million [4].", "Revenue?", calculation("4395 - 4010", 385)).problems


def test_the_questions_figure_does_not_confirm_itself():
    question = "Was revenue $9,100 million in Q3 2022?"
    assert verdict("Yes, revenue was $9,100 million.", question).problems
    assert not verdict("No: revenue was $7,865 million, not $9,100 million.", question).problems


def test_a_threshold_from_the_question_is_compared_with_the_source():
    for threshold, holds in (("$7,000 million", True), ("$9,000 million", False)):
        result = verdict(f"Yes, Q3 2022 revenue was above {threshold}.", f"Was revenue above {threshold} in Q3 2022?")
        assert bool(result.problems) != holds


def test_what_the_user_states_counts_as_given():
    (figure,) = check("So 640 it is.", "", [Evidence("user", "you", "I have 640")]).figures
    assert (figure.status, figure.note) == ("sourced", "given by you")


def test_a_documents_decimal_mark_is_followed():
    report = Evidence("passage", "b.pdf", "Der Umsatz betrug 505.106 Euro.", 1, id=1, decimal=",")
    assert not check("Revenue was €505,106 [1].", "What was revenue?", [report]).problems
    assert not check("Der Umsatz betrug 505.106 Euro [1].", "Wie hoch ist der Umsatz?", [report]).problems
    assert check("Revenue was €505.11 [1].", "What was revenue?", [report]).problems


@pytest.mark.parametrize(
    ("answer", "untraced"),
    [
        ("The lease was signed by Ingrid Solheim on May 9, 2019 [2].", []),
        ("The lease was signed by Oskar Lund [2].", ["Oskar Lund"]),
        ("Oskar signed it.", ["Oskar"]),
        ("The depots are in Bergen, Turin and Porto.", ["Porto"]),
        ("The lease was signed on 19 May 2019.", ["19 May 2019"]),
        ("The site has permit KX-4471.", []),
        ("The site has permit KX-4417.", ["KX-4417"]),
        ('It says "visitors must wear helmets … at all times".', []),
        ('It says "visitors should wear helmets".', ['"visitors should wear helmets"']),
        ("## Key Points\n\n- **Safety Rule:** Helmets are required at the Bergen depot.", []),
    ],
)
def test_names_identifiers_dates_and_quotations_are_claims(answer, untraced):
    claims = verdict(answer, "Who signed?").claims
    assert [problem.text for claim in claims for problem in claim.problems] == untraced


def test_each_claim_has_its_own_sources_and_the_rest_is_only_read():
    result = verdict("Revenue was $7,865 million [1]. Visitors must wear helmets [2][3]. Wear sunscreen.")
    assert [(claim.status, [result.sources[n].page for n in claim.sources]) for claim in result.claims] == [
        ("sourced", [2]),
        ("sourced", [3]),
        ("unchecked", []),
    ]
    assert result.sources[1].section == "Operations › Depots" and [source.page for source in result.read] == [9]


def test_a_wrong_citation_is_not_shown_as_the_source():
    assert [source.page for source in verdict("Turin ships 820 crates a day [3].").sources] == [3]


@pytest.mark.parametrize(
    ("answer", "plain"),
    [
        ("It rose [1], [2]. It fell.[3] Fine [1, 2]【1†r.pdf】 (Source [2]).", "It rose. It fell. Fine."),
        ("It was $7,865 million[1].", "It was $7,865 million."),
        ("Use sys.argv[1], m[1][2] and `x [1]` [2].", "Use sys.argv[1], m[1][2] and `x [1]`."),
        ("It returns [1, 2] on the interval [0, 1]; see [2].", None),
        ("[1, 2, 3]", None),
        ("A [link](http://a.example) and [1](b).", None),
    ],
)
def test_only_citation_marks_are_taken_out(answer, plain):
    assert verdict(answer).text == (plain or answer)


@pytest.mark.parametrize("item", ["Revenue was ${n},120 million. ", "{n}, ", "{n} + ", "- Depot{n}: {n}% up\n"])
def test_time_grows_linearly_with_the_answer(item):
    def seconds(count):
        answer, start = "".join(item.format(n=n) for n in range(count, 2 * count)), time.process_time()
        assert verdict(answer).problems
        return time.process_time() - start

    assert seconds(1000) < 25 * max(seconds(100), 0.05)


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
    result = verdict(text, text, Evidence("passage", "x.md", text, id=5), calculation(text, text))
    assert all(result.text[figure.start :].startswith(figure.text) for figure in result.figures)
