"""What a large model is given: each passage once, little beside it, and in words that it can use."""

import json
from pathlib import Path

import pytest

from tests.support.servers import Reply, act, final

TOPICS = [
    "ferry", "orchard", "chapel", "quarry", "market", "library", "foundry", "harbour", "school", "bakery", "stable",
    "garden", "tannery", "brewery", "smithy", "dairy", "theatre", "prison", "granary", "vineyard",
]  # fmt: skip
FILLER = "It was rebuilt after the flood, and the parish has kept it in good order ever since. " * 6
BOILER = "The boiler of the laundry holds 350 litres."
NAME = "the-parish-handbook-of-lower-arden.md"
HANDBOOK = {"type": "document", "path": NAME, "name": "handbook"}


@pytest.fixture
def handbook():
    parts = [f"## The {topic}\n\nThe {topic} holds a fair in week {n}. {FILLER}" for n, topic in enumerate(TOPICS)]
    Path(NAME).write_text("\n\n".join(["# Lower Arden", *parts, f"## The laundry\n\n{BOILER}"]))


def test_a_clear_best_passage_comes_with_few_others_and_the_rest_can_be_had(tool, handbook):
    search = tool(HANDBOOK)
    first = search("What does the laundry's boiler hold?")
    assert BOILER in first.evidence[0].text and len(first.evidence) <= 5
    assert "Left out, as they match less well" in first.text and first.text.count(NAME) == 1

    rest = search(first.more)
    assert len(rest.evidence) > 10 and not {piece.text for piece in rest.evidence} & {p.text for p in first.evidence}


def test_passages_that_match_alike_all_come(tool, handbook):
    text = tool(HANDBOOK)("List all that hold a fair, with the week").text
    assert text.count("holds a fair") >= 16 and "Left out" not in text


def test_each_part_of_a_question_keeps_its_passage(tool, handbook):
    text = tool(HANDBOOK)("What does the laundry's boiler hold, and when is the fair of the tannery?").text
    assert BOILER in text and "The tannery holds a fair in week 12" in text


def test_a_heading_alone_gives_way_to_the_text_under_it(tool):
    Path("a.md").write_text(f"# Mill\n\nIt grinds.\n\n## Winter care\n\n{'Drain it, then oil it. ' * 80}")
    texts = [piece.text for piece in tool({"type": "document", "path": "a.md"})("winter care").evidence]
    assert "Winter care" not in texts and "Drain it" in texts[0]


def test_two_calls_of_one_step_give_a_passage_once_under_one_number(agent, model, handbook):
    calls = [("handbook", {"query": "laundry boiler"}), ("handbook", {"query": "litres in the boiler"})]
    model.script(Reply(calls=calls), "It holds 350 litres [1].")
    result = agent(HANDBOOK, type="functions").ask("How much does the boiler hold?")
    assert model.prompt(1).count(BOILER) == 1 and "[1] is given in another result." in model.prompt(1)
    assert [step.result.evidence[0].id for step in result.steps] == [1, 1]
    assert result.status == "answered" and len(result.sources) == 1


def test_a_passage_comes_again_once_the_context_has_dropped_it(agent, model, handbook):
    read = [act("handbook", json.dumps({"section": "Lower Arden", "start": start})) for start in (15, 0, 5, 10)]
    again = act("handbook", json.dumps({"section": "The vineyard"}))
    model.script(*read, again, final("In week 19."))
    agent(HANDBOOK, type="zero-shot", llm={"context_window": 4000}).ask("When is the vineyard's fair?")
    assert "week 19" in model.prompt(1) and "week 19" not in model.prompt(4)
    assert model.prompt(5).count("week 19") == 1 and "given in another result" not in model.prompt(5)[-900:]


def test_a_planned_step_sees_a_passage_that_an_unneeded_step_found_first(agent, model, handbook):
    steps = [
        {"tool": "handbook", "input": "laundry boiler"},
        {"tool": "handbook", "input": "litres in #1"},
        {"tool": "calculator", "input": "twice #2"},
    ]
    model.script(json.dumps({"steps": steps}), "litres in the boiler", "350 * 2", "350 * 2 = 700 litres.")
    agent(HANDBOOK, "calculator", type="plan").ask("What do two boilers hold?")
    assert [model.prompt(number).count(BOILER) for number in (1, 2, 3)] == [1, 1, 1]


def test_find_gives_a_sentence_once_and_rows_under_their_headings(tool):
    table = "| Part | 2030 | 2031 |\n|---|---|---|\n| Oak beam | 4 | 7 |\n| Nail | 9 | 8 |\n| Oak peg | 5 | 6 |"
    for name in ("a.md", "b.md"):
        Path(name).write_text(f"Oak is dear, but oak lasts.\n\n{table}")
    one = tool({"type": "document", "path": "a.md"})({"find": "oak"})
    assert "occurs 4 times" in one.text
    assert [piece.text for piece in one.evidence[1:]] == [
        "Oak is dear, but oak lasts.",
        "Part\t2030\t2031\nOak beam\t4\t7\nOak peg\t5\t6",
    ]
    assert {cell.value for cell in one.evidence[2].cells} == {"4", "7", "5", "6"}

    both = tool({"type": "documents", "path": "*.md"}, "library")({"find": "oak", "also_find": ["dear"]}).text
    assert both.count("Oak is dear") == both.count("Part\t2030\t2031") == 2


@pytest.mark.parametrize(("rows", "is_whole"), [(150, True), (450, True), (2000, False)])
def test_reading_does_not_stop_in_a_table_without_saying_so(tool, rows, is_whole):
    table = "| Part | Count |\n|---|---|\n" + "".join(f"| Bracket of the size {n} | {n + 7} |\n" for n in range(rows))
    Path("a.md").write_text("\n\n".join([*[FILLER] * 18, table, *[FILLER] * 18]))
    read = tool({"type": "document", "path": "a.md"})
    results = [read({"pages": "1"})]
    while results[-1].more:
        results.append(read(results[-1].more))

    holders = [result.text for result in results if "Bracket" in result.text]
    assert sum(text.count("Bracket") for text in holders) == rows and (len(holders) == 1) == is_whole
    assert all("has more rows" in text for text in holders[:-1])


def test_files_named_in_other_scripts_are_tools_of_their_own(agent, model):
    for name in ("年报", "Отчёт", "تقرير"):
        Path(f"{name}.md").write_text(f"{name}: 41")
    model.script(Reply(calls=[("otchet", {"pages": "1"})]), "41 [1]")
    result = agent({"type": "documents", "path": "*.md"}, type="functions").ask("Что в отчёте?")
    assert {"nianbao", "otchet", "tqryr"} <= {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert result.steps[0].action.tool == "Отчёт" and "language of the question" in model.prompt(0)


@pytest.mark.parametrize(("question", "is_told"), [("Wer leitet die Mühle?", True), ("Who runs Arden Mill?", False)])
def test_a_small_model_is_told_the_language_only_where_it_is_not_english(agent, model, question, is_told):
    model.reads_passages()
    Path("a.md").write_text("Ida Hale runs Arden Mill. Ida Hale leitet die Mühle.")
    model.script('{"found": "Ida Hale", "answer": "Ida Hale [1]"}')
    agent({"type": "document", "path": "a.md"}, constraints="tight", verify="off").ask(question)
    assert ("language of the question" in model.prompt()) == is_told


@pytest.mark.parametrize("tight", [False, True])
def test_a_question_about_the_document_itself_is_shown_its_opening(tool, handbook, tight):
    Path(NAME).write_text(f"Ida Hale, 4 May 2031\n\n{Path(NAME).read_text()}\n\n## Authors\n\n{FILLER}")
    assert "Ida Hale" in tool(HANDBOOK, tight=tight)("Who wrote this?").text


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("place", ["on page 18", "in Annex 7"])
def test_a_page_or_caption_that_is_asked_for_by_number_is_shown(tool, tight, place):
    pages = [f"The {topic} holds a fair on the day of its saint. {FILLER}" for topic in TOPICS]
    pages[17] = "Annex 7: Michaelmas"
    Path("a.txt").write_text("\f".join(pages))
    result = tool({"type": "document", "path": "a.txt"}, tight=tight)(f"Which day of a fair is {place}?")
    assert "Michaelmas" in result.text


@pytest.mark.parametrize(("query", "leads"), [("What is the number of millers employed?", True), ("millers", False)])
def test_the_sentence_that_answers_a_whole_question_leads_a_large_models_result(tool, query, leads):
    sentence = "The number of millers employed is 214."
    sluice = "The sluice is opened at dawn, and is shut again whenever the river floods."
    Path("a.md").write_text(f"The wheel was rebuilt in oak. {sentence} {sluice}")
    assert (tool({"type": "document", "path": "a.md"})(query).evidence[0].text.strip() == sentence) == leads
