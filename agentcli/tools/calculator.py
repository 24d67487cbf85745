"""The calculator tool."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from agentcli.errors import ToolError
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.periods import without_periods
from agentcli.text.arithmetic import calculate, normalised
from agentcli.tools.base import CERTAIN, Arguments, Offer, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext
from agentcli.trace.task import Step

Settings = ToolSettings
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
    expression: str


class Calculator(Tool):
    takes: ClassVar[type[Arguments]] = CalculatorArguments
    checks_inputs: ClassVar[bool] = True

    def perform(self, arguments: CalculatorArguments, context: ToolContext) -> ToolResult:
        text = arguments.expression
        value = calculate(text)
        working = f"{' '.join(text.split())} = {value}"
        inputs = self.numbers_in({self.argument: text})
        return ToolResult(
            value, evidence=(Evidence("calculation", self.name, working, inputs=inputs),), statement=working
        )

    def numbers_in(self, arguments: dict[str, Any]) -> str:
        text = normalised(str(arguments[self.argument]))
        text = re.sub(r"(round\(.*), ?-?\d{1,2}\)", r"\1)", text)  # decimal places are not an operand
        return (
            re.sub(r"1e(?:3|6|9|12)\b|log(?:10|2)", "", text).replace(",", ", ").replace("(", "( ").replace(")", " )")
        )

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
    description = "Does arithmetic. Input: an expression with numbers only, such as (120 - 95) / 95 * 100."
    return [Calculator(name="calculator", description=description, resources=resources)]
