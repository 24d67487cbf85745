"""The parts of benchmarks.speed that show how time grows with the size of a CSV file, a chat and a table."""

import csv
import random
import shutil
import sys
from functools import partial

import yaml

from agentcli import Agent, load_config
from agentcli.databases.sheets.cache import MAX_BYTES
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


def depot_config(scratch, server, rows):
    rng = random.Random(rows)
    lines = [f"Depot {number},{rng.randint(1000, 99_999)},{rng.random() * 9000:.2f}" for number in range(1, rows + 1)]
    (scratch / "depots.csv").write_text("\n".join(["depot,crates,cost", *lines]))
    model = {"name": "openai:x", "base_url": server.url, "profile": {"tool_calling": True}}
    tool = {"type": "sql", "name": "depots", "path": "depots.csv", "max_rows": rows}
    (scratch / "depots.yaml").write_text(yaml.safe_dump({"model": model, "tools": [tool]}))
    return load_config(str(scratch / "depots.yaml")), [line.split(",") for line in lines]


def converse(config, server, scratch, turns):
    """A turn is a question, the query that the model runs for it, and the model's answer."""
    server.script(*(reply for _, sql, answer in turns for reply in (Reply(calls=[("depots", {"query": sql})]), answer)))
    with Agent(config, trace=scratch / "growth.jsonl", mode="chat") as agent:
        for question, _, _ in turns:
            assert agent.ask(question).status == "answered"


def report(label, small, large):
    """In one process, since start-up would hide the growth."""
    small()
    rounds = [(timed(small), timed(large)) for _ in range(3)]
    small_cost, large_cost = map(middle, zip(*rounds, strict=True))
    print(f"{label}: {large_cost} and {small_cost}; {large_cost.against(small_cost)}")


def chat(given, scratch):
    with ModelServer() as server:
        config, rows = depot_config(scratch, server, 1000)
        turns = [
            (
                f"How many crates does {name} have?",
                f"SELECT * FROM depots LIMIT 10 OFFSET {10 * number}",
                f"{name} has {crates} crates [1].",
            )
            for number, (name, crates, _) in enumerate(rows[::10])
        ]
        talk = partial(converse, config, server, scratch)
        report("A chat of 100 turns against 10", partial(talk, turns[:10]), partial(talk, turns))


def table(given, scratch):
    with ModelServer() as server:
        config, rows = depot_config(scratch, server, 2000)

        def list_depots(count):
            lines = ["| depot | crates | cost |", "|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows[:count])]
            converse(
                config, server, scratch, [("List the depots.", f"SELECT * FROM depots LIMIT {count}", "\n".join(lines))]
            )

        report("An answer's table of 2,000 rows against 200", partial(list_depots, 200), partial(list_depots, 2000))
