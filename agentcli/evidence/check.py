"""Checks each claim of an answer against the evidence, by code alone, and picks the sources that support it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agentcli.evidence.agreement import Setting
from agentcli.evidence.claims import Claim, claims_in, scales_noted, words_of
from agentcli.evidence.ledger import Ledger
from agentcli.evidence.marks import without_marks
from agentcli.evidence.model import Evidence
from agentcli.evidence.names import QUOTATION, Found, Glossary
from agentcli.evidence.prose import Lines
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, ClaimStatus, Problem, Source
from agentcli.evidence.stated import QUESTION, Receipt
from agentcli.evidence.tracing import Tracer
from agentcli.evidence.vocabulary import is_foreign
from agentcli.text.sentences import shorten
from agentcli.text.words import words

_AMBIGUOUS = re.compile(r"(?<![\d.,])\d{1,3}[., ]\d{3}(?!\d)")
_SHORTEST_QUOTATION = 3
"""Fewer words in quotation marks are as likely a term as a quotation."""


@dataclass(frozen=True)
class Verdict:
    text: str
    """The answer without its citation marks. All offsets are in this."""
    claims: tuple[CheckedClaim, ...]
    figures: tuple[CheckedFigure, ...]
    sources: tuple[Source, ...]
    read: tuple[Source, ...]
    """The places that were read and support no claim."""

    @property
    def problems(self) -> list[str]:
        return [f"{problem.text}: {problem.note}" for claim in self.claims for problem in claim.problems]


class _Sources:
    """The answer's sources, each listed once."""

    def __init__(self) -> None:
        self.found: list[Source] = []
        self._numbers: dict[Source, int] = {}

    def add(self, sources: Iterable[Source]) -> tuple[int, ...]:
        numbers = []
        for source in sources:
            number = self._numbers.setdefault(replace(source, marks=()), len(self.found))
            if number == len(self.found):
                self.found.append(source)
            else:
                self.found[number] = replace(
                    source, marks=tuple(dict.fromkeys(self.found[number].marks + source.marks))
                )
            numbers.append(number)
        return tuple(dict.fromkeys(numbers))


def check(answer: str, question: str, evidence: Sequence[Evidence], earlier: Sequence[Evidence] = ()) -> Verdict:
    """`earlier` is the evidence of a chat's earlier turns: a figure or name may rest on it, but a mere word may not."""
    text, marks = without_marks(answer, {item.id for item in (*earlier, *evidence)} - {0})
    # Numbers restart with each question, so a mark never means an earlier turn's piece.
    everything = [*(replace(item, id=0) for item in earlier), *evidence]
    everything = [replace(i, section=QUESTION) if i.kind == "user" and i.text == question else i for i in everything]
    asked = words_of(question)
    if all(item.kind == "user" for item in evidence):  # "Say that again" is about what was asked before
        asked = asked.union(*[words_of(item.text) for item in earlier if item.section == QUESTION][-1:])
    ledger = Ledger(everything, f"{question} {text}")
    setting = Setting(ledger, question, asked, scales_noted(f"{question} {text}"), is_foreign(f"{question} {text}"))
    tainted = {fact.evidence for fact in ledger.tainted}
    trusted = [item for item in everything if item not in tainted]
    consulted = [item for item in evidence if item.kind not in ("user", "model") and item not in tainted]
    glossary = Glossary(trusted, question) if any(item.kind != "calculation" for item in consulted) else None
    claims = claims_in(text, question, marks, _decimal_mark(text, everything))
    tracer, lines, sources = Tracer(claims, setting), Lines(consulted, question), _Sources()
    quotations = _quotations(text, claims, glossary)
    checked, figures = [], []
    for number, (claim, receipts) in enumerate(zip(claims, tracer.receipts, strict=True)):
        quoted, problems = quotations.get(number, ([], []))
        own = []
        for place, receipt in sorted(receipts.items()):
            figure = claim.amounts[place].figure
            if receipt.status == "unsupported" and any(figure.text in found.text for found in quoted):
                continue
            cited = sources.add(_sources_of(receipt))
            own.append(CheckedFigure(figure.text, receipt.status, claim.start + figure.start, receipt.note, cited))
            if receipt.status == "unsupported":
                problems.append(Problem(figure.text, receipt.note, receipt.remedy))
        numbers = [number for figure in own for number in figure.sources]
        named, unknown = glossary.check(claim, number == 0, bool(numbers)) if glossary else ([], [])
        problems += unknown
        if not problems and not claim.heading:
            numbers += sources.add(_for_words(claim, quoted, named, [sources.found[n].quote for n in numbers], lines))
        checked.append(
            CheckedClaim(
                claim.text.strip(),
                _status(own, numbers, problems),
                claim.start,
                tuple(dict.fromkeys(numbers)),
                tuple(problems),
            )
        )
        figures += own
    return Verdict(text, tuple(checked), tuple(figures), tuple(sources.found), _only_read(consulted, sources.found))


def _decimal_mark(answer: str, evidence: Sequence[Evidence]) -> str:
    """An answer writes numbers the continental way if it copies one from such a document, or is in its language."""
    continental = " ".join(item.text for item in evidence if item.decimal == ",")
    ambiguous = set(_AMBIGUOUS.findall(answer)) & set(_AMBIGUOUS.findall(continental))
    return "," if continental and (ambiguous or is_foreign(answer)) else ""


def _sources_of(receipt: Receipt) -> list[Source]:
    leaves = receipt.fact.leaves if receipt.fact else ()
    return [leaf.source for leaf in leaves if leaf.evidence.kind != "user"]


def _quotations(
    text: str, claims: Sequence[Claim], glossary: Glossary | None
) -> dict[int, tuple[list[Found], list[Problem]]]:
    """By claim. A quotation may run over several sentences, and each has its own part of it."""
    results: dict[int, tuple[list[Found], list[Problem]]] = {}
    number = 0
    for match in QUOTATION.finditer(text):
        quotation = match[0][1:-1]
        if glossary is None or len(words(quotation)) < _SHORTEST_QUOTATION:
            continue
        pieces = glossary.quoted(quotation)
        while number + 1 < len(claims) and claims[number + 1].start <= match.start():
            number += 1
        for at in range(number, len(claims)):
            claim = claims[at]
            if claim.start >= match.end():
                break
            found, problems = results.setdefault(at, ([], []))
            if pieces is not None:
                part = text[max(claim.start, match.start() + 1) : min(claim.start + len(claim.text), match.end() - 1)]
                found.append(Found(part, pieces))
            elif at == number:
                remedy = "Quote a result word for word, or drop the quotation marks."
                problems.append(Problem(shorten(match[0], 120), "no source has these words", remedy))
    return results


def _for_words(claim: Claim, quoted: list[Found], named: list[Found], shown: list[str], lines: Lines) -> list[Source]:
    """The sources of what a claim says in words, beyond those `shown` for its figures."""
    found = [source for quotation in quoted if (source := lines.holding(quotation, claim))]
    if shown or found:
        return found
    found = lines.supporting(claim)
    for name in named:
        if not any(set(words(name.text)) <= set(words(source.quote)) for source in found):
            found += filter(None, [lines.holding(name, claim)])
    return found


def _status(figures: Sequence[CheckedFigure], sources: Sequence[int], problems: Sequence[Problem]) -> ClaimStatus:
    statuses = {figure.status for figure in figures}
    if problems:
        return "unsupported"
    if "computed" in statuses:
        return "computed"
    return "sourced" if sources or "sourced" in statuses else "unchecked"


def _only_read(evidence: Sequence[Evidence], sources: Sequence[Source]) -> tuple[Source, ...]:
    used = {(source.doc, source.page, source.line) for source in sources}
    places = {(i.doc, i.page, i.line): Source.of(i) for i in evidence if i.kind in ("passage", "cell", "article")}
    return tuple(source for place, source in places.items() if place not in used)
