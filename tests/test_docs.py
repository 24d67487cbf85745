"""The manual's examples run."""

import re
import shlex
from pathlib import Path

import pytest

from agentcli import load_config
from agentcli.config.settings import checked
from agentcli.tools.registry import tool_module
from tests.support.files import Q1, ROOT
from tests.support.servers import Reply

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    found = [(page, text) for page in PAGES for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[page.stem for page, _ in found])


@examples("console")
def test_a_command_prints_what_the_page_shows(cli, text):
    for example in text.split("$ agentcli ")[1:]:
        command, *shown = example.splitlines()
        outcome = cli(*shlex.split(command))
        assert outcome.code == 0 and all(line in outcome.out for line in shown), outcome


@examples("python")
def test_a_python_example_passes_its_own_assertions(model, monkeypatch, text):
    if "create_agent" in text:
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        model.script(Reply(calls=[(Q1.stem, {"query": "employees"})]), lambda asked: asked["messages"][-1]["content"])
    assert "assert" in text
    exec(text, {})


@examples("yaml")
def test_a_config_example_is_valid(text):
    Path("example.yaml").write_text(text)
    tools = load_config("example.yaml").tools
    assert all(checked(tool_module(entry.values["type"]).Settings, entry.values) for entry in tools)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([\w-]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
