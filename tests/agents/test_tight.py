"""Under tight constraints, what code can decide is decided without the model."""

import re

import pytest

from agentcli.question.followups import standalone
from tests.support.files import Q1, Q2, Q3, REPORTS, ROOT, STOCKS, functions

ALL_REPORTS = {"type": "documents", "path": str(REPORTS)}
ARTICLES = {"type": "wikipedia", "path": str(ROOT / "data/articles.jsonl")}


@pytest.fixture
def reports(agent):
    return agent(ALL_REPORTS, "calculator", constraints="tight")


@pytest.mark.parametrize(
    ("question", "figure", "document"),
    [
        ("How much cash did Fernwick have in sept 2024?", "$26,410 thousand", Q3),
        ("Revenue in the second quarter?", "$55,640 thousand", Q2),
        ("What was revenue in Q1 2023?", "$36,530 thousand", Q1),
        ("R&D for the first nine months of 2024", "$12,175 thousand", Q3),
        ("What were the latest inventories?", "$21,650 thousand", Q3),
        ("What share of Q2 2024 revenue came from bicycles?", "79.8%", Q2),
        ("What was revenue a year ago?", "$44,600 thousand", Q3),
        ("How did revenue compare with the same quarter last year?", "$44,600 thousand", Q3),
        ("Revenue in Q1 2024 versus the prior year?", "$36,530 thousand", Q1),
        ("By how much did revenue grow in Q3 2024?", "$15,720 thousand", Q3),
    ],
)
def test_a_figure_is_stated_from_the_one_document_that_holds_it(reports, model, question, figure, document):
    result = reports.ask(question)
    assert figure in result.answer and result.status == "answered"
    assert [step.action.tool for step in result.steps] == [document.stem] and not model.requests
    assert (result.sources[0].doc, result.sources[0].page) == (document.name, 2)


def test_growth_is_worked_out_across_all_documents(reports):
    result = reports.ask("By what percentage did revenue grow from Q1 to Q3 2024?")
    assert "46.5%" in result.answer and {figure.status for figure in result.figures} == {"sourced", "computed"}


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("Revenue in Q1 and Q2 2024 combined?", "$96,820 thousand"),
        ("Average revenue over the three quarters?", "$52,380 thousand"),
    ],
)
def test_a_sum_or_mean_over_periods_is_worked_out(reports, question, figure):
    result = reports.ask(question)
    assert (result.figures[0].text, result.figures[0].status, result.status) == (figure, "computed", "answered")


def test_paraphrases_use_the_same_tools_and_figures(reports):
    first, second = (reports.ask(f"Analyze revenue growth and risk factors over {end}") for end in ("time", "quarters"))
    assert first.answer == second.answer and [step.action.tool for step in second.steps] == ["compare"]
    assert all(text in first.answer for text in ("41,180", "55,640", "60,320", "tariffs", "brake levers"))


def test_without_compare_each_needed_document_is_still_read(agent):
    result = agent(ALL_REPORTS, constraints="tight", retrieval={"compare": False}).ask("Inventories in each quarter?")
    assert len(result.steps) == 3 and all(figure in result.answer for figure in ("27,905", "24,370", "21,650"))


@pytest.mark.parametrize(
    "question", ["What was revenue in Q4 2024?", "What was Brompton's revenue in Q2 2024?", "What is the CEO's salary?"]
)
def test_what_the_documents_do_not_hold_is_not_found(reports, model, question):
    result = reports.ask(question)
    assert result.status == "not_found" and "fernwick_2024_q" in result.answer and not model.requests


def test_the_model_reads_only_a_few_lines(reports, model):
    model.script({"answer": "Because the city of Lindenport ordered cargo bicycles."})
    result = reports.ask("Why did revenue rise in Q3 2024?")
    assert len(model.prompt()) < 900 and model.requests[0]["response_format"]["type"] == "json_schema"
    assert (result.sources[0].page, "Lindenport" in result.sources[0].quote) == (1, True)


def test_the_model_chooses_the_row_when_the_wording_differs(reports, model):
    model.script("revenues, turnover")
    result = reports.ask("What were total sales in Q3 2024?")
    assert "60,320" in result.answer and "chosen by the model" in result.steps[0].result.text


def test_a_greeting_searches_nothing(reports, model):
    model.script({"answer": "Hello!"})
    assert reports.ask("Hello there!").steps == ()


def test_the_calculator_is_not_offered_for_a_question_without_numbers(agent, model):
    model.script({"answer": "New Delhi"})
    result = agent(constraints="tight").ask("What is the capital of India?")
    assert (result.answer, result.steps) == ("New Delhi", ())


def test_an_expression_can_only_use_numbers_that_were_found(agent, model):
    model.script({"expression": "(232 / 798) * (225 / 795)"})
    asking = agent({"type": "sql", "path": str(STOCKS)}, "calculator", constraints="tight")
    result = asking.ask("What is the ABC/XYZ price ratio on 3 January times that ratio on 4 January?")
    pattern = model.requests[-1]["response_format"]["json_schema"]["schema"]["properties"]["expression"]["pattern"]
    assert re.match(pattern, "(232 / 798) * (225 / 795)") and not re.match(pattern, "230 / 798")
    assert "0.0822" in result.answer and result.status == "answered"


def test_a_functions_arguments_are_looked_up_by_name(agent, model):
    asking = agent(ALL_REPORTS, functions("magic_formula"), constraints="tight")
    result = asking.ask("Run magic_formula on the nine months to September 2024")
    assert result.steps[-1].action.input == {"revenue": 157140, "cost": 148935}
    assert result.answer.endswith("= 8205") and result.status == "answered" and not model.requests


def test_two_names_are_searched_and_the_answer_is_a_span(agent, model):
    model.script({"answer": "cricketer"})
    result = agent(ARTICLES, type="docstore", constraints="tight").ask(
        "What profession do MS Dhoni and Virat Kohli share?"
    )
    assert [step.input for step in result.steps] == ["Search[MS Dhoni]", "Search[Virat Kohli]"]
    assert "cricketer" in model.requests[0]["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"]


def test_a_count_that_no_article_gives_is_not_found_with_what_was_learned(agent):
    result = agent(ARTICLES, constraints="tight").ask("How many gecko species are there in North America?")
    assert result.status == "not_found" and "Gecko" in result.answer and "species" in result.answer
    assert len({step.input for step in result.steps}) == len(result.steps)


def test_one_end_of_a_range_is_completed_from_the_source(agent, model):
    model.script({"answer": "It was built in 447 BC."})
    result = agent(ARTICLES, constraints="tight").ask("In what year was the Parthenon built?")
    assert "447" in result.answer and "438" in result.answer and result.status == "answered"


@pytest.mark.parametrize(
    ("previous", "follow_up", "whole"),
    [
        ("What was ABC's price on 1 January?", "and XYZ on the same day?", "What was XYZ's price on 1 January?"),
        ("What was revenue in Q1 2024?", "And in Q2?", "What was revenue in Q2 2024?"),
        ("What was revenue in Q1 2024?", "What about inventories?", "inventories for Q1 2024?"),
        ("What was revenue in 2022?", "and the year before?", "What was revenue in 2021?"),
        ("What was revenue in Q1 2024?", "And the previous quarter?", "What was revenue in Q4 2023?"),
        ("What were sales in December 2023?", "What about the next month?", "What were sales in January 2024?"),
        ("What was revenue in 2022?", "And costs in 2024 vs the previous year?", "costs in 2024 vs the previous year?"),
        ("Who is Virat Kohli?", "When was he born?", "When was Virat Kohli born?"),
        ("What was revenue in Q1 2024?", "Who audits the accounts?", "Who audits the accounts?"),
    ],
)
def test_a_follow_up_is_completed_from_the_question_before(previous, follow_up, whole):
    assert standalone(follow_up, previous) == whole
