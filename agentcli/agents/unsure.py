"""Where a small model is unsure, the best passages lead its answer, so that the user still gets something true."""

from dataclasses import replace

from agentcli.checking.check import SourceList
from agentcli.checking.confidence import distinct_passages
from agentcli.checking.stated import stated
from agentcli.evidence.model import Evidence, StatedClaim
from agentcli.evidence.observation import place_of
from agentcli.models.encoders import relevance
from agentcli.text.sentences import shorten, squeeze
from agentcli.trace.events import Answer
from agentcli.trace.task import Task

UNSURE = "The model was unsure of its answer."
PASSAGES_FIRST = "These passages bear most on the question:\n\n{passages}\n\nThe model's answer, unconfirmed: "
_MOST_PASSAGES = 3
_LONGEST_PASSAGE = 600
_FAR_BEHIND = 6  # in the reranker's scores, where about that much parts an answer from a text on the same topic


def with_passages_first(answer: Answer, task: Task) -> Answer:
    passages = _best_passages(task)
    if not passages:
        return answer

    quoted = [StatedClaim(f"- {place_of(piece)}: “{_on_one_line(piece.text)}”", (piece,)) for piece in passages]
    opening = PASSAGES_FIRST.format(passages="\n".join(claim.text for claim in quoted))
    lead = stated(opening, quoted)
    sources = SourceList(lead.sources)

    def renumbered(numbers: tuple[int, ...]) -> tuple[int, ...]:
        return sources.add(answer.sources[number] for number in numbers)

    shift = len(opening)
    claims = [replace(claim, start=claim.start + shift, sources=renumbered(claim.sources)) for claim in answer.claims]
    figures = [replace(own, start=own.start + shift, sources=renumbered(own.sources)) for own in answer.figures]
    return replace(
        answer,
        text=opening + answer.text,
        draft=answer.text,
        claims=(*lead.claims, *claims),
        figures=tuple(figures),
        sources=sources.sources,
    )


def _best_passages(task: Task) -> list[Evidence]:
    pieces = distinct_passages([piece for piece in task.evidence if not piece.picture])
    scores = dict(zip(pieces, relevance(task.standalone, [piece.text for piece in pieces]), strict=True))
    ranked = sorted(pieces, key=lambda piece: -scores[piece])[:_MOST_PASSAGES]
    return [piece for place, piece in enumerate(ranked) if place < 2 or scores[piece] > scores[ranked[0]] - _FAR_BEHIND]


def _on_one_line(text: str) -> str:
    return shorten(
        squeeze(text.strip().replace("\t", " · ").replace("\n", " / " if "\t" in text else " ")), _LONGEST_PASSAGE
    )
