"""What `-o` and `/save` write."""

import csv
import json
import re
import subprocess
import zipfile
from pathlib import Path

import docx
import openpyxl
import pypdfium2
import pytest
from lxml import etree
from markdown_it import MarkdownIt

from agentcli.cli.saving import save_answers
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.receipts import CheckedClaim, Problem, Source
from agentcli.trace.events import Action, Answer, Note, Observation, Question
from tests.support.files import all_text, database, functions
from tests.support.judging import ruling
from tests.support.servers import act, final, refusing
from tests.support.services import program

FORMS = ("md", "docx", "html", "csv", "xlsx", "json")
SALES = "# Sales\n\nAlta sold $1,200 million.\n\nBodo sold $950 million.\n\nOslo made a loss.\n"
MEMO = """# Sales by town

**Summary.** Alta sold $1,200 million [1]. That is $250 million more than Bodo [1].

### Chart: Sales

| Town | Sales |
|---|---|
| Alta | $1,200 million [1] |
| Bodo | $950 million [1] |
| Narvik | $777 million |

The gap is $250 million [1]."""


@pytest.fixture
def ask(cli, config, model):
    Path("sales.md").write_text(SALES)

    def run(*options, answer=MEMO):
        model.script(act("sales", "sold"), act("calculator", "1200 - 950"), final(answer))
        model.judges = [ruling("no_claim", "supported", "supported", "no_claim")]
        name = config({"type": "document", "path": "sales.md"}, "calculator")
        return cli("ask", "-c", name, "--verify", "mark", *options, "Write a memo with a chart")

    return run


def word_part(path, name):
    return etree.fromstring(zipfile.ZipFile(path).read(f"word/{name}.xml"))


def written(name, text, quote="It says so.", by="model"):
    """An answer whose every line is a claim with that source."""
    claims = [CheckedClaim(line, "sourced", text.index(line), (0,)) for line in text.splitlines() if line.strip("|- ")]
    claims = [claim for claim in claims if not text[claim.start + len(claim.text) :].startswith("\n|-")]
    answer = Answer(text, "answered", by=by, sources=(Source("a.pdf", 2, quote),), claims=tuple(claims))
    save_answers(Path(name), [Question("q", "Why?"), answer], {})
    return Path(name)


def test_markdown_has_the_answer_first_with_footnotes_a_marked_doubt_and_each_sum_once(ask):
    assert ask("-o", "memo.md").code == 3
    text = Path("memo.md").read_text()
    assert text.startswith("# Sales by town\n") and "**Summary.** Alta sold $1,200 million.[^1]" in text
    assert re.search(r"^\[\^1\]: \*sales.md.*“Alta sold \$1,200 million.”$", text, re.MULTILINE)
    number = re.search(r"Narvik ⚠(\[\^\d\])", text)[1]
    assert f"{number}: **Not borne out:** $777 million" in text and "Unverified" in text
    assert text.count("1200 - 950 = 250") == 1 and "Chart:" not in text


def test_a_chart_is_drawn_from_the_checked_rows_in_each_form_and_in_the_terminal(ask, cli, model):
    run = ask()
    assert "### Chart: …" in model.prompt()
    for form in ("md", "html", "docx", "xlsx"):
        cli("replay", "-o", f"memo.{form}")

    for shown in (run.err, Path("memo.md").read_text()):
        assert re.search(r"Alta +█{30} .*\n *Bodo +█{23}\S? .*\n *Narvik +⚠ \$777 million", shown)
    assert re.findall(r'<rect [^>]*width="([\d.]+)%', Path("memo.html").read_text()) == ["100.00", "79.17"]
    for office in ("memo.docx", "memo.xlsx"):
        values = re.search(r"<numCache>.*</numCache>", all_text(office))[0]
        assert re.findall(r"<v>([^<]*)", values) == ["1200000000", "950000000"]


def test_word_has_real_footnotes_headings_and_tables(ask):
    ask("-o", "memo.docx")
    document = docx.Document("memo.docx")
    assert (document.paragraphs[0].style.name, document.paragraphs[0].text) == ("Title", "Sales by town")
    assert [cell.text for cell in document.tables[0].rows[2].cells] == ["Bodo", "$950 million"]
    assert not document.core_properties.author and "**" not in "".join(p.text for p in document.paragraphs)

    notes = word_part("memo.docx", "footnotes")[2:]
    marks = word_part("memo.docx", "document").findall(".//{*}footnoteReference")
    assert [mark.values() for mark in marks] == [note.values() for note in notes]
    assert "“Alta sold $1,200 million.”" in "".join(notes[0].itertext(etree.Element))


def test_long_headings_in_word_do_not_squeeze_a_column_below_its_words():
    headings = " | ".join(f"Sales in quarter {number} ($ millions)" for number in range(1, 5))
    memo = written("wide.docx", f"| Segment | {headings} |\n|---|---|---|---|---|\n| Delivery | 1 | 2 | 3 | 4 |")
    widths = [column.width.cm for column in docx.Document(memo).tables[0].columns]
    assert widths[0] > 2.4 and sum(widths) == pytest.approx(16, abs=0.1)


def test_libreoffice_sets_the_footnotes_at_the_foot_and_draws_the_chart(ask, tmp_path):
    ask("-o", "memo.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    subprocess.run(
        [program("soffice"), profile, "--headless", "--convert-to", "pdf", "memo.docx"], check=True, timeout=120
    )
    text = pypdfium2.PdfDocument("memo.pdf")[0].get_textpage().get_text_range()
    assert "1,200M" in text and "Not borne out" in text and "Bodo sold $950 million." in text


def test_the_sheets_have_the_answers_table_with_numbers_as_numbers(ask, cli):
    ask("-o", "memo.xlsx")
    cli("replay", "-o", "memo.csv")
    book = openpyxl.load_workbook("memo.xlsx")
    rows = [row[:2] for row in book["Sales"].values]
    assert rows == [("Town", "Sales ($ million)"), ("Alta", 1200), ("Bodo", 950), ("Narvik", 777)]
    assert "no source states it" in book["Sales"]["C4"].value and "Alta sold" in book["Sales"]["A2"].comment.text
    assert "Alta,1200,\n" in Path("memo.csv").read_text()


@pytest.mark.parametrize(
    ("cells", "heading", "values"),
    [
        (["(1,206)", "−3.5", "+7"], "n", ["-1206", "-3.5", "7"]),
        (["$1.2 billion", "$950 million", "n/a"], "n ($)", ["1200000000", "950000000", "n/a"]),
        (["17.8%", "(4.0)%", "(2%)"], "n (%)", ["17.8", "-4.0", "-2"]),
        (["1.234,50 €", "2.000 €"], "n (€)", ["1234.50", "2000"]),
        (["14 days", "30 days"], "n (days)", ["14", "30"]),
        (["12 March", "5 March"], "n", None),
        (["00123", "+4712345678", "2024-03-01", "3 to 5", "12 kg", "=1+1"], "n", None),
    ],
)
def test_a_cell_is_a_number_only_if_it_is_nothing_else(cells, heading, values):
    table = "| a | n |\n|---|---|\n" + "\n".join(f"| x | {cell} |" for cell in cells)
    rows = list(csv.reader(written("t.csv", table).read_text(encoding="utf-8-sig").splitlines()))
    assert [row[1].removeprefix("'") for row in rows] == [heading, *(values or cells)]


def test_amounts_that_are_written_out_do_not_stand_under_a_heading_in_millions():
    table = "| Town | Sales ($ million) |\n|---|---|\n| Alta | $1.2 billion |\n| Bodo | $950 million |"
    assert written("t.csv", table).read_text().splitlines()[:2] == [
        "Town,Sales ($ million) (in full)",
        "Alta,1200000000",
    ]


def test_a_saved_follow_up_reads_its_numbers_as_the_earlier_turns_document_writes_them():
    piece = Evidence("passage", "a.md", "Alta 1.200, Bodo 3.400", decimal=",")
    events = [
        Question("q1", "Wie viel?"),
        Action("a", "Alta", id="1"),
        Observation("1", ToolResult(piece.text, evidence=(piece,))),
        Answer("1.200 und 3.400", "answered"),
        Question("q2", "Als Tabelle"),
        Answer("| Ort | Menge |\n|---|---|\n| Alta | 1.200 |\n| Bodo | 3.400 |", "answered"),
    ]
    save_answers(Path("t.csv"), events, {}, only_last=True)
    assert Path("t.csv").read_text().splitlines()[1:] == ["Alta,1200", "Bodo,3400"]


def test_mixed_units_are_kept_beside_their_numbers_and_get_no_chart():
    table = "| Measure | 2024 |\n|---|---|\n| Revenue | $5 million |\n| Margin | 12% |"
    assert written("t.csv", table).read_text().splitlines()[1:] == ["Revenue,5,$ million", "Margin,12,%"]
    page = written("t.html", f"### Chart: Both\n\nHere they are.\n\n{table}").read_text()
    assert "<figure" not in page and "No chart is drawn" in page


@pytest.mark.parametrize(
    ("rows", "bars"),
    [
        (["Town | Sold", "Alta | 12", "Bodo | 9"], 2),
        (["Segment | Q1 2024 | Q2 2024", "Rides | $5 | $6", "Food | $2 | $3"], 4),
        (["Town | Founded", "Alta | 1863", "Bodo | 1816"], 0),
        (["Measure | 2023 | 2024", "Revenue | 500 | 600", "Staff | 20 | 30"], 0),
    ],
)
def test_a_table_with_no_heading_for_a_chart_gets_one_only_if_it_is_a_series(rows, bars):
    lines = [rows[0], "|".join("-" for _ in rows[0].split("|")), *rows[1:]]
    assert written("t.html", "\n".join(f"|{line}|" for line in lines)).read_text().count("<rect") == bars


def test_an_answer_in_words_gives_the_rows_that_it_cites(cli, config, model):
    rows = ", ".join(f"('town {n}', {n})" for n in range(150))
    path = database("shop.db", f"CREATE TABLE sales (town, sold); INSERT INTO sales VALUES {rows}")
    model.script(act("shop", "SELECT * FROM sales"), final("Town 7 sold 7 [1]."))
    cli("ask", "-c", config({"type": "sql", "path": str(path)}), "-o", "all.csv", "Go")
    cli("replay", "-o", "memo.md")
    assert len(Path("all.csv").read_text().splitlines()) == 151
    assert "*shop.db*: “town: town 7, sold: 7”, from the query `SELECT * FROM sales`" in Path("memo.md").read_text()


def test_a_row_that_two_queries_gave_is_not_put_down_to_the_last_alone(cli, config, model):
    path = database("shop.db", "CREATE TABLE orders (state); INSERT INTO orders VALUES ('open'), ('late')")
    open_ones, late_ones = (f"SELECT COUNT(*) AS n FROM orders WHERE state = '{state}'" for state in ("open", "late"))
    model.script(act("shop", open_ones), act("shop", late_ones), final("There is 1 open order [1]."))
    cli("ask", "-c", config({"type": "sql", "path": str(path)}), "-o", "memo.md", "Go")
    assert open_ones in Path("memo.md").read_text()


def test_a_figure_far_into_a_long_row_has_its_query_too(cli, config, model):
    words = "some words " * 16
    rows = f"CREATE TABLE orders (a, b, c, total); INSERT INTO orders VALUES ('{words}', '{words}', '{words}', 4321)"
    model.script(act("shop", "SELECT * FROM orders"), final("The total is 4321 [1]."))
    cli("ask", "-c", config({"type": "sql", "path": str(database("shop.db", rows))}), "-o", "memo.md", "Go")
    assert "total: 4321”, from the query `SELECT * FROM orders`" in Path("memo.md").read_text()


def test_an_answer_with_no_table_says_so_and_an_unknown_suffix_stops_before_the_model(ask, model):
    refused = ask("-o", "memo.pdf")
    assert refused.code == 2 and ".docx" in refused.err and not model.requests
    tableless = ask("-o", "memo.xlsx", answer="Alta sold $1,200 million [1].")
    assert tableless.code == 1 and "no table" in tableless.err and not Path("memo.xlsx").exists()
    printed = ask("-o", "memo.xlsx", "--json", answer="Alta sold $1,200 million [1].")
    assert printed.code == 1 and "no table" in printed.err and "Alta sold" in printed.json["answer"]


def test_a_failed_run_leaves_the_earlier_file(cli, config, model):
    Path("memo.md").write_text("Mine")
    model.script(refusing(401, "No."))
    assert cli("ask", "-c", config(), "-o", "memo.md", "Hello").code == 1
    assert Path("memo.md").read_text() == "Mine"


@pytest.mark.parametrize("asked", [["Hello"], ["--questions", "q.txt"]])
def test_so_does_one_whose_tools_all_failed(cli, config, model, asked):
    Path("memo.md").write_text("Mine")
    Path("q.txt").write_text("Hello")
    model.script(act("explode", "now"), final("I could not find out."))
    assert cli("ask", "-c", config(functions("explode")), "-o", "memo.md", *asked).code == 1
    assert Path("memo.md").read_text() == "Mine"


QUOTE = "<b>a</b> *b* _c_ [d](http://e.example) `f` | ~~g~~ &amp; \\ [^9] 東京 שלום"


def test_a_documents_text_stays_text():
    markdown = written("m.md", "It is so.", QUOTE).read_text().partition("[^1]: ")[2]
    (inline,) = (token for token in MarkdownIt("gfm-like", {"linkify": False}).parse(markdown) if token.children)
    assert QUOTE in [child.content[3:-1] for child in inline.children]
    assert QUOTE in "".join(etree.HTML(written("m.html", "It is so.", QUOTE).read_text()).itertext())
    notes = word_part(written("m.docx", "It is so.", f"{QUOTE}\x00\uffff"), "footnotes")
    assert QUOTE in "".join(notes.itertext())

    stated = written("s.html", f"- {QUOTE}", by="code").read_text()
    assert QUOTE in "".join(etree.HTML(stated).find(".//ul").itertext())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**概要：**收入增长。", "<strong>概要：</strong>收入增长。<sup>"),
        ("_It rose._", "<em>It rose.</em><sup>"),
        ("It is 2*3*4.", "It is 2*3*4.<sup>"),
        ("3. Notice\n7. Law", "<li value=7>"),
        ("| a |\n|---|\n| b | kept |", "<bdi>kept</bdi>"),
        ("| a |\n|---|\n| b |\nAfter it.", "<p>After it.<sup>"),
        ("```\nx = 1\n```", "<pre class=scroll>x = 1</pre><p><sup>"),
        ("See ![it](http://e.example/x.png).", "See it (http://e.example/x.png).<sup>"),
    ],
)
def test_markdown_is_set_as_it_was_meant_and_no_word_is_lost(text, expected):
    assert expected in written("m.html", text).read_text()


def test_right_to_left_text_runs_that_way_and_a_latin_name_in_it_does_not():
    text = "Uber حققت إيرادات بلغت 8,073 مليون دولار."
    assert "<p dir=rtl>Uber" in written("m.html", text).read_text()
    paragraph = docx.Document(written("m.docx", text)).paragraphs[1]
    assert paragraph._p.find(".//{*}bidi") is not None and paragraph.text == text
    assert [run.text for run in paragraph.runs if run.text and not run.font.rtl] == ["Uber"]


@pytest.mark.parametrize("form", FORMS)
def test_nothing_sent_on_names_a_server_or_a_folder(form):
    path = "/srv/Secret Deals/project-x/a.md"
    piece = Evidence("passage", "project-x/a.md", "Its proxy is at 10.9.9.9, set in /etc/proxy/main.conf.", 1, path)
    failure = 'connection to server at "warehouse" (10.1.2.3) failed: postgresql://ann@db.corp.example:5432/books'
    text = f"It is 10.9.9.9, says {path}. I could not reach db.corp.example or 10.1.2.3.\n\n| a | b |\n|-|-|\n| c | 1 |"
    doubt = Problem("It is 10.9.9.9", f"{path} does not say")
    events = [
        Question("q", "Which proxy?", model="/opt/secret/own.gguf", where="at gpu-box:8000"),
        Note("added", "secret/more"),
        Note("warning", r"Skipped C:\Users\secret\b.pdf and secret/c.pdf; gpu-box is slow at http://cache.secret/v1"),
        Action("books", "SELECT 1", "Try /home/secret/books.db", id="1"),
        Observation("1", ToolResult(failure, "error")),
        Action("a", "proxy", id="2"),
        Observation("2", ToolResult(f"[1] project-x/a.md\n{piece.text}", evidence=(piece,), consulted=(piece.doc,))),
        Answer(
            text, "unverified", sources=(Source.of(piece, piece.text),),
            claims=(CheckedClaim(doubt.text, "unsupported", 0, (0,), (doubt,)),),
            note="The judge gave no verdict. Cannot reach judge-secret",
            judge_failed=True,
        ),
    ]  # fmt: skip
    save_answers(Path(f"out.{form}"), events, {"folder": "/srv/Secret Deals", "base_url": "http://gpu-box:8000/v1"})

    sent = all_text(f"out.{form}")
    assert re.findall(r"(?i)secret|project-x|corp\.example|10\.1\.2\.3|gpu-box|warehouse|/srv", sent) == []
    kept = ["a,b", "c,1"] if form == "csv" else ["/etc/proxy/main.conf", "10.9.9.9", "b.pdf"]
    assert [text for text in kept if text not in sent] == []


def test_a_failed_run_says_which_tool_failed_and_not_where():
    refusal = 'no reply from "warehouse"'
    events = [
        Question("q", "How many?"),
        Action("books", "SELECT 1", id="1"),
        Observation("1", ToolResult(refusal, "error")),
        Answer("I could not tell.", "error", note=f"books gave no result: {refusal}"),
    ]
    save_answers(Path("out.md"), events, {})
    assert "The tool books failed" in all_text("out.md") and "warehouse" not in all_text("out.md")


@pytest.mark.parametrize("form", ["md", "html", "json"])
def test_neither_an_error_that_code_quotes_nor_the_server_of_a_resumed_run_is_sent_on(form):
    refusal = 'no reply from "warehouse"'
    events = [
        Question("q", "How many?"),
        Note("resumed", "Resumed with openai:other at gpu-box:8000.", model="openai:other"),
        Note("advice", "Set retrieval.k in secret.yaml"),
        Action("books", "SELECT 1", id="1"),
        Observation("1", ToolResult(f"{refusal}\nTry again.", "error")),
        Answer(f"Not found: the sources could not be read. {refusal}", "error", by="code"),
    ]
    save_answers(Path(f"out.{form}"), events, {})
    sent = all_text(f"out.{form}")
    assert "could not be read" in sent and re.findall("warehouse|gpu-box|secret", sent) == []


def test_a_tool_that_is_named_as_its_server_is_keeps_its_name():
    events = [
        Question("q", "How many?"),
        Action("books", "SELECT 1", "I will ask books:5432", id="1"),
        Observation("1", ToolResult("1")),
        Answer("One.", "answered"),
    ]
    save_answers(Path("out.json"), events, {"dbs": ["postgresql://books/sales"]})
    (step,) = json.loads(Path("out.json").read_text())["steps"]
    assert (step["tool"], step["thought"]) == ("books", "I will ask [server]")


def test_a_real_run_names_neither_its_models_server_nor_its_folder(ask, cli, model, tmp_path):
    ask()
    for form in FORMS:
        assert cli("replay", "-o", f"out.{form}").code == 0
        assert not re.search(rf"127\.0\.0\.1|{tmp_path.name}", all_text(f"out.{form}"))


def test_a_chat_saves_its_last_answer_or_all_and_goes_on_after_a_mistake(cli, config, model):
    model.script("AI: First words.", "AI: Second words.")
    lines = ["/save early.md", "One?", "Two?", "/save x.pdf", "/save test.yaml/x.md", "/save my memo.md"]
    chat = cli("chat", "-c", config(), stdin="\n".join([*lines, "/save all all.md"]))
    assert chat.err.count("Failed") == 3 and not Path("early.md").exists()
    assert Path("my memo.md").read_text() == "# Two?\n\nSecond words.\n"
    assert "## One?\n\nFirst words.\n\n## Two?\n\nSecond words." in Path("all.md").read_text()


def test_the_terminal_marks_each_claim_and_links_each_place_once(ask, cli, monkeypatch):
    piped = ask()
    assert "[1]" not in piped.out and "Alta sold" in cli("replay", "-q").err.partition("Sources")[2]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    quiet = cli("replay", "-q")
    assert re.search(r"\$1,200 million\.(\x1b\[[\d;]*m)* \[1\]", quiet.out) and "**" not in quiet.out
    assert f";{Path('sales.md').absolute().as_uri()}\x1b\\" in quiet.err and quiet.err.count("[1]") == 1


def test_many_quotations_take_one_line_for_their_place_until_they_are_asked_for(cli, config, model):
    facts = [f"Gate {number} is {number + 20} metres wide." for number in range(1, 9)]
    Path("gates.md").write_text(" ".join(facts))
    model.script(act("gates", "gate"), "AI: " + " ".join(f"{fact} [1]" for fact in facts))
    chat = cli("chat", "-c", config({"type": "document", "path": "gates.md"}), stdin="How wide?\n/sources\n")
    _, brief, whole = chat.err.split("Sources ")
    assert brief.count("metres") == 1 and "+7" in brief and all(fact in whole for fact in facts)
