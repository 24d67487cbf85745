"""Every number that the evidence holds, found by its size or by its words."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from agentcli.errors import ToolError
from agentcli.evidence.amounts import Amount
from agentcli.evidence.assumptions import is_constant, is_notation, may_be_assumed, significant_digits, thresholds
from agentcli.evidence.claims import scales_noted, words_of
from agentcli.evidence.facts import Fact, facts_in
from agentcli.evidence.figures import Figure, read_figures, scale_word
from agentcli.evidence.model import Evidence
from agentcli.evidence.vocabulary import strong, telling
from agentcli.text.arithmetic import calculate, normalised

MOST_CANDIDATES = 60
"""How many facts one figure is held against. It keeps the check's time linear."""
_LONGEST_IN_STEPS = 300


@dataclass(frozen=True)
class Operands:
    """Where the numbers of a working come from."""

    traced: dict[Figure, Fact]
    assumed: tuple[Figure, ...]
    untraced: tuple[Figure, ...]


class Ledger:
    def __init__(self, evidence: Sequence[Evidence], about: str = "") -> None:
        """`about` is the question and answer: their words say which of several equal numbers a calculation took."""
        self.evidence = evidence
        self.facts: list[Fact] = []
        self.tainted: list[Fact] = []
        """Numbers that a model made up, or that were worked out from such numbers."""
        self.common = frozenset[str]().union(*(telling(doc) for doc in {item.doc for item in evidence}))
        """The words of the documents' names, which fit all of their figures alike."""
        self.currencies: dict[object, set[str]] = defaultdict(set)
        self._about = about
        self._sizes: list[tuple[float, int]] = []
        self._sorted = True
        self._by_word: dict[str, list[Fact]] = defaultdict(list)
        self._by_line: dict[object, list[Fact]] = defaultdict(list)
        self._inputs: dict[tuple[str, str], Operands] = {}
        scales: dict[str, frozenset[int]] = defaultdict(frozenset)
        for item in evidence:
            scales[item.doc] |= scales_noted(f"{item.caption} {item.text}".replace("_", " "))
        for item in dict.fromkeys(evidence):
            self._enter(item, scales[item.doc])

    def sized(self, low: float, high: float) -> list[Fact]:
        """The facts that could be read as a size in this range, in some scale or unit."""
        if not self._sorted:
            self._sizes.sort()
            self._sorted = True
        first, last = (
            bisect_left(self._sizes, (low * (1 - 1e-9), -1)),
            bisect_right(self._sizes, (high * (1 + 1e-9), 10**9)),
        )
        return [self.facts[number] for _, number in self._sizes[first : min(last, first + 5 * MOST_CANDIDATES)]]

    def named(self, words: frozenset[str]) -> list[Fact]:
        """The facts that have some of these words, those with the rarest words first."""
        postings = sorted((self._by_word[word] for word in sorted(words) if word in self._by_word), key=len)
        counts = Counter(chain.from_iterable(facts[: 3 * MOST_CANDIDATES] for facts in postings[:12]))
        return [fact for fact, _ in counts.most_common(2 * MOST_CANDIDATES)]

    def beside(self, fact: Fact) -> list[Fact]:
        """The facts of the same sentence or table row, or of the same column of a query."""
        return self._by_line[_line_of(fact)][:MOST_CANDIDATES]

    def untraced(self, inputs: str) -> list[Figure]:
        """The numbers in a tool's input that are in no evidence and cannot pass for an assumption."""
        return list(self.operands(inputs, words_of(self._about)).untraced)

    def operands(self, expression: str, words: frozenset[str], cites: frozenset[int] = frozenset()) -> Operands:
        figures = read_figures(expression, everything=True, decimal=".")
        holders = {figure: self._holders(figure, words) for figure in figures if not _is_notation(figure, expression)}
        together = Counter(
            key for facts in holders.values() for key in {k for f in facts for k in (f.table, _line_of(f))}
        )

        traced: dict[Figure, Fact] = {}

        def fit(fact: Fact, figure: Figure) -> tuple[object, ...]:
            named = len(words & fact.near) - len(fact.row - words) / 4
            dated = any(str(period.year) in words for period in fact.amount.periods)
            company = together[fact.table] + together[_line_of(fact)]
            return (
                fact.figure.number == figure.number,
                fact.evidence.id in cites,
                named + company + dated,
                fact not in traced.values(),
                bool(fact.cell),
            )

        assumed, untraced = [], []
        for figure, facts in holders.items():
            if assumable := may_be_assumed(figure, expression):
                facts = [
                    f for f in facts if strong(words & f.amount.subject) or f.evidence.kind == "user" or f.computed
                ]
            if facts:
                traced[figure] = max(facts, key=lambda fact: fit(fact, figure))
            elif assumable:
                assumed.append(figure)
            else:
                untraced.append(figure)
        if not traced and ";" not in expression:  # with nothing to apply them to, only true constants are allowed
            untraced += [figure for figure in assumed if not is_constant(figure)]
        return Operands(traced, tuple(figure for figure in assumed if figure not in untraced), tuple(untraced))

    def calculated(self, item: Evidence, result: Figure, operands: Operands) -> Fact:
        """A working's result. It is in the scale of its operands, though it does not say so."""
        facts = tuple(operands.traced.values())
        implied = {
            f.figure.scale
            for figure, f in operands.traced.items()
            if figure.number == f.figure.number and not figure.scale
        }
        implied = implied.union(*(fact.scales for fact in facts if not fact.figure.scale))
        expression = item.text.rpartition(" = ")[0]
        if re.search(r"1,?000\b|1e\d", expression):
            implied = {scale + step for scale in implied | {0} for step in (-6, -3, 0, 3, 6, 9) if scale + step >= 0}
        elif len(implied) == 1 and result.plain and _keeps_scale(expression):
            scale = implied.pop()
            result = replace(result, scale=scale, text=f"{result.text}{scale_word(scale)}")
        currencies = {fact.figure.currency for fact in facts} - {""}
        if len(currencies) == 1 and not result.percent and not re.search(r"[*×/÷]", expression):
            result = replace(result, currency=currencies.pop())
        near = frozenset[str]().union(*(fact.near for fact in facts))
        assumed = tuple(dict.fromkeys([*(f.text for f in operands.assumed), *(a for f in facts for a in f.assumed)]))
        amount = Amount(result, sign=-result.negative)
        return Fact(amount, item, item.text, near, scales=frozenset(implied), operands=facts, assumed=assumed)

    def _enter(self, item: Evidence, scales: frozenset[int]) -> None:
        operands = self._operands_of(item)
        if item.kind == "calculation":
            results = read_figures(item.text.rpartition(" = ")[2], everything=True, decimal=".")
            facts = [self.calculated(item, result, operands) for result in results]
            facts += self._steps(item, operands)
        else:
            facts = list(facts_in(item, scales))
            if item.inputs:
                assumed = tuple(figure.text for figure in operands.assumed)
                facts = [replace(fact, operands=tuple(operands.traced.values()), assumed=assumed) for fact in facts]
        echoed = {figure.number for figure in operands.assumed if not is_constant(figure)}
        for fact in facts:
            if item.kind == "model" or operands.untraced or (fact.figure.number in echoed and not fact.computed):
                self.tainted.append(fact)
            else:
                self._add(fact)

    def _operands_of(self, item: Evidence) -> Operands:
        key = (item.inputs, item.caption)
        if key not in self._inputs:
            found = self.operands(item.inputs, words_of(self._about) if item.inputs else frozenset())
            if item.kind == "rows":
                limits, reads = thresholds(item.caption), re.search(r"(?i)\bfrom\b", item.caption)
                loose = [f for f in (*found.assumed, *found.untraced) if f.number not in limits]
                allowed = tuple(figure for figure in loose if reads and may_be_assumed(figure, ""))
                found = Operands({}, allowed, tuple(figure for figure in loose if figure not in allowed))
            self._inputs[key] = found
        return self._inputs[key]

    def _steps(self, item: Evidence, operands: Operands) -> Iterator[Fact]:
        """The results on the way: a growth rate's working gives the difference too."""
        source = normalised(item.text.rpartition(" = ")[0])
        with suppress(SyntaxError, ValueError, ToolError):
            whole = ast.parse(source if len(source) < _LONGEST_IN_STEPS else "0", mode="eval").body
            for node in ast.walk(whole):
                if isinstance(node, ast.BinOp) and node is not whole:
                    part = ast.get_source_segment(source, node) or ""
                    numbers = {figure.number for figure in read_figures(part, everything=True, decimal=".")}
                    used = {figure: fact for figure, fact in operands.traced.items() if figure.number in numbers}
                    if len(used) > 1:
                        value = calculate(part)
                        step = replace(item, text=f"{part} = {value}")
                        result = read_figures(value, everything=True, decimal=".")[0]
                        yield replace(self.calculated(step, result, Operands(used, (), ())), partial=True)

    def _add(self, fact: Fact) -> None:
        figure, unit = fact.figure, fact.amount.unit
        sizes = {float(figure.number) * 10**scale for scale in {0, figure.scale, *fact.scales}}
        if unit:
            sizes.add(figure.size * unit.size)
        self._sizes += [(size, len(self.facts)) for size in sizes]
        self._sorted = False
        self.facts.append(fact)
        self._by_line[_line_of(fact)].append(fact)
        if figure.currency:
            self.currencies[fact.table].add(figure.currency)
            self.currencies[fact.evidence.doc].add(figure.currency)
        if not fact.computed and fact.evidence.kind != "user":
            for word in fact.near if fact.cell else fact.amount.subject:
                self._by_word[word].append(fact)

    def _holders(self, figure: Figure, words: frozenset[str]) -> list[Fact]:
        """An operand has lost its unit: 4.9 may stand for `$4.9 billion`, and 1.05 for a rise of 5%."""
        forms = [figure, *(replace(figure, scale=scale) for scale in (3, 6, 9) if not figure.scale)]
        if 0 < figure.number < 2 and figure.plain:
            rates = (figure.number * 100, abs(figure.number - 1) * 100)
            forms += [replace(figure, number=rate.normalize(), percent=True) for rate in rates]
        found = []
        for form in forms:
            step = 10.0 ** min(int(form.number.as_tuple().exponent) + form.scale, 300) / 2
            for fact in self.sized(form.size - step, form.size + step):
                own = fact.figure
                if (form.percent and form is not figure and not own.percent) or (fact.partial and form is not figure):
                    continue
                exact = own.size == form.size or (form is figure and own.number == form.number)
                may_round = len(significant_digits(figure)) > 1 and (fact.computed or strong(words & fact.near))
                if exact or (may_round and form.rounds(own.size)):
                    found.append(fact)
        return list(dict.fromkeys(found))[:MOST_CANDIDATES]


def _is_notation(figure: Figure, expression: str) -> bool:
    """Also the 3 of `(a + b + c) / 3`."""
    before, after = expression[: figure.start].rstrip(), expression[figure.end :].lstrip()
    if figure.plain and before.endswith(("/", "÷")) and figure.number == before.count("+") + 1:
        return True
    scales = before.endswith(("*", "/", "×", "÷", "^")) or after.startswith(("*", "×", ";")) or ";" in before
    return is_notation(figure) and "." not in figure.text.removesuffix("00.0") and (scales or figure.number <= 1)


def _keeps_scale(expression: str) -> bool:
    """Whether it only adds and subtracts, or takes a mean."""
    return not re.search(r"[*×^a-z/÷]", re.sub(rf"[/÷] ?{expression.count('+') + 1}\s*$", "", expression))


def _line_of(fact: Fact) -> object:
    if fact.cell is None:
        return fact.table, fact.line
    return fact.table, fact.cell.column if fact.evidence.kind == "rows" else fact.cell.label
