"""No output replaces an input, and text in an output stays text."""

import os
import re
from pathlib import Path

import pytest

from tests.support.servers import act, final

FIELD = ("-f", "code=What is the code?")


def quotes_the_code(request):
    found = re.search(r"The code is (\S+)\.", request["messages"][1]["content"])
    return {"quote": found[0], "value": found[1]}


@pytest.fixture(autouse=True)
def files(isolated, model, monkeypatch):
    Path("docs").mkdir()
    Path("docs/in.txt").write_text("The code is amber.")
    Path("docs/page.html").write_text("<p>The code is teal.</p>")
    Path("docs/sales.csv").write_text("city,sum\nGraz,4\n")
    monkeypatch.setenv("AGENTCLI_MODEL", "openai:scripted")
    monkeypatch.setenv("AGENTCLI_BASE_URL", model.url)
    monkeypatch.setenv("HOME", str(Path.cwd()))
    model.script(quotes_the_code)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        "-d docs/in.txt --csv docs/in.txt",
        "-d DOCS/In.txt --csv ~/docs/../docs/in.txt",
        "-d docs --html docs/page.html",
        "-d docs --csv docs/sales.csv",
        "-d docs/*.html --html docs/page.html",
        "-d docs --csv soft.txt",
        "-d soft.txt --csv docs/in.txt",
        "-d docs --csv hard.txt",
        "-d docs --trace docs/blank.txt",
        "-d docs/in.txt --db docs/sales.csv --csv docs/sales.csv",
        "-d docs/in.txt --db sqlite:///docs/sales.csv --csv docs/sales.csv",
        "-c setup --csv setup",
        "-c setup --csv notes.txt",
        "-c setup --html docs/page.html",
    ],
)
def test_extract_refuses_to_write_over_an_input(cli, model, arguments):
    Path("soft.txt").symlink_to("docs/in.txt")
    os.link("docs/in.txt", "hard.txt")
    Path("docs/blank.txt").touch()
    Path("notes.txt").write_text("A note")
    Path("setup").write_text("context: [{file: notes.txt}]\ntools: [{type: documents, path: docs}]")
    before = contents()

    done = cli("extract", *FIELD, *arguments.split())
    assert done.code == 2 and "among this run's inputs" in done.err
    assert contents() == before and not model.requests


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--csv t.xlsx", "name it t.csv"),
        ("--html t.PDF", "name it t.html"),
        ("--trace t.html", "name it t.jsonl"),
        ("--csv t --trace ./t", "both name"),
    ],
)
def test_an_output_is_not_written_under_a_name_that_misleads(cli, arguments, said):
    before = contents()
    done = cli("extract", "-d", "docs", *FIELD, *arguments.split())
    assert done.code == 2 and said in done.err and contents() == before


@pytest.mark.parametrize("as_glob", [False, True])
def test_extract_runs_again_onto_its_own_outputs_and_does_not_read_them(cli, as_glob):
    def table():
        docs = sorted(Path("docs").iterdir()) if as_glob else ["docs"]
        outputs = ("--csv", "docs/t.csv", "--html", "docs/t.html", "--trace", "docs/t.json")
        assert cli("extract", "-d", *docs, *FIELD, *outputs).code == 0
        return Path("docs/t.csv").read_text()

    Path("docs/sales.csv").unlink()
    first = table()
    Path("docs/t.csv").write_text(first + "opened,and,saved,by,hand\n")
    assert table().startswith(first + "opened,and,saved,by,hand") and "teal" in first

    searched = cli("search", "--exact", "amber", "-d", "docs", "--json")
    assert [item["doc"] for item in searched.json] == ["in.txt"] and "written by agentcli" in searched.err
    assert cli("extract", "-d", "docs/t.html", *FIELD, "--html", "docs/t.html").code == 2


def test_replay_writes_over_neither_the_trace_nor_what_its_run_read(cli, model):
    model.script(act("sales", "SELECT * FROM sales"), final("Graz has 4."))
    cli("ask", "-d", "docs", "--db", "docs/sales.csv", "--trace", "run", "Which sums?")
    before = contents()

    for flag, name in (("--csv", "docs/sales.csv"), ("--html", "docs/page.html"), ("--csv", "~/run")):
        assert cli("replay", "run", flag, name).code == 2
    for command in (("resume", "run", "--at", 0), ("chat", "--resume", "run"), ("ask", "Why?", "--db", "run")):
        assert cli(*command, "--trace", "~/run").code == 2
    assert contents() == before

    assert [cli("replay", "run", "--csv", "docs/sums.csv").code for _ in range(2)] == [0, 0]


def test_an_output_that_is_a_link_stays_one(cli):
    Path("latest.csv").symlink_to("may.csv")
    cli("extract", "-d", "docs/in.txt", *FIELD, "--csv", "latest.csv")
    assert Path("latest.csv").is_symlink() and "amber" in Path("may.csv").read_text()


def test_csv_on_stdout_has_no_escape_codes_and_a_file_keeps_the_value(cli, model):
    Path("odd.csv").write_text("text,n\nred \x1b[2J,1\n")
    model.script(act("odd", "SELECT * FROM odd"), final("Done."))
    cli("ask", "--db", "odd.csv", "Which rows?")
    assert cli("replay", "--csv", "-").out == "text,n\r\nred \\x1b[2J,1\r\n"

    cli("replay", "--csv", "t.csv")
    assert "red \x1b[2J" in Path("t.csv").read_text()


def test_a_piped_table_keeps_its_columns_and_runs_no_formula(cli):
    Path("odd").mkdir()
    Path("odd/a\tb\nc.txt").write_text("The code is =1+2.")
    Path("odd/=cmd\x1b.txt").write_text("The code is -5.")
    piped = cli("extract", "-d", "odd", *FIELD).out
    assert piped == "file\tcode\n'=cmd\\x1b.txt\t-5\na\\tb\\nc.txt\t'=1+2\n" == cli("replay").out

    assert "\x1b" not in cli("extract", "-d", "odd", *FIELD, "--csv", "-").out
    assert cli("search", "--exact", "1+2", "-d", "odd").out.startswith("a\\tb\\nc.txt")


def test_a_file_that_the_config_names_and_that_cannot_be_read_costs_only_its_row(cli, config):
    Path("torn.pdf").write_bytes(b"%PDF-1.4 torn")
    tools = [{"type": "document", "path": name} for name in ("torn.pdf", "docs/in.txt")]
    done = cli("extract", "-c", config(tools), *FIELD, "--json").json
    assert [row["doc"] for row in done["rows"]] == ["in.txt"] and done["skipped"][0]["doc"] == "torn.pdf"
