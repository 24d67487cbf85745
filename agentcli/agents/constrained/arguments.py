"""Gets a tool's arguments from a small model, under the tool's own schema."""

from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage

from agentcli.agents.constrained.asking import NOT_JSON, ask
from agentcli.agents.constrained.evidence import evidence_text, known_figures
from agentcli.agents.transcript import observed, tool_list
from agentcli.agents.worker import Malformed, StepContext
from agentcli.models.replies import json_in
from agentcli.models.schemas import record
from agentcli.tools.base import Tool
from agentcli.trace.events import Action

ARGUMENTS = "Write the arguments for this tool, for the next step towards the answer.\n{tool}"
_REPLY_TOKENS = 200


def action_for(context: StepContext, tool: Tool, given: str) -> Action | Malformed:
    """A tool that takes words gets `given`. For any other the model writes arguments, from the numbers on hand."""
    if tool.takes_prose(given):
        return Action(tool.name, {"query": given, "question": context.question} if tool.kind == "wikipedia" else given)
    messages = [
        SystemMessage(ARGUMENTS.format(tool=tool_list([tool])) + context.briefing),
        observed(evidence_text(context)),
        HumanMessage(f"Question: {context.question}"),
    ]
    figures = known_figures(context) if tool.checks_inputs else []
    numbers = [float(-figure.number if figure.negative else figure.number) for figure in figures]
    schema = _restricted(tool.parameters, [int(n) if n.is_integer() else n for n in dict.fromkeys(numbers)])

    reply = ask(context.model, messages, schema, _REPLY_TOKENS).reply.text
    arguments = json_in(reply)
    return Malformed(reply, NOT_JSON) if arguments is None else Action(tool.name, arguments)


def _restricted(parameters: dict[str, Any], numbers: list[int | float]) -> dict[str, Any]:
    properties = {}
    for name, spec in parameters["properties"].items():
        if name in parameters.get("required", ()) or not parameters.get("required"):
            kind = spec.get("type")
            fitting = [n for n in numbers if kind == "number" or (kind == "integer" and isinstance(n, int))]
            kept = {key: value for key, value in spec.items() if key not in ("default", "title")}
            properties[name] = {**kept, "enum": fitting} if fitting else kept
    return record(**properties) | ({"$defs": parameters["$defs"]} if "$defs" in parameters else {})
