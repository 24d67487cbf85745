"""Turns an engine's value into one that JSON can hold. A stored number keeps every digit."""

import datetime
import math
from decimal import Decimal
from typing import Any

from agentcli.databases.lineage import Origin
from agentcli.text.cells import exact, fits_float, without_noise
from agentcli.text.sentences import shorten

_MAX_CELL = 1000
_STORED = Origin()


def plain(value: Any, origin: Origin = _STORED) -> Any:
    if isinstance(value, Decimal) and value.is_finite():
        return _plain_decimal(value, origin)
    if isinstance(value, float) and math.isfinite(value):
        return without_noise(value) if origin.is_computed else value
    if isinstance(value, bytes | memoryview):
        return f"<{len(value)} bytes>"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("T", " ")
    if value is None or isinstance(value, int):
        return value
    return shorten(str(value), _MAX_CELL)


def _plain_decimal(value: Decimal, origin: Origin) -> int | float | str:
    """Text, if a float would change it."""
    if value == value.to_integral_value() and value.adjusted() < _MAX_CELL:
        return int(value)
    if fits_float(value):
        return float(value)
    if origin.is_approximate and abs(value) < 10**13:
        return without_noise(float(value))
    return shorten(exact(value), _MAX_CELL)
