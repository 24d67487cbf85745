"""Arithmetic that an answer writes beside its result, done again."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from agentcli.errors import ToolError
from agentcli.evidence.amounts import Amount
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.ledger import Ledger, Operands
from agentcli.evidence.model import Evidence
from agentcli.text.arithmetic import calculate

# In a skeleton, a number is `#` (or `~` with a minus of its own), padded with `_` to its length.
_TERM = r"(?:[(\[] ?|[-−] ?){0,6}[#~]_*(?: ?[)\]]){0,6}"
_EXPRESSION = re.compile(rf"{_TERM}(?:(?: ?[-−–+×*/÷^] ?| x | (?=~)){_TERM})+")
_MOST_DIGITS = 40
_EQUALS = re.compile(r"[\s*]*(?:[=≈]|equals|gives|is)[\s*]*(?:about |approximately |~)?")
_INTRODUCES = re.compile(r"[\s*]*(?:[a-z]+[\s*]*)?(?:[=≈:,(]\s*)?(?:[a-z.]+,? ){0,3}\(?")


@dataclass(frozen=True)
class Working:
    start: int
    end: int
    result: Amount | None
    """The figure that it is said to give."""
    operands: Operands
    """Their offsets count from the working's start."""
    values: tuple[Fact, ...]
    """What it comes to, on each way of reading its scales and percentages."""
    asserted: bool
    """Joined to its result by an equals sign."""


def workings_in(claim: Claim, words: frozenset[str], ledger: Ledger) -> Iterator[Working]:
    for found in _EXPRESSION.finditer(_skeleton(claim)):
        start, end = _balanced(claim.text, *found.span())
        text = claim.text[start:end]
        before = [amount for amount in claim.amounts if amount.figure.end <= start][-1:]
        after = [amount for amount in claim.amounts if amount.figure.start >= end][:1]
        if after and _EQUALS.fullmatch(claim.text[end : after[0].figure.start]):
            result, asserted = after[0], True
        elif before and _INTRODUCES.fullmatch(between := claim.text[before[0].figure.end : start]):
            result, asserted = before[0], "=" in between
        else:
            result, asserted = None, False
        # Without an equals sign, `10–14` is a range and `24/7` a phrase.
        if not asserted and not re.search(r"[+×*÷]| [-−/x] |[()]", text) and result is None:
            continue
        operands = ledger.operands(text, words, claim.cites)
        values = tuple(_values(text, operands, ledger))
        if values:
            yield Working(start, end, result, operands, values, asserted)


def _skeleton(claim: Claim) -> str:
    characters = list(re.sub(r"[#~_]", " ", claim.text.replace("**", "\0\0")))
    units = {amount.figure.end: amount.unit for amount in claim.amounts}
    for figure in read_figures(claim.text, everything=True):
        word = (
            re.match(r" [a-z]+(?= [-−+×*/÷=])", claim.text[figure.end : figure.end + 24])
            if figure.end in units
            else None
        )
        end = figure.end + (len(word[0]) if word and word[0] != " x" else 0)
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


def _values(text: str, operands: Operands, ledger: Ledger) -> Iterator[Fact]:
    figures = read_figures(text, everything=True, decimal=".")
    if any(abs(figure.number.adjusted()) > _MOST_DIGITS for figure in figures):
        return
    percent = any(figure.percent for figure in figures)
    readings = [(False, text.startswith("- "))] if not percent else [(False, False), (True, False)]
    if text.startswith("- "):  # a bullet, or a minus
        readings.append((False, False))
    for as_fraction, bullet in readings:
        with suppress(ToolError):
            value = calculate(_in_numbers(text, figures, as_fraction)[bullet:])
            results = read_figures(value, everything=True, decimal=".")
            if len(results) != 1:  # too long to be a figure
                continue
            (result,) = results
            item = Evidence("calculation", "", f"{text[2 * bullet :]} = {value}")
            yield ledger.calculated(
                item, replace(result, percent=percent and not as_fraction and "/" not in text), operands
            )


def _in_numbers(text: str, figures: list[Figure], as_fraction: bool) -> str:
    parts, at = [], 0
    for figure in figures:
        number = figure.number.scaleb(figure.scale - 2 * (figure.percent and as_fraction))
        parts += [
            re.sub(r"[a-wyz]+|(?<=[a-z])x", "", text[at : figure.start]),
            f"{'-' if figure.negative else ''}{number:f}",
        ]
        at = figure.end
    return ("".join(parts) + re.sub("[a-z]+", "", text[at:])).replace("[", "(").replace("]", ")")
