"""The answers to a list of questions as a sheet: a row for each, with its status and sources."""

from collections.abc import Sequence

from agentcli.render.blocks import text_of
from agentcli.render.memo import answer_of, memo_of
from agentcli.render.spreadsheets import GREY, RED, YELLOW, Sheet, SheetCell
from agentcli.render.wording import problem_lines
from agentcli.trace.task import Task

_HEADINGS = ("question", "answer", "status", "sources", "notes")
_COLOURS = {"answered": "", "not_found": GREY, "error": RED}


def answers_sheet(tasks: Sequence[Task]) -> Sheet:
    """The tasks have been made fit to send."""
    return Sheet("Answers", [_HEADINGS, *map(_row, tasks)])


def _row(task: Task) -> tuple[object, ...]:
    answer, memo = answer_of(task), memo_of([task])
    (part,) = memo.parts

    sources: list[str] = []
    for footnote in memo.footnotes.values():
        sources += [text_of(citation.line) for citation in footnote.citations]
        sources += [f"{working.label}: {working.text}" for working in footnote.workings]
    doubts = [f"Not borne out: {problem}" for problem in problem_lines(answer)]
    notes = filter(None, (part.status, *doubts, *part.remarks))

    colour = _COLOURS.get(answer.status, YELLOW)
    judged = (SheetCell(answer.text, colour=colour), SheetCell(answer.status, colour=colour))
    return task.question.text, *judged, "\n".join(dict.fromkeys(sources)), "\n".join(notes)
