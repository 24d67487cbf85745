"""Checks each figure of an answer against the evidence, by code alone, and picks the answer's sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from agentcli.evidence.claims import Claim, claims_in, mismatch, only_repeats
from agentcli.evidence.figures import Figure
from agentcli.evidence.ledger import Entry, Ledger
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import CheckedFigure, FigureStatus, Source
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import terms

_MOST_OPERANDS = 24
_COUNTING = re.compile(r" (?:of the )?(?:quarter|filing|report|document|period|source|month|year|step|row|result)s?\b")


@dataclass(frozen=True)
class Verdict:
    figures: tuple[CheckedFigure, ...]
    sources: tuple[Source, ...]

    @property
    def problems(self) -> list[str]:
        return [f"{figure.text}: {figure.note}" for figure in self.figures if figure.status == "unsupported"]


def check(answer: str, question: str, evidence: Sequence[Evidence], earlier: Sequence[Evidence] = ()) -> Verdict:
    """`earlier` is the evidence of a chat's earlier turns: a figure may rest on it, but a mere shared word may not."""
    ledger = Ledger([*earlier, *evidence])
    sources: list[Source] = []
    claims = claims_in(answer, question)
    traced = [_trace(claim, ledger) for claim in claims]
    known: list[tuple[Figure, tuple[Entry, ...]]] = [
        (claim.figure, (entry,)) for claim, (entry, _) in zip(claims, traced, strict=True) if entry
    ]
    figures = []
    for claim, (entry, problem) in zip(claims, traced, strict=True):
        figure = claim.figure
        if entry:
            note = entry.line if entry.computed else "given by you" if entry.evidence.kind == "user" else ""
            status: FigureStatus = "computed" if entry.computed else "sourced"
            figures.append(CheckedFigure(figure.text, status, figure.start, note, _cite((entry,), sources)))
        elif worked := _recompute(figure, known):
            known.append((figure, worked[1]))
            figures.append(CheckedFigure(figure.text, "computed", figure.start, worked[0], _cite(worked[1], sources)))
        elif not _is_incidental(claim, answer, alone=len(claims) == 1):
            figures.append(CheckedFigure(figure.text, "unsupported", figure.start, problem))
    untainted = [item for item in evidence if not any(entry.evidence is item for entry in ledger.tainted)]
    for source in _supporting(answer, question, untainted, [figure.start for figure in figures if figure.sources]):
        _add(source, sources)
    return Verdict(tuple(figures), tuple(sources))


def _trace(claim: Claim, ledger: Ledger) -> tuple[Entry | None, str]:
    entries = ledger.find(claim.figure)
    problems = [mismatch(claim, entry, ledger) for entry in entries]
    fitting = [entry for entry, problem in zip(entries, problems, strict=True) if not problem]
    if rejected := [entry for entry, problem in zip(entries, problems, strict=True) if problem]:
        fitting = [entry for entry in fitting if not only_repeats(claim, entry, rejected)]
    if fitting:
        exact = [entry for entry in fitting if entry.figure.number == claim.figure.number] or fitting
        said = set(terms(claim.sentence))
        return max(exact, key=lambda e: (e.evidence.kind != "user", len(said & set(terms(e.line))) // 2)), ""
    if entries:
        return None, next(filter(None, problems))
    if any(entry.states(claim.figure) for entry in ledger.tainted):
        return None, "it rests on a number that the model supplied, which no source states"
    return None, "no source states it"


def _is_incidental(claim: Claim, answer: str, alone: bool) -> bool:
    """A plain constant in a working, or a count of the filings at hand, is not a fact to be sourced."""
    figure = claim.figure
    if not figure.plain or (alone and not re.search(r"[=×*/]", claim.sentence)):
        return False
    around = answer[max(figure.start - 7, 0) : figure.start] + "#" + answer[figure.end : figure.end + 3]
    in_working = bool(re.search(r"[-+×*/x÷^] ?#|# ?[-+×*/÷^]|\b(?:by|per|times|of) #", around))
    return (figure.is_constant and in_working) or (figure.size <= 12 and bool(_COUNTING.match(answer, figure.end)))


def _recompute(figure: Figure, known: list[tuple[Figure, tuple[Entry, ...]]]) -> tuple[str, tuple[Entry, ...]] | None:
    """A sum, difference, product, ratio or growth rate of the answer's other figures that gives this one."""
    nearest = sorted(known, key=lambda item: abs(item[0].start - figure.start))[:_MOST_OPERANDS]
    for exact in (True, False):  # from the sources' own precision, then from the figures as the answer rounds them
        operands = [(_operand(shown, entries, exact), shown, entries) for shown, entries in nearest]
        for (a, first, left), (b, second, right) in permutations(operands, 2):
            for value, working, scale in _results(a, b, first, second, figure.percent):
                if _gives(figure, value, scale):
                    return working.format(a=first.text, b=second.text), (*left, *right)
        alike = [item for item in operands if not item[1].percent]
        total, entries = sum(item[0] for item in alike), tuple(entry for item in alike for entry in item[2])
        if len(alike) > 2 and not figure.percent:
            for value, working in ((total, "{}"), (total / len(alike), f"({{}}) / {len(alike)}")):
                if _gives(figure, value, alike[0][1].scale):
                    return working.format(" + ".join(item[1].text for item in alike)), entries
    return None


def _operand(shown: Figure, entries: tuple[Entry, ...], exact: bool) -> float:
    own = entries[0].figure
    same_scale = len(entries) == 1 and own.percent == shown.percent and (own.scale or not shown.scale)
    if exact and same_scale and entries[0].states(shown):
        return own.value
    return shown.value


def _results(a: float, b: float, first: Figure, second: Figure, percent: bool) -> Iterator[tuple[float, str, int]]:
    if first.percent == second.percent == percent:
        yield a - b, "{a} − {b}", first.scale
        yield a + b, "{a} + {b}", first.scale
        yield (a + b) / 2, "({a} + {b}) / 2", first.scale
    if percent and b and first.percent == second.percent:
        yield (a - b) / b * 100, "({a} − {b}) / {b}", 0
        yield a / b * 100, "{a} / {b}", 0
    elif not percent and not first.percent:
        yield a * b / (100 if second.percent else 1), "{a} × {b}", first.scale
        if b and not second.percent:
            yield a / b, "{a} / {b}", 0


def _gives(figure: Figure, value: float, scale: int) -> bool:
    return figure.rounds(value) or (not figure.scale and bool(scale) and figure.rounds(value / 10**scale))


def _cite(entries: Sequence[Entry], sources: list[Source]) -> tuple[int, ...]:
    numbers: list[int] = []
    for entry in entries:
        numbers += _cite(entry.operands, sources)
        if entry.evidence.kind != "user":
            numbers.append(_add(entry.source, sources))
    return tuple(dict.fromkeys(numbers))


def _add(source: Source, sources: list[Source]) -> int:
    for number, old in enumerate(sources):
        if (old.doc, old.page, old.quote) == (source.doc, source.page, source.quote):
            sources[number] = replace(old, marks=tuple(dict.fromkeys(old.marks + source.marks)))
            return number
    sources.append(source)
    return len(sources) - 1


def _supporting(answer: str, question: str, evidence: Sequence[Evidence], cited: list[int]) -> Iterator[Source]:
    """For each sentence that no figure gives a source, the line of evidence that shares most of its words."""
    lines = [
        (item, line, set(terms(line)))
        for item in evidence
        if item.kind not in ("user", "model")
        for line in (sentences(item.text) if item.kind in ("passage", "article") else [item.text])
    ]
    asked, offset = set(terms(question)), 0
    for sentence in sentences(answer)[:30] if lines else ():
        offset = answer.index(sentence, offset)
        said = set(terms(sentence))
        if not any(offset <= start < offset + len(sentence) for start in cited):
            item, line, held = max(lines, key=lambda it: 2 * len(it[2] & said - asked) + len(it[2] & (said | asked)))
            if (len(held & said) >= min(len(said) / 2, 4) and (held & said or held & asked)) or (
                not cited and offset == 0 and held & (said | asked)
            ):
                yield Source(item.doc, item.page, shorten(line, 400), item.path)
