from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.databases.connections import SQLite
from agentcli.databases.guard import parse_query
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


@pytest.fixture
def sql(tool):
    return tool({"type": "sql", "path": str(pets())})


def test_a_fenced_statement_runs_first_time(sql, model):
    assert sql("```sql\nSELECT count(*) FROM pets;\n```").table.rows == ((3,),) and not model.requests


@pytest.mark.parametrize("statement", HOLES)
def test_nothing_is_written_even_if_the_parser_were_bypassed(sql, model, statement):
    before = Path("pets.db").read_bytes()
    assert sql(statement).status == "error" and not model.requests
    with pytest.raises(Exception, match=r"authoriz|one statement|attached|transaction"):
        SQLite(Path("pets.db")).fetch(statement, 5, 5, None)
    assert Path("pets.db").read_bytes() == before and not Path("made.db").exists()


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
def test_tables_limits_what_can_be_seen(tool, statement):
    result = tool({"type": "sql", "path": str(pets()), "tables": ["pets"]})(statement)
    assert result.status == "error" and "Ines" not in result.text and "city" not in result.text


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


@pytest.mark.parametrize(
    ("question", "sketch", "rows"),
    [
        ("How many pets are older than 4?", "SELECT count(*) FROM pets WHERE age > 4 AND id = 17", [(2,)]),
        ("Which owners have a cat?", "SELECT name FROM owners WHERE kind = 'Cat'", [("Ines",)]),
        (
            "Name the pets in Leeds",
            "SELECT pets_name FROM pets JOIN owners ON pets.city_id = owners.id WHERE city = 'Leeds'",
            [("Bo",)],
        ),
        ("Which owners do not have a pet?", "SELECT name FROM owners", [("Aiko",)]),
        ("How many pets are under 4 or over 6?", "SELECT count(*) FROM pets WHERE age < 4 AND age > 6", [(2,)]),
        ("Who lives in Kobe?", "SELECT name FROM owners WHERE name = 'KB'", [("Aiko",)]),
        ("Which pet is the oldest?", "SELECT pet_name FROM pets ORDER BY age DESC", [("Rex",)]),
        ("Name the oldest two pets", "SELECT pet_name FROM pets ORDER BY age DESC LIMIT 2", [("Rex",), ("Bo",)]),
        ("Which owners have no pets?", "SELECT name FROM owners WHERE pet_name IS NULL", [("Aiko",)]),
    ],
)
def test_a_small_models_sketch_is_put_right_by_code(tool, model, question, sketch, rows):
    model.script(sketch)
    assert list(tool({"type": "sql", "path": str(pets())}, tight=True)(question).table.rows) == rows
    assert len(model.requests) == 1


def test_a_query_that_forgets_to_pick_the_extreme_is_never_the_answer(tool, model):
    model.script("SELECT pet_name FROM pets", "SELECT pet_name, kind FROM pets", "SELECT pet_name FROM pets")
    result = tool({"type": "sql", "path": str(pets())}, tight=True)("Which pet is the oldest?")
    assert result.status == "error" and "does not pick the oldest" in model.prompt(1)


@pytest.mark.parametrize(
    ("when", "condition", "count"),
    [
        ("in March 2024", "WHERE day = '2023-12-31'", 2),
        ("in Q2 2024", "WHERE day LIKE '2024%'", 1),
        ("in 2024", "", 3),
        ("in 2024 or later", "WHERE day >= '2024'", 4),
        ("in March", "WHERE MONTH(day) = 3 AND YEAR(day) = 2021", 2),
        ("before 2024", "WHERE day > '2024-01-01'", 1),
        ("since April 2024", "WHERE strftime('%m', day) = '04'", 2),
    ],
)
def test_the_period_of_a_question_becomes_a_range_of_dates(tool, model, when, condition, count):
    days = "('2023-12-31'), ('2024-03-01'), ('2024-03-31 23:10'), ('2024-04-01'), ('2025-01-01')"
    path = database("v.db", f"CREATE TABLE visits (day TEXT); INSERT INTO visits VALUES {days};")
    model.script(f"SELECT count(*) FROM visits {condition}")
    result = tool({"type": "sql", "path": str(path)}, tight=True)(f"How many visits were there {when}?")
    assert result.statement == f"count: {count}"


@pytest.mark.parametrize(
    ("question", "sketch"),
    [
        ("What is the state of order 005?", "SELECT state FROM orders WHERE id = 005"),
        ("The state of orders in February 2024?", "SELECT state FROM orders WHERE state = 'Done'"),
    ],
)
def test_a_sketch_keeps_leading_zeros_and_takes_no_month_for_a_value(tool, model, question, sketch):
    Path("orders.csv").write_text("id,day,state\n005,2024-02-03,open\n006,2024-03-04,closed\n")
    model.script(sketch)
    assert tool({"type": "sql", "path": "orders.csv"}, tight=True)(question).table.rows == (("open",),)


def test_a_forgotten_name_that_two_columns_hold_is_still_a_condition(tool, model):
    rows = "('Malta', 'Malta', 316), ('Spain', 'España', 505990)"
    path = database("w.db", f"CREATE TABLE lands (name, local_name, area); INSERT INTO lands VALUES {rows};")
    model.script("SELECT area FROM lands")
    assert tool({"type": "sql", "path": str(path)}, tight=True)("What is the area of Malta?").table.rows == ((316,),)


def test_a_missing_database_is_named_and_not_created(cli):
    outcome = cli("tools", "--db", "sqlite:///absent.db")
    assert outcome.code == 2 and "absent.db does not exist" in outcome.err and not Path("absent.db").exists()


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
        parse_query(statement.lower() if lower else statement, dialect)


@given(st.text(st.characters(exclude_characters="'\\!", codec="utf-8")) | st.sampled_from(WRITES), DIALECTS)
def test_any_text_in_a_string_is_only_a_string(text, dialect):
    assert parse_query(f"SELECT a FROM t WHERE b = '{text}'", dialect).args["where"].this.expression.name == text
