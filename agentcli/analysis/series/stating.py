"""States the figures of a row that was chosen, and names each file in which it was not found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from agentcli.analysis.figures import COLUMNS, Figures, Series, table_rows
from agentcli.analysis.series.periods import Slot
from agentcli.analysis.statements import Point, Statement, movement, state_series
from agentcli.evidence.model import StatedClaim, Table, ToolResult
from agentcli.question.parsed import ParsedQuestion
from agentcli.text.sentences import listed

Wanted = Literal["figures", "change", "highest", "lowest"]
GAP = "{name} was not found in {places}."
INCOMPLETE = "A figure that the answer needs was not found."
NOT_COMPARABLE = "The figures could not be set against each other."
_LISTED_FROM = 3


def state_rows(chosen: dict[str, list[Slot]], wanted: Wanted) -> ToolResult:
    """`chosen` has the slots of each row, by its name. Each must have at least one figure."""
    figures = Figures()
    claims: list[StatedClaim] = []
    doubts = []
    for name, slots in chosen.items():
        series = _series(name, slots)
        statement = _statement(name, series.found, wanted)
        if statement is None:
            statement = _values(name, series.found)
            doubts.append(NOT_COMPARABLE)
        figures.series.append(series)
        figures.statements.append(statement)
        claims.append(statement.claim)

        if gaps := [slot for slot in slots if not slot.found]:
            claims.append(StatedClaim(GAP.format(name=name, places=listed([_place(slot) for slot in gaps]))))
        if gaps and (wanted in ("highest", "lowest") or any(slot.is_named for slot in gaps)):
            doubts.append(INCOMPLETE)

    rows = tuple(row for series in figures.series for row in table_rows(series))
    values = tuple(point.found.figure.value if point else None for series in figures.series for point in series.points)
    return ToolResult(
        evidence=tuple(figures.evidence),
        statement="\n\n".join(claim.text for claim in claims),
        claims=tuple(claims),
        table=Table(COLUMNS, rows, values) if len(rows) > len(chosen) else None,
        consulted=tuple(dict.fromkeys(slot.target.index.name for slots in chosen.values() for slot in slots)),
        doubt=" ".join(dict.fromkeys(doubts)),
    )


def _series(name: str, slots: Sequence[Slot]) -> Series:
    """Where periods do not tell the figures apart, their files do."""
    by_file = len({slot.name for slot in slots}) < len(slots)
    points = tuple(_point(slot, by_file) for slot in slots)
    return Series(name, tuple(slot.target for slot in slots), points)


def _point(slot: Slot, by_file: bool) -> Point | None:
    if slot.found is None:
        return None
    dated = replace(slot.found, cell=replace(slot.found.cell, period=slot.period))
    return Point(dated, slot.target.index.name if by_file else "")


def _statement(name: str, points: Sequence[Point], wanted: Wanted) -> Statement | None:
    if wanted == "figures":
        return _values(name, points)
    if wanted != "change" or len(points) < _LISTED_FROM:
        return state_series(name, points, ParsedQuestion(wanted))

    values, move = _values(name, points), movement(points[0], points[-1])
    if move is None:
        return values
    growth = f" ({move.growth.result.lstrip('-')})" if move.growth else ""
    size = move.difference.result.lstrip("-").replace("%", " percentage points")
    return Statement(
        f"{values.text}\n\nFrom first to last it {move.verb} by {size}{growth}.", points, move.calculations
    )


def _values(name: str, points: Sequence[Point]) -> Statement:
    if len(points) < _LISTED_FROM:
        return Statement(f"{name}: {listed([str(point) for point in points])}.", points)

    # What all the periods have in common is said once.
    periods = [str(point.found.cell.period or "") for point in points]
    length, ended, _ = periods[0].partition(" ended ")
    common = length + ended if ended and all(period.startswith(length + ended) for period in periods) else ""
    lines = [
        f"- {', '.join(filter(None, (period.removeprefix(common), point.owner)))}: {point.found.cell.amount}"
        for period, point in zip(periods, points, strict=True)
    ]
    title = f"{name}, for the {common.strip()}:" if common else f"{name}:"
    return Statement("\n".join([title, *lines]), points)


def _place(slot: Slot) -> str:
    return slot.target.index.name + (f" for {slot.name}" if slot.target.period else "")
