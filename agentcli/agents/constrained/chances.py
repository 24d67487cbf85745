"""What the chances of a reply's tokens say about it. A server that gives none raises no doubt."""

import re
from dataclasses import replace
from itertools import takewhile

from agentcli.agents.final import Final
from agentcli.models.replies import Reply
from agentcli.text.words import terms

FORCED = "The reply had to keep to a form, and is not what the model would have written."
UNSURE = "The model was unsure of this answer. Check it against its source."
_HARDLY_MEANT = 0.1
_LEAST_CHANCE = 0.4


def answer_chance(reply: Reply) -> float:
    """The chance of answering at all, times that of the answer's least likely token.

    Hesitation over a word like "the", over punctuation or over the citation does not count.
    """
    following = reply.tokens_after('"answer":')
    before = reply.tokens[: len(reply.tokens) - len(following)]
    answering = next((token.chance for token in reversed(before) if "answer" in token.text), 1)
    said = takewhile(lambda token: not set("[}") & set(token.text), following)
    return answering * min((token.chance for token in said if terms(token.text)), default=1)


def unless_unsure(final: Final, reply: Reply) -> Final:
    """The check passes any true words of the evidence, also those that the model picked for want of better."""
    return replace(final, doubt=final.doubt or UNSURE) if answer_chance(reply) < _LEAST_CHANCE else final


def was_forced(reply: Reply, field: str) -> bool:
    """A schema makes every reply well-formed, also one that the model gave hardly any chance."""
    chances = [token.chance for token in reply.tokens_after(f'"{field}":') if token.text.strip(' "}[]\n')]
    return min(chances, default=1) < _HARDLY_MEANT


def lone_number(reply: Reply, field: str) -> str:
    """The number that the model would have given alone, had the schema not made it go on to an expression."""
    written = ""
    for token in reply.tokens_after(f'"{field}":'):
        if token.chance < _HARDLY_MEANT and written.strip(' "'):
            would_end = max(token.likeliest, key=token.likeliest.__getitem__, default="").startswith('"')
            number = written.strip(' "')
            return number if would_end and re.fullmatch(r"[\d,.]+", number) else ""
        written += token.text
    return ""
