"""Asks a small model whether a request for the changes between versions is limited to one subject."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.transcript import fit_to_context
from agentcli.agents.worker import StepContext
from agentcli.analysis.changes import sections_on, topic_terms
from agentcli.documents.index import DocumentIndex
from agentcli.models.replies import json_in
from agentcli.models.request import Request, fixed
from agentcli.models.schemas import TEXT, record
from agentcli.question.query import Query
from agentcli.text.words import terms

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
_EVERYTHING = "everything"
_REPLY_TOKENS = 40


def about_its_subject(context: StepContext, versions: Sequence[DocumentIndex]) -> str:
    """The request, without the words that the list of changes would wrongly be narrowed to."""
    query = Query(context.question)
    topic = topic_terms(versions, query.text)
    if not topic or sections_on(versions, query.text):
        return query.text

    messages = fit_to_context([*SUBJECT, HumanMessage(query.text)], context.model.prompt_budget)
    reply = context.model.complete(Request(messages, schema=record(subject=TEXT), brief=_REPLY_TOKENS))
    subject = str((json_in(reply.text) or {}).get("subject") or "")
    kept = topic.intersection(terms(subject))
    return query.without(topic - kept).text if kept or subject == _EVERYTHING else query.text
