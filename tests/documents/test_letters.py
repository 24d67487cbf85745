"""A letter's address and signature are no sections of it."""

from pathlib import Path

import pytest

from agentcli.documents.formats import DocumentFile, read_document
from tests.support.files import pdf
from tests.support.writers import run, saved, word

ADDRESS = ["MS JANE DOE", "4 Mill Lane", "LONDON SW1A 1AA"]
BODY = "The rent for your berth rises to 500 a month from the first of June."


def as_text(top, rest):
    return saved("a.txt", "\n\n".join([*top, *rest]))


def as_pdf(top, rest):
    return pdf("a.pdf", "\n".join(top) + "\n\n" + "\n\n".join(rest))


def as_page(top, rest):
    return saved("a.html", f"<p><b>{'<br>'.join(top)}</b><p>{'<p>'.join(rest)}")


def as_word(top, rest):
    lines = [*(run(line, "<w:b/>") for line in top), *map(run, rest)]
    return word("".join(f"<w:p>{line}</w:p>" for line in lines))


def headings(path):
    return [block.text for block in read_document(DocumentFile(Path(path))).blocks if block.kind == "heading"]


@pytest.mark.parametrize("salutation", ["Dear Ms Doe", "Sehr geehrte Frau Doe,"])
@pytest.mark.parametrize("written", [as_text, as_pdf, as_page, as_word])
def test_an_address_and_a_signature_are_no_headings(written, salutation):
    assert headings(written(ADDRESS, [salutation, BODY, "Yours sincerely", "THOMAS REED"])) == []


def test_a_letters_subject_and_the_schedule_that_holds_it_stay_headings():
    path = as_text(["SCHEDULE 2", *ADDRESS], ["Dear Ms Doe,", "NOTICE OF RENT", BODY])
    assert headings(path) == ["SCHEDULE 2", "NOTICE OF RENT"]


def test_short_sections_of_what_is_no_letter_keep_their_headings():
    assert headings(saved("a.txt", "SKILLS\nKnots\n\nEDUCATION\nLeith Academy\n")) == ["SKILLS", "EDUCATION"]
