"""The agent that uses the model's native tool calling."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langchain_core.messages.tool import tool_call

from agentcli.agents.constrained.worker import TightWorker
from agentcli.agents.transcript import LONGEST_DESCRIPTION, exchanges, fit_to_context, tool_message
from agentcli.agents.worker import GROUND_RULES, Decision, Malformed, StepContext, Worker, answer_or_retry
from agentcli.evidence.observation import observation_text
from agentcli.models.chat import estimate_tokens
from agentcli.models.reasoning import calling
from agentcli.models.replies import Reply, ToolCall, json_in
from agentcli.models.request import Request
from agentcli.models.tool_schemas import portable
from agentcli.storage import short_hash
from agentcli.text.sentences import shorten
from agentcli.tools.base import Tool, api_name
from agentcli.trace.events import Action, ToolInput
from agentcli.trace.task import Step

INSTRUCTIONS = (
    f"Answer the user's question, with the tools where they help. Independent calls can go together. {GROUND_RULES}"
)
PARSER_OFF = (
    "That tool call came as plain text and could not be run: the server's tool parser may be off. "
    "Call one of the offered tools, or answer."
)
# A provider lets a model call only what was declared, and the list must not change within a question.
USE_TOOL = "use_unlisted_tool"
_USE_TOOL_DESCRIPTION = "Runs a tool that is not listed here: one that find_tools gave, or a document by its file name."
_USE_TOOL_PARAMETERS = {
    "type": "object",
    "properties": {
        "tool": {"type": "string", "description": "Its name"},
        "input": {"type": "string", "description": "Its arguments, as a JSON object"},
    },
    "required": ["tool", "input"],
}
NO_OUTPUT = "(no output)"
_CALL_ID_LENGTH = 9  # the only length that Mistral takes
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


class Functions(Worker):
    def decide(self, context: StepContext) -> Decision:
        if _by_schema(context):
            return TightWorker().decide(context)
        names, tools = function_names(context.toolbox.tools), context.tools
        offered = [_declared(names[tool.name], tool.description, tool.parameters) for tool in tools]
        unlisted = names.keys() - {tool.name for tool in tools}
        if unlisted:
            offered.append(_declared(USE_TOOL, _USE_TOOL_DESCRIPTION, _USE_TOOL_PARAMETERS))

        messages = [
            SystemMessage(INSTRUCTIONS + context.briefing),
            *context.history,
            HumanMessage(context.task.question.text),
            *exchanges(context, lambda steps: _render(steps, context, names, unlisted)),
        ]
        request = Request(
            fit_to_context(messages, context.model.prompt_budget - estimate_tokens(json.dumps(offered)), grows=True),
            tools=offered,
            grows=True,
            on_text=lambda text: context.draft("" if _looks_like_call(text) else text),
        )
        reply = context.whole_reply(request)
        if reply.calls:
            return native_actions(reply, context)
        written = _written_calls(reply.text)
        if written and all(call.name in (*names, *names.values(), USE_TOOL) for call in written):
            thought = reply.text.partition("<tool_call>")[0] if "<tool_call>" in reply.text else ""
            return native_actions(Reply(thought, written), context)
        if written or "<tool_call>" in reply.text:
            return Malformed(reply.text, PARSER_OFF)
        return answer_or_retry(reply.text, reply.text)

    def is_ready(self, context: StepContext) -> bool:
        return _by_schema(context) and TightWorker().is_ready(context)


def _by_schema(context: StepContext) -> bool:
    """A small model makes poor native calls, and a tightened run has just failed at them."""
    return context.tight and (context.model.profile.small or bool(context.task.notes("tightened")))


def _declared(name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
    function = {
        "name": name,
        "description": shorten(description, LONGEST_DESCRIPTION),
        "parameters": portable(parameters),
    }
    return {"type": "function", "function": function}


def api_names(tools: list[Tool], spell: Callable[[str], str] = api_name) -> dict[str, str]:
    names: dict[str, str] = {}
    taken = {USE_TOOL}
    for tool in tools:
        candidates = (spell(tool.name) + (f"_{n}" if n > 1 else "") for n in range(1, len(tools) + 2))
        names[tool.name] = next(name for name in candidates if name not in taken)
        taken.add(names[tool.name])
    return names


def function_names(tools: list[Tool]) -> dict[str, str]:
    """The names that a model is given."""
    return api_names(tools, _function_name)


def _function_name(name: str) -> str:
    """Gemini refuses a whole request if one name opens with a digit or a dash."""
    plain = api_name(name)
    return plain if plain[0].isalpha() else f"_{plain}"


def _looks_like_call(text: str) -> bool:
    return text.startswith(("<", "{", "[", "```")) or "<tool" in text


def _written_calls(text: str) -> list[ToolCall]:
    """Calls that a server without a tool parser leaves in the text."""
    blobs = [json_in(part) for part in _TAGGED.findall(text) or ([text] if _looks_like_call(text) else [])]
    calls = []
    for blob in blobs:
        if blob and "name" in blob and ("arguments" in blob or "parameters" in blob):
            arguments = blob.get("arguments", blob.get("parameters"))
            calls.append(
                ToolCall("", str(blob["name"]), arguments if isinstance(arguments, str) else json.dumps(arguments))
            )
    return calls


def native_actions(reply: Reply, context: StepContext) -> list[Action]:
    """The reply's calls. The first carries what the model said and thought."""
    real = {api: name for name, api in function_names(context.toolbox.tools).items()}

    def action(call: ToolCall) -> Action:
        parsed = json_in(call.arguments or "{}")
        name, given = call.name, call.arguments if parsed is None else parsed
        if name == USE_TOOL and isinstance(given, dict) and "tool" in given:
            name, given = str(given["tool"]), _inner_input(given)
        return Action(real.get(name, name), given, call_id=call.id)

    first, *others = map(action, reply.calls)
    return [replace(first, thought=reply.text, reasoning=reply.reasoning), *others]


def _inner_input(given: dict[str, Any]) -> ToolInput:
    """A model may write it as text, as an object, or beside the tool's name."""
    inner = given.get("input", {name: value for name, value in given.items() if name != "tool"})
    if isinstance(inner, dict):
        return inner
    parsed = json_in(str(inner)) if str(inner).lstrip().startswith("{") else None
    return str(inner) if parsed is None else parsed


def _render(
    steps: list[Step], context: StepContext, names: dict[str, str], unlisted: Collection[str]
) -> list[BaseMessage]:
    def arguments(step: Step) -> dict[str, Any]:
        tool, given = context.toolbox.find(step.action.tool), step.action.input
        return given if isinstance(given, dict) else {tool.argument if tool else "input": given}

    ids = [step.action.call_id for step in steps]
    if not all(ids) or len(set(ids)) < len(ids):
        ids = [short_hash(step.id)[:_CALL_ID_LENGTH] for step in steps]
    calls, results = [], []
    for call_id, step in zip(ids, steps, strict=True):
        name, given = names.get(step.action.tool) or _function_name(step.action.tool), arguments(step)
        if step.action.tool in unlisted:
            name, given = USE_TOOL, {"tool": step.action.tool, "input": json.dumps(given, ensure_ascii=False)}
        calls.append(tool_call(name=name, args=given, id=call_id))
        results.append(tool_message(observation_text(step.result) or NO_OUTPUT, step.result, call_id))
    return [calling(steps[0].action.thought, calls, steps[0].action.reasoning), *results]
