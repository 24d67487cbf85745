"""Reads the figures in a text: their value, scale, sign and how precisely they are stated."""

import re
from dataclasses import dataclass
from decimal import Decimal

from agentcli.periods import find_periods

SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "mn": 6, "mm": 6, "billion": 9, "b": 9, "bn": 9, "trillion": 12}
_FIGURE = re.compile(
    r"(?P<open>\()?(?P<sign>(?<![\w%)])[-−–])?(?P<currency>(?:US)?[$€£¥₹] ?)?(?P<open2>\()?(?P<sign2>(?<=[$€£¥₹])[-−])?"
    r"(?<![\dA-Za-z_])(?<!\d[.,])"
    r"(?P<digits>\d{1,3}(?:[,\u202f\u2009’]\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3}){2,}(?:,\d+)?"
    r"|\d+,\d{1,2}(?!\d|,\d)"
    r"|\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\d))?|(?<![\w.])\.\d+)"
    r"(?P<close>\))?"
    r"(?:[ \u00a0-]?(?P<scale>(?i:thousand|million|billion|trillion))s?\b|(?P<short>[kKMB]|[mb]n|MM"
    r"|(?<=\d)[mb])\b| (?P<bn>bn|mn)\b)?"
    r"(?P<percent> ?(?:%|(?i:percent(?:age points?)?|per cent)\b))?"
)
# Numbers that name something and measure nothing.
_NAMING = re.compile(
    r"(?i:\b(?:page|pages|pp?\.|item|note|section|chapter|article|part|table|figure|exhibit|form|rule|step|clause"
    r"|line|row|appendix|version|paragraph|no\.)\s*#?\d+(?:\.\d+)*(?:\s?(?:[-–,]|and|to)\s?\d{1,3}\b(?![,.]\d"
    r"|%))*(?![,.]?\d))"
    r"|\b\d{1,2}-[KQF]\b|\b[A-Za-z]+-\d+\b(?![,.]\d)|\b\d+(?:st|nd|rd|th)\b|\b\d{1,2}[:h]\d\d\b|\b\d+"
    r"(?:\.\d{1,2}\b){2,}"
    r"|(?m:^[ \t>*#]*\d{1,2}[.)](?=\s))|\[\d{1,2}\]|(?<=\s)\(\d\)(?= [A-Za-z])|\S+\.(?:pdf|docx|txt|md|html?|csv)\b"
    r"|https?://\S+|\b3[DM]\b(?<![$€£]3M)|\b(?:19|20)\d0s\b"
)
_SPELLED = re.compile(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|(?:twen|thir|for|fif|six"
    r"|seven|eigh|nine)ty"
    r"|hundred|thousand|dozen|half|none|zero|once|twice|free|unlimited|every|daily|weekly|monthly|annually|yearly)\b",
    re.IGNORECASE,
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
SMALL_NUMBERS = _SMALL.split()
NUMBER_WORDS = re.compile(rf"\b(?:{'|'.join(SMALL_NUMBERS)})\b", re.IGNORECASE)
_CONSTANTS = {0, 1, 2, 3, 4, 7, 10, 12, 24, 52, 60, 100, 360, 365, 1000, 1024, 3600, 10**6, 10**9}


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
    def is_constant(self) -> bool:
        return self.plain and self.number in _CONSTANTS

    def rounds(self, size: float) -> bool:
        """Whether this figure is what one would write for `size`, at the precision it is written to."""
        exponent = int(self.number.as_tuple().exponent)
        digits = "".join(map(str, self.number.as_tuple().digits))
        if exponent == 0 and len(digits) > 3:  # "32,500" may be rounded to hundreds, but never by more than 1%
            exponent = min(len(digits) - len(digits.rstrip("0")), len(digits) - 3)
        return abs(self.size - abs(size)) <= 0.5 * 10.0 ** min(exponent + self.scale, 300) * (1 + 1e-9)


def read_figures(text: str, everything: bool = False) -> list[Figure]:
    """The figures in a text. Dates, list numbers and names such as `10-Q` are left out unless `everything`."""
    skipped = []
    if not everything:
        skipped = [(m.start, m.end) for m in find_periods(text)] + [m.span() for m in _NAMING.finditer(text)]
    figures = []
    for found in _FIGURE.finditer(text):
        if len(found["digits"]) > 200 or any(start <= found.start("digits") < end for start, end in skipped):
            continue
        bracketed = bool(found["close"] and (found["open"] or found["open2"]))
        start = found.start() + bool(found["open"] and not bracketed)
        end = found.end("digits") if found["close"] and not bracketed else found.end()
        word = (found["scale"] or found["short"] or found["bn"] or "").lower() if end == found.end() else ""
        if found["short"] and not found["currency"] and found["short"] in ("m", "b", "B"):  # metres or bytes
            word, end = "", found.end("digits")
        figures.append(
            Figure(
                text[start:end],
                start,
                _number(found["digits"]),
                SCALES.get(word, 0),
                negative=bracketed or bool(found["sign"] or found["sign2"]),
                percent=bool(found["percent"]) and end == found.end(),
                currency=(found["currency"] or "").strip()[-1:],
            )
        )
    return figures


def has_quantity(text: str) -> bool:
    """Whether the text says how much of something, in digits or in words."""
    return bool(read_figures(text) or _SPELLED.search(text))


def _number(digits: str) -> Decimal:
    if digits.count(".") > 1 or re.search(r",\d{1,2}$", digits):  # the continental way
        digits = digits.replace(".", "").replace(",", ".")
    return Decimal(re.sub(r"[,\u202f\u2009’]", "", digits))


def written(value: float, like: Figure | None = None, places: int | None = None) -> str:
    """A value in the manner of another figure: its currency, scale and decimal places."""
    scale = like.scale if like else 0
    if places is None:
        places = max(-int(like.number.as_tuple().exponent), 0) if like else 2
    word = next((f" {name}" for name, power in SCALES.items() if power == scale), "")
    return f"{'-' * (value < 0)}{like.currency if like else ''}{abs(value) / 10**scale:,.{places}f}{word}"
