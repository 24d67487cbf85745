import csv
import json
import math
import signal
import threading
import time
from pathlib import Path

import pytest

from agentcli import extract, load_config
from tests.support.servers import Reply, Stream, chunk, events, refusing

LAW = "law=Which law governs it?"
LEASES = {
    "barn.md": "# Barn lease\n\nThe rent is $900 a month.\n\n## Law\n\nThis lease is governed by the law of Ohio.\n",
    "mill.md": "# Mill lease\n\nThe rent is $1,250 a month.\n\n## Law\n\nThe law of Utah governs this lease.\n",
    "shed.md": "# Shed lease\n\nThe rent is $40 a month.\n",
}


def asked(request):
    return request["messages"][1]["content"]


def reads(request):
    """Stands in for a strong model: it quotes the line that has the question's word."""
    text, _, questions = asked(request).rpartition("Questions:")
    answers = []
    for number, question in enumerate(questions.strip().splitlines(), 1):
        word = "govern" if "law" in question else "rent is"
        line = next((line for line in text.splitlines() if word in line), "")
        value = next((word for word in line.rstrip(".").split() if word in ("Ohio", "Utah") or "$" in word), "")
        answers.append({"question": number, "quotes": [line], "value": value})
    return {"answers": answers}


@pytest.fixture
def leases(config, model):
    Path("leases").mkdir()
    for name, text in LEASES.items():
        Path("leases", name).write_text(text)
    model.script(reads)
    return config({"type": "documents", "path": "leases"})


def values(result, column="law"):
    return {row["doc"]: row["cells"][column]["value"] for row in result["rows"]}


def test_every_file_has_a_row_and_every_value_its_quote_and_place(cli, leases):
    Path("leases/plan.png").write_bytes(b"picture")
    Path("leases/torn.pdf").write_bytes(b"%PDF-1.4 torn")
    done = cli("extract", "-c", leases, "-f", LAW, "-f", "How much is the rent?", "--json")
    assert done.code == 0 and values(done.json) == {"barn.md": "Ohio", "mill.md": "Utah", "shed.md": None}
    assert values(done.json, "How much is the rent?")["shed.md"] == "$40"
    barn, _, shed = (row["cells"]["law"] for row in done.json["rows"])
    assert barn["quote"] == "This lease is governed by the law of Ohio." and barn["section"].endswith("Law")
    assert "whole file was read" in shed.pop("note")
    assert shed == {"value": None, "status": "not_found", "quote": None, "page": None, "section": None}
    assert {item["doc"] for item in done.json["skipped"]} == {"plan.png", "torn.pdf"}
    assert "3 of 5 files read" in done.err and Path(done.json["trace"]).exists()


@pytest.mark.parametrize(
    "reply",
    [
        {"quote": "This lease is governed by the law of Texas.", "value": "Texas"},
        {"quote": "The rent is $900 a month.", "value": "Texas"},
        {"quote": "The rent is $900 a month.", "value": "$950"},
        {"quote": "", "value": "Yes"},
    ],
)
def test_a_value_that_its_quote_does_not_bear_out_is_left_empty(cli, leases, model, reply):
    model.script(reply)
    done = cli("extract", "-c", leases, "-f", LAW, "--judge", "encoder", "--json")
    assert done.code == 3 and set(values(done.json).values()) == {None}
    assert {row["cells"]["law"]["status"] for row in done.json["rows"]} == {"unverified"}


@pytest.mark.parametrize(
    ("text", "question", "right", "wrong"),
    [
        ("The closing balance is -740.", "What is the closing balance?", "-740", "740"),
        ("The price is $8 million, payable in 60 days.", "What is the price?", "$8 million", "$60 million"),
        ("The deposit is €650.", "What is the deposit?", "€650", "$650"),
        ("It runs from 2 April 2023 until 7 July 2033.", "When does it begin?", "April 2, 2023", "7 April 2023"),
        ("It is made this 3rd day of May, 2031.", "When was it made?", "May 3, 2031", "May 13, 2031"),
        ("No pets may be kept.", "Are pets allowed?", "No", "Yes"),
    ],
)
def test_a_value_is_checked_as_an_answer_is(cli, config, model, text, question, right, wrong):
    Path("deal.md").write_text(text)
    deal = config({"type": "document", "path": "deal.md"}, agent={"judge": "encoder"})
    for value, status in ((right, "answered"), (wrong, "unverified")):
        model.script({"quote": text, "value": value})
        table = cli("extract", "-c", deal, "-f", f"it={question}", "--fresh", "--json").json
        assert table["rows"][0]["cells"]["it"]["status"] == status


def test_the_judge_sees_the_whole_sentence_that_a_quote_is_cut_from(cli, config, model):
    Path("deal.md").write_text("Rent is due monthly. It is not the case that pets are allowed. Bins go out on Fridays.")
    model.script({"quote": "pets are allowed", "value": "Yes"})
    cli("extract", "-c", config({"type": "document", "path": "deal.md"}), "-f", "pets=Are pets allowed?")
    assert model.cases[0]["sources"][0]["text"] == "It is not the case that pets are allowed."


def test_files_of_one_name_in_like_folders_each_have_a_row(cli, config, model):
    for year, name in (("2030", "barn.md"), ("2031", "mill.md")):
        Path("all", year, "hale").mkdir(parents=True)
        Path("all", year, "hale/lease.md").write_text(LEASES[name])
        Path("all", year, "hale/torn.pdf").write_bytes(b"%PDF-1.4 torn")
    model.script(reads)
    result = cli("extract", "-c", config({"type": "documents", "path": "all"}), "-f", LAW, "--json").json
    assert values(result) == {"2030/hale/lease.md": "Ohio", "2031/hale/lease.md": "Utah"}
    assert [item["doc"] for item in result["skipped"]] == ["2030/hale/torn.pdf", "2031/hale/torn.pdf"]


def test_a_second_run_asks_only_about_new_questions_and_changed_files(cli, leases, model):
    cli("extract", "-c", leases, "-f", LAW)
    Path("leases/shed.md").write_text("# Shed lease\n\nThe law of Ohio governs the shed.\n")
    model.requests.clear()
    done = cli("extract", "-c", leases, "-f", "state=Which law governs it?", "--json")
    assert len(model.requests) == 1 and values(done.json, "state") == {
        "barn.md": "Ohio",
        "mill.md": "Utah",
        "shed.md": "Ohio",
    }
    cli("extract", "-c", leases, "-f", LAW, "--fresh")
    assert len(model.requests) == 4


def test_ctrl_c_keeps_the_cells_that_were_done(spawn, cli, leases, model):
    model.script(lambda request: Reply(delay=60) if "Mill" in asked(request) else reads(request))
    process = spawn("extract", "-c", leases, "-f", LAW, "--json", "--trace", "run.jsonl")
    while not Path("run.jsonl").exists() or Path("run.jsonl").read_text().count('"findings"') < 2:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=20)
    assert process.returncode == 130 and values(json.loads(out)) == {"barn.md": "Ohio", "shed.md": None}
    model.script(reads)
    done = cli("extract", "-c", leases, "-f", LAW, "--json")
    assert values(done.json)["mill.md"] == "Utah" and done.json["usage"]["model_calls"] == 2


def test_files_are_read_at_the_same_time(leases, model):
    together = threading.Barrier(len(LEASES), timeout=20)

    def when_all_have_asked(request):
        together.wait()
        return reads(request)

    model.script(when_all_have_asked)
    assert extract(load_config(leases), {"law": "Which law governs it?"}).rows["mill.md"][0].value == "Utah"


def test_a_file_that_the_model_refuses_is_an_error_and_is_asked_again(cli, leases, model):
    model.script(lambda request: Reply(refusal="No.") if "Mill" in asked(request) else reads(request))
    done = cli("extract", "-c", leases, "-f", LAW)
    assert done.code == 1 and "mill.md\t(error)" in done.out and "barn.md\tOhio" in done.out and "refused" in done.err
    model.script(reads)
    assert "mill.md\tUtah" in cli("extract", "-c", leases, "-f", LAW).out


def test_a_server_that_fails_every_time_ends_the_run_with_its_reason(cli, leases, model):
    model.script(refusing(401, "The key has expired"))
    done = cli("extract", "-c", leases, "-f", LAW, "--csv", "out.csv")
    assert done.code == 1 and "expired" in done.err and not Path("out.csv").exists()


def test_the_csv_and_the_page_hold_values_quotes_and_skipped_files(cli, leases):
    Path("leases/barn.md").write_text("=1+1 <script>x</script> is governed by the law of Ohio.\n")
    Path("leases/plan.png").write_bytes(b"picture")
    cli("extract", "-c", leases, "-f", LAW, "--csv", "out.csv", "--html", "out.html")
    rows = {row["file"]: row for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())}
    assert (rows["mill.md"]["law"], rows["mill.md"]["law quote"]) == ("Utah", "The law of Utah governs this lease.")
    assert rows["barn.md"]["law quote"].startswith("'=") and "Law" in rows["mill.md"]["law place"]
    assert rows["shed.md"]["law"] == "" and rows["plan.png"]["notes"].startswith("Skipped")
    page = Path("out.html").read_text()
    assert "<mark>Utah</mark> governs" in page and "plan.png" in page and "<script>" not in page


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "needs a question"),
        (["-f", "law="], "lacks one"),
        (["-f", LAW, "-f", "law=Whose?"], "Two columns"),
        (["-f", LAW, "--json", "--csv", "-"], "stdout"),
        (["-f", LAW, "--html", "leases"], "is a folder"),
    ],
)
def test_a_mistake_in_the_command_is_named(cli, leases, arguments, said):
    done = cli("extract", "-c", leases, *arguments)
    assert done.code == 2 and said in done.err


def test_without_documents_it_says_how_to_name_some(cli, config):
    assert "-d" in cli("extract", "-c", config("calculator"), "-f", LAW).err


def test_an_answer_about_every_file_says_how_many_were_read(cli, leases, model):
    def agent(request):
        if not request.get("tools"):
            return reads(request)
        if request["messages"][-1]["role"] == "tool":
            return "The barn lease is governed by the law of Ohio [2], and the mill lease by the law of Utah [3]."
        return Reply(calls=[("library", {"each": "Which law governs it?"})])

    model.script(agent)
    result = cli("ask", "-c", leases, "-a", "functions", "--json", "A table of the law for each lease").json
    assert result["status"] == "answered" and result["answer"].endswith("\n\n3 of 3 files read.")
    assert result["steps"][0]["rows"] == [["barn.md", "Ohio"], ["mill.md", "Utah"], ["shed.md", ""]]
    assert "Nothing was found in 1 of them: shed.md" in result["steps"][0]["observation"]


def scored(value, **first_tokens):
    """A small model's reply, with the chance of each way to begin its value."""
    chunks = [chunk(content=text) for text in ('{"value":', ' "', value, '"}')]
    for piece in chunks:
        text = piece["choices"][0]["delta"]["content"]
        others = first_tokens if text == value else {text: 1}
        top = [{"token": token, "logprob": math.log(chance)} for token, chance in others.items()]
        piece["choices"][0]["logprobs"] = {"content": [{"token": text, "logprob": 0, "top_logprobs": top}]}
    return Stream(events(*chunks, chunk("stop")))


@pytest.mark.downloads
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (scored("Ohio", Ohio=0.58, State=0.4), "answered"),
        (scored("Ohio", Ohio=0.85, Utah=0.1), "unverified"),
        (scored("Ohio", Ohio=0.5, Utah=0.4), "unverified"),
        ({"value": "Texas"}, "unverified"),
        ({"value": None}, "not_found"),
    ],
)
def test_a_small_model_is_shown_the_sentence_that_the_reader_finds_and_must_be_sure(cli, config, model, reply, status):
    clauses = [f"Clause {number}: the tenant keeps gate {number} in good repair." for number in range(60)]
    clauses[41] = "This lease is governed by the law of the State of Ohio."
    Path("barn.md").write_text("\n\n".join(clauses))
    model.script(reply)
    barn = config({"type": "document", "path": "barn.md"}, agent={"judge": "encoder"})
    cell = cli("extract", "-c", barn, "--constraints", "tight", "-f", LAW, "--json").json["rows"][0]["cells"]["law"]
    shown = model.requests[0]["messages"][-1]["content"]
    assert cell["status"] == status and clauses[41] in shown and len(shown) < 800
    if status == "answered":
        assert (cell["value"], cell["quote"]) == ("Ohio", clauses[41])
    else:
        assert cell["value"] is None
