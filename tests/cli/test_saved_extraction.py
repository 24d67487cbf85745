from pathlib import Path

import pytest

from tests.support.servers import act, final


@pytest.fixture
def folder(config, model):
    Path("barn.md").write_text("# Barn\n\nThe rent is $900 a month.")
    Path("shed.md").write_text("# Shed\n\nKeep the door shut.")
    model.script(lambda request: {"quote": "The rent is $900 a month.", "value": "$900"})
    return config({"type": "documents", "path": "*.md"})


def test_replay_gives_what_extract_gave(cli, folder):
    arguments = ("extract", "-c", folder, "-f", "rent=What is the rent?")
    shown = cli(*arguments, "--csv", "t.csv", "--html", "t.html")
    assert cli("replay").out == shown.out and "barn.md\t$900" in shown.out
    assert cli("replay", "--csv", "again.csv").code == 0 and Path("again.csv").read_text() == Path("t.csv").read_text()
    assert "barn.md,$900," in cli("replay", "--csv", "-").out
    assert cli("replay", "--html", "-").out == Path("t.html").read_text()
    assert "extract ← shed.md" in cli("replay", "--full").out
    assert cli(*arguments, "--json").json == cli("replay", "--json").json


def test_resume_runs_it_again_and_it_cannot_be_steered(cli, folder):
    first = cli("extract", "-c", folder, "-f", "rent=What is the rent?", "--json").json
    assert cli("resume", "--json").json["rows"] == first["rows"]
    assert "no steps to steer" in cli("resume", "--say", "Hurry").err
    assert "no chat" in cli("chat", "--resume", "last").err


def test_an_answer_that_is_the_table_of_every_file_shows_it_once(cli, folder, model):
    cell = {"quote": "The rent is $900 a month.", "value": "$900"}
    answer = final("| file | rent |\n|---|---|\n| barn.md | $900 |")

    def reply(request):
        prompt = str(request["messages"])
        if "Action Input" not in prompt:
            return cell if "$900" in prompt else {"quote": "", "value": ""}
        return answer if "files read" in prompt else act("library", '{"each": "What is the rent?"}')

    model.script(reply)
    asked = cli("ask", "-c", folder, "What is the rent in each?")
    assert "| barn.md | $900 |" in asked.out and "2 of 2 files read" in asked.err and "───" not in asked.err
