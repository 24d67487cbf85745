"""Under tight constraints, what code can decide is decided without the model."""

import re
from pathlib import Path

import pytest

from tests.support.files import Q1, Q2, Q3, REPORTS, ROOT, STOCKS, functions

ALL_REPORTS = {"type": "documents", "path": str(REPORTS)}
ARTICLES = {"type": "wikipedia", "path": str(ROOT / "data/articles.jsonl")}
PRICES = {"type": "sql", "path": str(STOCKS)}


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
        ("What share of Q2 2024 revenue came from bicycles?", "79.76%", Q2),
        ("What was revenue a year ago?", "$44,600 thousand", Q3),
        ("How did revenue compare with the same quarter last year?", "$44,600 thousand", Q3),
        ("Revenue in Q1 2024 versus the prior year?", "$36,530 thousand", Q1),
        ("By how much did revenue grow in Q3 2024?", "$15,720 thousand", Q3),
    ],
)
def test_a_figure_is_stated_from_the_one_document_that_holds_it(reports, model, question, figure, document):
    result = reports.ask(question)
    assert figure in result.answer and result.status == "answered"
    assert [step.action.tool for step in result.steps] == [document.stem] and not model.calls
    assert (result.sources[0].doc, result.sources[0].page) == (document.name, 2)


def test_growth_is_worked_out_across_all_documents(reports):
    result = reports.ask("By what percentage did revenue grow from Q1 to Q3 2024?")
    assert "46.48%" in result.answer and {figure.status for figure in result.figures} == {"sourced", "computed"}


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("Revenue in Q1 and Q2 2024 combined?", "$96,820 thousand"),
        ("Average revenue in Q1 through Q3 2024?", "$52,380 thousand"),
    ],
)
def test_a_sum_or_mean_over_periods_is_worked_out(reports, question, figure):
    result = reports.ask(question)
    assert result.answer.endswith(f"= {figure}.") and result.status == "answered"


def test_paraphrases_use_the_same_tools_and_figures(agent):
    asked = (f"Analyze revenue growth and risk factors over {end}" for end in ("time", "quarters"))
    first, second = (agent(ALL_REPORTS, constraints="tight").ask(question) for question in asked)
    assert first.answer == second.answer and [step.action.tool for step in second.steps] == ["compare"]
    assert all(text in first.answer for text in ("41,180", "55,640", "60,320", "tariffs", "brake levers"))


def test_without_compare_each_needed_document_is_still_read(agent):
    result = agent(ALL_REPORTS, constraints="tight", retrieval={"compare": False}).ask("Inventories in each quarter?")
    assert result.steps[0].action.tool == "library" and all(
        figure in result.answer for figure in ("27,905", "24,370", "21,650")
    )


def test_a_period_after_the_documents_is_not_found_without_the_model(reports, model):
    result = reports.ask("What was revenue in Q4 2024?")
    assert result.status == "not_found" and "fernwick_2024_q" in result.answer and not model.calls


@pytest.mark.parametrize(
    "question",
    [
        "What was Brompton's revenue in Q2 2024?",
        "What was revenue excluding bicycles in Q2 2024?",
        "Why was revenue in Q2 2024?",
        "In which quarter was the largest increase in revenue?",
        "What was revenue before Q2 2024?",
    ],
)
def test_a_word_that_code_cannot_account_for_sends_the_question_to_the_model(reports, model, question):
    model.reads_passages()
    model.script({"not_found": True})
    result = reports.ask(question)
    assert result.status == "not_found" and result.steps[0].result.question.leftover
    assert model.calls[0] == "job" and "script" in model.calls


def test_the_search_is_widened_once_before_giving_up(agent, model):
    model.reads_passages()
    sheds = "".join(
        f"# Shed {n}\n\nThe roof of shed {n} was mended with {'tar and felt, ' * 30}\n\n" for n in range(40)
    )
    Path("sheds.md").write_text(sheds)
    model.script({"not_found": True})
    result = agent({"type": "document", "path": "sheds.md"}, constraints="tight").ask("What did the roof cost?")
    first, second = ({item.text for item in step.result.evidence} for step in result.steps)
    assert result.status == "not_found" and len(model.requests) == 2 and second - first


def test_the_model_reads_passages_and_cites_one(reports, model):
    model.reads_passages()
    model.script({"answer": "The city of Lindenport ordered cargo bicycles [1]"})
    result = reports.ask("Why did revenue rise in Q3 2024?")
    assert model.requests[0]["response_format"]["type"] == "json_schema" and result.status == "answered"
    assert (result.sources[0].page, "Lindenport" in result.sources[0].quote) == (1, True)


def test_a_bare_figure_is_stated_with_its_row_period_and_unit(reports, model):
    model.reads_passages()
    model.script({"answer": "60,320"})
    result = reports.ask("How much revenue came in during Q3 2024, all told?")
    assert "September 30, 2024: $60,320 thousand" in result.answer and result.status == "answered"


def test_a_bare_figure_from_another_row_is_not_answered(agent, model):
    model.reads_passages()
    reports = agent({"type": "documents", "path": str(REPORTS)}, constraints="tight", judge="encoder")
    model.script({"answer": "60,320"})
    assert reports.ask("What did cost of goods sold come to in Q3 2024, all told?").status == "unverified"


@pytest.mark.parametrize("answer", ["Yes", "yes. [1]"])
def test_a_bare_yes_is_given_with_the_sentence_that_it_rests_on(reports, model, answer):
    model.reads_passages()
    model.script({"found": "Lindenport ordered a fleet of cargo bicycles", "answer": answer})
    result = reports.ask("Did a city buy from us in Q3 2024?")
    assert result.answer.startswith("Yes. ") and "the city of Lindenport ordered" in result.answer
    assert result.status == "answered" and "Lindenport" in result.sources[0].quote


def test_an_answer_that_fails_the_check_leads_with_the_best_passages(agent, model):
    model.reads_passages()
    model.script({"answer": "The city of Eastwick ordered 9,100 cargo bicycles [1]"})
    reports = agent({"type": "documents", "path": str(REPORTS)}, llm={"profile": {"small": True}})
    result = reports.ask("Why did revenue rise in Q3 2024?")
    passages, _, draft = result.answer.partition("The model's answer, unconfirmed: ")
    assert result.status == "unverified" and "Lindenport" in passages and "fernwick_2024_q3.pdf, page " in passages
    assert draft == result.json["draft"] == "The city of Eastwick ordered 9,100 cargo bicycles"
    assert len(result.claims) > 1
    assert all(result.answer[claim.start :].startswith(claim.text) for claim in result.claims)


def test_an_expression_is_worked_out_by_code_with_its_operands_units(reports, model):
    model.reads_passages()
    model.script({"calculate": "60320 - 44600"})
    result = reports.ask("How far did revenue jump in Q3 2024?")
    assert result.answer == "$60,320 thousand − $44,600 thousand = $15,720 thousand" and result.status == "answered"


def test_an_expression_can_only_use_numbers_that_were_found(agent, model):
    model.reads_passages()
    model.script({"not_found": True})
    small = {"profile": {"grammars": True}}
    agent({"type": "document", "path": str(Q3)}, constraints="tight", llm=small).ask("How far did revenue jump?")
    forms = model.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]
    pattern = forms[1]["properties"]["calculate"]["pattern"]
    assert re.match(pattern, "(60320 - 44600) / 44600 * 100") and not re.match(pattern, "60321 - 44600")


def test_an_expression_on_invented_numbers_is_never_answered(reports, model):
    model.reads_passages()
    model.script({"calculate": "61234 - 45678"})
    assert reports.ask("How far did revenue jump in Q3 2024?").status == "unverified"


def test_an_expression_on_other_numbers_than_the_model_found_is_not_answered(reports, model):
    model.reads_passages()
    model.script({"found": "Revenue: 60,320 and 44,600", "calculate": "60,320 - 47,905"})
    assert reports.ask("How far did revenue jump in Q3 2024?").status == "unverified"


def test_a_percentage_of_nothing_is_sent_back(reports, model):
    model.reads_passages()
    model.script({"calculate": "(60,320 - 44,600) / 3 * 100"}, {"calculate": "(60,320 - 44,600) / 44,600 * 100"})
    assert reports.ask("How far did revenue jump in Q3 2024?").answer.endswith("= 35.25%")
    assert "percentage of" in model.prompt()


def test_an_expression_that_passes_over_the_cells_named_is_not_answered(reports, model):
    model.reads_passages()
    model.script({"calculate": "47,905 - 35,160"})
    result = reports.ask("Give the level of revenue for Q3 2024")
    assert result.status == "unverified" and "passes over a cell" in result.json["note"]


@pytest.mark.parametrize(("earlier", "status"), [("55,640", "answered"), ("44,600", "unverified")])
def test_an_expression_may_not_put_another_number_in_the_place_of_a_named_cell(reports, model, earlier, status):
    model.reads_passages()
    model.script({"calculate": f"60,320 - {earlier}"})
    assert reports.ask("How much did quarterly revenue rise from Q2 to Q3 2024?").status == status


def test_a_question_across_the_reports_periods_is_not_put_to_each_file_alike(reports, model):
    model.reads_passages()
    model.choices["job"] = {"job": "each", "question": "What was revenue in Q1, Q2 and Q3?"}
    model.script({"not_found": True})
    assert reports.ask("Did revenue hold up from Q1 to Q2 to Q3 2024?").steps[0].action.tool == "compare"


def test_a_greeting_searches_nothing(reports, model):
    model.script({"calls": []}, {"answer": "Hello!"})
    result = reports.ask("Hello there!")
    assert (result.steps, result.answer) == ((), "Hello!")


def test_the_calculator_is_not_called_for_a_question_without_numbers(agent, model):
    model.script({"answer": "New Delhi"})
    result = agent(constraints="tight").ask("What is the capital of India?")
    assert (result.answer, result.steps) == ("New Delhi", ())


def test_a_question_in_two_parts_goes_to_a_document_and_a_database(agent, model):
    Path("notes.md").write_text("# Notes\n\nPrices are in guilders.")
    calls = [{"tool": "stocks", "input": "The highest price?"}, {"tool": "notes", "input": "What are prices in?"}]
    model.script(
        {"calls": calls}, "SELECT max(price) FROM stocks", {"answer": "The highest price is 810, in guilders."}
    )
    asking = agent(PRICES, {"type": "document", "path": "notes.md"}, constraints="tight")
    result = asking.ask("What is the highest price, and what currency is it in?")
    assert result.status == "answered" and "810" in model.prompt() and "guilders" in model.prompt()
    assert "each of these:\nThe highest price?\nWhat are prices in?" in model.prompt()


def test_the_documents_are_searched_too_where_every_part_went_to_the_database(agent, model):
    Path("notes.md").write_text("# Notes\n\nThe currency is guilders.")
    calls = [{"tool": "stocks", "input": "The highest price?"}, {"tool": "stocks", "input": "The lowest price?"}]
    model.script({"calls": calls}, "SELECT max(price) FROM stocks", "SELECT min(price) FROM stocks", {"answer": "810"})
    asking = agent(PRICES, {"type": "document", "path": "notes.md"}, constraints="tight")
    result = asking.ask("What are the highest and lowest prices, and in what currency?")
    assert [step.action.tool for step in result.steps] == ["stocks", "stocks", "notes"] and "guilders" in model.prompt()


@pytest.mark.parametrize(
    ("part", "tools"),
    [("What is the highest price?", ["notes", "notes", "stocks"]), ("Who wrote this?", ["notes", "notes"])],
)
def test_a_database_is_asked_the_part_that_has_its_words_where_all_went_to_the_documents(agent, model, part, tools):
    Path("notes.md").write_text("# Notes\n\nThe currency is guilders. Ada wrote this.")
    calls = [{"tool": "notes", "input": part}, {"tool": "notes", "input": "Which currency is used?"}]
    query = ["SELECT max(price) FROM stocks"] if "stocks" in tools else []
    model.script({"calls": calls}, *query, {"answer": "guilders"})
    asking = agent(PRICES, {"type": "document", "path": "notes.md"}, constraints="tight")
    result = asking.ask(f"{part} And which currency is used?")
    assert [step.action.tool for step in result.steps] == tools and ("810" in model.prompt()) == bool(query)


def test_sql_that_was_written_without_the_schema_is_not_run(agent, model):
    Path("notes.md").write_text("# Notes\n\nPrices are in guilders.")
    guessed = "SELECT max(price) FROM stocks WHERE price < 300"
    calls = [{"tool": "stocks", "input": guessed}, {"tool": "notes", "input": "What are prices in?"}]
    model.script({"calls": calls}, "SELECT max(price) FROM stocks", {"answer": "810 guilders"})
    asking = agent(PRICES, {"type": "document", "path": "notes.md"}, constraints="tight")
    result = asking.ask("What is the highest price, and what currency is it in?")
    assert result.steps[0].result.sql == "SELECT max(price) FROM stocks"


@pytest.mark.parametrize(
    ("sentence", "answer"),
    [("There are 10 prices.", "There are 10 prices."), ("There are 12 prices.", "| count |\n| --- |\n| 10 |")],
)
def test_one_row_is_given_in_a_sentence_unless_the_sentence_changes_it(agent, model, sentence, answer):
    model.script("SELECT count(*) FROM stocks", {"answer": sentence})
    result = agent(PRICES, constraints="tight").ask("How many prices are there?")
    assert (result.answer, result.status) == (answer, "answered")


def test_a_sentence_that_the_judge_would_doubt_gives_way_to_its_row(agent, model):
    model.script("SELECT stock_ticker FROM stocks ORDER BY price DESC LIMIT 1", {"answer": "I do not know XYZ."})
    result = agent(PRICES, constraints="tight", judge="encoder").ask("Which stock had the highest price?")
    assert (result.answer, result.status) == ("| stock_ticker |\n| --- |\n| XYZ |", "answered")


def test_several_rows_are_given_as_a_rounded_table(agent, model):
    model.script("SELECT stock_ticker, avg(price) / 3 AS third FROM stocks GROUP BY 1")
    result = agent(PRICES, constraints="tight").ask("A third of each stock's average price?")
    assert result.answer.endswith("| ABC | 72.73 |\n| XYZ | 266.47 |") and result.status == "answered"


def test_a_table_of_rows_passes_the_check_whichever_column_comes_first(agent, model):
    Path("rain.csv").write_text("month,depth\n" + "".join(f"{month},{month * 7.25}\n" for month in range(1, 13)))
    model.script("SELECT avg(depth) AS avg_depth, month FROM rain GROUP BY month")
    result = agent({"type": "sql", "path": "rain.csv"}, constraints="tight").ask("The average depth by month?")
    assert result.status == "answered" and "| 14.5 | 2 |" in result.answer


def test_a_query_that_keeps_failing_is_an_error(agent, model):
    model.script("SELECT volume FROM trades")
    assert agent(PRICES, constraints="tight").ask("What is the total price volume?").status == "error"


def test_a_functions_arguments_come_from_the_evidence(agent, model):
    model.reads_passages()
    model.script(
        {"calls": [{"tool": Q3.stem, "input": "costs"}]},
        {"tool": "magic_formula", "input": ""},
        {"revenue": 157140, "cost": 148935},
        {"answer": "magic_formula gives 8205"},
    )
    asking = agent({"type": "document", "path": str(Q3)}, functions("magic_formula"), constraints="tight")
    result = asking.ask("Run magic_formula on total revenue and costs for the nine months to September 2024")
    allowed = model.requests[2]["response_format"]["json_schema"]["schema"]["properties"]["revenue"]["enum"]
    assert 157140 in allowed and result.steps[-1].result.text == "8205.0" and result.status == "answered"


def test_the_articles_that_a_question_names_are_read_for_it(agent, model):
    model.script({"answer": "cricketer"})
    asking = agent(ARTICLES, type="docstore", constraints="tight")
    result = asking.ask("What profession do MS Dhoni and Virat Kohli share?")
    assert [step.result.consulted for step in result.steps[:2]] == [("MS Dhoni",), ("Virat Kohli",)]
    assert (result.answer, result.status) == ("cricketer", "answered")


def test_a_late_sentence_of_an_article_reaches_the_model(agent, model):
    model.script({"answer": "From 447 BC to 438 BC"})
    result = agent(ARTICLES, constraints="tight").ask("In what year was the Parthenon built?")
    assert "447 BC" in model.prompt() and "438 BC" in model.prompt() and result.status == "answered"


def test_the_model_completes_a_follow_up_and_the_trace_says_so(reports, model):
    reports.ask("What was revenue in Q1 2024?")
    model.script({"question": "What was revenue in Q2 2024?"})
    result = reports.ask("And in Q2?")
    assert "55,640" in result.answer and "What was revenue in Q1 2024?" in model.prompt()
    assert reports.tasks[-1].notes("restated") == ["What was revenue in Q2 2024?"]
