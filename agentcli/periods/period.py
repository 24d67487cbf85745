"""A date or stretch of time, known only as far as the text said."""

import calendar
from dataclasses import dataclass, fields, replace

_LENGTHS = {1: "month", 3: "three months", 6: "six months", 9: "nine months", 12: "year"}
_SPILL_DAYS = 7  # a 13-week quarter that ends on 1 April is the March quarter


@dataclass(frozen=True)
class Period:
    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int | None = None
    """The length: 0 for a point in time, None where the text does not say."""
    quarter: int | None = None
    """The quarter of the fiscal year that it ends with; `placed` turns that into a month."""
    calendar: bool = False
    """The text said "calendar", so the fiscal year does not apply."""
    back: int | None = None
    """0 for "latest", 1 for "previous": steps back from the newest period on hand."""
    year_earlier: bool = False
    """The same period of the year before; `placed` works out which that is."""

    @property
    def end(self) -> int | None:
        """The month it ends in, counted from year 0."""
        if self.year is None or self.month is None:
            return None
        end = self.year * 12 + self.month - 1
        return end - 1 if self.day is not None and self.day <= _SPILL_DAYS else end

    @property
    def order(self) -> tuple[int, int, int]:
        return self.year or 0, self.month or 12, self.day or 31

    @classmethod
    def ending(cls, end: int, months: int | None) -> "Period":
        return cls(end // 12, end % 12 + 1, months=months)

    def placed(self, year_end: int = 12, newest: "Period | None" = None) -> "Period":
        """On the calendar, for a fiscal year that ends in month `year_end` and is named after the year it ends in.

        What the text left out ("the third quarter", "latest") is taken from `newest`.
        """
        if self.year_earlier:
            later = replace(self, year_earlier=False).placed(year_end, newest)
            if later.end is not None:
                return Period.ending(later.end - 12, later.months)
            return replace(later, year=later.year - 1) if later.year else self

        year_end = 12 if self.calendar else year_end
        if self.back is not None:
            return self._counted_back(self.back, year_end, newest or Period())

        now = newest.end if newest else None
        quarter = self.quarter or (4 if self.months == 12 else None)
        if self.month is None and quarter:
            offset = year_end - 1 - 12 + 3 * quarter
            if self.year is not None:
                return Period.ending(self.year * 12 + offset, self.months)
            if now is not None:
                return Period.ending(_latest(offset, now), self.months)

        if self.year is None and self.month is not None and now is not None:
            month = replace(self, year=0).end or 0
            return replace(self, year=(_latest(month, now) - month) // 12)
        return self

    def _counted_back(self, steps: int, year_end: int, newest: "Period") -> "Period":
        if newest.end is None:
            return self if steps else replace(newest, months=self.months)

        end = _latest(year_end - 1, newest.end) if self.months == 12 else newest.end
        end -= steps * (self.months or newest.months or 3)
        return replace(newest, months=self.months) if end == newest.end else Period.ending(end, self.months)

    def __str__(self) -> str:
        year = str(self.year or "")
        if self.month is not None:
            month = calendar.month_name[self.month]
            when = f"{month} {self.day}, {year}" if self.day else f"{month} {year}"
            when = when.rstrip(", ")
            return f"{_length(self.months)} ended {when}" if self.months else when

        if not self.quarter:
            return year
        quarter = f"Q{self.quarter} {year}".strip()
        return quarter if self.months in (3, 0, None) else f"the {_length(self.months)} to {quarter}"


def _latest(month: int, now: int) -> int:
    """The last time, up to `now`, that this month of the year came round. Both count from year 0."""
    return now - (now - month) % 12


def _length(months: int | None) -> str:
    return _LENGTHS.get(months or 0, f"{months} months")


def merge(first: Period, second: Period) -> Period:
    """`first`, with what it leaves open taken from `second`."""
    open_fields = (field.name for field in fields(first) if getattr(first, field.name) is None)
    return replace(first, **{name: getattr(second, name) for name in open_fields})


def agree(asked: Period, stated: Period, year_end: int = 12) -> bool:
    """Whether nothing that both periods say is in conflict. A balance on a date fits any period that ends then."""
    if asked.months and stated.months and asked.months != stated.months:
        return False
    asked, stated = asked.placed(year_end, stated), stated.placed(year_end, asked)
    if asked.end is not None and stated.end is not None:
        if asked.day and stated.day and abs(_days(asked) - _days(stated)) > (_SPILL_DAYS if stated.months else 0):
            # The last day of a month stands for a quarter that ended that week; other days are exact.
            return asked.day >= 28 and asked.end == stated.end
        return asked.end == stated.end or (asked.year, asked.month) == (stated.year, stated.month)
    if asked.year and stated.year:
        return bool(_years(asked, year_end) & _years(stated, year_end))
    pairs = ((asked.month, stated.month), (asked.day, stated.day), (asked.quarter, stated.quarter))
    return all(one is None or other is None or one == other for one, other in pairs)


def _days(period: Period) -> float:
    return (period.year or 0) * 365.25 + (period.month or 0) * 30.44 + (period.day or 0)


def _years(period: Period, year_end: int) -> set[int | None]:
    """A date belongs to a calendar year and to a fiscal year."""
    return {period.year} if period.end is None else {period.year, (period.end + 12 - year_end) // 12}
