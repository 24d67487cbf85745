"""Cuts a run short, to go on from there in another way."""

from collections.abc import Sequence
from itertools import takewhile

from agentcli.errors import UsageError
from agentcli.text.sentences import count_of
from agentcli.trace.events import Action, Answer, Event, ModelCall, Observation, Plan, Question, Retry
from agentcli.trace.task import tasks_of


def events_through(events: Sequence[Event], step: int) -> list[Event]:
    """The events up to the end of that step of the last question; 0 keeps only the question."""
    tasks = tasks_of(events)
    count = tasks[-1].step_count if tasks else 0
    if not tasks or not 0 <= step <= count:
        raise UsageError(f"--at {step}: the run has {count_of(count, 'finished step')}, so choose 0 to {count}")

    kept = {done.id for done in tasks[-1].completed_steps if done.action.step <= step}
    questions = [n for n, event in enumerate(events) if isinstance(event, Question)]
    results = [n for n, event in enumerate(events) if isinstance(event, Observation) and event.action in kept]
    end = max(results or questions) + 1
    if step:
        return list(events[:end])

    # The notes that were made before the first decision belong to the question.
    decisions = (Action, Answer, Retry, Plan, ModelCall)
    return [*events[:end], *takewhile(lambda event: not isinstance(event, decisions), events[end:])]
