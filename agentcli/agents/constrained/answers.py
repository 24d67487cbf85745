"""Turns what a small model read into an answer that stands up, a quotation, or a plain "not found"."""

import re
from dataclasses import replace

from agentcli.agents.constrained.evidence import known_figures
from agentcli.agents.final import NOT_FOUND, Final
from agentcli.agents.verdicts import judge
from agentcli.agents.worker import Malformed, StepContext
from agentcli.analysis.executor import formula_of, work_out
from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure, cell_figure, read_figures
from agentcli.evidence.model import Cell
from agentcli.evidence.observation import place_of
from agentcli.text.sentences import listed, sentences, shorten
from agentcli.text.words import mentions, terms, words
from agentcli.trace.events import Answer
from agentcli.trace.task import places

UNCONFIRMED = "The model's own answer did not match its source, so the source is quoted instead."
OTHER_CELLS = "The calculation passes over a cell that the question names."
STRAY_OPERANDS = "The calculation uses numbers other than those that the model found for the question."
YEARS_AS_AMOUNTS = "The calculation seems to take years for amounts."
_YEAR = re.compile(r"(?:19[5-9]|20[0-4])\d")
_MARKS = re.compile(r" ?\[\d+\]")
_WITHOUT_CURRENCY = str.maketrans("", "", "$€£¥₹")
_PERCENT = {"percent", "percentage"}


def passes(context: StepContext, text: str) -> bool:
    verdict = judge(Final(text), context.task, (), "mark")
    return isinstance(verdict, Answer) and verdict.status != "unverified"


def confirmed(context: StepContext, final: Final, brief: bool) -> Final:
    """The answer if it passes the check, as it cites or by its words; otherwise the sentence that it came from."""
    if context.toolbox.resources.config.agent.verify == "off":
        return final
    bare = _MARKS.sub("", final.text).strip()
    candidates = [final, replace(final, text=bare)]
    is_yes_or_no = words(bare) in (["yes"], ["no"])
    if is_yes_or_no and final.thought and not brief and (grounds := _quotation(context, final.thought)):
        candidates.insert(0, replace(final, text=f"{bare.rstrip('.').capitalize()}. {grounds}"))
    # A cell is true whatever was asked, so the figure must first pass as the answer to this question.
    cells = [] if brief else _cells_given(context, bare)
    if cells and passes(context, bare.translate(_WITHOUT_CURRENCY)):
        candidates.insert(0, replace(final, text=f"{listed([str(cell) for cell in cells])}.", by="code"))
    passing = next((item for item in candidates if passes(context, item.text)), None)
    if passing is None:
        quotation = _quotation(context, bare)
        return Final(quotation, by="code", doubt=UNCONFIRMED) if quotation else final
    unanswered = [step.input for step in context.steps if step.action.step == 1 and step.result.status == "error"]
    if unanswered:
        return replace(passing, text=f"{passing.text}\n{NOT_FOUND} {listed(unanswered)}", gives_up=True)
    return passing


def calculated(context: StepContext, expression: str, reply: str, thought: str) -> Final | Malformed:
    formula, operands = formula_of(expression, known_figures(context))
    is_fraction = "/" in formula and "100" not in formula and not re.search(r"/ \d+$", formula)
    if is_fraction and ("%" in context.question or _PERCENT.intersection(words(context.question))):
        formula = f"({formula}) * 100"
    try:
        worked = work_out(formula, operands)
    except ToolError as error:
        return Malformed(reply, f"That cannot be worked out: {error}")
    return Final(str(worked), thought, "code", doubt=_doubt_about(operands, context, thought))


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
        return Final(text, by="code", gives_up=True)
    return Final(f"{text} The nearest thing there: {final.text}", by="code")


def nothing_found(context: StepContext) -> Final:
    steps = context.steps
    reasons = [note for step in steps if step.result.status == "empty" for note in step.result.notes]
    reasons += [step.result.text.partition("\n")[0] for step in steps if step.result.status == "error"][-1:]
    failed = all(step.result.status == "error" for step in steps)
    cause = "the sources could not be read" if steps and failed else "nothing that was read gives the answer"
    text = f"{NOT_FOUND} {cause}. Looked in {places(steps)}."
    return Final(" ".join([text, *reasons[:2]]), by="code", gives_up=True)


def _cells_given(context: StepContext, answer: str) -> list[Cell]:
    """For an answer that is only figures, each from one cell: those cells, which say their row, period and unit."""
    figures = read_figures(answer)
    rest = answer
    for figure in figures:
        rest = rest.replace(figure.text, "")
    if set(terms(rest)) - set(terms("respectively")):
        return []
    cells = [cell for item in context.task.evidence if item.kind in ("cell", "passage") for cell in item.cells]
    asked, given = set(terms(context.question)), []
    for figure in figures:
        same = [c for c in cells if (own := cell_figure(c)) and own.number == figure.number and c not in given]
        same.sort(key=lambda cell: -len(asked.intersection(terms(f"{cell.label} {cell.column}"))))
        if not same or not asked.intersection(terms(f"{same[0].label} {same[0].column}")):
            return []
        given.append(same[0])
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
