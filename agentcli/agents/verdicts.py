"""Turns a worker's final text into a checked answer with a status."""

import re
from collections.abc import Sequence

from agentcli.agents.final import NOT_FOUND, Final
from agentcli.evidence.check import check
from agentcli.evidence.model import Evidence
from agentcli.text.sentences import shorten
from agentcli.trace.events import Answer, Retry, Status
from agentcli.trace.task import Task, places

REPAIR = (
    "Your answer has figures that the evidence does not support:\n{problems}\n"
    "Correct them from the results, or leave them out. "
    f'If the sources do not hold the answer, begin with "{NOT_FOUND}".'
)
OWN_KNOWLEDGE = "From the model's own knowledge"
# An answer is plain text, and its sources come from the evidence, so the model's own citations are dropped.
_CITATION = re.compile(r" ?(?:\[\d{1,2}\](?!\()|【[^】]*】|\[[^\[\]]+, page \d+\])")


def evidence_of(*tasks: Task) -> list[Evidence]:
    """All that a figure may be traced to, in the order of time: the user's words and the tools' results."""
    found: list[Evidence] = []
    for task in tasks:
        own_words = [task.question.text, *task.notes("guidance"), *task.notes("context")]
        own_words += [step.input for step in task.completed_steps if step.action.by == "user"]
        found += [*(Evidence("user", "you", text) for text in own_words), *task.evidence]
    return found


def judge(final: Final, task: Task, earlier: Sequence[Task], verify: str, limit: str = "") -> Answer | Retry:
    """The answer, or under `repair` the problem to send back, once."""
    text = _CITATION.sub("", final.text).strip() if final.by == "model" else final.text
    verdict = check(text, task.standalone, evidence_of(task), evidence_of(*earlier))
    problems = verdict.problems if verify != "off" and not final.gives_up else []
    repaired = any(retry.kind == "unsupported" for retry in task.all(Retry))
    if problems and verify == "repair" and final.by == "model" and not repaired and not limit:
        return Retry("unsupported", text, REPAIR.format(problems="\n".join(f"- {problem}" for problem in problems)))
    status: Status = "limit" if limit else "not_found" if not final.found else "unverified" if problems else "answered"
    note = limit or _provenance(final, task, cited=bool(verdict.sources))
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


def _provenance(final: Final, task: Task, cited: bool) -> str:
    """Where an answer with no sources comes from, or where was looked in vain."""
    ran = [step for step in task.completed_steps if not step.observation.guard]
    consulted = [step for step in ran if not any(item.kind == "model" for item in step.result.evidence)]
    if not final.found:
        return f"Looked in {places(consulted)}." if consulted and final.by == "model" else ""
    if cited or any(step.result.status == "ok" for step in consulted) or (final.by == "code" and consulted == ran):
        return ""
    return f"{OWN_KNOWLEDGE}: {'the tools found nothing' if consulted else 'no source was consulted'}."
