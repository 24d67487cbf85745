"""Turns a worker's final text into a checked answer with a status."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.agents.declines import leaves_open, says_not_found
from agentcli.agents.final import NOT_FOUND, Final
from agentcli.evidence.check import Verdict, check
from agentcli.evidence.model import Evidence, Finding
from agentcli.evidence.receipts import Problem, Source
from agentcli.evidence.stated import QUESTION
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import mentions
from agentcli.trace.events import Answer, Retry, Status
from agentcli.trace.task import Step, Task, places

REPAIR = (
    "The evidence does not support all of your answer:\n{problems}\n"
    "Write the whole answer again, with these mended. "
    f'If the sources do not hold the answer, begin with "{NOT_FOUND}".'
)
OWN_KNOWLEDGE = "From the model's own knowledge"
UNTRACED = "no source that was read supports it"
_MOST_PROBLEMS = 12
_RECENT_TURNS = 2


def evidence_of(*tasks: Task) -> list[Evidence]:
    """All that a claim may be traced to, in the order of time: the user's words and the tools' results."""
    found: list[Evidence] = []
    for task in tasks:
        found.append(Evidence("user", "you", task.question.text, section=QUESTION))
        own_words = [*task.notes("guidance"), *task.notes("context")]
        own_words += [step.input for step in task.completed_steps if step.action.by == "user"]
        found += [Evidence("user", "you", text) for text in own_words]
        for step in task.completed_steps:
            # A query says what its rows are, as a caption does for a table.
            found += [replace(item, caption=step.result.sql or item.caption) for item in step.result.evidence]
    return found


def judge(final: Final, task: Task, earlier: Sequence[Task], verify: str, limit: str = "") -> Answer | Retry:
    """The answer, or under `repair` the problems to send back, once."""
    verdict = _checked(final.text, task, earlier)
    steps = _consulted(task)
    verdict = _with_quotes(verdict, [finding for step in steps for finding in step.result.findings])
    found = final.found and not (final.by == "model" and says_not_found(verdict))
    traced = not final.gives_up and any(claim.status in ("sourced", "computed") for claim in verdict.claims)
    if steps and all(step.result.status == "error" for step in steps) and not traced and not limit:
        note = f"{steps[-1].action.tool} gave no result: {shorten(squeeze(steps[-1].result.text), 300)}"
        return Answer(verdict.text.strip(), "error", final.thought, final.by, note=note)
    checks = verify != "off" and not final.gives_up
    searched = found and final.by == "model" and not verdict.problems and _searched(steps)
    in_vain = searched and not traced and all(step.result.status != "ok" for step in steps)
    if checks and searched and not in_vain:
        verdict = _with_open_question(verdict, task)
    problems = [problem for claim in verdict.claims for problem in claim.problems] if checks else []
    repaired = any(retry.kind == "unsupported" for retry in task.all(Retry))
    if problems and verify == "repair" and final.by == "model" and not repaired and not limit:
        return Retry("unsupported", final.text, _repair(problems))
    return Answer(
        _with_coverage(verdict.text.strip(), steps),
        _status(limit, found and not in_vain, bool(problems or final.doubt)),
        final.thought,
        final.by,
        verdict.sources,
        verdict.figures if checks else (),
        note=limit or final.doubt or _provenance(final, task, found, cited=bool(verdict.sources)),
        claims=verdict.claims if checks else (),
        read=verdict.read,
    )


def best_so_far(task: Task) -> Final:
    """What code can say when the model gives no last answer."""
    useful = [step for step in task.completed_steps if step.result.status == "ok"]
    if not useful:
        return Final("No answer was reached, and the tools found nothing.", by="code")
    result = useful[-1].result
    return Final(
        result.statement or f"No answer was reached. The last result was: {shorten(result.text, 600)}", by="code"
    )


def _checked(text: str, task: Task, earlier: Sequence[Task]) -> Verdict:
    """A long chat is gone through only for what its last turns leave untraced, so that it does not slow down."""
    own = evidence_of(task)
    verdict = check(text, task.standalone, own, evidence_of(*earlier[-_RECENT_TURNS:]))
    is_traced = all(figure.sources and figure.status != "assumed" for figure in verdict.figures)
    if len(earlier) <= _RECENT_TURNS or (is_traced and not verdict.problems):
        return verdict
    return check(text, task.standalone, own, evidence_of(*earlier))


def _with_quotes(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    """A row such as "lease.pdf | Yes" has no word of its quote, but it is what was found in that file."""
    claims, sources = list(verdict.claims), list(verdict.sources)
    bare = [number for number, claim in enumerate(claims) if claim.status == "unchecked"]
    for finding in findings:
        for number in bare:
            claim = claims[number]
            if finding.quote and finding.value and finding.doc in claim.text and mentions(claim.text, finding.value):
                sources.append(Source.of(finding.quote, finding.quote.text))
                claims[number] = replace(claim, status="sourced", sources=(*claim.sources, len(sources) - 1))
    used = {(source.doc, source.page, source.line) for source in sources}
    read = tuple(source for source in verdict.read if (source.doc, source.page, source.line) not in used)
    return replace(verdict, claims=tuple(claims), sources=tuple(sources), read=read)


def _with_coverage(text: str, steps: Sequence[Step]) -> str:
    """An answer about a whole folder ends by saying how much of it was read."""
    coverage = next((step.result.coverage for step in reversed(steps) if step.result.coverage), "")
    return text if coverage.rstrip(".") in text else f"{text}\n\n{coverage}"


def _status(limit: str, found: bool, has_problems: bool) -> Status:
    if limit:
        return "limit"
    if not found:
        return "not_found"
    return "unverified" if has_problems else "answered"


def _consulted(task: Task) -> list[Step]:
    """The steps that ran a tool, other than one that only asks a model."""
    ran = [step for step in task.completed_steps if not step.observation.guard]
    return [step for step in ran if not any(item.kind == "model" for item in step.result.evidence)]


def _searched(steps: Sequence[Step]) -> bool:
    """After a search, an answer must rest on what was found. After an action, "It is sent" need not."""
    kinds = {item.kind for step in steps for item in step.result.evidence}
    found_nothing = bool(steps) and all(step.result.status != "ok" for step in steps)
    return found_nothing or (bool(kinds & {"passage", "cell", "article", "rows"}) and "tool" not in kinds)


def _with_open_question(verdict: Verdict, task: Task) -> Verdict:
    if not verdict.claims or not leaves_open(verdict, task.standalone, task.evidence):
        return verdict
    opening = verdict.claims[0]
    problem = Problem(
        shorten(opening.text, 120), UNTRACED, "Cite the result that says so, and keep close to its words."
    )
    return replace(verdict, claims=(replace(opening, status="unsupported", problems=(problem,)), *verdict.claims[1:]))


def _repair(problems: Sequence[Problem]) -> str:
    lines = [f"- {problem.text}: {problem.note}\n  {squeeze(problem.remedy)}" for problem in dict.fromkeys(problems)]
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"- and {len(lines) - _MOST_PROBLEMS} more like these"]
    return REPAIR.format(problems="\n".join(lines))


def _provenance(final: Final, task: Task, found: bool, cited: bool) -> str:
    """Where an answer with no sources comes from, or where was looked in vain."""
    consulted = _consulted(task)
    if not found:
        return f"Looked in {places(consulted)}." if consulted and final.by == "model" else ""
    asked_a_model = any(item.kind == "model" for item in task.evidence)
    if cited or any(step.result.status == "ok" for step in consulted) or (final.by == "code" and not asked_a_model):
        return ""
    return f"{OWN_KNOWLEDGE}: {'the tools found nothing' if consulted else 'no source was consulted'}."
