"""Picks among the candidates that a small model listed. It finds values well, and compares them badly."""

import operator
import re
from dataclasses import dataclass

from agentcli.agents.constrained.answers import nothing_found
from agentcli.agents.constrained.evidence import of_cell
from agentcli.agents.worker import Final, Malformed, StepContext
from agentcli.analysis.executor import extreme
from agentcli.evidence.figures import Figure, cell_figure, read_figures
from agentcli.evidence.model import Cell, StatedClaim, StatedFigure
from agentcli.question.query import Query
from agentcli.text.sentences import listed
from agentcli.text.words import terms

UNREADABLE = 'List each candidate as "name: number", and keep "highest", "lowest", or a test such as "> 5".'
NO_CLEAR_PICK = "The values tie, or are all negative, so it is not clear which is meant."
NOT_IN_A_TABLE = "The compared values could not all be matched with their names in a table."
OTHER_LIMIT = "The values were compared with an amount that the question does not give."
_TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TEST = re.compile(r"([<>]=?) ?(.+)")


@dataclass(frozen=True)
class Candidate:
    name: str
    figure: Figure
    cell: Cell | None = None


def compared(context: StepContext, listing: str, keep: str, reply: str) -> Final | Malformed:
    cells = [cell for item in context.task.evidence for cell in item.cells if cell_figure(cell)]
    candidates = [found for entry in listing.split(";") if (found := _candidate(entry, cells, context.question))]
    test = _TEST.fullmatch(keep)
    limits = read_figures(test[2], everything=True) if test else []
    if not candidates or not (limits or keep in ("highest", "lowest")):
        return Malformed(reply, UNREADABLE)
    if not Query(context.question).periods:
        candidates = _with_other_periods(candidates, cells)
    doubt = "" if all(candidate.cell for candidate in candidates) else NOT_IN_A_TABLE
    if test:
        limit = next((f for f in read_figures(context.question, everything=True) if f.number == limits[0].number), None)
        kept = [c for c in candidates if _passes(c.figure, test[1], limit or limits[0])]
        doubt = doubt if limit else OTHER_LIMIT
    elif (place := extreme([c.figure for c in candidates], highest=keep == "highest")) is not None:
        kept = [candidates[place]]
        doubt = doubt if len(candidates) > 1 else NO_CLEAR_PICK
    else:
        kept, doubt = candidates, NO_CLEAR_PICK
    if not kept:
        return nothing_found(context)
    thought = f"{'; '.join(f'{c.name}: {c.figure.text}' for c in candidates)}. Keep {keep}."
    return _stated(context, kept, thought, doubt)


def _stated(context: StepContext, kept: list[Candidate], thought: str, doubt: str) -> Final:
    """A name that the model gave to a number outside any table is left to the check."""
    text = f"{listed([f'{c.name} ({c.figure.text})' for c in kept])}."
    origins = {cell: of_cell(item, cell) for item in context.task.evidence for cell in item.cells}
    figures = tuple(StatedFigure(c.figure.text, (origins[c.cell],)) for c in kept if c.cell)
    claims = (StatedClaim(text, figures=figures),) if len(figures) == len(kept) else ()
    return Final(text, thought, "code", doubt=doubt, claims=claims)


def _candidate(entry: str, cells: list[Cell], question: str) -> Candidate | None:
    """With the cell that has its value and its name, which knows the sign and the unit."""
    name, _, value = entry.strip().rpartition(":")
    figures = read_figures(value, everything=True)
    if not name or not figures:
        return None
    named, asked = set(terms(name)), set(terms(question))
    own = [
        (cell, figure)
        for cell in cells
        if (figure := cell_figure(cell)) and figure.number == figures[0].number and named & _terms_of(cell)
    ]
    if not own:
        return Candidate(name, figures[0])
    cell, figure = max(own, key=lambda pair: len((named | asked) & _terms_of(pair[0])))
    return Candidate(name, figure, cell)


def _with_other_periods(candidates: list[Candidate], cells: list[Cell]) -> list[Candidate]:
    """Periods of one row stand for the whole row, of which a small model lists only some."""
    given = {candidate.cell: candidate for candidate in candidates}
    labels = {cell.label if cell and cell.period else None for cell in given}
    if len(labels) > 1 or any(not set(terms(c.name)) <= set(terms(c.cell.column)) for c in candidates if c.cell):
        return candidates
    row = list(dict.fromkeys(cell for cell in cells if cell.label in labels))
    if not row or len({cell.period for cell in row} - {None}) < len(row):
        return candidates
    return [given.get(cell) or Candidate(cell.column, figure, cell) for cell in row if (figure := cell_figure(cell))]


def _passes(figure: Figure, test: str, limit: Figure) -> bool:
    """A limit with no scale is in the table's."""
    amount = limit.value if limit.scale and figure.scale else limit.value / 10**limit.scale * 10**figure.scale
    return bool(_TESTS[test](figure.value, amount))


def _terms_of(cell: Cell) -> set[str]:
    return set(terms(f"{cell.label} {cell.column}"))
