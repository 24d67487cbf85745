"""A run's steps for the HTML page, folded away."""

from collections.abc import Iterator

from agentcli.evidence.model import ToolResult
from agentcli.render import wording
from agentcli.render.answer.citations import sum_key
from agentcli.render.answer.tables import is_repeated_in
from agentcli.render.changes import html_changes
from agentcli.render.html.charts import html_charts
from agentcli.render.html.tables import html_rows
from agentcli.render.safe import escaped
from agentcli.trace.events import Action, Answer, Event, Note, Observation, Plan, Retry
from agentcli.trace.task import Task

_OPEN_CHARACTERS = 500


def html_steps(task: Task, summary: str) -> Iterator[str]:
    """The memo gives the warnings and the sums that it uses, so they are not given again."""
    answer = task.ending
    sums = {sum_key(figure.note) for figure in answer.figures if figure.status == "computed"}
    given = {step.id for step in task.completed_steps if _is_among(step.result, sums)}

    yield f"<details class=steps><summary dir=auto>{escaped(summary)}</summary><dl>"
    for event in task.events:
        if isinstance(event, Action) and event.id in given:
            entries = [("Action", f"{escaped(event.tool)}: its sum is given above")]
        elif isinstance(event, Observation) and event.action in given:
            entries = []
        else:
            entries = list(_entries(event, answer))
        yield from (f'<dt class="{label.split()[0].lower()}">{label}</dt><dd>{body}</dd>' for label, body in entries)
    if answer.read:
        yield f"<dt>Also read</dt><dd class=read>{escaped(wording.places_line(answer.read))}</dd>"
    yield f"</dl><p class=meta>{escaped(task.question.model)} · {escaped(wording.usage_line(answer))}</p></details>"


def _is_among(result: ToolResult, sums: set[str]) -> bool:
    return bool(result.evidence) and all(p.kind == "calculation" and sum_key(p.text) in sums for p in result.evidence)


def _entries(event: Event, answer: Answer) -> Iterator[tuple[str, str]]:
    if isinstance(event, Action | Answer) and event.thought:
        yield "Thought", escaped(event.thought)
    if isinstance(event, Note) and not event.is_warning:
        label, text = wording.note_parts(event)
        yield label, escaped(text)
    elif isinstance(event, Plan):
        items = (f"<li>{escaped(wording.action_line(item))}</li>" for item in event.items)
        yield "Plan", f"<ol>{''.join(items)}</ol>"
    elif isinstance(event, Action):
        yield "Action", f"{escaped(wording.action_line(event))}<div class=meta>{escaped(wording.decided(event))}</div>"
    elif isinstance(event, Retry):
        yield "Retry", escaped(wording.retry_line(event))
    elif isinstance(event, Observation) and event.result.status == "error":
        yield "Failed", escaped(event.result.text)
    elif isinstance(event, Observation):
        yield "Observation", "".join(_result(event.result, answer))


def _result(result: ToolResult, answer: Answer) -> Iterator[str]:
    table = result.table
    if result.sql:
        yield f"<code>{escaped(result.sql)}</code>"
    if table and is_repeated_in(answer.text, table):
        yield f"<details><summary>The rows</summary>{html_rows(table)}</details>"
    elif table:
        yield ("" if answer.by == "code" else html_charts(table)) + html_rows(table)
    for revision in result.changes:
        yield from html_changes(revision)
    opened = " open" if len(result.text) < _OPEN_CHARACTERS and not table and not result.changes else ""
    yield f"<details{opened}><summary>What the tool returned</summary>{escaped(result.text)}</details>"
