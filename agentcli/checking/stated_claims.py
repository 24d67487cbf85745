"""Receipts for an answer that code wrote. It knows what each part was written from, so nothing is parsed."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.checking.check import Checked, SourceList, all_numbered
from agentcli.checking.claims import Claim
from agentcli.checking.judges import Case, Judge, JudgeFailed
from agentcli.checking.ledger import Ledger
from agentcli.checking.proofs import Proof
from agentcli.evidence.model import Evidence, StatedClaim, StatedFigure
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, Problem, Source
from agentcli.text.sentences import listed, shorten

_LONGEST_QUOTE = 400


def stated(text: str, claims: Sequence[StatedClaim], evidence: Sequence[Evidence] = ()) -> Checked:
    """`evidence` is all that was read, in which a number that a model typed into a query must stand."""
    has_inputs = any(piece.inputs and piece.kind == "rows" for piece in evidence)
    invented = Ledger(evidence).invented if has_inputs else {}
    typed = {(piece.doc, piece.text): numbers for piece, numbers in invented.items()}

    sources = SourceList()
    checked, figures, at = [], [], 0
    for claim in claims:
        start = max(text.find(claim.text, at), 0)
        at = start + len(claim.text)
        pieces = [*claim.pieces, *(piece for figure in claim.figures for piece in figure.pieces)]
        if numbers := next(filter(None, (typed.get((piece.doc, piece.text)) for piece in pieces)), None):
            note = f"it rests on {listed([number.text for number in numbers])}, which no source states"
            checked.append(
                CheckedClaim(claim.text, "unsupported", start, (), (Problem(claim.text, note),), "not_stated")
            )
            continue

        own = [_checked_figure(figure, start + claim.text.rfind(figure.text), sources) for figure in claim.figures]
        figures += own
        checked.append(_checked_claim(claim, start, own, sources))
    return Checked(text, tuple(checked), tuple(figures), sources.sources)


def reviewed(checked: Checked, question: str, evidence: Sequence[Evidence], judge: Judge) -> Checked:
    """Code stated it, but a model chose the query, the cells or the sum. A judge says whether it chose well."""
    evidence = [piece for piece in all_numbered(evidence) if piece.kind != "model" and piece.text != question]
    proofs = [Proof(Claim(checked.text, 0, (), is_stated=True))]
    try:
        judgement = judge.judge(Case(question, proofs, evidence, Ledger(evidence)))
    except JudgeFailed as error:
        return replace(checked, failure=str(error))

    (ruling,) = judgement.rulings
    if ruling.verdict in ("contradicted", "not_stated"):
        return replace(checked, coverage="partly", objection=ruling.reason or judgement.reason)
    return replace(checked, coverage=judgement.coverage, objection=judgement.reason)


def _checked_claim(
    claim: StatedClaim, start: int, figures: Sequence[CheckedFigure], sources: SourceList
) -> CheckedClaim:
    numbers = [number for figure in figures for number in figure.sources]
    numbers += sources.add(_source(piece) for piece in claim.pieces if piece.kind != "user")
    if any(figure.status == "computed" for figure in figures):
        return CheckedClaim(claim.text, "computed", start, tuple(dict.fromkeys(numbers)), verdict="supported")
    if numbers:
        return CheckedClaim(claim.text, "sourced", start, tuple(dict.fromkeys(numbers)), verdict="supported")
    return CheckedClaim(claim.text, "unchecked", start, verdict="no_claim")


def _checked_figure(figure: StatedFigure, start: int, sources: SourceList) -> CheckedFigure:
    def marked(piece: Evidence) -> Source:
        mark = piece.cells[0].amount if piece.kind == "cell" else figure.text
        return _source(piece, (mark,) if mark in piece.text else ())

    numbers = sources.add(marked(piece) for piece in figure.pieces if piece.kind not in ("user", "calculation"))
    return CheckedFigure(figure.text, "computed" if figure.working else "sourced", start, figure.working, numbers)


def _source(piece: Evidence, marks: tuple[str, ...] = ()) -> Source:
    return Source.of(piece, shorten(piece.text, _LONGEST_QUOTE), marks)
