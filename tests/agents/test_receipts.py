"""Figures are traced whatever the model does."""

import re
from pathlib import Path

import pytest

from tests.support.files import Q3, REPORTS, STOCKS, functions
from tests.support.judging import ruling
from tests.support.servers import Reply, act, final

ALL_REPORTS = {"type": "documents", "path": str(REPORTS)}
PRICES = {"type": "sql", "name": "stocks", "path": str(STOCKS)}
SWAPPED = final("Revenue was $60,320 thousand in Q2 2024.")


def test_one_quarters_revenue_given_as_anothers_is_sent_back_once(agent, model):
    model.script(act("compare", "total revenue"), SWAPPED, final("Revenue was $55,640 thousand in Q2 2024."))
    result = agent(ALL_REPORTS).ask("What was revenue in Q2 2024?")
    assert "September 30, 2024, not Q2 2024" in model.prompt()
    assert (result.status, result.sources[0].doc, result.sources[0].page) == ("answered", "fernwick_2024_q2.pdf", 2)


def test_what_repair_does_not_mend_is_marked(agent, model):
    model.script(act("compare", "total revenue"), SWAPPED)
    result = agent(ALL_REPORTS).ask("What was revenue in Q2 2024?")
    assert (result.status, result.figures[0].status, len(model.requests)) == ("unverified", "unsupported", 3)


def test_mark_only_marks_and_off_does_not_check(agent, model):
    model.script(final("It is 4,321 metres high."))
    marked, unchecked = (agent(verify=mode).ask("How high?") for mode in ("mark", False))
    assert (marked.status, unchecked.status, unchecked.figures, len(model.requests)) == (
        "unverified",
        "answered",
        (),
        2,
    )


def test_a_function_is_not_run_on_a_number_that_no_source_states(agent, model):
    model.script(
        Reply(calls=[(Q3.stem, {"query": "revenue and total costs, nine months to September 2024"})]),
        Reply(calls=[("magic_formula", {"revenue": 157_400, "cost": 148_935})]),
        Reply(calls=[("magic_formula", {"revenue": 157_140, "cost": 148_935})]),
        "The result is 8,205.",
    )
    result = agent(ALL_REPORTS, functions("magic_formula"), type="functions").ask("Run the formula on nine months")
    assert result.steps[1].result.text.startswith("Not run: no source or question gives 157400.")
    assert (result.steps[2].result.text, result.status) == ("8205.0", "answered")


def test_sums_on_invented_prices_stay_unsupported_even_if_the_model_insists(agent, model):
    model.script(*[act("calculator", "(215/850) * (220/880)")] * 2, final("0.0632"))
    result = agent(PRICES, "calculator").ask("The ratio on 3 January times that on 4 January?")
    assert result.steps[1].result.text.startswith("0.0632") and result.status == "unverified"


def test_sums_on_fetched_prices_lead_back_to_the_rows(agent, model):
    model.script(act("stocks", "SELECT * FROM stocks"), act("calculator", "232/798 * 225/795"), final("0.0823"))
    result = agent(PRICES, "calculator").ask("The ratio on 3 January times that on 4 January?")
    assert result.status == "answered" and sum(source.doc == "stocks" for source in result.sources) == 4


def test_a_number_is_not_laundered_by_a_tool(agent, model):
    tools = (PRICES, "llm", functions("echo"))
    for replies in (
        [act("stocks", "SELECT 4321 AS price")],
        [act("stocks", "SELECT 4321 FROM stocks LIMIT 1")],
        [act("stocks", "SELECT x FROM (SELECT '4321' AS x) JOIN stocks LIMIT 1")],
        [act("llm", "The price?"), "It is 4321."],
        [act("echo", "It is 4321.")],
    ):
        model.script(*replies, final("4321"))
        assert agent(*tools, verify="mark").ask("The price?").status == "unverified", replies


def test_sources_come_from_the_evidence_and_not_from_the_models_text(agent, model):
    model.script(act(Q3.stem, "employees"), final("There were 701 employees [made-up.pdf, page 99] [1]."))
    result = agent(ALL_REPORTS).ask("How many employees?")
    assert result.answer == "There were 701 employees."
    assert [(source.doc, source.page, source.marks) for source in result.sources] == [(Q3.name, 1, ("701",))]


def test_a_figure_from_an_earlier_turn_keeps_its_source(agent, model):
    model.script(act(Q3.stem, "employees"), final("701"), final("As I said, 701."))
    chat = agent(ALL_REPORTS)
    chat.ask("How many employees?")
    assert chat.ask("Say that again").sources[0].doc == Q3.name


def test_a_figure_from_many_turns_ago_keeps_its_source(agent, model):
    model.script(act(Q3.stem, "employees"), final("701"), *[final("Hello.")] * 4, final("There were 701 employees."))
    chat = agent(ALL_REPORTS)
    for question in ("How many employees?", *["Hello"] * 4):
        chat.ask(question)
    result = chat.ask("Remind me of the employees")
    assert (result.status, result.sources[0].doc) == ("answered", Q3.name)


def test_the_repair_message_says_what_the_source_has(agent, model):
    model.script(act(Q3.stem, "revenue"), final("Revenue was $60,320 million."), final("It was $60,320 thousand."))
    assert agent(ALL_REPORTS).ask("What was revenue?").status == "answered"
    assert re.search(r'\$60,320 million: the source gives .*\n  \[\d+\] has ".*60,320', model.prompt())


@pytest.mark.parametrize(
    ("decline", "status"),
    [
        ("Not found: nothing on pensions.", "not_found"),
        ("I could not find that.", "not_found"),
        ("The report is silent on pensions [1].", "not_found"),
        ("Dazu steht dort nichts.", "not_found"),
        ("Beats me.", "unverified"),
        ("Pensions fall outside its scope. There were 701 employees.", "unverified"),
    ],
)
def test_a_decline_in_any_wording_is_never_answered(agent, model, decline, status):
    model.script(act(Q3.stem, "employees"), final(decline))
    assert agent(ALL_REPORTS, judge="encoder").ask("What pensions do employees get?").status == status


def test_a_sources_own_denial_is_an_answer(agent, model):
    Path("policy.md").write_text("# Privacy\n\nPersonal data is not provided to advertisers.\n")
    model.script(act("policy", "advertisers"), final("Personal data is not provided to advertisers [1]."))
    policy = {"type": "documents", "path": str(Path("policy.md").absolute())}
    result = agent(policy, judge="encoder").ask("Do advertisers get my data?")
    assert result.status == "answered"
    assert result.json["claims"] == [
        {"text": result.answer, "status": "sourced", "verdict": "supported", "sources": [0], "problems": []}
    ]
    assert result.json["sources"][0]["section"] == "Privacy"


def test_an_answer_after_an_empty_search_is_not_found(agent, model):
    model.script(act("stocks", "SELECT * FROM stocks WHERE 1 = 0"), final("Hard to say."))
    assert (agent(PRICES).ask("Any prices?").status, len(model.requests)) == ("not_found", 2)


def test_a_run_whose_tools_all_failed_is_an_error(agent, model):
    model.script(act("explode", "now"), final("That did not work out."))
    result = agent(functions("explode")).ask("Try")
    assert (result.status, result.answer) == ("error", "That did not work out.")
    assert "the boiler burst" in result.json["error"]


def test_an_answer_that_read_nothing_is_unverified_and_says_so_even_when_quiet(cli, config, model):
    model.script(final("It is Lima, in Peru."))
    run = cli("ask", "-c", config(ALL_REPORTS), "--judge", "encoder", "-q", "What is the capital?")
    assert run.code == 3 and "own knowledge" in run.err


def test_a_list_from_a_search_that_was_cut_short_is_not_given_as_complete(agent, model):
    Path("deals").mkdir()
    for number in range(60):
        terms = f"Supplier {number} delivers the parts of lot {number} on each working day of the year. " * 6
        Path(f"deals/deal{number}.md").write_text(f"# Deal {number}\n\n{terms}The law of Ohio governs this deal.\n")
    model.script(act("library", "law of Ohio governs"), final("Deals under Ohio law: those in these files [1][2][3]."))
    result = agent({"type": "documents", "path": str(Path("deals").absolute())}).ask("Which are under Ohio law?")
    assert result.status == "unverified" and "The search was cut short" in result.answer
    assert "The search was cut short" in model.prompt()


def test_a_list_of_files_from_a_search_of_only_some_is_not_given_as_complete(agent, model):
    Path("deals").mkdir()
    for number in range(30):
        Path(f"deals/deal{number}.md").write_text(f"Lot {number} is delivered within {number + 5} days.\n")
    model.script(act("library", "payment within days"), final("These set a time: [1][2][3][4][5][6][7]."))
    result = agent({"type": "documents", "path": str(Path("deals").absolute())}).ask("Which set a time?")
    assert result.status == "unverified" and "The search was cut short" in result.answer


def test_a_constant_is_let_through_to_the_calculator_and_shown_as_assumed(agent, model):
    model.script(act(Q3.stem, "employees"), act("calculator", "701 * 366"), final("256,566 days."))
    result = agent(ALL_REPORTS, "calculator").ask("Employee days in a leap year?")
    assert (result.status, result.figures[0].note) == ("answered", "701 * 366 = 256566, assuming 366")


def test_the_page_marks_a_doubted_row_and_keeps_its_table(cli, config, model):
    Path("a.md").write_text("# Depot\n\nThe depot has 14 bays.\n")
    model.script(act("a", "depot"), final("| Place | Bays |\n|---|---|\n| Yard | 14 [1] |"))
    model.judges = [ruling(("contradicted", "They are the depot's."))]
    cli("ask", "-c", config({"type": "document", "path": "a.md"}), "--verify", "mark", "Bays?")
    page = cli("replay", "--html", "-").out
    assert '<td><bdi><span class=doubted>Yard</span><span class=sign title="They are' in page


def test_the_terminal_and_the_page_show_what_each_source_supports(cli, config, model):
    Path("a.md").write_text("# Depot\n\nThe depot has 14 bays. Visitors must wear helmets.\n")
    Path("b.md").write_text("# Canteen\n\nThe canteen serves soup.\n")
    answer = "It has 14 bays [1]. Visitors wear helmets [1]. It is run by Oskar Lund."
    model.script(act("a", "depot"), act("b", "canteen soup"), final(answer))
    model.judges = [ruling("supported", "supported", ("not_stated", "No source names who runs it."))]
    files = [{"type": "documents", "path": str(Path(name).absolute())} for name in ("a.md", "b.md")]
    run = cli("ask", "-c", config(*files), "--verify", "mark", "Describe the depot")
    shown = run.out + run.err
    assert re.search(r"a.md.*: The depot has 14 bays.\n +Visitors must wear helmets.", shown)
    assert "Unsupported It is run by Oskar Lund: No source names who runs it." in shown and re.search(
        r"Read +b.md", shown
    )
    page = cli("replay", "--html", "-").out
    assert 'It is run by Oskar Lund.</span><span class=sign title="No source names who runs it."' in page
    assert "helmets.<sup><a class=cite" in page and "<dd class=read>b.md" in page
