"""Evaluates an arithmetic expression by walking its syntax tree. Nothing is ever executed."""

import ast
import decimal
import math
import re
import statistics
from collections.abc import Callable
from decimal import Decimal

from agentcli.errors import ToolError

MAX_CHARACTERS = 2000
MAX_DIGITS = 1000
_SHOWN_DIGITS = 15
SYNTAX = "Give numbers and operators only, such as (1,200 - 950) / 950 * 100, 15% of 80, 2^10 or round(2.567, 1)"
_SCALES = {"thousand": "1e3", "million": "1e6", "billion": "1e9", "trillion": "1e12"}
_SYMBOLS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "π": "pi"})
_RAISED = re.compile("⁻?[⁰¹²³⁴-⁹]+")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LIST = re.compile(r"\b(?:min|max|sum|mean|avg|average|median|pow)\(([^()]*)\)")
_GROUPED = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:,\d{3})+|\d\d?(?:,\d\d)+,\d{3})(?!\d)")  # also as in India
_NUMBER = r"(?<![\d.])(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"


def _real(function: Callable[..., float]) -> Callable[..., Decimal]:
    def apply(*values: Decimal) -> Decimal:
        decimal.getcontext().flags[decimal.Inexact] = True
        return Decimal(repr(round(function(*map(float, values)), 15)))

    return apply


def _round(value: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)


def _factorial(value: Decimal) -> Decimal:
    if value > 450:
        raise decimal.Overflow
    if value != value.to_integral_value():
        raise ValueError
    return Decimal(math.factorial(int(value)))


def _approximate(function: Callable[..., Decimal]) -> Callable[..., Decimal]:
    """Logarithms and fractional powers are slow at a thousand digits, and forty are plenty."""

    def apply(*values: Decimal) -> Decimal:
        with decimal.localcontext(prec=40) as inner:
            result = function(*(+value for value in values))
        decimal.getcontext().flags[decimal.Inexact] |= inner.flags[decimal.Inexact]
        return result

    return apply


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    return base**exponent if exponent == exponent.to_integral_value() else _approximate(pow)(base, exponent)


_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "abs": abs,
    "round": _round,
    "floor": lambda value: value.to_integral_value(decimal.ROUND_FLOOR),
    "ceil": lambda value: value.to_integral_value(decimal.ROUND_CEILING),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values, Decimal(0)),
    **dict.fromkeys(("mean", "avg", "average"), lambda *values: sum(values, Decimal(0)) / len(values)),
    "median": lambda *values: statistics.median(values),
    "pow": _power,
    "factorial": _factorial,
    "sqrt": _approximate(Decimal.sqrt),
    "exp": _approximate(Decimal.exp),
    "ln": _approximate(Decimal.ln),
    "log": _approximate(lambda value, base=None: value.ln() / base.ln() if base is not None else value.ln()),
    "log10": _approximate(Decimal.log10),
    "log2": _approximate(lambda value: value.ln() / Decimal(2).ln()),
    **{
        name: _real(getattr(math, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "radians", "degrees")
    },
}
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a / b,
    ast.FloorDiv: lambda a, b: _FUNCTIONS["floor"](a / b),
    ast.Mod: lambda a, b: a - b * _FUNCTIONS["floor"](a / b),
    ast.Pow: _power,
}


def calculate(expression: str) -> str:
    """The value: exact where it can be, otherwise to 15 significant digits."""
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"The expression is longer than the limit of {MAX_CHARACTERS:,} characters")
    _refuse_unclear_commas(expression)
    source = normalised(expression)
    try:
        tree = ast.parse(source, mode="eval").body
        with decimal.localcontext(prec=MAX_DIGITS, Emax=MAX_DIGITS, Emin=-MAX_DIGITS) as context:
            context.clear_flags()
            value = +_value(tree, source)
            if not value.is_finite():
                raise ValueError
            is_rounded = isinstance(tree, ast.Call) and getattr(tree.func, "id", "") == "round"
            if context.flags[decimal.Inexact] and not is_rounded:
                context.prec = max(_SHOWN_DIGITS, min(value.adjusted() + 3, 30))
            return _written(value, context.prec)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ToolError(f"That is not an arithmetic expression. {SYNTAX}") from error
    except ZeroDivisionError as error:
        raise ToolError("Division by zero") from error
    except (decimal.Overflow, OverflowError) as error:
        raise ToolError(f"The result is too large: the limit is {MAX_DIGITS:,} digits") from error
    except (ArithmeticError, ValueError) as error:
        raise ToolError("The result is undefined, as for 0/0 or the root or logarithm of a negative number") from error


def _written(value: Decimal, digits: int) -> str:
    if not value:  # a decimal zero may have a sign
        return "0"
    value = value.normalize()
    return f"{value:f}" if -30 < value.adjusted() < max(digits, 30) else f"{value:e}"


def normalised(expression: str) -> str:
    """The expression in Python's syntax."""
    text = " ".join(expression.strip().strip("`\"'").lower().translate(_SYMBOLS).split()).rstrip("=? ")
    text = _RAISED.sub(lambda power: f"**{power[0].translate(_LOWERED)}", text)
    text = _without_separators(re.sub(r"[$€£¥]|\bmath\.", "", text))
    text = re.sub(r"(?<=[\d)]) ?x ?(?=[\d(])", "*", re.sub(r"(?<=[\d)] )mod\b", "% ", text))
    text = re.sub(r"(?<![\w.])0+(?=\d)", "", text)
    text = re.sub(rf"({_NUMBER}) ?({'|'.join(_SCALES)})\b", lambda found: f"({found[1]}*{_SCALES[found[2]]})", text)
    return re.sub(rf"({_NUMBER}) ?(?:%(?! *[\d(.])|percent\b)( of\b)?", _as_fraction, text)


def _as_fraction(percentage: re.Match[str]) -> str:
    number, of = percentage.groups()
    return f"({number}/100)*" if of else f"({number}/100)"


def _without_separators(text: str) -> str:
    """Inside a function's brackets, `max(100,200)` has two arguments unless some comma there is followed by a space."""
    kept = [found.span() for found in _LIST.finditer(text) if " " not in found[1]]

    def joined(number: re.Match[str]) -> str:
        is_listed = any(start < number.start() < end for start, end in kept)
        return number[0] if is_listed else number[0].replace(",", "")

    return _GROUPED.sub(joined, text)


def _refuse_unclear_commas(expression: str) -> None:
    """`sum(1,000,2,500)` and `sum(1,5, 2,5)` were not meant as four numbers each."""
    for arguments in _LIST.findall(_without_separators(expression.lower())):
        if re.search(r"\d,\d" if ", " in arguments else r"\d,0\d", arguments):
            raise ToolError("Some commas there may be inside numbers: write them as in sum(1000, 2500, 1.5)")


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(value=int() | float()):
            text = ast.get_source_segment(source, node) or ""
            if re.fullmatch(_NUMBER, text):
                return +Decimal(text)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return _value(node.operand, source) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_value(node.left, source), _value(node.right, source))
        case ast.Name(id="pi" | "e"):
            return _real(lambda: float(getattr(math, node.id)))()
        case ast.Name():
            raise ToolError(f"'{node.id}' is not a number: put its value in its place")
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            items = [item for given in node.args for item in (given.elts if isinstance(given, ast.List) else [given])]
            values = [_value(item, source) for item in items]
            try:
                return _FUNCTIONS[name](*values)
            except TypeError as error:
                raise ToolError(f"{name}() does not take {len(values)} numbers") from error
    raise ToolError(f"Refused: only numbers, + - * / ^ % and these functions are accepted: {', '.join(_FUNCTIONS)}")
