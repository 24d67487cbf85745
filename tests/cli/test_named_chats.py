import shutil
from pathlib import Path

import pytest

from agentcli.storage import traces_folder
from tests.support.servers import act, final


@pytest.fixture
def chat(cli, model):
    """Types the lines into a chat over two small files."""
    Path("terms.txt").write_text("The notice period is 30 days.")
    Path("fees.txt").write_text("The fee is 500 euros.")
    model.script(final("Hello."))

    def run(*lines, flags=(), docs=("terms.txt", "fees.txt")):
        sources = [] if "--resume" in flags else ["-d", *docs, "-m", "openai:scripted", "--base-url", model.url]
        return cli("chat", *sources, "--verify", "off", *flags, stdin="".join(f"{line}\n" for line in lines))

    return run


def names(cli):
    return [row["name"] for row in cli("traces", "--json").json]


def test_a_chat_is_listed_and_found_by_its_name(chat, cli):
    assert "agentcli chat --resume 'Prüfung 2024'" in chat("Hi", flags=["--name", "Prüfung 2024"]).err
    chat("Another")
    assert names(cli) == [None, "Prüfung 2024"]
    assert "[Prüfung 2024] Hi" in cli("traces", "--named").out and "Another" not in cli("traces", "--named").out
    assert cli("replay", "PRU\u0308FUNG  2024", "--json").json["question"] == "Hi"
    assert cli("resume", "prüfung 2024").out == "Hello.\n"
    chat("Again", flags=["--resume", "prüfung 2024"])
    assert [turn["question"] for turn in cli("replay", "Prüfung 2024", "--json").json["turns"]] == ["Hi", "Again"]


def test_a_name_belongs_to_one_chat_until_that_is_renamed(chat, cli):
    chat("Hi", "/name audit", "/name Audit")
    refused = chat("Hi", flags=["--name", "AUDIT"])
    assert refused.code == 2 and "is taken" in refused.err
    assert "is taken" in chat("Second", "/name audit").err

    chat("/name old audit", flags=["--resume", "audit"])
    chat("Third", flags=["--name", "audit"])
    assert names(cli) == ["audit", "old audit", None]


def test_a_fork_leaves_the_name_with_the_original(chat, cli):
    chat("Hi", flags=["--name", "audit"])
    cli("resume", "audit", "--say", "Be brief")
    chat("More", flags=["--resume", "audit", "--trace", "fork.jsonl"])
    assert names(cli) == [None, None, "audit"]


def test_a_copy_with_the_same_name_is_not_chosen_in_silence(chat, cli):
    chat("Hi", flags=["--name", "audit"])
    shutil.copy(next(traces_folder().glob("*.jsonl")), traces_folder() / "copy.jsonl")
    outcome = cli("replay", "audit")
    assert outcome.code == 1 and "2 traces match audit" in outcome.err and "copy.jsonl" in outcome.err


@pytest.mark.parametrize("name", ["last", "Sample", "20260101-120000-ab12", "a/b", "run.jsonl", " ", "a\x1b[2Jb"])
def test_a_name_that_would_be_taken_for_something_else_is_refused(chat, cli, name):
    assert chat("Hi", flags=["--name", name]).code == 2
    assert names(cli) == []


@pytest.mark.parametrize("name", ["terms.txt", "2"])
def test_a_name_wins_over_a_document_and_over_the_start_of_an_id(chat, cli, name):
    chat("Named", flags=["--name", name])
    chat("Another")
    assert cli("replay", name, "--json").json["question"] == "Named"


def test_a_resumed_chat_shows_its_last_answers_and_keeps_stdout_for_new_ones(chat, model):
    model.script(*(final(f"Reply {word}.") for word in ("one", "two", "three", "four")))
    chat("First", "Second", "Third", "Fourth")
    outcome = chat(flags=["--resume", "last"])
    assert "4 earlier turns" in outcome.err and outcome.out == ""
    assert [word in outcome.err for word in ("First", "Reply one", "Second", "Reply four")] == [
        False,
        False,
        True,
        True,
    ]
    assert "None has changed" in outcome.err

    chat("/clear", flags=["--resume", "last"])
    assert "Reply four" not in chat(flags=["--resume", "last"]).err


def test_a_resumed_chat_says_which_files_changed_came_and_went(chat, model):
    Path("more").mkdir()
    Path("more/annex.txt").write_text("The annex is empty.")
    model.script(act("terms", "notice"), final("It is 30 days [1]."))
    chat("What is the notice period?", docs=("terms.txt", "fees.txt", "more"))

    Path("more/annex.txt").write_text("The annex overrides the terms.")
    Path("more/letter.txt").write_text("We give notice.")
    Path("fees.txt").unlink()
    outcome = chat("Hi", flags=["--resume", "last"])
    assert "Changed since the last question: annex.txt." in outcome.err
    assert "New since the last question: letter.txt." in outcome.err
    assert "Gone or unreadable since the last question: fees.txt." in outcome.err
    assert "None has changed" in chat(flags=["--resume", "last"]).err
