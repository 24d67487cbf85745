"""Tables whose columns are not periods, and figures that stand in running text."""

from pathlib import Path

import pytest

KILNS = """# Kilns

A kiln must cool for nine hours before it is opened.

|Property|Unit|Ember|Blaze|Forge|Total|
|-|-|-|-|-|-|
|Volume|l|40|95|60|195|
|Net weight|kg|70|180|210|460|

# Delivery

|Town|Delivery fee|Days|
|-|-|-|
|Ayr|£30|2|
|Bath|£55|4|

# Lamps

|Lamp|Meaning|Remedy|
|-|-|-|
|Red|Door open|Shut it|
|Blue|Sensor fault|Call us|
"""
MANUAL = {"type": "document", "path": "kilns.md"}
REPORTS = {"type": "documents", "path": "20*.md"}


@pytest.fixture
def kilns(tool):
    Path("kilns.md").write_text(KILNS)
    return tool(MANUAL, tight=True)


@pytest.fixture
def years():
    for year, visitors, weeks in ((2022, "8,000", "two"), (2023, "10,000", "two"), (2024, "9,500", "three")):
        text = f"The garden had {visitors} visitors. It closes for {weeks} weeks in winter."
        Path(f"{year}.md").write_text(f"# Annual Report {year}\n\n{text}")


def test_a_column_of_units_goes_into_each_rows_name(kilns):
    assert kilns("What is the volume of the Blaze?").statement == "Volume (l), Blaze: 95."


def test_a_row_is_cut_to_the_column_that_the_question_names(kilns):
    text = kilns("What volume does the Forge offer?").text
    assert "Forge: 60" in text and "Blaze" not in text and "Ember" not in text


def test_a_row_is_not_offered_for_a_name_that_the_table_lacks(kilns):
    assert kilns("What is the delivery fee for Perth?").status == "empty"
    assert "Ayr" not in kilns("What delivery fee applies to Bath?").text


def test_a_paragraph_just_above_a_table_is_read(kilns):
    assert "nine hours" in kilns("How long must a kiln cool?").text


def test_a_row_of_words_comes_with_its_headings(kilns):
    assert "Lamp: Blue; Meaning: Sensor fault; Remedy: Call us" in kilns("What does the blue lamp mean?").text


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Which kiln has the largest volume?", "Volume (l) is highest for Blaze: 95."),
        ("Which town has the lowest delivery fee?", "Delivery fee is lowest for Ayr: £30."),
        ("Which kiln has the largest chimney?", ""),
    ],
)
def test_the_extreme_of_a_row_or_column_is_worked_out_without_its_total(kilns, question, statement):
    assert kilns(question).statement == statement


def test_a_sentence_that_differs_only_in_its_figure_becomes_a_series(agent, model, years):
    result = agent(REPORTS, constraints="tight").ask("How did the number of visitors change over the years?")
    assert result.answer.endswith("It rose by 25.0%, then fell by 5.0%.") and result.status == "answered"
    assert result.sources[0].quote == "The garden had 8,000 visitors." and not model.requests


def test_documents_that_differ_are_each_quoted_with_the_newest_first(tool, years):
    lines = tool(REPORTS, "compare", tight=True)("How many weeks does it close in winter?").statement.splitlines()
    assert lines[0] == "The documents differ." and "2024.md" in lines[1] and "three weeks" in lines[1]


def test_a_strong_model_still_gets_whole_passages_where_documents_differ(tool, years):
    assert "9,500 visitors" in tool(REPORTS, "compare")("How many weeks does it close in winter?").text


def test_a_difference_that_the_source_states_is_not_calculated_again(agent, model):
    Path("n.md").write_text("# Trial\n\nPain days fell by 4.1 with 50 mg and by 5.6 with 100 mg.")
    model.script({"tool": "n"}, {"answer": "They fell by 5.6."})
    tight = agent({"type": "document", "path": "n.md"}, "calculator", constraints="tight")
    assert [step.action.tool for step in tight.ask("By how much did pain days fall with 100 mg?").steps] == ["n"]


def test_the_embedded_model_is_not_asked_for_a_yes_or_no(cli):
    Path("kilns.md").write_text(KILNS)
    result = cli("ask", "-d", "kilns.md", "-m", "local", "--json", "Must a kiln cool before it is opened?").json
    assert result["answer"].startswith('kilns.md says: "') and "nine hours" in result["answer"]
    assert result["usage"]["model_calls"] == 0 and result["sources"][0]["doc"] == "kilns.md"


def accounts(tool, *tables):
    head = "|Item|2024|2023|\n|-|-|-|\n"
    Path("a.md").write_text("\n\n".join(f"# {title}\n\n{head}{rows}" for title, rows in tables))
    return tool({"type": "document", "path": "a.md"})


def test_a_table_with_no_note_takes_the_scale_of_one_with_the_same_amounts(tool):
    report = accounts(
        tool,
        ("Summary", "|Sales|$4,210|$3,875|\n|Dividend per share|$2|$1|\n|Grants|$415|$302|"),
        ("Statement (in millions)", "|Sales|$4,210|$3,875|\n|Rent|$77|$66|"),
    )
    assert report("Grants in 2024").statement == "Grants: $415 million in 2024."
    assert report("Dividend per share in 2024").statement == "Dividend per share: $2 in 2024."


def test_money_with_a_scale_is_not_divided_by_money_without_one(tool):
    report = accounts(
        tool,
        ("Summary", "|Grants|$415|$302|\n|Fees|$9|$8|"),
        ("Statement (in millions)", "|Sales|$4,210|$3,875|\n|Rent|$77|$66|"),
    )
    assert not report("Grants as a percentage of sales in 2024").statement


@pytest.mark.parametrize(("south", "statement"), [(30, "Profit: $100 in 2024."), (45, "")])
def test_of_rows_with_one_name_the_sum_of_the_others_is_meant(tool, south, statement):
    tables = (("Results", 100), ("North", 70), ("South", south))
    report = accounts(tool, *((title, f"|Profit|${profit}|$9|\n|Rent|$7|$6|") for title, profit in tables))
    assert report("Profit in 2024").statement == statement
