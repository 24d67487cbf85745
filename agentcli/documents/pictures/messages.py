"""Pictures among the evidence, as parts of a prompt."""

from collections.abc import Iterable

from langchain_core.messages import BaseMessage, HumanMessage

from agentcli.documents.pictures.cache import load_picture
from agentcli.evidence.model import Evidence
from agentcli.evidence.observation import place_of
from agentcli.models.pictures import picture_part, text_part

GONE = "This picture is no longer shown. View it again if you need it."


def picture_messages(evidence: Iterable[Evidence]) -> list[BaseMessage]:
    """A message for each piece that is a picture, under the number that cites it."""
    return [_message(piece) for piece in evidence if piece.picture]


def _message(piece: Evidence) -> BaseMessage:
    label = f"[{piece.id}] {place_of(piece)}"
    if data := load_picture(piece.picture):
        return HumanMessage([text_part(label), picture_part(data)])
    return HumanMessage(f"{label}\n{GONE}")
