"""Asks a small model what kind of request it has about documents, and turns that into the first step."""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.asking import Form, ask
from agentcli.agents.constrained.series import following
from agentcli.agents.worker import StepContext
from agentcli.analysis.answers import by_code, is_settled
from agentcli.analysis.changes import sections_on, topic_terms
from agentcli.analysis.reading import occurrences, phrase_pattern
from agentcli.analysis.versions import versions_in
from agentcli.documents.index import DocumentIndex
from agentcli.documents.sections import find_section
from agentcli.documents.selection import subject_terms
from agentcli.errors import DocumentError
from agentcli.models.request import fixed
from agentcli.models.schemas import TEXT, Schema, choice, matching, record
from agentcli.question.parsed import CALCULATIONS
from agentcli.question.parser import parse_question
from agentcli.question.query import Query
from agentcli.text.words import split_identifier, terms
from agentcli.tools.base import Tool
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.results import budget_of, targets_for
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Action, Job

SORT = fixed(
    SystemMessage(
        """Say what job a request about some documents is. Do not answer it.
"which": which years or items have the highest or lowest number, or one above or below an amount.
"summary": a summary or an overview.
"find": which files mention or contain a certain word or name. Give only the words to look for.
"each": any other question about every file, or which of the files.
"changes": how two versions differ, or what was added or removed in the newer one.
"other": any other question, or a calculation."""
    ),
    HumanMessage("Which cost has the largest amount in 2030?"),
    AIMessage('{"job": "which"}'),
    HumanMessage("What was the change in rent from 2030 to 2031?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("In which year was the rent paid on the barn under 900?"),
    AIMessage('{"job": "which"}'),
    HumanMessage("Sum up this lease in three bullets."),
    AIMessage('{"job": "summary", "section": "", "points": 3, "bullets": true}'),
    HumanMessage("Which of the leases allow pets?"),
    AIMessage('{"job": "each", "question": "Are pets allowed?"}'),
    HumanMessage("Which leases mention the Alder Bank?"),
    AIMessage('{"job": "find", "words": ["Alder Bank"]}'),
    HumanMessage("Which years does the report cover? List all of them."),
    AIMessage('{"job": "other"}'),
    HumanMessage("What is different in the new draft?"),
    AIMessage('{"job": "changes"}'),
    HumanMessage("Which year had a bigger deposit?"),
    AIMessage('{"job": "which"}'),
    HumanMessage("What is the difference between the rent and the deposit?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("List the tenant's duties in this lease."),
    AIMessage('{"job": "other"}'),
    HumanMessage("Which rooms were dropped from the first schedule to the second?"),
    AIMessage('{"job": "changes"}'),
    HumanMessage("Make a table of the landlord and end date for every lease."),
    AIMessage('{"job": "each", "question": "Who is the landlord? What is the end date?"}'),
    HumanMessage("Give me the gist of the repairs section in 40 words."),
    AIMessage('{"job": "summary", "section": "repairs", "points": 2, "bullets": false}'),
    HumanMessage("In what documents does the word damp or mould appear?"),
    AIMessage('{"job": "find", "words": ["damp", "mould"]}'),
    HumanMessage("Which of these contain a ban on smoking?"),
    AIMessage('{"job": "each", "question": "Is smoking banned?"}'),
    HumanMessage("How has the rent developed over these five statements?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("What does the barn lease say about fences?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("What is the highest deposit that can be asked for?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("By how much was the deposit larger in 2031 than in 2030?"),
    AIMessage('{"job": "other"}'),
    HumanMessage("By what percentage did the rent change between the two leases?"),
    AIMessage('{"job": "other"}'),
)
ANSWER_IS = fixed(
    SystemMessage('Say what the answer to a request is: "file names", or a "fact" such as an amount, date or name.'),
    HumanMessage("Going by the leases, what is the rent for the barn?"),
    AIMessage('{"answer_is": "fact"}'),
    HumanMessage("Which leases mention the Alder Bank?"),
    AIMessage('{"answer_is": "file names"}'),
    HumanMessage("Where does the word damp appear?"),
    AIMessage('{"answer_is": "file names"}'),
    HumanMessage("Find the deposit in each of the statements."),
    AIMessage('{"answer_is": "fact"}'),
    HumanMessage("Is Tarn Farm named in any of these?"),
    AIMessage('{"answer_is": "file names"}'),
)
SUBJECT = fixed(
    SystemMessage(
        "A request asks how the versions of a document differ. "
        'Copy the subject that it is limited to, or give "everything" if it is about the whole document.'
    ),
    HumanMessage("Did they alter anything about the notice period?"),
    AIMessage('{"subject": "notice period"}'),
    HumanMessage("What did the landlord's lawyers do to the lease?"),
    AIMessage('{"subject": "everything"}'),
    HumanMessage("Compare the rules on pets."),
    AIMessage('{"subject": "pets"}'),
    HumanMessage("Walk me through the main edits, please."),
    AIMessage('{"subject": "everything"}'),
    HumanMessage("Which clauses were dropped?"),
    AIMessage('{"subject": "everything"}'),
)
MOST_POINTS = 10
_ANSWERS = ("file names", "fact")
_SURE = 0.8
_USUAL_POINTS = 4
_REPLY_TOKENS = 80


def for_its_job(context: StepContext, search: Action) -> Action:
    """The search, or what the request needs in its place. What code can answer alone is not sorted."""
    toolbox, query = context.toolbox, Query(context.question)
    library = toolbox.resources.library
    try:
        targets = targets_for(library, query)[0]
        found = by_code(targets, query, budget_of(toolbox.resources.context(tight=True)))
    except DocumentError:
        return search  # the tool meets the same fault, and reports it
    if is_settled(found):
        return search

    selection, whole = library.select(query), _tool_for_all(toolbox)
    names_one = len(library.indexes) == 1 or (selection.is_named and len(selection.indexes) == 1)
    # Put to every report alike, a question on several periods no longer says which period each should give.
    is_series = len(query.periods) > 1 or (bool(query.periods) and query.over_time)
    across_periods = is_series and all(index.metadata.covers for index in selection.indexes)

    # The model may take a difference for a "which", and a change in an amount for a change of wording.
    wants_amount = parse_question(query.text).operation in CALCULATIONS
    is_about_figures = wants_amount or any(item.kind == "cell" for item in found.evidence)
    has_versions = len(library.indexes) == 2 or versions_in(selection.indexes)
    changes = toolbox.of_kind("changes") if has_versions and not is_about_figures else None

    may_ask_each = bool(whole) and not (names_one or across_periods)
    schema = _schema(may_ask_each, find=bool(whole), changes=bool(changes), grammars=context.model.profile.grammars)
    form = ask(context.model, [*SORT, HumanMessage(query.text)], schema, _REPLY_TOKENS)
    kind = form.text("job")
    if kind == "summary":
        return _for_a_summary(context, search, form, names_one)
    if kind == "find" and not _wants_file_names(context):
        kind = "other"

    phrases = _phrases(form.fields.get("words"), query.text) if kind == "find" else []
    # The model also takes the name of a figure for words to look for, though no file has them in that order.
    is_printed = any(occurrences(target.index, phrase) for target in targets for phrase in phrases)
    if not is_printed and (series := following(context, targets)):
        return series

    if whole and phrases:
        given = {"find": phrases[0], "also_find": phrases[1:]}
        return Action(whole.name, {name: value for name, value in given.items() if value}, job=Job("each"))
    if kind in ("each", "find") and whole and not across_periods:
        return Action(whole.name, {"each": form.text("question") or query.text}, job=Job("each"))
    if kind == "changes" and changes:
        versions = versions_in(selection.indexes) or list(library.indexes)
        return Action(changes.name, _about_its_subject(context, versions), job=Job("changes"))
    return replace(search, job=Job("which" if kind == "which" and not wants_amount else "other"))


def job_of(context: StepContext) -> Job:
    return next((step.action.job for step in reversed(context.steps) if step.action.job), Job())


def _tool_for_all(toolbox: Toolbox) -> Tool | None:
    return toolbox.of_kind("library") or toolbox.of_kind("collection")


def _wants_file_names(context: StepContext) -> bool:
    """Among many kinds of request, a small model takes any that speaks of the files for a search for words."""
    messages = [*ANSWER_IS, HumanMessage(context.question)]
    form = ask(context.model, messages, record(answer_is=choice(_ANSWERS)), tokens=20, scored=True)
    return form.text("answer_is") == "file names" and form.chance_among("answer_is", _ANSWERS) >= _SURE


def _about_its_subject(context: StepContext, versions: Sequence[DocumentIndex]) -> str:
    """The request, without the words that the list of changes would wrongly be narrowed to."""
    query = Query(context.question)
    topic = topic_terms(versions, query.text)
    if not topic or sections_on(versions, query.text):
        return query.text

    subject = ask(context.model, [*SUBJECT, HumanMessage(query.text)], record(subject=TEXT), tokens=40).text("subject")
    kept = topic.intersection(terms(subject))
    return query.without(topic - kept).text if kept or subject == "everything" else query.text


def _for_a_summary(context: StepContext, search: Action, form: Form, names_one: bool) -> Action:
    toolbox = context.toolbox
    selection = toolbox.resources.library.select(Query(context.question))
    job = Job("summary", _points(form.fields.get("points")), bool(form.fields.get("bullets")))
    indexes, section = selection.indexes, form.text("section")
    if not any(_is_a_section(index, section) for index in indexes):
        section = ""

    if names_one:
        tool = toolbox.tool_for(indexes[0])
        given = {"doc": "" if isinstance(tool, DocumentTool) else indexes[0].name, "summary": True, "section": section}
        return Action(tool.name, {name: value for name, value in given.items() if value}, job=job)
    if not section and not selection.is_named and (whole := _tool_for_all(toolbox)):
        return Action(whole.name, {"summary": True}, job=job)
    return replace(search, job=job)


def _phrases(given: object, question: str) -> list[str]:
    """None, unless they are all the user's own words: a search for any others would answer another question."""
    phrases = [str(phrase).strip(' "“”') for phrase in given] if isinstance(given, list) else []
    is_asked = all(phrase and phrase_pattern(phrase).search(question) for phrase in phrases)
    return list(dict.fromkeys(phrases)) if is_asked else []


def _points(asked: object) -> int:
    return min(asked, MOST_POINTS) if isinstance(asked, int) and asked > 0 else _USUAL_POINTS


def _is_a_section(index: DocumentIndex, name: str) -> bool:
    """A small model also gives the word for the whole, as in "this policy"."""
    whole = subject_terms(index) | set(terms(split_identifier(index.name)))
    return not whole.issuperset(terms(name)) and find_section(index.content.document, name) is not None


def _schema(each: bool, find: bool, changes: bool, grammars: bool) -> Schema:
    """Only the jobs that these documents allow."""
    summary = {"section": TEXT, "points": {"type": "integer"}, "bullets": {"type": "boolean"}}
    forms: dict[str, dict[str, Schema]] = {"other": {}, "which": {}, "summary": summary}
    if each:
        forms["each"] = {"question": matching(r'[^"\\]{3,200}') if grammars else TEXT}
    if find:
        forms["find"] = {"words": {"type": "array", "items": TEXT}}
    if changes:
        forms["changes"] = {}
    if grammars:
        return {"anyOf": [record(job=choice([kind]), **form) for kind, form in forms.items()]}
    return record(job=choice(forms), **{name: part for form in forms.values() for name, part in form.items()})
