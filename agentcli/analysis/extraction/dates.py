"""The days that a text names, and whether one of them can be read two ways."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from agentcli.databases.sheets.dates import read_date
from agentcli.periods import find_periods

TWO_WAYS = "{text} can be read as {first} or as {second}"
OTHER_WAY = "By the file's other dates, {text} is {day}"
_IN_DIGITS = re.compile(r"(?<![\d./-])(?:\d\d?([./-])\d\d?\1(?:\d{4}|\d\d)|\d{4}年\d\d?月\d\d?日)(?![./-]?\d)")


@dataclass(frozen=True)
class Day:
    text: str
    start: int
    readings: dict[bool, str]
    """In ISO form, by whether the day comes first."""

    @property
    def has_two_readings(self) -> bool:
        return len(set(self.readings.values())) > 1


def days_in(text: str) -> list[Day]:
    in_digits = list(_in_digits(text))
    in_words = []
    for mention in find_periods(text):
        period = mention.period
        is_taken = any(mention.start <= day.start < mention.end for day in in_digits)
        if period.year and period.month and period.day and not is_taken:
            with suppress(ValueError):
                readings = dict.fromkeys((True, False), date(period.year, period.month, period.day).isoformat())
                in_words.append(Day(text[mention.start : mention.end], mention.start, readings))
    return sorted([*in_digits, *in_words], key=lambda day: day.start)


def doubt_about(value: str, quotes: Sequence[str], whole_text: str) -> str:
    """Why an ISO date may not be the day that its quotations mean. The file's other dates may settle the order."""
    # Which century 04/05/01 is in is for the judge to say.
    own = [day for quote in quotes for day in days_in(quote) if value[2:] in (r[2:] for r in day.readings.values())]
    if not own or not all(day.has_two_readings for day in own):
        return ""

    day = own[0]
    orders = {order for other in _in_digits(whole_text) if len(other.readings) == 1 for order in other.readings}
    if len(orders) != 1:
        return TWO_WAYS.format(text=day.text, first=day.readings[False], second=day.readings[True])
    meant = day.readings[orders.pop()]
    return "" if meant[2:] == value[2:] else OTHER_WAY.format(text=day.text, day=meant)


def _in_digits(text: str) -> Iterator[Day]:
    for found in _IN_DIGITS.finditer(text):
        readings = read_date(found[0])
        if found[1] == "." and True in readings:  # nobody puts the month first in 04.05.2001
            readings = dict.fromkeys((True, False), readings[True])
        if readings:
            yield Day(found[0], found.start(), readings)
