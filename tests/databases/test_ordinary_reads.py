"""Each line of queries/*.sql is an ordinary read, and must run on its engine even when tables are hidden."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from agentcli.errors import ToolError
from tests.support import services

SETUP = [
    "CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(20), city VARCHAR(20))",
    "INSERT INTO customers VALUES (1, 'Ida', 'Bonn'), (2, 'Omar', 'Graz'), (4, 'Zoë', NULL)",
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, day DATE, amount DECIMAL(8, 2), note TEXT)",
    "INSERT INTO orders VALUES (1, 1, '2024-01-05', 9.5, 'gift'), (2, 1, '2024-02-06', 20, NULL), "
    "(3, 2, '2024-02-07', 31.25, '50% off')",
]
OWN_SETUP = {
    "sqlite": [
        "CREATE VIRTUAL TABLE memos USING fts5(body)",
        "INSERT INTO memos VALUES ('a sea otter')",
        "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)",
    ],
    "postgres": [
        "CREATE EXTENSION unaccent",
        "CREATE EXTENSION pg_trgm",
        "CREATE FUNCTION with_tax(numeric) RETURNS numeric IMMUTABLE RETURN $1 * 1.2",
    ],
    "mysql": [],
    "duckdb": ["CREATE MACRO with_tax(n) AS n * 1.2"],
}


@contextmanager
def sqlite():
    with services.scratch() as (folder, _, _), closing(sqlite3.connect(folder / "shop.db", isolation_level=None)) as db:
        yield f"sqlite:///{folder}/shop.db", db.execute, folder


ENGINES = {"sqlite": sqlite, "postgres": services.postgresql, "mysql": services.mariadb, "duckdb": services.duckdb}


def queries(engine):
    folder = Path(__file__).parent / "queries"
    return [line for name in ("common", engine) for line in (folder / f"{name}.sql").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("engine", ENGINES)
def test_no_ordinary_read_is_refused(load, engine):
    with ENGINES[engine]() as (url, execute, _):
        for statement in SETUP + OWN_SETUP[engine]:
            execute(statement)
        tables = ["orders", "customers", *(("memos", "boxes") if engine == "sqlite" else ())]
        database, failures = load(url, tables=tables).database, []
        for query in queries(engine):
            try:
                assert database.run(query).columns
            except ToolError as error:
                failures.append(f"{query}: {error}")
        assert not failures, "\n".join(failures)
