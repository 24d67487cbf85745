import pytest

from tests.support.files import database

LIBRARY = """
CREATE TABLE author (id INTEGER PRIMARY KEY, name);
CREATE TABLE book (id INTEGER PRIMARY KEY, author_id REFERENCES author(id), title);
CREATE TABLE loan (book_id REFERENCES book(id), days);
CREATE TABLE shelf (label);
"""
JOINS = "FROM author JOIN book ON book.author_id = author.id JOIN loan ON loan.book_id = book.id"


@pytest.fixture
def told(tool, model):
    """What the model is told after this query has failed."""

    def after(sql):
        model.script(sql, "SELECT 1")
        tool({"type": "sql", "path": str(database("library.db", LIBRARY))})("Who is read for longest?")
        return model.requests[1]["messages"][-1]["content"]

    return after


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT sum(weeks) AS total FROM loan ORDER BY total", "loan has no weeks. It has book_id, days.\n"),
        ("SELECT b.year FROM book b JOIN loan l ON l.book_id = b.id", "book has no year. It has id, author_id, title."),
        ("SELECT a.name, sum(l.days) FROM author a JOIN loan l ON l.author_id = a.id GROUP BY 1", JOINS),
        ("SELECT author.name, loan.days FROM author", JOINS),
    ],
)
def test_a_failed_query_is_answered_with_the_real_columns_or_keys(told, sql, advice):
    assert advice in told(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a.name, s.label FROM author a JOIN shelf s ON s.author_id = a.id",
        "SELECT FROM WHERE ((",
        "SELECT abs(days, 2) FROM loan ORDER BY rowid",
    ],
)
def test_with_nothing_to_advise_the_model_gets_the_error_alone(told, sql):
    said = told(sql)
    assert "Write the corrected query" in said and "Join the tables" not in said and "It has" not in said
