"""The planner: sub-questions first, independent ones together, results fed into those that need them."""

import re
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.answering import result_text, write_answer
from agentcli.agents.constrained.opening import opening_plan
from agentcli.agents.constrained.worker import TightWorker
from agentcli.agents.transcript import fit_to_context, observed, pictures_of, tool_list
from agentcli.agents.worker import Decision, Malformed, StepContext, Worker
from agentcli.agents.workers.router import ask_about_tools
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import ToolResult
from agentcli.models.replies import json_in
from agentcli.models.request import Request
from agentcli.trace.events import Action, Plan, PlanItem, ToolInput
from agentcli.trace.task import Step, input_in_full, input_text

PROMPT = """Plan how to answer the user's question. Break it into as few sub-questions as will do, each for one tool.

{tools}

Reply with JSON only: {{"steps": [{{"tool": "<name>", "input": "<its input>", "needs": [<numbers of earlier steps>]}}]}}
Steps count from 1. In an input, #2 stands for the result of step 2. If no tool is needed, give an empty list."""
FILL_IN = "Rewrite the planned input for this tool with the results it refers to. Reply with the input only.\n{tool}"
REMINDER = 'Reply with JSON only: {"steps": [{"tool": "...", "input": "...", "needs": []}]}.'
MOST_ITEMS = 16
_SHORT_RESULT = 60  # characters
_REFERENCE = re.compile(r"#(\d+)")


class Planner(Worker):
    def decide(self, context: StepContext) -> Decision:
        if not context.task.all(Plan):
            return opening_plan(context) if context.tight else _plan_by_model(context)
        done = {step.action.item: step for step in context.steps}
        waiting = context.task.planned
        ready = {number: item for number, item in waiting.items() if not set(item.needs) & set(waiting)}
        if ready:
            by = context.task.all(Plan)[-1].by
            return [
                Action(item.tool, _filled(context, item, done), by=by, item=number, job=item.job)
                for number, item in ready.items()
            ]
        # Code cannot plan past what it has seen, so a tight run goes on step by step from its opening moves.
        return TightWorker().decide(context) if context.tight else write_answer(context)

    def is_ready(self, context: StepContext) -> bool:
        is_carried_out = bool(context.task.all(Plan)) and not context.task.planned
        return is_carried_out and (not context.tight or TightWorker().is_ready(context))


def _plan_by_model(context: StepContext) -> Plan | Malformed:
    reply = ask_about_tools(context, PROMPT).text
    written: Any = json_in(f'{{"steps": {reply}}}' if reply.startswith("[") else reply)
    steps = (written or {}).get("steps", (written or {}).get("plan"))
    if not isinstance(steps, list) or not all(isinstance(step, dict) and "tool" in step for step in steps):
        return Malformed(reply, REMINDER)
    if len(steps) > MOST_ITEMS:
        return Malformed(reply, f"A plan may have at most {MOST_ITEMS} steps.")
    items = []
    for number, step in enumerate(steps, 1):
        given = step.get("input", step.get("question", ""))
        given = given if isinstance(given, dict) else str(given)
        needs = {int(found) for found in re.findall(r"\d+", str(step.get("needs") or ""))}
        needs |= {int(found) for found in _REFERENCE.findall(input_text(given)) if 0 < int(found) < number}
        if not all(0 < need < number for need in needs):
            return Malformed(reply, f"Step {number} can only need steps that come before it.")
        items.append(PlanItem(str(step["tool"]), given, tuple(sorted(needs))))
    return Plan(tuple(items))


def _filled(context: StepContext, item: PlanItem, done: dict[int, Step]) -> ToolInput:
    """The item's input with the results it needs: put in by code where each is one number, else by the model."""
    needed = {number: done[number] for number in item.needs if number in done}
    if not needed:
        return item.input

    numbers = {n: number for n, step in needed.items() if (number := _only_number(step.result))}
    referred = {int(number) for number in _REFERENCE.findall(input_text(item.input))}
    if referred and referred <= set(numbers):
        if isinstance(item.input, str):
            return str(_with_numbers(item.input, numbers))
        return {name: _with_numbers(value, numbers) for name, value in item.input.items()}

    tool = context.toolbox.find(item.tool)
    messages: list[BaseMessage] = [SystemMessage(FILL_IN.format(tool=tool_list([tool] if tool else [])))]
    messages += [observed(f"#{number}: {result_text(step)}", step.result) for number, step in needed.items()]
    messages += pictures_of(list(needed.values()))
    messages.append(HumanMessage(f"Question: {context.question}\nPlanned input: {input_in_full(item.input)}"))
    reply = context.whole_reply(Request(fit_to_context(messages, context.model.prompt_budget), brief=120))
    return reply.text.strip("`\n ").removeprefix("json\n")


def _only_number(result: ToolResult) -> str:
    figures = read_figures(result.text) if result.status == "ok" and len(result.text) < _SHORT_RESULT else []
    return figures[0].text if len(figures) == 1 else ""


def _with_numbers(value: object, numbers: dict[int, str]) -> object:
    return _REFERENCE.sub(lambda found: numbers[int(found[1])], value) if isinstance(value, str) else value
