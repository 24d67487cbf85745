"""Collections, against a real PostgreSQL with pgvector."""

import json
import shutil
import socket
import time
from itertools import count
from pathlib import Path

import psycopg
import pytest

from agentcli import Agent, load_config
from agentcli.documents.store import index_folder
from agentcli.tools.context import Resources
from agentcli.tools.documents.indexing import rebuild_store
from agentcli.tools.toolbox import Toolbox
from tests.documents.test_addresses import Site
from tests.documents.test_every_file import contract
from tests.documents.test_meaning import RULES
from tests.support import services
from tests.support.files import Q3, REPORTS, pdf
from tests.support.servers import Reply

TEAM = {"type": "collection", "name": "team"}
_numbers = count()


@pytest.fixture(scope="module")
def server():
    with services.postgresql() as (url, execute, _):
        if not execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            services.absent("pgvector")
        execute(f"CREATE USER reader PASSWORD '{services.PASSWORD}'")
        yield url, execute


class Team:
    """An empty database, and the commands that its owner runs."""

    def __init__(self, server, cli, config):
        name, self.cli, self.write_config = f"team{next(_numbers)}", cli, config
        server[1](f"CREATE DATABASE {name}")
        self.url = server[0].removesuffix("postgres") + name
        self.reader_url = self.url.replace("admin:", "reader:")
        self.config = config(TEAM, name="owner.yaml", store=self.url)

    def sql(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def index(self, *arguments, into="team"):
        outcome = self.cli("index", "-c", self.config, "--into", into, "--json", *arguments)
        assert outcome.code == 0, outcome
        return {row["doc"]: row["state"] for row in outcome.json}

    def as_reader(self, *tools, **sections):
        self.sql("GRANT USAGE ON SCHEMA agentcli TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA agentcli TO reader")
        return self.write_config(*tools or [TEAM], name="reader.yaml", store=self.reader_url, **sections)

    def call(self, given, tool="team"):
        return self.cli("call", "-c", self.config, tool, given if isinstance(given, str) else json.dumps(given)).out


@pytest.fixture
def team(server, cli, config):
    return Team(server, cli, config)


def write(**files):
    for name, text in files.items():
        path = Path("docs", *f"{name}.md".split("__"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_a_sheets_rows_and_a_page_at_an_address_can_be_found_in_a_collection(team):
    write(barn="The barn has a tin roof.")
    Path("docs/rents.csv").write_text("city,rent\nGraz,4\nLinz,9\n")
    with Site() as site:
        page = f"{site.address}/fees".removeprefix("http://")
        assert team.index("-d", "docs", f"{site.address}/fees") == dict.fromkeys(
            ("barn.md", "rents.csv", page), "added"
        )
    assert "rents.csv › rows 2–3" in team.call("rent in Linz") and page in team.call("What does mooring cost?")


def test_someone_with_no_files_and_a_read_only_account_gets_what_the_files_give(team, cli, model):
    team.index("-d", shutil.copytree(REPORTS, "docs"))
    shutil.rmtree("docs")
    reader = team.as_reader()
    assert not index_folder().exists()
    with Toolbox(load_config(reader)) as stored, Toolbox(load_config(docs=[REPORTS])) as local:
        for name, given in [
            ("library", {"query": "Why were brake levers recalled?"}),
            ("library", {"find": "Brake  levers"}),
            ("library", {"summary": True}),
            ("compare", {"query": "How did total revenue change over time?"}),
            ("changes", {"query": "risk factors"}),
        ]:
            assert stored.find(name).call(given).text == local.find(name).call(given).text
        for given in ({"pages": "2"}, {"outline": True}, {"section": "Risk Factors"}, {"summary": True}):
            assert stored.find("team").call({"doc": Q3.stem, **given}).text == local.find(Q3.stem).call(given).text
        assert {*local.find("library").takes.model_fields, *local.find(Q3.stem).takes.model_fields} < set(
            stored.find("team").takes.model_fields
        )
    model.script(Reply(calls=[("team", {"query": "total revenue Q3 2024"})]), "It was $60,320 thousand [1].")
    answer = cli("ask", "-c", reader, "-a", "functions", "--json", "--trace", "t.jsonl", "Revenue in Q3 2024?").json
    assert (answer["status"], answer["sources"][0]["doc"], answer["sources"][0]["page"]) == ("answered", Q3.name, 2)
    assert services.PASSWORD not in Path("t.jsonl").read_text()
    assert "deleted" not in cli("resume", "t.jsonl", "--at", "1").err
    by_code = cli("ask", "-c", reader, "--constraints", "tight", "--json", "What was total revenue in Q2 2024?").json
    assert by_code["status"] == "answered" and by_code["sources"][0]["doc"] == "fernwick_2024_q2.pdf"
    assert cli("search", "-c", reader, "--json", "brake levers").json[0]["page"] == 3
    refused = cli("index", "-c", reader, "--into", "team", "-d", Q3)
    assert refused.code == 1 and "an account that may write" in refused.err


def test_documents_are_added_updated_and_pruned_by_content(team):
    write(leave="Leave is 25 days.", hr__pay="Pay comes monthly.", old="Smoking is allowed.", moved="Desks are shared.")
    assert team.index("-d", "docs") == dict.fromkeys(["hr/pay.md", "leave.md", "moved.md", "old.md"], "added")
    write(leave="Leave is 30 days.")
    Path("docs/old.md").unlink()
    Path("docs/moved.md").rename("docs/desks.md")
    Path("docs").rename("elsewhere")
    assert team.index("-d", "elsewhere") == {"desks.md": "duplicate", "hr/pay.md": "unchanged", "leave.md": "updated"}
    assert "30 days" in team.call("leave") and "25 days" not in team.call("leave") and "4 documents" in team.call("")
    assert team.index("-d", "elsewhere", "--prune") == {
        "desks.md": "added", "hr/pay.md": "unchanged", "leave.md": "unchanged", "moved.md": "removed",
        "old.md": "removed",
    }  # fmt: skip
    assert "3 documents" in team.call("") and "occurs 0 times" in team.call({"find": "smoking"})
    assert team.sql("SELECT count(*) FROM agentcli.passages") == [(3,)]


def test_extract_has_a_row_for_every_document_of_a_collection(team, cli, model):
    write(barn="The rent is $900 a month.", shed="It is lent for nothing.", blank="")
    team.index("-d", "docs")
    model.script({"quote": "The rent is $900 a month.", "value": "$900"})
    table = cli("extract", "-c", team.as_reader(), "-f", "rent=How much is the rent?", "--json").json
    assert {row["doc"]: row["cells"]["rent"]["value"] for row in table["rows"]} == {"barn.md": "$900", "shed.md": None}
    assert table["skipped"] == [{"doc": "blank.md", "reason": "blank.md is empty"}]


def test_only_new_passages_are_embedded(team, model):
    team.config = team.write_config(TEAM, store=team.url, embeddings={"name": "openai:e", "base_url": model.url})
    write(rules="# Leave\n\nIt is 25 days.\n\n# Pay\n\nIt comes monthly.")
    team.index("-d", "docs")
    write(rules="# Leave\n\nIt is 30 days.\n\n# Pay\n\nIt comes monthly.")
    model.requests.clear()
    team.index("-d", "docs")
    team.index("-d", "docs", into="copy")
    assert [text for request in model.requests for text in request["input"]] == ["Leave\nIt is 30 days."]


def test_a_file_that_cannot_be_read_is_named_to_those_who_ask_and_loses_no_earlier_version(team, cli):
    write(leave="Leave is 25 days.", pay="Pay comes monthly.", blank="")
    Path("docs/logo.png").write_bytes(b"x")
    assert team.index("-d", "docs")["blank.md"] == "skipped"
    listing = cli("call", "-c", team.config, "team", "")
    assert "blank.md is empty" in listing.out and "2 files were skipped (blank.md, logo.png)" in listing.err
    write(leave="", blank="Now it has words.")
    Path("docs/logo.png").unlink()
    outcome = cli("index", "-c", team.config, "--into", "team", "-d", "docs", "--prune")
    assert "keeps its earlier version" in outcome.err and "25 days" in team.call("leave")
    assert "skipped" not in team.call("")


def test_files_of_one_name_and_collections_stay_apart(team):
    write(a__notes="Alder sells pumps.", b__notes="Birch sells valves.")
    assert set(team.index("-d", "docs/a", "-d", "docs/b")) == {"a/notes.md", "b/notes.md"}
    team.index("-d", "docs/b", into="Other")
    team.config = team.write_config(TEAM, {"type": "collection", "name": "other"}, store=team.url)
    assert "pumps" not in team.call("pumps", "other") and "team/a/notes.md" in team.call("pumps", "library")
    assert "fits team/a/notes.md and team/b/notes.md" in team.call({"doc": "notes"})
    assert "has no document 'nots'" in team.call({"doc": "nots"}) and "with `doc`" in team.call({"pages": "1"})


def test_a_name_is_found_in_any_letter_case_of_any_alphabet(team):
    write(**{"Übersicht (1)": "Pumps are red.", "hr__Отчёт": "Valves are blue.", "Straße": "Pipes are grey."})
    team.index("-d", "docs")

    for name, colour in (("Übersicht (1)", "red"), ("übersicht (1).MD", "red"), ("ОТЧЁТ", "blue"), ("straße", "grey")):
        assert colour in team.call({"doc": name, "pages": "1"}), name
    assert "has no document" in team.call({"doc": "Übersicht .1."})


def test_a_long_document_can_be_read_to_its_end(team):
    clauses = [f"Clause {n} says {'more and ' * 60}no more." for n in range(30)]
    write(terms="# Terms\n\n" + "\n\n".join(clauses), other="Nothing.")
    team.index("-d", "docs")
    first = team.call({"doc": "terms.md", "section": "Terms"})
    read = first + team.call(first.rpartition("call again with ")[2])
    assert all(read.count(clause) == 1 for clause in clauses)


def test_an_open_run_sees_each_change_and_outlives_its_connection(team):
    write(leave="Leave is 25 days.", pay="Pay comes monthly.")
    team.index("-d", "docs")
    with Toolbox(load_config(team.config)) as toolbox:
        ask = toolbox.find("team").call
        assert "25 days" in ask({"query": "leave"}).text and "bicycle" not in ask({"query": "parking"}).text
        write(leave="Leave is 30 days.", parking="Parking is for bicycles.")
        team.index("-d", "docs")
        team.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE application_name = 'agentcli' AND datname = current_database()"
        )
        assert "30 days" in ask({"query": "leave"}).text and "bicycles" in ask({"query": "parking"}).text


def test_in_a_large_collection_the_database_finds_the_documents(team):
    write(**{f"shed{n}": f"# Shed notes\n\nShed {n} stores grain and has a tin door." for n in range(110)})
    write(hangar="# Site notes\n\nThe zeppelin hangar has a copper roof. It’s NEW.", odd="A \\ and 'x'.")
    for year in range(1995, 2025):
        table = f"|Item|{year}|{year - 1}|\n|-|-|-|\n|Sales|{year - 1000}|{year - 1001}|\n|Rent|7|6|"
        write(**{f"alder{year}": f"# Alder Ltd\n\nAnnual report {year}\n\n{table}"})
    write(rules_v1="# Rules\n\nDogs may come in. Cats may come in.", rules_v2="# Rules\n\nDogs may come in.")
    write(lane="# Copper Lane\n\nIt is a street.")
    team.index("-d", "docs")
    with Agent(load_config(team.as_reader(agent={"type": "functions"}))) as agent:
        library, ask = agent.toolbox.resources.library, agent.toolbox.find("team").call
        assert len(agent.toolbox.tools) == 4
        for question in (
            "What is the zeppelin hangar's roof?",
            "What covers the airship shelter?",
            "Which Copper Roof?",
        ):
            assert ask({"query": question}).evidence[0].doc == "hangar.md"
        assert "998" in ask({"query": "What were Alder's sales in 1998?"}).statement
        assert "1024" in ask({"query": "What were Alder's sales in the latest year?"}).statement.replace(",", "")
        assert ask({"query": "What does shed73.md store?"}).consulted == ("shed73.md",)
        assert "Cats" in agent.toolbox.find("changes").call({"query": "everything in rules_v2"}).text
        found = ask({"find": "it's new"})
        assert "145 of 145 files read" in found.text and found.consulted == ("hangar.md",)
        names = [index.name for index in library.indexes]
        assert names == sorted(path.name for path in Path("docs").iterdir())
        assert [index.name for index in library.indexes[99:102]] == names[99:102]
        assert library.indexes[-1].record.vocabulary.counts(["grain", "zeppelin"]) == [1, 0]
        assert library.holds(["zeppelin", "submarin"]) == {"zeppelin"}


def test_every_document_that_matches_takes_part_in_a_search_of_a_large_collection(team, cli):
    write(**{f"deal{n}": contract(n) for n in range(60)})
    team.index("-d", "docs")
    hits = cli("search", "-c", team.config, "--json", "-k", "60", "Ohio law").json
    assert len({hit["doc"] for hit in hits if "Ohio" in hit["text"]}) == 40
    assert "30 more files may match" in cli("search", "-c", team.config, "-k", "10", "Ohio law").err


def test_files_and_a_collection_rank_alike_by_meaning(team, cli):
    write(**RULES, **{f"shed{n}": f"Shed {n} stores grain." for n in range(50)})
    team.index("-d", "docs")
    for question in ("laptop stolen", "Wo kann ich mein Auto abstellen?"):
        stored = cli("search", "-c", team.config, "--json", "-k", "2", question).json
        local = cli("search", "-d", "docs", "--json", "-k", "2", question).json
        assert [hit["doc"] for hit in stored] == [hit["doc"] for hit in local]
        assert stored[0]["score"] == pytest.approx(local[0]["score"], abs=0.01)


def test_a_store_of_the_first_release_is_searched_with_its_embedder_until_it_is_rebuilt(team, cli):
    team.sql(Path(__file__).parents[1].joinpath("compatibility/store_1.sql").read_text())
    reader = team.as_reader()

    def search(question):
        outcome = cli("search", "-c", reader, "--json", "--explain", question)
        return outcome.json[0]["doc"], outcome.json[0]["explain"]["signals"]["meaning"] > 0.3, outcome.err

    *found, said = search("laptop stolen")
    assert found == ["theft.md", True] and "index --rebuild" in said
    write(tea="Tea and coffee are free.")
    assert team.index("-d", "docs") == {"tea.md": "added"} and search("hot drinks")[:2] == ("tea.md", True)
    assert team.sql("SELECT embedder FROM agentcli.about") == [("Xenova/all-MiniLM-L6-v2",)]

    with Toolbox(load_config(reader)) as running:
        assert len(cli("index", "-c", team.config, "--rebuild", "--json").json) == 3
        assert "start again" in running.find("team").call({"query": "laptop stolen"}).text
    assert search("Кража компьютера") == ("theft.md", True, "")
    assert cli("index", "-c", team.config, "--rebuild", "--json").json == []


def test_a_stopped_rebuild_leaves_the_store_as_it_was_and_goes_on_later(team, cli, config, model):
    write(**RULES)
    team.index("-d", "docs")
    other = config(TEAM, name="other.yaml", store=team.url, embeddings={"name": "openai:e", "base_url": model.url})
    begun = rebuild_store(Resources(load_config(other)))
    first = next(begun)
    begun.close()
    assert "security desk" in team.call("laptop stolen")

    rest = {row["doc"] for row in cli("index", "-c", other, "--rebuild", "--json").json}
    assert first.doc not in rest and len(rest) == len(RULES) - 1
    assert cli("search", "-c", other, "--json", "security desk").json[0]["doc"] == "theft.md"


def test_running_lines_are_found_and_a_pdf_that_was_stored_without_them_is_named(team, cli):
    pdf(
        "docs/bills.pdf",
        *([(72, 700, f"{name} owes nothing."), (72, 30, f"Bill {n}")] for n, name in enumerate("ABCD", 1)),
    )
    team.index("-d", "docs")
    assert "occurs 1 time" in team.call({"find": "Bill 3"})
    team.sql("UPDATE agentcli.documents SET reader = 8")
    found = cli("call", "-c", team.config, "team", '{"find": "Bill 3"}')
    assert "Some text is missing from bills.pdf" in found.out and "index --into team" in found.err
    assert team.index("-d", "docs") == {"bills.pdf": "updated"}
    assert "1 of 1 files read" in team.call({"find": "Bill 3"})


def test_a_killed_machine_leaves_no_half_document_and_several_may_index_at_once(team, spawn):
    write(first="The first.")
    team.index("-d", "docs")
    write(first="The first, rewritten.", **{f"note{n}": f"Note {n}." for n in range(12)})
    command = ("index", "-c", team.config, "--into", "team", "-d", "docs", "--json")

    def await_blocked(machines):
        deadline = time.monotonic() + 120
        while team.sql("SELECT count(*) FROM pg_locks WHERE NOT granted")[0][0] < machines:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with psycopg.connect(team.url) as holder:
        holder.execute("SELECT FROM agentcli.collections FOR UPDATE")  # each stops at the end of its first document
        killed = spawn(*command)
        await_blocked(1)
        killed.kill()
        others = [spawn(*command) for _ in range(2)]
        await_blocked(3)
        assert team.sql("SELECT plain FROM agentcli.documents") == [("the first.",)]
    done = [{row["doc"]: row["state"] for row in json.loads(other.communicate()[0])} for other in others]
    written = [[doc for doc, state in states.items() if state != "unchanged"] for states in done]
    assert all(written) and sorted(written[0] + written[1]) == sorted(path.name for path in Path("docs").iterdir())
    for table in ("documents", "words", "passages"):
        assert team.sql(f"SELECT count(*) FROM agentcli.{table}") == [(13,)]
    assert "13 documents" in team.call("")


def test_a_store_that_cannot_be_used_says_why(team, cli, config, model):
    def failure(*command, tool=TEAM, store=team.url, **sections):
        outcome = cli(*command or ["tools"], "-c", config(tool, store=store, **sections))
        assert outcome.code and services.PASSWORD not in outcome.err and "--debug" not in outcome.err
        return outcome.err

    write(leave="Leave is 25 days.")
    index = ("index", "--into", "team", "-d", "docs")
    assert "no collections yet" in failure()
    assert "have a superuser run CREATE EXTENSION vector" in failure(*index, store=team.reader_url)
    team.index("-d", "docs")
    assert "did you mean 'team'" in failure(tool={"type": "collection", "name": "tean"})
    assert "GRANT SELECT ON ALL TABLES IN SCHEMA agentcli TO reader" in failure(store=team.reader_url)
    assert "password authentication failed" in failure(store=team.url.replace(services.PASSWORD, "wrong-one"))
    for command in ((), index):
        assert "set `embeddings: local`" in failure(*command, embeddings={"name": "openai:e", "base_url": model.url})
    model.script("OK")
    assert "team: 1 in the store" in cli("doctor", "-c", team.config).out
    team.sql("UPDATE agentcli.about SET version = version + 1")
    assert "upgrade agentcli" in failure() and "schema version" in failure(*index)
    team.sql(
        "DROP SCHEMA agentcli CASCADE; SET allow_system_table_mods = on; "
        "ALTER VIEW pg_available_extensions RENAME TO every_extension; "
        "CREATE VIEW public.pg_available_extensions AS SELECT * FROM every_extension WHERE name <> 'vector'"
    )
    assert "lacks the pgvector extension: install" in failure(*index)


@pytest.mark.parametrize(
    ("store", "problem"),
    [
        ("postgresql://me:hush-hush@127.0.0.1:{port}/docs", "me:***@127.0.0.1:{port}/docs cannot be reached"),
        ("postgresql://me@127.0.0.1:{port}/docs?password=hush-hush", "cannot be reached"),
        ("postgresql://me:x@hush-hush@127.0.0.1:{port}/docs", "%40 for an @"),
        ("postgresql://me:hush-hush%zz@127.0.0.1:{port}/docs", "malformed"),
        ("mysql://me:hush-hush@127.0.0.1:{port}/docs", "store: write it as postgresql://"),
        (None, "needs a store"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(cli, config, store, problem):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        outcome = cli("tools", "-c", config(TEAM, store=store and store.format(port=port)), "--debug")
    assert outcome.code and problem.format(port=port) in outcome.err and "hush-hush" not in outcome.err


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [(["--prune"], "name it with --into"), (["--into", "a/b"], "not 'a/b'"), (["--into", "a"], "name some with -d")],
)
def test_a_mistaken_index_command_is_explained(cli, arguments, problem):
    outcome = cli("index", *arguments)
    assert outcome.code == 2 and problem in outcome.err
