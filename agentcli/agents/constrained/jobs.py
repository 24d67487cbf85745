"""Asks a small model what kind of request it has about documents, and turns that into the first step."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.transcript import fit_to_context
from agentcli.agents.worker import StepContext
from agentcli.analysis.reading import in_section
from agentcli.analysis.versions import versions_in
from agentcli.models.chat import Request
from agentcli.models.fixed import fixed
from agentcli.models.replies import json_in
from agentcli.models.schemas import TEXT, Schema, choice, matching, record
from agentcli.question.query import Query
from agentcli.tools.documents.document import DocumentTool
from agentcli.trace.events import Action, Job

SORT = fixed(
    SystemMessage(
        """Say what job a request about some documents is. Do not answer it.
"fact": it asks for facts, figures, a list, a reason or a calculation.
"pick": it asks which years or items have the highest or lowest number, or one above or below an amount.
"summary": it asks for a summary or an overview.
"each": it asks about every file, or which of the files.
"changes": it asks how versions of a text differ."""
    ),
    HumanMessage("What was the change in rent from 2030 to 2031?"),
    AIMessage('{"job": "fact"}'),
    HumanMessage("In which years was rent over 900?"),
    AIMessage('{"job": "pick"}'),
    HumanMessage("Sum up this report in three bullets."),
    AIMessage('{"job": "summary", "topic": "", "points": 3, "bullets": true}'),
    HumanMessage("Which of the leases allow pets?"),
    AIMessage('{"job": "each", "question": "Are pets allowed?"}'),
    HumanMessage("Which years does the report cover? List all of them."),
    AIMessage('{"job": "fact"}'),
    HumanMessage("What is different in the new draft?"),
    AIMessage('{"job": "changes"}'),
    HumanMessage("Which cost is the largest?"),
    AIMessage('{"job": "pick"}'),
    HumanMessage("Make a table of the landlord and end date for every lease."),
    AIMessage('{"job": "each", "question": "Who is the landlord? What is the end date?"}'),
    HumanMessage("Give me the gist of the repairs section in 40 words."),
    AIMessage('{"job": "summary", "topic": "repairs", "points": 2, "bullets": false}'),
    HumanMessage("What is the highest deposit that can be asked for?"),
    AIMessage('{"job": "fact"}'),
)
MOST_POINTS = 10
_USUAL_POINTS = 4
_REPLY_TOKENS = 80


def for_its_job(context: StepContext, search: Action) -> Action:
    """The search, or what the request needs in its place."""
    toolbox = context.toolbox
    library = toolbox.resources.library
    selection = library.select(Query(context.question))
    whole = toolbox.of_kind("library") or toolbox.of_kind("collection")
    changes = toolbox.of_kind("changes") if versions_in(selection.indexes) or len(library.indexes) == 2 else None
    reply = _sorted(context, each=whole is not None, changes=changes is not None)
    kind = reply.get("job")
    if kind == "each" and whole:
        return Action(whole.name, {"each": str(reply.get("question") or context.question)}, job=Job("each"))
    if kind == "changes" and changes:
        return Action(changes.name, context.question, job=Job("changes"))
    if kind != "summary":
        return replace(search, job=Job("pick" if kind == "pick" else "fact"))
    points = reply.get("points")
    points = min(points, MOST_POINTS) if isinstance(points, int) and points > 0 else _USUAL_POINTS
    job, topic = Job("summary", points, bool(reply.get("bullets"))), str(reply.get("topic") or "")
    if len(library.indexes) == 1 or (selection.is_named and len(selection.indexes) == 1):
        index = (selection.indexes or library.indexes)[0]
        tool = toolbox.tool_for(index)
        own = {} if isinstance(tool, DocumentTool) else {"doc": index.name}
        if not topic or in_section(index, topic):
            return Action(tool.name, {**own, "summary": True, **({"section": topic} if topic else {})}, job=job)
    elif whole and not topic and not selection.is_named:
        return Action(whole.name, {"summary": True}, job=job)
    return replace(search, job=job)


def job_of(context: StepContext) -> Job:
    return next((step.action.job for step in reversed(context.steps) if step.action.job), Job())


def _sorted(context: StepContext, each: bool, changes: bool) -> dict[str, Any]:
    """A reply that cannot be read leaves the request an ordinary one."""
    messages = fit_to_context([*SORT, HumanMessage(context.question)], context.model.prompt_budget)
    schema = _schema(each, changes, context.model.profile.grammars)
    return json_in(context.model.complete(Request(messages, schema=schema, brief=_REPLY_TOKENS)).text) or {}


def _schema(each: bool, changes: bool, grammars: bool) -> Schema:
    """Only the jobs that these documents allow."""
    summary = {"topic": TEXT, "points": {"type": "integer"}, "bullets": {"type": "boolean"}}
    forms: dict[str, dict[str, Schema]] = {"fact": {}, "pick": {}, "summary": summary}
    if each:
        forms["each"] = {"question": matching(r'[^"\\]{3,200}') if grammars else TEXT}
    if changes:
        forms["changes"] = {}
    if grammars:
        return {"anyOf": [record(job=choice([kind]), **form) for kind, form in forms.items()]}
    return record(job=choice(forms), **{name: part for form in forms.values() for name, part in form.items()})
