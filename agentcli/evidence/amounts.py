"""Reads what a sentence says of each of its figures. Answers and sources are read alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agentcli.evidence.figures import NAMING, Figure, read_figures
from agentcli.evidence.units import Unit, rate_after, spelled_figures, unit_after
from agentcli.evidence.vocabulary import DIRECTION, direction_of, polarity_of, strong, telling
from agentcli.periods import Mention, Period, find_periods
from agentcli.text.sentences import sentences

Role = Literal["level", "change", "from", "to", "base"]
"""`base` is what another figure is compared with."""

_LONGEST_SENTENCE = 700
_HEDGE = re.compile(
    r"(?:(?:\b(?:(?P<above>(?:more|greater|higher) than|over|above|at least|exceed\w*|in excess of)"
    r"|(?P<below>(?:less|fewer|lower) than|under|below|nearly|almost|at most|up to)"
    r"|(?P<rough>about|around|approx\w*\.?|roughly|some|circa)|just|only|a further|an?"
    r"|(?P<minus>negative|minus)|(?P<plus>positive))|(?P<tilde>[~≈]))\s*)+$|(?<![\w)%])(?<![\d)%] )(?P<sign>\+)$",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(
    r"[;,()|—÷×=]|\s[–-]\s|\b(?:and|but|while|whereas|compared|versus|vs|against|although|which|so"
    r"|or|including|driven|due|less(?! than)|plus|minus|with)\b"
)
_NEW_CLAUSE = re.compile(r";|, (?:and|but|so)\b|\b(?:while|whereas|although)\b")
_COMPARED = r"\b(?:compared (?:with|to)|versus|vs\.?|against|than|from|since|over)"
_AFTER_COMPARISON = re.compile(rf"{_COMPARED}(?: \w+){{0,3}} $", re.IGNORECASE)
_BASE = re.compile(r"\b(?:compared (?:with|to)|versus|vs\.?|against)(?: [\w’']+){0,3}$", re.IGNORECASE)
_MOVED_BY = re.compile(rf"(?:{DIRECTION}|\bchanged?)(?: \w+ly)?(?: of| was| is|(?<=[eh]):)?$", re.IGNORECASE)
_CHANGE_AFTER = re.compile(
    r"\)?\s*(?!or |and )(?:[\w-]+ )??(increase|decrease|growth|decline|drop|rise|fall|reduction|jump"
    r"|higher|lower|above|below|(?:more|less|fewer)(?=(?: \w+)? than|\W*$| in\b))\b"
)
_SAME_AGAIN = re.compile(r"[\s,(]*(?:or|i\.e\.,?)?\s*")
RELATIVE = re.compile(r"\b(?:earlier|ago|prior|previous(?:ly)?|preceding|last (?:year|quarter)|before|later|next)\b")
_POINTS = re.compile(r"\**[ -]?(?:(?P<basis>basis[ -]points?|bps?)|pp|ppts?|percentage[ -]points?)\b")
_BRACKETS_MEAN_MINUS = re.compile(r"(?:^|[:=\t]|\b(?:was|were|is|are|of|to|at|from|be|recorded))[ *]*$")
_RANGE = re.compile(r"\s?[–-]\s?| to | and | or ")
_SPAN_OF_TIME = re.compile(r"(?i)\b(?:the|first|last|past|these|those|latest|trailing|both) $")


@dataclass(frozen=True)
class Amount:
    figure: Figure
    subject: frozenset[str] = frozenset()
    """The telling words of its own clause or, if that has none, of the clause before."""
    clause: str = ""
    periods: tuple[Period, ...] = ()
    """Any of these would do. Empty where the text does not say."""
    implied: tuple[Period, ...] = ()
    """The periods that it is likely to be for: from another clause, a heading or the question."""
    unit: Unit | None = None
    rate: str = ""
    role: Role = "level"
    direction: int = 0
    sign: int = 0
    """1 or -1 where a sign is written or spelled out."""
    aside: bool = False
    """In brackets that may mean a minus or only a remark."""
    polarity: int = 0
    bound: int = 0
    """1 for "more than", -1 for "less than"."""
    rough: bool = False
    points: bool = False
    """A difference of two percentages."""
    neighbours: tuple[str, str] = ("", "")
    column: str = ""
    """Its heading, if it stands in a table of the answer."""


def short_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset. A very long one comes in parts, which keeps the check's time linear."""
    offset = 0
    for sentence in sentences(text):
        offset = text.index(sentence, offset)
        end = offset + len(sentence)
        while offset < end:
            part = text[offset : min(offset + _LONGEST_SENTENCE, end)]
            if offset + len(part) < end:
                part = part[: part.rfind("; ") + 2 if "; " in part else part.rfind(" ") + 1 or None]
            yield offset, part
            offset += len(part)


def dated(text: str) -> list[Mention]:
    return [mention for mention in find_periods(text) if mention.anchored and mention.period.back is None]


def read_amounts(sentence: str, decimal: str = "") -> list[Amount]:
    figures = _figures(sentence, decimal)
    mentions = dated(sentence) if figures else []
    masked = _blanked(sentence, [(m.start, m.end) for m in mentions]).replace("*", " ")
    edges = [0, *(edge for figure in figures for edge in (figure.start, figure.end)), len(sentence)]
    gaps = [masked[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    amounts: list[Amount] = []
    for number, figure in enumerate(figures):
        before = _split(gaps[number])[1] if number else gaps[0]
        before = last if strong(telling(last := _NEW_CLAUSE.split(before)[-1])) else before
        after = _split(gaps[number + 1])[0] if number + 1 < len(figures) else gaps[-1]
        after = _NEW_CLAUSE.split(after)[0]
        amount = _amount(figure, sentence, " ".join(gaps[number].split()), after, amounts[-1] if amounts else None)
        clause = f"{before} {after}"
        subject = telling(_POINTS.sub(" ", clause)) - (telling(amount.unit.name) if amount.unit else frozenset())
        if amounts and not strong(telling(before)) and (amount.role != "level" or not strong(subject)):
            subject, clause = subject | amounts[-1].subject, f"{amounts[-1].clause[-200:]} {clause}"
        amounts.append(replace(amount, subject=subject, clause=clause, polarity=polarity_of(clause)))
    amounts = _share_along_ranges(amounts, gaps)
    return [_dated(amount, amounts, mentions, sentence) for amount in amounts] if mentions else amounts


def _figures(sentence: str, decimal: str) -> list[Figure]:
    named = [m.span() for m in NAMING.finditer(sentence)] + [(m.start, m.end) for m in dated(sentence)]
    text = _blanked(sentence, named, "\0")
    found = read_figures(text, everything=True, decimal=decimal)
    # "thirty (30) days" is one figure, and its brackets are no minus.
    for word in spelled_figures(text):
        again = re.match(r" \(\d+%?\)", text[word.end : word.end + 9])
        if again:
            found = [figure for figure in found if figure.start != word.end + 1]
        found.append(replace(word, text=word.text + again[0]) if again else word)
    kept: list[Figure] = []
    for figure in sorted(found, key=lambda figure: figure.start):
        if not kept or figure.start >= kept[-1].end:
            kept.append(figure)
    return kept


def is_spelled_aside(amount: Amount, sentence: str) -> bool:
    """A small number in words ("two segments", "the nine months") is more often a manner of speaking than a figure."""
    figure = amount.figure
    if re.search(r"\d", figure.text) or not figure.plain:
        return False
    if amount.unit:
        return figure.number == 1 or bool(_SPAN_OF_TIME.search(sentence[: figure.start]))
    return figure.number <= 12


def _blanked(text: str, spans: Sequence[tuple[int, int]], filler: str = " ") -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def _split(gap: str) -> tuple[str, str]:
    """The words between two figures: those that go with the first, and those that go with the second."""
    if boundary := _BOUNDARY.search(gap):
        return gap[: boundary.start()], gap[boundary.end() :]
    return gap, gap


def _amount(figure: Figure, sentence: str, lead: str, after: str, previous: Amount | None) -> Amount:
    hedge = _HEDGE.search(lead[-60:])
    said = {name for name, text in hedge.groupdict().items() if text} if hedge else set()
    neighbours = (lead.rpartition(" ")[2].lower(), "".join(after.split()[:1]).lower().rstrip(".,;"))
    lead = lead[: -len(hedge[0])].rstrip() if hedge else lead
    role, direction = _role(lead, after, previous)
    if "sign" in said and role == "level":
        role = "change"
    points = _POINTS.match(sentence, figure.end)
    if points:
        figure = replace(figure, percent=True, number=figure.number.scaleb(-2 if points["basis"] else 0))
    wrapped = (
        bool(re.fullmatch(r"\([^-−]*\)\D*", figure.text))
        or sentence[max(figure.start - 1, 0) : figure.end + 1] == f"({figure.text})"
    )
    aside = wrapped and not _BRACKETS_MEAN_MINUS.search(sentence[: figure.start].removesuffix("(")[-40:])
    if wrapped:
        figure = replace(figure, negative=not aside)
    sign = -1 if figure.negative or "minus" in said else int(bool(said & {"plus", "sign"}))
    return Amount(
        figure,
        unit=unit_after(sentence, figure.end) if not (figure.percent or figure.currency) else None,
        rate=rate_after(sentence, figure.end),
        role=role,
        direction=direction,
        sign=sign,
        aside=aside,
        bound=("above" in said) - ("below" in said),
        rough=bool(said & {"rough", "tilde"}),
        points=bool(points) or "point" in figure.text,
        neighbours=neighbours,
    )


def _role(lead: str, after: str, previous: Amount | None) -> tuple[Role, int]:
    direction = direction_of(re.split(r"[;,]|\b(?:but|while|and)\b", lead)[-1])
    carried = direction or (previous.direction if previous and not strong(telling(lead)) else 0)
    last = lead.rpartition(" ")[2].lower()
    if _BASE.search(lead):
        return "base", 0
    if last == "from":
        return "from", carried
    if last == "to" and (carried or (previous and previous.role == "from")):
        return "to", carried
    if previous and previous.role in ("base", "from") and lead in ("–", "-"):
        return previous.role, 0
    if _MOVED_BY.search(lead) or (last == "by" and direction):
        return "change", direction
    if following := _CHANGE_AFTER.match(after):
        comparative = {"more": 1, "above": 1, "less": -1, "fewer": -1, "below": -1}
        return "change", comparative.get(following[1]) or direction_of(following[1])
    if previous and previous.role == "change" and _SAME_AGAIN.fullmatch(lead):
        return "change", previous.direction
    return "level", 0


def _share_along_ranges(amounts: list[Amount], gaps: Sequence[str]) -> list[Amount]:
    """In `$36–56 million` and `10 to 14 days`, each end has what the other one states."""
    for number in range(len(amounts) - 1):
        low, high = amounts[number], amounts[number + 1]
        first, second = low.figure, high.figure
        if (
            high.role == "change"
            and gaps[number + 1].lstrip()[:1] == "("
            and gaps[number + 2][:1] == ")"
            and high.neighbours[0] in ("(", "(about", "(or")
        ):
            amounts[number] = replace(low, role="change", direction=high.direction, clause=high.clause)
        if _RANGE.fullmatch(gaps[number + 1]) and not (first.scale or first.percent or low.unit or second.negative):
            if first.number > second.number or (second.currency and not first.currency) or gaps[number + 1] == " - ":
                continue
            first = replace(first, scale=second.scale, percent=second.percent and not first.currency)
            subject = low.subject | high.subject
            amounts[number] = replace(low, figure=first, unit=high.unit, rate=high.rate, subject=subject)
            amounts[number + 1] = replace(high, figure=replace(second, currency=first.currency), subject=subject)
    return amounts


def _dated(amount: Amount, amounts: Sequence[Amount], mentions: Sequence[Mention], text: str) -> Amount:
    if (periods := _periods(amount, amounts, mentions, text)) is not None:
        return replace(amount, periods=periods)
    others = [other for other in amounts if other.role in ("from", "base") or len(mentions) > 1]
    taken = {mention for other in others for mention in _attached(other, amounts, mentions, text)}
    free = [m for m in mentions if m not in taken and not _AFTER_COMPARISON.search(text[: m.start][-60:])]
    # A year before a name, as in "the 2016 Plan", may only be part of it.
    leading = [m for m in free if m.end <= amount.figure.start and not re.match(" [A-Z]", text[m.end : m.end + 2])]
    leading = [m for m in leading if not _NEW_CLAUSE.search(text, m.end, amount.figure.start)]
    return replace(amount, periods=tuple(m.period for m in leading), implied=tuple(m.period for m in free))


def _periods(
    amount: Amount, amounts: Sequence[Amount], mentions: Sequence[Mention], text: str
) -> tuple[Period, ...] | None:
    """None where the sentence ties no period to the figure, yet may mean one of those that it names."""
    if amount.role == "change":
        return tuple(mention.period for mention in mentions)
    alike = [a for a in amounts if a.role != "change" and _kind(a) == _kind(amount)]
    apart = mentions[0].start >= alike[-1].figure.end or mentions[-1].end <= alike[0].figure.start
    if len(mentions) > 1 and apart and len(alike) > 1:
        periods = [mention.period for mention in mentions]
        if amount.role in ("from", "to") and len(periods) == 2:
            return (sorted(periods, key=lambda period: period.order)[amount.role == "to"],)
        in_order = len(alike) == len(periods) and all(other.role in ("level", "base") for other in alike)
        return (periods[alike.index(amount)],) if in_order else tuple(periods)
    if own := _attached(amount, amounts, mentions, text):
        return tuple(mention.period for mention in own)
    return () if amount.role in ("from", "base") or RELATIVE.search(amount.clause) else None


def _kind(amount: Amount) -> tuple[bool, str, Unit | None]:
    return amount.figure.percent, amount.figure.currency, amount.unit


def _attached(amount: Amount, amounts: Sequence[Amount], mentions: Sequence[Mention], text: str) -> list[Mention]:
    """The periods that follow the figure within its clause, as in `$5 million of sales in 2022`."""
    end = amount.figure.end
    limit = next((other.figure.start for other in amounts if other.figure.start >= end), len(text))
    following = [mention for mention in mentions if end <= mention.start < limit]
    if not following or text[following[0].end :].lstrip("*").startswith(":"):
        return []
    between = text[end : following[0].start].rstrip("( ")
    if _BOUNDARY.search(between) or re.search(_COMPARED, between) or len(between.split()) > 8:
        return []
    listed = following[:1]
    for mention in following[1:]:
        if limit == len(text) and re.fullmatch(r"[\s,(]*(?:and|or|to|[–-])?\s*", text[listed[-1].end : mention.start]):
            listed.append(mention)
    return listed
