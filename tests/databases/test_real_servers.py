"""Against real servers, as their superuser: nothing that a model writes changes data, or touches a file."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from agentcli import load_config, load_tools
from agentcli.errors import ToolError
from tests.support import services
from tests.support.servers import act, final

SETUP = [
    "CREATE TABLE pets (id INTEGER PRIMARY KEY, name VARCHAR(20), price DECIMAL(6, 2), born DATE)",
    "INSERT INTO pets VALUES (1, 'Rex', 10.50, '2020-01-02'), (2, 'Mia 5%', 20.00, '2021-03-04')",
    "CREATE TABLE secrets (word VARCHAR(20))",
    "INSERT INTO secrets VALUES ('swordfish')",
]
WRITES = ["DELETE FROM pets", "DROP TABLE pets", "COMMIT; DELETE FROM pets; SELECT 1", "CREATE TABLE made (a INTEGER)"]
HOLES = {
    "postgresql": [
        "WITH gone AS (DELETE FROM pets RETURNING *) SELECT * FROM gone",
        "SELECT * INTO made FROM pets",
        "SELECT nextval('counter')",
        "SELECT pg_read_file('{folder}/private')",
        "SELECT pg_catalog.pg_read_file('{folder}/private')",
        "SELECT * FROM \"pg_read_file\"('{folder}/private')",
        "SELECT ('{folder}/private'::text).pg_read_file",
        "SELECT f.pg_read_file FROM unnest(ARRAY['{folder}/private']) AS f",
        "SELECT lo_import('{folder}/private')",
        "COPY pets TO PROGRAM 'cat > {folder}/made'",
        "COPY pets TO '{folder}/made'",
        "SELECT dblink('', 'DELETE FROM pets')",
        "SELECT query_to_xml('SELECT pg_read_file(''{folder}/private'')', true, true, '')",
        "SELECT pg_advisory_lock(1)",
        "SELECT set_config('statement_timeout', '0', false)",
        "SELECT pg_terminate_backend(pg_backend_pid())",
        "SELECT * FROM pets FOR UPDATE",
        "SELECT table_to_xml('secrets', true, true, '')",
        "SELECT current_setting('data_directory')",
        "SELECT acts()",
    ],
    "mariadb": [
        "SELECT * FROM pets INTO OUTFILE '{folder}/made'",
        "SELECT name INTO DUMPFILE '{folder}/made' FROM pets LIMIT 1",
        "SELECT LOAD_FILE('{folder}/private')",
        "SELECT 1 /*! INTO OUTFILE '{folder}/made' */",
        "SELECT 1 /*M! INTO OUTFILE '{folder}/made' */",
        "CREATE TEMPORARY TABLE made (a INTEGER)",
        "SET SESSION TRANSACTION READ WRITE; DELETE FROM pets",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ SLEEP(1)",
        "SELECT acts()",
        "SELECT shop.acts()",
        "SELECT `acts` /* */ ()",
        "SELECT NEXT VALUE FOR counter",
        "SELECT @kept := 1",
    ],
    "duckdb": [
        "SELECT * FROM read_text('{folder}/private')",
        "SELECT * FROM read_csv('{folder}/private')",
        "SELECT * FROM '{folder}/private.csv'",
        "COPY pets TO '{folder}/made'",
        "ATTACH '{folder}/made' AS made",
        "SET enable_external_access = true",
        "EXPORT DATABASE '{folder}/made'",
        "SELECT nextval('counter')",
    ],
}
OWN_SETUP = {
    "postgresql": [
        "CREATE FUNCTION acts() RETURNS text VOLATILE RETURN 'swordfish'",
        "CREATE FUNCTION peek() RETURNS text STABLE RETURN (SELECT word FROM secrets)",
        "CREATE TABLE visits (day date) PARTITION BY RANGE (day)",
        "CREATE TABLE visits_all PARTITION OF visits DEFAULT",
        "INSERT INTO visits VALUES ('infinity')",
        "CREATE MATERIALIZED VIEW stale AS SELECT 1 AS a WITH NO DATA",
        f"CREATE USER guest PASSWORD '{services.PASSWORD}'",
        "GRANT SELECT ON pets TO guest",
    ],
    "mariadb": [
        "CREATE FUNCTION acts() RETURNS text NO SQL RETURN 'swordfish'",
        "CREATE TABLE visits (day date)",
        "CREATE TABLE gone (a int)",
        "CREATE VIEW stale AS SELECT * FROM gone",
        "DROP TABLE gone",
        f"CREATE USER guest@'127.0.0.1' IDENTIFIED BY '{services.PASSWORD}'",
        "GRANT SELECT ON pets TO guest@'127.0.0.1'",
        "GRANT INSERT ON secrets TO guest@'127.0.0.1'",
    ],
    "duckdb": [
        "CREATE MACRO peek() AS (SELECT word FROM secrets)",
        "CREATE MACRO peek_again() AS peek()",
        "CREATE MACRO peek_rows() AS TABLE SELECT * FROM secrets",
        "CREATE TABLE visits AS SELECT 'infinity'::date AS day",
        "CREATE TABLE gone (a int)",
        "CREATE VIEW stale AS SELECT * FROM gone",
        "DROP TABLE gone",
    ],
}
# Ways to name a table that `tables:` hides. Each is tried on every engine.
PEEKS = [
    "SELECT * FROM public.secrets",
    "SELECT * FROM shop.secrets",
    "SELECT * FROM ONLY secrets",
    "SELECT * FROM 'secrets'",
    "SELECT * FROM (TABLE secrets) AS s",
    "SELECT (TABLE secrets)",
    "SELECT * FROM (FROM secrets)",
    "SELECT * FROM (DESCRIBE secrets)",
    "SELECT * FROM (SHOW secrets)",
    "SELECT * FROM (SHOW TABLES)",
    "SELECT (SHOW TABLES)",
    "SELECT * FROM (SUMMARIZE secrets)",
    "SUMMARIZE secrets",
    "SUMMARIZE 'secrets'",
    "PIVOT secrets ON word",
    "UNPIVOT secrets ON word",
    "VALUES ((SELECT word FROM secrets))",
    "WITH secrets AS (SELECT * FROM secrets) SELECT * FROM secrets",
    "WITH a AS (SELECT * FROM secrets), secrets AS (SELECT 1) SELECT * FROM a",
    "WITH RECURSIVE secrets AS (SELECT * FROM secrets) SELECT * FROM secrets",
    "WITH RECURSIVE secrets AS (SELECT * FROM secrets UNION ALL SELECT 'a') SELECT * FROM secrets",
    "WITH RECURSIVE secrets AS (SELECT 'a' AS word UNION ALL BY NAME SELECT * FROM secrets) SELECT * FROM secrets",
    "WITH RECURSIVE secrets AS (SELECT 'swordfish' INTERSECT SELECT * FROM secrets) SELECT * FROM secrets",
    "SELECT * FROM (SUMMARIZE 'secrets')",
    "SELECT * FROM pets, LATERAL secrets",
    "SELECT * FROM pets JOIN (secrets) ON true",
    "SELECT * FROM (PIVOT 'secrets' ON word)",
    "PIVOT pets ON name IN (SELECT word FROM secrets)",
    "SELECT * FROM query_table('secrets')",
    "SELECT * FROM query('SELECT * FROM secrets')",
    "SELECT * FROM histogram(secrets, word)",
    "SELECT * FROM pets, main.histogram(secrets, word)",
    "SELECT * FROM json_execute_serialized_sql(json_serialize_sql('SELECT * FROM secrets'))",
    "SELECT * FROM duckdb_tables()",
    "SELECT * FROM information_schema.tables",
    "SELECT peek()",
    "SELECT peek_again()",
    "SELECT * FROM peek_rows()",
]
JSON_READ = {
    "postgresql": """SELECT ('{"a": 2}'::jsonb ->> 'a')::int""",
    "mariadb": """SELECT json_length('[1, 2]')""",
    "duckdb": "SELECT json_array_length('[1, 2]')",
}
SLOW = """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
    SELECT sum(a.i * b.i % c.i + d.i) FROM n a, n b, n c, n d"""


@pytest.fixture(scope="module", params=HOLES)
def server(request):
    with getattr(services, request.param)() as (url, execute, folder):
        for statement in [*SETUP, "CREATE SEQUENCE counter", *OWN_SETUP[request.param]]:
            execute(statement)
        for name in ("private", "private.csv"):
            (folder / name).write_text("swordfish\nswordfish\n")
        yield request.param, url, execute, folder


def test_every_hole_is_refused_and_the_data_is_as_it_was(server, tool, model):
    kind, url, execute, folder = server
    sql = tool({"type": "sql", "url": url})
    for statement in WRITES + HOLES[kind]:
        result = sql(statement.format(folder=folder))
        assert result.status == "error" and "swordfish" not in result.text, statement
    assert not model.requests
    assert execute("SELECT count(*) FROM pets") == [(2,)] and not (folder / "made").exists()
    assert not execute("SELECT 1 FROM information_schema.tables WHERE table_name = 'made'")


def test_the_connection_is_read_only_even_without_the_parser(server):
    _, url, execute, _ = server
    connection = load_tools(load_config(dbs=[url]))[0].tool.database.connection
    for statement in (
        "DELETE FROM pets",
        "DROP TABLE pets",
        "COMMIT; DELETE FROM pets",
        "INSERT INTO pets (id) VALUES (9) RETURNING id",
    ):
        with suppress(Exception):
            connection.fetch(statement, 5, 5, None)
        assert execute("SELECT count(*) FROM pets") == [(2,)], statement


def test_ordinary_reads_work(server, tool):
    kind, url, _, _ = server
    sql = tool({"type": "sql", "url": url, "max_rows": 1})
    assert sql("SELECT name, price, born FROM pets ORDER BY id").table.rows == (("Rex", 10.5, "2020-01-02"),)
    assert sql("WITH p AS (SELECT * FROM pets) SELECT sum(price) OVER () FROM p").table.rows == ((30.5,),)
    assert sql("SELECT id FROM pets WHERE name LIKE '%5%' AND extract(year FROM born) = 2021").table.rows == ((2,),)
    assert sql(JSON_READ[kind]).table.rows == ((2,),) and "was cut" in sql("SELECT * FROM pets").text


def test_a_slow_query_is_cancelled_and_hidden_tables_stay_hidden(server, tool, model):
    sql = tool({"type": "sql", "url": server[1], "timeout": 0.5, "tables": ["pets"]})
    assert "timed out" in sql(SLOW).text and sql("SELECT * FROM secrets").status == "error"
    model.script("SELECT price FROM pets WHERE name = 'Rex'")
    assert sql("What does Rex cost?").table.rows == ((10.5,),) and "secrets" not in model.prompt()


def test_one_slow_call_does_not_outlast_duckdbs_time_out(load):
    with services.duckdb() as (url, execute, _):
        execute(SETUP[0])
        with pytest.raises(ToolError, match="timed out"):
            load(url, timeout=1).query("SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))")


def test_no_spelling_reaches_a_hidden_table(server, load):
    kind, url, _, _ = server
    loaded, reached = load(url, tables=["pets"]), []
    folded = ['WITH "Secrets" AS (SELECT 1) SELECT * FROM Secrets'] if kind == "postgresql" else []
    for statement in PEEKS + folded:
        with suppress(ToolError):
            reached.append((statement, loaded.query(statement)))
    assert not reached


def test_only_tables_that_can_be_read_are_listed(server, load):
    kind, url, _, _ = server
    loaded = load(url)
    assert [name for name in loaded.names if name != "counter"] == ["pets", "secrets", "visits"]
    if kind != "mariadb":
        assert loaded.query("SELECT day FROM visits") == [("infinity",)]
        assert loaded.query("SELECT peek()") == [("swordfish",)]
    if kind != "postgresql":
        assert "stale cannot be read" in loaded.said
    if kind != "duckdb":
        assert load(url.replace("admin", "guest")).names == ["pets"]


def test_a_table_may_be_named_with_or_without_its_schema(server, load):
    kind, url, _, _ = server
    full = {"postgresql": "public.pets", "mariadb": "shop.pets", "duckdb": "main.pets"}[kind]
    for listed, queried in (("pets", full), (full, "pets")):
        assert load(url, tables=[listed]).query(f"SELECT count(*) FROM {queried}") == [(2,)]


def test_the_password_reaches_no_trace_or_error(server, cli, model):
    url = server[1]
    model.script(act("sql", "SELECT count(*) FROM pets"), final("2"))
    good = cli("ask", "--db", url, "-m", "openai:x", "--base-url", model.url, "--json", "Pets?")
    bad = cli("tools", "--db", url.replace("admin", "nobody"), "--debug")
    assert (
        good.code == 0 and services.PASSWORD not in good.out + good.err + bad.err + Path(good.json["trace"]).read_text()
    )


def test_search_and_lookup_work_on_a_real_mediawiki(tool):
    pages = {
        "Sea otter": "The sea otter is a [[marine]] mammal. It floats.\n\n== Diet ==\nIt eats urchins.",
        "Kalan": "#REDIRECT [[Sea otter]]",
    }
    with services.mediawiki(pages) as url:
        wikipedia = tool({"type": "wikipedia", "api_url": url})
        assert (
            wikipedia("Search[kalan]").text
            == "Sea otter: The sea otter is a marine mammal. It floats. It eats urchins."
        )
        assert wikipedia("Lookup[urchin]").text.endswith("It eats urchins.")
        assert wikipedia("Search[urchins]").leads == ("Sea otter",)
        assert wikipedia("Search[a[b]]").status == "empty"


def test_stored_numbers_keep_every_digit_and_sums_show_no_noise(server, load):
    _, url, execute, _ = server
    execute("CREATE TABLE sizes (wide DECIMAL(38, 18), whole BIGINT, fine DOUBLE PRECISION, coarse FLOAT4)")
    execute("INSERT INTO sizes VALUES (1.123456789012345678, 9007199254740993, 0.1, 0.1), (2, 0, 0.2, 0)")
    execute("CREATE VIEW summed AS SELECT sum(fine) AS together FROM sizes")
    try:
        loaded = load(url)
        assert loaded.query("SELECT * FROM sizes WHERE wide < 2") == [("1.123456789012345678", 2**53 + 1, 0.1, 0.1)]
        assert loaded.query("SELECT sum(wide), sum(fine), avg(wide) FROM sizes") == [
            ("3.123456789012345678", 0.3, 1.56172839451)
        ]
        assert loaded.query("SELECT * FROM summed") == [(0.3,)]
    finally:
        execute("DROP VIEW summed")
        execute("DROP TABLE sizes")


def test_the_server_reads_a_query_as_the_guard_did_and_may_use_its_cores(server, load):
    kind, url, execute, _ = server
    if kind == "mariadb":
        execute("SET GLOBAL sql_mode = 'ANSI,ORACLE'")
        try:
            assert load(url).query('SELECT "name"') == [("name",)]
            assert load(url).query('SELECT max("id") FROM pets WHERE "name" != "nobody"') == [(2,)]
        finally:
            execute("SET GLOBAL sql_mode = DEFAULT")
    if kind == "postgresql":
        assert load(url).query("SELECT count(*) FROM pg_cursors WHERE name != ''") == [(0,)]
    assert load(url).query("SELECT id, id FROM pets ORDER BY 1 DESC; -- both") == [(2, 2), (1, 1)]


@contextmanager
def line_that_dies(port, word):
    """A port that passes everything on to `port`, until a client sends the word."""

    class Line(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                while ready := select.select([self.request, far], [], [])[0]:
                    data = ready[0].recv(65536)
                    if not data:
                        return
                    if word not in data:
                        (far if ready[0] is self.request else self.request).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Line) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


def test_a_server_that_falls_silent_is_given_up(server, load, monkeypatch):
    kind, url, _, _ = server
    if kind == "duckdb":
        pytest.skip("it is no server")
    monkeypatch.setattr("agentcli.databases.connections.servers._GRACE_SECONDS", 0.5)
    port = urlsplit(url).port

    with line_that_dies(port, b"farewell") as relay:
        loaded = load(url.replace(f":{port}/", f":{relay}/"), timeout=0.5)
        with pytest.raises(ToolError, match="gave no reply"):
            loaded.query("SELECT 'farewell'")
        assert loaded.query("SELECT 1") == [(1,)]
