"""What an answer says a figure is: for which period, and of what."""

import re
from dataclasses import dataclass

from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.ledger import Entry, Ledger
from agentcli.periods import Period, agree, asked_periods, find_periods, without_periods
from agentcli.text.sentences import sentences
from agentcli.text.words import terms

_COMPARISON = re.compile(r"\b(?:compared|versus|vs|against|than|from|since|earlier|ago|prior|previous(?:ly)?)\b")
_ATTACHES = re.compile(
    r"[ *]*(?:[a-z]+ ){0,2}?\(?(?:in|for|at|on|during|as of|as at|by)?(?: ?the)?(?: end of)?(?: the)? ?"
)
_FILLER = frozenset(terms("answer figure amount approximately roughly around"))
_UNTELLING = frozenset(terms("total net loss losses"))


@dataclass(frozen=True)
class Claim:
    figure: Figure
    sentence: str
    periods: tuple[Period, ...]
    """Any of these would do. Empty where the answer does not say."""
    about: frozenset[str]


def claims_in(answer: str, question: str) -> list[Claim]:
    claims, offset = [], 0
    figures = read_figures(answer)
    asked = [period for period in asked_periods(question) if period.back is None]
    for sentence in sentences(answer):
        offset = answer.index(sentence, offset)
        inside = [figure for figure in figures if offset <= figure.start < offset + len(sentence)]
        for number, figure in enumerate(inside):
            spans = [(other.start - offset, other.end - offset) for other in inside]
            periods = _periods(sentence, spans, number, [_kind(other) == _kind(figure) for other in inside])
            if not periods and len(asked) == 1 and figure is figures[0] and not find_periods(answer):
                periods = (asked[0],)
            about = terms(without_periods(sentence[: figure.start - offset])) if number == 0 else []
            if len(figures) == 1:
                about = (
                    terms(without_periods(sentence))
                    if set(about) - _UNTELLING - _FILLER
                    else terms(without_periods(question))
                )
            claims.append(Claim(figure, sentence, periods, frozenset(about)))
        offset += len(sentence)
    return claims


def _kind(figure: Figure) -> tuple[bool, str]:
    return figure.percent, figure.currency


def _periods(sentence: str, spans: list[tuple[int, int]], number: int, alike: list[bool]) -> tuple[Period, ...]:
    mentions = [m for m in find_periods(sentence) if m.anchored and m.period.back is None]
    start, end = spans[number]
    if not mentions:
        return ()
    if sum(alike) == len(mentions) > 1:
        return (mentions[sum(alike[:number])].period,)
    following = next((m for m in mentions if m.start >= end), None)
    if following and _ATTACHES.fullmatch(sentence[end : following.start]):
        between = sentence[end : following.start]
        if not _COMPARISON.search(between) and not sentence[following.end :].startswith(":"):
            return (following.period,)
    before = [m for m in mentions if m.end <= start]
    if before:
        between = sentence[before[-1].end : start]
        first_after = not any(alike[n] and spans[n][0] > before[-1].end for n in range(number))
        if first_after and not _COMPARISON.search(between):
            return tuple(m.period for m in before) if sum(alike) == 1 else (before[-1].period,)
    elif following and len(mentions) == 1 and sum(alike) == 1 and not _COMPARISON.search(sentence[: following.start]):
        return (following.period,)
    return ()


def mismatch(claim: Claim, entry: Entry, ledger: Ledger) -> str:
    """Why this entry, which has the right number, is not what the answer says it is; or nothing."""
    year_end = entry.evidence.year_end
    if claim.periods and entry.periods and not _any_agree(claim.periods, entry.periods, year_end):
        return f"the source gives it for {entry.periods[0]}, not {claim.periods[0]}"
    cell = entry.cell
    if cell is None:
        return ""
    own = set(terms(f"{cell.label} {without_periods(cell.column)} {entry.evidence.section}")) - _UNTELLING
    for other in ledger.entries:
        if other.cell and other.cell.period == cell.period and not other.states(claim.figure):
            named = set(terms(re.sub(r"\(.*?\)", "", other.cell.row))) - _UNTELLING
            mine = set(terms(re.sub(r"\(.*?\)", "", cell.row))) - _UNTELLING
            if named and named <= claim.about and named - own and not mine & claim.about - named and mine - claim.about:
                return f"the source gives it for {cell.label}, not {other.cell.row}"
    return ""


def outside_document(claim: Claim, entry: Entry) -> bool:
    """Whether an undated number comes from a document about another period than the one claimed."""
    covers = entry.evidence.covers
    if entry.periods or not claim.periods or covers is None:
        return False
    return not _any_agree(claim.periods, (Period(covers.year, covers.month, covers.day, 0),), entry.evidence.year_end)


def _any_agree(claimed: tuple[Period, ...], stated: tuple[Period, ...], year_end: int) -> bool:
    return any(agree(one, other, end) for one in claimed for other in stated for end in {year_end, 12})
