"""The agent that uses the model's native tool calling."""

import json
import re
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from agentcli.agents.constrained.worker import TightWorker
from agentcli.agents.final import GROUND_RULES
from agentcli.agents.transcript import exchanges, fit_to_context
from agentcli.agents.worker import Decision, Malformed, StepContext, Worker, answer_or_retry
from agentcli.evidence.observation import observation_text
from agentcli.models.chat import Request, estimate_tokens
from agentcli.models.replies import ToolCall, json_in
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
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


class Functions(Worker):
    def decide(self, context: StepContext) -> Decision:
        if _by_schema(context):
            return TightWorker().decide(context)
        tools = context.tools
        names = api_names(context.toolbox.tools)
        offered = [
            {
                "type": "function",
                "function": {"name": names[t.name], "description": t.description[:1024], "parameters": t.parameters},
            }
            for t in tools
        ]
        messages = [
            SystemMessage(INSTRUCTIONS + context.briefing),
            *context.history,
            HumanMessage(context.task.question.text),
        ]
        messages += exchanges(context, lambda steps: _render(steps, context, names))
        budget = context.model.prompt_budget - estimate_tokens(json.dumps(offered))
        reply = context.model.complete(
            Request(
                fit_to_context(messages, budget),
                tools=offered,
                on_text=lambda text: context.draft("" if _looks_like_call(text) else text),
            )
        )
        real = {api: name for name, api in names.items()}
        if reply.calls:
            return _actions(reply.calls, real, reply.text)
        written = _written_calls(reply.text)
        if written and all(call.name in real or call.name in names for call in written):
            return _actions(
                written, real, reply.text.partition("<tool_call>")[0].strip() if "<tool_call>" in reply.text else ""
            )
        return (
            Malformed(reply.text, PARSER_OFF)
            if written or "<tool_call>" in reply.text
            else answer_or_retry(reply.text, reply.text)
        )

    def is_ready(self, context: StepContext) -> bool:
        return _by_schema(context) and TightWorker().is_ready(context)


def _by_schema(context: StepContext) -> bool:
    """An embedded model's chat template may know nothing of tools, and a tightened run has just failed at them."""
    return context.tight and (context.model.endpoint.embedded or bool(context.task.notes("tightened")))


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


def _actions(calls: list[ToolCall], real: dict[str, str], thought: str) -> list[Action]:
    def given(call: ToolCall) -> ToolInput:
        parsed = json_in(call.arguments or "{}")
        return call.arguments if parsed is None else parsed

    return [
        Action(real.get(call.name, call.name), given(call), thought * (n == 0), call_id=call.id)
        for n, call in enumerate(calls)
    ]


def _render(steps: list[Step], context: StepContext, names: dict[str, str]) -> list[BaseMessage]:
    def arguments(step: Step) -> dict[str, Any]:
        tool, given = context.toolbox.find(step.action.tool), step.action.input
        return given if isinstance(given, dict) else {tool.argument if tool else "input": given}

    ids = [step.action.call_id for step in steps]
    ids = ids if all(ids) and len(set(ids)) == len(ids) else [f"call_{api_name(step.id)}" for step in steps]
    calls = [
        {"id": call_id, "name": names.get(step.action.tool) or api_name(step.action.tool), "args": arguments(step)}
        for call_id, step in zip(ids, steps, strict=True)
    ]
    results = [
        ToolMessage(observation_text(step.result), tool_call_id=call_id)
        for call_id, step in zip(ids, steps, strict=True)
    ]
    return [AIMessage(steps[0].action.thought, tool_calls=calls), *results]
