"""What an answer says a figure is: for which period, and of what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.ledger import Entry, Ledger
from agentcli.periods import Period, agree, asked_periods, find_periods, without_periods
from agentcli.text.sentences import sentences
from agentcli.text.words import terms

_COMPARISON = re.compile(
    r"\b(?:compared|versus|vs|against|than|since|earlier|ago|prior|previous(?:ly)?"
    r"|(?:up|down|\w+ed|rose|fell|grew) from)\b"
    r"|\bfrom (?:about |approximately )?$"
)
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
    if cell is None and (entry.evidence.kind != "passage" or claim.about & set(terms(entry.line))):
        return ""
    mine = _row_terms(cell.row) if cell else frozenset()
    own = (
        set(terms(f"{cell.label} {without_periods(cell.column)} {entry.evidence.caption or entry.evidence.section}"))
        if cell
        else set()
    )
    periods = claim.periods or entry.periods
    for other in ledger.entries:
        named = _row_terms(other.cell.row) if other.cell else frozenset()
        if (
            not other.cell
            or not named - own
            or not named <= claim.about
            or other.figure.percent != claim.figure.percent
        ):
            continue
        same_time = _any_agree(periods, other.periods, year_end) if periods and other.periods else bool(cell)
        also_named = mine and (mine <= claim.about or mine & (claim.about - named))
        if same_time and not also_named and not other.states(claim.figure):
            return f"the source gives it for {cell.label if cell else 'something else'}, not {other.cell.row}"
    return ""


def only_repeats(claim: Claim, entry: Entry, rejected: Sequence[Entry]) -> bool:
    """Whether an entry merely has the number, while a rejected one says what the number really is."""
    covers = entry.evidence.covers
    if entry.evidence.kind not in ("passage", "cell") or not claim.periods or len(entry.periods) == 1:
        return False
    if any(other.cell and other.periods and _row_terms(other.cell.row) <= claim.about for other in rejected):
        return True
    on_its_date = (Period(covers.year, covers.month, covers.day, 0),) if covers else claim.periods
    return not entry.periods and not _any_agree(claim.periods, on_its_date, entry.evidence.year_end)


@lru_cache(maxsize=10_000)
def _row_terms(row: str) -> frozenset[str]:
    return frozenset(terms(re.sub(r"\(.*?\)", "", without_periods(row)))) - _UNTELLING


def _any_agree(claimed: tuple[Period, ...], stated: tuple[Period, ...], year_end: int) -> bool:
    return any(agree(one, other, end) for one in claimed for other in stated for end in {year_end, 12})
