import pytest

from agentcli.evidence.figures import cell_figure, read_figures
from agentcli.evidence.model import Cell


@pytest.mark.parametrize(
    ("text", "decimal", "value", "currency"),
    [
        ("1.212.310", "", 1_212_310, ""),
        ("12 310,5", "", 12_310.5, ""),
        ("1.234,56 €", "", 1234.56, "€"),
        ("1,25 Millionen Euro", "", 1_250_000, "€"),
        ("3,4 Mrd. EUR", "", 3_400_000_000, "€"),
        ("0,125", "", 0.125, ""),
        ("505.106", "", 505.106, ""),
        ("505.106", ".", 505.106, ""),
        ("505.106", ",", 505_106, ""),
        ("505,106", ",", 505.106, ""),
        ("12 310", ",", 12_310, ""),
        ("0.125", ",", 0.125, ""),
        ("CHF 1'250.50", "", 1250.5, "CHF "),
        ("Rs 12,34,567", "", 1_234_567, "₹"),
        ("$120¹", "", 120, "$"),
        ("10⁵", "", 100_000, ""),
        ("10 lakh", "", 1_000_000, ""),
        ("USD950 million", "", 950_000_000, "$"),
        ("45 euros", "", 45, "€"),
        ("$(1,206) million", "", -1_206_000_000, "$"),
    ],
)
def test_a_number_is_read_as_its_document_writes_it(text, decimal, value, currency):
    assert [(f.value, f.currency) for f in read_figures(text, decimal=decimal)] == [(value, currency)]


def test_a_cell_has_its_sign_its_tables_scale_and_its_documents_decimal_mark():
    assert cell_figure(Cell("Verlust", "2024", "(505.106)", "thousand", decimal=",")).value == -505_106_000
    assert cell_figure(Cell("Range", "2024", "5 to 7")) is None


def test_section_version_and_page_numbers_are_not_amounts():
    assert read_figures("See § 12, sections 4.2 and 5, slide 3, pp. 55-56 and version 2.1 of the 10-K.") == []


@pytest.mark.parametrize(
    ("value", "amount"),
    [
        ("$(1,206)", "-$1,206"),
        ("(1,206", "-1,206"),
        ("(3.4)%", "-3.4%"),
        ("(30)(2)", "-30(2)"),
        ("1,206(1)", "1,206(1)"),
        ("(1)1,206", "(1)1,206"),
        ("401(k)", "401(k)"),
        ("(a)", "(a)"),
        ("（120）", "-120"),
        ("－120", "-120"),
    ],
)
def test_only_an_amount_that_stands_in_brackets_is_negative(value, amount):
    assert Cell("Row", "Column", value).amount == amount


@pytest.mark.parametrize("value", ["<5", "≥ 10", "△120", "1,206-"])
def test_code_works_nothing_out_from_a_bound_or_a_mark_that_may_be_a_minus(value):
    assert cell_figure(Cell("Row", "Column", value)) is None
