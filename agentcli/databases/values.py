"""Gives a spreadsheet column its type, reading numbers and dates however they are spelled, and never by guessing."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agentcli.errors import DocumentError
from agentcli.periods import find_periods

_MISSING = {"-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９．，－／", "0123456789.,-/")
_SERIAL_DAYS = range(20_000, 60_000)  # 1954 to 2064, as a spreadsheet counts days
_NUMBER = re.compile(
    r"(\()?([-+−–])?\s?(?:[$€£¥]|USD|EUR|GBP)?\s?([-−])?(\d[\d.,'’\s]*|[.,]\d+)([eE][-+]?\d+)?\s?(?:[$€£¥%]|USD|EUR|GBP)?(\)|-)?"
)
_FORMS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)?(?:,\d+)?"),
}
_TIME = re.compile(r"(.+?)(?:[T ,]+(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)?(Z|[-+]\d\d:?\d\d)?)?", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")


class Conventions(NamedTuple):
    decimal: str | None = None
    day_first: bool | None = None
    delimiter: str = ""

    def learned(self, columns: Sequence[Sequence[Any]]) -> "Conventions":
        """What the file's unambiguous values say about the rest."""
        texts = {value for column in columns for value in column[:5000] if isinstance(value, str)}
        marks = {fits[0] for text in texts if len(fits := _decimal_marks(text)) == 1}
        orders = {firsts[0] for text in texts if len(firsts := _orders(text)) == 1}
        return self._replace(
            decimal=self.decimal or (marks.pop() if len(marks) == 1 else None),
            day_first=self.day_first if self.day_first is not None or len(orders) != 1 else orders.pop(),
        )


def is_value(cell: Any) -> bool:
    cell = _from_workbook(cell)
    return cell is not None and (not isinstance(cell, str) or bool(_decimal_marks(cell) or _date(cell, True)))


def typed_column(
    cells: Sequence[Any], lines: Sequence[int], where: str, conventions: Conventions
) -> tuple[str, list[Any]]:
    cells = [_from_workbook(cell) for cell in cells]
    texts = {
        cell: line
        for cell, line in zip(cells[::-1], lines[::-1], strict=True)
        if isinstance(cell, str) and cell.lower() not in _MISSING
    }
    numbers = [cell for cell in cells if cell is not None and not isinstance(cell, str)]
    identifier = any(re.fullmatch(r"0\d+|\d{16,}|\+\d{7,}|0\d[\d ]+", text) for text in texts)
    if (texts or numbers) and not identifier and all(map(_decimal_marks, texts)):
        mark = _decimal_mark(texts, where, conventions)
        values = [_number(cell, mark) if cell in texts else None if isinstance(cell, str) else cell for cell in cells]
        whole = all(value is None or (value == int(value) and abs(value) < 2**63) for value in values)
        named_date = re.search(r"(?i)column (?:\w*_)?(?:date|day)(?:_\w*)?$", where)
        if whole and named_date and all(value is None or int(value) in _SERIAL_DAYS for value in values):
            epoch = datetime.date(1899, 12, 30)
            return "DATE", [value and str(epoch + datetime.timedelta(value)) for value in values]
        return ("INTEGER", [v if v is None else int(v) for v in values]) if whole else ("REAL", values)
    if texts and not numbers and all(_date(text, True) or _date(text, False) for text in texts):
        day_first = _day_first(texts, where, conventions)
        return "DATE", [_date(cell, day_first) if cell in texts else None for cell in cells]
    odd = [text for text in texts if not _decimal_marks(text)]
    others = len(texts) + len(numbers) - len(odd)
    fractions = any(re.search(r"[.,]\d", str(cell)) for cell in (*texts, *numbers))
    # As text, a column of amounts would sort and add up wrongly without a word of warning.
    if (
        len(odd) == 1
        and not identifier
        and ((others > 1 and fractions) or (others > 20 and not re.search(r"\d", odd[0])))
    ):
        raise DocumentError(
            f"{where}, line {texts[odd[0]]}: '{odd[0]}' stands among numbers. Correct it or leave it empty"
        )
    return "TEXT", [cell if cell is None else str(cell) for cell in cells]


def _from_workbook(cell: Any) -> Any:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, str) and (guarded := re.fullmatch(r"=\"(.*)\"|'(\d+)", cell)):
        return guarded[1] or guarded[2] or None  # a spreadsheet's ways to keep leading zeros
    if isinstance(cell, str):
        return cell if re.search(r"[^\W\d]", cell) else cell.translate(_WIDE_DIGITS)
    return cell if cell is None or isinstance(cell, int | float) else str(cell)


def _decimal_marks(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    found = _NUMBER.fullmatch(text)
    if found is None or (found[5] and abs(int(found[5][1:])) > 300) or bool(found[1]) != (found[6] == ")"):
        return []
    return [mark for mark, form in _FORMS.items() if form.fullmatch(found[4].strip())]


def _number(text: str, mark: str) -> float | int:
    found = _NUMBER.fullmatch(text)
    assert found
    digits = re.sub(rf"[^\d{mark}]", "", found[4]).replace(",", ".") + (found[5] or "")
    value = int(digits) if digits.isdigit() else float(digits)
    return -value if found[1] or found[3] or found[6] or found[2] not in (None, "+") else value


def _decimal_mark(texts: dict[str, int], where: str, conventions: Conventions) -> str:
    possible = [mark for mark in _FORMS if all(mark in _decimal_marks(text) for text in texts)]
    unclear = [text for text in texts if re.search("[.,]", text)]
    if len(possible) == 1 or (possible and not unclear):
        return possible[0]
    if possible and (conventions.decimal or conventions.delimiter == ","):
        return conventions.decimal or "."
    text = min(unclear, key=texts.__getitem__)
    problem = (
        "is ambiguous: its mark may be decimal or group thousands"
        if possible
        else "and others use different decimal marks"
    )
    raise DocumentError(f'{where}, line {texts[text]}: \'{text}\' {problem}. Set decimal: "." or "," on the sql tool')


def _orders(text: str) -> list[bool]:
    """Whether the text is a date with the day first, the month first, or either."""
    return [first for first in (True, False) if _date(text, first)] if _NUMERIC_DATE.match(text) else []


def _day_first(texts: dict[str, int], where: str, conventions: Conventions) -> bool:
    possible = [first for first in (True, False) if all(_date(text, first) for text in texts)]
    unclear = [text for text in texts if _date(text, True) != _date(text, False)]
    if len(possible) == 1 or (possible and not unclear):
        return possible[0]
    if possible and conventions.day_first is not None:
        return conventions.day_first
    if possible and all("." in text for text in unclear):  # nowhere is the month written first with dots
        return True
    text = min(unclear, key=texts.__getitem__)
    problem = (
        "is ambiguous: the day or the month may come first"
        if possible
        else "and others put day and month in different orders"
    )
    raise DocumentError(
        f"{where}, line {texts[text]}: '{text}' {problem}. Set day_first: true or false on the sql tool"
    )


def _date(text: str, day_first: bool) -> str | None:
    """The date in ISO form, with its time if it has one."""
    parts = _TIME.fullmatch(text) if len(text) < 50 and re.search(r"\d", text) else None
    if parts is None:
        return None
    with suppress(ValueError):
        if numeric := _NUMERIC_DATE.fullmatch(parts[1]):
            day, month = (numeric[1], numeric[3]) if day_first else (numeric[3], numeric[1])
            date = datetime.date(_year(numeric[4]), int(month), int(day))
        elif iso := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", parts[1]):
            date = datetime.date(*map(int, iso.groups()))
        else:
            spelled = re.sub(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)\.(?= )", "", parts[1])
            spelled = (
                re.sub(r"(?<=[a-zA-Z][- ])(\d\d)$", lambda found: str(_year(found[1])), spelled)
                if spelled[:1].isdigit()
                else spelled
            )
            mention = next(iter(find_periods(spelled.title())), None)
            if mention is None or mention.end - mention.start != len(spelled):
                return None
            date = datetime.date(mention.period.year or 0, mention.period.month or 0, mention.period.day or 0)
        hour = int(parts[2] or 0) if not parts[6] else int(parts[2]) % 12 + 12 * (parts[6].lower() == "pm")
        time = datetime.time(hour, int(parts[3] or 0), int(parts[4] or 0))
        return f"{date} {time}{parts[5] or ''}{parts[7] or ''}".removesuffix(" 00:00:00")
    return None


def _year(written: str) -> int:
    return int(written) + (0 if len(written) == 4 else 2000 if int(written) < 69 else 1900)
