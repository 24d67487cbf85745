"""Asks the model which table row a question means, when the document words it differently."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.documents.cells import Match
from agentcli.documents.query import Query
from agentcli.models.chat import Model, Request
from agentcli.models.replies import json_in
from agentcli.models.schemas import choice, record
from agentcli.periods import without_periods
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import terms, words

NONE = "none"
PROMPT = (
    SystemMessage(f'Choose the row that means the same as the term, or "{NONE}".'),
    HumanMessage("Rows:\n- Staff canteen\n- Headcount\n- Wages\nTerm: employees"),
    AIMessage('{"row": "Headcount"}'),
    HumanMessage("Rows:\n- Width of shelf\n- Voltage\nTerm: colour of shelf"),
    AIMessage(f'{{"row": "{NONE}"}}'),
)


def choose_row(model: Model, query: Query, candidates: Sequence[Match], subject: Collection[str]) -> Match | None:
    topic = [word for word in words(query.timeless) if set(terms(word)) & set(query.topic_terms) - set(subject)]
    rows: dict[str, Match] = {}
    for match in candidates[:6]:
        label = squeeze(f"{match.cell.row} {without_periods(match.cell.column)}").replace('"', "")
        rows.setdefault(shorten(label, 70), match)
    return rows.get(_ask(model, " ".join(topic), tuple(sorted(rows))))


@lru_cache(maxsize=256)
def _ask(model: Model, term: str, rows: tuple[str, ...]) -> str:
    question = HumanMessage("Rows:\n" + "".join(f"- {row}\n" for row in rows) + f"Term: {term}")
    reply = model.complete(Request([*PROMPT, question], schema=record(row=choice([*rows, NONE])), brief=50))
    return str((json_in(reply.text) or {}).get("row"))
