"""A query that runs may still ask the wrong thing. Where there is a sign of that, its result is not `answered`."""

from pathlib import Path

import pytest

from tests.support.files import database
from tests.support.servers import refusing, scored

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


MOST_WINS = ("SELECT Boat FROM races ORDER BY", (" Wins", 0.6, {" Losses": 0.3}), " DESC LIMIT 1")


@pytest.mark.parametrize("rest", [" DESC LIMIT 1", "SELECT Boat FROM races ORDER BY Losses DESC LIMIT 1"])
def test_a_query_that_was_nearly_written_and_gives_other_rows_is_shown(ask, model, rest):
    result = ask("Which boat did best?", scored(*MOST_WINS), rest, NO_SENTENCE)

    assert result.status == "unverified" and "Tern" in result.answer
    assert result.json["note"] == (
        "The model nearly wrote another query, which gives Heron. "
        "Check which one asks what you meant: SELECT Boat FROM races ORDER BY Losses DESC LIMIT 1"
    )
    first, second = (request["messages"] for request in model.requests[:2])
    assert second == [*first, {"role": "assistant", "content": "SELECT Boat FROM races ORDER BY Losses"}]


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (", Boat FROM races ORDER BY Wins", "answered"),
        (" * 1.0, Boat FROM races", "answered"),
        (", Boat FROM nowhere", "answered"),
        (", Boat FROM races WHERE Wins > 90", "answered"),
        (" IS NOT NULL AND count(*) FROM races WHERE Port = 'Wick'", "answered"),
        (", Boat FROM races ORDER BY Wins DESC", "unverified"),
        (", Boat FROM races WHERE Wins > 2", "unverified"),
        (" FROM races", "answered"),
        (", Boat, Losses FROM races", "unverified"),
    ],
)
def test_only_a_rewording_that_finds_other_rows_counts(ask, model, rest, status):
    query = scored("SELECT", (" Boat", 0.6, {" Wins": 0.3}), ", Wins FROM races ORDER BY Wins")
    assert ask("List the boats with their wins", query, rest).status == status
    assert len(model.requests) == 2


@pytest.mark.parametrize(("rest", "status"), [(".Boat FROM races", "answered"), (".Boat FROM nowhere", "unverified")])
def test_hesitation_between_two_ways_to_get_the_same_rows_does_not_count(ask, rest, status):
    query = scored("SELECT", (" Boat", 0.4, {" races": 0.35}), " FROM races")
    assert ask("List the boats", query, rest).status == status


def test_the_two_likeliest_forks_are_followed_and_no_more(ask, model):
    forks = [
        (" Boat", 0.6, {" races": 0.3}),
        " FROM",
        (" races", 0.7, {" main": 0.2}),
        (" ORDER", 0.6, {" GROUP": 0.4}),
    ]
    result = ask("List the boats", scored("SELECT", *forks, " BY Boat"), " BY Boat", ".Boat FROM races LIMIT 2")

    assert "gives 2 rows (Otter; Heron)" in result.json["note"]
    starts = [request["messages"][-1]["content"] for request in model.requests[1:]]
    assert starts == ["SELECT Boat FROM races GROUP", "SELECT races"]


def test_a_query_that_nearly_ended_sooner_is_compared_without_a_call(ask, model):
    query = scored("SELECT Boat FROM races", (" WHERE", 0.7, {";": 0.3}), " Wins > 2")
    assert "gives 3 rows" in ask("List the boats", query).json["note"] and len(model.requests) == 1


@pytest.mark.parametrize(
    ("tokens", "status"),
    [
        (["SELECT", (" Boat", 0.9, {" Port": 0.1}), " FROM races"], "answered"),
        (["SELECT Boat", ("\n", 0.5, {" FROM": 0.3, " AS": 0.2}), "FROM", " races"], "answered"),
        (["SELECT Boat FROM races WHERE Port = 'Hull", ("'", 0.7, {"';": 0.7})], "answered"),
        (["SELECT", (" Boat", 0.2, {" Port": 0.2}), " FROM races"], "unverified"),
        (["SELECT", (" Boat", 0.6, {" Port": 0.3}), " FROM races ORDER BY Length"], "unverified"),
    ],
)
def test_no_rewording_is_asked_for_where_it_could_not_change_the_status(ask, model, tokens, status):
    assert ask("List the boats", scored(*tokens)).status == status and len(model.requests) == 1


def test_a_rewording_that_the_server_refuses_leaves_the_rows_unverified(ask):
    refusal = refusing(400, "A reply cannot be continued")
    result = ask("Which boat did best?", scored(*MOST_WINS), refusal, NO_SENTENCE)
    assert result.status == "unverified" and "Tern" in result.answer and "cannot be continued" in result.json["note"]


def test_a_large_model_is_asked_for_no_rewording(tool, model):
    Path("races.csv").write_text(RACES)
    model.script(scored(*MOST_WINS))
    assert not tool({"type": "sql", "path": "races.csv"})("Which boat did best?").doubt and len(model.requests) == 1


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


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        (f"SELECT price FROM boat b {TRIPS}", "unverified"),
        (f"SELECT b.id, price FROM boat b {PORTS} WHERE p.name != 'Hull'", "unverified"),
        (f"SELECT price, fee FROM boat b {TRIPS}", "answered"),
        (f"SELECT boat_id FROM boat b {TRIPS}", "answered"),
        (f"SELECT price FROM boat b {TRIPS} WHERE fee = 30", "answered"),
    ],
)
def test_a_list_that_a_join_repeats_is_unverified(agent, model, sql, status):
    model.script(sql, NO_SENTENCE)
    fleet = {"type": "sql", "path": str(database("fleet.db", FLEET))}
    result = agent(fleet, llm={"profile": {"small": True}}).ask("Which boats have sailed?")
    assert result.status == status
    assert ("The join to trip lists a row of boat" in result.json.get("note", "")) == (status == "unverified")
