"""Reads a number however it is spelled: grouped, signed by brackets, with a currency or a footnote mark."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from agentcli.databases.sheets.grid import EXACT
from agentcli.text.cells import FLOAT_DIGITS, exact, fits_float

# A small file whose only accent is £ can be taken for Central European, which has Ł in its place.
_SYMBOLS = "$¢£Ł¤¥֏؋৳฿៛\u20a0-\u20c0﷼＄￡￥￦円元원"
_CODES = (
    "AED ARS AUD BDT BGN BHD BRL BTC CAD CHF CLP CNY COP CZK DKK DZD EGP ETB EUR GBP GEL GHS HKD HRK HUF IDR ILS INR "
    "IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR PEN PHP PKR PLN QAR RMB RON RSD RUB SAR "
    "SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU VND XAF XOF ZAR"
)
_WORDS = r"[kK]r\.?|zł|Kč|Ft|lei|Rs\.?|Rp\.?|S?Fr\.|TL|KSh|руб\.?|грн|лв\.?"
# A bare R is the rand only before a space or an amount with marks: R12 is a name.
_CURRENCY = rf"[A-Z]{{0,3}}[{_SYMBOLS}]|{_CODES.replace(' ', '|')}|{_WORDS}|RM?(?=\s|\d+[., ]\d\d)"
_NUMBER = re.compile(
    rf"(?P<lead>[-+−–(]\s?)?(?:(?P<before>{_CURRENCY})\s*)?(?P<inner>[-−(]\s?)?"
    r"(?P<digits>\d(?:[\d.,'’\s]*\d)?|[.,]\d+)(?P<exponent>[eE][-+]?\d{1,3})?(?:[.,][-–]|(?P<bracket>\)))?"
    rf"(?:\s*(?P<after>{_CURRENCY}|%))?(?P<close>\s?\)|-)?(?P<footnote>\s?(?:[*†‡]+|[⁰¹²³⁴-⁹]+|\[\w{{1,3}}\]))?"
)
_FORMS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)?(?:,\d+)?"),
}
_NIL = re.compile(rf"({_CURRENCY})\s*[-–—]|[-–—]\s*({_CURRENCY})")
_IDENTIFIER = re.compile(r"0\d[\d ]*|\d{16,}|\+\d[\d ]{6,}")
_MARKER = re.compile(
    r"[-–—−.…?:*]{1,4}|#[\w/]+[!?]|#?n[./ ]?[ad]\.?|n/?m|k\.a\.|null|none|nil|nan|tb[acd]|unknown|missing|\\n",
    re.IGNORECASE,
)
_WIDE = str.maketrans("０１２３４５６７８９．，－／％", "0123456789.,-/%")
MARKS = tuple(_FORMS)


class Number(NamedTuple):
    values: dict[str, float]
    """Under each decimal mark that the spelling allows."""
    unit: str = ""
    has_footnote: bool = False
    may_be_code: bool = False
    """`12E3`: a number only among fractions."""
    in_full: dict[str, str] | None = None
    """Under each mark, the number in all its digits, where a float has too few."""


def narrow(text: str) -> str:
    """With East Asian full-width digits as ordinary ones."""
    return text if text.isascii() else text.translate(_WIDE)


def is_marker(text: str) -> bool:
    """Whether it stands for a missing value: `n/a`, `..`, `#DIV/0!`."""
    return bool(_MARKER.fullmatch(text))


def is_identifier(text: str) -> bool:
    """Digits that a number could not keep: a leading zero or plus, or too many of them."""
    return bool(_IDENTIFIER.fullmatch(text))


@lru_cache(maxsize=50_000)
def read_number(text: str) -> Number | None:
    if text.startswith(EXACT):
        try:
            return _number(dict.fromkeys(MARKS, text[1:].removesuffix("%")), "%" if text.endswith("%") else "")
        except ValueError:
            return None
    found = _NUMBER.fullmatch(narrow(text)) if len(text) < 60 else None
    if found is None:
        nil = _NIL.fullmatch(text)  # an accountant's zero
        return Number(dict.fromkeys(MARKS, 0.0), nil[1] or nil[2]) if nil else None
    signs = "".join(found[part] or "" for part in ("lead", "inner", "bracket", "close"))
    digits, exponent = found["digits"], found["exponent"] or ""
    if signs.count("(") != signs.count(")") or (exponent and abs(int(exponent[1:])) > 250):
        return None
    if digits == "10" and (found["footnote"] or "").isdigit():  # a power, not a footnote
        return None
    sign = "-" if signs.strip("+ ") else ""
    numerals = {
        mark: sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent
        for mark, form in _FORMS.items()
        if form.fullmatch(digits)
    }
    may_be_code = digits.isdigit() and exponent[1:].isdigit()
    unit = found["before"] or found["after"] or ""
    return _number(numerals, unit, bool(found["footnote"]), may_be_code) if numerals else None


def _number(numerals: dict[str, str], unit: str = "", has_footnote: bool = False, may_be_code: bool = False) -> Number:
    values = {mark: float(numeral) for mark, numeral in numerals.items()}
    long = {mark: Decimal(numeral) for mark, numeral in numerals.items() if len(numeral) > FLOAT_DIGITS}
    in_full = {mark: exact(number) for mark, number in long.items() if not fits_float(number)}
    return Number(values, unit, has_footnote, may_be_code, in_full)
