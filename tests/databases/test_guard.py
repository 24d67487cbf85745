"""What the parser and a SQLite connection refuse, and what opens despite a fault."""

import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.databases.connections import SQLite
from agentcli.databases.guard import Refused, check_query
from agentcli.errors import ToolError
from tests.support.files import database, pets

HOLES = [
    "DROP TABLE pets",
    "COMMIT; DELETE FROM pets; SELECT 1",
    "SELECT 1; DELETE FROM pets",
    "WITH old AS (SELECT id FROM pets) DELETE FROM pets WHERE id IN old",
    "ATTACH 'made.db' AS made",
    "ATTACH 'pets.db' AS again",
    "VACUUM INTO 'made.db'",
    "CREATE TEMP TABLE scratch (a)",
    "PRAGMA query_only = off",
    "SELECT load_extension('made')",
    "INSERT INTO pets (id) VALUES (9) RETURNING id",
]


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
ONE_SLOW_CALL = "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 4000000, 'a') || 'b')"


@pytest.mark.parametrize("statement", HOLES)
def test_nothing_is_written_even_if_the_parser_were_bypassed(load, statement):
    before = pets().read_bytes()
    with pytest.raises(ToolError, match="read-only"):
        load("pets.db").query(statement)
    with pytest.raises(ToolError, match=r"authoriz|one statement|attached|transaction"):
        SQLite(Path("pets.db")).fetch(statement, 5, 5, None)
    assert Path("pets.db").read_bytes() == before and not Path("made.db").exists()


@pytest.mark.parametrize("statement", [ENDLESS, ONE_SLOW_CALL])
def test_a_slow_query_is_cancelled_and_the_next_one_runs(load, statement):
    loaded, started = load(pets(), timeout=1), time.monotonic()
    with pytest.raises(ToolError, match="timed out"):
        loaded.query(statement)
    assert time.monotonic() - started < 10 and loaded.query("SELECT count(*) FROM pets") == [(3,)]


def test_ctrl_c_ends_one_slow_call(load):
    loaded, started = load(pets(), timeout=60), time.monotonic()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(1)
    try:
        with pytest.raises(KeyboardInterrupt):
            loaded.query(ONE_SLOW_CALL)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert time.monotonic() - started < 10 and loaded.query("SELECT count(*) FROM pets") == [(3,)]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM owners",
        "SELECT * FROM main.OWNERS",
        "SELECT (SELECT name FROM owners) FROM pets",
        "SELECT * FROM (WITH owners AS (SELECT 1) SELECT * FROM owners), owners",
        "SELECT sql FROM sqlite_master",
        "SELECT * FROM pragma_table_info('owners')",
    ],
)
def test_tables_limits_what_can_be_seen(load, statement):
    with pytest.raises(ToolError, match=r"no such table is available|authoriz"):
        load(pets(), tables=["pets"]).query(statement)


def test_a_stale_view_or_a_missing_extension_is_named_and_the_rest_opens(load):
    script = """
        CREATE TABLE kept (a); INSERT INTO kept VALUES (1); CREATE VIEW stale AS SELECT * FROM gone;
        CREATE VIRTUAL TABLE memos USING fts5(body); PRAGMA writable_schema = on;
        INSERT INTO sqlite_master VALUES ('table', 'shapes', 'shapes', 0, 'CREATE VIRTUAL TABLE shapes USING absent');
    """
    loaded = load(database("odd.db", script))
    assert (loaded.names, loaded.columns("memos"), loaded.rows("kept")) == (["kept", "memos"], ["body"], [(1,)])
    assert "stale cannot be read" in loaded.said and "no such module: absent" in loaded.said
    assert not load("odd.db", tables=["kept"]).warnings
    with pytest.raises(ToolError, match=r"no such table: main\.gone"):
        load("odd.db", tables=["stale"])


def test_an_edited_database_file_is_read_again(load):
    loaded = load(pets())
    assert (loaded.database.tables["pets"].rows, loaded.database.tables["pets"].from_sheet) == (3, False)
    with closing(sqlite3.connect("pets.db")) as other:
        other.executescript("CREATE TABLE vets (name); DELETE FROM pets")
    assert "vets" in loaded.names and loaded.database.tables["pets"].rows == 0


def test_a_server_is_sent_the_words_that_were_checked_and_no_comment():
    written = "SELECT ifnull(a, '-- x') /* why */ / 2 # so\nFROM t;"
    assert check_query(written, "mysql").text == "SELECT ifnull(a, '-- x') / 2 FROM t"


def test_a_statement_past_the_limit_is_refused():
    with pytest.raises(Refused, match="20,000"):
        check_query("SELECT 1" + " " * 20_000, "sqlite")


WRITES = ["DELETE FROM t", "UPDATE t SET a = 1", "INSERT INTO t VALUES (1)", "DROP TABLE t", "SELECT * INTO u FROM t"]
WRAPPERS = [
    "{}",
    "SELECT 1; {}",
    "{}; SELECT 1",
    "WITH w AS ({}) SELECT 1",
    "WITH w AS (SELECT 1) {}",
    "/* SELECT */ {}",
    "EXPLAIN ANALYZE {}",
]
DIALECTS = st.sampled_from(["sqlite", "postgres", "mysql", "duckdb"])


@given(
    st.sampled_from(WRITES),
    st.sampled_from(WRAPPERS),
    st.sampled_from([" ", "\n", "/**/", "\t"]),
    st.booleans(),
    DIALECTS,
)
def test_no_disguise_gets_a_write_past_the_guard(write, wrapper, space, lower, dialect):
    statement = wrapper.format(write.replace(" ", space))
    with pytest.raises(ToolError):
        check_query(statement.lower() if lower else statement, dialect)


@given(st.text(st.characters(exclude_characters="'\\!", codec="utf-8")) | st.sampled_from(WRITES), DIALECTS)
def test_any_text_in_a_string_is_only_a_string(text, dialect):
    assert check_query(f"SELECT a FROM t WHERE b = '{text}'", dialect).tree.args["where"].this.expression.name == text
