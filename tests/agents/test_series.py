"""A small model chooses among the rows and periods that the documents have, and code states the figures."""

from pathlib import Path

import pytest

from tests.support.servers import scored

REPORT = """# Arden Mill Ltd

Report for the three months ended {day}, 2031

## Results

| (in thousands) | Three months ended {day}, 2031 | Three months ended {day}, 2030 |
|---|---|---|
| Flour sales | ${flour} | $1,00{n} |
{bran}| Wages | ${wages} | $40{n} |
| Rent | $9{n} | $8{n} |

## Bonuses

| (in thousands) | Three months ended {day}, 2031 | Three months ended {day}, 2030 |
|---|---|---|
| Wages | $1{n} | ${n} |
| Pensions | $2{n} | $3{n} |

Wages rose because a second miller was hired.
"""
QUARTERS = [
    {"n": 1, "day": "March 31", "flour": "1,200", "wages": "510", "bran": "| Bran sales | $310 | $295 |\n"},
    {"n": 2, "day": "June 30", "flour": "1,560", "wages": "525", "bran": ""},
    {"n": 3, "day": "September 30", "flour": "1,500", "wages": "640", "bran": "| Bran sales | $425 | $380 |\n"},
]
WALK = "Walk me through flour sales, report by report."
FLOUR = """Flour sales (Results), for the three months ended:
- March 31, 2031: $1,200 thousand
- June 30, 2031: $1,560 thousand
- September 30, 2031: $1,500 thousand"""


def tight(agent, files, tool=(), **options):
    Path("docs").mkdir()
    for name, text in files.items():
        Path(f"docs/{name}.md").write_text(text)
    return agent({"type": "documents", "path": "docs", **dict(tool)}, constraints="tight", **options)


def mill(agent, **options):
    return tight(agent, {f"q{own['n']}": REPORT.format(**own) for own in QUARTERS}, **options)


def choose(model, row, figure="figure", wants="figures", periods="all", year_to_date=False, job="other"):
    model.choices["job"] = {"job": job}
    model.choices["english"] = lambda request: {"english": request["messages"][-1]["content"]}  # it is English already
    model.choices["row"] = {"figure": figure, "wants": wants, "row": row}
    model.choices["periods"] = {"periods": periods, "year_to_date": year_to_date}


@pytest.mark.parametrize("design", ["zero-shot", "router", "plan"])
@pytest.mark.parametrize("job", ["other", "each", "changes"])
def test_the_chosen_row_is_stated_from_each_report_with_its_sources(agent, model, design, job):
    choose(model, "Flour sales (Results)", job=job)
    result = mill(agent, type=design).ask(WALK)
    assert (result.answer, result.status) == (FLOUR, "answered")
    assert [source.doc for source in result.sources] == ["q1.md", "q2.md", "q3.md"]
    assert result.steps[0].result.table.series == (1_200_000, 1_560_000, 1_500_000)
    assert model.calls == ["job", "row", "periods"]


@pytest.mark.parametrize(("table", "amounts"), [("Bonuses", (11, 12, 13)), ("Results", (510, 525, 640))])
def test_rows_of_one_label_in_two_tables_are_kept_apart(agent, model, table, amounts):
    choose(model, f"Wages ({table})")
    lines = mill(agent).ask("Walk me through wages.").answer.splitlines()[1:]
    assert [line.partition(": ")[2] for line in lines] == [f"${amount} thousand" for amount in amounts]


@pytest.mark.parametrize("figure", ["flour sales and pensions", "flour sales"])
def test_a_second_row_is_chosen_for_the_words_that_the_first_leaves_over(agent, model, figure):
    rows = iter(["Flour sales (Results)", "Pensions (Bonuses)"])
    choose(model, "")
    model.choices["row"] = lambda _: {"figure": figure, "wants": "figures", "row": next(rows)}
    answer = mill(agent).ask("Walk me through flour sales and pensions.").answer
    assert answer.startswith(FLOUR) and answer.endswith("September 30, 2031: $23 thousand")


def test_a_word_of_like_meaning_is_not_left_over(agent, model):
    choose(model, "Flour sales (Results)", "flour revenue")
    assert mill(agent).ask("Walk me through flour revenue.").answer == FLOUR


def test_the_latest_periods_are_counted_back(agent, model):
    choose(model, "Flour sales (Results)", periods="latest 2")
    answer = mill(agent).ask("flour sales, the two most recent quarters").answer
    assert "$1,560 thousand" in answer and "$1,500 thousand" in answer and "1,200" not in answer


@pytest.mark.parametrize(("phrase", "job"), [("sales of flour", "series"), ("flour", "each")])
def test_words_to_look_for_are_taken_for_a_figure_only_if_no_file_has_them(agent, model, phrase, job):
    choose(model, "Flour sales (Results)")
    model.choices |= {"job": {"job": "find", "words": [phrase]}, "answer_is": {"answer_is": "file names"}}
    assert mill(agent).ask("Look up sales of flour in all the files.").steps[0].action.job.kind == job


def test_the_model_may_name_the_figure_in_the_rows_own_words(agent, model):
    choose(model, "Flour sales (Results)", "flour sales revenue")
    assert mill(agent).ask("Walk me through flour revenue.").answer == FLOUR


def test_a_report_that_lacks_the_row_is_named(agent, model):
    choose(model, "Bran sales (Results)")
    result = mill(agent).ask("Walk me through bran sales.")
    assert "$310 thousand" in result.answer and "$425 thousand" in result.answer
    assert result.answer.endswith("Bran sales (Results) was not found in q2.md.") and result.status == "answered"


def test_the_highest_of_a_series_with_a_gap_is_not_answered(agent, model):
    choose(model, "Bran sales (Results)", wants="highest")
    assert mill(agent).ask("Name the best quarter for bran sales.").status == "unverified"


@pytest.mark.parametrize(
    ("periods", "answer"),
    [
        ("all", f"{FLOUR}\n\nFrom first to last it rose by $300 thousand (25.00%)."),
        ("named", "Flour sales (Results) rose by $300 thousand (25.00%), from $1,200 thousand for the "),
    ],
)
def test_the_model_chooses_the_periods_between_those_that_are_named(agent, model, periods, answer):
    choose(model, "Flour sales (Results)", wants="change", periods=periods)
    assert mill(agent).ask("Trace flour sales from March 2031 to September 2031.").answer.startswith(answer)


def test_a_single_cell_of_a_long_document_needs_no_choice_of_period(agent, model):
    choose(model, "Flour sales (Results)")
    report = REPORT.format(**QUARTERS[0]) + "\nThe stones are dressed when they are worn.\n" * 250
    result = tight(agent, {"q1": report}).ask("What did flour sales fetch in the quarter ended March 31, 2030?")
    assert result.answer == "Flour sales (Results): $1,001 thousand for the three months ended March 31, 2030."
    assert model.calls == ["job", "row"]


def test_a_running_total_is_taken_where_the_model_says_so(agent, model):
    table = "| | Three months ended {0}, 2031 | {1} months ended {0}, 2031 |\n|---|---|---|\n| Rent | {2} | {3} |\n"
    files = {"a": table.format("June 30", "Six", 120, 230), "b": table.format("September 30", "Nine", 140, 370)}
    choose(model, "Rent", year_to_date=True)
    assert tight(agent, files).ask("cumulative rent").answer == (
        "Rent: 230 for the six months ended June 30, 2031 and 370 for the nine months ended September 30, 2031."
    )


def test_tables_without_periods_are_for_the_period_of_their_report(agent, model):
    report = "# Hive log, {} 2031\n\n| Item | Count |\n|---|---|\n| Swarms | {} |\n| Jars filled | {} |\n"
    months = {"April": (2, 40), "May": (5, 95), "June": (3, 130)}
    choose(model, "Jars filled, Count (Hive log,)")
    result = tight(agent, {name: report.format(name, *counts) for name, counts in months.items()}).ask("jars so far")
    assert result.answer.splitlines()[1:] == ["- April 2031: 40", "- May 2031: 95", "- June 2031: 130"]


@pytest.mark.parametrize(("instead", "status"), [("Sal", "answered"), ("Wages (B", "unverified")])
def test_a_row_is_doubted_where_the_model_nearly_took_another(agent, model, instead, status):
    choose(model, "")
    opening = '{"figure": "wages", "wants": "figures", "row":'
    model.choices["row"] = scored(opening, ' "', ("Wages (R", 0.4, {instead: 0.35}), 'esults)"}')
    result = mill(agent).ask("Walk me through wages.")
    assert "$640 thousand" in result.answer and result.status == status


@pytest.mark.parametrize(
    ("question", "figure", "wants", "row"),
    [
        ("Tell me the story behind the wages.", "wages", "words", "Wages (Results)"),
        ("Walk me through wages.", "wages", "other", ""),
        ("Walk me through wages.", "wages", "figures", "Salaries"),
        ("Walk me through wages at Corby.", "wages", "figures", "Wages (Results)"),
        ("Walk me through wages excluding apprentices.", "wages excluding apprentices", "figures", "Wages (Results)"),
        ("Walk me through flour sales and profit.", "flour sales and profit", "figures", "Flour sales (Results)"),
        ("Walk me through wages, in percent.", "wages", "figures", "Wages (Results)"),
    ],
)
def test_where_no_row_fits_the_documents_are_read(agent, model, question, figure, wants, row):
    choose(model, row, figure, wants)
    model.script({"not_found": True})
    result = mill(agent).ask(question)
    assert result.status == "not_found" and "numbered evidence" in model.prompt(0)


def test_a_question_in_another_language_is_translated_to_find_the_rows(agent, model):
    choose(model, "Flour sales (Results)")
    model.choices["english"] = {"english": WALK}
    assert mill(agent).ask("Wie liefen die Mehlverkäufe von Bericht zu Bericht?").answer == FLOUR
    assert model.calls == ["job", "english", "row", "periods"]


def test_one_short_document_is_read_without_a_choice_of_rows(agent, model):
    model.reads_passages()
    model.script({"not_found": True})
    tight(agent, {"q1": REPORT.format(**QUARTERS[0])}).ask(WALK)
    assert model.calls[:2] == ["job", "script"] and "row" not in model.calls


def test_rows_of_documents_that_need_confirming_are_not_shown_to_the_model(agent, model):
    choose(model, "Flour sales (Results)")
    assert "1,200" not in mill(agent, tool={"confirm": True}).ask(WALK).answer and "row" not in model.calls


LEASE = (
    "# Lease\n\nThe rent is due on the {} of each month.\n\nThe tenant may keep {} dogs.\n\nThe barn is let as it is.\n"
)
LEASES = {"lease_v1": LEASE.format("first", "two"), "lease_v2": LEASE.format("fifth", "three")}


@pytest.mark.parametrize(
    ("subject", "title", "has_rent"),
    [("dogs", "Changes that mention “dogs”:", False), ("everything", "Changes in the whole document:", True)],
)
def test_a_question_about_one_subject_gets_only_its_changes(agent, model, subject, title, has_rent):
    model.choices["job"], model.choices["subject"] = {"job": "changes"}, {"subject": subject}
    answer = tight(agent, LEASES).ask("Did the tenant get anything new on dogs?").answer
    assert answer.startswith(title) and "three dogs" in answer and ("fifth" in answer) == has_rent


def test_a_subject_that_no_change_mentions_gets_none_of_the_others(agent, model):
    model.choices["job"], model.choices["subject"] = {"job": "changes"}, {"subject": "barn"}
    model.script({"not_found": True})
    result = tight(agent, LEASES).ask("Did they alter anything about the barn?")
    assert result.status == "not_found" and "No change mentions “barn”." in result.answer


def test_two_measures_that_agree_in_some_periods_are_not_taken_for_one_row(agent, model):
    table = "## {}\n\n| | {} | {} | {} |\n|---|---|---|---|\n| Flour | {} | {} | {} |\n| Bran | 1 | 2 | {} |\n\n"
    report = table.format("Sold", 2029, 2030, 2031, 941, 1205, 1563, 3)
    report += table.format("Ordered", 2028, 2029, 2030, 777, 941, 1205, 4)
    choose(model, "Flour (Sold)")
    answer = tight(agent, {"mill": report + "The stones are dressed when worn.\n\n" * 300}).ask("Trace flour.").answer
    assert answer.splitlines()[1:] == ["- 2029: 941", "- 2030: 1205", "- 2031: 1563"]
