"""Secrets are masked in what is written and shown, and never in what runs."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agentcli import Agent, Listener, load_config, read_trace
from tests.support.servers import act, final

QUERY = "SELECT note FROM orders"


@pytest.fixture
def shop(config, monkeypatch):
    """A config whose secret is also the name of a table."""
    monkeypatch.setenv("OPENAI_API_KEY", "orders")
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript("CREATE TABLE orders (note TEXT); INSERT INTO orders VALUES ('rush orders');")
    entry = {"type": "sql", "name": "shop", "path": "shop.db"}
    return config(entry, agent={"type": "zero-shot"}, llm={"api_key_env": "OPENAI_API_KEY"})


def test_a_secret_that_is_an_ordinary_word_changes_nothing_that_runs(cli, shop, model):
    model.script(act("shop", QUERY), final("The note says rush orders."))
    outcome = cli("ask", "-c", shop, "--json", "What is noted on the orders?")
    assert outcome.json["status"] == "answered" and outcome.json["steps"][0]["rows"] == [["rush ***"]]
    assert all(text in model.prompt() for text in ("noted on the orders?", QUERY, "rush orders"))
    assert "orders" not in outcome.out + outcome.err + Path(outcome.json["trace"]).read_text()


def test_a_listener_hears_masked_events_and_a_chat_remembers_whole_ones(shop, model):
    heard, listener = [], Listener()
    listener.event = heard.append
    model.script(final("Hello."))
    with Agent(load_config(shop), listener=listener) as agent:
        agent.ask("Do you take orders?")
        agent.ask("Really?")
    assert heard[0].text == "Do you take ***?" and "Do you take orders?" in model.prompt()


def test_a_secret_that_is_also_a_status_leaves_the_trace_whole(cli, shop, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "answered")
    model.script(act("shop", QUERY), final("The note says rush orders."))
    assert cli("ask", "-c", shop, "What is noted?").code == 0
    assert cli("replay", "last", "--json").json["status"] == "answered"


@pytest.fixture
def paused(cli, shop, model):
    model.script(act("shop", QUERY))
    cli("ask", "-c", shop, "--step", "--trace", "run.jsonl", "What is noted on the orders?", stdin="s\n")
    return Path("run.jsonl")


def test_resume_runs_neither_a_masked_action_nor_a_copy_of_it(cli, paused, model):
    model.script(act("shop", "SELECT 1 FROM ***"), act("shop", QUERY), final("The note says rush orders."))
    outcome = cli("resume", paused, "--json")
    assert [step["observation"].startswith("Not run") for step in outcome.json["steps"]] == [True, True, False]
    assert "was not run, because the trace keeps only ***" in outcome.err and "saved question has ***" in outcome.err
    assert outcome.json["status"] == "answered"


def test_a_masked_action_runs_once_the_user_has_given_it_in_full(paused, shop):
    with Agent.resume(read_trace(paused), load_config(shop)) as agent:
        task = agent.tasks[-1]
        agent.replace_action(task, task.pending[0], input=QUERY)
        assert "rush orders" in agent.run_step(task).output


def test_stars_are_ordinary_text_in_a_run_that_was_not_resumed(cli, shop, model):
    model.script(act("shop", "SELECT '***' AS stars"), final("Stars."))
    assert cli("ask", "-c", shop, "--json", "Stars?").json["steps"][0]["rows"] == [["***"]]


@pytest.mark.parametrize(
    ("address", "saved"),
    [
        *(
            (f"https://example.org/v1?{name}=a1b2&page=2", f"https://example.org/v1?{name}=***&page=2")
            for name in ("key", "access_token", "apiKey", "client_secret", "sig", "X-Amz-Signature", "subscription-key")
        ),
        ("https://example.org/back#id_token=a1b2", "https://example.org/back#id_token=***"),
        ("/v1/models?page=2&key=a1b2", "/v1/models?page=2&key=***"),
        ("https://example.org/?monkey=1&keyword=2&author=3", "https://example.org/?monkey=1&keyword=2&author=3"),
    ],
)
def test_a_credential_in_an_address_stays_out_of_the_trace(agent, model, address, saved):
    model.script(final("It is an address."))
    result = agent(type="zero-shot").ask(f"What is {address}")
    assert json.loads(result.trace.read_text().splitlines()[1])["text"] == f"What is {saved}"
    assert address in model.prompt(0)
