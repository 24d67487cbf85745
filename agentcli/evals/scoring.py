"""Scores one run against its question, by code alone."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from pathlib import PurePath
from typing import Any

from agentcli.evals.items import holds_items
from agentcli.evals.questions import EvalQuestion
from agentcli.evidence.figures import Figure, read_figures
from agentcli.text.words import mentions, words
from agentcli.trace.events import Answer, ModelCall
from agentcli.trace.task import Task

_REFERENCE_WORDS = 12  # a gold answer longer than this is a reference for people, not something to match
_SPARE_FIGURES = 2


@dataclass(frozen=True)
class Score:
    id: str
    answer: str
    status: str
    right: bool | None
    """None where code cannot tell: the gold answer is long prose with no numbers."""
    exact: bool
    covered: bool | None
    irrelevant_calls: int
    tools: tuple[str, ...]
    figures: tuple[str, ...]
    steps: int
    input_tokens: int
    uncached_tokens: int
    """The prompt tokens that the server did not have in its cache."""
    output_tokens: int
    seconds: float
    trace: str


def score(question: EvalQuestion, task: Task, trace: str) -> Score:
    answer, steps = task.ending, task.completed_steps
    answer = replace(answer, text=answer.draft or answer.text)  # the passages that lead it are no answer
    needed = {source.doc for source in question.sources} if not question.db else set()
    read = [{PurePath(name).name if "." in name else name for name in step.result.consulted} for step in steps]
    astray = [
        step.observation.guard in ("invalid", "repeat") or bool(names and needed and not names & needed)
        for step, names in zip(steps, read, strict=True)
    ]
    return Score(
        id=question.id,
        answer=answer.text,
        status=answer.status,
        right=is_right(question, answer, task),
        exact=any(_normalised(answer.text) == _normalised(gold) for gold in question.answers),
        covered=needed <= set().union(*read) if needed else None,
        irrelevant_calls=sum(astray),
        tools=tuple(sorted({step.action.tool for step in steps})),
        figures=tuple(sorted({str(figure.number) for figure in read_figures(answer.text)})),
        steps=len(steps),
        input_tokens=answer.usage.input_tokens,
        uncached_tokens=sum(call.input_tokens - call.cached_tokens for call in task.all(ModelCall)),
        output_tokens=answer.usage.output_tokens,
        seconds=answer.usage.seconds,
        trace=trace,
    )


def is_right(question: EvalQuestion, answer: Answer, task: Task) -> bool | None:
    if not question.answers:
        return answer.status == "not_found"
    if question.gold_rows is not None:
        tables = [step.result.table for step in task.completed_steps if step.result.sql and step.result.table]
        return bool(tables) and same_rows(tables[-1].rows, question.gold_rows, "order by" in question.gold_sql.lower())
    if question.items:
        return answer.status == "answered" and holds_items(answer.text, question.question, question.items, same_figure)
    short = [gold for gold in question.answers if len(words(gold)) <= _REFERENCE_WORDS]
    if not question.numbers and not short:
        return None
    if answer.status in ("not_found", "error", "interrupted"):
        return False
    if question.numbers:
        return has_numbers(question, answer)
    golds = [figure for gold in short for figure in read_figures(gold)]
    said = _normalised(answer.text)
    has_gold = any(mentions(said, _normalised(gold)) or mentions(answer.text, gold) for gold in short)
    return has_gold and not _hedges(question, answer, golds)


def has_numbers(question: EvalQuestion, answer: Answer) -> bool:
    spelled = [figure for text in question.answers for figure in read_figures(text)]
    golds = [found[0] for text in question.numbers if (found := read_figures(text, everything=True))]
    # The gold answer's wording gives the scale that the bare number lacks.
    golds = [next((figure for figure in spelled if figure.number == gold.number), gold) for gold in golds]
    given = read_figures(answer.text)
    dates = [figure for figure in read_figures(answer.text, everything=True) if figure not in given]
    complete = all(
        any(same_figure(f, gold) for f in given)
        or (gold.plain and gold.size > 31 and any(same_figure(f, gold) for f in dates))
        for gold in golds
    )
    return complete and not _hedges(question, answer, golds)


def same_figure(given: Figure, gold: Figure) -> bool:
    if given.number == gold.number:
        return not (given.scale and gold.scale and given.scale != gold.scale)
    if len(given.number.as_tuple().digits) < 2 and given.size != gold.size:
        return False

    readings = [gold]
    if given.scale and not gold.scale and not gold.percent:
        readings = [replace(gold, scale=scale) for scale in (0, 3, 6, 9)]
    return any(
        given.rounds(reading.size) or (gold.number % 1 != 0 and reading.rounds(given.size)) for reading in readings
    )


def _hedges(question: EvalQuestion, answer: Answer, golds: Sequence[Figure]) -> bool:
    """Whether the answer offers so many other candidates that a hit could be luck."""
    expected = [*golds, *(figure for text in (question.question, *question.answers) for figure in read_figures(text))]
    kinds = {gold.percent for gold in golds}
    others = {
        f.size for f in read_figures(answer.text) if f.percent in kinds and not any(same_figure(f, e) for e in expected)
    }
    return len(others) > max(_SPARE_FIGURES, len(golds))


def same_rows(rows: Sequence[Sequence[Any]], gold: Sequence[Sequence[Any]], ordered: bool) -> bool:
    """The same rows, with the columns in any order, as in Spider's execution accuracy."""
    if len(rows) != len(gold) or (rows and len(rows[0]) != len(gold[0])):
        return False
    wanted = [tuple(map(_comparable, row)) for row in gold]
    for order in islice(permutations(range(len(gold[0]) if gold else 0)), 720):
        got = [tuple(_comparable(row[column]) for column in order) for row in rows]
        if got == wanted or (not ordered and Counter(got) == Counter(wanted)):
            return True
    return False


def _comparable(value: Any) -> Any:
    return round(value, 4) if isinstance(value, float) else value


def _normalised(text: str) -> str:
    """As in SQuAD and HotpotQA: lower case, without punctuation or articles."""
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())
