"""Finds the dates and periods in a text, however they are spelled."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

from agentcli.periods.period import Period, merge

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "six": 6, "nine": 9, "twelve": 12, "thirteen": 13}
_COUNTS |= {"twenty-six": 26, "thirty-nine": 39, "fifty-two": 52, "fifty-three": 53}
_FIRST_OF_LAST_CENTURY = 69  # of the years in two digits, as in POSIX
_LONGEST_RANGE = 30  # periods
_MONTH = (
    r"(?P<month>january|february|(?-i:March|MARCH|May|MAY)|(?:march|may)(?=,? \d|,? and )|(?<=in )(?:march|may)"
    r"|(?<=of )(?:march|may)|april|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?:\.(?= ?\d))?)(?![a-z])"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)(?![.,]?\d|\s?%|\s(?:million|billion|thousand)\b)"
_SHORT_YEAR = r"(?P<year>(?:19|20)?\d\d)(?![.,]?\d)"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?(?![\d%]|[.,]\d{1,3}\b)"
_COUNT = rf"(?P<count>\d\d?|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_ORDINAL = rf"(?P<ordinal>{'|'.join(_ORDINALS)})"

# Each pattern reads one piece. Earlier ones win where they overlap; neighbouring pieces are then joined.
_PIECES = {
    "date": [
        rf"{_YEAR}[-/.](?P<month>1[0-2]|0?[1-9])[-/.]{_DAY}",
        rf"(?P<month>1[0-2]|0?[1-9])/{_DAY}/{_YEAR}",
        rf"(?<!\d\.)(?P<day>3[01]|[12]\d|0?[1-9])[./](?P<month>1[0-2]|0?[1-9])[./]{_YEAR}",
        rf"{_DAY}(?: day of | of |[ -]){_MONTH}(?! {_DAY.replace('?P<day>', '?:')})(?:(?:,? |-){_YEAR})?",
        rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?",
        rf"{_YEAR}-(?P<month>1[0-2]|0[1-9])(?![\d-])",
        rf"{_MONTH}(?:(?:,? | of |-){_YEAR}| ['’]{_SHORT_YEAR.replace('year', 'short')})?",
    ],
    "quarter": [
        rf"(?:fy ?)?{_YEAR}-?q(?P<quarter>[1-4])",
        rf"(?:fiscal |f)?q(?P<quarter>[1-4])(?:(?:[-/'’]| ['’]| ?fy ?){_SHORT_YEAR})?",
        rf"(?P<quarter>[1-4])q(?:['’]?{_SHORT_YEAR})?",
        rf"{_ORDINAL}[ -](?:fiscal |calendar )?quarters?",
        r"quarter (?P<quarter>[1-4])(?![,.]?\d)",
        rf"{_ORDINAL}(?=(?:,| and| to| or| through) (?:the )?(?:second|third|fourth)\b[\w ,]{{0,12}} quarters?)",
    ],
    "quarters": [rf"first {_COUNT} quarters"],
    "half": [r"h(?P<half>[12])", r"(?P<half>[12])h", rf"{_ORDINAL}[ -]half(?:[ -]year)?"],
    "relative": [
        r"(?P<which>latest|most[ -]recent|newest)(?: (?:fiscal |reported )?(?P<unit>quarter|year|period))?",
        r"(?P<which>this|current|last|previous|prior|preceding) (?:fiscal )?(?P<unit>quarter|year)(?![ -]end)",
    ],
    "length": [rf"(?P<first>first )?{_COUNT}[ -](?P<unit>month|week)s?(?: periods?)?", r"(?P<count>9)m"],
    "fiscal": [rf"(?:fy|fiscal(?: year)?|financial year|(?:calendar|full)[ -]year|cy) ?['’]?{_SHORT_YEAR}"],
    "unit": [r"(?:fiscal |financial |full[ -])?(?P<unit>quarter(?:ly period)?|year|half[ -]year)s?(?:[ -]end\b)?"],
    "instant": [r"as (?:of|at)|(?:at )?(?:the )?(?:end|close) of"],
    "year": [rf"(?<![$€£#,.]){_YEAR}"],
}
_JOINER = re.compile(r"[\s,_]*(?:(?:that |which )?(?:of|in|ended|ending|to|through|on|for|the|calendar)\s+)*", re.I)
_LIST_JOINER = re.compile(r"[\s,]*(?:and|or|to|vs\.?|versus|through|[-–])?\s*(?:the )?", re.IGNORECASE)
_RANGE_JOINER = re.compile(r"\s*(?:through|[-–])\s*", re.IGNORECASE)
_SPAN_JOINER = re.compile(r"\s*(?:through|to|[-–—])\s*", re.IGNORECASE)
_WITH_SLASHES = re.compile(r"(?<![\d/])(\d\d?)/(\d\d?)/\d{4}")
_ANY = re.compile(rf"\d|quarter|year|month|week|half|latest|recent|newest|{'|'.join(_MONTHS)}", re.IGNORECASE)


@dataclass(frozen=True)
class Mention:
    period: Period
    start: int
    end: int
    kind: str

    @property
    def anchored(self) -> bool:
        """Whether it says when, and not only how long."""
        period = self.period
        return any(part is not None for part in (period.year, period.month, period.quarter, period.back))


@lru_cache(maxsize=20_000)
def find_periods(text: str) -> tuple[Mention, ...]:
    if not _ANY.search(text):
        return ()
    text = re.sub(r"\s", " ", text)
    joined: list[Mention] = []
    for piece in _pieces(text):
        if joined and _joins(joined[-1], piece, text[joined[-1].end : piece.start]):
            last = joined.pop()
            kind = "quarters" if "quarters" in (last.kind, piece.kind) else piece.kind
            both = merge(piece.period, last.period) if last.kind == "fiscal" else merge(last.period, piece.period)
            piece = Mention(both, last.start, piece.end, kind)
        joined.append(piece)
    kept = [m for m in joined if m.anchored or m.kind == "length" or text[m.end : m.end + 4].lower() == " end"]
    return tuple(_share_along_lists(kept, text))


def read_period(text: str) -> Period | None:
    """The one period that a heading or label names, with its scattered parts put together."""
    mentions = [mention for mention in find_periods(text) if mention.period.back is None]
    if not mentions or len({m.period.year for m in mentions if m.period.year}) > 1:
        return None
    if any(_has_two_readings(found) for found in _WITH_SLASHES.finditer(text)):
        return None

    period = Period()
    for mention in mentions:
        period = merge(mention.period, period)

    for first, last in pairwise(mentions):
        is_span = _SPAN_JOINER.fullmatch(text[first.end : last.start])
        if is_span and (months := _months_spanned(first.period, last.period)):
            period = replace(period, months=months)
    return period


def _has_two_readings(date: re.Match[str]) -> bool:
    """01/07/2024 is in January in New York, and in July in London."""
    first, second = int(date[1]), int(date[2])
    return first != second and max(first, second) <= 12


def _months_spanned(first: Period, last: Period) -> int | None:
    """The length of "Q1–Q3" or "1 January to 30 June", which is not that of its end."""
    if first.quarter and last.quarter and first.months == last.months == 3:
        return 3 * (last.quarter - first.quarter + 1) if first.quarter < last.quarter else None
    end = replace(last, year=0).end
    if first.month and first.day in (None, 1) and end is not None and not (first.months or last.months):
        return (end + 1 - first.month) % 12 + 1
    return None


def asked_periods(question: str) -> list[Period]:
    """The periods that a question names, with "the first three quarters" and "2019–2021" spelled out."""
    range_starts = {last: first for first, last in _ranges(question)}
    found: list[Period] = []
    for mention in _anchored(question):
        period = mention.period
        if mention.kind == "quarters":
            found += [replace(period, quarter=q, months=3) for q in range(1, (period.quarter or 0) + 1)]
            continue
        if first := range_starts.get(mention):
            found += _between(first.period, period) or []
        found.append(period)

    years = {period.year for period in found if period.year}
    if len(years) == 1:  # "In 2022, what was revenue in Q2?"
        partial = [p for p in found if p.year is None and p.back is None]
        found = [p for p in found if not (partial and p == Period(p.year))]
        found = [replace(p, year=min(years)) if p in partial else p for p in found]
    if any(period.back is None for period in found):
        found = [period for period in found if period.back != 0]
    return list(dict.fromkeys(found))


def has_unlisted_range(question: str) -> bool:
    """Whether it has a range, such as "January through March", of which `asked_periods` gives only the ends."""
    return any(_between(first.period, last.period) is None for first, last in _ranges(question))


def _anchored(text: str) -> list[Mention]:
    return [mention for mention in find_periods(text) if mention.anchored]


def _ranges(text: str) -> list[tuple[Mention, Mention]]:
    neighbours = pairwise(_anchored(text))
    return [(first, last) for first, last in neighbours if _RANGE_JOINER.fullmatch(text[first.end : last.start])]


def _between(first: Period, last: Period) -> list[Period] | None:
    """The quarters or years between a range's ends. None for ends of another kind, or too far apart."""
    if first.quarter and last.quarter and first.months == last.months == 3:
        start = 4 * (first.year or 0) + first.quarter
        end = 4 * (last.year or 0) + last.quarter - 1
        if not -1 <= end - start < _LONGEST_RANGE:
            return None
        return [replace(first, year=place // 4 or None, quarter=place % 4 + 1) for place in range(start, end)]

    if first.year and last.year and not (first.month or first.quarter) and last.year - first.year < _LONGEST_RANGE:
        return [replace(first, year=year) for year in range(first.year + 1, last.year)]
    return None


def without_periods(text: str) -> str:
    """The text with each period blanked out, so that offsets stay the same."""
    characters = list(text)
    for mention in _anchored(text):
        characters[mention.start : mention.end] = " " * (mention.end - mention.start)
    return "".join(characters)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """They take a while to compile, and many commands read no period."""
    return [
        (kind, re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE))
        for kind, patterns in _PIECES.items()
        for pattern in patterns
    ]


def _pieces(text: str) -> list[Mention]:
    found: list[Mention] = []
    taken: set[int] = set()
    for kind, pattern in _patterns():
        for match in pattern.finditer(text):
            if taken.isdisjoint(range(*match.span())) and not _may_be_two_years(match[0]):
                taken.update(range(*match.span()))
                parts = {name: value.lower() for name, value in match.groupdict().items() if value}
                period = _period(kind, parts)
                if "calendar" in text[max(match.start() - 9, 0) : match.end()].lower():
                    period = replace(period, calendar=True)
                found.append(Mention(period, match.start(), match.end(), kind))
    return sorted(found, key=lambda mention: mention.start)


def _may_be_two_years(written: str) -> bool:
    """`2011-12` is less often a month than a year that runs into the next, and is read as `2023-24` is."""
    year, _, rest = written.partition("-")
    return year.isdecimal() and rest.isdecimal() and int(rest) == int(year) % 100 + 1


def _period(kind: str, parts: dict[str, str]) -> Period:
    written = parts.get("year") or parts.get("short")
    year = full_year(written) if written else None
    count = _COUNTS.get(parts.get("count", "")) or int(parts.get("count", 0))
    ordinal = int(parts.get("quarter") or parts.get("half") or _ORDINALS.get(parts.get("ordinal", ""), 0))
    unit = {"qua": 3, "yea": 12, "hal": 6}.get(parts.get("unit", "")[:3])
    match kind:
        case "date":
            month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3]) + 1
            return Period(year, month, int(parts["day"]) if "day" in parts else None)
        case "quarter":
            return Period(year, months=3, quarter=ordinal)
        case "quarters":
            return Period(months=3 * count, quarter=min(count, 4))
        case "half":
            return Period(months=6, quarter=min(2 * ordinal, 4))
        case "relative":
            return Period(months=unit, back=1 if parts["which"] in ("previous", "prior", "preceding") else 0)
        case "length":
            months = round(count * 12 / 52) if parts.get("unit") == "week" else count
            from_start = "first" in parts or "unit" not in parts
            return Period(months=months, quarter=months // 3 if from_start and months in (3, 6, 9) else None)
        case "fiscal":
            return Period(year, months=12)
        case "instant":
            return Period(months=0)
    return Period(year, months=unit)


def full_year(written: str) -> int:
    year = int(written)
    if len(written) > 2:
        return year
    return year + (1900 if year >= _FIRST_OF_LAST_CENTURY else 2000)


def _joins(first: Mention, second: Mention, between: str) -> bool:
    """Whether two neighbouring pieces describe one period, as "nine months" and "September 2022" do."""
    one, other = first.period, second.period
    if not _JOINER.fullmatch(between) or second.kind == "instant" or other.back is not None:
        return False
    if one.back is not None or (one.year and other.year) or (one.month and other.month):
        return False
    if first.anchored and second.anchored and re.search(r"\b(to|through)\b", between) and first.kind != "length":
        return False
    if second.kind == "unit":
        return not between.strip() and one.months is None
    if first.kind in ("year", "fiscal"):
        return not between.strip(" _") and second.kind != "year"
    return not (one.quarter and other.quarter)


def _share_along_lists(mentions: list[Mention], text: str) -> list[Mention]:
    """In "March, June and September 2022" and "Q3 2021 and 2022", each item borrows what it lacks."""
    pairs = [
        i for i in range(len(mentions) - 1) if _LIST_JOINER.fullmatch(text[mentions[i].end : mentions[i + 1].start])
    ]
    for i in reversed(pairs):
        this, following = mentions[i].period, mentions[i + 1].period
        if this.year is None and this.back is None and mentions[i].anchored:
            mentions[i] = replace(mentions[i], period=replace(this, year=following.year))
    for i in pairs:
        this, following = mentions[i].period, mentions[i + 1].period
        if following == Period(following.year) and this.back is None:
            mentions[i + 1] = replace(mentions[i + 1], period=merge(following, this))
        elif following.month and this.month and following.months is None:
            mentions[i + 1] = replace(mentions[i + 1], period=replace(following, months=this.months))
    return mentions
