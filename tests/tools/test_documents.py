"""The document tools' arguments, and the library."""

import json
import re
from pathlib import Path

import pytest
from langchain_core.retrievers import BaseRetriever

from agentcli import load_config, load_tools
from agentcli.errors import ToolError
from agentcli.models.chat import estimate_tokens
from tests.support.files import Q3, REPORTS
from tests.support.servers import Reply

LICENCES = {"type": "documents", "path": "licences"}


@pytest.fixture
def report(tool):
    return tool({"type": "document", "path": str(Q3)})


@pytest.fixture
def licences():
    Path("licences").mkdir()
    names = ["Open-1", "Open-2", "Open-3", "Open", "Lesser-Open-2", "Lesser-Open-3", *(f"Misc{n}" for n in range(11))]
    for number, name in enumerate(names):
        patents = "A patent grant is made." if name.endswith("-3") else "Nothing else is granted."
        text = f"# Public Licence\n\n1. Copying is allowed.\n\n2. Notice takes {number + 10} days.\n\n3. {patents}"
        Path(f"licences/{name}.md").write_text(text)


def test_the_schema_describes_every_argument():
    arguments = load_tools(load_config(docs=[Q3]))[0].args
    assert {"query", "pages", "section", "find", "outline"} <= set(arguments)
    assert all(spec["description"] for spec in arguments.values())


@pytest.mark.parametrize("given", ['{"pages": "2-3"}', "pages 2-3"])
def test_a_range_of_pages_is_read(cli, given):
    shown = cli("call", "-d", Q3, Q3.stem, given).out
    assert "60,320" in shown and "brake levers" in shown and "drivetrains" not in shown


@pytest.mark.parametrize(("pages", "problem"), [("9", "no page 9"), ("3-2", "12-14"), ("two", "12-14")])
def test_bad_pages_are_named(report, pages, problem):
    result = report({"pages": pages})
    assert result.status == "error" and problem in result.text


def test_an_unknown_argument_is_named(report):
    with pytest.raises(ToolError, match=r"chapter.*It takes query, pages"):
        report({"query": "revenue", "chapter": "2"})


def test_the_outline_has_headings_with_pages(report):
    assert "Risk Factors (page 3)" in report({"outline": True}).text


def test_a_missing_section_gives_the_outline(report):
    result = report({"section": "Glossary"})
    assert result.status == "empty" and "no section 'Glossary'" in result.text and "Risk Factors" in result.text


def test_find_counts_every_occurrence_also_when_there_is_none(tool):
    Path("a.md").write_text("# A\n\nNo jury trial is held. It’s final.\n\n# B\n\nEach waives Jury\nTrial. Done.")
    document = tool({"type": "document", "path": "a.md"})
    found = document({"find": "jury trial"})
    assert [item.text for item in found.evidence] == [
        '"jury trial" occurs 2 times in a.md.',
        "No jury trial is held.",
        "Each waives Jury Trial.",
    ]
    assert "occurs 0 times" in document({"find": "bench trial"}).text and "1 time " in document({"find": "it's"}).text


def test_a_long_section_can_be_read_to_its_end(tool):
    clauses = [f"Clause {n} says {'more and ' * 60}no more." for n in range(80)]
    Path("a.md").write_text("# Terms\n\n" + "\n\n".join(clauses) + "\n\n# Other\n\nNothing.")
    document = tool({"type": "document", "path": "a.md"})
    results = [document({"section": "Terms"})]
    while results[-1].more:
        results.append(document(json.loads(results[-1].text.rpartition("call again with ")[2])))
    read = "".join(result.text for result in results)
    assert len(results) > 1 and all(read.count(clause) == 1 for clause in clauses)


def test_a_passage_has_its_heading_path_and_boilerplate_appears_once(tool):
    notice = "Drain the pump before any work on it."
    Path("a.txt").write_text("\f".join(f"{notice}" for _ in range(4)))
    Path("b.md").write_text(f"# Pump\n\n## Care\n\n### Winter\n\n{notice}")
    assert tool({"type": "document", "path": "a.txt"})("drain the pump").text.count(notice) == 1
    assert "Pump › Care › Winter" in tool({"type": "document", "path": "b.md"})("drain the pump").text


def test_the_library_lists_every_document(tool, licences):
    listing = tool(LICENCES, "library")("").text
    assert "17 documents" in listing and all(path.name in listing for path in Path("licences").iterdir())


def test_the_library_finds_a_phrase_in_every_file(tool, licences):
    text = tool(LICENCES, "library")({"find": "patent grant"}).text
    assert "17 of 17 files read" in text and "Lesser-Open-3.md: 1 and Open-3.md: 1" in text


def test_the_library_asks_each_file(tool, licences, model):
    def reads(request):
        days = re.search(r"Notice takes (\d+ days)", request["messages"][-1]["content"])
        return {"quote": days[0], "value": days[1]}

    model.script(reads)
    result = tool(LICENCES, "library")({"each": "How many days of notice?"})
    assert "17 of 17 files read" in result.text and all(f"takes {n} days" in result.text for n in range(10, 27))
    assert dict(result.table.rows)["Open-2.md"] == "11 days"


def test_a_long_text_is_stood_for_by_sentences_from_every_section(tool):
    filler = " ".join(f"Clause {n} repeats what was said before at some length." for n in range(40))
    trades = ["baker", "brewer", "cooper", "dyer", "fuller", "glazier", "mason", "miller", "potter", "weaver"]
    Path("guilds.md").write_text("".join(f"# The {t}\n\nEvery {t} pays 12 marks a year. {filler}\n\n" for t in trades))
    result = tool({"type": "document", "path": "guilds.md"}, tight=True)({"summary": True})
    assert {item.section for item in result.evidence} == {f"The {trade}" for trade in trades}
    assert "Every baker pays" in result.text and "within 1,800 tokens" in result.text
    assert sum(estimate_tokens(item.text) for item in result.evidence) <= 1800
    one = tool({"type": "document", "path": "guilds.md"})({"summary": True, "section": "The dyer"})
    assert "whole text" in one.text and "Every dyer" in one.text and "Every mason" not in one.text


def test_a_summary_of_a_folder_has_something_from_every_file(tool, licences):
    result = tool(LICENCES, "library", tight=True)({"summary": True})
    assert len({item.doc for item in result.evidence}) == 17 and result.coverage == "17 of 17 files read."


def test_every_document_that_a_question_names_is_offered_beside_the_library(agent, model, licences):
    model.script("Not found: it.")
    agent(LICENCES, type="functions").ask("How does Open-2 differ from Open-3 on patents?")
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert {"Open-2", "Open-3", "library"} <= offered and len(offered) < 12


def test_compare_names_the_files_that_it_left_out(tool, licences):
    result = tool(LICENCES, "compare")("How many days of notice?")
    unread = [path.name for path in Path("licences").iterdir() if path.name not in result.consulted]
    assert unread and all(name in result.text.partition("Not read: ")[2] for name in unread)


def test_a_document_and_the_library_are_langchain_retrievers():
    tools = {tool.name: tool for tool in load_tools(load_config(docs=[REPORTS]))}
    for name in (Q3.stem, "library"):
        retriever = tools[name].as_retriever(k=1)
        (found,) = retriever.invoke("brake levers")
        assert isinstance(retriever, BaseRetriever) and (found.metadata["doc"], found.metadata["page"]) == (Q3.name, 3)


def test_a_document_that_needs_confirmation_is_not_read_through_the_library_without_it(agent, model, licences):
    model.script(Reply(calls=[("library", {"find": "patent grant"})]), "Not found: it was not confirmed.")
    result = agent(LICENCES | {"confirm": True}, type="functions").ask("Which has a patent grant?")
    assert result.steps[0].observation.guard == "declined"


def test_a_small_model_is_shown_the_best_passage_although_other_lines_sound_more_like_the_question(tool):
    remarks = [
        f"## Visit {n}\n\n" + f"Guest {n} asked for a telephone, but no telephone number was on the wall. " * 9
        for n in range(9)
    ]
    Path("home.md").write_text(
        "# Alder Lodge\n\nAlder Lodge\n4 Quay Road\nTel: 01632 960123\n\n" + "\n\n".join(remarks)
    )
    result = tool({"type": "document", "path": "home.md"}, tight=True)("What is the tel no for Alder Lodge?")
    assert "01632 960123" in result.text
