from pathlib import Path

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.documents.passages import passages_of
from tests.support.files import pdf

FILLER = "The harbour office keeps a record of every boat that ties up. " * 4


def passages(text, size=300):
    Path("a.md").write_text(text)
    return passages_of(read_document(DocumentFile(Path("a.md"))), size)


def test_a_passage_has_every_heading_above_it():
    found = passages("# Port\n\n## Fees\n\n### Boats\n\n#### Winter\n\nHalf price.\n\n## Hours\n\nDawn to dusk.")
    assert [passage.section for passage in found] == ["Port › Fees › Boats › Winter", "Port › Hours"]


def test_a_list_stays_whole_with_the_sentence_that_leads_into_it():
    items = [f"- Rule {number} is about mooring lines and fenders" for number in range(12)]
    found = passages(f"{FILLER}Skippers must follow these:\n\n" + "\n".join(items) + f"\n\n{FILLER}")
    assert "\n".join(["Skippers must follow these:", *items]) in [passage.text for passage in found]


def test_a_very_long_list_is_cut_between_items_and_each_part_is_led_into():
    items = [f"{number}. Check valve {number}. Then close it again." for number in range(1, 60)]
    found = [passage.text.split("\n") for passage in passages("Before sailing:\n\n" + "\n".join(items))]
    assert len(found) > 3 and {lines[0] for lines in found} == {"Before sailing:"}
    assert [line for lines in found for line in lines[1:]] == items


def test_a_sentence_that_only_stands_before_numbered_clauses_is_not_put_before_each():
    items = [f"{number}. The seller keeps gate {number} in repair." for number in range(1, 60)]
    found = passages("The buyer answers for any breach.\n\n" + "\n".join(items))
    assert len(found) > 3
    assert [line for passage in found for line in passage.text.split("\n")] == [
        "The buyer answers for any breach.",
        *items,
    ]


def test_code_keeps_its_lines_and_is_cut_only_between_them():
    lines = [f"    tide[{number}] = level. Next(a, b)" for number in range(200)]
    short = "\n".join(["def tides():", *lines[:18]])
    assert [passage.text for passage in passages(f"# Use\n\n```\n{short}\n```")] == [f"Use\n{short}"]
    found = passages("```\ndef tides():\n" + "\n".join(lines) + "\n```")
    assert [line for passage in found for line in passage.text.split("\n")] == ["def tides():", *lines]


def test_a_list_in_a_pdf_stays_whole():
    items = [f"• Locker {number} holds flares and spare rope" for number in range(12)]
    document = read_document(DocumentFile(pdf("a.pdf", "\n".join(["The lockers are:", *items]))))
    assert [passage.text.split("\n")[1:] for passage in passages_of(document, 300)] == [items]


def test_a_tables_first_row_is_kept_however_long_it_is():
    found = passages(f"|{FILLER * 2}The fee is 40.|Die Gebühr beträgt 40.|\n|-|-|\n|Pay monthly.|Monatlich zahlen.|")
    text = " ".join(passage.text for passage in found)
    assert "The fee is 40." in text and "Die Gebühr beträgt 40." in text and "Monatlich zahlen." in text
