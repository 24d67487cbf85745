"""Every number that the evidence holds, and which numbers a working may use although no source gives them."""

import ast
import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from agentcli.checking.lines import Line, Lines, lines_of
from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure, cell_figure, read_amounts, read_figures, scale_words
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import Source
from agentcli.text.arithmetic import calculate, normalised
from agentcli.text.words import words

_MOST_CANDIDATES = 200  # that one figure is held against, which keeps the check's time linear
_LONGEST_IN_STEPS = 300
_SHORT_SCALE = re.compile(r"(?i)(?:[$€£] ?|['’(](?=000))(000|[kmb])[sn]?\b")
_SHORT_SCALES = {"000": 3, "k": 3, "m": 6, "b": 9}
_OF_THE_CALENDAR = {52, 60, 90, 360, 365, 365.25, 366, 3600, 86_400}
_OFFSETS = {0, 1, 100, 32, 273.15}
_LARGEST_COUNT = 31
_LARGEST_FACTOR = 5  # a rate such as 1.05, or a conversion such as 2.54
_SCALING = ("*", "/", "×", "÷", "^")
_ADDING = ("+", "-", "−")


@dataclass(frozen=True, eq=False)
class Fact:
    """A number in a line of evidence, or one that was worked out from such numbers."""

    figure: Figure
    line: Line
    scales: frozenset[int] = frozenset()
    """Scales that it may be in without saying so."""
    is_label: bool = False
    """A year, a day or a page's number, which measures nothing."""
    operands: tuple["Fact", ...] = field(default=(), repr=False)
    assumed: tuple[str, ...] = ()
    """The numbers in its working that no source gives, and that need none."""
    is_founded: bool = True
    """False where its working has a number that needs a source and has none."""
    is_inferred: bool = False
    """Its working was found by trying, and not written by anyone."""

    @property
    def is_computed(self) -> bool:
        return self.line.piece.kind == "calculation"

    @property
    def leaves(self) -> list["Fact"]:
        """The stated numbers that it comes from."""
        own = [] if self.is_computed else [self]
        return own + [leaf for operand in self.operands for leaf in operand.leaves]

    @property
    def sources(self) -> list[Source]:
        return [leaf.line.source(leaf.figure.text) for leaf in self.leaves if leaf.line.piece.kind != "user"]


@dataclass(frozen=True)
class Operands:
    """Where the numbers of a working come from."""

    traced: dict[Figure, Fact]
    assumed: tuple[Figure, ...] = ()
    untraced: tuple[Figure, ...] = ()


class Ledger:
    """What a model said is left out, and so is all that was worked out from a number that no source gives."""

    def __init__(self, evidence: Sequence[Evidence], about: Collection[str] = ()) -> None:
        """`about` are the words of the question and answer. They say which of several equal numbers a sum took."""
        self._facts: list[tuple[float, int, Fact]] = []
        self._is_sorted = True
        self._by_row: dict[object, list[Fact]] = defaultdict(list)
        self._about = about
        self.lines = Lines([piece for piece in evidence if piece.kind not in ("model", "user", "calculation")])
        self.invented: dict[Evidence, tuple[Figure, ...]] = {}
        """The tools' results that rest on numbers with no source, each with those numbers."""

        scales: dict[str, frozenset[int]] = defaultdict(frozenset)
        for piece in evidence:
            scales[piece.doc] |= scales_named(f"{piece.caption} {piece.text}")
        inputs: dict[tuple[str, str], Operands] = {}
        for piece in dict.fromkeys(piece for piece in evidence if piece.kind != "model"):
            if (piece.inputs, piece.caption) not in inputs:
                inputs[piece.inputs, piece.caption] = self._inputs_of(piece)
            self._enter(piece, inputs[piece.inputs, piece.caption], scales[piece.doc])

    def with_digits_of(self, figure: Figure) -> list[Fact]:
        """The facts that come close to the figure's digits, at any scale."""
        if not self._is_sorted:
            self._facts.sort(key=lambda entry: entry[:2])
            self._is_sorted = True

        slack = 10.0 ** -min(figure.significant_digits - 1, 15)
        digits = _digits(figure)
        found = []
        for shift in (1, 10, 0.1):  # 9.96 rounds to 10
            first = bisect_left(self._facts, (digits - slack) * shift, key=lambda entry: entry[0])
            last = bisect_right(self._facts, (digits + slack) * shift, key=lambda entry: entry[0])
            middle = bisect_left(self._facts, digits * shift, key=lambda entry: entry[0])
            nearest = self._facts[max(first, middle - _MOST_CANDIDATES) : min(last, middle + _MOST_CANDIDATES)]
            found += [fact for *_, fact in nearest]
        return found

    def in_line(self, line: Line) -> list[Fact]:
        return [fact for fact in self.in_row_of(line) if fact.line is line]

    def in_row_of(self, line: Line) -> list[Fact]:
        """The numbers of its sentence, or of its row in any of the documents."""
        return self._by_row[row_of(line)][:_MOST_CANDIDATES]

    def operands(self, expression: str, cites: Collection[int] = (), decimal: str = ".") -> Operands:
        figures = read_figures(expression, everything=True, decimal=decimal)
        holders = {figure: self._may_stand_for(figure) for figure in figures if not is_notation(figure, expression)}
        company = [row_of(fact.line) for facts in holders.values() for fact in facts]

        def rank(fact: Fact, figure: Figure) -> tuple[object, ...]:
            is_exact, is_cited = fact.figure.number == figure.number, fact.line.piece.id in cites
            fit = self.lines.fit(fact.line, self._about) + company.count(row_of(fact.line))
            return is_exact, not fact.is_label, is_cited, fit, fact not in traced.values()

        traced: dict[Figure, Fact] = {}
        assumed, untraced = [], []
        for figure, facts in holders.items():
            if may_be_assumed(figure, expression):  # any text has a 12 somewhere
                facts = [fact for fact in facts if self._is_to_the_point(fact)]
            if facts:
                traced[figure] = max(facts, key=lambda fact: rank(fact, figure))
            elif may_be_assumed(figure, expression):
                assumed.append(figure)
            else:
                untraced.append(figure)
        return Operands(traced, tuple(assumed), tuple(untraced))

    def _may_stand_for(self, figure: Figure) -> list[Fact]:
        """An operand has lost its unit: 4.9 may stand for `$4.9 billion`, and 1.05 for a rise of 5%."""
        forms = [figure, *(replace(figure, scale=scale) for scale in (3, 6, 9) if not figure.scale)]
        found = [
            fact
            for fact in self.with_digits_of(figure)
            if fact.figure.number == figure.number or any(form.size == fact.figure.size for form in forms)
            or (figure.significant_digits > 2 and any(form.rounds(fact.figure.size) for form in forms))
            or (figure.significant_digits > 1 and fact.is_computed and figure.rounds(fact.figure.size))
        ]  # fmt: skip
        if 0 < figure.number < 2 and figure.plain:
            for rate in (figure.number * 100, abs(figure.number - 1) * 100):
                facts = self.with_digits_of(replace(figure, number=rate))
                found += [fact for fact in facts if fact.figure.percent and fact.figure.number == rate]
        return found

    def _is_to_the_point(self, fact: Fact) -> bool:
        is_given = fact.line.piece.kind in ("user", "calculation")
        return is_given or (not fact.is_label and bool(fact.line.words.intersection(self._about)))

    def _inputs_of(self, piece: Evidence) -> Operands:
        found = self.operands(piece.inputs)
        if piece.kind != "rows":
            return found
        # A query lists its numbers without their operators, and its thresholds turn up again as labels.
        constants = tuple(f for f in found.untraced if may_be_assumed(f, "") or piece.caption.count(f.text) > 1)
        untraced = tuple(figure for figure in found.untraced if figure not in constants)
        return Operands(found.traced, (*found.assumed, *constants), untraced)

    def _enter(self, piece: Evidence, inputs: Operands, scales: frozenset[int]) -> None:
        if inputs.untraced:
            self.invented[piece] = inputs.untraced
        elif piece.kind == "calculation":
            for working in (piece.text, *_steps(piece.text)):
                used = {figure.number for figure in read_figures(working, everything=True, decimal=".")}
                traced = {figure: fact for figure, fact in inputs.traced.items() if figure.number in used}
                line = Line(piece, working)
                for result in read_figures(working.rpartition(" = ")[2], everything=True, decimal="."):
                    self._add(computed(line, result, inputs if working is piece.text else Operands(traced)))
        else:
            # A number that was typed into a call is credited to where it came from, and not to the call.
            typed = {figure.number for figure in (*inputs.traced, *inputs.assumed)}
            operands, assumed = tuple(inputs.traced.values()), tuple(figure.text for figure in inputs.assumed)
            for fact in _facts_in(piece):
                if fact.figure.number not in typed:
                    self._add(replace(fact, scales=scales, operands=operands, assumed=assumed))

    def _add(self, fact: Fact) -> None:
        self._facts.append((_digits(fact.figure), len(self._facts), fact))
        self._is_sorted = False
        if not fact.is_label and not fact.is_computed:
            self._by_row[row_of(fact.line)].append(fact)


def computed(line: Line, result: Figure, operands: Operands) -> Fact:
    """A working's result. It may be in the scale of its operands, though it does not say so."""
    facts = tuple(operands.traced.values())
    scales = {fact.figure.scale for figure, fact in operands.traced.items() if not figure.scale}
    scales = scales.union(*(fact.scales for fact in facts if not fact.figure.scale))
    if "000" in line.text.rpartition(" = ")[0] or "1e" in line.text:  # it changes the scale itself
        scales |= {0, 3, 6, 9}

    assumed = [figure.text for figure in operands.assumed] + [text for fact in facts for text in fact.assumed]
    line = replace(line, words=frozenset[str]().union(*(fact.line.words for fact in facts)))
    return Fact(
        result,
        line,
        frozenset(scales),
        operands=facts,
        assumed=tuple(dict.fromkeys(assumed)),
        is_founded=not operands.untraced,
    )


def row_of(line: Line) -> object:
    return line.cell.label.casefold() if line.cell else line


@lru_cache(maxsize=4096)
def scales_named(text: str) -> frozenset[int]:
    """The scales that a text names apart from a number, as in `($ millions)`, `$m` or `£'000`."""
    for figure in reversed(read_figures(text, everything=True)):
        if figure.scale:
            text = f"{text[: figure.start]} {text[figure.end :]}"
    named = {scale_words().get(word) for word in words(text.replace("_", " "))}
    named.update(_SHORT_SCALES[short.lower()] for short in _SHORT_SCALE.findall(text))
    return frozenset(scale for scale in named if scale)


@lru_cache(maxsize=4096)
def _facts_in(piece: Evidence) -> tuple[Fact, ...]:
    decimal = "." if piece.kind == "rows" else piece.decimal
    in_cells = {figure.number for cell in piece.cells if (figure := cell_figure(cell))}
    facts = []
    for line in lines_of(piece):
        if line.cell and (figure := cell_figure(line.cell)):
            facts.append(Fact(figure, line))
            in_label = read_figures(f"{line.cell.label}, {line.cell.column}", everything=True)
            facts += [Fact(own, line, is_label=True) for own in in_label]
            continue
        text = line.text.replace("_", " ")
        amounts = {figure.start for figure in read_amounts(text, decimal)}
        stored = {cell.value for cell in piece.cells}
        is_in_table = "\t" in text and piece.kind != "rows"
        for figure in read_figures(text, everything=True, decimal=decimal):
            if figure.text.startswith("(") and "\t" not in text and not figure.currency:  # "thirty (30) days"
                figure = replace(figure, text=figure.text.strip("()"), negative=False)
            is_label = figure.start not in amounts and figure.text not in stored
            if is_label or not (is_in_table and figure.number in in_cells):  # a cell knows its scale
                facts.append(Fact(figure, line, is_label=is_label))
    return tuple(facts)


def _steps(working: str) -> Iterator[str]:
    """The results on the way: a growth rate's working gives the difference too."""
    source = normalised(working.rpartition(" = ")[0])
    with suppress(SyntaxError, ValueError, ToolError):
        whole = ast.parse(source if len(source) < _LONGEST_IN_STEPS else "0", mode="eval").body
        for node in ast.walk(whole):
            part = ast.get_source_segment(source, node) or ""
            if isinstance(node, ast.BinOp) and node is not whole and "1e" not in part:
                yield f"{part} = {calculate(part)}"


def _digits(figure: Figure) -> float:
    """The number with its decimal point after its first digit."""
    number = float(figure.number.scaleb(-figure.number.adjusted()))
    return number if math.isfinite(number) else 0.0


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
