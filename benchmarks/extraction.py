"""Measures `extract` on the labelled NDAs. The first 20 files are for tuning; the last 20 are only ever counted.

python -m benchmarks.extraction DATA                  the last 20
python -m benchmarks.extraction DATA --tune 8         the first 8, with their values

The labels give a term only as a length of time, and seldom take a letter's date as its effective date. So some values
that they lack, and that count as wrong here, are reasonable. A cell takes about 260 prompt tokens at the median,
cached ones included.
"""

import argparse
import json
from pathlib import Path
from statistics import median

from agentcli import Listener, extract, load_config
from agentcli.evidence.figures import SMALL_NUMBERS
from agentcli.evidence.findings import as_text
from agentcli.text.words import mentions, words
from agentcli.trace.events import ModelCall
from benchmarks.common import show
from benchmarks.saved_replies import save_replies_in

FIELDS = {
    "jurisdiction": "Which state's or country's law governs the agreement?",
    "effective date": {"question": "What is the effective date of the agreement?", "type": "date"},
    "term": {"question": "How many months is the term of the agreement?", "type": "number"},
    "party": {"question": "Who are the parties to the agreement?", "type": "list"},
}
ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
LEGAL_FORMS = {
    "inc",
    "incorporated",
    "corp",
    "corporation",
    "company",
    "co",
    "ltd",
    "llc",
    "lp",
    "l",
    "p",
    "the",
    "and",
}


class Calls(Listener):
    def __init__(self):
        self.tokens = []

    def event(self, event):
        if isinstance(event, ModelCall):
            self.tokens.append(event.input_tokens)


def months_in(text):
    """Every length of time that a text gives, in months."""
    named = {word: number for names in (SMALL_NUMBERS, ORDINALS.split()) for number, word in enumerate(names)}
    lengths, number = set(), None
    for word in words(text):
        if word.isdigit() or word in named or word == "eighteen":
            number = int(word) if word.isdigit() else named.get(word, 18)
        elif number and word.startswith(("year", "anniversar", "month")):
            lengths.add(number * (1 if word.startswith("month") else 12))
    return lengths


def is_right(field, value, labels):
    if field == "effective date":
        return value in labels
    if field == "term":
        return any(months_in(label) == {value} for label in labels)
    if field == "party":
        return all(set(words(label)) - LEGAL_FORMS <= set(words(as_text(value))) for label in labels)
    return any(mentions(value, label) for label in labels)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", "-m", help="default: the embedded one")
    parser.add_argument("--config", "-c", help="a config with the model and the judge")
    parser.add_argument("--tune", type=int, metavar="FILES", choices=range(1, 21))
    parser.add_argument("--files", type=int, default=20, help="how many of the last 20")
    parser.add_argument("--only", nargs="+", choices=FIELDS, default=list(FIELDS))
    parser.add_argument("--replies", type=Path, help="keep the model's replies here, and use those that are kept")
    return parser.parse_args()


def main():
    given = arguments()
    if given.replies:
        save_replies_in(given.replies)

    labelled = [json.loads(line) for line in (given.data / "ndas/fields.jsonl").read_text().splitlines()]
    labelled = labelled[: given.tune] if given.tune else labelled[20 : 20 + given.files]
    docs = [str(given.data / "ndas/docs" / labels["doc"]) for labels in labelled]
    config = load_config(given.config, model=given.model or (None if given.config else "local"), docs=docs)
    calls = Calls()
    table = extract(config, {name: FIELDS[name] for name in given.only}, listener=calls, fresh=True)

    cells = []
    for labels in labelled:
        for cell in table.rows[labels["doc"]]:
            gold = labels[cell.column]
            said = cell.draft if cell.value is None else cell.value
            cells.append((cell, gold, bool(said and gold) and is_right(cell.column, said, gold)))
            if given.tune:
                print(cells[-1][2], cell.status, cell.doc, cell.column, gold, repr(said), cell.note)
    report(cells, given.only)
    print(f"{len(calls.tokens)} calls for {len(labelled)} files; median prompt, {median(calls.tokens):.0f} tokens")


def report(cells, fields):
    """`cells` has each one with its labels, and whether its value is right, whatever its status."""
    for field in fields:
        own = [(cell.status == "answered", gold, right) for cell, gold, right in cells if cell.column == field]
        show_any(f"{field}: right, where labelled", [right for _, gold, right in own if gold])
        show_any(f"{field}: right and answered", [right and given for given, gold, right in own if gold])
        show_any(f"{field}: wrong, among those answered", [not right for given, _, right in own if given])

    marked = [(cell.status == "answered", gold, right) for cell, gold, right in cells]
    show_any("answered, of those right", [given for given, _, right in marked if right])
    show_any("answered, where the labels have none", [given for given, gold, _ in marked if not gold])
    show_any("wrong, among those answered", [not right for given, _, right in marked if given])
    as_labelled = [given and right if gold else not given for given, gold, right in marked]
    show_any("cells right and answered, or without a value as their labels are", as_labelled)


def show_any(label, outcomes):
    if outcomes:
        show(label, outcomes)


if __name__ == "__main__":
    main()
