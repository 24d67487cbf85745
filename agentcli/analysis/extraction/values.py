"""Turns what a model says into a value of its column's type."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from agentcli.checking.number_words import language_of, spelled_figures
from agentcli.evidence.fields import Field
from agentcli.evidence.figures import read_figures
from agentcli.evidence.findings import as_text
from agentcli.evidence.model import Value
from agentcli.text.cells import fits_float
from agentcli.text.sentences import squeeze
from agentcli.text.words import terms, words

_DIGITS = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
# Lengths of time that convert exactly: each in the smallest unit of its kind.
_LENGTHS = ({"year": 12, "month": 1}, {"week": 7, "day": 1})


def typed(field: Field, said: object) -> Value | None:
    """None if it is not of the column's type."""
    text = as_text(said)
    word = text.casefold().rstrip(".")
    match field.type:
        case "number":
            return as_number(Decimal(text)) if _DIGITS.fullmatch(text) else None
        case "date":
            with suppress(ValueError):
                return date.fromisoformat(text).isoformat() if _ISO_DAY.fullmatch(text) else None
            return None
        case "boolean":
            return _BOOLEANS.get(word)
        case "choices":
            return next((choice for choice in field.choices if choice.casefold().rstrip(".") == word), None)
        case "list":
            members = map(as_text, said) if isinstance(said, list) else map(squeeze, text.split(";"))
            return tuple(dict.fromkeys(filter(None, members)))
    return word.capitalize() if word in ("yes", "no") else text


def as_number(number: Decimal) -> int | float | None:
    if number == number.to_integral_value():
        return int(number)
    return float(number) if fits_float(number) else None


def number_in(copied: str, question: str, decimal: str) -> int | float | None:
    """The number that a file's words give, where code can tell that it is in the unit that the question asks for."""
    copied = re.sub(r"(?i)^one(?=[ -](?:year|month|week|day)\b)", "1", copied)  # which alone is no figure
    figures = read_figures(copied, everything=True, decimal=decimal)
    figures += spelled_figures(copied, language_of(f"{question} {copied}"))
    sizes = {figure.number.scaleb(figure.scale) for figure in figures}
    if len(sizes) != 1:
        return None

    first, last = min(figures, key=lambda figure: figure.start), max(figures, key=lambda figure: figure.end)
    is_negative = first.negative and not re.search(r"\w", copied[: first.start])  # and not "one (1) year"
    number = -sizes.pop() if is_negative else sizes.pop()
    unit = words(copied[last.end :])[:1]
    asked = set(terms(question))
    if not unit or not last.plain:
        return as_number(number)

    for lengths in _LENGTHS:
        wanted = [size for name, size in lengths.items() if asked.intersection(terms(name))]
        if (size := lengths.get(unit[0].removesuffix("s"))) and len(wanted) == 1:
            return as_number(number * size / wanted[0])
    return as_number(number) if asked.intersection(terms(unit[0])) else None
