"""What code states from cells, and what it leaves to the model."""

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


@pytest.fixture
def kilns(tool):
    Path("kilns.md").write_text(KILNS)
    return tool(MANUAL, tight=True)


RESULTS = """# Results

| | Q3 2023 | Q4 2023 | Q1 2024 | Q2 2024 |
|-|-|-|-|-|
| Revenue | 100 | 200 | 300 | 400 |
| Net income | 1,206(1) | 12(3.4%) | (30)(2) | (40) |

# Months

| | January 2024 | February 2024 | March 2024 |
|-|-|-|-|
| Orders | 11 | 22 | 33 |

# So far

| | Jan–Sep 2024 | Jan–Sep 2023 |
|-|-|-|
| Wages | 900 | 800 |

# Long ago

| | 2010-11 | 2011-12 |
|-|-|-|
| Grants | 70 | 80 |
"""


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("What was net income in Q2 2024?", "-40 in Q2 2024."),
        ("What was net income in Q3 2023?", ""),
        ("What was net income in Q4 2023?", ""),
        ("What was net income in Q1 2024?", ""),
        ("What were wages in Q3 2024?", ""),
        ("What were wages in the first nine months of 2024?", "900 for the nine months ended September 2024."),
        ("What were grants in 2011?", ""),
        ("What was the sum of revenue for Q3 2023 through Q2 2024?", "100 + 200 + 300 + 400 = 1,000."),
        ("What was the sum of orders for January through March 2024?", ""),
        ("What was the sum of orders for January and March 2024?", "11 + 33 = 44."),
    ],
)
def test_brackets_beside_an_amount_are_no_minus_and_a_range_is_more_than_its_ends(tool, question, ending):
    Path("results.md").write_text(RESULTS)
    statement = tool({"type": "document", "path": "results.md"}, tight=True)(question).statement
    assert statement.endswith(ending) if ending else not statement


@pytest.mark.parametrize(
    ("heading", "when", "statement"),
    [
        ("12/31/23", "in 2024", ""),
        ("01/07/2024", "in January 2024", ""),
        ("01/07/2024", "in July 2024", ""),
        ("13/07/2024", "in July 2024", "Revenue: 100 on July 13, 2024."),
        ("01.07.2024", "in July 2024", "Revenue: 100 on July 1, 2024."),
        ("01.07.2024", "in January 2024", ""),
    ],
)
def test_a_column_is_stated_for_a_period_only_if_its_date_has_one_reading(tool, heading, when, statement):
    Path("results.md").write_text(f"# Results\n\n| | {heading} |\n|-|-|\n| Revenue | 100 |\n| Wages | 17 |\n")
    result = tool({"type": "document", "path": "results.md"}, tight=True)(f"What was revenue {when}?")
    assert result.statement == statement


def test_a_column_of_units_goes_into_each_rows_name(kilns):
    assert kilns("What is the volume of the Blaze?").statement == "Volume (l), Blaze: 95."


def test_a_small_model_is_shown_a_row_with_all_its_columns_and_their_headings(tool):
    rows = "".join(f"|Town {n} on the river|£{n}|{n % 7}|\n" for n in range(300))
    Path("kilns.md").write_text(KILNS.replace("|Bath|", f"{rows}|Bath|"))
    text = tool(MANUAL, tight=True)("What would delivery to Bath set me back?").text
    assert "Town\tDelivery fee\tDays" in text and "Bath\t£55\t4" in text and len(text) < 4000


def test_a_small_model_is_shown_a_sentence_with_its_heading_and_neighbours(tool):
    filler = " ".join(f"Shelf {n} holds the glazes of that number." for n in range(200))
    Path("kilns.md").write_text(
        f"# Firing\n\n{filler} Switch off. The kiln must then cool. That takes nine hours. {filler}"
    )
    text = tool(MANUAL, tight=True)("How long must the kiln cool?").text
    assert "Firing" in text and "Switch off. The kiln must then cool. That takes nine hours." in text


LOSSES = "|Item|2019|2018|2017|\n|-|-|-|-|\n|Loss|$90|$30|$60|\n|Rent|$8|$6|$1|\n|Margin|12%|9%|8%|"


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("What was the average loss for 2017-2019?", "= $60."),
        ("What was the average loss from 2017 to 2019?", "= $60."),
        ("What was the average loss over 2017-2019?", "= $60."),
        ("What is the average rent?", "= $5."),
        ("The average loss in 2017 and 2019?", "= $75."),
        (
            "What was the percentage change in rent between 2018 and 2019?",
            "33.33% ($2), from $6 in 2018 to $8 in 2019.",
        ),
        ("What was the change in the loss in 2018?", "fell by $30 (50.00%), from $60 in 2017 to $30 in 2018."),
        ("How did the margin change in 2019?", "by 3 percentage points, from 9% in 2018 to 12% in 2019."),
        ("In which year was the loss lowest?", "lowest in 2018, at $30."),
        ("What is the difference between loss and rent in 2018?", "= $24."),
        ("What was the ratio of loss to rent in 2018?", "= 5."),
        ("What were rent and loss in 2017?", "Rent: $1 in 2017.\n\nLoss: $60 in 2017."),
    ],
)
def test_an_operation_is_worked_out_over_the_cells_that_were_asked_for(tool, question, ending):
    Path("kilns.md").write_text(LOSSES)
    assert tool(MANUAL, tight=True)(question).statement.endswith(ending)


@pytest.mark.parametrize(
    "question",
    [
        "In which year was the largest increase in rent?",
        "What was the 2019 average rent?",
        "What was the total rent for 2018 and 2019?",
        "What was the increase in rent from 2018?",
        "What was the net rent in 2019?",
        "In how many years was rent above 5?",
        "What was rent not in 2019?",
        "What was rent in 2016 and 2017?",
        "What was the percentage change in margin in 2019?",
        "What was the percentage of rent in 2019?",
        "What were rent and the chimney in 2019?",
    ],
)
def test_code_states_nothing_while_a_word_is_unaccounted_for(tool, question):
    Path("kilns.md").write_text(LOSSES)
    result = tool(MANUAL, tight=True)(question)
    assert not result.statement and result.question.leftover and "Rent\t$8\t$6\t$1" in result.text


def test_a_notes_row_does_not_lead_where_the_statement_has_a_larger_one(tool):
    report = accounts(
        tool,
        ("Balance sheet", "|Plant, buildings and equipment, net|$9,400|$9,100|\n|Cash|$7|$6|"),
        ("Leases", "|Plant and equipment|$130|$120|\n|Rent|$7|$6|"),
    )
    assert "130" not in report("balance sheet plant and equipment in 2024").text.split("\n\n")[0].split("\n")[1][:40]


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
