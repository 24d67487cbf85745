"""Finds the rows of a document's table that an answer should perhaps have listed too."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.evidence.model import Evidence
from agentcli.text.words import terms


@dataclass(frozen=True)
class Row:
    label: str
    rest: str

    @property
    def name(self) -> str:
        """A long label is often given by its first word alone."""
        return next(iter(terms(self.label)), "")

    def __str__(self) -> str:
        return f"{self.label} | {self.rest}".replace("\t", " | ")


def rows_left_out(evidence: Sequence[Evidence], question: str, answer: str) -> list[Row]:
    """Where the answer names rows: the others whose cells have the same words of the question."""
    asked = set(terms(question))
    said = set(terms(answer)) - asked
    left_out = []
    for rows in _tables(evidence):
        given = [row for row in rows if row.name in said]
        # Where several rows have one name, any of them may be the one that was meant.
        words_by_name: dict[str, set[str]] = {}
        for row in given:
            words_by_name.setdefault(row.name, set()).update(terms(row.rest))
        shared = asked.intersection(*words_by_name.values())
        matching = [row for row in rows if shared.issubset(terms(row.rest))]
        if given and len(matching) < len(rows):  # words that every row has select none
            left_out += [row for row in matching if row not in given]
    return left_out


def _tables(evidence: Sequence[Evidence]) -> list[list[Row]]:
    """The parts of a long table are known by the headings that each repeats."""
    tables: dict[tuple[str, str], list[Row]] = {}
    for item in evidence:
        lines = [line for line in item.text.split("\n") if "\t" in line]
        if item.kind == "passage" and lines:
            tables.setdefault((item.doc, lines[0]), []).extend(Row(*line.split("\t", 1)) for line in lines[1:])
    return list(tables.values())
