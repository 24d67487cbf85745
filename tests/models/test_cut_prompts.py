"""A reply to a prompt that the server cut is never used, whoever asked for it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

from agentcli import AgentError, load_config
from agentcli.models.chat import Model
from agentcli.models.cut_prompts import CutDetector
from agentcli.models.request import Request
from tests.support.servers import Reply, Stream, act, chunk, events, final

LEASE = {"type": "documents", "path": "leases"}
LAW = "This lease is governed by the law of Ohio."


def cutting(context, whole, cut):
    """A server that reads `context` tokens. It replies `cut` to a prompt that has more."""

    def reply(request):
        is_cut = len(json.dumps(request["messages"])) // 4 > context
        said = cut if is_cut else whole(request) if callable(whole) else whole
        return Reply(said if isinstance(said, str) else json.dumps(said), prompt_tokens=context if is_cut else None)

    return reply


@pytest.fixture
def lease():
    Path("leases").mkdir()
    clauses = [f"Clause {n}. " + "The tenant is to keep the yard in good order. " * 8 for n in range(24)]
    Path("leases/barn.md").write_text("\n\n".join([*clauses[:12], LAW, *clauses[12:]]))


@pytest.mark.parametrize(("read", "tries"), [(1024, 1), (2050, 2)])
def test_a_question_that_cannot_be_shortened_fails(cli, config, model, read, tries):
    model.script(Reply(final("Yes."), prompt_tokens=read))
    outcome = cli("ask", "-c", config(), "--json", "word " * 5000)
    assert (outcome.code, outcome.json["status"], len(model.requests)) == (1, "error", tries)
    assert f"only {read:,} tokens" in outcome.out and "OLLAMA_CONTEXT_LENGTH" in outcome.out


def test_a_step_is_asked_for_again_with_shorter_results(agent, model, lease):
    model.script(act("barn", '{"summary": true}'), cutting(2048, final("Whole."), final("Cut.")))
    chat = agent(LEASE, verify="off")
    assert chat.ask("What is it about?").answer == "Whole." and "cut the prompt" in chat.tasks[0].notes("warning")[0]


def test_extract_asks_again_warns_in_its_json_and_saves_nothing(cli, config, model, lease):
    command = ("extract", "-c", config(LEASE), "-f", "law=Which law governs it?", "--json")
    model.script(cutting(1024, {"quote": LAW, "value": "Ohio"}, {"quote": "", "value": ""}))
    table = cli(*command).json
    assert table["rows"][0]["cells"]["law"]["value"] == "Ohio" and "1,024 tokens" in table["warnings"][0]

    model.script({"quote": LAW, "value": "Ohio"})
    table = cli(*command).json
    assert (table["usage"]["model_calls"], table["warnings"]) == (2, [])


def test_a_cell_that_cannot_be_made_to_fit_is_an_error(cli, config, model, lease):
    model.script(Reply('{"quote": "", "value": ""}', prompt_tokens=300))
    table = cli("extract", "-c", config(LEASE), "-f", f"law={'Which law is it? ' * 200}", "--json").json
    assert table["status"] == table["rows"][0]["cells"]["law"]["status"] == "error"


def test_a_blank_from_a_small_context_is_asked_for_again_in_a_larger_one(cli, config, model, lease):
    model.script({"quote": "", "value": ""}, {"quote": LAW, "value": "Ohio"})
    cli("extract", "-c", config(LEASE, llm={"context_window": 1000}), "-f", "law=Which state?")
    assert "Ohio" in cli("extract", "-c", config(LEASE), "-f", "law=Which state?").out


def test_each_asks_again(tool, model, lease):
    Path("leases/shed.md").write_text(LAW)
    model.script(cutting(1024, {"quote": LAW, "value": "Ohio"}, {"quote": "", "value": ""}))
    result = tool(LEASE, "library")({"each": "Which law governs it?"})
    assert [finding.value for finding in result.findings] == ["Ohio", "Ohio"]


def test_sql_is_written_again_from_less_of_the_schema(tool, model):
    with closing(sqlite3.connect("farm.db")) as database:
        database.executescript("CREATE TABLE cows (name TEXT); INSERT INTO cows VALUES ('Bess'), ('Dot');")
        for number in range(8):
            database.execute(f"CREATE TABLE field{number} ({', '.join(f'crop{n} TEXT' for n in range(50))})")
    model.script(cutting(1024, "SELECT count(*) FROM cows", "SELECT 77"))
    result = tool({"type": "sql", "url": "sqlite:///farm.db"})("How many cows are there?")
    assert len(model.requests) > 1 and "FROM cows" in str(result) and "77" not in result.text


def test_a_small_models_shortened_summary_still_sees_every_part(agent, model):
    trades = ["mason", "dyer", "cooper", "smith"]
    sections = [
        f"# {trade}\n\n" + " ".join(f"A {trade} is to pay due no {n} to us." for n in range(35)) for trade in trades
    ]
    Path("guilds.md").write_text("\n\n".join(sections))
    model.choices["job"] = {"job": "summary", "section": "", "points": 4, "bullets": True}
    parts = [f"part {number}" for number in range(1, 5)]
    model.script(cutting(1024, dict.fromkeys(parts, "Dues are paid."), dict.fromkeys(parts, "Cut.")))
    agent({"type": "document", "path": "guilds.md"}, llm={"profile": {"small": True}}, verify="off").ask(
        "Summarise the dues"
    )
    assert len(model.prompt()) < 4096 < len(model.prompt(0)) and all(trade in model.prompt() for trade in trades)


def test_a_server_that_counts_only_what_it_had_not_cached_is_believed(config, model):
    model.script(*(Reply("Yes.", prompt_tokens=read) for read in (900, 1, 700)))
    chat, long = Model(load_config(config()).model), Request([HumanMessage("word " * 5000)])
    assert [chat.complete(long).text for _ in range(2)] == ["Yes.", "Yes."] and len(model.requests) == 3


def test_a_server_that_was_seen_to_cut_is_not_asked_twice_again(config, model):
    model.script(Reply("Yes.", prompt_tokens=900))
    chat = Model(load_config(config()).model)
    for _ in range(2):
        with pytest.raises(AgentError, match="cut the prompt"):
            chat.complete(Request([HumanMessage("word " * 5000)]))
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("prompt", "read", "is_cut"),
    [
        ("word " * 5000, 5010, False),
        ("word " * 5000, 4000, True),
        ("a word or two, " * 1200, 4096, True),
        (f"Chapter {'.' * 120} 12\n" * 200, 1300, False),
        ("租金每月支付一次。" * 500, 2400, False),
        ("租金每月支付一次。" * 500, 1000, True),
        ("word " * 5000, 1, False),
    ],
    ids=range(7),
)
def test_a_count_is_judged_by_the_fewest_tokens_that_the_text_could_take(prompt, read, is_cut):
    assert CutDetector(may_have_small_context=True).seems_cut(prompt, read) == is_cut


def test_a_round_count_is_chance_at_a_providers_own_host_or_once_more_has_been_read():
    prompt, server = "considerable obligations " * 800, CutDetector(may_have_small_context=True)
    assert not CutDetector(may_have_small_context=False).seems_cut(prompt, 2048)
    assert [server.seems_cut(prompt, read) for read in (2048, 2500, 2048)] == [True, False, False]


def test_a_server_that_gives_no_count_is_not_judged_by_our_own_estimate(config, model):
    model.script(Stream(events(chunk("stop", content="Yes."))))
    reply = Model(load_config(config()).model).complete(Request([HumanMessage("1\t0\t4\t2\n" * 500)]))
    assert reply.text == "Yes." and len(model.requests) == 1
