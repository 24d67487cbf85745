"""Measures `extract` on the labelled NDAs. The first 20 files are for tuning; the last 20 are only ever counted.

python -m benchmarks.extraction DATA                  the last 20
python -m benchmarks.extraction DATA --tune 8         the first 8, with their values
"""

import argparse
import json
import re
from pathlib import Path
from statistics import median

from agentcli import Listener, extract, load_config
from agentcli.evidence.figures import SMALL_NUMBERS
from agentcli.text.words import mentions, words
from agentcli.trace.events import ModelCall
from benchmarks.common import show
from benchmarks.saved_replies import save_replies_in

QUESTIONS = {
    "jurisdiction": "Which state's or country's law governs the agreement?",
    "effective date": "What is the effective date of the agreement?",
    "term": "How long is the term of the agreement?",
    "party": "Who are the parties to the agreement?",
}
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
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


def same_date(value, label):
    year, month, day = map(int, label.split("-"))
    numbers = [int(number) for number in re.findall(r"\d+", value)]
    if any(word.startswith(MONTHS.split()[month - 1]) for word in words(value)):
        return sorted(numbers) == sorted([day, year])
    return numbers in ([month, day, year], [month, day, year % 100], [year, month, day])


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
        return any(same_date(value, label) for label in labels)
    if field == "term":
        return any(months_in(value) == months_in(label) != set() for label in labels)
    if field == "party":
        return all(set(words(label)) - LEGAL_FORMS <= set(words(value)) for label in labels)
    return any(mentions(value, label) for label in labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", "-m", default="local")
    parser.add_argument("--tune", type=int, metavar="FILES", choices=range(1, 21))
    parser.add_argument("--replies", type=Path, help="keep the model's replies here, and use those that are kept")
    given = parser.parse_args()
    if given.replies:
        save_replies_in(given.replies)

    labelled = [json.loads(line) for line in (given.data / "ndas/fields.jsonl").read_text().splitlines()]
    labelled = labelled[: given.tune] if given.tune else labelled[20:]
    calls, cells = Calls(), []
    for labels in labelled:
        config = load_config(model=given.model, docs=[str(given.data / "ndas/docs" / labels["doc"])])
        for cell in extract(config, QUESTIONS, listener=calls, fresh=True).rows[labels["doc"]]:
            gold = labels[cell.column]
            said = cell.value or cell.draft
            cells.append((cell, gold, bool(said and gold) and is_right(cell.column, said, gold)))
            if given.tune:
                print(cells[-1][2], cell.status, cell.column, gold, repr(cell.value), cell.note, flush=True)
    for field in QUESTIONS:
        own = [(cell, right) for cell, gold, right in cells if gold and cell.column == field]
        show(f"{field}: right and answered, where labelled", [right and bool(cell.value) for cell, right in own])
        show(f"{field}: right whatever its status", [right for _, right in own])
    show("answered, of those right whatever their status", [bool(cell.value) for cell, _, right in cells if right])
    show("a value given where the labels have none", [bool(cell.value) for cell, gold, _ in cells if not gold])
    show("wrong, among the values given", [not right for cell, _, right in cells if cell.value])
    print(
        f"prompt tokens for a call, median {median(calls.tokens):.0f}; {len(calls.tokens)} calls for {len(cells)} cells"
    )


if __name__ == "__main__":
    main()
