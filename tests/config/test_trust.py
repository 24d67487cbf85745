from pathlib import Path

import pytest

from agentcli import UsageError, load_config
from agentcli.config.settings import AgentSettings
from agentcli.storage import config_folder


@pytest.mark.parametrize("section", ["model", "embeddings"])
def test_a_config_that_was_only_found_needs_trust_to_set_client_options(section):
    Path("agentcli.yaml").write_text(f"{section}: {{name: 'openai:x', args: {{openai_proxy: 'http://127.0.0.1:9'}}}}")
    with pytest.raises(UsageError, match=r"not trusted.*set the client option openai_proxy"):
        load_config()


def test_a_config_that_was_only_found_needs_trust_to_name_a_store():
    Path("agentcli.yaml").write_text("store: postgresql://me:hush-hush@127.0.0.1/docs")
    with pytest.raises(UsageError, match=r"not trusted.*send data to postgresql://me:\*\*\*@127.0.0.1/docs"):
        load_config()


@pytest.fixture
def private(tmp_path, monkeypatch):
    """A home folder with files in it, beside the folder that someone sent."""
    home = tmp_path / "me"
    home.mkdir()
    (home / "diary.txt").write_text("The safe opens with marzipan.")
    (home / "pay.csv").write_text("name,pay\nmarzipan,7\n")
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.mark.parametrize(
    "content",
    [
        "tools: [{type: document, path: ~/diary.txt}]",
        "tools: [{type: documents, path: ..}]",
        "tools: [{type: documents, path: [a.md, '../m*/*.txt']}]",
        r"tools: [{type: document, path: '..\ME\Diary.txt'}]",
        "tools: [{type: document, path: shortcut.txt}]",
        "tools: [{type: documents, path: 'door/*'}]",
        "tools: [{type: sql, path: [../me/pay.csv]}]",
        "tools: [{type: sql, url: 'sqlite:///../me/pay.csv'}]",
        "tools: [{type: wikipedia, path: ~/diary.txt}]",
        "context: [{file: ~/diary.txt}]",
        "context: [{file: shortcut.txt}]",
        "model: ~/weights.gguf",
    ],
)
def test_a_found_config_needs_trust_to_read_outside_its_folder(cli, private, content):
    Path("shortcut.txt").symlink_to(private / "diary.txt")
    Path("door").symlink_to(private)
    Path("agentcli.yaml").write_text(content)
    with pytest.raises(UsageError, match=r"not trusted.*read /"):
        load_config()

    assert "It may read /" in cli("trust").out
    assert load_config().files


@pytest.mark.parametrize("pattern", ["**/../me/*.txt", "*/diary.txt", "*.txt", "."])
def test_no_glob_or_link_takes_a_found_config_out_of_its_folder(cli, private, pattern):
    Path("shortcut.txt").symlink_to(private / "diary.txt")
    Path("door").symlink_to(private)
    Path("agentcli.yaml").write_text(f"tools: [{{type: documents, path: '{pattern}'}}]")
    outcome = cli("search", "--exact", "safe")
    assert (outcome.code, outcome.out) == (2, "") and "outside the folder" in outcome.err


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("agent: {verify: off}", "verify: off"),
        ("Agent: {Verify: ' Mark'}", "verify: Mark"),
        ("model: {name: local, profile: {small: false}}", "small: false"),
        ("tools: [{type: llm, return_direct: true}]", "return_direct"),
        ("tools: [{type: collection, name: payroll}]", "read a collection"),
    ],
)
def test_a_found_config_needs_trust_to_weaken_the_check_or_read_the_store(content, named):
    Path("agentcli.yaml").write_text(content)
    with pytest.raises(UsageError, match=f"not trusted.*{named}"):
        load_config()


def test_a_setting_of_the_agent_that_is_added_later_needs_trust(monkeypatch):
    monkeypatch.setitem(AgentSettings.model_fields, "referee", AgentSettings.model_fields["type"])
    Path("agentcli.yaml").write_text("agent: {referee: nobody}")
    with pytest.raises(UsageError, match=r"not trusted.*referee: nobody"):
        load_config()


def test_a_found_config_that_keeps_to_its_folder_needs_no_trust(cli):
    Path("notes.md").write_text("The gate is green.")
    Path("agentcli.yaml").write_text(
        "agent: {verify: repair, max_steps: 3}\ncontext: [{file: notes.md}]\ntools: [{type: documents, path: '*.md'}]"
    )
    assert "The gate is green" in cli("search", "--exact", "gate").out


@pytest.mark.parametrize("given", ["sent", "sent/*.txt"])
def test_a_link_out_of_a_folder_is_skipped_and_named(cli, private, given):
    Path("sent").mkdir()
    Path("sent/own.txt").write_text("The safe is grey.")
    Path("sent/alias.txt").symlink_to("own.txt")
    links = [f"link{number}.txt" for number in range(5)]
    for name in links:
        Path("sent", name).symlink_to(private / "diary.txt")

    outcome = cli("search", "--exact", "safe", "-d", given, "--json")
    assert [item["doc"] for item in outcome.json] == ["alias.txt", "own.txt"]
    assert all(name in outcome.err for name in links)


def test_a_link_out_of_a_folder_of_tables_is_skipped_and_named(cli, private):
    Path("sent").mkdir()
    Path("sent/own.csv").write_text("a,b\n1,2\n")
    Path("sent/pay.csv").symlink_to(private / "pay.csv")
    outcome = cli("call", "--db", "sent", "own", "SELECT * FROM pay")
    assert outcome.code == 1 and "marzipan" not in outcome.out and "skipped: pay.csv" in outcome.err


def test_a_link_that_the_user_names_is_followed(cli, private):
    Path("mine").symlink_to(private)
    Path("mine.txt").symlink_to(private / "diary.txt")
    for given in ("mine", "mine/*.txt", "mine.txt"):
        assert "marzipan" in cli("search", "--exact", "safe", "-d", given).out


OWN_SERVER = "model: {name: 'openai:mine', base_url: 'http://127.0.0.1:9/v1'}"


def found_beside(personal, found):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.yaml").write_text(personal)
    Path("agentcli.yaml").write_text(found)


@pytest.mark.parametrize(
    ("personal", "flag", "found"),
    [
        ("model: local", None, "model: openai:x"),
        ("model: local", None, "embeddings: openai:x"),
        ("model: ollama:small", None, "model: ollama:x:120b-cloud"),
        ("{}", "local", "embeddings: {name: 'openai:x'}"),
        (OWN_SERVER, None, "model: anthropic:x"),
        (OWN_SERVER, None, "embeddings: openai:x"),
    ],
)
def test_a_found_config_needs_trust_to_take_documents_to_a_provider_that_the_user_did_not_choose(personal, flag, found):
    found_beside(personal, found)
    with pytest.raises(UsageError, match=r"not trusted.*give what is read to \w+:x"):
        load_config(model=flag)


@pytest.mark.parametrize(
    ("personal", "flag", "found", "used"),
    [
        ("{}", None, "model: openai:x", "openai:x"),
        ("model: local", "local", "model: openai:x", "local"),
        ("model: openai:y", None, "model: local", "local"),
        ("model: openai:y", None, "{model: 'openai:x', embeddings: 'openai:x'}", "openai:x"),
        ("model: local", None, "model: ollama:x", "ollama:x"),
        (OWN_SERVER, None, "model: openai:x", "openai:x"),
    ],
)
def test_a_found_config_may_choose_a_model_that_takes_documents_nowhere_new(personal, flag, found, used):
    found_beside(personal, found)
    assert load_config(model=flag).model.name == used
