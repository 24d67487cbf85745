"""The router: one choice of tool, then one answering step. No loop."""

from langchain_core.messages import BaseMessage, SystemMessage

from agentcli.agents.answering import question_asked, write_answer
from agentcli.agents.constrained.opening import opening_actions
from agentcli.agents.parsing import read_step
from agentcli.agents.transcript import fit_to_context, sent_back, tool_list
from agentcli.agents.worker import Decision, Malformed, StepContext, Worker
from agentcli.agents.workers.functions import native_actions
from agentcli.models.replies import Reply, json_in
from agentcli.models.request import Request
from agentcli.trace.events import Action

PROMPT = """Choose the one tool that can best answer the user's question. You get one call, so choose a tool that \
covers all of it.

{tools}

Reply with JSON only: {{"reason": "<why this tool>", "tool": "<its name, or none>", "input": "<its input>"}}"""
REMINDER = 'Reply with JSON only, with the keys "reason", "tool" and "input".'


class Router(Worker):
    def decide(self, context: StepContext) -> Decision:
        if self.is_ready(context):
            return write_answer(context)
        if context.tight:
            return opening_actions(context) or write_answer(context)
        reply = ask_about_tools(context, PROMPT)
        if reply.calls:
            return native_actions(reply, context)
        chosen = json_in(reply.text)
        if chosen is None or "tool" not in chosen:
            step = read_step(reply.text, REMINDER)
            return [step] if isinstance(step, Action) else step
        name, given = str(chosen["tool"]), chosen.get("input") or context.question
        if name.lower() == "none":
            return write_answer(context)
        if context.toolbox.find(name) is None:
            return Malformed(
                reply.text, f"There is no tool '{name}'. Choose from: {', '.join(t.name for t in context.tools)}"
            )
        return [Action(name, given if isinstance(given, dict) else str(given), str(chosen.get("reason", "")))]

    def is_ready(self, context: StepContext) -> bool:
        return bool(context.steps) or bool(context.correction and context.correction.kind == "unsupported")


def ask_about_tools(context: StepContext, prompt: str) -> Reply:
    """One call that shows the tools and the question, and nothing that the tools have returned."""
    tools = tool_list([tool for tool in context.tools if tool.kind != "find_tools"])
    messages: list[BaseMessage] = [SystemMessage(prompt.format(tools=tools) + context.briefing), *context.history]
    messages += question_asked(context)
    if context.correction:
        messages += sent_back(context.correction)
    return context.whole_reply(Request(fit_to_context(messages, context.model.prompt_budget), brief=300))
