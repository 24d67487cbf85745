"""What each claim of an answer rests on, and the answer's blocks with a mark on each claim."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from agentcli.checking.check import decimal_mark
from agentcli.evidence.model import ToolResult
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, Problem, Source
from agentcli.render.answer.blocks import Block, Mark, Span
from agentcli.render.answer.prose import read_prose
from agentcli.render.answer.tables import with_charts
from agentcli.text.sentences import squeeze
from agentcli.trace.events import Answer

_ROW_END = re.compile(r"(?<!\\)[|\s]*$")
_ENDLESS = re.compile(r"(?<== )(-?\d+\.0*\d{4})\d{5,}(?![\de])")
_OPERATORS = str.maketrans("−–×÷≈", "--*/=", " ,$€£¥₹")


@dataclass(frozen=True)
class Working:
    label: str
    text: str


@dataclass(frozen=True)
class CitedClaim:
    end: int
    """Where its mark goes in the answer's text."""
    sources: tuple[Source, ...] = ()
    workings: tuple[Working, ...] = ()
    """Those that neither the answer nor an earlier claim gives."""
    doubt: str = ""
    is_row: bool = False


def answer_blocks(
    answer: Answer, results: Sequence[ToolResult], mark: Callable[[CitedClaim], Mark]
) -> tuple[Block, ...]:
    marks = [(claim.end, mark(claim)) for claim in cited_claims(answer)]
    is_stated = answer.by == "code" and bool(answer.sources)
    decimal = decimal_mark(answer.text, [piece for result in results for piece in result.evidence])
    blocks = read_prose(answer.text, marks, is_literal=is_stated or bool(answer.draft), decimal=decimal)
    tables = [result.table for result in results if result.table]
    return with_charts(blocks, tables, is_stated)


def cited_claims(answer: Answer) -> list[CitedClaim]:
    """In the order of the text. Sources that belong to no claim, as with the check off, go at its end."""
    claims = answer.claims or tuple(_claims_of_figures(answer))
    starts = [claim.start for claim in claims]
    figures: dict[int, list[CheckedFigure]] = {}
    for figure in answer.figures:
        figures.setdefault(max(bisect_right(starts, figure.start) - 1, 0), []).append(figure)

    sums = {sum_key(figure.note) for figure in answer.figures if figure.status == "computed"}

    def sources(numbers: Iterable[int]) -> tuple[Source, ...]:
        """An old trace has a sum among its sources too."""
        listed = (answer.sources[number] for number in numbers if 0 <= number < len(answer.sources))
        return tuple(source for source in listed if sum_key(source.quote) not in sums)

    cited, at, given, written = [], 0, set[str](), _bare(answer.text)
    for number, claim in enumerate(claims):
        start = answer.text.find(claim.text, max(at, claim.start - 20))
        start = start if start >= 0 else answer.text.find(claim.text, at)
        if start >= 0:
            at = start + len(_ROW_END.sub("", claim.text))

        workings = []
        for working in filter(None, map(_working, figures.get(number, ()))):
            key = sum_key(working.text)
            if key not in given and not (f"{key}=" in written and "assuming" not in working.text):
                workings.append(working)
            given.add(key)

        reasons = [own.note if own.text == claim.text else str(own) for own in claim.problems]
        end = at if start >= 0 else len(answer.text.rstrip())
        is_row = claim.text.startswith("|")
        cited.append(CitedClaim(end, sources(claim.sources), tuple(workings), squeeze("; ".join(reasons)), is_row))

    used = {number for claim in claims for number in claim.sources}
    if rest := sources(number for number in range(len(answer.sources)) if number not in used):
        cited.append(CitedClaim(len(_ROW_END.sub("", answer.text)), rest))
    return cited


def sum_key(working: str) -> str:
    """The same for a sum however it is spaced, and however its result is rounded."""
    return _bare(working.rpartition(" = ")[0] or working)


def _bare(text: str) -> str:
    return text.translate(_OPERATORS)


def _working(figure: CheckedFigure) -> Working | None:
    if figure.status == "computed":
        working = figure.note if " = " in figure.note else f"{figure.note} = {figure.text}"
        return Working("Computed", _ENDLESS.sub(lambda found: found[1] + "…", working))
    if figure.status == "assumed" or (figure.status == "sourced" and figure.note.startswith("assuming")):
        return Working("Assumed", f"{figure.text}: {figure.note}")
    return None


def _claims_of_figures(answer: Answer) -> Iterator[CheckedClaim]:
    """An old trace has figures and no claims."""
    for figure in sorted(answer.figures, key=lambda figure: figure.start):
        problems = (Problem(figure.text, figure.note),) if figure.status == "unsupported" else ()
        yield CheckedClaim(figure.text, "unchecked", figure.start, figure.sources, problems)


def quotation(source: Source) -> list[Span]:
    """On one line, with the figures and names that were found in it."""
    spans, rest = [], squeeze(source.quote.replace("\t", " · "))
    for mark in sorted(filter(None, source.marks), key=rest.rfind, reverse=True):
        before, found, after = rest.rpartition(mark)
        if found:
            spans += [Span(after), Span(found, found=True)]
            rest = before
    return [span for span in (Span(rest), *reversed(spans)) if span.text]
