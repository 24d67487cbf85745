import shutil
from pathlib import Path

import pytest

from agentcli.models import embeddings
from tests.support.files import Q1, Q2, Q3, REPORTS, SHARED, needs_shared, pdf

ALL_REPORTS = {"type": "documents", "path": str(REPORTS)}


@pytest.fixture
def report(tool):
    return tool({"type": "document", "path": str(Q3)})


def test_a_figure_question_leads_with_the_resolved_cell(report):
    first, *passages = report("cost of goods sold, first nine months of 2023").text.split("\n\n")
    assert first.endswith("Cost of goods sold, Nine Months Ended September 30, 2023: $84,060 thousand") and passages


def test_a_caption_that_names_two_groups_does_not_mix_them_up(tool):
    rows = ["|2024|2023", "---|---|---", "Sales:||", "North|50|40", "South|70|60", "Profit:||", "North|5|4", "West|7|6"]
    table = "\n".join(f"|{row}|" for row in rows)
    Path("r.md").write_text(f"Sales and profit were as follows:\n\n{table}")
    report = tool({"type": "document", "path": "r.md"})
    assert (
        report("North profit in 2023").statement == "Profit, North: 4 in 2023."
        and not report("West sales in 2024").statement
    )


def test_a_question_about_two_subjects_is_put_to_each_about_itself(tool):
    for name, sales in (("Alder", 120), ("Birch", 95)):
        Path(f"{name}.md").write_text(f"# {name} Ltd\n\n|Item|2024|2023|\n|-|-|-|\n|Sales|{sales}|80|\n|Rent|7|6|")
    result = tool({"type": "documents", "path": "*.md"}, "compare")("Compare Alder's and Birch's sales in 2024")
    assert result.statement == "Sales: 120 at Alder in 2024 and 95 at Birch in 2024."


def test_documents_that_disagree_are_both_given(tool):
    for name, sales in (("draft", 120), ("audited", 118)):
        Path(f"{name}.md").write_text(f"# Alder Ltd\n\n|Item|2024|2023|\n|-|-|-|\n|Sales|{sales}|80|\n|Rent|7|6|")
    statement = tool({"type": "documents", "path": "*.md"}, "compare")("Sales in 2024?").statement
    assert all(text in statement for text in ("120 at draft.md", "118 at audited.md", "disagree"))


@pytest.mark.parametrize(
    ("query", "most"), [("When should the pump be drained?", 0), ("how do I stop it freezing?", 49)]
)
def test_a_long_document_is_searched_by_meaning_without_being_embedded_whole(cli, monkeypatch, query, most):
    embedded, embed = [], embeddings.embed_locally
    monkeypatch.setattr(embeddings, "embed_locally", lambda texts: embedded.extend(texts) or embed(texts))
    filler = "".join(f"# Shed {n}\n\nIt stores grain.\n\n" for n in range(320))
    Path("m.md").write_text(f"{filler}# Pump\n\nDrain the pump before winter frost.")
    assert "frost" in cli("search", "-d", "m.md", query, "--json").json[0]["text"]
    assert len(embedded) <= most


def test_a_doubtful_match_gives_passages_and_no_statement(report):
    result = report("How much is spent on bicycle advertising?")
    assert not result.statement and any(item.kind == "passage" for item in result.evidence)


def test_a_page_or_a_section_can_be_read(report):
    assert "electric drivetrains" in report("page 4").text and "no page 9" in report("page 9").text
    section = report("section: risk factors").text
    assert "brake levers" in section and "drivetrains" not in section


def test_a_misleading_file_name_does_not_decide_the_period(cli):
    shutil.copy(Q1, "report_q3_2024.pdf")
    shutil.copy(Q3, "report_q1_2024.pdf")
    assert {hit["doc"] for hit in cli("search", "-d", ".", "revenue in Q3 2024", "--json").json} == {
        "report_q1_2024.pdf"
    }


def test_an_ordinary_word_in_one_title_does_not_hide_another_document(cli):
    Path("pump.md").write_text("# Pump Manual\n\nOil the bearings yearly.")
    Path("boiler.md").write_text("# Boiler Guide\n\nThe manual reset is behind the flap.")
    assert cli("search", "-d", ".", "Where is the manual reset?", "--json").json[0]["doc"] == "boiler.md"


def test_a_document_without_a_description_gets_one(cli):
    description = cli("tools", "-d", Q2, "--json").json[0]["description"]
    assert "Fernwick Cycles" in description and "June 30, 2024" in description


@pytest.mark.parametrize(
    ("query", "found"), [("XK-4471", "XK-4471"), ("水泵功率", "功率"), ("how do I stop it freezing?", "frost")]
)
def test_search_finds_exact_codes_unspaced_text_and_meaning(cli, query, found):
    parts = [
        "Order part XK-4471 for the seal.",
        "Order part XK-4417 for the lid.",
        "本水泵的额定功率为四十瓦。",
        "Drain the pump before winter frost.",
    ]
    Path("m.md").write_text("".join(f"# Note {name}\n\n{text}\n\n" for name, text in zip("WXYZ", parts, strict=True)))
    assert found in cli("search", "-d", "m.md", query, "--json").json[0]["text"]


def test_explain_shows_what_a_score_is_made_of(cli):
    hit = cli("search", "-d", Q3, "brake levers", "--explain", "--json", "-k", 1).json[0]
    assert sum(hit["explain"]["signals"].values()) == pytest.approx(hit["score"], abs=0.01)
    assert hit["explain"]["words"] == ["brake", "lever"]


def test_compare_works_out_differences_and_shows_a_gap(tool):
    pdf(
        "later.pdf",
        "Fernwick Cycles, Inc.\n\nQuarterly Report\n\nFor the quarter ended December 31, 2024\n\nNo figures yet.",
    )
    rows = tool([ALL_REPORTS, {"type": "document", "path": "later.pdf"}], "compare")("inventories over time").table.rows
    assert [row[2:5] for row in rows] == [
        ("$27,905 thousand", "", ""),
        ("$24,370 thousand", "-$3,535 thousand", "-12.7%"),
        ("$21,650 thousand", "-$2,720 thousand", "-11.2%"),
        ("not found", "", ""),
    ]


def test_compare_splits_a_question_into_topics(tool):
    rows = tool(ALL_REPORTS, "compare")("Compare inventories and accounts receivable in Q1 and Q3 2024").table.rows
    assert [(row[0], row[5]) for row in rows] == [
        (t, d.name) for t in ("Inventories", "Accounts receivable") for d in (Q1, Q3)
    ]


def test_compare_false_leaves_out_the_cross_document_tools(cli, config):
    assert len(cli("tools", "-c", config(ALL_REPORTS, retrieval={"compare": False}), "--json").json) == 4


@needs_shared
def test_real_filings_are_compared_and_their_changes_found(agent, model):
    asking = agent({"type": "documents", "path": str(SHARED / "data/uber/docs")}, constraints="tight")
    cash = asking.ask("How much cash did Uber have in sept 2022?")
    assert "$4,865 million" in cash.answer and [step.action.tool for step in cash.steps] == ["uber_10q_sept_2022"]
    asking.forget()
    both = asking.ask("Analyze Uber revenue growth and risk factors over time")
    assert all(
        text in both.answer for text in ("6,854", "8,073", "8,343", "non-prosecution", "Inflation Reduction Act")
    )
    assert both.status == "answered" and not model.calls
