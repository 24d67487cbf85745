"""What repeats at the edge of a PDF's pages."""

import pytest

from tests.support.files import pdf

BILLS = {"type": "document", "path": "bills.pdf"}
CUSTOMERS = ("Alder", "Birch", "Cedar", "Damson", "Elm")


def bill(head, number):
    return [*head, (72, 700, f"Customer: {CUSTOMERS[number]}"), (72, 680, f"Total due: ${200 + 11 * number}.00")]


@pytest.mark.parametrize("first", [1, 7051])
@pytest.mark.parametrize(
    "head",
    [
        lambda n: [(72, 800, f"Invoice No. {n}")],
        lambda n: [(72, 800, f"Invoice A-{n}")],
        lambda n: [(72, 800, "Invoice"), (-520, 800, str(n))],
        lambda n: [(72, 30, f"Invoice {n}")],
    ],
)
def test_a_number_that_rises_with_the_pages_is_read_found_and_searched(tool, head, first):
    pdf("bills.pdf", *(bill(head(first + n), n) for n in range(5)))
    bills, third = tool(BILLS), " ".join(text for _, _, text in head(first + 2))
    assert third in bills({"pages": "3"}).text
    assert [item.page for item in bills({"find": third}).evidence[1:]] == [3]
    best = bills(f"What is the total of invoice {first + 2}?").evidence[0]
    assert best.page == 3 and "$222.00" in best.text and third in f"{best.section} {best.text}"


@pytest.mark.parametrize("height", [800, 665, 300, 30])
def test_a_line_that_some_pages_repeat_stands_on_each(tool, height):
    outcomes = ["paid", "overdue", "overdue", "overdue", "paid"]
    pdf("bills.pdf", *(bill([(72, height, f"Status: {outcome}")], n) for n, outcome in enumerate(outcomes)))
    bills = tool(BILLS)
    assert "occurs 3 times" in bills({"find": "overdue"}).text
    assert "Status: overdue" in bills({"pages": "4"}).text
    assert {item.page for item in bills("Whose status is overdue?").evidence if "overdue" in item.text} == {2, 3, 4}


def test_a_later_page_is_found_by_the_head_that_it_shares_with_the_first(tool):
    bodies = ("Goods were sent by rail.", "Returns are free.", "The total is ${}.")
    pages = [
        [(72, 800, f"Order {number}"), (72, 700, body.format(total)), (300, 30, f"Page {page} of 3")]
        for number, total in ((881, 40), (907, 55), (932, 61))
        for page, body in enumerate(bodies, 1)
    ]
    pdf("bills.pdf", *pages)
    found = tool(BILLS)("What is the total of order 907?").evidence
    assert next(item.text for item in found if "total" in item.text) == "Order 907\nThe total is $55."


def test_running_lines_are_on_their_page_but_not_in_other_results(tool):
    pdf("bills.pdf", *(bill([(72, 800, "Quay Stores"), (300, 30, f"Page {n + 1} of 5")], n) for n in range(5)))
    bills = tool(BILLS)
    lines = bills({"pages": "4"}).evidence[0].text.split("\n")
    assert (lines[0], lines[-1]) == ("Quay Stores", "Page 4 of 5")
    assert "occurs 5 times" in bills({"find": "Quay Stores"}).text
    assert "Page 4" not in bills("What does Damson owe Quay Stores?").text


def test_extract_is_shown_the_running_lines(cli, config, model):
    pdf("bills.pdf", *(bill([(72, 30, f"Receipt {n + 1}")], n) for n in range(5)))
    model.script({"quote": "Receipt 5", "value": "5"})
    table = cli("extract", "-c", config(BILLS), "-f", "last=Which is the last receipt?", "--json").json
    assert table["rows"][0]["cells"]["last"]["page"] == 5
