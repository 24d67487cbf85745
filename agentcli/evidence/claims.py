"""Cuts an answer into claims: its sentences, list items and table rows, each with its figures and citations."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from agentcli.evidence.amounts import RELATIVE, Amount, dated, is_spelled_aside, read_amounts, short_sentences
from agentcli.evidence.marks import CODE, Mark
from agentcli.evidence.vocabulary import CHANGE, polarity_of, strong, telling
from agentcli.periods import Period, asked_periods, without_periods
from agentcli.text.sentences import sentences

_RULE = re.compile(r"[\s|:=*_-]*")
_ITEM = re.compile(r"\s*(?:[-*•+]|\d{1,2}[.)])\s")
_HEADING = re.compile(r"\s*(?:#+ .*|\*\*[^*\d]+\*\*:?|.*:\**)\s*")
_SCALE_NOTE = re.compile(
    r"(?i)(?<![\d.] )\b(?:(thousand|million|billion)s\b(?! of (?!dollars|euros|pounds|U\.?S))"
    r"|in (thousand|million|billion))"
    r"|[$€£] ?(k|m|mn|mm|bn?|thousand|million|billion)\b|['’$€£](000)s?\b|\((000)s?\)"
)


@dataclass(frozen=True)
class Claim:
    text: str
    start: int
    amounts: tuple[Amount, ...]
    """Their figures' offsets count from the claim's start."""
    cites: frozenset[int]
    words: frozenset[str]
    """Its own telling words, with those of the line that introduces it."""
    periods: tuple[Period, ...]
    """All that it names or, failing any, that its introduction or the question does."""
    paragraph: int
    listed: bool = False
    """A list item or a table row."""
    heading: bool = False

    @property
    def bare(self) -> bool:
        """Whether it leaves it to the question to say what it is about."""
        return not strong(self.words)


@dataclass(frozen=True)
class _Lead:
    """What a figure is about where its own sentence does not say."""

    text: str
    words: frozenset[str]
    periods: tuple[Period, ...]


@dataclass(frozen=True)
class _Line:
    text: str
    start: int
    paragraph: int
    introduction: str
    header: tuple[str, ...]
    """The column headings, if it is a table row."""
    listed: bool
    heading: bool


def scales_noted(text: str) -> frozenset[int]:
    """The scales that a text gives for all of its figures, as in `($ millions)` or `£'000`."""
    notes = ("".join(found).lower() for found in _SCALE_NOTE.findall(text))
    return frozenset({"t": 3, "k": 3, "0": 3, "m": 6, "b": 9}[note[0]] for note in notes)


@lru_cache(maxsize=20_000)
def words_of(text: str) -> frozenset[str]:
    """Telling words, with years but no other part of a date: `2025 Notes` is not `2027 Notes`."""
    return telling(without_periods(text)) | {str(m.period.year) for m in dated(text) if m.period.year}


def claims_in(answer: str, question: str, marks: Sequence[Mark] = (), decimal: str = "") -> list[Claim]:
    asked = _Lead(question, words_of(question), tuple(p for p in asked_periods(question) if p.back is None))
    claims: list[Claim] = []
    answered = False
    for line in _lines(answer):
        lead = _lead(line.introduction, asked)
        for start, part in [(0, line.text)] if line.header else short_sentences(line.text):
            amounts = _in_row(part, line.header, decimal) if line.header else _in_sentence(part, decimal)
            own = tuple(mention.period for mention in dated(part))
            words = _without_figures(part, amounts).union(*(amount.subject for amount in amounts))
            if lead is not asked:
                words |= lead.words
            # Once the question is answered, the answer may go on to other periods.
            lead_dates = not own and (lead is not asked or not answered)
            answered = answered or bool(amounts)
            start += line.start
            claim = Claim(
                answer[start : start + len(part)],
                start,
                tuple(_completed(amount, words, lead, asked, lead_dates) for amount in amounts),
                frozenset(),
                words,
                own or lead.periods,
                line.paragraph,
                line.listed,
                heading=line.heading and not amounts,
            )
            claims.append(claim)
    return _with_citations(claims, marks)


def _lines(answer: str) -> Iterator[_Line]:
    # Numbers in code are not claims, but a number set as code is.
    text = CODE.sub(lambda code: re.sub(r"[^\n]", " ", code[0]) if re.search("[A-Za-z]", code[0]) else code[0], answer)
    lines = text.rstrip().split("\n")
    header: tuple[str, ...] = ()
    introduction, paragraph, offset = "", 0, 0
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if not line.strip():
            paragraph, header = paragraph + 1, ()
        elif following and "|" in line and "|" in following and "-" in following and _RULE.fullmatch(following):
            header = tuple(cell for _, cell in _cells(line))
        elif not _RULE.fullmatch(line):
            columns = header if "|" in line else ()
            listed, introduces = bool(columns or _ITEM.match(line)), bool(_HEADING.fullmatch(line))
            heading = introduces and following is not None and len(sentences(line)) == 1
            yield _Line(line, offset, paragraph, introduction if listed else "", columns, listed, heading)
            if introduces or not listed:
                introduction = sentences(line)[-1][-300:] if introduces else ""
        offset += len(line) + 1


def _lead(introduction: str, asked: _Lead) -> _Lead:
    if not introduction:
        return asked
    words = _without_figures(introduction, read_amounts(introduction))
    return _Lead(introduction, words, tuple(mention.period for mention in dated(introduction)) or asked.periods)


def _without_figures(text: str, amounts: Sequence[Amount]) -> frozenset[str]:
    characters = list(text)
    for amount in amounts:
        characters[amount.figure.start : amount.figure.end] = " " * len(amount.figure.text)
    return words_of("".join(characters))


def _in_sentence(sentence: str, decimal: str) -> list[Amount]:
    return [amount for amount in read_amounts(sentence, decimal) if not is_spelled_aside(amount, sentence)]


def _cells(line: str) -> Iterator[tuple[int, str]]:
    for found in re.finditer(r"[^|]+", line):
        if found[0].strip() or 0 < found.start() < found.end() < len(line):
            yield found.start(), found[0]


def _in_row(line: str, header: Sequence[str], decimal: str) -> list[Amount]:
    cells = [(start, cell, _in_sentence(cell, decimal)) for start, cell in _cells(line)]
    label = " ".join(cell for _, cell, amounts in cells[:2] if not amounts)
    amounts = []
    for (start, _, found), column in zip(cells, [*header, *[""] * len(cells)], strict=False):
        if column.strip().lower() in ("#", "no.", "rank", "page", "pages", "section", "source"):
            continue
        periods = tuple(mention.period for mention in dated(column) or dated(label))
        for amount in found:
            clause = f"{label} {column} {amount.clause}"
            amounts.append(
                replace(
                    amount,
                    figure=replace(amount.figure, start=start + amount.figure.start),
                    subject=amount.subject | words_of(label) | telling(without_periods(column)),
                    clause=clause,
                    column=column.strip(),
                    periods=amount.periods or periods,
                    role="change" if CHANGE.search(column) else amount.role,
                    polarity=polarity_of(clause),
                )
            )
    return amounts


def _completed(amount: Amount, words: frozenset[str], lead: _Lead, asked: _Lead, lead_dates: bool) -> Amount:
    """The amount, with what its clause leaves unsaid taken from its sentence, its introduction or the question."""
    relative = RELATIVE.search(amount.clause)
    years = frozenset(word for word in words if word.isdigit())
    if strong(amount.subject):
        amount = replace(amount, subject=amount.subject | years)
    elif strong(words):
        amount = replace(amount, subject=words, clause=f"{lead.text[:300]} {amount.clause}")
    else:
        clause = f"{asked.text[:300]} {amount.clause}"
        amount = replace(amount, subject=words | asked.words, clause=clause)
    undated = lead_dates and not (amount.periods or relative)
    if undated and len(lead.periods) == 1 and amount.role in ("level", "to"):
        amount = replace(amount, implied=lead.periods)
    return amount


def _with_citations(claims: list[Claim], marks: Sequence[Mark]) -> list[Claim]:
    """A mark belongs to the claim that it stands in or just after."""
    places = [mark.at for mark in marks]
    cited: list[Claim] = []
    for claim, following in zip(claims, [*claims[1:], None], strict=False):
        first = bisect_right(places, claim.start) if cited else bisect_left(places, 0)
        last = bisect_right(places, following.start) if following else len(places)
        cited.append(replace(claim, cites=frozenset[int]().union(*(mark.numbers for mark in marks[first:last]))))
    return cited
