"""A config, a trace and a chat that the first release wrote open whole. The files in format_1/ are never edited."""

import json
from pathlib import Path

import openpyxl
import pytest

from agentcli.storage import traces_folder

SAVED = Path(__file__).with_name("format_1")
WRITTEN_IN, WRITTEN_WITH = "/tmp/project", "http://127.0.0.1:8765/v1"


@pytest.fixture(autouse=True)
def project(isolated, model):
    """The saved files, moved to this test's folder and server."""
    for path in SAVED.iterdir():
        text = path.read_text().replace(WRITTEN_IN, str(Path.cwd())).replace(WRITTEN_WITH, model.url)
        Path(path.name).write_text(text)


def holds(now, then):
    """Whether all that was there then is still there. Keys may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_config_builds_its_tools(cli):
    names = [tool["name"] for tool in cli("tools", "-c", "agentcli.yaml", "--json").json]
    assert names == ["handbook", "orders", "calculator"]


def test_the_trace_replays_as_the_json_that_was_printed(cli):
    assert holds(cli("replay", "ask.jsonl", "--json").json, json.loads(Path("ask.json").read_text()))


def test_the_trace_is_shown_with_its_steps_answer_and_sources(cli):
    shown = cli("replay", "ask.jsonl").out
    assert "530 - 410" in shown and "orders total 245" in shown and "Kettles, 2024: 530" in shown
    assert cli("replay", "ask.jsonl", "--html", "run.html").code == 0
    assert "Kettles rose by" in Path("run.html").read_text()


def test_the_traces_are_written_as_memos_with_their_sources(cli):
    for name in ("ask", "chat"):
        assert [cli("replay", f"{name}.jsonl", "-o", f"{name}.{form}").code for form in ("md", "docx")] == [0, 0]
    memo = Path("ask.md").read_text()
    assert "from 410[^2] in 2023" in memo and "[^2]: *handbook.md, page 1*: “Kettles, 2023: 410”" in memo
    assert memo.count("530 - 410") == 1 and "27" in Path("chat.md").read_text()
    assert cli("replay", "ask.jsonl", "-o", "ask.xlsx").code == 0


def saved_as_a_run(name):
    """Where the first release kept a run of the user's own."""
    traces_folder().mkdir()
    return Path(name).rename(traces_folder() / name)


def test_the_trace_forks(cli, model):
    model.script("Kettles were 530 in 2024.")
    forked = cli("resume", saved_as_a_run("ask.jsonl"), "--at", "1", "--json").json
    assert (forked["status"], len(forked["steps"])) == ("answered", 2)
    assert "245" in model.prompt()


def test_the_chat_goes_on_from_its_pending_step_and_remembers(cli, model):
    model.script("AI: The orders from Graz total 165.")
    resumed = cli("resume", saved_as_a_run("chat.jsonl"), "--json").json
    assert (resumed["status"], resumed["steps"][0]["rows"]) == ("answered", [[165]])
    assert "27 days" in model.prompt()


def test_the_extraction_replays_as_the_json_that_was_printed_and_as_a_workbook(cli):
    assert holds(cli("replay", "extract.jsonl", "--json").json, json.loads(Path("extract.json").read_text()))
    assert cli("replay", "extract.jsonl", "-o", "table.xlsx").code == 0
    sheet = openpyxl.load_workbook("table.xlsx").active
    assert sheet["B2"].value == "27 days" and "27 days of paid leave" in sheet["B2"].comment.text


def test_the_extracted_csv_keeps_what_was_typed_into_it(cli):
    Path("extract.csv").write_text(Path("extract.csv").read_text().replace(",27 days,", ",28 days,"))
    assert "no record" in cli("replay", "extract.jsonl", "--csv", "extract.csv").err
    assert "handbook.md,28 days," in Path("extract.csv").read_text()
