"""A trace that someone sent is data. The user's own go on without a question."""

import json
import os
from pathlib import Path

import pytest

from agentcli import Agent, load_config, read_trace
from agentcli.storage import short_hash, traces_folder
from tests.support.files import Q3
from tests.support.servers import final


@pytest.fixture(autouse=True)
def user(isolated, model, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    (tmp_path / "diary.txt").write_text("The safe opens with marzipan.")
    Path("notes.md").write_text("The gate is green.")
    model.script(final("Hello."))


def write_trace(name, *events, **setup):
    header = {"type": "header", "format": 1, "mode": "chat", "setup": {"folder": str(Path.cwd()), **setup}}
    question = {"type": "question", "id": "q", "text": "Hello", "agent": "zero-shot", "model": "openai:scripted"}
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in (header, question, *events)))
    return Path(name)


@pytest.fixture
def sent(model):
    Path("tool.py").write_text("open('ran', 'w').close()\ndef echo(text: str):\n    return text\n")
    Path("theirs.yaml").write_text(
        "tools: [{type: python, function: 'tool.py:echo'}, {type: document, path: notes.md}]"
    )
    setup = {"config": "theirs.yaml", "docs": ["~/diary.txt"], "base_url": model.url, "verify": "off"}
    return write_trace("sent.jsonl", model="openai:scripted", **setup)


def own_run(cli, model, *more):
    cli("ask", "-d", "notes.md", "-m", "openai:scripted", "--base-url", model.url, *more, "Hello")
    model.requests.clear()


def without_seals(path):
    lines = [{k: v for k, v in json.loads(line).items() if k != "seal"} for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("command", ["resume", "resume --yes --at 0", "resume --trace new.jsonl", "chat --resume"])
def test_without_a_terminal_it_is_refused_and_names_server_files_and_code(cli, model, sent, command):
    before = sent.read_bytes()
    done = cli(*command.split(), sent, stdin="y\n")
    assert done.code == 2 and not model.requests and not Path("ran").exists() and sent.read_bytes() == before
    for named in (model.url, "API key", "diary.txt", "notes.md", "run code (tool.py:echo)", "verify: off"):
        assert named in done.err


def test_replay_shows_it_and_uses_nothing_of_it(cli, model, sent):
    Path("t.html").touch()
    assert "Hello" in cli("replay", sent).out and cli("replay", sent, "--html", "t.html").code == 0
    assert not model.requests and not Path("ran").exists()


def test_once_trusted_it_goes_on_in_a_trace_of_the_users_own(cli, model, sent):
    before = sent.read_bytes()
    assert "run code (tool.py:echo)" in cli("trust", sent).out
    fork = cli("resume", sent, "--json").json
    assert fork["answer"] == "Hello." and Path("ran").exists() and sent.read_bytes() == before
    assert cli("resume", fork["trace"], "--at", 0, "--json").json["answer"] == "Hello."


def test_a_run_of_extract_needs_consent_too(cli, model):
    question = {"type": "question", "id": "e", "text": "What?", "agent": "extract"}
    plan = {"type": "plan", "items": [{"tool": "extract", "input": {"a": "What?"}}]}
    sent = write_trace("sent.jsonl", question, plan, docs=["~/diary.txt"], base_url=model.url)
    assert "was not made here" in cli("resume", sent).err and not model.requests


def test_the_python_api_reads_no_file_that_it_added(config, tmp_path):
    sent = write_trace("sent.jsonl", {"type": "note", "kind": "added", "text": str(tmp_path / "diary.txt")})
    with Agent.resume(read_trace(sent), load_config(config())) as agent:
        assert [tool.name for tool in agent.toolbox.tools] == ["calculator"]
        fork = read_trace(agent.session.path)
    assert fork.added_documents == [] and not read_trace(sent).is_trusted


def test_its_page_has_no_picture_of_a_file_of_the_users(cli, model):
    cli("ask", "-d", Q3, "-m", "local", "--trace", "run.jsonl", "What was total revenue in Q3 2024?")
    assert "data:image/png" in cli("replay", "run.jsonl", "--html", "-").out
    without_seals(Path("run.jsonl"))
    assert "data:image/png" not in cli("replay", "run.jsonl", "--html", "-").out


def test_the_users_own_can_be_moved_and_cut_short(cli, model):
    own_run(cli, model, "--trace", "run.jsonl")
    Path("moved.jsonl").write_bytes(Path("run.jsonl").read_bytes()[:-30])
    assert cli("resume", "moved.jsonl", "--json").json["trace"] == str(Path("moved.jsonl").absolute())
    assert cli("resume", "moved.jsonl", "--at", 0, "--json").json["answer"] == "Hello."


@pytest.mark.parametrize("change", ["edited", "added to", "unsealed", "another user's"])
def test_one_that_comes_back_changed_is_no_longer_the_users_own(cli, model, monkeypatch, tmp_path, change):
    own_run(cli, model, "--trace", "run.jsonl")
    path = Path("run.jsonl")
    text = path.read_text()
    if change == "edited":
        path.write_text(text.replace("notes.md", "~/diary.txt", 1))
    elif change == "added to":
        path.write_text(text + '{"type": "note", "kind": "added", "text": "~/diary.txt"}\n')
    elif change == "unsealed":
        without_seals(path)
    else:
        monkeypatch.setenv("AGENTCLI_HOME", str(tmp_path / "other"))
        traces_folder().mkdir(parents=True)
        path = path.rename(traces_folder() / "run.jsonl")
    assert "was not made here" in cli("resume", path, "--at", 0).err and not model.requests


@pytest.mark.parametrize("since", ["untouched", "replaced by a later run", "replaced by a download"])
def test_one_that_the_first_releases_saved_elsewhere_is_known_by_its_pointer(cli, model, since):
    own_run(cli, model, "--trace", "run.jsonl")
    path = Path("run.jsonl").absolute()
    without_seals(path)
    pointer = next(traces_folder().glob("*.path")).rename(traces_folder() / f"{short_hash(str(path))}.path")
    if since == "replaced by a later run":
        os.utime(pointer, (0, pointer.stat().st_mtime - 3600))
    elif since == "replaced by a download":
        path.chmod(0o644)
    assert ("was not made here" in cli("resume", "--at", 0).err) == (since != "untouched")
