"""Pictures from a tool to the model, the judge, the trace and the exports."""

import json
import shutil
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

from agentcli.documents.store import index_folder
from tests.support.judging import ruling
from tests.support.pictures import colour_of, draw_photo, pictures_in, report
from tests.support.servers import Reply, act, final, refusing

SEEING = {"profile": {"tool_calling": True, "images": True}}
BLIND = {"profile": {"tool_calling": True, "images": False}}
HARBOUR = {"type": "documents", "path": "harbour.pdf"}
QUESTION = "How tall is the tallest bar?"


def calling(**arguments):
    return Reply(calls=[("harbour", arguments)])


def citing_the_picture(text):
    def reply(request):
        parts = next(m["content"] for m in reversed(request["messages"]) if isinstance(m["content"], list))
        return f"{text} {parts[0]['text'].split()[0]}"

    return reply


def test_a_viewed_page_reaches_the_model_the_judge_and_the_export_but_not_the_trace(model, config, cli):
    report()
    model.script(calling(pages="2", view=True), citing_the_picture("It is about 7.4 cm tall."))
    model.judges = [ruling("supported")]

    result = cli("ask", "-c", config(HARBOUR, llm=SEEING), "--json", QUESTION).json
    cli("replay", result["trace"], "--html", "run.html")

    assert [message["role"] for message in model.requests[1]["messages"]][-3:] == ["tool", "assistant", "user"]
    (shown,) = pictures_in(model.requests[1])
    assert max(shown.size) <= 1568
    assert [picture.tobytes() for picture in pictures_in(model.judge_requests[0])] == [shown.tobytes()]
    assert (result["status"], result["warnings"]) == ("answered", [])
    assert result["sources"] == [
        {"doc": "harbour.pdf", "page": 2, "picture": True, "quote": "Figure 1: Boats sold by year"}
    ]
    assert Path(result["trace"]).stat().st_size < 10_000
    page = Path("run.html").read_text()
    assert 'aria-label="harbour.pdf, page 2 (picture)"' in page and page.count("data:image/") == 1

    shutil.rmtree(index_folder())
    assert cli("replay", result["trace"], "--html", "again.html").code == 0
    assert "data:image/png" in Path("again.html").read_text()


@pytest.mark.parametrize(("lines", "count"), [(1, 1), (9, 0)])
def test_only_a_page_with_little_text_comes_with_its_picture_unasked(model, agent, lines, count):
    report(lines=lines)
    model.script(calling(query="boats sold"), calling(query="sold by year"), "Not found: nothing.")

    agent(HARBOUR, llm=SEEING).ask(QUESTION)

    assert len(pictures_in(model.requests[2])) == count
    assert ("look at it with `view`" in model.prompt(1)) == (not count)


@pytest.mark.parametrize("kind", ["zero-shot", "router"])
def test_agents_without_native_calls_are_shown_pictures_too(model, agent, kind):
    report()
    asked = {"pages": "2", "view": True}
    first = act("harbour", json.dumps(asked)) if kind == "zero-shot" else {"tool": "harbour", "input": asked}
    model.script(first, final("Not found: nothing."))

    agent(HARBOUR, llm=SEEING, type=kind).ask(QUESTION)

    assert len(pictures_in(model.requests[1])) == 1


def test_the_oldest_picture_gives_way_first_and_can_be_viewed_again(model, agent):
    canvas = Canvas("harbour.pdf")
    for colour in ("red", "lime", "blue"):
        draw_photo(canvas, colour)
        canvas.drawString(60, 780, f"The page of the {colour} boat, as it lay in the harbour.")
        canvas.showPage()
    canvas.save()
    model.script(*(calling(pages=page, view=True) for page in "1231"), "Not found: nothing.")

    agent(HARBOUR, llm=SEEING | {"context_window": 9000}).ask(QUESTION)

    colours = [
        [colour_of(picture).index(max(colour_of(picture))) for picture in pictures_in(r)] for r in model.requests
    ]
    assert colours[2] == [0, 1]
    assert colours[3][-1] == 2 and 0 not in colours[3]
    assert colours[4][-1] == 0
    assert "no longer shown" in model.prompt(3) and "red boat" in model.prompt(3)


def test_a_claim_from_a_picture_is_unverified_where_the_judge_cannot_see(model, agent):
    report()
    model.script(calling(pages="2", view=True), citing_the_picture("210 boats were sold in 2024."))

    result = agent(HARBOUR, llm=SEEING, judge="encoder").ask("How many boats were sold in 2024?")

    assert result.status == "unverified"
    assert "read from a picture, which the judge did not see" in result.claims[0].problems[0].note
    assert any(source.picture for source in result.sources)
    assert len(model.requests) == 2


def test_values_from_a_picture_can_be_calculated_with(model, agent):
    report(draw_photo)
    summing = Reply(calls=[("calculator", {"expression": "7431 - 2210"})])
    model.script(calling(pages="2", view=True), summing, citing_the_picture("It is 5,221 more."))
    model.judges = [ruling("supported")]

    result = agent(HARBOUR, "calculator", llm=SEEING).ask("How many more are there?")

    assert [step.result.status for step in result.steps] == ["ok", "ok"]
    assert result.status == "answered" and any(source.picture for source in result.sources)
    assert len(pictures_in(model.judge_requests[0])) == 1


@pytest.mark.parametrize(
    ("answer", "is_told"),
    [("Not found: nothing.", True), ("The office closes at noon.", True), ("It was built in 1871.", False)],
)
def test_without_vision_the_model_is_told_and_the_user_where_the_page_mattered(model, agent, answer, is_told):
    report()
    model.script(calling(pages="1-2", view=True), answer)

    result = agent(HARBOUR, llm=BLIND).ask(QUESTION)

    warning = "A figure was not read (harbour.pdf, page 2): the model takes no pictures."
    assert warning in model.prompt(1) and not pictures_in(model.requests[1])
    assert result.json["warnings"] == ([warning] if is_told else [])


def test_a_server_that_refuses_pictures_is_asked_without_them(model, agent):
    report()
    refusal = refusing(400, "image_url is only supported by certain models")
    model.script(calling(pages="2", view=True), refusal, "It is 7.4 cm tall [4].")

    result = agent(HARBOUR, llm=SEEING, verify="mark").ask(QUESTION)

    assert not pictures_in(model.requests[2]) and "the server takes none" in model.prompt(2)
    assert result.status == "unverified"
    assert "would not take its pictures" in result.json["warnings"][0]


def test_extract_reads_a_value_from_a_picture(model, config, cli):
    report(draw_photo)
    model.script({"quote": "", "picture": 1, "value": "red"})

    arguments = ("-c", config(HARBOUR, llm=SEEING), "-f", "colour=What colour is the boat?")
    result = cli("extract", *arguments, "--json", "--html", "table.html").json

    cell = result["rows"][0]["cells"]["colour"]
    assert (cell["value"], cell["page"], cell["picture"]) == ("red", 2, True)
    assert len(pictures_in(model.requests[0])) == len(pictures_in(model.judge_requests[0])) == 1
    assert "data:image/" in Path("table.html").read_text()


def test_extract_without_vision_says_that_a_figure_was_not_read(model, config, cli):
    report(draw_photo)
    model.script({"quote": "", "value": ""})

    result = cli("extract", "-c", config(HARBOUR, llm=BLIND), "-f", "colour=What colour is the boat?", "--json").json

    assert result["warnings"] == ["A figure was not read (harbour.pdf, page 2): the model takes no pictures."]
    assert result["read_in_part"] == ["harbour.pdf"]
