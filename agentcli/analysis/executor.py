"""Works out a calculation over figures, whether the parser or the model asked for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure, scale_word
from agentcli.evidence.model import Evidence, StatedFigure
from agentcli.text.arithmetic import calculate, normalised

CALCULATION = "calculation"
_PLACE = re.compile(r"\{(\d+)\}")
_TIMES_100 = re.compile(r"(.+) \* 100")
_BY_A_FIGURE = re.compile(r"/ [(-]*\{")
_SUMS_ONLY = re.compile(r"[-+() ]*(?:/ ?\d+)?")
# Amounts are not added to a fraction of one, so in `a + b + c / 3` the brackets were forgotten.
_SUM_THEN_DIVISION = re.compile(r"(-?[\d.]+(?: [-+] -?[\d.]+)+)( / [\d.]+(?: \* 100)?)")
_MOST_PLACES = 4


@dataclass(frozen=True)
class Calculation:
    result: str
    """With the unit that its operands share, or as a percentage."""
    value: float
    working: str
    operands: tuple[Figure, ...]

    @property
    def evidence(self) -> Evidence:
        inputs = " ; ".join(figure.text for figure in self.operands)
        return Evidence("calculation", CALCULATION, str(self), inputs=inputs)

    def as_figure(self, origins: Mapping[Decimal, Evidence]) -> StatedFigure:
        """`origins` has the evidence for each operand's number."""
        pieces = (origins[figure.number] for figure in self.operands if figure.number in origins)
        return StatedFigure(self.result, tuple(dict.fromkeys(pieces)), str(self))

    def __str__(self) -> str:
        return f"{self.working} = {self.result}"


def work_out(formula: str, operands: Sequence[Figure]) -> Calculation:
    """`{0}` in the formula is the first operand. A formula that ends in `* 100` gives a percentage."""
    if len({figure.currency for figure in operands} - {""}) > 1:
        raise ToolError("Amounts in different currencies cannot be combined")
    if len({bool(figure.scale) for figure in operands if figure.currency}) > 1:
        raise ToolError("One amount has a scale and another has none, so they cannot be combined")
    if _TIMES_100.fullmatch(formula) and operands and not _BY_A_FIGURE.search(formula) and "/" in formula:
        raise ToolError("A percentage must be divided by the figure that it is a percentage of")
    exact = _PLACE.sub(lambda place: f"({_exact(operands[int(place[1])]):f})", formula)
    value = Decimal(calculate(exact))
    working = _PLACE.sub(lambda place: _shown(operands[int(place[1])]), formula).replace(" - ", " − ")
    return Calculation(_result(value, formula, operands), float(value), working.replace("*", "×"), tuple(operands))


def difference(first: Figure, second: Figure) -> Calculation:
    return work_out("{0} - {1}", (first, second))


def growth(old: Figure, new: Figure) -> Calculation:
    return work_out("({1} - {0}) / {0} * 100", (old, new))


def ratio(first: Figure, second: Figure, percent: bool = False) -> Calculation:
    return work_out("{0} / {1} * 100" if percent else "{0} / {1}", (first, second))


def total(figures: Sequence[Figure], mean: bool = False) -> Calculation:
    formula = " + ".join(f"{{{number}}}" for number in range(len(figures)))
    return work_out(f"({formula}) / {len(figures)}" if mean else formula, figures)


def extreme(figures: Sequence[Figure], highest: bool) -> int | None:
    """The position of the highest or lowest. None for a tie, or where all are negative and size may be meant."""
    values = [figure.value for figure in figures]
    best = max(values) if highest else min(values)
    return values.index(best) if values.count(best) == 1 and max(values) >= 0 else None


def formula_of(expression: str, known: Sequence[Figure]) -> tuple[str, list[Figure]]:
    """A model's expression as a formula over the known figures, which bring their units. Other numbers stay."""
    expression = normalised(expression)
    if loose := _SUM_THEN_DIVISION.fullmatch(expression):
        expression = f"({loose[1]}){loose[2]}"
    operands: list[Figure] = []

    def place(number: re.Match[str]) -> str:
        size = Decimal(number.group())
        is_setting = size == size.to_integral() and (size == 100 or size <= 12)
        if is_setting and expression[: number.start()].rstrip().endswith(("*", "/")):
            return number.group()
        figure = next((figure for figure in known if figure.number == size), None)
        if figure is None:
            return number.group()
        if figure.percent and "*" in expression:  # the model divides by 100 itself
            figure = replace(figure, percent=False, text=number.group())
        operands.append(replace(figure, negative=False, text=re.sub(r"[-−–()]", "", figure.text)))
        return f"{{{len(operands) - 1}}}"

    return re.sub(r"\d+(?:\.\d+)?", place, expression), operands


def _exact(figure: Figure) -> Decimal:
    size = figure.number.scaleb(figure.scale)
    return -size if figure.negative else size


def _shown(figure: Figure) -> str:
    return f"({figure.text})" if figure.negative and not figure.text.startswith("(") else figure.text


def _result(value: Decimal, formula: str, operands: Sequence[Figure]) -> str:
    if _TIMES_100.fullmatch(formula) and "/" in formula:
        return f"{value:,.2f}%"
    keeps_unit = _SUMS_ONLY.fullmatch(_PLACE.sub("", formula)) and len({f.percent for f in operands}) == 1
    if not keeps_unit:
        return _trimmed(value, 2 if abs(value) >= 1 else _MOST_PLACES)
    finest = min(
        operands, key=lambda figure: (int(figure.number.as_tuple().exponent) + figure.scale, not figure.currency)
    )
    own_places = max(-int(finest.number.as_tuple().exponent), 0)
    size = abs(value).scaleb(-finest.scale)
    needed = len(_trimmed(size, own_places + 2).partition(".")[2])
    amount = f"{finest.currency}{size:,.{max(own_places, needed)}f}{scale_word(finest.scale)}"
    return ("-" if value < 0 else "") + amount + ("%" if finest.percent else "")


def _trimmed(value: Decimal, places: int) -> str:
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")
