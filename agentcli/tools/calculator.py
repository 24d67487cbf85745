"""The calculator tool."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, field_validator

from agentcli.errors import ToolError
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.periods import without_periods
from agentcli.text.arithmetic import calculate, normalised
from agentcli.text.sentences import shorten, squeeze
from agentcli.tools.base import CERTAIN, Arguments, Offer, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext
from agentcli.trace.task import Step

Settings = ToolSettings
MOST_EXPRESSIONS = 100
DESCRIPTION = (
    "Does arithmetic. Input: an expression with numbers only, such as (120 - 95) / 95 * 100. "
    "Separate several with semicolons."
)
# A line that ends or starts with an operator or a bracket is part of a longer expression. `-5` starts a new one.
_WRAPPED = re.compile(r"(?<=[-+*/^×÷(\[,])\n|\n(?=[+*/^×÷)\]]|[-−] )")
_ASKS = re.compile(r"^\W*(?:please )?(?:what(?:'s| is| are)|how much is|calculate|compute|evaluate|work out)\b:?", re.I)
_IN_WORDS = {"times|multiplied by": "*", "divided by": "/", "plus": "+", "minus": "-", "squared": "^2", "cubed": "^3"}
_IN_WORDS |= {"(?:raised )?to the power(?: of)?": "^", r"(?:the )?square root of ([\d.,]+)": r"sqrt(\1)"}
NEEDS_ARITHMETIC = re.compile(
    r"\b(?:ratio|(?<!many )times|multipl\w+|divided?|plus|minus|difference"
    r"|squared|square root|cubed|power of|half of|twice|double|triple"
    r"|how (?:much|many) (?:more|less|fewer|higher|lower|larger|older)|by (?:how much|what percent\w*)|percent"
    r"(?:age)? of)\b"
    r"|\d ?(?:%|percent) (?:of|off|more|less)",
    re.IGNORECASE,
)
_BY_HOW_MUCH = re.compile(r"\bby (?:how much|what percent)", re.IGNORECASE)
_BY_SO_MUCH = re.compile(r"\b(?:by|(?:in|de)creased|rose|fell|grew|up|down) (?:about |approximately )?\W?\d")


class CalculatorArguments(Arguments):
    expression: str = Field(description="Numbers and operators only. Separate several expressions with semicolons")

    @field_validator("expression", mode="before")
    @classmethod
    def _join_a_list(cls, given: Any) -> Any:
        if isinstance(given, str) and re.match(r'\s*\[\s*"', given):
            with suppress(ValueError, RecursionError):
                given = json.loads(given)
        return "; ".join(map(str, given)) if isinstance(given, list) else given


class Calculator(Tool):
    takes: ClassVar[type[Arguments]] = CalculatorArguments
    checks_inputs: ClassVar[bool] = True

    def perform(self, arguments: CalculatorArguments, context: ToolContext) -> ToolResult:
        expressions = _split(arguments.expression)
        if not 1 <= len(expressions) <= MOST_EXPRESSIONS:
            raise ToolError(f"{self.name} takes from 1 to {MOST_EXPRESSIONS} expressions, not {len(expressions)}")
        if len(expressions) == 1:
            value = calculate(expressions[0])
            working = self._working(expressions[0], value)
            return ToolResult(value, evidence=(working,), statement=working.text)
        evidence, problems = [], []
        for expression in expressions:
            try:
                evidence.append(self._working(expression, calculate(expression)))
            except ToolError as error:
                problems.append(f"No value for `{shorten(expression, 200)}`: {error}")
        if not evidence:
            raise ToolError("\n".join(problems))
        statement = "" if problems else "\n".join(item.text for item in evidence)
        return ToolResult(evidence=tuple(evidence), statement=statement, notes=tuple(problems))

    def numbers_in(self, arguments: dict[str, Any]) -> str:
        return " ; ".join(map(_operands, _split(str(arguments[self.argument]))))

    def _working(self, expression: str, value: str) -> Evidence:
        return Evidence("calculation", self.name, f"{expression} = {value}", inputs=_operands(expression))

    def takes_prose(self, text: str) -> bool:
        return False

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        tried = self.used_in(steps)
        if expression := _expression_in(question):
            return None if tried else Offer(self, CERTAIN, "the question is an expression", expression)
        found = [item for step in steps for item in step.result.evidence]
        if (
            any(item.kind == "calculation" for item in found)
            or len(tried) >= 2
            or any(step.observation.guard for step in tried)
        ):
            return None
        if found and _BY_HOW_MUCH.search(question) and _BY_SO_MUCH.search(found[0].text):
            return None
        own = len(read_figures(question))
        given = sum(len(read_figures(without_periods(item.text))) for item in found)
        if NEEDS_ARITHMETIC.search(question) and given and given + own >= 2:
            return Offer(self, 0.9, "the question asks for arithmetic on what was found")
        if not found and own >= 2 - bool(NEEDS_ARITHMETIC.search(question)):
            return Offer(self, 0.28 if own < 2 else 0.45, "the question gives numbers")
        return None


def _split(text: str) -> list[str]:
    lines = "\n".join(line.strip() for line in text.strip("`").splitlines() if line.strip())
    parts = (squeeze(part).rstrip("=? ") for part in re.split(r"[;\n]", _WRAPPED.sub(" ", lines)))
    return [part for part in parts if part]


def _operands(expression: str) -> str:
    text = re.sub(r"(round\(.*), ?-?\d{1,2}\)", r"\1)", normalised(expression))  # decimal places are not an operand
    return re.sub(r"1e(?:3|6|9|12)\b|log(?:10|2)", "", text).replace(",", ", ").replace("(", "( ").replace(")", " )")


def _expression_in(question: str) -> str:
    text = _ASKS.sub("", question).strip().rstrip("?.= ")
    for phrase, symbol in _IN_WORDS.items():
        text = re.sub(rf"\b(?:{phrase})\b", symbol, text, flags=re.IGNORECASE)
    try:
        calculate(text)
    except ToolError as error:
        if not isinstance(error.__cause__, ArithmeticError):
            return ""
    return text if re.search(r"[-+*/^%×÷(]|percent", text) else ""


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    return [Calculator(name="calculator", description=DESCRIPTION, resources=resources)]
