"""Cuts an answer into claims: its sentences, list items and table rows, each with its figures and citations."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.checking.lines import short_sentences
from agentcli.checking.marks import CODE, Mark
from agentcli.evidence.figures import Figure, read_amounts
from agentcli.text.sentences import sentences, squeeze
from agentcli.text.words import terms

_RULE = re.compile(r"[\s|:=*_-]*")
_ITEM = re.compile(r"\s*(?:[-*•+]|\d{1,2}[.)])\s")
_HEADING = re.compile(r"\s*(?:#+ .*|\*\*[^*\d]+\*\*:?|.*[:：]\**)\s*")
_MARKUP = re.compile(r"^\s*(?:[-*•+]|\d{1,2}[.)]|#+)\s+|\*\*|(?<!\w)\*(?=\w)|(?<=[\w.])\*(?!\w)|`")
_SENTENCE_END = re.compile(r"[.!?。！？][\"”’)*]*$")
_CLAUSE_END = re.compile(r"[;,]\s|[()，；]")
_LONGEST_LEAD = 300


@dataclass(frozen=True)
class Claim:
    text: str
    start: int
    figures: tuple[Figure, ...]
    """Their offsets count from the claim's start."""
    lead: str = ""
    """The line that introduces its list or table."""
    columns: tuple[str, ...] = ()
    """The headings over it, if it is a table's row."""
    is_heading: bool = False
    is_bare: bool = False
    """It is an answer such as "Ohio" or "$4,865", which says nothing without the question."""
    is_stated: bool = False
    """Code wrote it from the evidence, so only whether it answers the question is open."""
    cites: frozenset[int] = frozenset()

    @cached_property
    def plain(self) -> str:
        """Without Markdown. A row has each cell under its heading."""
        if not self.columns:
            return squeeze(_MARKUP.sub("", self.text))
        cells = (squeeze(_MARKUP.sub("", cell)) for _, cell in _cells(self.text))
        pairs = zip(self.columns, cells, strict=False)
        return "; ".join(f"{column}: {cell}".removeprefix(": ") for column, cell in pairs if cell)

    @cached_property
    def words(self) -> frozenset[str]:
        """Its search terms, without its figures."""
        characters = list(self.text)
        for figure in self.figures:
            characters[figure.start : figure.end] = " " * len(figure.text)
        return frozenset(terms("".join(characters)))

    def words_about(self, figure: Figure, asked: frozenset[str]) -> frozenset[str]:
        """All that may say what the figure is. `asked` are the words of the question."""
        words = self.words.union(terms(f"{self.lead} {self.column_of(figure)}"))
        return words | asked if self.is_bare else words

    def words_beside(self, figure: Figure) -> frozenset[str]:
        """Those of the figure's own clause, or of its row's label and its column."""
        if self.columns:
            return frozenset(terms(f"{next(_cells(self.text))[1]} {self.column_of(figure)}"))
        start = max((other.end for other in self.figures if other.end <= figure.start), default=0)
        end = min((other.start for other in self.figures if other.start >= figure.end), default=None)
        before = self.words.intersection(terms(_CLAUSE_END.split(self.text[start : figure.start])[-1]))
        after = self.words.intersection(terms(_CLAUSE_END.split(self.text[figure.end : end])[0]))
        return before if before and end is not None else before | after

    def column_of(self, figure: Figure) -> str:
        place = sum(start <= figure.start for start, _ in _cells(self.text)) - 1
        return self.columns[place] if 0 <= place < len(self.columns) else ""


def claims_in(answer: str, marks: Sequence[Mark] = (), decimal: str = "") -> list[Claim]:
    """`answer` is without its citation marks. `decimal` is the decimal mark that it is written with, if known."""
    claims = []
    for line in _lines(answer):
        parts = [(0, line.text)] if line.columns else short_sentences(line.text)
        for offset, part in parts:
            start = line.start + offset
            figures = tuple(_with_ranges_completed(read_amounts(part, decimal), part))
            is_heading = line.is_heading and not figures
            text = answer[start : start + len(part)]
            claims.append(replace(line, text=text, start=start, figures=figures, is_heading=is_heading))

    if claims and _is_bare(claims[0], is_alone=len(claims) == 1):
        claims[0] = replace(claims[0], is_bare=True)
    return _with_citations(claims, marks)


def _lines(answer: str) -> Iterator[Claim]:
    lines = CODE.sub(_without_code, answer).rstrip().split("\n")
    columns: tuple[str, ...] = ()
    lead, start = "", 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line.strip() or (columns and "|" not in line):
            columns = ()

        if "|" in line and "|" in following and "-" in following and _RULE.fullmatch(following):
            columns = tuple(squeeze(_MARKUP.sub("", cell)) for _, cell in _cells(line))
        elif columns or _ITEM.match(line):
            if not _RULE.fullmatch(line):
                yield Claim(line, start, (), lead, columns)
        elif not _RULE.fullmatch(line):
            introduces = bool(_HEADING.fullmatch(line)) and start + len(line) < len(answer.rstrip())
            yield Claim(line, start, (), is_heading=introduces and len(sentences(line)) == 1)
            lead = squeeze(_MARKUP.sub("", sentences(line)[-1]))[-_LONGEST_LEAD:] if introduces else ""

        start += len(line) + 1


def _without_code(code: re.Match[str]) -> str:
    """The numbers in code are no figures, but a number that is only set as code is one."""
    return re.sub(r"\d", "_", code[0]) if re.search("[A-Za-z]", code[0]) else code[0]


def _cells(line: str) -> Iterator[tuple[int, str]]:
    for found in re.finditer(r"(?:\\\||[^|])+", line):
        if found[0].strip() or 0 < found.start() < found.end() < len(line):
            yield found.start(), found[0]


def _with_ranges_completed(figures: list[Figure], text: str) -> Iterator[Figure]:
    """In `$36–56 million`, the first end has the scale of the second."""
    for low, high in zip(figures, [*figures[1:], None], strict=False):
        if high and text[low.end : high.start] in ("–", "-") and not (low.scale or low.percent):
            yield replace(low, scale=high.scale, percent=high.percent)
        else:
            yield low


def _is_bare(claim: Claim, is_alone: bool) -> bool:
    if claim.columns or claim.is_heading:
        return False
    most_words = 1 if claim.figures else 2
    return len(claim.words) <= most_words or (is_alone and not _SENTENCE_END.search(claim.text))


def _with_citations(claims: list[Claim], marks: Sequence[Mark]) -> list[Claim]:
    """A mark belongs to the claim that it stands in or just after."""
    starts = [claim.start for claim in claims]
    for mark in marks if claims else ():
        place = max(bisect_right(starts, mark.at - 1) - 1, 0)
        claims[place] = replace(claims[place], cites=claims[place].cites | mark.numbers)
    return claims
