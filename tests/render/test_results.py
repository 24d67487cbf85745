import csv
import re
from datetime import date, timedelta
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from agentcli.evidence.model import Table
from agentcli.render.charts import charts_of
from agentcli.render.html.charts import html_charts
from agentcli.render.terminal.results import table_view
from tests.support.files import database
from tests.support.servers import act, final

DAYS = [str(date(2024, 1, 1) + timedelta(days)) for days in range(641)]
BY_TOWN = "SELECT town, sum(sold) AS sold FROM sales GROUP BY town"
AS_TABLE = "| town | sold |\n| --- | --- |\n| Alta | 1279 |\n| Bodo | 638 |"


def shown(table, width=80, encoding="utf-8"):
    file = type("File", (StringIO,), {"encoding": encoding})()
    Console(file=file, width=width, force_terminal=True, color_system=None).print(table_view(table, False), crop=False)
    return file.getvalue()


@pytest.fixture
def run(cli, config, model):
    """Asks a question that the scripted model answers from one query."""
    rows = ", ".join(f"('{day}', '{'Bodo' if n % 3 == 2 else 'Alta'}', {n % 7})" for n, day in enumerate(DAYS))
    path = database("shop.db", f"CREATE TABLE sales (day, town, sold); INSERT INTO sales VALUES {rows}")

    def ask(sql, answer="Not found: no more.", **settings):
        model.script(act("shop", sql), final(answer))
        return cli("ask", "-c", config({"type": "sql", "path": str(path), **settings}, agent={"verify": "mark"}), "Go")

    return ask


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        (("town", "sold"), [("Alta", 3), ("Bodo", -1.5)], ["bars of sold"]),
        (("id", "name", "age", "owner_id"), [(1, "Rex", 7, 4), (2, "Tom", None, 4), (3, "Bo", 2, 5)], ["bars of age"]),
        (("rating", "count"), [(1, 20), (5, 31)], ["bars of count"]),
        (("year", "sales", "costs"), [(2023, 5, 4), (2024, 6, 4)], ["bars of sales", "bars of costs"]),
        (("day", "sold"), [(day, 1) for day in DAYS[:9]], ["line of sold"]),
        (("year", "month", "n"), [(2023 + n // 12, n % 12 + 1, n) for n in range(20)], ["line of n"]),
        (("jahr", "monat", "n"), [(2023 + n // 12, n % 12 + 1, n) for n in range(20)], []),
        (("hour", "calls"), [(hour, 5) for hour in range(9)], ["line of calls"]),
        (("town", "calls_per_hour"), [("Alta", 3), ("Bodo", 4)], ["bars of calls_per_hour"]),
        (("town", "day", "n"), [(town, day, 2) for town in "AB" for day in DAYS[:9]], ["2 lines of n"]),
        (("town", "sold"), [("Alta", 3)], []),
        (("town", "sold"), [("Alta", 3), ("Alta", 4)], []),
        (("town", "zip_code", "open"), [("Alta", 9501, True), ("Bodo", 8001, False)], []),
    ],
)
def test_labels_or_dates_beside_numbers_get_a_chart(columns, rows, expected):
    table = Table(columns, tuple(rows))
    kinds = {(False, 1): "bars", (True, 1): "line", (True, 2): "2 lines"}
    assert [f"{kinds[c.is_line, len(c.series)]} of {c.title}" for c in charts_of(table)] == expected
    assert html_charts(table).count("<figure") == len(expected)
    assert bool(re.search("[█⠁-⣿]", shown(table))) == bool(expected)


def test_bars_are_in_proportion_and_a_negative_one_runs_the_other_way():
    table = Table(("town", "profit"), (("Alta", 100), ("Bodo", 50), ("Oslo", -50)))
    alta, bodo, oslo = shown(table).splitlines()[2:]
    assert alta.count("█") == 2 * bodo.count("█") == 2 * oslo.count("░") and oslo.rindex("░") + 1 == alta.index("█")
    assert shown(table, encoding="ascii").isascii()
    widths = [float(width) for width in re.findall(r'<rect [^>]*width="([\d.]+)%"', html_charts(table))]
    assert widths == pytest.approx([2 * widths[1], widths[2], widths[1]], abs=0.2)


def test_a_line_runs_in_the_order_of_time_and_breaks_at_a_missing_value():
    table = Table(("day", "n"), tuple((day, None if n == 4 else n) for n, day in enumerate(DAYS[:9]))[::-1])
    path = re.search(r'class=line d="([^"]+)"', html_charts(table))[1]
    points = [tuple(map(float, point.split())) for point in re.split("[ML]", path)[1:]]
    assert path.count("M") == 2 and points == sorted(points) == sorted(points, key=lambda point: -point[1])


NUMBERS = st.one_of(st.none(), st.integers(), st.floats(allow_nan=False, allow_infinity=False))


@settings(max_examples=60)
@given(st.lists(NUMBERS, min_size=2, max_size=10), st.booleans(), st.integers(30, 120))
def test_any_numbers_can_be_drawn_within_the_terminal(numbers, dated, width):
    labels = DAYS if dated else [f"[red]<b>東京 {number}" for number in range(10)]
    table = Table(("label", "n"), tuple(zip(labels, numbers, strict=False)))
    assert max(map(len, shown(table, width).splitlines())) <= width
    assert not re.search(r"nan|inf|<b>東", html_charts(table))


@pytest.mark.parametrize("width", [3, 12])
def test_a_table_of_long_text_fits_the_terminal_and_loses_no_word(width):
    row = tuple(" ".join(f"w{column}x{word}" for word in range(12)) for column in range(width))
    text = shown(Table(tuple(f"Column {n}" for n in range(width)), (row,)))
    assert max(map(len, text.splitlines())) <= 80 and set(" ".join(row).split()) <= set(text.split())


@pytest.mark.parametrize("answer", [AS_TABLE, "One town sold more than the other."])
def test_rows_are_shown_once_with_their_bars(run, cli, monkeypatch, answer):
    run(BY_TOWN, answer)
    monkeypatch.setenv("FORCE_COLOR", "1")
    rows = [line for line in cli("replay").out.splitlines() if "Bodo" in line]
    assert len(rows) == 1 and "█" in rows[0] and "|" not in rows[0]


def test_a_pipe_gets_the_answer_as_it_is_and_the_page_gets_a_table_and_a_chart(run, cli):
    outcome = run(BY_TOWN, AS_TABLE)
    assert outcome.out == AS_TABLE + "\n" and "█" in outcome.err
    answer, _, rest = cli("replay", "--html", "-").out.partition("<h2>Sources")
    assert "<td class=number><bdi>638</bdi>" in answer and answer.count("class=cite") == 1
    assert answer.count("<figure") == 1 and "<figure" not in rest
    assert f"the rows of <code>{BY_TOWN}" in rest


def test_csv_has_every_row_though_the_model_saw_a_hundred(run, cli, model):
    run("SELECT * FROM sales;")
    exported = cli("replay", "--csv", "-")
    assert [row[0] for row in csv.reader(exported.out.splitlines())] == ["day", *DAYS] and not exported.err
    assert "of 641 rows" in model.prompt() and DAYS[100] not in model.prompt()
    assert cli("replay", "--json").json["steps"][0]["rows_left_out"] == 541


def test_csv_says_how_many_rows_a_limit_left_out(run, cli):
    run("SELECT * FROM sales", max_rows=100)
    exported = cli("replay", "--csv", "-")
    assert len(exported.out.splitlines()) == 101 and "100 of 641 rows were kept: 541 are left out" in exported.err


def test_csv_says_that_rows_are_left_out_when_they_cannot_be_counted(run, cli):
    run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n", max_rows=5, timeout=1)
    assert "first 5 rows were kept. The query has more" in cli("replay", "--csv", "-").err


def test_full_the_page_and_csv_have_every_change_with_its_words_marked(cli, config, model):
    text = "\n\n".join(f"The keeper of gate {number} shall sweep the <yard> daily." for number in range(100, 300))
    Path("old.md").write_text(text)
    Path("new.md").write_text(text.replace("daily", "weekly"))
    model.script(act("changes", "everything"), final("Not found: no more."))
    asked = cli("ask", "-c", config({"type": "documents", "path": "*.md"}), "Go")
    assert "200 changed" in asked.err and "gate 299" not in model.prompt()
    for full in (cli("replay", "--full"), cli("call", "-d", "*.md", "changes", "--full")):
        assert full.out.count("<yard> [-daily-] {+weekly+}.") == 200
    assert cli("replay", "--html", "-").out.count("&lt;yard&gt; <del>daily</del> <ins>weekly</ins>.") == 200
    assert len(cli("replay", "--csv", "-").out.splitlines()) == 201
    assert len(cli("replay", "--json").json["steps"][0]["changes"]) == 200
