"""Reads a cell as a spreadsheet saved it: whether it is still what was written and, if not, what a person typed."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal

from agentcli.analysis.extraction.values import as_number, typed
from agentcli.databases.sheets.dates import read_date
from agentcli.databases.sheets.numbers import read_number
from agentcli.evidence.fields import Field
from agentcli.evidence.findings import as_text
from agentcli.evidence.model import Value
from agentcli.render.spreadsheets import csv_value, stored_value
from agentcli.text.sentences import squeeze

_SHORTENED = re.compile(r"-?\d(?:[.,](\d+))?E[-+]\d+")  # 1.23457E+11
_MOST_DIGITS_SHOWN = 11  # by Excel, which saves a CSV as it shows it


@dataclass(frozen=True)
class Entry:
    value: object = None
    comment: str = ""
    lacks_result: bool = False
    """It is a formula that no spreadsheet has worked out since the last run."""

    @property
    def text(self) -> str:
        value = self.value
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        return unicodedata.normalize("NFC", as_text(value))


@dataclass(frozen=True)
class Spelling:
    """How a file writes its values."""

    is_typed: bool
    """Its cells have types. Otherwise a spreadsheet has rewritten whatever looks like a number or a date."""
    decimal: str = "."
    day_first: bool | None = None
    is_guessed: bool = False
    """No date shows for certain whether the day comes first."""

    def with_date_order(self, cells: Iterable[tuple[Entry, Value | None]]) -> "Spelling":
        """The order under which most of these cells still have the dates that were written."""
        votes: Counter[bool] = Counter()
        certain: Counter[bool] = Counter()
        for entry, written in cells:
            readings, days = read_date(entry.text), read_date(as_text(written)).values()
            if len(readings) == 1:
                certain.update(readings.keys())
            elif len(set(readings.values())) == 2 and "." in entry.text:
                certain[True] += 1
            elif len(set(readings.values())) == 2:
                votes.update(order for order, day in readings.items() if day[2:] in (own[2:] for own in days))
        counted = certain or votes
        if counted[True] == counted[False]:
            return replace(self, is_guessed=bool(counted))
        return replace(self, day_first=counted[True] > counted[False], is_guessed=not certain)

    def holds(self, entry: Entry, written: Value | None) -> bool:
        found, text = entry.text, as_text(written)
        forms = (text, stored_value(text), csv_value(text))
        if found in (Entry(form).text for form in forms):
            return True
        if not found or not text or self.is_typed:
            return False

        # A code page turns the letters that it lacks into question marks.
        is_recoded = len(found) == len(text) and all(
            now == then or (now == "?" and not then.isascii()) for now, then in zip(found, text, strict=True)
        )
        day = self._day(found)
        is_same_day = day is not None and day[2:] in (own[2:] for own in read_date(text).values())
        return is_recoded or is_same_day or self._is_same_number(found, text)

    def value_of(self, entry: Entry, field: Field) -> Value | None:
        """What is not of the column's type stays the text that was typed."""
        text = entry.text
        if not text or field.type == "text":
            return text or None
        if field.type == "date":
            return self._day(text) or text
        if field.type == "list" and isinstance(entry.value, str):
            return tuple(filter(None, map(squeeze, re.split(r"[;\n]", entry.value))))

        value: Value | None
        if field.type == "number" and isinstance(entry.value, str):
            number = self._number(text)
            value = as_number(Decimal(repr(number[0]))) if number and not number[1] else None
        else:
            value = typed(field, text)
        return text if value is None else value

    def _day(self, text: str) -> str | None:
        readings = read_date(text)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        return None if self.day_first is None else readings.get(self.day_first)

    def _number(self, text: str, decimal: str = "") -> tuple[float, str] | None:
        """With its unit."""
        if (number := read_number(text)) is None:
            return None
        return number.values.get(decimal or self.decimal, next(iter(number.values.values()))), number.unit

    def _is_same_number(self, found: str, written: str) -> bool:
        now, then = self._number(found), self._number(written, ".")
        if now is None or then is None or now[1] != then[1]:
            return False
        if shortened := _SHORTENED.fullmatch(found):
            places = max(len(shortened[1] or ""), 2)
            return math.isclose(now[0], then[0], rel_tol=0.51 * 10.0**-places)
        was_rounded = len(found) >= _MOST_DIGITS_SHOWN and len(written) > len(found)
        return now[0] == then[0] or (was_rounded and math.isclose(now[0], then[0], rel_tol=1e-8))
