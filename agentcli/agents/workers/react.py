"""The three ReAct agents: zero-shot, conversational and docstore. Under tight constraints they share one worker."""

from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.worker import TightWorker
from agentcli.agents.parsing import answer_so_far, read_plain_answer, read_step
from agentcli.agents.transcript import escape_step_labels, exchanges, fit_to_context, observed, tool_list
from agentcli.agents.worker import GROUND_RULES, Decision, Malformed, StepContext, Worker
from agentcli.agents.workers.functions import native_actions
from agentcli.evidence.observation import observation_text
from agentcli.models.request import Request
from agentcli.trace.events import Action
from agentcli.trace.task import Step, input_in_full

ZERO_SHOT = """Answer the user's question. You have these tools:

{tools}

To use a tool, write exactly this, then stop and wait for the Observation:

Thought: <what you need next>
Action: <one tool's name>
Action Input: <its input>

When you can answer, write:

Thought: <why you are done>
Final Answer: <your answer>

{rules}"""

CONVERSATIONAL = """You are in a conversation with the user. You have these tools:

{tools}

To use a tool, write exactly this, then stop and wait for the Observation. A tool cannot see the conversation, so \
spell out what the user refers to.

Thought: <what you need next>
Action: <one tool's name>
Action Input: <its input>

To reply to the user, write:

Thought: <why no more tools are needed>
AI: <your reply>

{rules}"""

DOCSTORE = """Answer the user's question from an encyclopedia. Each time, write one Thought and one Action, then stop \
and wait for the Observation. The actions are:

Search[title] opens an article and gives its first sentences, or similar titles.
Lookup[term] gives the next sentence with that term in the open article.
Finish[answer] ends with the answer, in as few words as will do.
{tools}
For example:

Thought: I need the river that flows through Porto.
Action: Search[Porto]

{rules}"""

OTHER_TOOLS = "\nYou may also write a tool's name as the Action, and its input after Action Input:\n{tools}\n"
REMINDER = 'That was not a valid step. Write "Action:" and "Action Input:" to use a tool, or "{label}" and your answer.'
_STORES = ("wikipedia", "compare", "collection", "document", "sql")


class ZeroShot(Worker):
    prompt = ZERO_SHOT
    reminder = REMINDER.format(label="Final Answer:")
    plain_answers = False
    brackets = False

    def decide(self, context: StepContext) -> Decision:
        if context.tight:
            return TightWorker(brief=self.brackets).decide(context)
        system = self.prompt.format(tools=self._tools(context), rules=GROUND_RULES) + context.briefing
        messages = [SystemMessage(system), *context.history, HumanMessage(f"Question: {context.task.question.text}")]
        request = Request(
            fit_to_context([*messages, *exchanges(context, self._render)], context.model.prompt_budget, grows=True),
            grows=True,
            stop=["\nObservation:"],
            brief=200,
            on_text=lambda text: context.draft(answer_so_far(text, self.brackets)),
        )
        reply = context.whole_reply(request)
        if reply.calls:  # some models call natively whatever the prompt says
            return native_actions(reply, context)
        step = read_step(reply.text, self.reminder, self.plain_answers, self.brackets)
        if isinstance(step, Malformed):
            return read_plain_answer(reply.text) or step
        return [self._aimed(step, context)] if isinstance(step, Action) else step

    def is_ready(self, context: StepContext) -> bool:
        return context.tight and TightWorker().is_ready(context)

    def _tools(self, context: StepContext) -> str:
        return tool_list(context.tools)

    def _aimed(self, action: Action, context: StepContext) -> Action:
        return action

    def _render(self, steps: list[Step]) -> list[BaseMessage]:
        messages: list[BaseMessage] = []
        for step in steps:
            thought = f"Thought: {step.action.thought}\n" if step.action.thought else ""
            bracketed = self.brackets and step.input.startswith(("Search[", "Lookup["))
            action = (
                step.input if bracketed else f"{step.action.tool}\nAction Input: {input_in_full(step.action.input)}"
            )
            messages += [
                AIMessage(f"{thought}Action: {action}"),
                observed(f"Observation: {escape_step_labels(observation_text(step.result))}", step.result),
            ]
        return messages


class Conversational(ZeroShot):
    prompt = CONVERSATIONAL
    reminder = REMINDER.format(label="AI:")
    plain_answers = True


class Docstore(ZeroShot):
    prompt = DOCSTORE
    reminder = 'That was not a valid step. Write "Action:" and then Search[title], Lookup[term] or Finish[answer].'
    brackets = True

    def _tools(self, context: StepContext) -> str:
        others = [tool for tool in context.tools if tool.kind != "wikipedia"]
        return OTHER_TOOLS.format(tools=tool_list(others)) if others else ""

    def _aimed(self, action: Action, context: StepContext) -> Action:
        """Search and Lookup go to Wikipedia or, where there is none, to the documents."""
        if action.tool.lower() in ("search", "lookup") and not context.toolbox.find(action.tool):
            action = replace(action, tool="", input=f"{action.tool.capitalize()}[{action.input}]")
        stores = [tool for kind in _STORES for tool in context.tools if tool.kind == kind]
        if action.tool or not stores:
            return replace(action, tool=action.tool or "wikipedia")
        text = str(action.input)
        if stores[0].kind != "wikipedia":
            text = text.partition("[")[2].removesuffix("]")
        return replace(action, tool=stores[0].name, input=text)
