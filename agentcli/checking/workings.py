"""Arithmetic that an answer writes out, done again."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from agentcli.checking.claims import Claim
from agentcli.checking.ledger import Fact, Ledger, Operands, computed
from agentcli.checking.lines import Line
from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure, read_figures, scale_word, written
from agentcli.evidence.model import Evidence
from agentcli.text.arithmetic import calculate

# In a skeleton, a number is `#` (or `~` with a minus of its own), padded with `_` to its length.
_TERM = r"(?:[(\[] ?|[-−] ?){0,6}[#~]_*(?: ?[)\]]){0,6}"
_EXPRESSION = re.compile(rf"{_TERM}(?:(?: ?[-−–+×*/÷^] ?| x | (?=~)){_TERM})+")
_OPERATOR = re.compile(r"[+×*÷]| [-−–/x] |\)/|/\(")
_EQUALS = re.compile(r"[\s\0]*[=≈][\s\0~]*")
_MOST_DIGITS = 40


@dataclass(frozen=True)
class Working:
    start: int
    end: int
    operands: Operands
    """Their offsets count from the working's start."""
    values: tuple[Fact, ...]
    """What it comes to, on each way of reading its percentages and its rounded operands."""
    result: Figure | None
    """The figure that an equals sign joins it to."""


def workings_in(claim: Claim, ledger: Ledger, decimal: str) -> Iterator[Working]:
    skeleton = _skeleton(claim.text, decimal)
    spans = [_balanced(claim.text, *found.span()) for found in _EXPRESSION.finditer(skeleton)]
    alone = [figure for figure in claim.figures if not any(start <= figure.start < end for start, end in spans)]
    for start, end in spans:
        text = claim.text[start:end]
        result = _result(skeleton, start, end, alone)
        if result is None and not _OPERATOR.search(text):  # `10–14` is a range, and `24/7` a phrase
            continue
        operands = ledger.operands(text, claim.cites, decimal or ".")
        if values := tuple(_values(text, operands, decimal or ".")):
            yield Working(start, end, operands, values, result)


def _skeleton(text: str, decimal: str) -> str:
    characters = list(re.sub(r"[#~_]", " ", text.replace("**", "\0\0")))
    if bullet := re.match(r"\s*[-*+] ", text):
        characters[: bullet.end()] = " " * bullet.end()
    for figure in read_figures(text, everything=True, decimal=decimal):
        unit = re.match(r" (?!x )[^\W\d]+(?= [-−+×*/÷=])", text[figure.end : figure.end + 24])
        end = figure.end + (len(unit[0]) if unit else 0)
        characters[figure.start : end] = ("~" if figure.text[0] in "-−" else "#").ljust(end - figure.start, "_")
    return "".join(characters)


def _balanced(text: str, start: int, end: int) -> tuple[int, int]:
    """Without the brackets that belong to the sentence and not to the sum."""
    while text[start] == "(" and text.count("(", start, end) > text.count(")", start, end):
        start += 1
    while text[end - 1] == ")" and text.count(")", start, end) > text.count("(", start, end):
        end -= 1
    depths = [text.count("(", start, at) - text.count(")", start, at) for at in range(start + 1, end)]
    return (start + 1, end - 1) if text[start] == "(" and min(depths) > 0 else (start, end)


def _result(skeleton: str, start: int, end: int, figures: list[Figure]) -> Figure | None:
    # In "rent of 900 + fees of 50 - 10 = 940", the numbers that stand together are not the whole sum.
    if _OPERATOR.search(re.split(r"[=≈:;,]", skeleton[:start])[-1]):
        return None
    for figure in figures:
        between = skeleton[end : figure.start] if figure.start >= end else skeleton[figure.end : start]
        if _EQUALS.fullmatch(between):
            return figure
    return None


def _values(text: str, operands: Operands, decimal: str) -> Iterator[Fact]:
    figures = read_figures(text, everything=True, decimal=decimal)
    if any(abs(figure.number.adjusted()) > _MOST_DIGITS for figure in figures):
        return

    has_percent = any(figure.percent for figure in figures)
    unrounded = [_unrounded(figure, operands.traced.get(figure)) for figure in figures]
    roundings = [figures] if unrounded == figures else [figures, unrounded]
    readings = [False, True] if has_percent else [False]
    for numbers in roundings:
        for as_fractions in readings:
            with suppress(ToolError):
                expression = _in_numbers(text, numbers, as_fractions)
                result = _as_figure(Decimal(calculate(expression)), figures, expression, as_fractions)
                piece = Evidence("calculation", "", f"{text} = {result.text}")
                yield computed(Line(piece, piece.text), result, operands)


def _unrounded(figure: Figure, fact: Fact | None) -> Figure:
    if fact is None or not figure.rounds(fact.figure.size):
        return figure
    return replace(figure, number=fact.figure.number.scaleb(fact.figure.scale - figure.scale))


def _as_figure(value: Decimal, operands: list[Figure], expression: str, as_fractions: bool) -> Figure:
    """A sum or a difference is in the unit of its operands."""
    if abs(value.adjusted()) > _MOST_DIGITS:
        raise ToolError("The result is too long to be a figure")
    only_adds = not re.search(r"[*×x/÷^]", expression)
    like = max(operands, key=lambda figure: (bool(figure.scale), bool(figure.currency)))
    if not only_adds or (like.scale and not scale_word(like.scale)):
        return Figure(f"{value:,f}", 0, abs(value), negative=value < 0)

    number = abs(value).scaleb(-like.scale).normalize()
    percent = like.percent and not as_fractions
    text = written(float(value), like, max(-int(number.as_tuple().exponent), 0)) + ("%" if percent else "")
    return Figure(text, 0, number, like.scale, value < 0, percent, like.currency)


def _in_numbers(text: str, figures: list[Figure], as_fractions: bool) -> str:
    parts, at = [], 0
    for figure in figures:
        number = figure.number.scaleb(figure.scale - (2 if figure.percent and as_fractions else 0))
        parts += [_operators(text[at : figure.start]), f"{'-' if figure.negative else ''}{number:f}"]
        at = figure.end
    return "".join([*parts, _operators(text[at:])])


def _operators(between: str) -> str:
    return re.sub(r"\b(?!x\b)[^\W\d]+", "", between).replace("[", "(").replace("]", ")")
