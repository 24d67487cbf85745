"""The manual's examples run, what it names exists, and its generated pages are current."""

import json
import re
import shlex
from pathlib import Path

import pytest

from agentcli import load_config
from agentcli.config.fields_file import read_fields_file
from agentcli.config.settings import checked
from agentcli.evidence.fields import read_fields
from agentcli.tools.registry import tool_module
from scripts import make_reference
from tests.support.files import Q1, ROOT
from tests.support.servers import Reply

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TYPED = "you> "
RECALL = "In August 2024, we recalled 4,300 Heron bicycles because a brake lever could crack."


def row_of_report(request):
    shown = json.dumps(request["messages"])
    staff = re.search(r"As of \w+ \d+, 2024, we had (\d+) employees\.", shown)
    recall = {"quotes": [RECALL], "value": "Heron bicycles"} if "we recalled" in shown else {"quotes": [], "value": ""}
    return {"answers": [{"question": 1, "quotes": [staff[0]], "value": staff[1]}, {"question": 2, **recall}]}


# What the model replies in the examples that need one, by some words of the command.
SCRIPTS = {
    "extract -c reports": [row_of_report],
    "ask -c stocks": [
        Reply(calls=[("stocks", {"query": "SELECT stock_ticker, max(price) AS highest FROM stocks GROUP BY 1"})]),
        "XYZ did, at 810 [1].",
    ],
    "chat -c reports": [
        Reply(calls=[("fernwick_2024_q1", {"find": "employees"})]),
        "There were 612 employees on March 31, 2024 [1].",
        Reply(calls=[("fernwick_2024_q2", {"find": "employees"})]),
        "There were 655 employees on June 30, 2024 [1].",
    ],
}


def examples(language):
    block = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    found = [(page, text) for page in PAGES for text in block.findall(page.read_text())]
    assert found
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[page.stem for page, _ in found])


def use_as_default(model, monkeypatch, replies):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.script(*replies)


def missing_from(printed, shown):
    """A page may leave lines out, and lay tabs out as spaces."""
    words = " ".join(printed.split())
    return [line for line in shown if " ".join(line.split()) not in words]


@examples("console")
def test_a_command_prints_what_the_page_shows(cli, model, monkeypatch, text):
    assert text.startswith("$ ")
    for example in f"\n{text}".split("\n$ ")[1:]:
        command, *lines = example.splitlines()
        program, *arguments = shlex.split(command)
        typed = "".join(f"{line.removeprefix(TYPED)}\n" for line in lines if line.startswith(TYPED))
        shown = [line for line in lines if not line.startswith(TYPED)]

        if program == "cat":
            file = Path(*arguments)
            if file.exists():
                assert not missing_from(file.read_text(), shown)
            else:  # an input of the next command
                file.write_text("\n".join(shown))
            continue

        if replies := next((replies for words, replies in SCRIPTS.items() if words in command), None):
            use_as_default(model, monkeypatch, replies)
        outcome = cli(*arguments, stdin=typed)
        assert outcome.code == 0, outcome
        assert not missing_from(outcome.out + outcome.err, shown), outcome


@examples("python")
def test_a_python_example_passes_its_own_assertions(model, monkeypatch, text):
    if "create_agent" in text:
        search = Reply(calls=[(Q1.stem, {"query": "employees"})])
        use_as_default(model, monkeypatch, [search, lambda asked: asked["messages"][-1]["content"]])
    if "extract(" in text:
        use_as_default(model, monkeypatch, [row_of_report])
    assert "assert" in text
    exec(text, {})


@examples("yaml")
def test_a_yaml_example_is_valid(text):
    file = Path("example.yaml")
    file.write_text(text)
    if text.startswith("# fields.yaml"):
        assert read_fields({name: column for name, (column, _) in read_fields_file(file).items()})
        return

    for entry in load_config("example.yaml").tools:
        checked(tool_module(entry.values["type"]).Settings, entry.values)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower()


def test_every_source_path_that_the_docs_name_exists():
    text = "\n".join(page.read_text() for page in PAGES)
    files = re.findall(r"`([\w/]+\.(?:py|sh))[` ]", text)
    folders = re.findall(r"`((?:\w+/)+)`", (ROOT / "docs/architecture.md").read_text())
    modules = [name.replace(".", "/") for name in re.findall(r"python -m (benchmarks\.\w+)", text)]
    assert files and folders and modules

    def exists(name):
        return any((base / path).exists() for base in (ROOT, ROOT / "agentcli") for path in (name, f"{name}.py"))

    assert [name for name in files + folders + modules if not exists(name)] == []


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in make_reference.pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `make reference`"
