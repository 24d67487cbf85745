"""Checks a model's answer: cuts it into claims, proves what can be proved, and has a judge rule on each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agentcli.checking.claims import claims_in
from agentcli.checking.judges import Case, Coverage, Judge, JudgeFailed, Judgement, Ruling
from agentcli.checking.lines import lines_of
from agentcli.checking.marks import without_marks
from agentcli.checking.proofs import NO_SOURCE, Proof, Receipt
from agentcli.checking.prover import Prover
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, ClaimStatus, Problem, Source
from agentcli.text.sentences import listed

NOTHING_READ = "it rests on no source"
PICTURE_UNSEEN = "it was read from a picture, which the judge did not see"
MAYBE_PICTURE = "no text states it, and the judge did not see the pictures"
SHOW_WORKING = "Cite the result that gives it, write its working beside it (a - b = c), or leave it out."
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}[., ]\d{3}(?!\d)")
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?![\d,])")
_REASONS = {"contradicted": "the sources say otherwise", "not_stated": NO_SOURCE}


@dataclass(frozen=True)
class Checked:
    text: str
    """The answer without its citation marks. All offsets are in this."""
    claims: tuple[CheckedClaim, ...] = ()
    figures: tuple[CheckedFigure, ...] = ()
    sources: tuple[Source, ...] = ()
    coverage: Coverage = "wholly"
    objection: str = ""
    """What the judge says is left open."""
    failure: str = ""
    """Why there was no verdict."""
    strength: float = 1.0
    """That of the ruling that the judge was least sure of."""

    @property
    def problems(self) -> list[Problem]:
        return [problem for claim in self.claims for problem in claim.problems]

    @property
    def lacks_only_a_look(self) -> bool:
        """All that is wrong with it is a judge that sees no pictures, which no other wording would mend."""
        return {problem.note for problem in self.problems} == {PICTURE_UNSEEN}

    @property
    def holds(self) -> bool:
        return self.coverage == "wholly" and not self.problems and not self.failure


class SourceList:
    """An answer's sources, each listed once."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._sources: dict[Source, Source] = {}
        self._numbers: dict[Source, int] = {}
        self.add(sources)

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(self._sources.values())

    def add(self, sources: Iterable[Source]) -> tuple[int, ...]:
        numbers = []
        for source in sources:
            key = replace(source, marks=())
            marks = (*self._sources.get(key, key).marks, *source.marks)
            self._sources[key] = replace(source, marks=tuple(dict.fromkeys(marks)))
            numbers.append(self._numbers.setdefault(key, len(self._numbers)))
        return tuple(dict.fromkeys(numbers))


def check(
    answer: str,
    question: str,
    evidence: Sequence[Evidence],
    judge: Judge | None,
    notes: Sequence[str] = (),
    earlier: Sequence[tuple[str, str]] = (),
    declines: bool = False,
) -> Checked:
    """The answer cites pieces by their `id`. With no judge, only what code cannot find is unsupported.

    One that `declines` opens by saying that it found no answer, and only what it goes on to say needs a source.
    """
    text, marks = without_marks(answer, {piece.id for piece in evidence} - {0})
    evidence = all_numbered(evidence)
    decimal = decimal_mark(text, evidence)
    prover = Prover(text, question, evidence, decimal)
    claims = claims_in(text, marks, decimal)
    if declines and claims and not claims[0].figures:
        claims[0] = replace(claims[0], is_heading=True)
    proofs = prover.prove(claims)
    readable = [piece for piece in evidence if piece.kind != "model" and piece.text != question]
    case = Case(question, proofs, readable, prover.ledger, notes, earlier)

    if judge is None or all(claim.is_heading for claim in claims):
        return _report(text, case, None)
    try:
        return _report(text, case, judge.judge(case))
    except JudgeFailed as error:
        return replace(_report(text, case, None), failure=str(error))


def all_numbered(evidence: Sequence[Evidence]) -> list[Evidence]:
    """What the user said and what earlier turns found have no number that an answer could cite. A judge needs one."""
    first = max((piece.id for piece in evidence), default=0) + 1
    numbers: dict[object, int] = {}
    numbered = []
    for piece in evidence:
        if not piece.id:
            key = (piece.doc, piece.caption) if piece.kind == "rows" else piece
            piece = replace(piece, id=numbers.setdefault(key, first + len(numbers)))
        numbered.append(piece)
    return numbered


def decimal_mark(answer: str, evidence: Sequence[Evidence]) -> str:
    """An answer has a decimal comma if it shows one, or copies a number from a document that has."""
    continental = " ".join(piece.text for piece in evidence if piece.decimal == ",")
    is_copied = set(_GROUPED.findall(answer)) & set(_GROUPED.findall(continental))
    return "," if continental and (is_copied or _DECIMAL_COMMA.search(answer)) else ""


def _report(text: str, case: Case, judgement: Judgement | None) -> Checked:
    sources = SourceList()
    claims, figures = [], []
    for number, proof in enumerate(case.proofs):
        ruling = _grounded(judgement.rulings[number], proof, case, judgement.pictures_seen) if judgement else None
        claim, own = _checked_claim(proof, ruling, case, sources)
        claims.append(claim)
        figures += own

    checked = Checked(text, tuple(claims), tuple(figures), sources.sources)
    if judgement is None:
        return checked
    strength = min(ruling.strength for ruling in judgement.rulings)
    return replace(checked, coverage=judgement.coverage, objection=judgement.reason, strength=strength)


def _grounded(ruling: Ruling, proof: Proof, case: Case, pictures_seen: frozenset[int]) -> Ruling:
    """Whatever a judge says, a wrong sum is wrong, and nothing is supported by what was not read."""
    if proof.wrong_sums:
        return Ruling("contradicted")
    if ruling.verdict == "supported" and not (case.evidence or proof.facts):
        return Ruling("not_stated", NOTHING_READ)

    unseen = {piece.id for piece in case.evidence if piece.picture} - pictures_seen
    if unseen & proof.claim.cites and ruling.verdict != "no_claim":
        return Ruling("not_stated", PICTURE_UNSEEN, strength=0)
    if unseen and not proof.claim.cites and ruling.verdict == "not_stated":
        return replace(ruling, reason=MAYBE_PICTURE)
    return ruling


def _checked_claim(
    proof: Proof, ruling: Ruling | None, case: Case, sources: SourceList
) -> tuple[CheckedClaim, list[CheckedFigure]]:
    problems = _problems(proof, ruling)
    for_words = [] if problems else _sources_of_words(proof, ruling, case)

    figures = []
    for receipt in proof.receipts.values():
        is_excused = bool(ruling) and not problems and receipt.fact is None
        if receipt.doubt and is_excused and not for_words:  # such as the number of a list's point
            continue
        figure = _checked_figure(receipt, problems, sources.add(for_words) if is_excused else (), sources)
        figures.append(replace(figure, start=proof.claim.start + figure.start))

    numbers = [number for figure in figures for number in figure.sources]
    numbers += sources.add(_from_other_places(for_words, proof, case) if numbers else for_words)
    if not problems or problems[0].note == PICTURE_UNSEEN:  # then the user can look
        cited = (piece for piece in case.evidence if piece.picture and piece.id in proof.claim.cites)
        numbers += sources.add(line.source() for piece in cited for line in lines_of(piece))
    status = _status(figures, bool(numbers), problems, ruling)
    claim = CheckedClaim(proof.claim.text.strip(), status, proof.claim.start, tuple(dict.fromkeys(numbers)), problems)
    return replace(claim, verdict=ruling.verdict if ruling else None), figures


def _problems(proof: Proof, ruling: Ruling | None) -> tuple[Problem, ...]:
    if proof.wrong_sums:
        return tuple(proof.wrong_sums)
    if ruling and ruling.verdict not in _REASONS:
        return ()
    if ruling and (ruling.reason or not proof.doubts):
        return (Problem(proof.claim.text.strip(), ruling.reason or _REASONS[ruling.verdict]),)

    lines = {receipt.doubt: receipt.fact.line for receipt in proof.receipts.values() if receipt.fact}
    remedies = {doubt: f'[{line.piece.id}] has "{line.source().quote}".' for doubt, line in lines.items()}
    doubts = [doubt for doubt in proof.doubts if doubt.kind == "amount"] or proof.doubts
    return tuple(Problem(doubt.text, doubt.note, remedies.get(doubt, SHOW_WORKING)) for doubt in doubts)


def _sources_of_words(proof: Proof, ruling: Ruling | None, case: Case) -> list[Source]:
    if proof.claim.is_heading and ruling is None:
        return []
    if ruling is None:
        best = case.lines.best(proof.claim.words, 1, proof.claim.cites)
        lines = proof.quoted or [line for line in best if line.piece.id in proof.claim.cites or not proof.facts]
    else:
        lines = (proof.quoted or list(ruling.lines)) if ruling.verdict == "supported" else []
    return [line.source() for line in lines if line.piece.kind not in ("user", "calculation")]


def _from_other_places(for_words: Sequence[Source], proof: Proof, case: Case) -> list[Source]:
    """A claim may say more than its figures, such as why one rose. What it cites for that is kept beside them."""
    shown = {_place(line.piece) for line in proof.lines}
    cited = {_place(piece) for piece in case.evidence if piece.id in proof.claim.cites}
    if cited:
        return [source for source in for_words if _place(source) in cited - shown]

    files = {line.piece.doc for line in proof.lines}
    return [source for source in for_words if source.doc not in files]


def _place(item: Evidence | Source) -> tuple[str, int | None, str]:
    return item.doc, item.page, item.section


def _checked_figure(
    receipt: Receipt, problems: Sequence[Problem], excused_by: tuple[int, ...], sources: SourceList
) -> CheckedFigure:
    figure, fact, doubt = receipt.figure, receipt.fact, receipt.doubt
    if receipt.assumption:
        return CheckedFigure(figure.text, "assumed", figure.start, receipt.assumption)
    own = next((problem for problem in problems if problem.text == figure.text), None)
    if own or (doubt and problems and (doubt.kind == "amount" or fact is None)):
        return CheckedFigure(figure.text, "unsupported", figure.start, (own or doubt or problems[0]).note)
    if fact is None:
        return CheckedFigure(figure.text, "sourced", figure.start, "as the judge read its source", excused_by)

    assuming = f"assuming {listed(fact.assumed)}" if fact.assumed else ""
    if fact.is_computed:
        note = ", ".join(filter(None, (fact.line.text, assuming)))
        return CheckedFigure(figure.text, "computed", figure.start, note, sources.add(fact.sources))
    return CheckedFigure(figure.text, "sourced", figure.start, assuming, sources.add(fact.sources))


def _status(
    figures: Sequence[CheckedFigure], has_sources: bool, problems: Sequence[Problem], ruling: Ruling | None
) -> ClaimStatus:
    if problems:
        return "unsupported"
    if any(figure.status == "computed" for figure in figures):
        return "computed"
    return "sourced" if has_sources or (ruling and ruling.verdict == "supported") else "unchecked"
