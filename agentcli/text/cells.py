"""A value of a result's row, as text."""

import re
from decimal import Decimal
from typing import Any

from agentcli.text.sentences import squeeze

_SURE_DIGITS = 12
"""Of a float that many additions have gone into."""
FLOAT_DIGITS = 15
_LONG_DECIMAL = re.compile(r"-?(?=.{17})\d+\.\d+")


def is_number(value: Any) -> bool:
    """A decimal that no float can hold is in a row as text."""
    if isinstance(value, str):
        return bool(_LONG_DECIMAL.fullmatch(value))
    return type(value) in (int, float) and abs(value) < 1e308


def exact(value: Any) -> str:
    if isinstance(value, float):
        number = Decimal(repr(value).removesuffix(".0"))
        return f"{number:f}" if number.is_finite() and -20 < number.adjusted() < FLOAT_DIGITS else str(number).lower()
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return "NULL" if value is None else squeeze(str(value))


def cell_text(value: Any) -> str:
    """In a table for people, where NULL is an empty cell."""
    return "" if value is None else exact(value)


def rounded(value: Any) -> str:
    """A quotient to two places, or four digits if it is small. One that ends after a few more keeps them."""
    if isinstance(value, float) and len(exact(value).partition(".")[2]) > 6:
        return exact(round(value, 2) if abs(value) >= 1 else float(f"{value:.4g}"))
    return cell_text(value)


def fits_float(number: Decimal) -> bool:
    """Whether it comes back from a float with the same digits."""
    return Decimal(repr(float(number))) == number


def without_noise(computed: float) -> float:
    """The result of binary arithmetic, without the last digits, which it got wrong. A large amount keeps its cents."""
    number = Decimal(repr(computed)).normalize()
    if len(number.as_tuple().digits) < FLOAT_DIGITS:  # noise runs on to the last digit
        return computed

    digits = min(max(_SURE_DIGITS, number.adjusted() + 3), FLOAT_DIGITS)
    return float(f"{computed:.{digits}g}")
