"""A run as one self-contained web page. It has no scripts, loads nothing, and escapes all text."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentcli.documents.pictures.cache import load_picture
from agentcli.evidence.model import Table, ToolResult
from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.models.pictures import media_type
from agentcli.render import wording
from agentcli.render.answer_tables import is_repeated_in, split_at_tables
from agentcli.render.changes import html_changes
from agentcli.render.html_tables import html_charts, html_table
from agentcli.render.safe import escaped
from agentcli.storage import digest
from agentcli.text.sentences import squeeze
from agentcli.trace.events import Action, Answer, Documents, Event, Note, Observation, Plan, Retry
from agentcli.trace.task import Task, input_text, tasks_of

_MOST_PICTURES = 24
_OPEN_CHARACTERS = 500
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head><body>{body}</body></html>
"""


def as_html(events: Sequence[Event], opens_files: bool) -> str:
    """With `opens_files`, the page has the pictures and the PDF pages that the events cite."""
    tasks = tasks_of(events)
    read = {path: value for event in events if isinstance(event, Documents) for path, value in event.digests.items()}
    # A picture of a file that has changed since would not be a receipt.
    at_hand = {
        path
        for path, value in read.items()
        if opens_files and path.lower().endswith(".pdf") and Path(path).is_file() and digest(Path(path)) == value
    }
    body = "".join(f"<article>{''.join(_task(task, at_hand, opens_files))}</article>" for task in tasks)
    return page(tasks[0].question.text if tasks else "agentcli", body)


def page(title: str, body: str) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return PAGE.format(title=escaped(title), style=style, body=body)


def _task(task: Task, at_hand: set[str], opens_files: bool) -> Iterator[str]:
    yield f"<h1>{escaped(task.question.text)}</h1><p class=meta>{escaped(wording.heading(task.question))}</p>"
    answer = task.answer or Answer("", "interrupted")
    tables = [step.result.table for step in task.completed_steps if step.result.table]
    answered = next((table for table in reversed(tables) if is_repeated_in(answer.text, table)), None)
    if answer.text:
        parts = split_at_tables(_linked(answer, task.id))
        shown = "".join(part if isinstance(part, str) else html_table(part, is_markup=True) for part in parts)
        yield f"<div class=answer>{shown}</div>{html_charts(answered) if answered else ''}"
    problems = [f"Unsupported: {problem}" for problem in wording.problem_lines(answer)]
    yield "".join(f"<p class=status>{escaped(line)}</p>" for line in (*problems, wording.status_line(answer)) if line)
    yield "".join(f"<p class=meta>{label}: {escaped(working)}</p>" for label, working in wording.working_lines(answer))
    yield f"<p class=meta>{escaped(wording.usage_line(answer))}</p><h2>Steps</h2><dl>"
    for event in task.events:
        yield "".join(
            f'<dt class="{label.split()[0].lower()}">{label}</dt><dd>{body}</dd>'
            for label, body in _event(event, answered)
        )
    yield "</dl><h2>Sources</h2>" if answer.sources else "</dl>"
    supported = wording.supported_by(answer)
    only_rows = bool(answered and answer.sources) and not any(source.path for source in answer.sources)
    if only_rows:  # a link into it opens it
        yield "<details><summary>The rows, one by one</summary>"
    for number, source in enumerate(answer.sources):
        picture = cited_picture(source) if opens_files else ""
        if not picture and source.path in at_hand and number < _MOST_PICTURES:
            picture = _highlighted_page(source)
        yield _source(source, f"s{task.id}-{number}", picture, supported.get(number, []))
    if only_rows:
        yield "</details>"
    if answer.read:
        yield f"<h2>Also read</h2><p class=read>{escaped(wording.places_line(answer.read))}</p>"


def _linked(answer: Answer, task_id: str) -> str:
    """The answer with each figure linked, and after each claim a link to the sources of its words."""
    links: list[tuple[int, int, str]] = []
    at = 0
    for figure in sorted(answer.figures, key=lambda figure: figure.start):
        if (start := answer.text.find(figure.text, max(at, figure.start - 20))) >= 0:
            target = f' href="#s{escaped(task_id)}-{int(figure.sources[-1])}"' if figure.sources else ""
            title, at = _title(figure.note or figure.status), start + len(figure.text)
            links.append(
                (start, at, f'<a class="{escaped(figure.status)}"{target} title="{title}">{escaped(figure.text)}</a>')
            )
    of_figures = {number for figure in answer.figures for number in figure.sources}
    for claim in answer.claims:
        start = answer.text.find(claim.text, max(claim.start - 20, 0))
        if start < 0:
            continue
        for problem in claim.problems:
            marked = problem.text.strip("| ").partition("|")[0].strip()  # a link cannot span a row's cells
            if (place := claim.text.find(marked)) >= 0:
                link = f'<a class="unsupported" title="{_title(problem.note)}">{escaped(marked)}</a>'
                links.append((start + place, start + place + len(marked), link))
        end = start + len(claim.text.rstrip("| "))
        for number in sorted(set(claim.sources) - of_figures):
            title = _title(place_of(answer.sources[number]))
            links.append((end, end, f'<a class="cite" href="#s{escaped(task_id)}-{int(number)}" title="{title}"></a>'))
    parts, at = [], 0
    for start, end, link in sorted(links, key=lambda link: link[:2]):
        if start >= at:
            parts += [escaped(answer.text[at:start]), link]
            at = end
    return "".join(parts) + escaped(answer.text[at:])


def _title(text: str) -> str:
    """With nothing in it that would end a cell or a row, as a link may stand in the answer's table."""
    return escaped(squeeze(text)).replace("|", "&#124;")


def _event(event: Event, answered: Table | None) -> Iterator[tuple[str, str]]:
    if isinstance(event, Action | Answer) and event.thought:
        yield "Thought", escaped(event.thought)
    if isinstance(event, Note):
        label, text = wording.note_parts(event)
        yield label, escaped(text)
    elif isinstance(event, Plan):
        yield (
            "Plan",
            "<ol>"
            + "".join(f"<li>{escaped(i.tool)} ← {escaped(input_text(i.input))}</li>" for i in event.items)
            + "</ol>",
        )
    elif isinstance(event, Action):
        yield "Action", f"{escaped(wording.action_line(event))}<div class=meta>{escaped(wording.decided(event))}</div>"
    elif isinstance(event, Retry):
        yield "Retry", escaped(wording.retry_line(event))
    elif isinstance(event, Observation):
        yield "Failed" if event.result.status == "error" else "Observation", "".join(_result(event.result, answered))


def _result(result: ToolResult, answered: Table | None) -> Iterator[str]:
    """`answered` is the table that the answer has shown, with its charts."""
    table = result.table
    if result.sql:
        yield f"<code>{escaped(result.sql)}</code>"
    if table and table is answered:
        yield f"<details><summary>The rows</summary>{html_table(table)}</details>"
    elif table:
        yield html_charts(table) + html_table(table)
    for revision in result.changes:
        yield from html_changes(revision)
    opened = " open" if len(result.text) < _OPEN_CHARACTERS and not table and not result.changes else ""
    yield f"<details{opened}><summary>What the tool returned</summary>{escaped(result.text)}</details>"


def cited_picture(source: Source) -> str:
    """The very picture that the model was shown, if the source is one and the cache still has it."""
    return _image(load_picture(source.picture), place_of(source))


def _highlighted_page(source: Source) -> str:
    from agentcli.render.page_picture import page_picture

    return _image(page_picture(source), f"{place_of(source)}, with the line highlighted")


def _image(data: bytes | None, description: str) -> str:
    if not data:
        return ""
    return f'<img alt="{escaped(description)}" src="data:{media_type(data)};base64,{base64.b64encode(data).decode()}">'


def _source(source: Source, anchor: str, picture: str, supports: Sequence[str]) -> str:
    quote = escaped(source.quote)
    for mark in source.marks:
        before, found, after = quote.rpartition(escaped(mark))
        quote = f"{before}<mark>{found}</mark>{after}" if found and before.count("&") <= before.count(";") else quote
    place = escaped(place_of(source))
    supported = f"<p class=meta>Supports {escaped('; '.join(supports))}</p>" if supports else ""
    body = f"<h3>{place}</h3><blockquote>{quote}</blockquote>{supported}{picture}"
    return f'<section id="{escaped(anchor)}">{body}</section>'
