"""Finds an answer's quotations and dates in the evidence."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentcli.checking.claims import Claim
from agentcli.checking.lines import lines_of
from agentcli.checking.proofs import Doubt, Proof
from agentcli.evidence.model import Evidence
from agentcli.periods import Period, agree, find_periods
from agentcli.text.sentences import shorten
from agentcli.text.words import is_unspaced, terms, words

QUOTATION = re.compile(r'(?<![\w"])"([^"\n]+)"|“([^“”\n]+)”|„([^“”\n]+)[“”]|«([^»\n]+)»|「([^」\n]+)」')
_LEFT_OUT = re.compile(r"…|\.\.\.|\[[^\]]*\]")
_SHORTEST_QUOTATION = 3  # words. Fewer in quotation marks are as likely a term
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def find_quotations(answer: str, proofs: Sequence[Proof], evidence: Sequence[Evidence]) -> None:
    """A quotation may run over several sentences. Each gets the line that has its own part."""
    starts = [proof.claim.start for proof in proofs]
    for found in filter(_is_quotation, QUOTATION.finditer(answer)):
        touched = proofs[max(bisect_right(starts, found.start()) - 1, 0) : bisect_left(starts, found.end())]
        pieces = _pieces_with(found[0][1:-1], evidence)
        if touched and not pieces:
            touched[0].other_doubts.append(Doubt(shorten(found[0], 120), "no source has these words"))

        lines = [line for piece in pieces if piece.kind != "user" for line in lines_of(piece)]
        for proof in touched if lines else ():
            claim = proof.claim
            own = set(terms(answer[max(found.start(), claim.start) : min(found.end(), claim.start + len(claim.text))]))
            proof.quoted.append(max(lines, key=lambda line: (len(line.words & own), line.piece.id in claim.cites)))


def _is_quotation(found: re.Match[str]) -> bool:
    said = words(found[0])
    return len(said) >= _SHORTEST_QUOTATION or any(is_unspaced(word) and len(word) > 5 for word in said)


def _pieces_with(quotation: str, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Those that have its words in this order; none if a part is missing. An ellipsis or brackets may skip some."""
    parts = [_letters(part) for part in _LEFT_OUT.split(quotation)]
    found = []
    for part in filter(None, parts):
        holders = [piece for piece in evidence if part in _letters(piece.text) or part in _letters(piece.section)]
        if not holders:
            return []
        found += holders
    return list(dict.fromkeys(found))


def doubted_dates(claim: Claim, evidence: Sequence[Evidence], question: str) -> Iterator[Doubt]:
    """A day that the evidence does not have, or a year that neither it nor the question has."""
    for mention in find_periods(claim.text):
        period, text = mention.period, claim.text[mention.start : mention.end]
        if not period.year:
            continue
        known = [own for piece in evidence for own in _periods(piece)]
        if period.day:
            days = [own for own in (*known, *(m.period for m in find_periods(question))) if own.day]
            if not any(agree(period, own) for own in days):
                yield Doubt(text, "no source has this date", "amount" if days else "wording")
        elif _YEAR.search(text):
            years = {own.year for own in known}
            years.update(int(year) for own in (question, *(p.text for p in evidence)) for year in _YEAR.findall(own))
            if period.year not in years:
                yield Doubt(text, "no source has this year")


@lru_cache(maxsize=4096)
def _periods(piece: Evidence) -> tuple[Period, ...]:
    named = find_periods(f"{piece.text}\n{piece.caption}\n{piece.section}\n{piece.doc}")
    stated = (piece.covers, *(cell.period for cell in piece.cells))
    return (*(mention.period for mention in named), *filter(None, stated))


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    """A PDF may break a word, so spaces count for as little as case and punctuation do."""
    return "".join(words(text))
