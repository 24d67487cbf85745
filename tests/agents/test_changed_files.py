"""What was read of a file stops counting when the file changes."""

from pathlib import Path

import pytest

from tests.support.servers import act, final

READ = act("lease", "page 1")


@pytest.fixture
def lease():
    Path("lease.md").write_text("The monthly rent is $4,200.\n")
    return {"type": "documents", "path": str(Path("lease.md").absolute())}


def raise_the_rent():
    Path("lease.md").write_text("The monthly rent is now $4,650.\n")


def test_an_earlier_turn_supports_an_answer_only_while_its_file_is_the_same(agent, model, lease):
    model.script(READ, final("The monthly rent is $4,200 [1]."), final("The monthly rent is $4,200."))
    chat = agent(lease, verify="mark")
    chat.ask("Rent?")
    assert chat.ask("Again?").status == "answered"

    raise_the_rent()
    result = chat.ask("And again?")
    assert (result.status, result.sources) == ("unverified", ())
    assert "lease.md has changed" in model.prompt() and "lease.md has changed" in result.json["warnings"][0]


def test_the_model_is_told_until_it_has_read_the_file_again(agent, model, lease):
    model.script(READ, final("$4,200 [1]"), READ, final("$4,650 [1]"), final("It is $4,200."))
    chat = agent(lease, verify="mark")
    chat.ask("Rent?")
    raise_the_rent()
    assert chat.ask("Rent now?").status == "answered"

    result = chat.ask("So?")
    assert (result.status, result.json["warnings"]) == ("unverified", [])


def test_a_resumed_question_goes_back_to_before_it_read_the_file(cli, config, model, lease):
    model.script(READ, final("$4,200 [1]"))
    cli("ask", "-c", config(lease), "Rent?")
    raise_the_rent()

    model.script(READ, final("$4,650 [1]"))
    result = cli("resume", "--at", 1, "--json").json
    assert "$4,200" not in model.prompt(-2) and "has changed" in model.prompt(-2)
    assert (result["status"], result["sources"][0]["quote"]) == ("answered", "The monthly rent is now $4,650.")


def test_rows_of_a_changed_sheet_support_nothing(agent, model):
    Path("rents.csv").write_text("flat,rent\nA,4200\n")
    model.script(act("rents", "SELECT rent FROM rents"), final("It is 4200."))
    chat = agent({"type": "sql", "path": str(Path("rents.csv").absolute())}, verify="mark")
    chat.ask("Rent?")
    assert chat.ask("Again?").status == "answered"

    Path("rents.csv").write_text("flat,rent\nA,4650\n")
    assert chat.ask("And again?").status == "unverified" and "rents.csv has changed" in model.prompt()
