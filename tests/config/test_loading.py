import os
from pathlib import Path

import pytest

from agentcli import UsageError, load_config
from tests.support.files import Q1, functions, pdf

PLAIN = "model: ollama:café\nagent:\n  type: router\n  verify: off\ntools:\n  - {type: calculator}\n"


def kinds(config):
    return [entry.values["type"] for entry in config.tools]


def test_flags_beat_the_environment_which_beats_the_project_then_the_user(monkeypatch):
    (Path(os.environ["AGENTCLI_HOME"]) / "config.yaml").write_text("model: ollama:user\nagent: {max_steps: 3}")
    assert load_config().model.name == "ollama:user"
    Path("agentcli.yaml").write_text("model: ollama:project")
    assert (load_config().model.name, load_config().agent.max_steps) == ("ollama:project", 3)
    monkeypatch.setenv("AGENTCLI_MODEL", "ollama:variable")
    assert [load_config(model=flag).model.name for flag in (None, "local")] == ["ollama:variable", "local"]


def test_flags_add_to_a_named_config_and_replace_the_tools_of_a_found_one():
    assert kinds(load_config()) == ["wikipedia", "calculator"]
    Path("agentcli.yaml").write_text("agent: plan\ntools: [llm]")
    assert kinds(load_config("agentcli.yaml", docs=[Q1])) == ["llm", "documents"]
    assert (kinds(load_config(docs=[Q1])), load_config(docs=[Q1]).agent.type) == (["documents", "calculator"], "plan")


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("agent", "Agent").replace("router", "Router").replace("off", '"OFF"').encode(),
    ],
)
def test_a_config_as_people_save_it_just_works(content):
    Path("my config.YAML").write_bytes(content)
    config = load_config("my config.yaml")
    assert (config.model.name, config.agent.type, config.agent.verify) == ("ollama:café", "router", "off")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model: local\nagent:\n  max_step: 3\n", "line 3: unknown key 'max_step': did you mean 'max_steps'?"),
        (
            "tools:\n  - calculator\n  - {type: documnet}\n",
            "line 3: unknown tool type 'documnet': did you mean 'document'?",
        ),
        ("tools:\n  - type: document\n    pth: a.pdf\n", "line 3: unknown key 'pth': did you mean 'path'?"),
        ("tools:\n  - {type: document, path: a.pdf}\n", "line 2: The document"),
        ("\nagent: {type: rooter}\n", "line 2: There is no agent 'rooter': did you mean 'router'?"),
        ("agent:\n  max_steps: many\n", "line 2: agent.max_steps"),
        ("model: local\ntools: [\n", "not valid YAML"),
        ("agent:\n\ttype: plan\n", "spaces, not tabs"),
        ("model: a\nmodel: b\n", "line 2: 'model' is given twice"),
        ("model: ${NO_SUCH_VARIABLE}\n", "line 1: the environment variable NO_SUCH_VARIABLE is not set"),
        ("model: !!python/object/apply:os.getcwd []\n", "line 1"),
        ("a: " + "[" * 50 + "]" * 50, "nested deeper"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "aliases"),
        ("#" * 600_000, "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_one_message_with_its_file_and_line(cli, content, message):
    Path("bad.yaml").write_text(content)
    outcome = cli("ask", "-c", "bad.yaml", "Hi")
    assert outcome.code == 2 and message in outcome.err and "bad.yaml" in outcome.err and outcome.err.count("\n") == 1


def test_paths_are_relative_to_the_config_and_may_have_a_tilde_spaces_and_accents(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    pdf(tmp_path / "mes données" / "Été.PDF", "The summer was long and warm this year.")
    Path("sub").mkdir()
    pdf("sub/near.pdf", "A file beside the config.")
    Path("sub/c.yaml").write_text(
        'tools:\n- {type: documents, path: "~/mes données/*.pdf"}\n- {type: document, path: near.pdf}'
    )
    assert [tool["name"] for tool in cli("tools", "-c", "sub/c.yaml", "--json").json][:2] == ["Été", "near"]


def test_two_files_of_one_name_get_their_folders(cli):
    for year in ("old", "new"):
        pdf(f"{year}/plan.pdf", f"The {year} plan for the garden.")
    assert [tool["name"] for tool in cli("tools", "-d", ".", "--json").json][:2] == ["new_plan", "old_plan"]


@pytest.mark.parametrize(
    "content",
    [
        "tools: [{type: python, function: 'functions.py:add'}]",
        "tools: [{type: mcp, command: [anything]}]",
        "agent: {instructions: '${PATH}'}",
        "model: {name: 'openai:x', base_url: 'http://127.0.0.1:9/v1'}",
        "model: {name: 'openai:x', API_KEY_ENV: PATH}",
        "tools: [{type: wikipedia, api_url: 'http://127.0.0.1:9/api.php'}]",
    ],
)
def test_a_found_config_must_be_trusted_once_and_again_after_an_edit(cli, content):
    functions()
    Path("agentcli.yaml").write_text(content)
    with pytest.raises(UsageError, match="not trusted"):
        load_config()
    assert load_config("agentcli.yaml").files and cli("trust").code == 0 and load_config().files
    Path("agentcli.yaml").write_text(content + " ")
    with pytest.raises(UsageError, match="not trusted"):
        load_config()


def test_a_file_whose_name_opens_with_a_tilde_is_not_taken_for_a_home_folder():
    Path("~$draft.docx").touch()
    assert load_config(docs=["~$draft.docx"]).tools[0].values["path"] == str(Path.cwd() / "~$draft.docx")
