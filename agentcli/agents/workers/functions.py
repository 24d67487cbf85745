"""The agent that uses the model's native tool calling."""

import json
import re
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.tool import tool_call

from agentcli.agents.constrained.worker import TightWorker
from agentcli.agents.final import GROUND_RULES
from agentcli.agents.transcript import LONGEST_DESCRIPTION, exchanges, fit_to_context
from agentcli.agents.worker import Decision, Malformed, StepContext, Worker, answer_or_retry
from agentcli.evidence.observation import observation_text
from agentcli.models.chat import Request, estimate_tokens
from agentcli.models.reasoning import calling
from agentcli.models.replies import Reply, ToolCall, json_in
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
NO_OUTPUT = "(no output)"
_CALL_ID_LENGTH = 9  # the only length that Mistral takes
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


class Functions(Worker):
    def decide(self, context: StepContext) -> Decision:
        if _by_schema(context):
            return TightWorker().decide(context)
        names = api_names(context.toolbox.tools)
        offered = [_declared(tool, names[tool.name]) for tool in context.tools]
        messages = [
            SystemMessage(INSTRUCTIONS + context.briefing),
            *context.history,
            HumanMessage(context.task.question.text),
            *exchanges(context, lambda steps: _render(steps, context, names)),
        ]
        request = Request(
            fit_to_context(messages, context.model.prompt_budget - estimate_tokens(json.dumps(offered))),
            tools=offered,
            on_text=lambda text: context.draft("" if _looks_like_call(text) else text),
        )
        reply = context.whole_reply(request)
        if reply.calls:
            return native_actions(reply, context)
        written = _written_calls(reply.text)
        if written and all(call.name in names or call.name in names.values() for call in written):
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


def _declared(tool: Tool, name: str) -> dict[str, Any]:
    description = shorten(tool.description, LONGEST_DESCRIPTION)
    return {"type": "function", "function": {"name": name, "description": description, "parameters": tool.parameters}}


def api_names(tools: list[Tool]) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for tool in tools:
        candidates = (api_name(tool.name) + (f"_{n}" if n > 1 else "") for n in range(1, len(tools) + 2))
        names[tool.name] = next(name for name in candidates if name not in taken)
        taken.add(names[tool.name])
    return names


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
    real = {api: name for name, api in api_names(context.toolbox.tools).items()}

    def given(call: ToolCall) -> ToolInput:
        parsed = json_in(call.arguments or "{}")
        return call.arguments if parsed is None else parsed

    first, *others = (Action(real.get(call.name, call.name), given(call), call_id=call.id) for call in reply.calls)
    return [replace(first, thought=reply.text, reasoning=reply.reasoning), *others]


def _render(steps: list[Step], context: StepContext, names: dict[str, str]) -> list[BaseMessage]:
    def arguments(step: Step) -> dict[str, Any]:
        tool, given = context.toolbox.find(step.action.tool), step.action.input
        return given if isinstance(given, dict) else {tool.argument if tool else "input": given}

    ids = [step.action.call_id for step in steps]
    if not all(ids) or len(set(ids)) < len(ids):
        ids = [short_hash(step.id)[:_CALL_ID_LENGTH] for step in steps]
    calls, results = [], []
    for call_id, step in zip(ids, steps, strict=True):
        name = names.get(step.action.tool) or api_name(step.action.tool)
        calls.append(tool_call(name=name, args=arguments(step), id=call_id))
        results.append(ToolMessage(observation_text(step.result) or NO_OUTPUT, tool_call_id=call_id))
    return [calling(steps[0].action.thought, calls, steps[0].action.reasoning), *results]
