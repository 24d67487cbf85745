"""Under tight constraints, gets a tool's arguments: looked up by code where possible, else written under a schema."""

import re
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.reading import NOT_JSON, facts
from agentcli.agents.transcript import fit_to_context, tool_list
from agentcli.agents.worker import Malformed, StepContext
from agentcli.evidence.figures import Figure, read_figures
from agentcli.models.chat import Request
from agentcli.models.replies import json_in
from agentcli.models.schemas import matching, record
from agentcli.periods import find_periods, without_periods
from agentcli.text.words import names, split_identifier
from agentcli.tools.base import Tool
from agentcli.tools.calculator import NEEDS_ARITHMETIC
from agentcli.trace.events import Action

ARGUMENTS = "Write the arguments for this tool, for the next step towards the answer.\n{tool}"
EXPRESSION = (
    SystemMessage("Write the arithmetic expression that answers the question."),
    HumanMessage(
        "Known: Oak, May: 14\nKnown: Elm, May: 35\nKnown: Oak, June: 18\nKnown: Elm, June: 61\n"
        "Question: The Oak/Elm ratio in May plus that ratio in June?"
    ),
    AIMessage('{"expression": "(14 / 35) + (18 / 61)"}'),
    HumanMessage("Question: A coat costs 80 and is 15% off. What do I pay?"),
    AIMessage('{"expression": "80 * (1 - 15 / 100)"}'),
)
_DIFFERENCE = re.compile(r"\b(?:how (?:much|many) (?:more|less|fewer|\w+er)|by how much|difference)\b", re.IGNORECASE)
_MORE_TO_DO = re.compile(r"%|\b(?:percent\w*|average|total|together|combined|each|per|if|would)\b", re.IGNORECASE)
_SOURCES = ("document", "compare", "sql")
_MOST_OPERANDS = 16


def lookups_for(context: StepContext, tool: Tool) -> list[Action]:
    """A function's numeric arguments that the question does not give are first looked up, each by its name."""
    done = {step.input for step in context.steps}
    actions = []
    for name, question in _lookups(context, tool).items():
        offers = [offer for offer in context.toolbox.offers(question, []) if offer.tool.kind in _SOURCES]
        if offers and question not in done:
            actions.append(Action(offers[0].tool.name, question, by="code", reason=f"{tool.name} needs {name}"))
    return actions


def write_input(context: StepContext, tool: Tool) -> Action | Malformed:
    looked_up = {name: _found(context, question) for name, question in _lookups(context, tool).items()}
    if looked_up and None not in looked_up.values() and set(looked_up) >= set(tool.parameters.get("required", ())):
        return Action(tool.name, looked_up, by="code", reason="each argument was looked up by its name")
    known = "".join(f"Known: {line}\n" for line in facts(context)[:_MOST_OPERANDS])
    guidance = "".join(f"\n{text}" for text in context.task.notes("guidance"))
    asked = HumanMessage(f"{known}Question: {context.question}{guidance}")
    if tool.kind == "calculator":
        messages, schema = (
            [*EXPRESSION, asked],
            record(expression=matching(_expression(_numbers(context), context.question))),
        )
    else:
        messages = [SystemMessage(ARGUMENTS.format(tool=tool_list([tool])) + context.briefing), asked]
        schema = (
            _restricted(tool.parameters, _unspent(context)) if tool.checks_inputs else _restricted(tool.parameters, [])
        )
    reply = context.model.complete(
        Request(fit_to_context(messages, context.model.prompt_budget), schema=schema, brief=200)
    )
    arguments = json_in(reply.text)
    return Action(tool.name, arguments) if arguments is not None else Malformed(reply.text, NOT_JSON)


def _is_number(spec: dict[str, Any]) -> bool:
    return spec.get("type") in ("number", "integer")


def _lookups(context: StepContext, tool: Tool) -> dict[str, str]:
    required = tool.parameters.get("required", ())
    numeric = [name for name, spec in tool.parameters["properties"].items() if _is_number(spec) and name in required]
    if read_figures(context.question) or not tool.checks_inputs:
        return {}
    question = context.question
    when = [question[m.start : m.end] for m in find_periods(question) if m.anchored]
    whose = names(re.sub(rf"(?i)\b{re.escape(tool.name).replace('_', '[_ ]')}\b", "it", without_periods(question)))
    return {
        name: " ".join([*whose, split_identifier(name), *(f"for {text}" for text in when)])
        for name in numeric
        if len(name) > 2
    }


def _found(context: StepContext, question: str) -> int | float | None:
    cells = [
        cell
        for step in context.steps
        if step.input == question and step.result.statement
        for item in step.result.evidence
        for cell in item.cells
    ]
    figures = read_figures(cells[0].amount, everything=True) if len(cells) == 1 else []
    return _value(figures[0]) if figures else None


def _value(figure: Figure) -> int | float:
    number = -figure.number if figure.negative else figure.number
    return int(number) if number == int(number) else float(number)


def _numbers(context: StepContext) -> list[int | float]:
    texts = [context.question, *(item.text.rpartition(" = ")[2] for item in context.task.evidence)]
    return list(dict.fromkeys(_value(figure) for text in texts for figure in read_figures(text)))[:_MOST_OPERANDS]


def _unspent(context: StepContext) -> list[int | float]:
    """The numbers on hand that no earlier step has consumed, or all of them if that leaves too few."""
    spent = {
        _value(figure)
        for step in context.steps
        if isinstance(step.action.input, dict)
        for figure in read_figures(step.input, True)
    }
    numbers = _numbers(context)
    left = [number for number in numbers if number not in spent]
    return left if len(left) > 1 else numbers


def _expression(numbers: list[int | float], question: str) -> str:
    """Arithmetic on the numbers at hand and a few constants. No other number can be written."""
    operand = "|".join(
        re.escape(text).replace("\\-", "-") for text in dict.fromkeys([*map(str, numbers), "1", "2", "12", "100"])
    )
    one_operation = len(NEEDS_ARITHMETIC.findall(question)) == 1 and not _MORE_TO_DO.search(question)
    if one_operation and _DIFFERENCE.search(question):
        return f"({operand}) - ({operand})"
    term = rf"(\(|sqrt\(){{0,2}}({operand})\){{0,2}}"
    return rf"{term}( (\+|-|\*|/|\^) {term}){{0,7}}"


def _restricted(parameters: dict[str, Any], numbers: list[int | float]) -> dict[str, Any]:
    properties = {}
    for name, spec in parameters["properties"].items():
        fitting = [number for number in numbers if isinstance(number, int) or spec.get("type") == "number"]
        if name in parameters.get("required", ()) or not parameters.get("required"):
            kept = {key: value for key, value in spec.items() if key not in ("default", "title")}
            properties[name] = {**kept, "enum": fitting} if _is_number(spec) and fitting else kept
    return record(**properties) | ({"$defs": parameters["$defs"]} if "$defs" in parameters else {})
