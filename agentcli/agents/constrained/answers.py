"""Turns what a small model read into an answer that stands up, a quotation, or a plain "not found"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from agentcli.agents.constrained.evidence import figures_with_origins
from agentcli.agents.verdicts import evidence_of
from agentcli.agents.worker import NOT_FOUND, Final, Malformed, StepContext
from agentcli.analysis.executor import formula_of, work_out
from agentcli.checking.check import check
from agentcli.checking.choice import judge_for
from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.checking.ledger import Ledger
from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure, cell_figure, read_figures
from agentcli.evidence.model import Evidence, StatedClaim, StatedFigure
from agentcli.evidence.observation import place_of
from agentcli.question.parser import PERCENT_WORDS
from agentcli.text.sentences import listed, sentences, shorten
from agentcli.text.words import mentions, terms, words
from agentcli.trace.task import places

INVENTED = "The calculation uses {numbers}, which no source states."
OTHER_CELLS = "The calculation passes over a cell that the question names."
STRAY_OPERANDS = "The calculation uses numbers other than those that the model found for the question."
YEARS_AS_AMOUNTS = "The calculation seems to take years for amounts."
TOOL_FAILED = "Asking {tools} failed, and a part of the answer may be there."
_YEAR = re.compile(r"(?:19[5-9]|20[0-4])\d")
_MARKS = re.compile(r" ?\[\d+\]")


def holds_up(context: StepContext, text: str, evidence: Sequence[Evidence]) -> bool:
    """Whether a part of an answer passes the check. A model judges only the whole answer, later and in one call."""
    judge = judge_for(context.toolbox.resources.config.agent, context.model)
    return check(text, context.question, evidence, judge if isinstance(judge, EncoderJudge) else None).holds


def worded(context: StepContext, final: Final, brief: bool) -> Final:
    """A bare figure becomes its cell, which says its row, period and unit. A yes or a no gets its grounds."""
    bare = _MARKS.sub("", final.text).strip()
    if words(bare) in (["yes"], ["no"]) and final.thought and not brief:
        grounds = _quotation(context, final.thought)
        final = replace(final, text=f"{bare.rstrip('.').capitalize()}. {grounds}".strip())
    elif not brief and (cells := _cells_given(context, bare)):
        text = f"{listed([piece.text for piece in cells])}."
        figures = tuple(StatedFigure(piece.cells[0].amount, (piece,)) for piece in cells)
        final = replace(final, text=text, by="code", claims=(StatedClaim(text, figures=figures),))

    return _with_failed_parts(context, final)


def _with_failed_parts(context: StepContext, final: Final) -> Final:
    """A part of the request is open if every tool that it went to failed, and in doubt if only some did."""
    first = [step for step in context.steps if step.action.step == 1]
    failed = [step for step in first if step.result.status == "error"]
    served = {step.input for step in first if step.result.status == "ok"}
    if unanswered := [step.input for step in failed if step.input not in served]:
        return replace(final, text=f"{final.text}\n{NOT_FOUND} {listed(unanswered)}", gives_up=True)
    if failed:
        doubt = TOOL_FAILED.format(tools=listed([step.action.tool for step in failed]))
        return replace(final, doubt=f"{final.doubt} {doubt}".strip())
    return final


def calculated(context: StepContext, expression: str, reply: str, thought: str) -> Final | Malformed:
    known = list(figures_with_origins(context))
    formula, operands = formula_of(expression, [figure for figure, _ in known])
    is_fraction = "/" in formula and "100" not in formula and not re.search(r"/ \d+$", formula)
    if is_fraction and ("%" in context.question or PERCENT_WORDS.intersection(words(context.question))):
        formula = f"({formula}) * 100"
    try:
        worked = work_out(formula, operands)
    except ToolError as error:
        return Malformed(reply, f"That cannot be worked out: {error}")

    origins = {figure.number: origin for figure, origin in reversed(known)}
    claim = StatedClaim(str(worked), figures=(worked.as_figure(origins),))
    doubt = _doubt_about(operands, context, thought)
    if untraced := Ledger(evidence_of(context.task)).operands(expression).untraced:  # a server that ignores schemas
        doubt = INVENTED.format(numbers=listed([figure.text for figure in untraced]))
    return Final(claim.text, thought, "code", doubt=doubt, claims=(claim,))


def _doubt_about(operands: list[Figure], context: StepContext, thought: str) -> str:
    """Why these may not be the numbers that were asked about, or nothing."""
    used = {figure.number for figure in operands}
    years = [figure for figure in operands if _YEAR.fullmatch(figure.text)]
    if years and not len(years) == len(operands) == 2:  # a number of years between two is all that they can give
        return YEARS_AS_AMOUNTS
    cells = (cell_figure(item.cells[0]) for item in context.task.evidence if item.kind == "cell")
    certain = {figure.number for figure in cells if figure}
    others = used - certain - {figure.number for figure in read_figures(context.question)}
    if certain - used and (others or not used & certain):
        return OTHER_CELLS
    copied = {figure.number for figure in read_figures(f"{thought} {context.question}", everything=True)}
    if thought and not (used and used <= copied):
        return STRAY_OPERANDS
    return ""


def unmentioned(context: StepContext) -> list[str]:
    """The question's names that a search found nowhere in its documents, and that no other step found either."""
    held = " ".join(f"{item.text} {item.inputs}" for item in context.task.evidence)
    missed = dict.fromkeys(name for step in context.steps for name in step.result.unmentioned)
    return [name for name in missed if mentions(context.question, name) and not mentions(held, name)]


def about_something_else(context: StepContext, final: Final) -> Final:
    """A small model answers about whoever the evidence is about. That is at most a part of the answer."""
    names = unmentioned(context)
    if not names:
        return final
    text = f"{NOT_FOUND} there is no mention of {listed(names)} in {places(context.steps)}."
    if final.gives_up or final.doubt or any(mentions(final.text, name) for name in names):
        return Final.of_code(text, gives_up=True)
    return Final(f"{text} The nearest thing there: {final.text}", by="code", claims=final.claims)


def nothing_found(context: StepContext) -> Final:
    steps = context.steps
    reasons = [note for step in steps if step.result.status == "empty" for note in step.result.notes]
    reasons += [step.result.text.partition("\n")[0] for step in steps if step.result.status == "error"][-1:]
    failed = all(step.result.status == "error" for step in steps)
    cause = "the sources could not be read" if steps and failed else "nothing that was read gives the answer"
    text = f"{NOT_FOUND} {cause}. Looked in {places(steps)}."
    return Final.of_code(" ".join([text, *reasons[:2]]), gives_up=True)


def _cells_given(context: StepContext, answer: str) -> list[Evidence]:
    """For an answer that is only figures, each from one cell: those cells, which say their row, period and unit."""
    figures = read_figures(answer)
    rest = answer
    for figure in figures:
        rest = rest.replace(figure.text, "")
    if terms(rest):
        return []

    origins: dict[Decimal, list[Evidence]] = defaultdict(list)
    for figure, origin in figures_with_origins(context):
        if origin.kind == "cell":
            origins[figure.number].append(origin)

    asked = set(terms(context.question))

    def named(origin: Evidence) -> int:
        return sum(len(asked.intersection(terms(f"{cell.label} {cell.column}"))) for cell in origin.cells)

    given: list[Evidence] = []
    for figure in figures:
        unused = (origin for origin in origins[figure.number] if origin.text not in [own.text for own in given])
        best = max(unused, key=named, default=None)
        if best is None or not named(best):
            return []
        given.append(best)
    return given


def _quotation(context: StepContext, draft: str) -> str:
    """The sentence of the evidence that is most like the draft, with its place; or nothing."""
    said, asked = set(terms(draft)), set(terms(context.question))
    lines = [
        (item, line)
        for item in context.task.evidence
        if item.kind in ("passage", "cell", "article")
        for line in sentences(item.text)
    ]
    if not lines:
        return ""
    item, line = max(lines, key=lambda pair: 2 * len(said & (own := set(terms(pair[1])))) + len(asked & own))
    return f'{place_of(item)} says: "{shorten(line, 500)}" [{item.id}]'
