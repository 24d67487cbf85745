"""The Python API: a conversation that is also a LangChain Runnable, and whose work LangChain's callbacks hear of.

The commands do without it, because importing a Runnable takes longer than an answer by code.
"""

from collections.abc import Callable, Generator, Sequence
from functools import cached_property, partial
from typing import TypeVar

from langchain_core.callbacks import Callbacks
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langchain_core.tools import BaseTool

from agentcli.agents.conversation import Conversation, Result
from agentcli.agents.guards import Call
from agentcli.agents.runnable import AgentRunnable, Chunk, QuestionRun
from agentcli.agents.runner import StepOutput
from agentcli.agents.workers.functions import function_names
from agentcli.config.settings import Config
from agentcli.evidence.model import ToolResult
from agentcli.secrets import masked
from agentcli.tools.context import ToolContext
from agentcli.tools.exported import exported
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Action
from agentcli.trace.task import Task, summary

T = TypeVar("T")


class Agent(Conversation, AgentRunnable):
    """One conversation, written to one trace. Later questions remember earlier ones."""

    def ask(self, question: str, config: RunnableConfig | None = None, *, callbacks: Callbacks = None) -> Result:
        if callbacks:
            config = merge_configs(config, {"callbacks": callbacks})
        return self.finalize(self.create_task(question, config))

    def create_task(self, question: str, config: RunnableConfig | None = None) -> Task:
        """Record the question. Nothing runs. `config` is LangChain's, and holds for all of the task's steps."""
        self._end_run()
        task = super().create_task(question)
        self._run = QuestionRun(task.question.text, config)
        return task

    def next_actions(self, task: Task) -> list[Action]:
        return self._within_run(task, partial(super().next_actions, task))

    def run_step(self, task: Task, input: str | None = None) -> StepOutput:
        return self._within_run(task, partial(super().run_step, task, input))

    def close(self) -> None:
        self._end_run()
        super().close()

    @cached_property
    def _run(self) -> QuestionRun:
        """Until a question is asked, that of the task that was resumed."""
        return QuestionRun(self.tasks[-1].question.text if self.tasks else "")

    def _call_tool(self, call: Call, context: ToolContext) -> ToolResult:
        message = exported(call.tool, context).invoke(
            {"type": "tool_call", "id": "call", "name": call.tool.name, "args": call.arguments}
        )
        result: ToolResult = message.artifact
        return result

    def _answer_in_steps(self, run: QuestionRun) -> Generator[Chunk, None, None]:
        # The questions of a batch, or of a service's users, have nothing to do with each other.
        if self._mode != "chat":
            self.forget()
        task = self.create_task(run.question)
        self._run = run
        try:
            while not task.is_done:
                if (step := self.run_step(task)).steps:
                    yield masked(step)
        except GeneratorExit:
            if not task.is_done:
                self.stop(task, "interrupted")
                self._end_run()
            raise
        yield self.result(task)

    def _within_run(self, task: Task, work: Callable[[], T]) -> T:
        if task.is_done or task is not self.tasks[-1]:
            return work()
        outcome = self._run.perform(work)
        if task.is_done:
            self._end_run()
        return outcome

    def _end_run(self) -> None:
        self._run.end(lambda: summary(masked(self.tasks[-1]), self.session.path))


def load_tools(config: Config) -> Sequence[BaseTool]:
    """The config's tools as ordinary LangChain tools, under names that model APIs accept."""
    tools = Toolbox(config).tools
    names = function_names(tools)
    for tool in tools:
        tool.name = names[tool.name]
    return [exported(tool) for tool in tools]
