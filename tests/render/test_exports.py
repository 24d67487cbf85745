import csv
import shutil
from pathlib import Path

import pytest

from tests.support.files import REPORTS, database, functions
from tests.support.servers import act, final
from tests.support.services import program

ATTACK = "<script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\">"


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path)
        yield chromium.new_context(offline=True).new_page()
        chromium.close()


def test_the_page_links_each_figure_to_its_quote_and_picture_and_escapes_all_text(cli, config, model, browser):
    model.script(
        act("compare", "total revenue", ATTACK),
        act("echo", ATTACK),
        final(f"It was $55,640 thousand in Q2 2024. {ATTACK}"),
    )
    cli("ask", "-c", config({"type": "documents", "path": str(REPORTS)}, functions("echo")), f"Revenue? {ATTACK}")
    assert cli("replay", "--html", "run.html").code == 0
    requested = []
    browser.on("request", lambda request: requested.append(request.url))
    browser.goto(Path("run.html").absolute().as_uri())
    assert browser.title() != "owned" and ATTACK in browser.inner_text(".answer") and len(requested) == 1
    assert browser.locator(".chart rect").count() == 3 and browser.locator("table tr").count() == 4
    browser.click(".answer a.cite")
    assert browser.inner_text("li:target mark") == "$55,640 thousand"
    assert browser.locator("li:target .wide rect.figure").first.is_visible()


def test_the_page_has_no_picture_of_a_file_that_has_changed(cli):
    shutil.copytree(REPORTS, "docs")
    cli("ask", "-d", "docs", "Inventories in Q1 2024?")
    assert "data:image/png" in cli("replay", "--html", "-").out
    shutil.copy("docs/fernwick_2024_q2.pdf", "docs/fernwick_2024_q1.pdf")
    assert "data:image/png" not in cli("replay", "--html", "-").out


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(cli, config, model):
    path = database(
        "t.db", "CREATE TABLE t (a, b); INSERT INTO t VALUES ('=1+1', -5), ('@SUM(A1)', '-2+3'), ('x,\"y', 1.5)"
    )
    model.script(act("t", "SELECT * FROM t"), final("Done."))
    cli("ask", "-c", config({"type": "sql", "path": str(path)}), "Go")
    cli("replay", "--csv", "out.csv")
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert rows == [["a", "b"], ["'=1+1", "-5"], ["'@SUM(A1)", "'-2+3"], ['x,"y', "1.5"]]


@pytest.mark.parametrize("width", [380, 500])
def test_on_a_phone_the_page_and_its_charts_fit_and_each_page_is_embedded_once(cli, config, model, browser, width):
    rows = "| Q2 2024, the quarter to the end of June | $55,640 thousand |\n| Q3 2024 | $60,320 thousand |"
    answer = f"# Memo\n\nIt was $55,640 thousand. It rose to $60,320 thousand.\n\n| Quarter | Revenue |\n|-|-|\n{rows}"
    model.script(act("compare", "total revenue"), final(answer))
    cli("ask", "-c", config({"type": "documents", "path": str(REPORTS)}), "--verify", "mark", "-o", "m.html", "Memo?")
    pages = {(source["doc"], source["page"]) for source in cli("replay", "--json").json["sources"]}
    assert Path("m.html").read_text().count("data:image/png") == len(pages)

    browser.set_viewport_size({"width": width, "height": 800})
    browser.goto(Path("m.html").absolute().as_uri())
    assert browser.inner_text("h1").startswith("Memo") and not browser.locator(".steps dl").is_visible()
    label, bar = (browser.locator(f".answer .chart {part}").last.bounding_box() for part in (".label", "rect"))
    assert label["height"] >= 14 and bar["width"] > 60

    browser.click(".answer p a.cite")
    figure = browser.locator("li:target rect.figure:visible").first.bounding_box()
    assert figure["x"] + figure["width"] < width == browser.evaluate("document.documentElement.scrollWidth")
