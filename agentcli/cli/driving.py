"""Drives one task to its end for a command: straight through, or pausing before each action."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from agentcli.agents.conversation import Conversation
from agentcli.cli.options import Shared, exit_code, print_json
from agentcli.cli.prompts import agrees, at_terminal, read_line
from agentcli.errors import AgentError, UsageError
from agentcli.render import wording
from agentcli.render.safe import console
from agentcli.render.terminal.view import RunView
from agentcli.trace.events import Action
from agentcli.trace.task import Task, input_in_full, input_text

KEYS = "Enter run · e edit · t tool · o observation · g guide · c continue · s stop"


def conversation_type() -> type[Conversation]:
    """Only an Agent reports to LangSmith, which is switched on by the environment."""
    if any(name.startswith(("LANGSMITH_TRACING", "LANGCHAIN_TRACING")) for name in os.environ):
        from agentcli.agents.agent import Agent

        return Agent
    return Conversation


def make_view(shared: Shared) -> RunView:
    return RunView(console(stderr=True), None if shared.json else console(), shared.quiet)


def confirmer(view: RunView, yes: bool) -> Callable[[Action], bool]:
    def confirm(action: Action) -> bool:
        view.activity("")
        if not yes and not at_terminal():
            view.line("Warning", f"{action.tool} needs confirmation and there is no terminal. Pass --yes to allow it.")
        return yes or agrees(f"Run {wording.action_line(action)}?")

    return confirm


@dataclass
class Driver:
    agent: Conversation
    view: RunView
    shared: Shared
    step: bool

    def drive(self, task: Task) -> int:
        """Run the task, report it, and give the exit status. The view has already shown any failure."""
        failure = 0
        try:
            if not self.step or self._step_through(task):
                self.agent.finalize(task)
        except KeyboardInterrupt:
            if task.answer is None:
                self.agent.stop(task, "interrupted")
        except AgentError as error:
            if self.shared.debug or task.answer is None:
                raise
            failure = error.exit_code
        result = self.agent.result(task)
        if self.shared.json:
            print_json(result.json)
        if not task.is_done and not self.shared.quiet:
            self.view.line("Saved", f"Go on with: agentcli resume {result.trace}")
        return failure or exit_code(result.status)

    def _step_through(self, task: Task) -> bool:
        """Whether to run on to the end."""
        approved: set[str] = set()
        while self.agent.next_actions(task):
            waiting = [action for action in task.pending if action.id not in approved]
            if not waiting:
                self.agent.run_step(task)
                continue
            for later in task.upcoming_steps:
                if later.id not in approved:
                    self.view.line("Next" if later == waiting[0] else "Then", wording.action_line(later))
            try:
                self.view.line("", KEYS)
                choice = read_line("step> ").strip()
                if choice.lower() in ("c", "continue"):
                    return True
                if choice.lower() in ("s", "q", "stop", "quit"):
                    raise EOFError
                if choice.lower() in ("", "r", "y", "run"):
                    approved.add(waiting[0].id)
                else:
                    self._steer(task, waiting[0], choice)
            except EOFError:
                self.agent.stop(task, "paused")
                return False
            except UsageError as error:
                self.view.line("Warning", str(error))
        return True

    def _editable(self, action: Action) -> str:
        """Bare text goes to a tool's first argument, so any other keeps its name."""
        tool, given = self.agent.toolbox.find(action.tool), action.input
        is_plain = tool is not None and isinstance(given, dict) and list(given) == [tool.argument]
        return input_text(given) if is_plain else input_in_full(given)

    def _steer(self, task: Task, action: Action, choice: str) -> None:
        agent = self.agent
        match choice.lower():
            case "e" | "edit":
                agent.replace_action(task, action, input=read_line("input> ", self._editable(action)))
            case "t" | "tool":
                self.view.line("Tools", ", ".join(tool.name for tool in agent.toolbox.shortlist(task.standalone)))
                agent.replace_action(task, action, tool=read_line("tool> ").strip() or None)
            case "o" | "observation":
                if text := read_line("observation> ").strip():
                    agent.supply_observation(task, action, text)
            case "g" | "guide":
                if text := read_line("guidance> ").strip():
                    agent.guide(task, text)
            case _ if len(choice) > 3:
                agent.guide(task, choice)
            case _:
                raise UsageError(f"'{choice}' is not one of the keys. A longer text is taken as guidance")
