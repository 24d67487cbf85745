import json
from pathlib import Path

import pytest

from agentcli import extract, load_config
from tests.support.judging import ruling
from tests.support.servers import Reply

FIELDS = """\
law: Which law governs it?
starts: {question: When does it take effect?, type: date}       # 2031-05-09
months: {question: How many months does it last?, type: number}
kind: {question: Who is bound?, choices: [mutual, one-way]}
parties: {question: Who are the parties?, type: list}
pets: {question: Are pets allowed?, type: boolean}
"""
DEAL = """\
# Deal

Elm Ltd. makes this deal, effective 04/18/01. It lasts two (2) years.

## Secrets

Only Ida Hale must keep secrets. No pets may be kept. The law of Ohio governs.
"""
ANSWERS = [
    (["The law of Ohio governs."], "Ohio"),
    (["effective 04/18/01"], "2001-04-18"),
    (["It lasts two (2) years."], "24"),
    (["Only Ida Hale must keep secrets."], "One-way"),
    (["Elm Ltd. makes this deal", "Only Ida Hale must"], ["Elm Ltd.", "Ida Hale"]),
    (["No pets may be kept."], "No"),
]
VALUES = ["Ohio", "2001-04-18", 24, "one-way", ["Elm Ltd.", "Ida Hale"], False]
ALL_PASS = ["supported"] * len(ANSWERS)


def answers(*pairs):
    return {"answers": [{"question": n, "quotes": said[0], "value": said[1]} for n, said in enumerate(pairs, 1)]}


@pytest.fixture
def deal(cli, config, model):
    """Gives the cells of a run on one file."""
    model.script(answers(*ANSWERS))
    model.judges = [ruling(*ALL_PASS)]

    def run(fields=FIELDS, text=DEAL, *arguments, **settings):
        Path("fields.yaml").write_text(fields)
        Path("deal.md").write_text(text)
        name = config({"type": "document", "path": "deal.md"}, **settings)
        return cli("extract", "-c", name, "--fields", "fields.yaml", "--json", *arguments).json["rows"][0]["cells"]

    return run


def test_values_have_their_types_and_a_file_takes_two_calls(deal, cli, model):
    cells = deal()
    assert json.dumps([cell["value"] for cell in cells.values()]) == json.dumps(VALUES)
    assert [quote["quote"] for quote in cells["parties"]["quotes"]] == ANSWERS[4][0]
    assert len(model.requests) == len(model.cases) == 1
    assert all(part in model.cases[0]["claims"][2]["text"] for part in ("How many months", "24"))

    assert cli("replay", "--json").json["rows"][0]["cells"] == cli("resume", "--json").json["rows"][0]["cells"] == cells
    assert "Ohio\t2001-04-18\t24\tone-way\tElm Ltd.; Ida Hale\tNo" in cli("replay").out
    assert len(model.requests) == 1


def test_python_takes_and_gives_types(deal, model):
    deal()
    model.script(answers((["No pets may be kept."], "0")))
    cell = extract(load_config("test.yaml"), {"n": {"question": "How many pets?", "type": "number"}}).rows["deal.md"][0]
    assert (cell.value, cell.status, cell.quotes[0].text) == (0, "answered", "No pets may be kept.")


def test_a_long_file_is_read_whole_and_in_order_where_it_fits(deal, model):
    clauses = [f"Clause {number} says that gate {number} is kept in good repair." for number in range(400)]
    model.script(answers(([], "")))
    assert "whole file was read" in deal("pets: Are pets allowed?", "\n\n".join(clauses))["pets"]["note"]
    places = [model.prompt().index(clause) for clause in clauses]
    assert places == sorted(places)


def test_the_sentence_that_leads_into_a_long_list_is_shown_once(deal, model):
    items = [f"- Gate {number} is kept shut and in good repair at all hours." for number in range(80)]
    model.script(answers(([], "")))
    deal("pets: Are pets allowed?", "The tenant agrees as follows:\n\n" + "\n".join(items))
    assert model.prompt().count("The tenant agrees as follows:") == 1
    assert all(item.removeprefix("- ") in model.prompt() for item in items)


def test_of_a_file_that_does_not_fit_a_blank_and_a_list_say_so(deal, model):
    text = DEAL + "\n\n".join(f"Clause {number} says that gate {number} is kept shut." for number in range(150))
    model.script(answers(([], ""), (["Elm Ltd. makes this deal"], ["Elm Ltd."])))
    cells = deal("fee: What fee?\nwho: {question: Who signs?, type: list}", text, llm={"context_window": 2500})
    assert "was not read" in cells["fee"]["note"] and "may lack a member" in cells["who"]["note"]


def test_the_judge_sees_the_file_to_find_a_member_that_a_list_lacks(deal, model):
    model.script(answers(ANSWERS[0], (["Elm Ltd. makes this deal"], ["Elm Ltd."])))
    model.judges = [
        lambda case: ruling("supported", "supported", answered="partly" if "Ida" in str(case) else "wholly")(case)
    ]
    cells = deal("law: Which law?\nwho: {question: Who signs?, type: list}")
    assert (cells["law"]["status"], cells["who"]["status"]) == ("answered", "unverified")
    assert (cells["who"]["value"], cells["who"]["draft"]) == (None, ["Elm Ltd."])


def test_only_the_value_that_the_judge_refuses_is_withheld(deal, model):
    model.judges = [ruling("supported", "no_claim", ("contradicted", "It is 36."), *ALL_PASS)]
    cells = deal()
    assert [name for name, cell in cells.items() if cell["status"] != "answered"] == ["starts", "months"]
    assert "It is 36" in cells["months"]["note"]


@pytest.mark.parametrize(
    ("text", "value", "note"),
    [
        ("It begins on 04/05/01.", "2001-04-05", "04/05/01 can be read as 2001-04-05 or as 2001-05-04"),
        ("It begins on 04/05/01. It ends on 25/12/03.", "2001-04-05", "By the file's other dates, 04/05/01 is 2001-05"),
        ("It begins on 04/05/01. It ends on 25/12/03.", "2001-05-04", ""),
        ("It begins on 04.05.2001.", "2001-05-04", ""),
        ("It begins on 05/05/01.", "2001-05-05", ""),
        ("It begins on signing.", "on signing", "The file's answer is not a date"),
        ("It begins on 30 February 2001.", "2001-02-30", "The file's answer is not a date"),
    ],
)
def test_a_date_in_doubt_says_why(deal, model, text, value, note):
    model.script(answers(([text.partition(". ")[0]], value)))
    cell = deal("starts: {question: When does it begin?, type: date}", text)["starts"]
    assert cell["status"] == ("unverified" if note else "answered") and cell.get("note", "").startswith(note)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Law. The courts of Ohio", ["Law\n\nThe courts of Ohio"]),
        ("The courts … all disputes.", ["The courts", "all disputes."]),
        ("hear and decide all disputes", ["hear and de cide all disputes"]),
        ("The courts of Ohio shall not hear", []),
    ],
)
def test_a_quotation_is_the_files_own_words(deal, model, quote, found):
    model.script(answers(([quote], "Ohio")))
    cell = deal("law: Which courts?", "Intro.\n\n# Law\n\nThe courts of Ohio shall hear and de cide all disputes.")[
        "law"
    ]
    quotes = [own["quote"].split() for own in cell.get("quotes", [cell]) if own["quote"]]
    assert quotes == [text.split() for text in found] and (cell["status"] == "answered") == bool(found)


def test_only_what_was_of_no_use_is_taken_from_a_second_reply(deal, model):
    model.script(answers(ANSWERS[0]), {"answers": [{"question": 2, "quotes": ["two (2) years"], "value": 24}]})
    cells = deal("law: Which law?\nmonths: {question: How many months?, type: number}")
    assert [cell["value"] for cell in cells.values()] == ["Ohio", 24]


def test_fields_that_one_reply_cannot_hold_are_asked_for_in_halves(deal, model):
    model.script(Reply('{"answers": [', finish="length"), answers(*ANSWERS[:3]), answers(*ANSWERS[3:]))
    assert [cell["value"] for cell in deal().values()] == VALUES


def test_a_new_column_is_the_only_one_asked_for(deal, model):
    deal()
    model.script(answers((["No pets may be kept."], "pets")))
    assert deal(FIELDS + "Not kept: What may not be kept?")["Not kept"]["value"] == "pets"
    assert "Which law" not in model.prompt()


@pytest.mark.downloads
@pytest.mark.parametrize(
    ("field", "text", "said", "value"),
    [
        ("{question: When is it made?, type: date}", "It is made this 3rd day of May, 2031.", "3rd day of May, 2031",
         "2031-05-03"),
        ("{question: When does it end?, type: date}", "This lease is made on 2 April 2023.", "2 April 2023", None),
        ("{question: How many months does it last?, type: number}", "It lasts two (2) years.", "two (2) years", 24),
        ("{question: How many months does it last?, type: number}", "It lasts 2 years.", "2", 24),
        ("{question: How many months does it last?, type: number}", "It lasts 90 days.", "90 days", None),
        ("{question: How many months does it last?, type: number}", "From 2012 it has a 2-year term.", "2", 24),
        ("{question: How many months does it last?, type: number}", "It lasts one year.", "one year", 12),
        ("{question: How many millions is it?, type: number}", "It is $1.5 million.", "$1.5 million", None),
        ("{question: What is the price?, type: number}", "The price is $1.5 million.", "$1.5 million", 1_500_000),
    ],
)  # fmt: skip
def test_code_converts_what_a_small_model_copies(deal, model, field, text, said, value):
    model.script(Reply(json.dumps({"value": said})))
    cell = deal(f"it: {field}", text, "--constraints", "tight", agent={"judge": "encoder"})["it"]
    assert (cell["value"], cell["status"]) == (value, "unverified" if value is None else "answered")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("", "needs a line for each column"),
        ("- Which law?", "needs a line for each column"),
        ("a: Who?\na: Why?", "line 2: two columns"),
        ("a: Who?\nb: {question: When?, type: day}", "line 2: The column 'b' has the type 'day'"),
        ("a: {question: If so, when?, type: date}", "needs quotation marks"),
        ("a: Who is it: the tenant?", "needs quotation marks"),
        ("a: What is clause #4?", "needs quotation marks"),
        ("a: {question: Who?, choices: [one]}", "two or more"),
        ("a: {question: Who?, type: date, choices: [x, y]}", "both choices"),
        ("a: {type: date}", "lacks one"),
    ],
)
def test_a_mistake_in_the_fields_is_named(cli, fields, said):
    Path("fields.yaml").write_text(fields)
    done = cli("extract", "-d", "deal.md", "--fields", "fields.yaml")
    assert done.code == 2 and said in " ".join(done.err.split())
