"""When a run must close before its worker is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agentcli.agents.worker import StepContext, Worker
from agentcli.config.settings import AgentSettings
from agentcli.errors import ModelError
from agentcli.trace.events import Action, Answer, Event, Retry, Usage

MOST_MALFORMED = 3
MOST_REPEATS = 2


@dataclass(frozen=True)
class Limit:
    kind: Literal["tokens", "steps", "stuck"]
    message: str


def reached(context: StepContext, worker: Worker, settings: AgentSettings, usage: Usage) -> Limit | None:
    """Time is not among these: the session's deadline interrupts a run wherever it is."""
    task = context.task
    if settings.max_run_tokens and usage.input_tokens + usage.output_tokens >= settings.max_run_tokens:
        return Limit("tokens", f"The limit of {settings.max_run_tokens:,} tokens (max_run_tokens) was reached.")
    last_decision = max((n for n, event in enumerate(task.events) if isinstance(event, Action | Answer)), default=0)
    in_a_row = count_malformed(task.events[last_decision:])
    allowed = MOST_MALFORMED + 1 if task.notes("tightened") else MOST_MALFORMED
    if in_a_row >= allowed:
        if not task.completed_steps:
            raise ModelError(
                f"{context.model.endpoint.name} gave {in_a_row} replies in a row that were not valid steps. "
                f"The last was told: {task.all(Retry)[-1].problem}"
            )
        return Limit("stuck", "The model kept giving replies that were not valid steps.")
    repeats = {step.action.step for step in task.completed_steps if step.observation.guard == "repeat"}
    if len(repeats) >= MOST_REPEATS:
        return Limit("stuck", "The model kept repeating a step, so the run was ended early.")
    if task.step_count >= settings.max_steps and not worker.is_ready(context):
        return Limit("steps", f"The limit of {settings.max_steps} steps (max_steps) was reached.")
    return None


def count_malformed(events: Sequence[Event]) -> int:
    return sum(isinstance(event, Retry) and event.kind == "malformed" for event in events)
