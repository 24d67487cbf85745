"""Turns a worker's final text into a checked answer with a status."""

import re
from collections.abc import Sequence

from agentcli.agents.worker import NOT_FOUND, Final
from agentcli.evidence.check import check
from agentcli.evidence.model import Evidence
from agentcli.text.sentences import listed, shorten
from agentcli.trace.events import Answer, Retry, Status
from agentcli.trace.task import Step, Task

REPAIR = (
    "Your answer has figures that the evidence does not support:\n{problems}\n"
    "Correct them from the results, or leave them out. "
    f'If the sources do not hold the answer, begin with "{NOT_FOUND}".'
)
OWN_KNOWLEDGE = "From the model's own knowledge: no source was consulted."
# An answer is plain text, and its sources come from the evidence, so the model's own citations are dropped.
_CITATION = re.compile(r" ?(?:\[\d{1,2}\](?!\()|【[^】]*】|\[[^\[\]]+, page \d+\])")


def evidence_for(task: Task, earlier: Sequence[Task]) -> list[Evidence]:
    """All that a figure may be traced to: the user's words and the tools' results, this turn's first."""
    found = []
    for turn in (task, *reversed(earlier)):
        own_words = [turn.question.text, *turn.notes("guidance"), *turn.notes("context")]
        own_words += [step.input for step in turn.completed_steps if step.action.by == "user"]
        found.append([*(Evidence("user", "you", text) for text in own_words), *turn.evidence])
    # A calculation is only as good as what came before it, so the order of time is kept.
    return [item for turn in reversed(found) for item in turn]


def judge(final: Final, task: Task, earlier: Sequence[Task], verify: str, limit: str = "") -> Answer | Retry:
    """The answer, or under `repair` the problem to send back, once."""
    text = _CITATION.sub("", final.text).strip() if final.by == "model" else final.text
    evidence = evidence_for(task, earlier)
    verdict = check(text, task.standalone, evidence)
    problems = verdict.problems if verify != "off" and not final.gives_up else []
    repaired = any(retry.kind == "unsupported" for retry in task.all(Retry))
    if problems and verify == "repair" and final.by == "model" and not repaired and not limit:
        return Retry("unsupported", text, REPAIR.format(problems="\n".join(f"- {problem}" for problem in problems)))
    steps = task.completed_steps
    sourced = any(item.kind not in ("user", "model") for item in evidence)
    consulted = [
        step
        for step in steps
        if not step.observation.guard and not any(e.kind == "model" for e in step.result.evidence)
    ]
    status: Status = "limit" if limit else "not_found" if not final.found else "unverified" if problems else "answered"
    note = limit or (
        f"Looked in {_places(consulted)}." if status == "not_found" and consulted and final.by == "model" else ""
    )
    if not note and final.by == "model" and not verdict.sources and not (sourced and steps):
        note = OWN_KNOWLEDGE if not consulted else "From the model's own knowledge: the tools found nothing."
    if (
        not note
        and final.by == "code"
        and steps
        and not consulted
        and not sourced
        and final.found
        and any(e.kind == "model" for e in evidence)
    ):
        note = OWN_KNOWLEDGE
    figures = () if verify == "off" or final.gives_up else verdict.figures
    sources = verdict.sources if final.found or figures else ()
    return Answer(text, status, final.thought, final.by, sources, figures, note=note)


def best_so_far(task: Task) -> Final:
    """What code can say when the model gives no last answer."""
    useful = [step for step in task.completed_steps if step.result.status == "ok"]
    if not useful:
        return Final("No answer was reached, and the tools found nothing.", by="code")
    result = useful[-1].result
    return Final(
        result.statement or f"No answer was reached. The last result was: {shorten(result.text, 600)}", by="code"
    )


def _places(steps: Sequence[Step]) -> str:
    return listed(list(dict.fromkeys(name for step in steps for name in step.result.consulted or [step.action.tool])))
