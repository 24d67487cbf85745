import pytest

from agentcli.analysis.extraction.quotes import QuoteFinder
from agentcli.evidence.model import Evidence

PAGES = [
    Evidence("passage", "deal.pdf", "This deal is governed by the\nPage 1 of 2", 1),
    Evidence("passage", "deal.pdf", "CONFIDENTIAL\nlaws of Ohio. Pets are allowed.", 2),
]


@pytest.mark.parametrize(
    ("quotation", "found"),
    [
        ("This deal is governed by the laws of Ohio.", [(1, "This deal is governed by the"), (2, "laws of Ohio")]),
        ("This deal is governed by the laws of Utah.", []),
        ("This deal is governed laws of Ohio.", []),
    ],
)
def test_a_quotation_may_pass_over_a_footer_but_over_no_words_of_its_sentence(quotation, found):
    assert [(part.quote.page, part.quote.text) for part in QuoteFinder(PAGES).find(quotation)] == found
