"""Reads the figures in a text: their value, scale, sign and how precisely they are stated."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path

from agentcli.evidence.model import Cell
from agentcli.periods import Mention, find_periods
from agentcli.text.words import is_unspaced

_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "mm": 6, "b": 9, "bn": 9}
_SCALE_NAMES = {3: "thousand", 5: "lakh", 6: "million", 7: "crore", 9: "billion", 12: "trillion"}
_LONGEST_SCALE = 20  # characters
_BEFORE_SCALE = re.compile(r"[ \u00a0\u202f-]?(?=[^\W\d])")
_PERCENT = re.compile(r"[ \u00a0\u202f]?(?:[%％٪]|(?i:percent(?:age points?)?|per cent|prozent)\b)")
_CURRENCY_NAMES = {
    "$": "USD|CAD|AUD|NZD|SGD|HKD|[Dd]ollars?",
    "€": "EUR|[Ee]uros?",
    "£": "GBP|pounds? sterling",
    "¥": "JPY|CNY|RMB|[Yy]en|[Yy]uan",
    "₹": r"INR|Rs\.?|[Rr]upees?",
    **{f"{code} ": code for code in ("CHF", "SEK", "NOK", "DKK", "PLN", "BRL", "ZAR", "KRW", "MXN")},
}
_CURRENCY = rf"[$€£¥₹]|(?<![A-Za-z])(?:{'|'.join(_CURRENCY_NAMES.values())})(?![A-Za-z])"
_CURRENCY_AFTER = re.compile(rf"[ \u00a0]?(?:US |U\.S\. )?({_CURRENCY})(?! ?\(?\d)")
_GROUPS = r"\d{1,3}(?:[%s]\d{3})+(?!\d)"
_THIN = "\u202f\u2009\u00a0’'"
_FRACTION = r"\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\d))?|(?<![\w.])\.\d+"
_INDIAN = r"\d{1,2}(?:,\d\d)+,\d{3}(?!\d)(?:\.\d+)?"
# By the document's decimal mark. Where that is not known, only what cannot be English is read the continental way.
_DIGITS = {
    ",": rf"{_GROUPS % ('. ' + _THIN)}(?:,\d+)?|{_GROUPS % ','}(?:,\d{{3}}|\.\d+)+|\d+,\d+|{_FRACTION}",
    ".": rf"{_INDIAN}|{_GROUPS % (',' + _THIN)}(?:\.\d+)?|{_FRACTION}",
    "": rf"{_GROUPS % ('. ' + _THIN)},\d\d?(?!\d|,\d)|{_INDIAN}|(?!0,){_GROUPS % (',' + _THIN)}(?:\.\d+)?"
    rf"|\d{{1,3}}(?:\.\d{{3}}){{2,}}(?:,\d+)?|0,\d+(?!\d|,\d)|\d+,\d{{1,2}}(?!\d|,\d)|{_FRACTION}",
}
# Numbers that name something and measure nothing.
NAMING = re.compile(
    r"(?i:(?:\b(?:pages?|pp?\.|item|note|sections?|chapter|article|part|table|figure"
    r"|fig\.|exhibit|form|rule|step|clauses?|slide|line|row|appendix|version|paragraph|no\.)|§§?)\s*#?\d+(?:\.\d+)*"
    r"(?:[-–]\d{4}\b|\s?(?:[-–,]|and|to)\s?\d{1,3}\b(?![,.]\d|%))*(?![,.]?\d|%))"
    r"|\b\d{1,2}-[KQF]\b|\b[A-Za-z]+-\d+\b(?![,.]\d)|\b\d+(?:st|nd|rd|th)\b|\b\d{1,2}[:h]\d\d\b"
    r"|\b\d+(?:\.\d{1,2}\b){2,}|(?m:^[ \t>*#]*\d{1,2}[.)](?=\s))|\[\d{1,3}\]|(?<=\s)\(\d\)(?= [A-Za-z])"
    r"|(?<!\S)\S+\.(?:pdf|docx|pptx|xlsx|txt|md|html?|csv)\b|https?://\S+|\b3[DM]\b(?<![$€£]3M)|\b(?:19|20)\d0s\b"
)
# A bound, or a mark that is a minus only in some documents: Japanese accounts have △120, and some ledgers 120-.
_NOT_JUST_ITS_NUMBER = re.compile(r"[<>≤≥＜＞±△▲▽▼]|\d ?[-−–]$")
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
SMALL_NUMBERS = _SMALL.split()


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    number: Decimal
    """As written, without sign or scale."""
    scale: int = 0
    """A power of ten."""
    negative: bool = False
    percent: bool = False
    currency: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def size(self) -> float:
        return float(self.number) * 10.0**self.scale

    @property
    def value(self) -> float:
        return -self.size if self.negative else self.size

    @property
    def plain(self) -> bool:
        return not (self.scale or self.percent or self.currency)

    @property
    def significant_digits(self) -> int:
        return len(self.number.normalize().as_tuple().digits)

    def rounds(self, size: float) -> bool:
        """Whether this figure is what one would write for `size`, at the precision it is written to."""
        exponent = int(self.number.as_tuple().exponent)
        digits = "".join(map(str, self.number.as_tuple().digits))
        if exponent == 0 and len(digits) > 3:  # "32,500" may be rounded to hundreds, but never by more than 1%
            exponent = min(len(digits) - len(digits.rstrip("0")), len(digits) - 3)
        return abs(self.size - abs(size)) <= 0.5 * 10.0 ** min(exponent + self.scale, 300) * (1 + 1e-9)


def read_figures(text: str, everything: bool = False, decimal: str = "") -> list[Figure]:
    """The figures in a text. Dates, list numbers and names such as `10-Q` are left out unless `everything`.

    `decimal` is the decimal mark of the text's document, where that is known: it settles what `505.106` is.
    """
    skipped = set() if everything else _within(text, find_periods(text))
    return _figures(text, decimal, skipped)


def read_amounts(text: str, decimal: str = "") -> list[Figure]:
    """The figures, and also the lengths of time: the 6 of "6 months", but not of "6 months ended June 30"."""
    return _figures(text, decimal, _within(text, [mention for mention in find_periods(text) if mention.anchored]))


def _within(text: str, periods: Sequence[Mention]) -> set[int]:
    """The places that these periods and the text's naming numbers take up."""
    spans = [(period.start, period.end) for period in periods] + [found.span() for found in NAMING.finditer(text)]
    return {at for start, end in spans for at in range(start, end)}


def _figures(text: str, decimal: str, skipped: set[int]) -> list[Figure]:
    return [
        _figure(found, decimal)
        for found in _pattern(decimal).finditer(text)
        if len(found["digits"]) <= 200 and found.start("digits") not in skipped
    ]


def cell_figure(cell: Cell) -> Figure | None:
    """A cell's one number, with its sign and its table's scale, read as its document writes numbers."""
    if _NOT_JUST_ITS_NUMBER.search(cell.value):
        return None
    figures = read_figures(cell.amount, everything=True, decimal=cell.decimal)
    return figures[0] if len(figures) == 1 else None


def currency_after(text: str, end: int) -> str:
    """The currency that follows a number, as in `45 euros` or `12,50 €`."""
    found = _CURRENCY_AFTER.match(text, end)
    return _symbol(found[1]) if found else ""


def scale_after(text: str, end: int) -> tuple[int, int]:
    """Where the scale word that follows a number ends, and its power of ten: `million`, `Mio.` or `万`."""
    gap = _BEFORE_SCALE.match(text, end)
    if gap is None:
        return end, 0

    start, powers = gap.end(), scale_words()
    for stop in range(min(start + _LONGEST_SCALE, len(text)), start, -1):
        word = text[start:stop].lower()
        if word in powers and (is_unspaced(word) or not text[stop : stop + 1].isalnum()):
            is_abbreviated = len(word) == 3 and text[stop : stop + 2] == ". "
            return (stop + 1 if is_abbreviated else stop), powers[word]
    return end, 0


@cache
def scale_words() -> dict[str, int]:
    """From Unicode's CLDR, by scripts/make_scale_words.py."""
    powers: dict[str, int] = json.loads(Path(__file__).with_name("scale_words.json").read_bytes())
    return powers


@cache
def _pattern(decimal: str) -> re.Pattern[str]:
    return re.compile(
        r"(?P<open>\()?(?P<sign>(?<![\w%)])[-−–])?"
        r"(?:(?P<currency>(?:US)?[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|SEK|NOK|DKK|CAD|AUD|Rs\.?))[ \u00a0]?)?"
        r"(?P<open2>\()?(?P<sign2>(?<=[$€£¥₹])[-−])?(?(currency)|(?<![\dA-Za-z_]))(?<!\d[.,])"
        rf"(?P<digits>{_DIGITS.get(decimal, _DIGITS[''])})(?P<close>\))?"
        r"(?:(?P<short>[kKMB]|MM|(?<=\d)[mb]|[ \u00a0]?(?i:[bm]n))\b)?"
    )


def _figure(found: re.Match[str], decimal: str) -> Figure:
    bracketed = bool(found["close"] and (found["open"] or found["open2"]))
    start = found.start()
    while not bracketed and found.string[start] == "(":
        start += 1

    end, scale = scale_after(found.string, found.end())
    if found["short"]:
        end, scale = found.end(), _SHORT_SCALES[found["short"].strip().lower()]
    percent = _PERCENT.match(found.string, end)
    if percent:
        end = percent.end()
    metres_or_bytes = found["short"] in ("m", "b", "B") and not found["currency"]
    if metres_or_bytes or (found["close"] and not bracketed):
        end, scale, percent = found.end("digits"), 0, None

    currency = _symbol(found["currency"]) if found["currency"] else currency_after(found.string, end)
    number = _number(found["digits"], decimal)
    if number == 10 and (power := re.match("[⁰¹²³⁴-⁹]{1,2}", found.string[end : end + 2])) and not currency:
        number, end = Decimal(10) ** int(unicodedata.normalize("NFKC", power[0])), power.end() + end
    return Figure(
        found.string[start:end],
        start,
        number,
        scale,
        negative=bracketed or bool(found["sign"] or found["sign2"]),
        percent=bool(percent),
        currency="" if percent else currency,
    )


@cache
def _symbol(currency: str) -> str:
    return next((symbol for symbol, names in _CURRENCY_NAMES.items() if re.fullmatch(names, currency)), currency[-1])


def _number(digits: str, decimal: str) -> Decimal:
    digits = re.sub(f"[ {_THIN}]", "", digits)
    if decimal == ",":
        continental = re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d+", digits)
    else:
        continental = re.search(r"\..*\.|,\d{1,2}$|^0,\d+$", digits)
    return Decimal(digits.replace(".", "").replace(",", ".") if continental else digits.replace(",", ""))


def scale_word(scale: int) -> str:
    """` million` for 6, with its leading space."""
    return f" {_SCALE_NAMES[scale]}" if scale in _SCALE_NAMES else ""


def written(value: float, like: Figure | None = None, places: int | None = None) -> str:
    """A value in the manner of another figure: its currency, scale and decimal places."""
    scale = like.scale if like and like.scale in _SCALE_NAMES else 0
    if places is None:
        places = max(-int(like.number.as_tuple().exponent), 0) if like else 2
    sign = "-" if value < 0 else ""
    currency = like.currency if like else ""
    return f"{sign}{currency}{abs(value) / 10**scale:,.{places}f}{scale_word(scale)}"
