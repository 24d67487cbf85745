"""What a shell makes of an unquoted glob after -d or --db."""

import json
from pathlib import Path

import pytest

from agentcli import read_trace

NDAS = ["ndas/a.md", "ndas/b.md", "ndas/c.md"]


@pytest.fixture(autouse=True)
def files(isolated, model, monkeypatch):
    for name in (*NDAS, "ohio/d.md", "utah/e.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"The law of ohio governs {Path(name).stem}, as notes.txt says.")
    monkeypatch.setenv("AGENTCLI_MODEL", "openai:scripted")
    monkeypatch.setenv("AGENTCLI_BASE_URL", model.url)
    model.script("Final Answer: Hello.")


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["-d", *NDAS, "Which law?"], ""),
        (["-qd", *NDAS, "Which", "law?"], ""),
        (["Which law?", "--doc", *NDAS], ""),
        (["-d", *NDAS[:2], "-a", "zero-shot", "-d", NDAS[2], "Which law?"], ""),
        (["-d", *NDAS], "Which law?"),
    ],
)
def test_ask_reads_every_file_and_keeps_the_question(cli, arguments, stdin):
    result = cli("ask", "--json", *arguments, stdin=stdin).json
    assert result["question"] == "Which law?"
    assert read_trace(Path(result["trace"])).setup["docs"] == NDAS


def found(cli, *arguments):
    return [item["doc"] for item in cli("search", "--exact", "--json", *arguments).json]


def test_a_query_that_also_names_a_file_stays_the_query(cli):
    Path("notes.txt").write_text("See notes.txt")
    assert found(cli, "-d", *NDAS, "ohio") == found(cli, "-d", *NDAS, "notes.txt") == ["a.md", "b.md", "c.md"]
    assert found(cli, "-d", "ohio", "utah", "law of") == ["d.md", "e.md"]


def test_a_name_that_may_be_a_word_is_refused_and_a_missing_query_is_missed(cli):
    assert "'ohio' is a file or folder here" in cli("search", "-d", "ndas", "ohio", "governs").err
    assert "Missing argument" in cli("search", "-d", *NDAS).err


def test_call_keeps_its_tool_and_joins_every_table(cli):
    Path("jan").mkdir()
    Path("jan.csv").write_text("n\n1\n")
    Path("feb.csv").write_text("n\n2\n")
    done = cli("call", "--json", "--db", "jan.csv", "feb.csv", "jan", "SELECT jan.n + feb.n FROM jan, feb")
    assert done.json["rows"] == [[3]]


def test_a_command_with_no_argument_takes_folders_too(cli):
    listed = cli("tools", "--json", "-d", *NDAS, "ohio", "utah").json
    assert [tool["name"] for tool in listed if tool["type"] == "document"] == list("abcde")


def test_eval_and_resume_keep_their_file(cli):
    Path("questions.jsonl").write_text(json.dumps({"id": "q", "question": "Which law?", "answers": ["ohio"]}))
    assert cli("eval", "--json", "-d", *NDAS, "questions.jsonl").json["runs"][0]["questions"] == 1

    cli("ask", "-d", "utah", "--trace", "run.jsonl", "First?")
    cli("ask", "-d", "utah", "Second?")
    fork = cli("resume", "--json", "--at", 0, "-d", *NDAS, "run.jsonl").json
    assert fork["question"] == "First?" and len(read_trace(Path(fork["trace"])).setup["docs"]) == 4


def test_one_bad_file_or_empty_folder_among_them_is_named_and_costs_only_itself(cli):
    Path("ndas/torn.pdf").write_bytes(b"%PDF-1.4 torn")
    Path("ndas/empty").mkdir()
    done = cli("search", "--exact", "-d", *NDAS, "ndas/empty", "ndas/torn.pdf", "governs")
    assert done.code == 0 and "3 of 4 files read" in done.err and "torn.pdf" in done.err and "ndas/empty" in done.err
