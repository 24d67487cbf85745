"""The real encoder and reader, on claims whose meaning is plain."""

import pytest

from agentcli.checking.check import check
from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.checking.number_words import spelled_figures
from agentcli.evidence.model import Evidence
from tests.support.evidence import calculation, checked, problems


def judged(answer, question="How did it go?", *more):
    return checked(answer, question, *more, judge=EncoderJudge())


def against(source, question, answer):
    return check(f"{answer} [1]", question, [Evidence("passage", "a.md", source, id=1)], EncoderJudge())


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue was $7,865 million.",
        "There was a net loss of $1.2 billion.",
        "There were more than 450 shops in 2022.",
        "Freight costs fell by 6%.",
        "Turin ships 820 crates per day.",
        "The lease can be ended with thirty days' notice.",
        "Revenue grew by $745 million in Q3 2022.",
        "Ingrid Solheim signed the lease [2].",
        "Helmets are compulsory for visitors [2].",
        "Besucher müssen einen Helm tragen [2].",
        "## Key points\n\n- The site has permit KX-4471.",
    ],
)
def test_what_the_source_says_passes_in_other_words(answer):
    result = judged(answer)
    assert result.holds and result.claims[-1].verdict == "supported" and result.sources


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Revenue was $4,395 million in Q3 2022 [1].", "the source has “Revenue"),
        ("| Row | Q3 2022 |\n|---|---|\n| Marketing | $4,395 million |", "the source has “Marketing"),
        ("The Bergen depot ships 820 crates a day [2].", "640 crates"),
        ("Legal fees were $1,153 million [1].", "Marketing"),
        ("Freight costs rose 6%.", "decreased"),
        ("Revenue fell from $7,120 million to $7,865 million.", "shows a rise"),
        ("Marketing rose by $65 million in Q3 2022.", "shows a fall"),
        ("Revenue was $745 million in Q3 2022.", "only the difference"),
        ("Revenue was $7,865 million and marketing $1,153 million. Trips were 4,509 million.", "Trips"),
        ("Visitors need not wear helmets [2].", "must wear helmets"),
        ("The lease was signed by Oskar Lund [2].", "Ingrid Solheim"),
        ("The lease can be ended with ninety days' notice.", "ninety"),
        ("Visitors must wear helmets [2]. Parking is free of charge.", "Parking"),
    ],
)
def test_what_the_source_does_not_say_is_marked_with_the_reason(answer, reason):
    result = judged(answer)
    assert reason in problems(result) and result.claims[-1].verdict in ("contradicted", "not_stated")


@pytest.mark.parametrize(
    ("source", "question", "right", "wrong"),
    [
        (
            "Die Garantie gilt vier Jahre.", "Wie lange gilt die Garantie?",
            "Die Garantie gilt 4 Jahre.", "Die Garantie gilt sieben Jahre.",
        ),
        ("去年的销售额为4,200万元。", "What were sales?", "Sales were 42 million yuan.", "销售额为4,200亿元。"),
        ("El plazo de entrega es de sesenta días.", "¿Cuál es el plazo?", "El plazo es de 60 días.", "Cuarenta días."),
        ("The fee is $7 million, payable in 45 days.", "What is the fee?", "$7 million", "$45 million"),
        ("The balance is -320.", "What is the balance?", "-320", "320"),
        ("Ada Voss hired Ben Roe as the cook in Leeds.", "Who is the cook?", "Ben Roe", "Ada Voss"),
        ("It starts on 4 May 2022 and ends on 8 June 2030.", "When does it start?", "4 May 2022", "8 May 2022"),
    ],
)  # fmt: skip
def test_it_tells_a_right_answer_from_its_neighbour(source, question, right, wrong):
    assert against(source, question, right).holds and not against(source, question, wrong).holds


def test_a_bare_figure_must_be_that_of_the_questions_row():
    assert not judged("1,153 [1]", "What was revenue in Q3 2022?").holds
    assert judged("7,865 [1]", "What was revenue in Q3 2022?").holds


def test_the_questions_figure_does_not_confirm_itself():
    question = "Was revenue $9,100 million in Q3 2022?"
    assert not judged("Yes, revenue was $9,100 million.", question).holds
    assert judged("No: revenue was $7,865 million, not $9,100 million.", question).holds


def test_a_calculation_on_another_row_is_marked():
    assert not judged("Revenue rose by $385 million [4].", "Revenue?", calculation("4395 - 4010", 385)).holds


@pytest.mark.parametrize(
    "decline",
    [
        "I could not find that.",
        "I don't have enough information.",
        "The report is silent on pensions [2].",
        "Dazu steht dort nichts.",
        "文件中没有提到这一点。",
        "No lo sé.",
    ],
)
def test_a_decline_is_known_in_any_language(decline):
    assert judged(decline, "What pensions do employees get?").coverage == "declined"


@pytest.mark.parametrize(
    ("question", "answer", "verdict"),
    [
        ("Hello", "Hello! How can I help you today?", "no_claim"),
        ("What is 12 times 7?", "12 × 7 = 84", "supported"),
        ("What is 12 times 7?", "12 × 7 = 86", "contradicted"),
        ("Which law governs it?", "The law of Texas governs it.", "not_stated"),
        ("What is the capital of Peru?", "Lima", "not_stated"),
    ],
)
def test_with_nothing_read_only_a_greeting_or_a_sum_passes(question, answer, verdict):
    result = check(answer, question, [Evidence("user", "you", question)], EncoderJudge())
    assert {claim.verdict for claim in result.claims} == {verdict}


@pytest.mark.parametrize(
    ("text", "language", "sizes"),
    [
        ("twenty-five months, and one more", "en", [25]),
        ("two million", "en", [2_000_000]),
        ("fünfundzwanzig Tage", "de", [25]),
        ("в течение двадцати пяти дней", "ru", [25]),
        ("期限为九十日", "zh", [90]),
        ("once a week", "en", []),
    ],
)
def test_numbers_in_words_are_read_by_their_languages_rules(text, language, sizes):
    assert [figure.size for figure in spelled_figures(text, language)] == sizes


@pytest.mark.parametrize(
    "answer",
    ["The report does not give it, but it was $412 million.", "Some $88 million could not be traced [1]."],
)
def test_an_amount_needs_a_source_in_a_sentence_that_sounds_like_a_decline(answer):
    checked = judged(answer, "What pensions do employees get?")

    assert checked.coverage != "declined"
    assert checked.problems


def test_an_amount_needs_a_source_in_a_question_too():
    assert judged("Did you know that pensions cost $412 million?", "What pensions do employees get?").problems


def test_a_question_back_to_the_user_is_no_claim():
    checked = judged("Which of the offices do you mean?", "What pensions do employees get?")

    assert [claim.verdict for claim in checked.claims] == ["no_claim"]


@pytest.mark.parametrize("answer", ["The flood cost $7.9 billion.", "The company reported $1,153 million for it."])
def test_an_amount_that_another_row_has_by_chance_is_marked(answer):
    assert judged(answer, "What did the flood cost?").problems


def test_a_rough_rounding_passes_where_the_claim_names_its_row():
    assert judged("Revenue was about $7.9 billion.", "What was revenue in Q3 2022?").holds
