"""Changes in the three forms that they leave in: evidence for a model, lines of an answer, and data for the views."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agentcli.documents.changes import Edit, Unit
from agentcli.documents.changes.rows import CellChange
from agentcli.documents.changes.units import unnumbered
from agentcli.documents.index import DocumentIndex
from agentcli.documents.model import Passage
from agentcli.evidence.model import Change, Evidence
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import shorten, squeeze

_PLACE_TOKENS = 25
_LONGEST_HEADING = 80
_ROWS_IN_A_PIECE = 20
_INNER_QUOTES = str.maketrans('“”"', "‘’'")


def cost_of(edit: Edit) -> int:
    """In tokens, as evidence. Rows share the line that says where they are."""
    place = 0 if edit.first.row else _PLACE_TOKENS
    return sum(estimate_tokens(_text(run)) + place for run in (edit.old, edit.new) if run)


def as_evidence(changes: Sequence[tuple[DocumentIndex, DocumentIndex, Edit]]) -> Iterator[Evidence]:
    """Each change, followed by what stood there before. Rows of one table that changed alike are one piece."""
    pieces: dict[tuple[DocumentIndex, DocumentIndex, str, object], list[Edit]] = {}
    for old, new, edit in changes:
        tables = tuple(id(run[0].block) for run in (edit.old, edit.new) if run)
        pieces.setdefault((old, new, edit.kind, tables if edit.first.row else id(edit)), []).append(edit)
    for (old, new, kind, _), alike in pieces.items():
        for at in range(0, len(alike), _ROWS_IN_A_PIECE):
            edits = alike[at : at + _ROWS_IN_A_PIECE]
            if after := [unit for edit in edits for unit in edit.new]:
                yield replace(new.evidence(_passage(after)), label=kind)
            if before := [unit for edit in edits for unit in edit.old]:
                yield replace(old.evidence(_passage(before)), label="before" if after else kind)


def as_lines(edits: Sequence[Edit], with_headings: bool) -> Iterator[str]:
    """In the order given, but the parts of one new or lost passage stay together."""
    tables = {edit.first.section for edit in edits if edit.first.row}
    for edit in _with_passages_together(edits):
        needs_heading = len(tables) > 1 if edit.first.row else with_headings and not edit.first.is_heading
        yield from _lines(edit, _heading(edit.first) if needs_heading else "")


def as_change(old: DocumentIndex, new: DocumentIndex, edit: Edit) -> Change:
    return Change(edit.kind, _side(old, edit.old), _side(new, edit.new))


def _with_passages_together(edits: Sequence[Edit]) -> list[Edit]:
    ranks: dict[tuple[str, int], list[int]] = {}
    passages = {}
    for rank, edit in sorted(enumerate(edits), key=lambda item: item[1].first.position):
        is_passage = not (edit.old and edit.new) and not edit.first.row
        passages[rank] = ranks.get((edit.kind, edit.first.position - 1), []) if is_passage else []
        passages[rank].append(rank)
        if is_passage:
            ranks[edit.kind, (edit.new or edit.old)[-1].position] = passages[rank]
    return [edits[rank] for rank in sorted(passages, key=lambda rank: min(passages[rank]))]


def _lines(edit: Edit, heading: str) -> Iterator[str]:
    said = _said(edit.new or edit.old)
    if edit.cells:
        said = f"{edit.name}: {'; '.join(map(_cell_in_words, edit.cells))}"
    lead = "Changed" if edit.kind == "reworded" else edit.kind.capitalize()
    if edit.kind == "moved":
        lead = f"Moved from {_heading(edit.old[0]) or 'one section'} to {_heading(edit.new[0]) or 'another'}"
    elif edit.first.block.kind == "table" and not edit.first.row:
        lead += " column headings"
    elif heading:
        lead += f", under {heading}"
    yield f"- {lead}: {said}"
    if edit.old and edit.new and not edit.cells and _said(edit.old) != said:
        yield f"  Was: {_said(edit.old)}"


def _cell_in_words(cell: CellChange) -> str:
    was, now = cell.old or "empty", cell.new or "empty"
    if cell.old_column is None:
        return f"{cell.new_column} (a new column) is {now}".strip()
    if cell.new_column is None:
        return f"{cell.old_column} (a column that is gone) was {was}".strip()
    if cell.old_column != cell.new_column:
        return f"{cell.old_column} was {was}, {cell.new_column} is {now}".strip()
    return f"{cell.new_column} was {was}, now {now}".strip()


def _said(run: Sequence[Unit]) -> str:
    text = " ".join(f"{unit.text.rstrip('.:')}:" if unit.is_heading and run[1:] else unit.text for unit in run)
    if run[0].block.kind == "table":
        text = " | ".join(cell for cell in text.split("\t") if cell)
    return f"“{squeeze(text).translate(_INNER_QUOTES)}”"


def _heading(unit: Unit) -> str:
    """The nearest that is a name, and not a sentence set in bold."""
    return next(
        (unnumbered(text).rstrip(".:") for text in reversed(unit.headings) if len(text) <= _LONGEST_HEADING), ""
    )


def _text(units: Sequence[Unit]) -> str:
    blocks = groupby(units, key=lambda unit: id(unit if unit.row or unit.block.form == "code" else unit.block))
    return "\n".join(" ".join(unit.text for unit in same) for _, same in blocks)


def _section(unit: Unit) -> str:
    return " › ".join(shorten(heading, _LONGEST_HEADING) for heading in unit.headings[-2:])


def _passage(units: Sequence[Unit]) -> Passage:
    first, block = units[0], units[0].block
    if first.row is None:
        return Passage(block.page, _text(units), _section(first), line=block.line)
    cells = tuple(cell for unit in units if unit.row for cell in unit.row.cells)
    text = f"{block.text}\n{_text(units)}".strip("\n")
    return Passage(block.page, text, _section(first), cells, block.caption, is_table=True, line=block.line)


def _side(index: DocumentIndex, run: Sequence[Unit]) -> Evidence | None:
    if not run:
        return None
    block = run[0].block
    return Evidence(
        "passage", index.name, _text(run), block.page, section=_section(run[0]), line=block.line,
        caption=block.text if run[0].row else "", paging=index.metadata.paging,
    )  # fmt: skip
