"""Units of measure, and numbers that are spelled out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from agentcli.evidence.figures import SMALL_NUMBERS, Figure, currency_after


@dataclass(frozen=True)
class Unit:
    name: str
    measures: str
    size: float


# The first spelling names the unit. A spelling with a capital letter, or of one letter, is matched as written.
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "millisecond ms": 0.001, "second sec": 1, "minute min": 60, "hour hr h": 3600, "day": 86_400, "week": 604_800,
        "month": 2_629_800, "year yr": 31_557_600,
    },
    "working time": {"business_day working_day": 1},
    "mass": {
        "milligram mg": 1e-6, "gram g": 0.001, "kilogram kg kilo": 1, "tonne ton": 1000, "pound lb": 0.45359237,
        "ounce oz": 0.028349523,
    },
    "length": {
        "millimetre millimeter mm": 0.001, "centimetre centimeter cm": 0.01, "metre meter m": 1,
        "kilometre kilometer km": 1000, "inch inches": 0.0254, "foot feet ft": 0.3048, "mile": 1609.344,
    },
    "volume": {"millilitre milliliter ml": 0.001, "litre liter L": 1, "gallon gal": 3.785411784},
    "speed": {"km/h kph": 1, "mph": 1.609344},
    "power": {"watt W": 1, "kilowatt kW": 1e3, "megawatt MW": 1e6, "gigawatt GW": 1e9, "horsepower hp": 745.7},
    "energy": {"Wh": 1, "kWh": 1e3, "MWh": 1e6, "GWh": 1e9},
    "data": {"byte": 1, "kilobyte KB kB": 1e3, "megabyte MB": 1e6, "gigabyte GB": 1e9, "terabyte TB": 1e12},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "voltage": {"volt V": 1, "kV": 1e3},
    "Celsius": {"°C degrees_Celsius": 1},
    "Fahrenheit": {"°F degrees_Fahrenheit": 1},
}  # fmt: skip
_BY_SPELLING = {
    spelling.replace("_", " "): Unit(spellings.split()[0].replace("_", " "), measures, size)
    for measures, units in _UNITS.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
}
CONVERSIONS = frozenset(
    one / other for units in _UNITS.values() for one in units.values() for other in units.values() if one != other
)
_SPELLINGS = "|".join(
    f"(?i:{spelling})s?" if spelling.islower() and len(spelling) > 1 else spelling
    for spelling in sorted(_BY_SPELLING, key=len, reverse=True)
)
_UNIT = re.compile(rf"\)?\**[ \u00a0-]?(?:(?:calendar|consecutive|full|more|additional) )?({_SPELLINGS})(?!\w)")
_RATE = re.compile(r"\**(?: [a-z]+){0,3}?(?: (?:a|an|per|each|every) | ?/ ?)(second|minute|hour|day|week|month|year)\b")
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate([*SMALL_NUMBERS, *_TEENS.split()])}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})[ -](?:{'|'.join(SMALL_NUMBERS[1:10])})|{_WORD})"
_SPELLED = re.compile(
    rf"\b(?P<number>{_BELOW_100}(?: hundred(?: (?:and )?{_BELOW_100})?)?)(?: (?P<scale>thousand|million|billion))?"
    r"(?P<percent> per ?cent)?\b",
    re.IGNORECASE,
)


def unit_after(text: str, end: int) -> Unit | None:
    found = _UNIT.match(text, end)
    if not found:
        return None
    forms = (found[1], found[1].lower(), found[1].lower().removesuffix("s"))
    return next(_BY_SPELLING[form] for form in forms if form in _BY_SPELLING)


def is_mentioned(unit: Unit, text: str) -> bool:
    spellings = "|".join(spelling for spelling, named in _BY_SPELLING.items() if named == unit)
    return bool(re.search(rf"(?i)(?<![a-z])(?:{spellings})s?\b", text))


def rate_after(text: str, end: int) -> str:
    """`day` in `900 pumps a day`, but nothing in `900 a year earlier`."""
    found = _RATE.match(text, end)
    return (
        found[1]
        if found and not re.match(r" (?:ago|earlier|before|later)", text[found.end() : found.end() + 9])
        else ""
    )


def spelled_figures(text: str) -> Iterator[Figure]:
    for found in _SPELLED.finditer(text):
        value = 0
        for word in re.findall(r"\w+", found["number"].casefold()):
            value = value * 100 if word == "hundred" else value + _VALUES.get(word, 0)
        scale = {"thousand": 3, "million": 6, "billion": 9}.get((found["scale"] or "").lower(), 0)
        currency = currency_after(text, found.end())
        yield Figure(found[0], found.start(), Decimal(value), scale, percent=bool(found["percent"]), currency=currency)
