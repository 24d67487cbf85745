"""The forms that a small model's reply may take when it reads evidence, as a JSON schema."""

from collections.abc import Sequence

from agentcli.agents.constrained.evidence import known_figures
from agentcli.agents.constrained.jobs import job_of
from agentcli.agents.worker import StepContext
from agentcli.evidence.figures import Figure
from agentcli.models.schemas import TEXT, Schema, choice, matching, record
from agentcli.tools.base import Tool

_PLAIN_TEXT = matching(r'[^"\\]+')  # allowed escapes, a small model writes terminal colour codes
# Left free to write marks, a small model goes on numbering them until it is cut off.
_FOUND = matching(r'[^"\\\x5b]{1,240}')
_CITED = matching(r'[^"\\\x5b]+([\x5b][0-9]{1,2}[\x5d]){0,4}')
_KEEP = matching(r"(highest|lowest|[<>]=? -?[0-9][0-9,]{0,14}([.][0-9]{1,4})?)")
_CONSTANTS = (*range(1, 13), 100)
_MOST_OPERANDS = 200


def reading_schema(context: StepContext, tools: Sequence[Tool], may_calculate: bool = True) -> Schema:
    """A small model decides better once it has copied out what matters, so that comes first."""
    if any(piece.picture for piece in context.task.evidence):  # there is nothing to copy out of a picture
        return record(answer={"anyOf": [plain_text(context), {"type": "null"}]})

    figures = known_figures(context)
    forms = [{"answer": _CITED if context.steps else plain_text(context)}]
    if may_calculate:
        forms.append({"calculate": _expression(figures)})
    if tools:
        forms.append({"tool": choice(tool.name for tool in tools), "input": plain_text(context)})
    if context.steps:
        forms = [{"found": _FOUND, **form} for form in (*forms, {"not_found": {"const": True}})]
    if job_of(context).kind == "which" and any(item.cells for item in context.task.evidence) and figures:
        forms = [{"candidates": _candidates(figures), "keep": _KEEP}]
    if context.model.profile.grammars:
        return {"anyOf": [record(**form) for form in forms]}
    # A strict schema is one object with every field, so those that do not apply are left empty.
    return record(**{name: {"type": "boolean"} if name == "not_found" else TEXT for form in forms for name in form})


def plain_text(context: StepContext) -> Schema:
    return _PLAIN_TEXT if context.model.profile.grammars else TEXT


def _expression(figures: Sequence[Figure]) -> Schema:
    """Arithmetic on the numbers at hand and a few constants. No other number can be written."""
    # llama.cpp would repeat the space before an escaped bracket with it.
    term = f"[(]{{0,2}}{_any_of([*_spellings(figures), *map(str, _CONSTANTS)])}[)]{{0,2}}"
    return matching(rf"{term}( [-+*/] {term}){{1,12}}")


def _candidates(figures: Sequence[Figure]) -> Schema:
    named = rf'[^"\\\x5b:;]{{1,70}}: [$]?{_any_of(_spellings(figures))}%?'
    return matching(f"{named}(; {named}){{0,14}}")


def _spellings(figures: Sequence[Figure]) -> list[str]:
    distinct = list({(figure.number, figure.negative): figure for figure in figures}.values())
    return [
        f"{sign}{figure.number:{grouping}f}"
        for figure in distinct[:_MOST_OPERANDS]
        for grouping in (",", "")
        for sign in (("", "-") if figure.negative else ("",))
    ]


def _any_of(numbers: Sequence[str]) -> str:
    return f"({'|'.join(text.replace('.', '[.]') for text in dict.fromkeys(numbers))})"
