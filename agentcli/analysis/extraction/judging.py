"""Has the judge of answers rule on a file's values, each against its quotations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.checking.check import Checked, check
from agentcli.checking.judges import NO_VERDICT, Judge
from agentcli.checking.model_judge import ModelJudge
from agentcli.errors import ModelError
from agentcli.evidence.fields import Field
from agentcli.evidence.findings import as_text
from agentcli.evidence.model import Evidence, Finding, Value
from agentcli.models.chat import estimate_tokens

NOT_IN_QUOTE = "The quote does not bear out the value"
MAY_LACK_MEMBERS = "The list may lack a member, as not all of the file was checked for more"
QUESTION = (
    "For the file {doc}, what is the right answer to the question in each row? An answer may be converted to the form "
    "that its row names, or be a plain judgement of its sources. It must be what its own question asks for."
)
WHOLE_TEXT = "The whole file, which shows whether a complete list lacks a member:\n\n{text}"
FORMS = {
    "text": "in words",
    "number": "a number",
    "date": "a date, as year-month-day",
    "boolean": "yes or no",
    "choices": "one of: {choices}",
    "list": "the complete list, with no member missing",
}


@dataclass(frozen=True)
class Reading:
    """A value that is yet to be judged."""

    finding: Finding
    """With its quotations."""
    field: Field
    value: Value
    sources: tuple[Evidence, ...]
    """The whole sentences that its quotations are from, and its pictures."""
    copied: str = ""
    """The file's own words, where code has converted them to the value."""

    def accepted(self) -> Finding:
        return replace(self.finding, status="answered", value=self.value)

    def doubted(self, note: str) -> Finding:
        return replace(self.finding, status="unverified", draft=self.value, note=note)

    def refused(self, reason: str) -> Finding:
        return self.doubted(f"{NOT_IN_QUOTE} {as_text(self.value)!r}: {reason}".rstrip(": ."))


def form_of(field: Field) -> str:
    return FORMS[field.type].format(choices=", ".join(field.choices))


def judged(readings: Sequence[Reading], judge: Judge | None, whole_text: str = "") -> list[Finding]:
    """In any order. A model rules on all of them in one call, and looks in `whole_text` for what a list lacks."""
    if not isinstance(judge, ModelJudge):
        return [_as_bare_answer(reading, judge) for reading in readings]

    lists = [reading for reading in readings if reading.field.type == "list"]
    if not lists:
        return _as_table(readings, judge, [])
    if whole_text and estimate_tokens(whole_text) <= judge.model.prompt_budget * 3 // 4:
        return _as_table(readings, judge, [WHOLE_TEXT.format(text=whole_text)])
    others = [reading for reading in readings if reading not in lists]
    return [*_as_table(others, judge, []), *(reading.doubted(MAY_LACK_MEMBERS) for reading in lists)]


def _as_bare_answer(reading: Reading, judge: Judge | None) -> Finding:
    if judge is None and reading.field.type != "text":  # code alone would doubt every conversion
        return reading.accepted()

    sources = [replace(source, id=number) for number, source in enumerate(reading.sources, 1)]
    said = (reading.copied or as_text(reading.value)).rstrip(".")
    checked = _checked(f"{said} {_marks(range(1, len(sources) + 1))}", reading.field.question, sources, judge)
    if checked.holds:
        return reading.accepted()
    return reading.refused(checked.problems[0].note if checked.problems else checked.objection)


def _as_table(readings: Sequence[Reading], judge: Judge, notes: Sequence[str]) -> list[Finding]:
    """The values are checked as the rows of an answer's table are."""
    if not readings:
        return []
    distinct = dict.fromkeys(source for reading in readings for source in reading.sources)
    numbers = {source: number for number, source in enumerate(distinct, 1)}
    rows = [_row(reading, [numbers[source] for source in reading.sources]) for reading in readings]
    answer = "\n".join(["| question | form | answer |", "|---|---|---|", *rows])
    sources = [replace(source, id=number) for source, number in numbers.items()]
    checked = _checked(answer, QUESTION.format(doc=readings[0].finding.doc), sources, judge, notes)

    refused, passed = [], []
    for reading, claim in zip(readings, checked.claims, strict=True):
        if claim.verdict == "supported":
            passed.append(reading)
        else:
            refused.append(reading.refused(claim.problems[0].note if claim.problems else checked.objection))
    if checked.coverage == "wholly":
        return [*refused, *(reading.accepted() for reading in passed)]

    # The judge finds something left open, and does not say in which row.
    if refused:
        return [*refused, *_as_table(passed, judge, notes)]
    if len(passed) == 1:
        return [passed[0].refused(checked.objection)]
    return [finding for reading in passed for finding in _alone(reading, judge, notes)]


def _alone(reading: Reading, judge: Judge, notes: Sequence[str]) -> list[Finding]:
    return _as_table([reading], judge, notes if reading.field.type == "list" else [])


def _row(reading: Reading, cites: Sequence[int]) -> str:
    cells = (reading.field.question, form_of(reading.field), as_text(reading.value))
    plain = (as_text(cell).translate(str.maketrans("|`[]", "/'()")) for cell in cells)
    return f"| {' | '.join(plain)} {_marks(cites)} |"


def _marks(numbers: Sequence[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)


def _checked(
    answer: str, question: str, sources: Sequence[Evidence], judge: Judge | None, notes: Sequence[str] = ()
) -> Checked:
    checked = check(answer, question, sources, judge, notes)
    if checked.failure:
        raise ModelError(f"{NO_VERDICT} {checked.failure}")
    return checked
