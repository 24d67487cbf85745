"""A question about someone that a long document never mentions."""

from pathlib import Path

import pytest

REPORT = {"type": "document", "path": "mill.md"}


@pytest.fixture(autouse=True)
def report():
    sheds = "".join(f"# Shed {n}\n\nShed {n} holds {'sacks and twine, ' * 30}\n\n" for n in range(20))
    Path("mill.md").write_text(
        "# Arden Mill\n\nThe bankers of Arden Mill are Tarn Savings. Its chief executive officer is Ida Hale.\n"
        f"Its Portuguese bankers are Douro Trust.\n\n{sheds}"
    )


@pytest.mark.parametrize(
    ("question", "unmentioned"),
    [
        ("Who are the bankers of Corby Mill?", ("Corby Mill",)),
        ("Who are its bankers in Norway?", ("Norway",)),
        ("Who are the bankers of Arden Mill?", ()),
        ("Who are the bankers of Ardenn Mill?", ()),
        ("Who are its bankers in Portugal?", ()),
        ("Who is the CEO of the mill?", ()),
        ("WHO ARE THE PRINCIPAL BANKERS?", ()),
        ("Who are the bankers? Reply in a Python list.", ()),
    ],
)
def test_a_search_says_which_names_the_document_lacks(tool, question, unmentioned):
    result = tool(REPORT)(question)
    assert result.unmentioned == unmentioned
    said = [line for line in result.text.splitlines() if "no mention" in line]
    assert said == [f"There is no mention of {name} in mill.md." for name in unmentioned]


def test_an_answer_about_someone_else_is_only_the_nearest_thing(agent, model):
    model.reads_passages()
    model.script({"answer": "Tarn Savings [1]"})
    result = agent(REPORT, constraints="tight").ask("Who are the bankers of Corby Mill?")
    assert result.answer == (
        "Not found: there is no mention of Corby Mill in mill.md. The nearest thing there: Tarn Savings"
    )
    assert result.status == "not_found"


def test_the_search_is_not_widened_for_a_name_that_is_nowhere(agent, model):
    model.reads_passages()
    model.script({"not_found": True})
    result = agent(REPORT, constraints="tight").ask("Who are the bankers of Corby Mill?")
    assert (result.answer, len(result.steps)) == ("Not found: there is no mention of Corby Mill in mill.md.", 1)


def test_a_short_text_is_left_to_the_model(agent, model):
    model.reads_passages()
    Path("mill.md").write_text("Our bankers are Tarn Savings.")
    model.script({"answer": "Tarn Savings [1]"})
    assert agent(REPORT, constraints="tight").ask("Who are the bankers of Corby Mill?").status == "answered"
