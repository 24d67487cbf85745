"""The parts of benchmarks.speed that show how time grows with the size of a CSV file, a chat and a table."""

import csv
import os
import random
import shutil
import sys
from functools import partial
from unittest.mock import patch

from agentcli import Agent, load_config
from agentcli.checking.check import check
from agentcli.databases.sheets.files import MAX_BYTES
from agentcli.documents.store import index_folder
from agentcli.evidence.model import Evidence
from benchmarks.timing import AGENTCLI, empty_home, measure, middle, timed
from tests.support.servers import ModelServer, Reply

PLAIN_LOAD = """
import csv, sqlite3, sys
database = sqlite3.connect(sys.argv[2])
database.execute("CREATE TABLE orders (a, b, c, d, e, f, g, h)")
with open(sys.argv[1], newline="", encoding="utf-8") as file:
    database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", csv.reader(file))
database.commit()
"""


def write_orders(path, size):
    rng = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer, number = csv.writer(file), 0
        writer.writerow(["id", "day", "customer", "city", "product", "quantity", "price", "note"])
        while number % 1000 or file.tell() < size - 100_000:
            number += 1
            day = f"202{rng.randrange(5)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            who = [f"Customer {rng.randrange(90_000)}", rng.choice(["Oslo", "Rome", "Zürich", "Leeds"])]
            what = [f"SKU-{rng.randrange(5000)}", rng.randint(1, 50), f"{rng.random() * 900:.2f}"]
            writer.writerow([number, day, *who, *what, rng.choice(["", "rush, fragile", "gift wrapped on request"])])


def big_csv(given, scratch):
    path, home = scratch / "orders.csv", empty_home(scratch, "csv")
    write_orders(path, MAX_BYTES)
    rounds = []
    for _ in range(3):
        plain = measure(sys.executable, "-c", PLAIN_LOAD, path, scratch / "plain.db")
        rounds.append((plain, measure(*AGENTCLI, "tools", "--db", path, home=home)))
        (scratch / "plain.db").unlink()
        shutil.rmtree(home / "cache/tables")
    plain, ours = map(middle, zip(*rounds, strict=True))
    print(f"Loading a 100 MB CSV: {ours}, {ours.megabytes:.0f} MB; csv.reader {plain}; {ours.against(plain)}")


def depot_rows(count):
    rng = random.Random(count)
    return [(f"Depot {n}", str(rng.randint(3000, 99_999)), f"{rng.random() * 9000:.2f}") for n in range(1, count + 1)]


def depot_config(scratch, server, rows):
    (scratch / "depots.csv").write_text("\n".join(["depot,crates,cost", *map(",".join, rows)]))
    return load_config(dbs=[scratch / "depots.csv"], model="openai:x", base_url=server.url, agent="functions")


def converse(config, server, scratch, turns):
    """A turn is a question, the query that the model runs for it, and the model's answer."""
    server.script(*(reply for _, sql, answer in turns for reply in (Reply(calls=[("depots", {"query": sql})]), answer)))
    with Agent(config, trace=scratch / "growth.jsonl", mode="chat") as agent:
        for question, _, _ in turns:
            assert agent.ask(question).status == "answered"


def timed_afresh(work):
    """Without what the package's caches kept from the round before."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("agentcli.evidence", "agentcli.periods", "agentcli.agents", "agentcli.documents")):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()
    return timed(work)


def report(label, small, large):
    """In one process, since start-up would hide the growth."""
    small()
    rounds = [(timed_afresh(small), timed_afresh(large)) for _ in range(3)]
    small_cost, large_cost = map(middle, zip(*rounds, strict=True))
    print(f"{label}: {large_cost} and {small_cost}; {large_cost.against(small_cost)}")


def chat(given, scratch):
    with ModelServer() as server:
        rows = depot_rows(1000)
        turns = [
            (
                f"How many crates does {name} have?",
                f"SELECT * FROM depots LIMIT 10 OFFSET {10 * number}",
                f"{name} has {crates} crates [1].",
            )
            for number, (name, crates, _) in enumerate(rows[::10])
        ]
        talk = partial(converse, depot_config(scratch, server, rows), server, scratch)
        report("A chat of 100 turns against 10", partial(talk, turns[:10]), partial(talk, turns))
        for number in range(9, len(turns), 10):
            question, _, answer = turns[number // 2]
            turns[number] = (question, turns[number][1], answer)
        report(
            "The same, where every tenth answer rests on an old turn", partial(talk, turns[:10]), partial(talk, turns)
        )


def table(given, scratch):
    rows = depot_rows(2000)
    with patch.dict(os.environ, AGENTCLI_HOME=str(empty_home(scratch, "table"))), ModelServer() as server:
        for label, work in (("a document", partial(ask_document, server, scratch)), ("an answer", check_answer)):
            small, large = partial(work, rows[:200]), partial(work, rows)
            report(f"A table of 2,000 rows against 200, in {label}", small, large)


def markdown(rows):
    return "\n".join(["| Depot | Crates | Cost |", "|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows)])


def ask_document(server, scratch, rows):
    """From reading a file that is not indexed to a checked answer."""
    (name, crates, _), path = rows[150], scratch / "depots.md"
    path.write_text(f"# Depots\n\n{markdown(rows)}\n")
    shutil.rmtree(index_folder(), ignore_errors=True)
    question = f"How many crates does {name} have?"
    server.script(Reply(calls=[("depots", {"query": question})]), f"{name} has {crates} crates.")
    with Agent(load_config(docs=[path], model="openai:x", base_url=server.url, agent="functions")) as agent:
        assert agent.ask(question).status == "answered"


def check_answer(rows):
    """Every figure of the table is traced to its row of the evidence."""
    evidence = [
        Evidence("rows", "depots", f"depot: {name}, crates: {crates}, cost: {cost}") for name, crates, cost in rows
    ]
    verdict = check(markdown(rows), "List the depots.", evidence, None)
    assert len(verdict.figures) >= 2 * len(rows) and not verdict.problems
