"""Reads a date however it is spelled."""

import datetime
import json
import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from agentcli.databases.sheets.numbers import narrow
from agentcli.periods import full_year

_TIME = re.compile(r"(.+?)(?:[T ,]+(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)?(Z|[-+]\d\d:?\d\d)?)?", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|º|\.)?", r"(?P<month>[^\W\d_]{3,12})\.?"
_DAY_MONTH = re.compile(rf"(?i){_WEEKDAY}{_DAY}(?: of | de |[-/ ])?{_MONTH}(?: de |,?[-/ ]?)(?P<year>\d{{4}}|\d\d)")
_MONTH_DAY = re.compile(rf"(?i){_WEEKDAY}{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<year>\d{{4}})")


@lru_cache(maxsize=50_000)
def read_date(text: str) -> dict[bool, str]:
    """The date in ISO form, with its time if it has one, by whether the day comes first. Empty if it is no date."""
    parts = _TIME.fullmatch(narrow(text)) if 5 < len(text) < 50 and re.search(r"\d\d", text) else None
    if parts is None:
        return {}
    readings = {}
    for day_first in (True, False):
        with suppress(ValueError):
            date = _day(parts[1], day_first)
            hour = int(parts[2] or 0)
            if half := parts[6]:
                hour = hour % 12 + (12 if half.lower() == "pm" else 0)
            time = datetime.time(hour, int(parts[3] or 0), int(parts[4] or 0))
            readings[day_first] = f"{date} {time}{parts[5] or ''}{parts[7] or ''}".removesuffix(" 00:00:00")
    return readings


def from_serial(days: float) -> str:
    """A date as a spreadsheet counts it. A fraction is the time of day."""
    moment = datetime.datetime(1899, 12, 30) + datetime.timedelta(seconds=round(days * 86_400))
    return str(moment).removesuffix(" 00:00:00")


def _day(text: str, day_first: bool) -> datetime.date:
    if numeric := _YEAR_LAST.fullmatch(text):
        if numeric[2] == "." and len(numeric[4]) == 2 and min(len(numeric[1]), len(numeric[3])) == 1:
            raise ValueError(text)  # 1.2.10 is as likely a version
        first, second = int(numeric[1]), int(numeric[3])
        return datetime.date(full_year(numeric[4]), *((second, first) if day_first else (first, second)))
    if numeric := _YEAR_FIRST.fullmatch(text):
        return datetime.date(*map(int, numeric.groups()))
    spelled = _DAY_MONTH.fullmatch(text) or _MONTH_DAY.fullmatch(text)
    if spelled and (month := _months().get(spelled["month"].lower())):
        return datetime.date(full_year(spelled["year"]), month, int(spelled["day"]))
    raise ValueError(text)


@cache
def _months() -> dict[str, int]:
    """From Unicode's CLDR, by scripts/make_month_names.py."""
    numbers: dict[str, int] = json.loads(Path(__file__).with_name("month_names.json").read_bytes())
    return numbers
