"""A query that runs may still ask the wrong thing. Where there is a sign of that, its result is not `answered`."""

from pathlib import Path

import pytest

from tests.support.files import database
from tests.support.servers import scored

RACES = """Boat,Length,Wins,Losses,Total,Launched,Port
Otter,9 (30),4,1,5,2029-03-01,Hull
Heron,21 (69),2,6,8,2030-11-20,Hull
Tern; the younger,100 (328),7,2,9,2031-01-05,Hull
"""
FLEET = """
CREATE TABLE yard (id INTEGER PRIMARY KEY, town);
CREATE TABLE boat (id INTEGER PRIMARY KEY, yard_id REFERENCES yard(id), price);
CREATE TABLE port (id INTEGER PRIMARY KEY, name);
CREATE TABLE trip (boat_id REFERENCES boat(id), port_id REFERENCES port(id), fee);
INSERT INTO yard VALUES (1, 'Hull'); INSERT INTO boat VALUES (1, 1, 900);
INSERT INTO port VALUES (1, 'Leith'), (2, 'Wick'); INSERT INTO trip VALUES (1, 1, 30), (1, 2, 40);
"""
TRIPS = "JOIN trip t ON t.boat_id = b.id"
PORTS = f"{TRIPS} JOIN port p ON p.id = t.port_id"
NO_SENTENCE = {"answer": "None."}


@pytest.fixture
def ask(agent, model):
    def asking(question, *replies):
        Path("races.csv").write_text(RACES)
        model.script(*replies)
        return agent({"type": "sql", "path": "races.csv"}, llm={"profile": {"small": True}}).ask(question)

    return asking


@pytest.mark.parametrize(
    ("question", "sql", "reason"),
    [
        ("Which boat is shortest?", "SELECT Boat FROM races ORDER BY Length LIMIT 1", "compared by letters"),
        ("What is the greatest length?", "SELECT max(r.Length) FROM races AS r", "compared by letters"),
        ("What is the combined length?", "SELECT sum(Length) FROM races", "computed with as a number"),
        (
            "Heron's total wins?",
            "SELECT Total FROM races WHERE Boat = 'Heron'",
            "but the query gives Total",
        ),
    ],
)
def test_a_query_with_a_pitfall_is_unverified_and_says_which(ask, question, sql, reason):
    result = ask(question, sql, NO_SENTENCE)
    assert result.status == "unverified" and reason in result.json["note"]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("Which boat is newest?", "SELECT Boat FROM races ORDER BY Launched DESC LIMIT 1"),
        ("Which boat comes first by name?", "SELECT Boat FROM races ORDER BY Boat LIMIT 1"),
        ("Which boat is shortest?", "SELECT Boat FROM races ORDER BY CAST(Length AS REAL) LIMIT 1"),
        ("What is the total number of wins?", "SELECT sum(Wins) FROM races"),
        ("The total of the boat with most wins?", "SELECT Total FROM races ORDER BY Wins DESC LIMIT 1"),
    ],
)
def test_an_ordinary_query_is_answered(ask, question, sql):
    assert ask(question, sql, NO_SENTENCE).status == "answered"


@pytest.mark.parametrize(
    ("tokens", "status"),
    [
        (["SELECT", (" sum", 0.3, {" count": 0.28}), "(Wins) FROM races"], "unverified"),
        (["SELECT", (" sum", 0.4, {" SUM": 0.38}), "(Wins) FROM races"], "answered"),
        (["SELECT sum(Wins) AS", (" won", 0.3, {" total": 0.28}), " FROM races"], "answered"),
    ],
)
def test_hesitation_counts_only_where_it_could_change_the_result(ask, tokens, status):
    assert ask("How many wins were there?", scored(*tokens), NO_SENTENCE).status == status


def test_a_semicolon_inside_a_text_does_not_end_the_query(ask):
    sql = "SELECT Wins FROM races WHERE Boat = 'Tern; the younger'"
    result = ask("How many wins has the younger Tern?", sql.partition(";")[0], f"{sql};\nThis query…", NO_SENTENCE)
    assert result.answer.endswith("| 7 |")


def test_rows_that_are_all_the_same_are_stated_once(ask):
    result = ask("Which port are the boats from?", "SELECT Port FROM races")
    assert (result.answer, result.status) == ("| Port |\n| --- |\n| Hull |\n\nAll 3 rows are the same.", "answered")


def test_a_strong_model_is_told_that_its_query_sorted_text(tool):
    Path("races.csv").write_text(RACES)
    result = tool({"type": "sql", "path": "races.csv"})("SELECT Boat FROM races ORDER BY Length")
    assert "compared by letters" in result.text


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        (f"SELECT sum(price) FROM boat b {TRIPS}", "unverified"),
        (f"SELECT avg(b.price) FROM boat b {PORTS}", "unverified"),
        (f"SELECT sum(fee) FROM boat b {PORTS}", "answered"),
        (f"SELECT p.name, sum(price) FROM boat b {PORTS} GROUP BY p.name", "answered"),
        (f"SELECT count(*) FROM boat b {TRIPS}", "answered"),
        ("SELECT sum(price) FROM boat b JOIN yard y ON y.id = b.yard_id", "answered"),
    ],
)
def test_a_total_over_a_join_that_only_repeats_rows_is_unverified(agent, model, sql, status):
    model.script(sql, NO_SENTENCE)
    fleet = {"type": "sql", "path": str(database("fleet.db", FLEET))}
    result = agent(fleet, llm={"profile": {"small": True}}).ask("What do the boats come to?")
    assert result.status == status
    assert ("The join to trip counts a row of boat" in result.json.get("note", "")) == (status == "unverified")
