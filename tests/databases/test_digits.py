"""A stored number is shown with all its digits, and a computed one without the noise of binary arithmetic."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

from agentcli.analysis.executor import total
from agentcli.evidence.figures import read_figures
from tests.support.servers import act, final

FLOATS = ["1234567890123.45", "51.50735091234567", "0.000000123456789"]
LONGER = ["12345678901234567.89", "-1234567890123456789", "1.000000000000000001"]


def save(name, numerals):
    if name.endswith(".csv"):
        Path(name).write_text("name,amount\n" + "".join(f"row {chr(97 + n)},{v}\n" for n, v in enumerate(numerals)))
    elif name.endswith(".json"):
        Path(name).write_text("[" + ", ".join(f'{{"amount": {numeral}}}' for numeral in numerals) + "]")
    elif name.endswith(".parquet"):
        pyarrow.parquet.write_table(pyarrow.table({"amount": list(map(Decimal, numerals))}), name)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for cell in ["amount", *map(float, numerals)]:
            book.active.append([cell])
        book.save(name)
    else:
        with closing(sqlite3.connect(name)) as database, database:
            database.execute("CREATE TABLE t (amount REAL)")
            database.executemany("INSERT INTO t VALUES (?)", [[float(numeral)] for numeral in numerals])
            database.execute("CREATE VIEW summed (together, highest) AS SELECT sum(amount), max(amount) FROM t")
    return name


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.xlsx", "t.db"])
def test_a_stored_number_is_exact_wherever_it_is_shown(name, cli, model):
    model.script(act("t", "SELECT amount FROM t"), final("I cannot tell."))
    asked = cli("ask", "--db", save(name, FLOATS), "-m", "openai:x", "--base-url", model.url, "--json", "Amounts?")
    trace = asked.json["trace"]
    cli("replay", trace, "--html", "page.html")

    for text in (model.prompt(), cli("replay", trace, "--full").out, Path("page.html").read_text()):
        assert all(numeral in text for numeral in FLOATS)
    assert list(map(Decimal, cli("replay", trace, "--csv", "-").out.split()[1:])) == list(map(Decimal, FLOATS))


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet"])
def test_a_number_too_long_for_a_float_keeps_its_digits_and_still_sorts_as_a_number(name, tool):
    sql = tool({"type": "sql", "path": save(name, [*LONGER, "9.5"])})

    assert sql("SELECT amount AS a FROM t ORDER BY a").text.split()[1:] == [LONGER[1], LONGER[2], "9.5", LONGER[0]]
    assert sql("SELECT max(amount) FROM t HAVING max(amount) > 100").table.rows == ((LONGER[0],),)


def test_numbers_that_share_a_float_are_not_taken_for_each_other(load):
    loaded = load(save("t.csv", ["1", "1.000000000000000001"]))

    assert loaded.query("SELECT amount, amount_exact FROM t") == [(1, None), (1, "1.000000000000000001")]
    assert "in full in amount_exact" in loaded.said


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(amount), max(amount) FROM t",
        "SELECT total(amount), (SELECT amount FROM t WHERE amount > (SELECT avg(amount) FROM t)) FROM t",
        "SELECT * FROM (SELECT sum(amount), max(amount) AS m FROM t)",
        "WITH s (a, b) AS (SELECT sum(amount), max(amount) FROM t) SELECT a, b FROM s",
        "SELECT 0, 0 WHERE 0 UNION ALL SELECT sum(amount), max(amount) FROM t",
        "SELECT * FROM summed",
    ],
)
def test_noise_is_taken_from_a_sum_and_not_from_the_stored_value_beside_it(query, load):
    loaded = load(save("t.db", ["0.1"] * 1000 + ["0.30000000000000004"]))

    assert loaded.query(query) == [(100.3, 0.30000000000000004)]


def test_a_large_sum_keeps_its_cents_and_an_average_is_stated_in_short(tool):
    sql = tool({"type": "sql", "path": save("t.db", ["1234567890123.45", "0.01", "0.01"])})

    assert sql("SELECT sum(amount) FROM t").table.rows == ((1234567890123.47,),)
    assert sql("SELECT 100.0 / count(*) FROM t").statement.endswith("| 33.33 |")
    assert sql("SELECT max(amount) FROM t").statement.endswith("| 1234567890123.45 |")


def test_single_precision_and_a_formulas_result_gain_no_digits(load):
    pyarrow.parquet.write_table(pyarrow.table({"a": pyarrow.array([0.1], "float32")}), "t.parquet")
    book = openpyxl.Workbook()
    for cell in ("a", "=0.1+0.2"):
        book.active.append([cell])
    book.save("t.xlsx")

    assert json.dumps([load(name).rows() for name in ("t.parquet", "t.xlsx")]) == "[[[0.1]], [[0.3]]]"


def test_a_total_of_a_documents_figures_is_exact():
    figures = read_figures("$12,345,678,901,234.56 and $0.01")

    assert total(figures).result == "$12,345,678,901,234.57"
