"""The calculator tool."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, field_validator

from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, StatedClaim, StatedFigure, ToolResult
from agentcli.text.arithmetic import calculate, normalised
from agentcli.text.sentences import shorten, squeeze
from agentcli.tools.base import Arguments, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext

Settings = ToolSettings
MOST_EXPRESSIONS = 100
DESCRIPTION = (
    "Does arithmetic. Input: an expression with numbers only, such as (120 - 95) / 95 * 100. "
    "Separate several with semicolons."
)
# A line that ends or starts with an operator or a bracket is part of a longer expression. `-5` starts a new one.
_WRAPPED = re.compile(r"(?<=[-+*/^×÷(\[,])\n|\n(?=[+*/^×÷)\]]|[-−] )")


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
            return ToolResult(value, evidence=(working,), statement=working.text, claims=(_claim(working, value),))
        evidence, claims, problems = [], [], []
        for expression in expressions:
            try:
                value = calculate(expression)
                evidence.append(self._working(expression, value))
                claims.append(_claim(evidence[-1], value))
            except ToolError as error:
                problems.append(f"No value for `{shorten(expression, 200)}`: {error}")
        if not evidence:
            raise ToolError("\n".join(problems))
        statement = "" if problems else "\n".join(item.text for item in evidence)
        return ToolResult(evidence=tuple(evidence), statement=statement, notes=tuple(problems), claims=tuple(claims))

    def numbers_in(self, arguments: dict[str, Any]) -> str:
        return " ; ".join(map(_operands, _split(str(arguments[self.argument]))))

    def _working(self, expression: str, value: str) -> Evidence:
        return Evidence("calculation", self.name, f"{expression} = {value}", inputs=_operands(expression))

    def takes_prose(self, text: str) -> bool:
        return False


def _claim(working: Evidence, value: str) -> StatedClaim:
    return StatedClaim(working.text, figures=(StatedFigure(value, (), working.text),))


def _split(text: str) -> list[str]:
    lines = "\n".join(line.strip() for line in text.strip("`").splitlines() if line.strip())
    parts = (squeeze(part).rstrip("=? ") for part in re.split(r"[;\n]", _WRAPPED.sub(" ", lines)))
    return [part for part in parts if part]


def _operands(expression: str) -> str:
    text = re.sub(r"(round\(.*), ?-?\d{1,2}\)", r"\1)", normalised(expression))  # decimal places are not an operand
    return re.sub(r"1e(?:3|6|9|12)\b|log(?:10|2)", "", text).replace(",", ", ").replace("(", "( ").replace(")", " )")


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    return [Calculator(name="calculator", description=DESCRIPTION, resources=resources)]
