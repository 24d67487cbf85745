from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentcli.documents.changes import changes_between
from agentcli.documents.model import Block
from tests.support.files import REPORTS, pdf

CONTRACT = """# Services Agreement

This Agreement starts on {start}.

## Fees

The Client shall pay {fee} a month. Invoices are due within {days} days. Late sums bear interest.

## Liability

The Supplier is {liable} for lost data. Notices go by post {joiner} email.
"""
TERMS = {"start": "1 March 2025", "fee": "£4,500", "days": "thirty", "liable": "liable", "joiner": "and"}


def table(*rows):
    lines = [f"|{row}|" for row in rows]
    return "\n".join([lines[0], "|-" * (rows[0].count("|") + 1) + "|", *lines[1:]]) + "\n"


def clause(number):
    return f"The keeper of store{chr(97 + number % 26)}{chr(97 + number // 26)} shall sweep the yard and lock the gate."


@pytest.fixture
def changes(tool):
    """The tool for these files, or for an old and a new text."""

    def build(*texts, tight=False, **files):
        for name, text in (files or dict(zip(("old", "new"), texts, strict=True))).items():
            Path("docs").mkdir(exist_ok=True)
            Path(f"docs/{name}.md").write_text(text)
        return tool({"type": "documents", "path": "docs"}, "changes", tight)

    return build


def items(result):
    return [line.strip() for line in result.statement.splitlines() if line.startswith(("- ", "  Was"))]


@pytest.mark.parametrize(
    ("name", "value"),
    [("start", "1 April 2025"), ("fee", "€4,500"), ("days", "sixty"), ("liable", "not liable"), ("joiner", "or")],
)
def test_one_changed_date_amount_or_word_is_given_with_both_whole_sentences(changes, name, value):
    now, was = items(changes(CONTRACT.format(**TERMS), CONTRACT.format(**TERMS | {name: value}))(""))
    assert (
        value in now
        and now.endswith(".”")
        and was.partition("“")[2] == now.partition("“")[2].replace(value, TERMS[name])
    )


@pytest.mark.parametrize(("old", "new"), [("₽500", "₴500"), (".5%", "5%"), ("$(0.52)", "$0.52"), ("5‰", "5")])
def test_a_sign_that_changes_an_amount_is_a_change(old, new):
    before, after = ([Block("text", 1, f"The result for the year was {amount} in all.")] for amount in (old, new))
    assert [edit.kind for edit in changes_between(before, after)] == ["reworded"]


def test_page_breaks_and_numbering_are_not_changes(tool):
    common = "The supplier shall keep the goods insured against fire and"
    pdf(
        "v9.pdf", f"Supply Agreement\n\n1. Payment is due in 30 days.\n\n2. {common} theft.\n\n3. Pallets are returned."
    )
    pdf(
        "v10.pdf",
        f"Supply Agreement\n\n1. Disputes go to Oslo.\n\n2. Payment is due in 45 days.\n\n3. {common}",
        "theft.",
    )
    found = tool({"type": "documents", "path": "v*.pdf"}, "changes")("What changed?").evidence
    assert sorted((item.label, item.doc, item.text[3:]) for item in found if item.kind == "passage") == [
        ("added", "v10.pdf", "Disputes go to Oslo."),
        ("before", "v9.pdf", "Payment is due in 30 days."),
        ("removed", "v9.pdf", "Pallets are returned."),
        ("reworded", "v10.pdf", "Payment is due in 45 days."),
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            ["Vendor|Service|Country", "Alder|Hosting|Norway", "Birch|Hosting|Norway", "Cedar|Mail|Chile"],
            ["Vendor|Service|Country", "Cedar|Mail|Peru", "Alder|Hosting|Norway", "Elm|Hosting|Norway"],
            [
                "Added: “Elm | Hosting | Norway”",
                "Removed: “Birch | Hosting | Norway”",
                "Changed: Cedar: Country was Chile, now Peru",
            ],
        ),
        (
            ["Kind|Item|Price", "Fruit|Apple|$1.20", "Fruit|Plum|$2.00"],
            ["Kind|Item|Price", "Fruit|Pear|$1.20", "Fruit|Plum|$2.50"],
            [
                "Added: “Fruit | Pear | $1.20”",
                "Removed: “Fruit | Apple | $1.20”",
                "Changed: Fruit › Plum: Price was $2.00, now $2.50",
            ],
        ),
        (
            ["No.|Task|Due", "1|Audit|5 May 2025", "2|Repair|1 July 2025"],
            ["No.|Task|Due", "1|Design|2 May 2025", "2|Audit|5 May 2025", "3|Repair|8 July 2025"],
            ["Added: “1 | Design | 2 May 2025”", "Changed: Repair: Due was 1 July 2025, now 8 July 2025"],
        ),
        (["Qty|Item", "1|Bolt", "2|Nut"], ["Qty|Item", "1|Bolt", "7|Nut"], ["Changed: Nut: Qty was 2, now 7"]),
        (
            ["Item|Cost|Profit", "Bolt|5|40", "Nut|3|10"],
            ["Item|Profit|Cost", "Bolt|(40)|5", "Nut|10|3"],
            ["Changed: Bolt: Profit was 40, now (40)", "Changed column headings: “Item | Profit | Cost”"],
        ),
    ],
)
def test_rows_are_matched_by_their_key(changes, old, new, expected):
    assert [item[2:] for item in items(changes(table(*old), table(*new))("")) if item[0] == "-"] == expected


def test_the_heading_says_what_a_short_line_is_about(changes):
    text = "# Shop\n\n## Taken\n\n- Cards\n{}\n## Refused\n\n- Cheques\n{}\n## Fee\n\nRate: {}%\n\n## Tax\n\nRate: 9%\n"
    assert sorted(items(changes(text.format("- Cash\n", "", 2), text.format("", "- Cash\n", 9))(""))) == [
        "- Changed, under Fee: “Rate: 9%”",
        "- Moved from Taken to Refused: “Cash”",
        "Was: “Rate: 2%”",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a", "b"),
        ("draft", "final"),
        ("terms_v9", "terms_v10"),
        ("terms_v3", "terms_signed"),
        ("terms", "terms (1)"),
        ("terms nov 2024", "terms feb 2025"),
        ("z_20241130", "a_20250201"),
    ],
)
def test_names_say_which_version_is_older_whatever_dates_the_text_has(changes, old, new):
    texts = {old: CONTRACT.format(**TERMS), new: CONTRACT.format(**TERMS | {"start": "1 May 2020"})}
    statement = changes(**texts)("What changed?").statement
    assert f"From {old}.md to {new}.md: 1 changed." in statement and ("do not say" in statement) == (old == "a")


def test_the_files_can_be_named_and_a_wrong_name_gets_the_nearest(changes):
    run = changes(one=CONTRACT.format(**TERMS), two=CONTRACT.format(**TERMS | {"fee": "£9"}), other="Otters swim.")
    assert "From two.md to one.md: 1 changed.\n" in run({"old": "two", "new": "docs/one.md"}).statement
    assert "From one.md to two.md: 1 changed.\n" in run({"new": "two.md"}).statement
    assert "one.md" in run({"old": "on.md", "new": "two"}).text and run({"old": "other"}).status == "empty"


def test_unrelated_documents_are_not_compared(changes):
    assert changes(lease=CONTRACT.format(**TERMS), otters="Otters swim in cold rivers.")("").status == "empty"


def test_a_section_narrows_the_list_and_the_others_are_counted(changes):
    run = changes(CONTRACT.format(**TERMS), CONTRACT.format(**TERMS | {"fee": "£9", "joiner": "or"}))
    assert "1 changed. Other sections have 1 more." in run("What changed in the fees?").statement
    assert "post or email" in items(run("Did anything change about email?"))[0]


def test_a_long_list_leads_with_the_substance_counts_the_rest_and_can_be_paged(changes):
    old = "\n\n".join([*map(clause, range(200)), "The rent is $900."])
    run = changes(old, old.replace("keeper", "warden").replace("900", "950"))
    result = first = run("")
    assert "$950" in items(first)[0] and f"There are {201 - len(items(first)) // 2} more." in first.statement
    seen = [item.text for item in result.evidence if item.label == "reworded"]
    while result.more:
        result = run(result.more)
        seen += [item.text for item in result.evidence if item.label == "reworded"]
    assert len(seen) == len(set(seen)) == len(first.changes[0].changes) == 201


def test_a_small_model_gives_every_row_as_a_traced_answer(agent, model):
    rows = [f"K-{number}|Gadget {number}|${number % 90}.50" for number in range(1000, 1200)]
    Path("old.md").write_text(table("Code|Name|Price", *rows[:160]))
    Path("new.md").write_text(table("Code|Name|Price", *rows[30:]).replace("1100|$20", "1100|$21"))
    result = agent({"type": "documents", "path": "*.md"}, constraints="tight").ask("Analyze changes over time")
    assert (
        "40 added, 30 removed, 1 changed." in result.answer and "K-1100: Price was $20.50, now $21.50" in result.answer
    )
    assert all(row.partition("|")[0] in result.answer for row in rows[:30] + rows[160:])
    assert result.status == "answered" and not model.calls


def test_dates_that_move_with_a_report_are_counted_and_come_last(tool):
    result = tool({"type": "documents", "path": str(REPORTS)}, "changes")("")
    assert "brought up to date" in result.statement and "Quarterly Report" not in result.statement


@settings(max_examples=60)
@given(*[st.lists(st.tuples(st.integers(0, 12), st.integers(1, 3)), max_size=10, unique_by=lambda pair: pair[0])] * 2)
def test_exactly_the_sentences_that_differ_are_reported(old, new):
    before, after = ([f"{clause(n)[:-1]} {times} times." for n, times in side] for side in (old, new))
    edits = changes_between(*([Block("text", 1, text) for text in side] for side in (before, after)))
    assert {unit.text for edit in edits for unit in edit.old} == set(before) - set(after)
    assert {unit.text for edit in edits for unit in edit.new} == set(after) - set(before)
