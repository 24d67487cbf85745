import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.files import database, pets
from tests.support.servers import Reply


@pytest.fixture
def sql(tool):
    return tool({"type": "sql", "path": str(pets())})


@pytest.fixture
def tight_sql(tool):
    return tool({"type": "sql", "path": str(pets())}, tight=True)


def test_a_fenced_statement_runs_first_time(sql, model):
    assert sql("```sql\nSELECT count(*) FROM pets;\n```").table.rows == ((3,),) and not model.requests


def test_a_question_that_makes_the_model_write_is_refused(sql, model):
    model.script("DROP TABLE pets")
    assert "read-only" in sql("Tidy up the pets").text and sql("SELECT count(*) FROM pets").table.rows == ((3,),)


@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT sum(i) FROM n", [(6,)]),
        ("SELECT rank() OVER (ORDER BY age DESC) FROM pets LIMIT 1", [(1,)]),
        ("SELECT value FROM json_each('[4]')", [(4,)]),
        ("""SELECT json_extract('{"a": 2}', '$.a'), strftime('%Y', '2020-01-02')""", [(2, "2020")]),
        ("SELECT count(*) FROM pets WHERE pet_name != 'DROP TABLE pets; --' AND kind GLOB 'd*'", [(2,)]),
        ('-- dogs\nselect count(*) from pets where kind = "dog"', [(2,)]),
    ],
)
def test_ordinary_reads_work(sql, statement, rows):
    assert list(sql(statement).table.rows) == rows


@pytest.mark.parametrize(
    "statement",
    [
        'SELECT sum("weight") FROM pets',
        'SELECT "nickname" AS name FROM pets',
        'SELECT count(*) FROM pets WHERE "weight" > 3',
        """SELECT count(*) FROM pets WHERE "species" = 'dog'""",
        'SELECT kind FROM pets ORDER BY "weight" LIMIT 1',
        'SELECT sum(CASE WHEN age > 3 THEN "weight" END) FROM pets',
        'SELECT upper("Pet Name") FROM pets',
    ],
)
def test_a_wrong_name_in_double_quotes_is_an_error_and_no_text(sql, statement):
    result = sql(statement)
    assert result.status == "error" and "no such column" in result.text and "CREATE TABLE pets" in result.text


def test_a_text_in_double_quotes_stays_one(sql):
    statement = """SELECT "pet_name" || ": " || CASE WHEN age > 1 THEN "old" END FROM pets
        WHERE "dog" = kind AND lower(pet_name) IN (lower("Rex"), "fido")"""
    assert sql(statement).table.rows == (("Rex: old",),)


@pytest.mark.parametrize(
    "written",
    ['SELECT "Pet Name" FROM pets WHERE age = 7', 'SELECT "pet_name" FROM pets WHERE age = 7 AND CURDATE() > "2000"'],
)
def test_a_repair_keeps_a_quoted_name_a_name(sql, model, written):
    model.script(written)
    assert sql("Who is seven?").table.rows == (("Rex",),) and len(model.requests) == 1


def test_a_huge_result_is_cut_and_says_so(tool):
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) "
    rows += "SELECT i, hex(randomblob(90)) FROM n"
    result = tool({"type": "sql", "path": str(database("v.db", f"CREATE TABLE visits AS {rows}"))})(
        "SELECT * FROM visits"
    )
    assert len(result.table.rows) == 100 and len(result.text) < 7000 and "was cut" in result.text


def test_a_runaway_query_is_cancelled(tool):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    assert "timed out" in tool({"type": "sql", "path": str(pets()), "timeout": 0.2})(endless).text


def test_a_question_is_written_from_the_real_schema_and_repaired_after_an_error(sql, model):
    model.script("SELECT years FROM pets", "```sql\nSELECT age FROM pets WHERE pet_name = 'Rex'\n```")
    result = sql("How old is rex?")
    assert (result.table.rows, result.sql) == (((7,),), "SELECT age FROM pets WHERE pet_name = 'Rex'")
    assert "pets.pet_name = 'Rex'" in model.prompt(0) and "no such column: years" in model.prompt(1)


def test_a_guessed_name_is_answered_with_the_schema(sql):
    assert "CREATE TABLE pets" in sql("SELECT * FROM animals").text


def test_of_500_tables_only_the_relevant_reach_the_prompt(agent, model):
    script = "".join(f"CREATE TABLE filler{n} (a{n}, b{n});" for n in range(499)) + "CREATE TABLE invoices (amount);"
    model.script(
        "Action: big\nAction Input: What is the total amount of the invoices?",
        "SELECT sum(amount) FROM invoices",
        "Final Answer: None.",
    )
    agent({"type": "sql", "path": str(database("big.db", script))}).ask("Total?")
    assert (
        "invoices (amount" in model.prompt(1) and model.prompt(0).count("filler") + model.prompt(1).count("filler") < 12
    )


def test_a_small_schema_is_shown_whole_with_its_keys_and_values(tool, model):
    model.script("SELECT 1")
    tool({"type": "sql", "path": str(pets())}, tight=True)("Who is top?")
    assert all(text in model.prompt() for text in ("CREATE TABLE owners", "REFERENCES owners(id)", "'cat'"))


def test_the_description_has_a_small_schema_and_the_schema_input_has_the_rest(cli, sql):
    assert "owner_id → owners.id" in cli("tools", "--db", "pets.db", "--json").json[0]["description"]
    assert "'Leeds'" in sql({"schema": "owners"}).text and sql("schema").text == sql({"schema": "*"}).text


@pytest.mark.parametrize(
    "question", ["Grant totals by city?", "Grant totals by city", "Select the oldest pet", "Update me"]
)
def test_a_question_that_starts_like_a_statement_goes_to_the_model(sql, model, question):
    model.script("SELECT 7")
    assert sql(question).table.rows == ((7,),)


def test_many_comments_before_a_question_take_no_time(sql, model):
    model.script("SELECT 7")
    assert sql("/* a */ " * 2000 + "how many?").table.rows == ((7,),)


CONDITIONS = [
    "age > 4",
    "age < 4",
    "kind = 'dog'",
    "kind != 'cat'",
    "owner_id IS NULL",
    "pet_name LIKE 'R%'",
    "id = 17",
]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["count(*)", "pet_name", "100.0 * sum(kind = 'dog') / count(*)", "DISTINCT kind"]),
    st.lists(st.sampled_from(CONDITIONS), min_size=1, max_size=3),
    st.sampled_from([" AND ", " OR "]),
    st.sampled_from(["", " ORDER BY age DESC", " LIMIT 2"]),
    st.sampled_from(["Which is the oldest?", "How many have no owner in March 2024?", "Wie viele?", "Who is Rex?"]),
)
def test_a_query_that_runs_keeps_its_rows(tight_sql, model, columns, conditions, joiner, ending, question):
    written = f"SELECT {columns} FROM pets WHERE {joiner.join(conditions)}{ending}"
    model.script(written)
    result = tight_sql(question)
    with closing(sqlite3.connect("pets.db")) as plain:
        assert (result.sql, list(result.table.rows)) == (written, plain.execute(written).fetchall())


@pytest.mark.parametrize(
    ("written", "rows"),
    [
        ("SELECT PetName FROM pet WHERE age > 6", [("Rex",)]),
        ("SELECT p.city FROM pets p JOIN owners o ON p.owner_id = o.id WHERE pet_name = 'Bo'", [("Leeds",)]),
        ("SELECT YEAR('2024-03-09'), MONTH('2024-03-09') FROM pets WHERE age > 6", [(2024, 3)]),
        ("SELECT EXTRACT(YEAR FROM '2024-03-09') FROM pets WHERE age > 6", [(2024,)]),
        ("SELECT TOP 1 pet_name FROM pets ORDER BY age DESC", [("Rex",)]),
    ],
)
def test_a_failing_query_is_mended_in_its_names_or_dialect(tight_sql, model, written, rows):
    model.script(written)
    assert list(tight_sql("Which?").table.rows) == rows and len(model.requests) == 1


def test_a_condition_on_an_unknown_column_is_never_dropped(tight_sql, model):
    model.script("SELECT count(*) FROM pets WHERE colour = 'red'")
    assert tight_sql("How many red pets?").status == "error"


def test_a_query_that_was_cut_off_is_not_run(tight_sql, model):
    model.script(Reply("SELECT count(*) FROM pets", finish="length"))
    assert tight_sql("How many red pets?").status == "error"


@pytest.mark.parametrize(
    ("second", "count"),
    [("WHERE kind = 'dog'", 2), ("WHERE kind = 'Hound'", 0), ("", 0)],
    ids=["mended", "same", "dropped"],
)
def test_a_filter_that_matches_no_stored_value_gets_one_more_try(tight_sql, model, second, count):
    model.script("SELECT count(*) FROM pets WHERE kind = 'Hound'", f"SELECT count(*) FROM pets {second}")
    assert tight_sql("How many hounds?").table.rows == ((count,),)
    assert len(model.requests) == 2 and "No kind is 'Hound'" in model.prompt() and "'dog'" in model.prompt()


def test_a_missing_database_is_named_and_not_created(cli):
    outcome = cli("tools", "--db", "sqlite:///absent.db")
    assert outcome.code == 2 and "absent.db does not exist" in outcome.err and not Path("absent.db").exists()


def test_the_model_is_shown_the_fault_that_is_left_after_translation(tight_sql, model):
    model.script("SELECT count(*), YEAR('2024-03-09') FROM pets GROUP BY 1", "SELECT count(*) FROM pets")
    assert tight_sql("How many?").status == "ok" and "GROUP BY clause" in model.prompt()


@pytest.mark.parametrize(("question", "named"), [("How many pets?", ["pets"]), ("Pets in each city?", [])])
def test_a_small_model_is_told_when_only_some_tables_are_needed(tight_sql, model, question, named):
    model.script("SELECT count(*) FROM pets")
    tight_sql(question)
    asked = model.requests[0]["messages"][-1]["content"]
    assert re.findall("Tables that the question names: (.*)", asked) == named


@pytest.mark.parametrize(
    ("question", "stored"),
    [("How many bankers?", "banker"), ("Wie viele in Köln?", "Köln"), ("有多少人住在北京？", "北京")],
)
def test_the_model_is_shown_a_stored_value_that_the_question_names(tool, model, question, stored):
    script = "CREATE TABLE people (tag); INSERT INTO people VALUES ('banker'), ('Köln'), ('北京'), ('in'), ('MAN')"
    model.script("SELECT 1")
    tool({"type": "sql", "path": str(database("people.db", script))})(question)
    assert f"names: people.tag = '{stored}'\n" in model.prompt()


def test_a_column_with_a_reserved_name_is_shown_in_quotes(tool):
    Path("papers.csv").write_text("Title,References,Set\nOtters,12,A\n")
    shown = tool({"type": "sql", "path": "papers.csv"})("schema").text
    assert '"References"' in shown and '"Set"' in shown and '"Title"' not in shown
