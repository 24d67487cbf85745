"""What a small model is shown of the steps so far."""

from collections.abc import Iterator
from dataclasses import replace

from agentcli.agents.transcript import escape_step_labels
from agentcli.agents.worker import StepContext
from agentcli.checking.lines import short_sentences
from agentcli.evidence.figures import Figure, cell_figure, read_figures
from agentcli.evidence.model import Cell, Evidence
from agentcli.text.sentences import shorten
from agentcli.trace.task import Step

FIGURES_UNSEEN = "(The figures beside this text were not read.)"
_OTHER_RESULT = 1500


def evidence_text(context: StepContext) -> str:
    """Each piece under its number, with only as much of its place as tells it from the others."""
    several = len({item.doc for item in context.task.evidence if item.kind != "calculation"}) > 1
    shown: set[str] = set()
    pieces = []
    for step in context.steps:
        if step.result.mark:
            pieces.append(_whole(step))
            continue
        for item in step.result.evidence:
            if item.text not in shown and not item.picture:
                shown.add(item.text)
                pieces.append(_piece(item, several))
    if any(step.result.unseen_figures for step in context.steps):
        pieces.append(FIGURES_UNSEEN)
    return escape_step_labels("\n\n".join(pieces))


def known_figures(context: StepContext) -> list[Figure]:
    return [figure for figure, _ in figures_with_origins(context)]


def figures_with_origins(context: StepContext) -> Iterator[tuple[Figure, Evidence]]:
    """The numbers of the evidence and the question, each with its cell or line. Cells, which know units, come first."""
    evidence = context.task.evidence
    for item in evidence:
        for cell in item.cells:
            if figure := cell_figure(cell):
                yield figure, of_cell(item, cell)

    for item in (*evidence, Evidence("user", "you", context.question)):
        text = item.text.rpartition(" = ")[2] if item.kind == "calculation" else item.text
        for _, line in short_sentences(text):
            origin = replace(item, text=line, cells=(), kind="passage" if item.kind == "cell" else item.kind)
            yield from ((figure, origin) for figure in read_figures(line, everything=True, decimal=item.decimal))


def of_cell(item: Evidence, cell: Cell) -> Evidence:
    return item if item.kind == "rows" else replace(item, kind="cell", text=str(cell), cells=(cell,))


def _whole(step: Step) -> str:
    result = step.result
    text = result.statement if result.sql else result.text
    return f"[{result.mark}] {step.action.tool} ({shorten(step.input, 200)})\n{shorten(text, _OTHER_RESULT)}"


def _piece(item: Evidence, several: bool) -> str:
    heading = item.section.rpartition(" › ")[2]
    place = [item.doc if several else "", str(item.covers or "") if several else "", item.label]
    place.append("" if heading in item.text else heading)
    text = item.text.replace("\t", " | ")
    return f"[{item.id}] {', '.join(filter(None, place))}".rstrip() + f"\n{text}"
