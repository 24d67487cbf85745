import csv
import json
import os
import re
import signal
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from openpyxl import load_workbook

from agentcli.cli.question_list import read_question_file
from agentcli.errors import UsageError
from tests.support.servers import Reply, act, final, refusing

TERMS = {"type": "documents", "path": "docs"}


def asked_in(request):
    return re.findall(r"Topic \d+\?", json.dumps(request["messages"]))[-1]


def echo(request):
    return final(f"About {asked_in(request)[:-1]}.")


def lines_of(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def write_topics(count):
    Path("q.txt").write_text("".join(f"Topic {number}?\n" for number in range(1, count + 1)))


@pytest.fixture
def ask(cli, config, model):
    """Asks q.txt of the given tools, with no check."""
    model.script(echo)

    def run(*flags, tools=(), **options):
        return cli("ask", "-c", config(*tools, **options), "--verify", "off", "--questions", "q.txt", *flags)

    return run


@pytest.fixture
def docs():
    Path("docs").mkdir()
    Path("docs/terms.txt").write_text("The notice period is 30 days.")


def test_questions_are_asked_side_by_side_and_printed_in_the_files_order(ask, cli, model):
    together = threading.Barrier(4, timeout=10)

    def slow_for_the_first(request):
        together.wait()
        return Reply(echo(request), delay=0.2 if asked_in(request) == "Topic 1?" else 0)

    model.script(slow_for_the_first)
    write_topics(4)
    outcome = ask("--json")

    assert outcome.code == 0
    assert [line["answer"] for line in lines_of(outcome)] == [f"About Topic {n}." for n in (1, 2, 3, 4)]
    assert [model.prompt(n).count("Topic") for n in range(4)] == [1, 1, 1, 1]
    assert "4 of 4 done" in outcome.err and "4 questions: 4 answered." in outcome.err
    for line in lines_of(outcome):
        assert line["usage"]["model_calls"] == 1
        assert cli("replay", line["trace"], "--json").json == line


def test_a_small_model_is_asked_one_at_a_time(ask, model):
    busy, overlaps = threading.Lock(), []

    def alone(request):
        overlaps.append(busy.locked())
        with busy:
            time.sleep(0.03)
        return echo(request)

    model.script(alone)
    write_topics(3)
    ask("--constraints", "loose", llm={"profile": {"small": True}})
    assert overlaps == [False] * 3


def test_each_question_has_its_own_open_article(ask, model):
    articles = [{"title": f"Topic {n}", "text": f"It is a thing. Its colour is shade{n}."} for n in (1, 2)]
    Path("articles.jsonl").write_text("\n".join(map(json.dumps, articles)))
    both_open = threading.Barrier(2, timeout=10)

    def look_up(request):
        text = json.dumps(request["messages"])
        if "Result 1 of" in text:
            return final("Done.")
        if "It is a thing" not in text:
            return act("wikipedia", asked_in(request)[:-1])
        both_open.wait()
        return act("wikipedia", "Lookup[colour]")

    model.script(look_up)
    write_topics(2)
    first, second = lines_of(ask("--json", tools=[{"type": "wikipedia", "path": "articles.jsonl"}]))
    assert "shade1" in first["steps"][1]["observation"] and "shade2" in second["steps"][1]["observation"]


def test_failures_do_not_end_the_list_and_only_they_are_asked_again(ask, model):
    def filtered(request):
        if "Topic" not in json.dumps(request["messages"]):
            return "OK"
        return echo(request) if asked_in(request) in ("Topic 7?", "Topic 8?") else refusing(400, "content filter")

    model.script(filtered)
    write_topics(8)
    outcome = ask("--json")
    assert outcome.code == 1
    assert [line["status"] for line in lines_of(outcome)] == ["error"] * 6 + ["answered"] * 2

    model.script(echo)
    model.requests.clear()
    assert ask().code == 0
    assert sorted(map(asked_in, model.requests)) == [f"Topic {n}?" for n in range(1, 7)]


def test_a_bad_key_stops_the_list_early(ask, model):
    model.script(refusing(401, "bad key"))
    write_topics(200)
    outcome = ask("--json")
    assert outcome.code == 1 and "refused the API key" in outcome.err
    assert len(model.requests) <= 7
    assert [line["question"] for line in lines_of(outcome)] == [f"Topic {n}?" for n in range(1, 201)]


def test_an_answer_that_the_judge_failed_on_is_asked_again(cli, config, model, docs):
    model.script(act("terms", "notice"), final("The notice period is 30 days [1]."))
    model.judges.insert(0, lambda case: refusing(401, "bad key"))
    write_topics(1)
    command = ("ask", "-c", config(TERMS), "--questions", "q.txt")
    first = cli(*command)
    assert first.code == 3 and "The judge gave no verdict" in first.out

    model.script(act("terms", "notice"), final("The notice period is 30 days [1]."))
    second = cli(*command)
    assert second.code == 0
    assert re.search(r"Topic 1\?.*30 days.*terms\.txt", second.out, re.DOTALL)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_after_ctrl_c_the_same_command_asks_only_what_is_missing(ask, spawn, config, model, cli):
    model.script(lambda request: Reply(echo(request), delay=60 if asked_in(request) == "Topic 2?" else 0))
    write_topics(3)
    process = spawn("ask", "-c", config(), "--verify", "off", "--questions", "q.txt", "--json")
    while "2 of 3 done" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=10)
    assert process.returncode == 130
    assert [json.loads(line)["status"] for line in out.splitlines()] == ["answered", "interrupted", "answered"]

    model.script(echo)
    outcome = ask("--json")
    assert outcome.code == 0 and len(lines_of(outcome)) == 3
    assert sorted(map(asked_in, model.requests)) == ["Topic 1?", "Topic 2?", "Topic 2?", "Topic 3?"]


def test_an_answer_is_used_again_only_while_all_that_it_rests_on_is_the_same(ask, model, docs):
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE orders (total)")
        write_topics(1)

        def is_asked(*flags, **options):
            model.requests.clear()
            assert ask(*flags, tools=[TERMS, {"type": "sql", "path": "shop.db"}], **options).code == 0
            return bool(model.requests)

        assert is_asked() and not is_asked()
        Path("docs/terms.txt").touch()
        assert not is_asked()
        Path("docs/terms.txt").write_text("The notice period is 60 days.")
        assert is_asked()
        Path("docs/annex.txt").write_text("The annex overrides the terms.")
        assert is_asked()
        database.execute("INSERT INTO orders VALUES (5)")
        assert is_asked()
        assert is_asked("-m", "openai:other")
        assert is_asked(agent={"instructions": "Be brief."})
        assert is_asked("--fresh") and not is_asked()


def test_a_finished_list_is_asked_again_where_a_change_could_not_be_seen(ask, model, wiki):
    write_topics(1)
    for _ in range(2):
        ask(tools=[{"type": "wikipedia", "api_url": wiki.url}])
    assert len(model.requests) == 2


def test_the_list_is_no_document_and_a_skipped_file_is_named_once_and_in_every_result(cli, config, model, docs):
    model.script(echo)
    Path("docs/q.txt").write_text("Topic 1?\nTopic 2?\nTopic 1?\n")
    Path("docs/broken.pdf").write_text("no PDF")
    outcome = cli("ask", "-c", config(TERMS), "--verify", "off", "--questions", "docs/q.txt", "--json")
    assert len(model.requests) == 2 and "q.txt" not in model.prompt()
    assert outcome.err.count("broken.pdf") == 1
    assert ["broken.pdf" in line["warnings"][0] for line in lines_of(outcome)] == [True] * 3


def test_a_sheet_in_the_folder_that_changes_is_asked_about_again(ask, model, docs):
    write_topics(1)
    for total in (5, None, 6):
        if total:
            Path("docs/sales.csv").write_text(f"city,total\nOslo,{total}\n")
        ask(tools=[TERMS])
    assert len(model.requests) == 2


def test_every_answer_from_a_sheet_says_what_was_set_aside_in_it(ask, model, docs, monkeypatch):
    monkeypatch.setattr(
        "agentcli.tools.documents.loading._FEW_SHEETS", 0
    )  # among many, a sheet warns when it is queried
    Path("docs/sales.csv").write_text("city,total\nOslo,5\nRome,7\nBern,9\nTotal,21\n")
    query = act("sales", "SELECT sum(total) FROM sales")
    model.script(lambda request: final("21") if "SELECT sum(total)" in json.dumps(request["messages"]) else query)
    write_topics(2)
    first, second = lines_of(ask("--json", tools=[TERMS]))
    assert first["warnings"] and first["warnings"] == second["warnings"]


def test_all_answers_go_into_one_file_of_any_form(cli, config, model, docs):
    def reply(request):
        if asked_in(request) == "Topic 3?":
            return refusing(400, "content filter")
        if "[1] terms.txt" not in json.dumps(request["messages"]):
            return act("terms", "notice")
        return final(f"The notice period is {30 if asked_in(request) == 'Topic 1?' else 45} days [1].")

    model.script(reply)
    Path("q.txt").write_text("Topic 1?\n=Topic 2?\nTopic 3?\n")
    for form in ("csv", "xlsx", "json", "md"):
        assert cli("ask", "-c", config(TERMS), "--questions", "q.txt", "-o", f"answers.{form}").code == 1

    with Path("answers.csv").open(encoding="utf-8-sig", newline="") as file:
        right, doubted, failed = csv.DictReader(file)
    assert (right["question"], right["answer"]) == ("Topic 1?", "The notice period is 30 days.")
    assert "terms.txt" in right["sources"] and "30 days" in right["sources"]
    assert doubted["question"] == "'=Topic 2?" and "Not borne out: 45" in doubted["notes"]
    assert "before the model had answered (HTTP 400)" in failed["notes"] and "127.0.0.1" not in failed["notes"]

    statuses = ["answered", "unverified", "error"]
    sheet = load_workbook("answers.xlsx").active
    assert [cell.value for cell in sheet["C"]] == ["status", *statuses] and sheet["A3"].data_type == "s"
    assert [answer["status"] for answer in json.loads(Path("answers.json").read_text())] == statuses
    assert re.search("Topic 1.*30 days.*Topic 2.*Unverified.*Topic 3", Path("answers.md").read_text(), re.DOTALL)


def test_an_output_takes_the_place_neither_of_the_questions_nor_of_answers_when_there_are_none(cli, config, model):
    model.script(refusing(401, "bad key"))
    Path("q.md").write_text("Topic 1?")
    Path("answers.md").write_text("Earlier answers")
    assert cli("ask", "-c", config(), "--questions", "q.md", "-o", "q.md").code == 2
    assert cli("ask", "-c", config(), "--questions", "q.md", "-o", "answers.md").code == 1
    assert (Path("q.md").read_text(), Path("answers.md").read_text()) == ("Topic 1?", "Earlier answers")


def test_questions_can_be_piped(cli, config, model):
    model.script(echo)
    outcome = cli("ask", "-c", config(), "--verify", "off", "--questions", "-", "-q", stdin="Topic 1?\n\nTopic 2?")
    assert re.findall(r"About Topic \d", outcome.out) == ["About Topic 1", "About Topic 2"]
    assert outcome.err == ""


def test_ask_says_when_it_takes_stdin_as_a_document(cli, config, model):
    model.script(echo)
    outcome = cli("ask", "-c", config(), "--verify", "off", "-q", "Topic 1?", stdin="Topic 2?\nTopic 3?\n")
    assert "Read stdin as the document stdin.txt (18 bytes)" in outcome.err and "--questions" in outcome.err


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("q.txt", "\ufeffWho signed, and when?\r\n\r\n  Où est le café ?  \r\n".encode()),
        ("q.txt", "Who signed, and when?\r\nOù est le café ?".encode("utf-16")),
        ("q.md", "- Who signed, and when?\n- Où est le café ?\n".encode()),
        ("q.csv", 'Question\r\n"Who signed, and when?"\r\nOù est le café ?\r\n'.encode("utf-8-sig")),
        ("q.csv", "Who signed, and when?\nOù est le café ?\n".encode()),
        ("q.csv", "Due diligence\n\nNo;Question\n1;Who signed, and when?\n;\n2;Où est le café ?\n".encode()),
    ],
)
def test_the_file_is_read_however_it_was_saved(name, data):
    Path(name).write_bytes(data)
    assert read_question_file(Path(name)) == ["Who signed, and when?", "Où est le café ?"]


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("q.txt", b" \n\n", "holds no questions"),
        ("q.docx", b"PK\x03\x04\x00\x00\x08\x00\xff\x01", "plain text"),
        ("q.pdf", b"%PDF-1.4\n1 0 obj\n", "no list of questions"),
        ("q.txt", b"{\\rtf1\\ansi Who signed?}", "no list of questions"),
        ("q.jsonl", b'{"question": "Who signed?"}\n', "no list of questions"),
        ("q.csv", b"city,total\nOslo,5\n", "has 2 columns"),
    ],
)
def test_what_is_no_list_of_questions_is_refused(name, data, problem):
    Path(name).write_bytes(data)
    with pytest.raises(UsageError, match=problem):
        read_question_file(Path(name))
