"""Has the model turn a follow-up such as "and in June?" into a question that stands alone."""

from langchain_core.messages import HumanMessage

from agentcli.agents.constrained.prompts import CONVERSATION, RESTATE, language_rule
from agentcli.models.chat import Model
from agentcli.models.replies import json_in
from agentcli.models.request import Request
from agentcli.models.schemas import TEXT, record
from agentcli.text.sentences import shorten
from agentcli.trace.task import Task


def standalone(model: Model, question: str, previous: Task) -> str:
    """The question as it was, if the model gives nothing usable."""
    answer = shorten(previous.answer.draft or previous.answer.text, 200) if previous.answer else ""
    turns = CONVERSATION.format(previous=previous.standalone, answer=answer, question=question)
    asked = HumanMessage(turns + language_rule(question))
    reply = model.complete(Request([*RESTATE, asked], schema=record(question=TEXT), brief=100))
    return str((json_in(reply.text) or {}).get("question") or question).strip()
