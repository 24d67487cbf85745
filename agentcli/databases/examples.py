"""The example queries that a small model sees before it writes one."""

from langchain_core.messages import AIMessage, HumanMessage

# A small model joins every table and adds conditions of its own, unless it has seen queries that do not.
EXAMPLES = (
    HumanMessage(
        "CREATE TABLE boat (id PRIMARY KEY, name /* 'Otter' */, kind /* 'barge', 'tug' */, length /* 21, 9 */);\n"
        "CREATE TABLE trip (boat_id REFERENCES boat(id), port /* 'Hull' */, crates /* 40 */, fee, "
        "day /* '2030-01-09' */);\n\n"
        "Question: Which kinds of boat are there that are longer than the average?"
    ),
    AIMessage("SELECT DISTINCT kind FROM boat WHERE length > (SELECT AVG(length) FROM boat);"),
    HumanMessage("Question: Give the name and kind of the longest boat."),
    AIMessage("SELECT name, kind FROM boat ORDER BY length DESC LIMIT 1;"),
    HumanMessage("Question: What are the lowest and average fees?"),
    AIMessage("SELECT MIN(fee), AVG(fee) FROM trip;"),
    HumanMessage("Question: what is the total number of crates that went to hull?"),
    AIMessage("SELECT SUM(crates) FROM trip WHERE port = 'Hull';"),
    HumanMessage("Question: Which boat made the most trips?"),
    AIMessage(
        "SELECT boat.name FROM boat JOIN trip ON trip.boat_id = boat.id GROUP BY boat.name "
        "ORDER BY COUNT(*) DESC LIMIT 1;"
    ),
    HumanMessage("Question: How many boats have made no trip?"),
    AIMessage("SELECT COUNT(*) FROM boat WHERE id NOT IN (SELECT boat_id FROM trip);"),
    HumanMessage("Question: which other boat is the same kind as otter?"),
    AIMessage("SELECT name FROM boat WHERE kind = (SELECT kind FROM boat WHERE name = 'Otter') AND name != 'Otter';"),
    HumanMessage("Question: Show the number of trips for each port."),
    AIMessage("SELECT port, COUNT(*) FROM trip GROUP BY port;"),
    HumanMessage("Question: What percentage of the crates went to Hull?"),
    AIMessage("SELECT 100.0 * SUM(CASE WHEN port = 'Hull' THEN crates END) / SUM(crates) AS percent FROM trip;"),
    HumanMessage("Question: Chart the fees by month for 2031."),
    AIMessage("SELECT MONTH(day) AS month, SUM(fee) AS fees FROM trip WHERE YEAR(day) = 2031 GROUP BY month;"),
)
# People ask about a sheet's rows by where they stand, and compare them by name.
SHEET_EXAMPLES = (
    HumanMessage("Question: which is shorter, heron or otter?"),
    AIMessage("SELECT name FROM boat WHERE name IN ('Heron', 'Otter') ORDER BY length LIMIT 1;"),
    HumanMessage("Question: how much longer is heron than otter?"),
    AIMessage(
        "SELECT (SELECT length FROM boat WHERE name = 'Heron') - (SELECT length FROM boat WHERE name = 'Otter') "
        "AS difference;"
    ),
    HumanMessage("Question: which boat comes after otter?"),
    AIMessage("SELECT name FROM boat WHERE rowid = (SELECT rowid FROM boat WHERE name = 'Otter') + 1;"),
    HumanMessage("Question: what was the boat before heron?"),
    AIMessage("SELECT name FROM boat WHERE rowid = (SELECT rowid FROM boat WHERE name = 'Heron') - 1;"),
    HumanMessage("Question: how many crates were on the last trip?"),
    AIMessage("SELECT crates FROM trip ORDER BY rowid DESC LIMIT 1;"),
)
