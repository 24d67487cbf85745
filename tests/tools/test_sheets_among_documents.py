"""A sheet is a table wherever it comes from, and its rows can still be searched."""

import json
from pathlib import Path

import openpyxl
import pytest

from agentcli import load_config
from agentcli.agents.offers import offers_of
from agentcli.config.own_outputs import remember_output
from agentcli.databases.sheets import searchable
from agentcli.documents.formats.sniffing import suffix_for
from agentcli.evidence.observation import place_of
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Listener
from tests.support.servers import Reply

FOLDER = {"type": "documents", "path": "docs"}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


def opened(*docs, **more):
    return Toolbox(load_config(docs=docs, **more))


def rows(toolbox, tool, sql):
    result = toolbox.find(tool).call(sql)
    assert result.table, result.text
    return list(result.table.rows)


@pytest.fixture(autouse=True)
def docs(isolated):
    write("docs/alder.md", "# Alder lease\nThe notice period is 30 days.")
    write("docs/birch.md", "# Birch lease\nThe notice period is 60 days.")
    paid = [["Paid to landlords"], ["Invoice", "Landlord", "Amount"], ["A-17", "Alder", 410], ["B-22", "Birch", 95.5]]
    workbook("docs/payments.xlsx", Spring=paid)


@pytest.mark.parametrize("given", ["docs/payments.xlsx", "docs", "docs/*"])
def test_a_sheet_gets_a_sql_tool_named_after_its_file(given):
    with opened(given) as toolbox:
        assert toolbox.find("payments").kind == "sql" and toolbox.find("payments.xlsx") is toolbox.find("payments")
        assert rows(toolbox, "payments", "SELECT sum(Amount) FROM payments") == [(505.5,)]
        assert "payments" not in str(toolbox.resources.indexer.read)
        assert "B-22\tBirch" in toolbox.find("library").call("invoice B-22").text


def test_search_finds_rows_and_titles_with_their_sheet_and_rows(cli):
    (best, *_) = cli("search", "--json", "-d", "docs", "invoice B-22").json
    assert (best["doc"], best["section"]) == ("payments.xlsx", "sheet Spring, rows 3–4")
    assert "Invoice\tLandlord\tAmount\nA-17\tAlder\t410\nB-22\tBirch\t95.5" in best["text"]
    assert "payments.xlsx › sheet Spring, row 1:" in cli("search", "--exact", "-d", "docs", "Paid to landlords").out


def test_the_library_finds_rows_and_names_the_tool_that_has_them_all():
    with opened("docs") as toolbox:
        result = toolbox.find("library").call("invoice B-22")
        assert place_of(result.evidence[0]) == "payments.xlsx › sheet Spring, rows 3–4"
        assert "query the tool `payments`" in result.text and list(result.stamps) == [result.evidence[0].path]
        assert "3 of 3 files read." in toolbox.find("library").call({"find": "A-17"}).text
        assert "payments.xlsx: a sheet with Invoice, Landlord, Amount" in toolbox.find("library").call({}).text

        for_a_small_model = toolbox.find("library").call("Alder invoice", toolbox.resources.context(tight=True))
        assert "payments.xlsx" not in {piece.doc for piece in for_a_small_model.evidence}


def test_a_large_model_is_offered_the_sheet_among_many_contracts(agent, model):
    for number in range(14):
        write(f"docs/lease{number}.md", f"Lease {number} is for a barn.")
    model.script(Reply(calls=[("payments", {"query": "SELECT sum(Amount) FROM payments"})]), "It was 505.5 [1].")
    assert agent(FOLDER, type="functions").ask("What did it all cost?").status == "answered"
    offered = {tool["function"]["name"]: tool["function"]["description"] for tool in model.requests[0]["tools"]}
    assert "payments(Invoice, Landlord, Amount)" in offered["payments"]


def test_a_small_model_chooses_between_the_sheet_and_the_documents(agent, model):
    model.script(json.dumps({"calls": [{"input": "total", "tool": "payments"}]}), "SELECT sum(Amount) FROM payments")
    result = agent(FOLDER, constraints="tight").ask("What is the total amount paid?")
    assert [step.action.tool for step in result.steps] == ["payments"] and "505.5" in result.answer
    assert "library: " in model.prompt(0) and "payments: " in model.prompt(0)


def test_the_documents_are_searched_too_when_a_small_model_picks_a_sheet_that_lacks_most_of_the_question(agent, model):
    write("docs/cedar.md", "# Cedar lease\nInvoices are due within 45 days.")
    choice = json.dumps({"calls": [{"input": "days", "tool": "payments"}]})
    model.script(choice, "SELECT count(*) FROM payments", "Not found: it.")
    result = agent(FOLDER, constraints="tight").ask("Within how many days are invoices due?")
    assert [step.action.tool for step in result.steps][:2] in (["payments", "library"], ["payments", "cedar"])
    assert "due within 45 days" in model.prompt()


def test_what_the_documents_answer_is_not_called_not_found_because_the_sheet_failed(agent, model):
    write("docs/cedar.md", "# Cedar lease\nInvoices are due within 45 days.")
    choice = json.dumps({"calls": [{"input": "days", "tool": "payments"}]})
    answer = json.dumps({"answer": "45 days"})
    model.script(choice, lambda request: answer if "due within 45" in str(request) else "I cannot say.")
    result = agent(FOLDER, constraints="tight").ask("Within how many days are invoices due?")
    assert "45 days" in result.answer and "Not found" not in result.answer
    assert result.status == "unverified" and "Asking payments failed" in result.json["note"]


def test_hundreds_of_sheets_give_few_tools_and_the_right_one():
    for number in range(100):
        write(f"many/shop{number}.csv", f"item,sold\n{'marzipan' if number == 71 else 'bread'},{number}\nmilk,2\n")
    with opened("many") as toolbox:
        offered = [tool.name for tool in toolbox.shortlist("How much marzipan was sold?")]
        assert offered[0] == "shop71" and len(offered) <= 8
        offers = {offer.name: offer for offer in offers_of(toolbox)}
        assert len(offers) < 10
        assert (
            "73" in offers["sheet"].run({"doc": "shop71.csv", "query": "SELECT sum(sold) FROM shop71"}, Listener()).text
        )


def test_a_large_sheet_is_searched_in_part_and_says_so_but_search_reads_it_whole(cli, monkeypatch):
    monkeypatch.setattr(searchable, "_LARGE_BYTES", 1000)
    monkeypatch.setattr(searchable, "_FIRST_CHARACTERS", 1000)
    write("docs/log.csv", "code,n\n" + "".join(f"K{number},7\n" for number in range(1000)))
    with opened("docs") as toolbox:
        result = toolbox.find("library").call({"find": "K999"})
        assert "log.csv was searched without its rows after" in result.text and "3 read whole" in result.text
        assert rows(toolbox, "log", "SELECT count(*) FROM log") == [(1000,)]
    assert "K999" in cli("search", "--exact", "-d", "docs", "K999").out


def test_sheets_that_come_change_and_go_are_taken_up():
    with opened("docs") as toolbox:
        assert "Linz\t9" not in toolbox.find("library").call({"find": "Linz"}).text
        write("docs/rents.csv", "city,rent\nGraz,4\n")
        assert toolbox.refresh() == ["New among the documents: rents.csv."]
        write("docs/rents.csv", "city,rent\nGraz,4\nLinz,9\n")
        toolbox.refresh()
        assert rows(toolbox, "rents", "SELECT sum(rent) FROM rents") == [(13,)]
        assert "Linz\t9" in toolbox.find("library").call({"find": "Linz"}).text

        Path("docs/rents.csv").unlink()
        assert toolbox.refresh() == ["No longer among the documents: rents.csv."] and not toolbox.find("rents")
        assert "Linz\t9" not in toolbox.find("library").call({"find": "Linz"}).text


def test_a_sheet_that_is_added_to_a_chat_is_a_table(agent):
    chat = agent("calculator")
    assert chat.add_documents("docs/payments.xlsx") == ["payments"] and not chat.add_documents("docs/payments.xlsx")
    assert rows(chat.toolbox, "payments", "SELECT count(*) FROM payments") == [(2,)]


@pytest.mark.parametrize(
    "heading", ["name,url,username,password,note", "name,login_uri,login_password", "Access key ID,Secret access key"]
)
def test_a_password_export_is_left_out_of_a_folder_whatever_its_name(cli, heading):
    write("docs/Chrome-Passwörter.csv", f"{heading}\nbank,hunter2\n")
    write("docs/users.csv", "name,password\nida,$2b$12$abc\n")
    for flag in ("-d", "--db"):
        done = cli("tools", "--json", flag, "docs")
        assert "Passwörter" not in json.dumps(done.json, ensure_ascii=False) and "users" in done.out
        assert "Chrome-Passwörter.csv" in done.err
    assert cli("tools", "--db", "docs/Chrome-Passwörter.csv").code == 0


def test_init_names_no_sheet_of_passwords(cli):
    write("export.csv", "url,password\nbank,hunter2\n")
    assert "without 1 file that may hold credentials" in cli("init").out
    config = Path("agentcli.yaml").read_text()
    assert "payments" in config and "export.csv" not in config


def test_broken_sheets_credentials_and_our_own_output_are_skipped_and_named(cli):
    write("docs/torn.xlsx", "PK")
    write("docs/Chrome Passwords.csv", "site,password\nbank,hunter2\n")
    write("docs/table.csv", "file,law,law quote,law place,notes\nalder.md,Ohio,,,\n")
    workbook("docs/answer.xlsx", Answer=[["a", "b"], [1, 2]])
    remember_output(Path("docs/answer.xlsx"))
    done = cli("tools", "--json", "-d", "docs")
    assert [tool["name"] for tool in done.json if tool["type"] == "sql"] == ["payments"]
    said = " ".join(done.err.split())
    assert "Skipped: torn.xlsx" in said and "credentials (Chrome Passwords.csv)" in said
    assert "written by agentcli (answer.xlsx, table.csv)" in said
    assert cli("tools", "-d", "docs/torn.xlsx").code == 1


def test_a_workbook_that_is_damaged_inside_costs_only_itself():
    data = Path("docs/payments.xlsx").read_bytes()
    start = data.index(b"xl/workbook.xml") + len("xl/workbook.xml")
    Path("docs/torn.xlsx").write_bytes(data[:start] + b"\xff" * 20 + data[start + 20 :])
    with opened("docs") as toolbox:
        assert toolbox.find("payments") and not toolbox.find("torn")
        assert any(text.startswith("Skipped") and "torn.xlsx" in text for text in toolbox.resources.warnings)


def test_an_ambiguous_date_names_its_cause_and_the_entry_can_settle_it(cli, tool):
    write("days.csv", "day,n\n01/02/2024,4\n03/04/2024,5\n")
    assert "day_first" in cli("tools", "-d", "days.csv").err
    query = tool({"type": "documents", "path": "days.csv", "day_first": True})
    assert query("SELECT min(day) FROM days").table.rows == (("2024-02-01",),)


def test_sheets_of_one_name_each_keep_their_own_rows_and_a_document_keeps_its_name():
    write("docs/2023/sales.csv", "city,sum\nGraz,4\n")
    write("docs/2024/sales.csv", "city,sum\nGraz,40\n")
    write("docs/alder.csv", "room,size\nloft,12\n")
    with opened("docs") as toolbox:
        assert rows(toolbox, "2023_sales", "SELECT sum FROM sales") == [(4,)]
        assert rows(toolbox, "2024/sales.csv", "SELECT sum, size FROM sales, alder") == [(40, 12)]
        assert "2023_sales, 2024_sales" in toolbox.find("payments").call("SELECT * FROM sales").text
        assert toolbox.find("alder").kind == "document" and toolbox.find("alder_csv").kind == "sql"


def test_a_plain_question_is_shown_the_other_sheet_that_it_needs(tool, model):
    write("docs/towns.csv", "Landlord,Town\nAlder,Graz\nBirch,Linz\n")
    write("docs/weather.csv", "month,rain\nMay,3\n")
    model.script("SELECT sum(Amount) FROM payments JOIN towns USING (Landlord) WHERE Town = 'Graz'")
    assert tool(FOLDER, "payments")("What amount went to Graz?").table.rows == ((410,),)
    assert "CREATE TABLE towns" in model.prompt() and "weather" not in model.prompt()


def test_a_sheet_that_is_also_given_as_a_database_has_only_that_tool():
    with opened("docs", dbs=["docs/payments.xlsx"]) as toolbox:
        assert [tool.name for tool in toolbox.tools if tool.kind == "sql"] == ["payments"]


def test_a_sheet_that_needs_confirming_is_not_reached_by_another_tool(config):
    write("pay.csv", "name,pay\nKim,7\n")
    with Toolbox(load_config(config(FOLDER, {"type": "documents", "path": "pay.csv", "confirm": True}))) as toolbox:
        assert toolbox.find("library").confirm and toolbox.find("payments").call("SELECT * FROM pay").status == "error"


def test_extract_names_a_sheet_among_documents_as_skipped_and_reads_one_that_is_named(cli, config, model):
    model.script("Not found")
    done = cli("extract", "--json", "-c", config(FOLDER), "-f", "days=What is the notice period?")
    assert "a table among documents (payments.xlsx)" in " ".join(done.err.split())
    assert model.requests and not any("A-17" in model.prompt(number) for number in range(len(model.requests)))

    cli("extract", "--json", "-c", config({"type": "documents", "path": "docs/*.xlsx"}), "-f", "Who was paid?")
    assert "A-17" in model.prompt()


def test_a_piped_table_is_queried(cli, config, model):
    model.script(Reply(calls=[("stdin", {"query": "SELECT sum(rent) FROM stdin"})]), "It is 13 [1].")
    done = cli(
        "ask", "--json", "-c", config(agent={"type": "functions"}), "Total?", stdin="city;rent\nGraz;4\nLinz;9\n"
    )
    assert done.json["status"] == "answered" and "13" in model.prompt()


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("city,rent\nGraz,4\n", ".csv"),
        ("city, rent\nGraz, 4\nLinz, 9\n", ".csv"),
        ("name\trole\nKim\tcook\nSam\tmate\n", ".csv"),
        ('name,remark\nKim,"late, again\nand again"\nSam,fine\n', ".csv"),
        ("Rents\ncity;rent\nGraz;4,5\nLinz;9,5\nWels;1\n", ".csv"),
        (",2023,2024\nRent,4,5\nFood,2,3\n", ".csv"),
        ('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', ".jsonl"),
        ('{\n"a": 1,\n"b": 2,\n"c": 3,\n"d": 3,\n"e": 4\n}\n', ".txt"),
        ("Dear Kim, hello.\nThe rent is due, as you know.\nBest, Sam\n", ".txt"),
        ("The rent is 1,200 a month.\nThe deposit is 3,600 in all.\nThe fee is 1,000 at most.\n", ".txt"),
        ("Rent: $1,200\nDeposit: $3,600\nFee: $1,000\n", ".txt"),
        ("Paris,March 3\nA short note\nwith more lines\n", ".txt"),
        ("2024-03-01 12:00:00,123 INFO up\n2024-03-01 12:00:01,456 INFO down\n2024-03-01 12:00:02,456 x\n", ".txt"),
        ("int a = 1;\nint b = 2;\nint c = 3;\n", ".txt"),
        ("\tfirst line\n\tsecond line\n\tthird line\n", ".txt"),
    ],
)
def test_text_with_no_name_is_a_table_only_if_it_is_laid_out_as_one(text, suffix):
    assert suffix_for(text.encode()) == suffix
    assert suffix_for(text.encode("utf-16")) == suffix


def test_a_workbook_with_no_name_is_known_by_its_content():
    assert suffix_for(Path("docs/payments.xlsx").read_bytes()) == ".xlsx"
