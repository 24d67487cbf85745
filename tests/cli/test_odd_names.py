"""File names whose bytes are not UTF-8, as an old archive leaves them."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.files import Q3
from tests.support.servers import act, final

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
CAFE, OTHER, FOLDER = "caf\udce9", "caf\udce8", "d\udcf6cs"


@pytest.fixture(autouse=True)
def files(isolated, model, monkeypatch):
    Path(FOLDER).mkdir()
    monkeypatch.chdir(FOLDER)
    Path(f"{CAFE}.txt").write_text("The door is amber.")
    Path(f"{OTHER}.txt").write_text("The door is teal.")
    monkeypatch.setenv("AGENTCLI_MODEL", "openai:scripted")
    monkeypatch.setenv("AGENTCLI_BASE_URL", model.url)


def test_extract_gives_each_its_row_and_names_one_that_is_broken(cli, model):
    Path(f"{CAFE}.pdf").write_bytes(b"%PDF-1.4 torn")
    model.script({"quote": "The door is", "value": "door"})
    for _ in range(2):
        done = cli(
            "extract", "-d", ".", "-f", "What is it?", "--json", "--csv", f"../{CAFE}.csv", "--html", "../t.html"
        )
        assert [row["doc"] for row in done.json["rows"]] == [r"caf\xe8.txt", r"caf\xe9.txt"]
        assert done.json["skipped"][0]["doc"] == r"caf\xe9.pdf" and len(model.requests) == 2
    assert r"caf\xe9.txt" in Path(f"../{CAFE}.csv").read_text() and r"caf\xe9.txt" in Path("../t.html").read_text()


@pytest.mark.parametrize("command", ["search door", "search --exact door", "tools", "index", "doctor", "call library"])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_command_reads_and_names_it(cli, model, command, form):
    model.script("OK")
    done = cli(*command.split(), *form, "-d", f"{CAFE}.txt", f"{OTHER}.txt")
    assert done.code == 0 and r"caf\xe9.txt" in done.out.replace("\\\\", "\\")


def test_a_run_cites_it_and_resumes_with_that_very_file(cli, model):
    model.script(act(r"caf\xe9", "door"), final("The door is amber [1]."))
    first = cli("ask", "-d", f"{CAFE}.txt", "--trace", f"{CAFE}.jsonl", "--json", "What colour is the door?").json
    assert first["sources"][0]["doc"] == r"caf\xe9.txt" and "amber" in model.prompt()
    assert cli("traces", "--json").json[0]["id"] == r"caf\xe9"

    model.script(act(r"caf\xe9", "door"), final("The door is amber [1]."))
    fork = cli("resume", first["trace"], "--at", 0, "--json")
    assert fork.json["sources"] == first["sources"] and "teal" not in model.prompt()
    assert "deleted" not in cli("resume", first["trace"], "--at", 1).err


def test_such_a_folder_tells_two_files_of_one_name_apart(cli, model):
    for folder in (CAFE, OTHER):
        Path(folder).mkdir()
        Path(folder, "menu.txt").write_text("Soup is served.")
    model.script(final("Hello."))
    cli("ask", "-d", CAFE, OTHER, "-a", "zero-shot", "Hello there")
    assert r"caf\xe9_menu" in model.prompt() and r"caf\xe8_menu" in model.prompt()


def test_a_chat_takes_up_the_file_that_was_added(cli, model):
    model.script("AI: Hello.")
    cli("chat", "-d", f"{OTHER}.txt", stdin="Hello\n/add caf\\xe9.txt\n")
    assert r"caf\xe9" in cli("chat", "--resume", "last", stdin="/tools\n").err.partition("Description")[2]


def test_a_pdf_has_its_picture_in_the_page(cli):
    Path(f"{CAFE}.pdf").write_bytes(Q3.read_bytes())
    cli("ask", "-d", f"{CAFE}.pdf", "--constraints", "tight", "What was total revenue in Q3 2024?")
    cli("replay", "--html", "../t.html")
    assert "data:image/png" in Path("../t.html").read_text()


def write_table(path):
    if path.suffix == ".csv":
        path.write_text("n\n7\n")
    elif path.suffix == ".json":
        path.write_text('[{"n": 7}]')
    elif path.suffix == ".xlsx":
        book = pytest.importorskip("openpyxl").Workbook()
        book.active.append(["n"])
        book.active.append(["=3+4"])
        book.save(path)
    elif path.suffix == ".parquet":
        with path.open("wb") as file:
            pytest.importorskip("pyarrow.parquet").write_table(pytest.importorskip("pyarrow").table({"n": [7]}), file)
    else:
        with closing(sqlite3.connect(os.fsencode(path))) as database:
            database.execute("CREATE TABLE caf AS SELECT 7 AS n")


@pytest.mark.parametrize("suffix", [".csv", ".json", ".xlsx", ".parquet", ".db"])
def test_a_table_can_be_queried(cli, suffix):
    write_table(Path(CAFE + suffix))
    for _ in range(2):
        assert cli("call", "--json", "--db", CAFE + suffix, r"caf\xe9", "SELECT n FROM caf").json["rows"] == [[7]]


def test_duckdb_opens_a_file_in_such_a_folder_and_says_why_not_one_of_such_a_name(cli):
    with pytest.importorskip("duckdb").connect(Path.cwd().parent / "made.duckdb") as database:
        database.execute("CREATE TABLE t AS SELECT 7 AS n")
    Path("../made.duckdb").rename("made.duckdb")
    assert cli("call", "--json", "--db", "made.duckdb", "made", "SELECT n FROM t").json["rows"] == [[7]]

    Path("made.duckdb").rename(f"{CAFE}.duckdb")
    assert r"caf\xe9.duckdb, because its name is not UTF-8" in cli("tools", "--db", f"{CAFE}.duckdb").err


def test_init_writes_a_config_that_finds_it(cli):
    assert cli("init").code == cli("trust").code == 0
    assert r"caf\xe9.txt" in cli("search", "--exact", "amber").out
