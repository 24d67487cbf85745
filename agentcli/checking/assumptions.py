"""Which numbers a working may use although no source gives them."""

from agentcli.evidence.figures import Figure

_OF_THE_CALENDAR = {52, 60, 90, 360, 365, 365.25, 366, 3600, 86_400}
_OFFSETS = {0, 1, 100, 32, 273.15}
_LARGEST_COUNT = 31
_LARGEST_FACTOR = 5  # a rate such as 1.05, or a conversion such as 2.54
_SCALING = ("*", "/", "×", "÷", "^")
_ADDING = ("+", "-", "−")


def is_notation(figure: Figure, expression: str) -> bool:
    """The 1 of `a / b - 1`, the 100 of a percentage and the 3 of `(a + b + c) / 3` assume nothing."""
    if not figure.plain:
        return False
    before, after = expression[: figure.start].rstrip(), expression[figure.end :].lstrip()
    if before.endswith(("/", "÷")) and figure.number == before.count("+") + 1:
        return True
    scales = before.endswith(_SCALING) or after.startswith(("*", "×", ";")) or ";" in before
    return figure.number in (0, 1) or (scales and _is_power_of_ten(figure))


def may_be_assumed(figure: Figure, expression: str) -> bool:
    """A constant, a count or a rate that scales a traced number. A number that is added to one needs a source."""
    if figure.currency or figure.scale:
        return False

    before, after = expression[: figure.start].rstrip("( "), expression[figure.end :].lstrip(") ")
    is_added = before.endswith(_ADDING) or figure.negative or (not before and after.startswith(_ADDING))
    scales = before.endswith(_SCALING) or expression[figure.end :].lstrip().startswith(("*", "×"))
    if is_added and not scales:
        is_a_rise = figure.percent and before.replace(" ", "").endswith(("1+", "1-"))
        return figure.size in _OFFSETS or figure.size < 1 or is_a_rise

    is_count = figure.number in range(_LARGEST_COUNT + 1) or figure.size in (*_OF_THE_CALENDAR, 1024)
    return is_count or figure.percent or figure.size < _LARGEST_FACTOR or _is_power_of_ten(figure)


def _is_power_of_ten(figure: Figure) -> bool:
    return figure.number >= 1 and figure.number.normalize().as_tuple().digits == (1,)
