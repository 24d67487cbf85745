import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.files import Q3, REPORTS, ROOT, functions, pdf, pets
from tests.support.servers import act, final, refusing

NASTY = "see [/notes] and [red] \x1b[2J\x1b]0;owned\x07 end"


@pytest.fixture
def asked(cli, config, model):
    def ask(*flags):
        model.script(act(Q3.stem, "employees", "Look it up."), final("There are 701."))
        return cli("ask", "-c", config({"type": "document", "path": str(Q3)}), "How many staff?", *flags)

    return ask


def test_the_answer_alone_goes_to_stdout_and_the_steps_to_stderr(asked):
    outcome = asked()
    assert (outcome.code, outcome.out) == (0, "There are 701.\n") and outcome.err.startswith(
        "openai:scripted at 127.0.0.1"
    )
    labels = [line.split()[0] for line in outcome.err.splitlines()[1:] if line[0] != " "]
    assert labels == ["Question", "Thought", "Action", "Observation", "Thought", "Sources", "Read", "answered"]
    assert "more characters" in outcome.err and asked("-q").err == ""


def test_json_has_the_documented_shape_and_replay_gives_the_same(asked, cli):
    result = asked("--json").json
    assert result["steps"][0].keys() >= {"thought", "tool", "input", "observation"}
    assert result["sources"] == [
        {"doc": Q3.name, "page": 1, "section": "About Us", "quote": "As of September 30, 2024, we had 701 employees."}
    ]
    assert result["usage"].keys() == {"model_calls", "input_tokens", "output_tokens", "seconds"}
    assert (result["figures"][0]["text"], result["agent"]) == ("701", "zero-shot") and cli(
        "replay", "--json"
    ).json == result


def test_replay_shows_what_the_live_view_showed_without_the_config(asked, cli):
    live = asked("--trace", "elsewhere.jsonl")
    Path("test.yaml").unlink()
    replayed = cli("replay").out
    assert replayed.replace("Answer      There are 701.\n", "") == live.err
    assert "There are 701" not in cli("replay", "--step", stdin="q\n").out
    assert cli("traces", "--json").json[0]["question"] == "How many staff?"


def test_piped_text_is_the_question_or_beside_one_a_document(cli, config, model):
    model.script(final("Yes."), act("stdin", "gate"), final("Green."))
    assert cli("ask", "-c", config(), stdin="Is it piped?").out == "Yes.\n" and "Is it piped?" in model.prompt()
    assert (
        cli("ask", "-c", config(), "Colour?", "--json", stdin="The gate is green.").json["sources"][0]["doc"]
        == "stdin.txt"
    )
    assert cli("ask", "-c", config()).code == 2


def test_an_unsupported_figure_is_shown_even_when_quiet(cli, config, model):
    model.script(final("It is 4,321."))
    outcome = cli("ask", "-c", config(), "-q", "How many?")
    assert outcome.code == 3 and "Unsupported 4,321" in outcome.err


@pytest.mark.parametrize("terminal", [False, True])
def test_markup_and_escape_codes_are_shown_as_text(cli, config, model, monkeypatch, terminal):
    if terminal:
        monkeypatch.setenv("FORCE_COLOR", "1")
    name = config(functions("echo"), agent={"verify": "off"})
    for arguments, stdin in ((("ask", "-c", name, "Go"), ""), (("chat", "-c", name), "Go\n"), (("replay",), "")):
        model.script(act("echo", NASTY, NASTY), final(f"**{NASTY}** <b> 2*3*4"))
        outcome = cli(*arguments, stdin=stdin)
        shown = outcome.out + outcome.err
        assert shown.count("see [/notes] and [red]") >= 4 and "\x1b[2J" not in shown and "\x1b]0" not in shown
        assert "<b>" in outcome.out and "234" not in outcome.out
    model.script(refusing(400, NASTY))
    failure = cli("ask", "-c", name, "-q", "Go").err
    assert "see [/notes] and [red]" in " ".join(failure.split()) and "\x1b[2J" not in failure


def test_chat_commands_memory_and_resume(cli, config, model):
    pdf("gate.pdf", "The gate is painted green every spring.")
    model.script(
        "AI: Hello Kim.", act("gate", "gate"), "AI: Green.", "AI: No idea.", act("gate", "gate"), "AI: Still green."
    )
    script = "I am Kim.\n/help\n/add gate.pdf\n/tools\nWhat colour is the gate?\n/sources\n"
    script += "/nonsense\n/clear\n/model openai:other\nWho am I?\n/exit\nunread\n"
    outcome = cli("chat", "-c", config(), stdin=script)
    assert outcome.out == "Hello Kim.\nGreen.\nNo idea.\n" and outcome.err.count("gate.pdf, page 1:") == 2
    assert (
        "There is no command /nonsense" in outcome.err
        and "I am Kim." in model.prompt(2)
        and "Kim" not in model.prompt()
    )
    assert cli("chat", "--resume", "last", stdin="And the gate?\n").out == "Still green.\n"
    assert (
        "Who am I?" in model.prompt() and "painted green" in model.prompt() and model.requests[-1]["model"] == "other"
    )
    assert len(cli("replay", "--json").json["turns"]) == 4


@pytest.mark.parametrize("arguments", [["--help"], ["replay", "sample"], ["traces"]])
def test_help_and_replay_never_load_langchain(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "agentcli", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0 and not any(name in done.stderr for name in ("langchain", "numpy"))


def test_a_traceback_needs_debug(cli):
    assert ["Traceback" in cli("index", "-d", "absent.pdf", *flag).err for flag in ([], ["--debug"])] == [False, True]


@pytest.mark.parametrize(
    ("name", "first"), [("reports", "fernwick_2024_q1"), ("stocks", "stocks"), ("wikipedia", "wikipedia")]
)
def test_the_bundled_configs_work_by_name_and_fit_the_schema(cli, name, first):
    assert cli("tools", "-c", name, "--json").json[0]["name"] == first
    schema = cli("schema").json
    jsonschema.validate(yaml.safe_load((ROOT / f"configs/{name}.yaml").read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tools": [{"type": "sql", "pth": "x"}]}, schema)


def test_init_writes_a_config_that_works_and_never_overwrites(cli):
    pdf("notes/boat log.pdf", "We sailed to the island on Sunday.")
    pets()
    assert cli("init").code == 0 and [tool["name"] for tool in cli("tools", "--json").json] == [
        "boat log",
        "pets",
        "calculator",
    ]
    assert cli("init").code == 2


def test_doctor_checks_every_part_and_says_how_to_mend_it(cli, config, model, wiki):
    model.script("OK")
    tools = [
        {"type": "document", "path": str(Q3)},
        {"type": "sql", "path": str(pets())},
        {"type": "wikipedia", "api_url": wiki.url},
    ]
    assert cli("doctor", "-c", config(tools)).code == 0
    model.script(refusing(401, "bad key"))
    Path("pets.db").unlink()
    outcome = cli("doctor", "-c", "test.yaml", "--json")
    failed = {finding["subject"]: finding["detail"] for finding in outcome.json if finding["state"] == "failed"}
    assert outcome.code == 1 and failed.keys() == {"model", "sql"} and "OPENAI_API_KEY" in failed["model"]


def test_the_cache_can_be_listed_and_cleared(cli):
    cli("index", "-d", REPORTS)
    assert cli("cache", "--json").json[0]["files"] > 3
    cleared = {part["name"]: part["files"] for part in cli("cache", "clear", "--json").json}
    assert cleared["indexes"] == 0 and cleared["models"] > 0


def test_shell_completion_offers_commands_and_agents(cli, monkeypatch):
    monkeypatch.setenv("_AGENTCLI_COMPLETE", "complete_bash")
    for typed, offered in (("agentcli rep", "replay"), ("agentcli ask -a ro", "router")):
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert cli().out.split() == [offered]


def test_a_wheel_holds_the_configs_and_samples(tmp_path):
    import zipfile

    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next((tmp_path / "dist").iterdir())).extractall("installed")
    program = "import sys; sys.path.insert(0, 'installed'); from agentcli.cli.main import run; run()"
    done = subprocess.run(
        [sys.executable, "-c", program, "ask", "-c", "reports", "--json", "Inventories in Q1 2024?"],
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    result = json.loads(done.stdout)
    assert "27,905" in result["answer"] and "installed/agentcli/bundled" in Path(result["trace"]).read_text()
