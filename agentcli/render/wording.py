"""How events are put into words, for the terminal and the memo alike."""

from collections.abc import Sequence

from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import count_of
from agentcli.trace.events import Action, Answer, Note, PlanItem, Question, Retry
from agentcli.trace.task import input_text

_NOTE_LABELS = {"restated": "Read as", "guidance": "Guidance", "context": "Context"}
_STATUS = {
    "unverified": "Unverified: the sources do not bear all of it out.",
    "not_found": "Not found in the sources.",
    "limit": "This is the best answer so far.",
    "paused": "Paused.",
    "interrupted": "Interrupted.",
    "error": "Error:",
}


def heading(question: Question) -> str:
    return f"{question.model} {question.where} · {question.agent} · {question.constraints}"


def note_parts(note: Note) -> tuple[str, str]:
    if note.is_warning:
        return "Warning", note.text
    if note.kind == "summary":
        return "Memory", f"The first {note.turns} turns were summarised to fit the model's context."
    return _NOTE_LABELS.get(note.kind, "Note"), f"Added {note.text}" if note.kind == "added" else note.text


def action_line(action: Action | PlanItem) -> str:
    return f"{action.tool} ← {input_text(action.input)}"


def decided(action: Action) -> str:
    """Who made the decision, unless it was the model alone."""
    if action.by == "user":
        return "changed by you"
    if action.by == "code":
        return f"chosen by code: {action.reason}" if action.reason else "chosen by code"
    return action.reason


def retry_line(retry: Retry) -> str:
    if retry.kind == "malformed":
        return f"The model's reply was sent back. {retry.problem}"
    problems = "; ".join(line[2:] for line in retry.problem.splitlines() if line.startswith("- "))
    return f"A draft was sent back for repair. {problems}"


def status_line(answer: Answer) -> str:
    lead = "" if answer.status == "not_found" and answer.by == "code" else _STATUS.get(answer.status, "")
    return f"{lead} {answer.note}".strip()


def problem_lines(answer: Answer) -> list[str]:
    """Older traces have figures but no claims."""
    if answer.claims:
        return [str(problem) for claim in answer.claims for problem in claim.problems]
    return [f"{figure.text}: {figure.note}" for figure in answer.figures if figure.status == "unsupported"]


def places_line(sources: Sequence[Source]) -> str:
    """`report.pdf, pages 3, 5; notes.md, line 40`."""
    by_document: dict[str, list[Source]] = {}
    for source in sources:
        by_document.setdefault(source.doc, []).append(source)
    return "; ".join(map(_places, by_document.values()))


def _places(sources: list[Source]) -> str:
    first = sources[0]
    unit = "line" if first.paging == "none" else first.paging
    numbers = sorted({number for source in sources if (number := source.line if unit == "line" else source.page)})
    if len(numbers) < 2:
        return place_of(first)
    return f"{first.doc}, {unit}s {', '.join(map(str, numbers))}"


def usage_line(answer: Answer) -> str:
    usage = answer.usage
    parts = [answer.status.replace("_", " "), count_of(usage.model_calls, "model call")]
    if usage.model_calls:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if answer.by == "code" and answer.text:
        parts.append("stated by code")
    if usage.cost is not None:
        unpriced = f" plus {usage.unpriced_tokens:,} tokens of another model" if usage.unpriced_tokens else ""
        parts.append(f"${usage.cost:.4f}{unpriced}")
    return " · ".join([*parts, f"{usage.seconds:.1f} s"])
