"""Which numbers a working may use although no source gives them."""

import re
from decimal import Decimal

from agentcli.evidence.figures import Figure
from agentcli.evidence.units import CONVERSIONS

_CONSTANTS = {
    0,
    1,
    2,
    3,
    4,
    7,
    10,
    12,
    24,
    30,
    52,
    60,
    90,
    100,
    360,
    365,
    366,
    1024,
    3600,
    86_400,
    365.25,
    3.14,
    3.14159,
}
_OFFSETS = {0, 1, 100, 32, 273.15}
_FILTER = re.compile(r"(?i)(?:[<>]=?|\b(?:between|limit|and|interval))\s*'?(-?\d+(?:\.\d+)?)\b(?!-)")


def is_notation(figure: Figure) -> bool:
    """The 1 of `a / b - 1`, the 100 of a percentage and the 1,000 of a change of scale assume nothing."""
    return figure.plain and (figure.number == 0 or (figure.number >= 1 and significant_digits(figure) == (1,)))


def is_constant(figure: Figure) -> bool:
    size = figure.size
    converts = len(significant_digits(figure)) > 1 and any(figure.rounds(factor) for factor in CONVERSIONS)
    return figure.plain and (
        size in _CONSTANTS or is_notation(figure) or (converts and (size % 1 > 0 or size in CONVERSIONS))
    )


def may_be_assumed(figure: Figure, expression: str) -> bool:
    """A constant, a count or a rate that scales a traced number. A number that is added to one needs a source."""
    before, after = expression[: figure.start].rstrip("( "), expression[figure.end :].lstrip(") ")
    added = (before.endswith(("+", "-", "−")) or figure.negative) or (not before and after.startswith(("+", "-", "−")))
    scales = before.endswith(("*", "/", "×", "÷", "^")) or expression[figure.end :].lstrip().startswith(("*", "×"))
    if figure.currency or figure.scale:
        return False
    if added and not scales:
        return (
            figure.size in _OFFSETS
            or figure.size < 1
            or (figure.percent and before.endswith(("1 +", "1+", "1 -", "1-")))
        )
    is_rate = figure.percent or figure.size < 2
    return is_constant(figure) or (is_rate and len(significant_digits(figure)) <= 4) or figure.number in range(32)


def thresholds(sql: str) -> set[Decimal]:
    """The numbers that a query compares with or stops at."""
    return {abs(Decimal(number)) for number in _FILTER.findall(sql)}


def significant_digits(figure: Figure) -> tuple[int, ...]:
    return figure.number.normalize().as_tuple().digits
