"""A small model says what kind of request it has, and code does as much of it as it can."""

from pathlib import Path

import pytest

from tests.support.servers import scored

MILL = """# Arden Mill

| (in tonnes) | 2031 | 2030 | 2029 |
|---|---|---|---|
| Flour | 1,560 | 1,200 | 940 |
| Bran | 310 | 425 | 380 |

Damp spoilt 2% of the grain.
"""
RULES = """# Stones

The stones are dressed every August. The work takes nine days.

# Water

The sluice is opened at dawn. It is shut when the river floods.
"""


def tight(agent, judge="auto", **files):
    Path("docs").mkdir()
    for name, text in files.items():
        Path(f"docs/{name}.md").write_text(text)
    return agent({"type": "documents", "path": "docs"}, constraints="tight", judge=judge)


@pytest.mark.parametrize(
    ("question", "candidates", "keep", "answer"),
    [
        ("In which years was bran above 350?", "2030: 425", "> 350", "2030 (425) and 2029 (380)."),
        ("Was bran lower in 2029 or 2030?", "2029: 380; 2030: 425", "lowest", "2029 (380)."),
        ("Which product led in 2030?", "Bran: 425; Flour: 1,200", "highest", "Flour (1,200)."),
    ],
)
def test_code_compares_the_candidates_and_completes_their_row(agent, model, question, candidates, keep, answer):
    model.choices["job"] = {"job": "which"}
    model.script({"candidates": candidates, "keep": keep})
    result = tight(agent, mill=MILL).ask(question)
    assert (result.answer, result.status) == (answer, "answered")


@pytest.mark.parametrize(
    ("candidates", "keep"), [("2030: 425", "> 300"), ("Rye: 425; Flour: 1,200", "highest"), ("Bran: 425", "highest")]
)
def test_a_pick_on_another_limit_a_stray_name_or_one_candidate_is_not_answered(agent, model, candidates, keep):
    model.choices["job"] = {"job": "which"}
    model.script({"candidates": candidates, "keep": keep})
    assert tight(agent, mill=MILL).ask("Which led in 2030, above 350?").status == "unverified"


@pytest.mark.parametrize("expression", ["(1,560 + 1,200) / 2", "1,560 + 1,200 / 2"])
def test_a_mean_is_divided_by_its_count_and_as_a_whole(agent, model, expression):
    model.reads_passages()
    model.script({"calculate": expression})
    result = tight(agent, mill=MILL).ask("Flour in a typical one of the last two years, damp or not?")
    assert (result.answer, result.status) == ("(1,560 + 1,200) / 2 = 1,380", "answered")


@pytest.mark.parametrize("job", ["which", "changes"])
def test_a_difference_is_read_as_an_amount_whatever_the_model_took_it_for(agent, model, job):
    model.choices = {"job": {"job": job}, "row": {"wants": "other"}}
    model.script({"calculate": "1,560 - 1,200"})
    result = tight(agent, mill=MILL, rules=RULES).ask("What is the difference between this flour and that of before?")
    assert result.steps[0].action.job.kind == "other" and result.answer.endswith("= 360")


def test_years_are_not_taken_for_amounts(agent, model):
    model.reads_passages()
    model.script({"calculate": "2031 + 2030 - 2029"})
    assert "years for amounts" in tight(agent, mill=MILL).ask("How far did flour jump?").json["note"]


@pytest.mark.parametrize(("chance", "status"), [(0.9, "answered"), (0.02, "unverified")])
def test_an_expression_that_only_the_schema_made_the_model_write_is_not_answered(agent, model, chance, status):
    model.reads_passages()
    model.script(scored('{"calculate": "', "1,560", (" -", chance, {}), " 1,200", ('"}', 0.02, {})))
    assert tight(agent, mill=MILL).ask("How far did flour jump?").status == status


@pytest.mark.parametrize(("wanted", "status", "ending"), [('"}', "answered", "1,560"), (" *", "unverified", "1,559")])
def test_a_number_that_the_model_wanted_to_give_alone_is_its_answer(agent, model, wanted, status, ending):
    model.reads_passages()
    model.script(scored('{"calculate": "', "1,560", (" -", 0.01, {wanted: 0.9}), " 1", '"}'))
    result = tight(agent, mill=MILL).ask("How many tonnes of flour left the mill in 2031?")
    assert result.status == status and ending in result.answer


@pytest.mark.parametrize(
    ("question", "answering", "word", "citation", "status"),
    [
        ("When are the stones dressed?", 0.6, 0.6, 1, "answered"),
        ("In which month is the yearly work done?", 0.99, 0.99, 0.1, "answered"),
        ("In which month is the yearly work done?", 0.9, 0.3, 1, "unverified"),
        ("In which month is the yearly work done?", 0.3, 0.9, 1, "unverified"),
    ],
)
def test_hesitation_marks_an_answer_unless_the_reader_and_reranker_are_sure(
    agent, model, question, answering, word, citation, status
):
    model.reads_passages()
    opening = ('{"found": "', ("The stones", 0.1, {}), '", "', ("answer", answering, {}), '":', ' "')
    model.script(scored(*opening, ("In", 0.2, {}), (" August", word, {}), (" [", citation, {}), "1", ']"}'))
    result = tight(agent, rules=RULES, judge="encoder").ask(question)
    assert result.status == status and result.answer.endswith("In August")
    assert ("unsure" in result.json.get("note", "")) == (status == "unverified")


def test_a_summary_has_a_cited_point_for_each_part_and_a_quotation_for_an_invention(agent, model):
    model.choices["job"] = {"job": "summary", "section": "", "points": 2, "bullets": True}
    model.script({"part 1": "The stones are dressed in August", "part 2": "The sluice is opened by Ida Hale at 5."})
    result = tight(agent, rules=RULES).ask("Sum this up in two bullets")
    first, second = result.answer.splitlines()
    assert first == "- The stones are dressed in August." and second == '- "The sluice is opened at dawn."'
    assert result.status == "answered" and [len(claim.sources) for claim in result.claims] == [1, 1]


@pytest.mark.parametrize(("section", "given"), [("rules", None), ("moats", None), ("water", "water")])
def test_a_summary_is_of_the_whole_unless_a_section_of_that_name_exists(agent, model, section, given):
    model.choices["job"] = {"job": "summary", "section": section, "points": 1, "bullets": False}
    model.script({"part 1": "The sluice is opened at dawn."})
    assert tight(agent, rules=RULES).ask(f"Sum up the {section}").steps[0].action.input.get("section") == given


def test_a_question_for_every_file_is_answered_with_a_table_and_the_count_of_files(agent, model):
    model.choices["job"] = {"job": "each", "question": "Are pets allowed?"}
    model.script({"value": "Yes"})
    leases = {"barn": "Pets are allowed in the yard.", "shed": "The rent is due in May."}
    result = tight(agent, **leases).ask("Which of these let me keep a dog?")
    assert "| barn.md | Yes |" in result.answer and "shed.md" not in result.answer and len(model.requests) == 1
    assert result.answer.endswith("2 of 2 files looked at, but only in the passages that match best.")
    assert result.status == "answered"
    assert [source.quote for source in result.sources] == ["Pets are allowed in the yard."]


@pytest.mark.parametrize(
    "senseless",
    [{"calculate": "2031 + 2030 - 2029"}, scored('{"calculate": "', "1,560", (" -", 0.02, {}), " 1,200", '"}')],
)
def test_after_a_senseless_calculation_the_model_reads_again_without_one(agent, model, senseless):
    model.reads_passages()
    model.script(senseless, {"not_found": True})
    result = tight(agent, mill=MILL).ask("How much of the flour did the mice eat?")
    assert result.status == "not_found" and "=" not in result.answer
    offered = ["calculate" in str(request["response_format"]) for request in model.requests]
    assert offered[-2:] == [True, False]


FARMS = """# Farms

| Farm | Delivers | Road |
|---|---|---|
| Hale Farm Ltd | Rye and oats | North lane |
| Tarn | Barley | North lane |
| Wick | Rye | South lane |
| Wick (barn) | Straw | West lane |
"""


@pytest.mark.parametrize(("second", "status"), [("Hale and Wick", "answered"), ("Wick", "unverified")])
def test_a_list_that_stops_short_of_a_tables_matching_rows_is_asked_for_again(agent, model, second, status):
    model.reads_passages()
    model.script({"answer": "Wick [1]"}, {"answer": second})
    result = tight(agent, farms=FARMS).ask("List the farms that deliver rye.")
    assert "match the question too:\nHale Farm Ltd | Rye and oats | North lane\n" in model.prompt()
    assert (result.json.get("draft", result.answer), result.status) == (second, status)
    assert status == "answered" or "Hale Farm Ltd" in result.json["note"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Which farm on the south lane delivers rye?", "Wick"), ("What does Tarn deliver?", "Tarn delivers barley")],
)
def test_an_answer_with_the_only_matching_row_stands(agent, model, question, answer):
    model.reads_passages()
    model.script({"answer": answer})
    result = tight(agent, farms=FARMS).ask(question)
    assert (result.answer, result.status) == (answer, "answered") and "question too" not in model.prompt()


def test_a_question_of_fact_that_was_sorted_as_a_search_for_words_is_read(agent, model):
    model.choices["job"] = {"job": "find", "words": ["stones"]}
    model.choices["row"] = {"wants": "other"}
    model.choices["answer_is"] = {"answer_is": "fact"}
    model.script({"found": "dressed in August", "answer": "In August"})
    result = tight(agent, rules=RULES, mill=MILL).ask("Going by the files, when are the stones dressed?")

    assert result.answer == "In August" and result.status == "answered"
    assert model.calls[:2] == ["job", "answer_is"]
