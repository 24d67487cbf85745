"""Asks the model whether a document's word means what the question's does."""

from collections.abc import Sequence
from functools import lru_cache

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.documents.rewording import Rewording
from agentcli.models.chat import Model, Request
from agentcli.models.replies import json_in
from agentcli.models.schemas import choice, record
from agentcli.text.words import terms

OTHER_NAMES = (
    SystemMessage("Give other names that a table in a report uses for exactly the same thing."),
    HumanMessage("employees"),
    AIMessage("headcount, staff, workforce"),
    HumanMessage("liabilities"),
    AIMessage("obligations, debts, amounts owed"),
)
BEST_NAME = (
    SystemMessage("Give another name for the term."),
    HumanMessage("employees"),
    AIMessage('{"synonym": "headcount"}'),
)


def confirmed(model: Model, options: Sequence[Rewording]) -> Rewording | None:
    """A small model agrees to whatever it is shown, so it must come up with the document's word unprompted."""
    known = [item for item in options if set(terms(item.stand_in)) <= _other_names(model, item.word)]
    rows = {item.match.cell.row.lower().replace('"', ""): item for item in reversed(known)}
    if len(rows) < 2:
        return next(iter(rows.values()), None)
    return rows.get(_best_name(model, known[0].word, tuple(sorted(rows))))


@lru_cache(maxsize=256)
def _other_names(model: Model, word: str) -> frozenset[str]:
    return frozenset(terms(model.complete(Request([*OTHER_NAMES, HumanMessage(word)], brief=24)).text))


@lru_cache(maxsize=256)
def _best_name(model: Model, word: str, rows: tuple[str, ...]) -> str:
    reply = model.complete(Request([*BEST_NAME, HumanMessage(word)], schema=record(synonym=choice(rows)), brief=50))
    return str((json_in(reply.text) or {}).get("synonym"))
