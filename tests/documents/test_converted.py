"""The formats that a library reads, and files whose suffix is not their format. LibreOffice wrote those in files/."""

import gzip
from pathlib import Path

import pytest

from agentcli import processes
from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.formats.converted.converters import convert
from agentcli.errors import DocumentError
from tests.support import writers
from tests.support.compound import compound_file
from tests.support.writers import run, saved, word

FILES = Path(__file__).with_name("files")
FEES = "Port\t2023\t2024\nLeith\t410\t455\nHull\t120\t135"


def unpacked(name):
    return saved(name, gzip.decompress((FILES / f"{name}.gz").read_bytes()))


def read(path):
    return read_document(DocumentFile(Path(path)))


def texts(path):
    return [text for block in read(path).blocks if (text := block.full_text.strip())]


def rtf(body):
    fonts = r"{\fonttbl{\f0\froman Times;}{\f1\fnil\fcharset2 Wingdings 2;}}"
    return saved("a.rtf", rf"{{\rtf1\ansi\ansicpg1252{fonts}\pard\f0 {body}\par}}")


def test_an_old_word_file_is_read_without_what_is_struck_hidden_or_deleted():
    assert texts(unpacked("moorings.doc")) == [
        "Harbour terms, draft", "Moorings", "The fee is £120³ a month. Opłata 港.", "Roof sound: ☑ Yes ☐ No",
        "Notice is sixty days.", "1. Pay first", "2. Moor later", FEES,
    ]  # fmt: skip


def test_an_old_word_file_that_its_converter_refuses_is_read_plainly_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr("doc2docx.convert", lambda *_: int("refused"))
    copy = convert(unpacked("moorings.doc"), tmp_path, with_sheets=False)

    assert FEES in texts(copy["path"]) and "formatting" in copy["unread"][0]


@pytest.mark.parametrize(("name", "unread"), [("catch.ppt", ("its embedded objects",)), ("catch.odp", ())])
def test_other_presentations_are_read_slide_by_slide(name, unread):
    document = read(unpacked(name) if name.endswith("ppt") else FILES / name)
    found = {(block.page, block.full_text.strip()) for block in document.blocks}

    assert {(1, "Speaker's notes: Hake was late."), (2, "312 volunteers"), (4, FEES)} <= found
    assert document.paging == "slide" and any(text.endswith("$120³") for _, text in found)
    assert document.unread == unread and ((5, "Tonnes\nCod\t4.4\nHake\t12") in found) == (not unread)


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"It is \'a39{\super 2} or {\i \'8011}\up6 3\up0  now.", "It is £9² or €11³ now."),
        (r"Pay {\deleted ten }{\strike six }\v never \v0 now.", "Pay now."),
        (r"{\f1 R} Oars {\f1\fs20 \'a3} Sails.", "☑ Oars ☐ Sails."),
        (r'{\field{\*\fldinst SYMBOL 254 \\f "Wingdings" \\s 9}{\fldrslt\f1}} Oars.', "☑ Oars."),
        (r"See C:\\v\\i and <b>.", r"See C:\v\i and <b>."),
    ],
)
def test_rich_text_is_read_as_it_looks(body, shown):
    assert texts(rtf(body)) == [shown]


@pytest.mark.parametrize("name", ["a.doc", "a.txt", "letter"])
@pytest.mark.parametrize(
    "write",
    [
        lambda: rtf("Ice is \\'a34."),
        lambda: word(f"<w:p>{run('Ice is £4.')}</w:p>"),
        lambda: saved("a.html", "<!DOCTYPE html><html><p>Ice is &pound;4.".encode("utf-16")),
        lambda: writers.mail("<p>Ice is £4."),
    ],
    ids=["rtf", "docx", "html", "mime"],
)
def test_markup_is_never_given_as_text_whatever_the_suffix(name, write):
    assert texts(write().rename(name)) == ["Ice is £4."]


def test_rich_text_is_read_however_deep_its_groups():
    assert texts(rtf("{" * 100_000 + "Deep." + "}" * 100_000)) == ["Deep."]


def test_rich_text_that_was_cut_short_says_so():
    assert read(saved("a.rtf", "{\\rtf1 The fee is 4")).unread == ("its end, which is missing",)


def test_xml_gives_its_values_under_their_names():
    markup = '<?xml version="1.0"?><port xmlns="urn:p"><berth no="4"><fee>&#163;9 &amp; up</fee></berth></port>'
    assert texts(saved("a.xml", markup)) == ["- port:", "- berth (no: 4):", "- fee: £9 & up"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", '<?xml version="1.0"?>' + "<a>" * 5000 + "</a>" * 5000, "nested too deeply"),
        ("a.docx", compound_file({"EncryptedPackage": b"1234"}), "has a password"),
        ("a.doc", compound_file({"WordDocument": b"1234"}), "damaged"),
        ("a.ppt", compound_file({"Other": b"1234"}), "not in a format"),
        ("a.xls", compound_file({"Workbook": b"1234"}), "--db"),
        ("a.msg", compound_file({"Other": b"1234"})[:300], "cut short"),
    ],
    ids=["deep-xml", "password", "damaged", "unknown", "sheet", "cut-short"],
)
def test_what_cannot_be_read_is_refused_by_name_and_cause(name, content, cause):
    with pytest.raises(DocumentError, match=cause) as refusal:
        read(saved(name, content))
    assert name in str(refusal.value)


def test_a_library_that_crashes_costs_only_its_file(cli, monkeypatch):
    saved("docs/good.txt", "The ferry leaves at dawn.")
    rtf("Lost.").rename("docs/bad.rtf")
    run_job = processes._Worker.run

    def crashing(worker, request, limits):
        worker.process.kill()
        return run_job(worker, request, limits)

    monkeypatch.setattr(processes._Worker, "run", crashing)
    outcome = cli("search", "-d", "docs", "ferry")

    assert "dawn" in outcome.out and "bad.rtf crashed its reader" in outcome.err
