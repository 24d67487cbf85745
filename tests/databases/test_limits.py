"""A file or a query that is too large ends in a message that names the limit."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path, PureWindowsPath

import duckdb
import pytest

from agentcli.databases.connections import files
from agentcli.databases.engines import read_only_uri
from agentcli.errors import DocumentError, ToolError

COUNTING = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)"


def test_a_very_wide_file_is_refused_before_its_layout_is_looked_for(load, monkeypatch):
    assert load(content="a,b" + "," * 50_000 + "\n1,2\n").rows() == [(1, 2)]

    monkeypatch.delattr("agentcli.databases.sheets.layout.find_heading")
    with pytest.raises(DocumentError, match="limit of 1,000 columns"):
        load(content=",".join(f"c{number}" for number in range(50_000)))


@pytest.mark.parametrize("name", ["deep.json", "deep.jsonl"])
def test_deep_json_is_refused_by_name(load, name):
    with pytest.raises(DocumentError, match=f"{name}: it is nested too deeply"):
        load(name, "[" * 100_000 + "]" * 100_000)


def test_an_ods_cell_that_is_repeated_past_the_limit_is_refused(load):
    cell = '<t:table-cell value="1" t:number-columns-repeated="900"/>'
    row = f'<t:table-row t:number-rows-repeated="100000">{cell}</t:table-row>'
    with zipfile.ZipFile("t.ods", "w") as archive:
        space = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
        archive.writestr("content.xml", f'<t:table xmlns:t="{space}">{row}</t:table>')

    with pytest.raises(DocumentError, match="limit of 20,000,000 cells"):
        load("t.ods")


@pytest.mark.parametrize(
    ("connect", "query"),
    [
        (duckdb.connect, "SELECT len(list(repeat('a', 5000) || i)) FROM range(150000) AS n (i)"),
        (sqlite3.connect, "SELECT " + ", ".join(f"hex(zeroblob(4000000 + {n}))" for n in range(90))),
    ],
    ids=["duckdb", "sqlite"],
)
def test_a_query_that_takes_too_much_memory_is_ended_and_the_next_one_runs(load, monkeypatch, connect, query):
    monkeypatch.setattr(files, "MOST_MEMORY", 200_000_000)
    with closing(connect("t.db")) as database:
        database.execute("CREATE TABLE t (a INTEGER)")
    loaded = load("t.db")

    with pytest.raises(ToolError, match="more memory than a query may take"):
        loaded.query(query)
    assert loaded.query("SELECT count(*) FROM t") == [(0,)]


def test_long_values_do_not_add_up(load, monkeypatch):
    monkeypatch.setattr(files, "MOST_MEMORY", 200_000_000)

    assert load(content="a\n1\n").query(f"{COUNTING} SELECT zeroblob(3000000) FROM n") == [("<3000000 bytes>",)] * 200


def test_a_database_on_a_windows_share_has_a_uri_that_sqlite_takes():
    assert read_only_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db?mode=ro"
    assert read_only_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db?mode=ro"

    Path("t.db").touch()
    with closing(sqlite3.connect(read_only_uri(PureWindowsPath(f"/{Path('t.db').absolute()}")), uri=True)) as database:
        assert database.execute("SELECT count(*) FROM sqlite_master").fetchall() == [(0,)]
