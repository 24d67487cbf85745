"""What it takes to get from one version's units to the other's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentcli.documents.changes.prose import Run, pair_equal, pair_reworded, regrouped, run_together
from agentcli.documents.changes.rows import CellChange, changed_cells, pair_rows
from agentcli.documents.changes.units import Unit
from agentcli.evidence.model import ChangeKind

_LONGEST_RUN = 700  # characters


@dataclass(frozen=True)
class Edit:
    kind: ChangeKind
    old: Run = ()
    new: Run = ()
    cells: tuple[CellChange, ...] = ()
    """For a row that is in both versions, what differs."""
    name: str = ""
    """That row's key."""
    weight: float = 0
    """Zero if only the dates of a periodic report have moved on."""

    @property
    def first(self) -> Unit:
        return (self.new or self.old)[0]


def edits_between(old: Sequence[Unit], new: Sequence[Unit], is_series: bool) -> list[Edit]:
    lasting = set() if is_series else {unit.section for unit in old} & {unit.section for unit in new}
    edits: list[Edit] = []
    paired: set[Unit] = set()

    def left(side: Sequence[Unit], rows: bool | None = None) -> list[Unit]:
        return [unit for unit in side if unit not in paired and rows in (None, unit.row is not None)]

    def add(before: Run, after: Run, differs: bool, cells: Sequence[CellChange] = (), name: str = "") -> None:
        paired.update(before, after)
        sections = {before[0].section, after[0].section}
        # From under "Allowed" to under "Forbidden" is a change. Under a renamed or a new heading it is none.
        if len(sections) == 2 and sections <= lasting and not after[0].is_heading:
            edits.append(Edit("moved", before, after, tuple(cells), name))
        elif differs:
            edits.append(Edit("changed" if after[0].row else "reworded", before, after, tuple(cells), name))

    for first, second, name in pair_rows(left(old, rows=True), left(new, rows=True), is_series):
        cells = changed_cells(first, second)
        add((first,), (second,), bool(cells), cells, name)
    for first, second in pair_equal(left(old), left(new)):
        add((first,), (second,), False)
    paired |= regrouped(left(old), left(new))
    for before, after in pair_reworded(left(old, rows=False), left(new, rows=False)):
        add(before, after, run_together(before) != run_together(after))
    edits += [Edit("added", new=run) for run in _runs(left(new))]
    edits += [Edit("removed", old=run) for run in _runs(left(old))]
    return edits


def _runs(units: Sequence[Unit]) -> Iterator[Run]:
    """Neighbouring sentences that came or went together are one change. Each row and list item is its own."""
    run: list[Unit] = []
    for unit in units:
        if run and not _continues(run, unit):
            yield tuple(run)
            run = []
        run.append(unit)
    if run:
        yield tuple(run)


def _continues(run: Sequence[Unit], unit: Unit) -> bool:
    last = run[-1]
    if unit.position != last.position + 1 or "table" in (unit.block.kind, last.block.kind):
        return False
    if last.is_heading:
        return not unit.is_heading and unit.block.form != "item"
    starts_anew = unit.block is not last.block and (unit.is_heading or "item" in (unit.block.form, last.block.form))
    return not starts_anew and sum(len(other.text) for other in (*run, unit)) <= _LONGEST_RUN
