"""What the chances of a reply's tokens say about it. A server that gives none raises no doubt."""

import json
import re
from collections.abc import Iterable
from itertools import takewhile

from agentcli.models.replies import Reply, json_in
from agentcli.text.words import terms

FORCED = "The reply had to keep to a form, and is not what the model would have written."
_OPERATORS = set("+-*/<>")
_HARDLY_MEANT = 0.1


def chance_of(reply: Reply, field: str) -> float:
    """The chance of giving this field at all, times that of the least likely token of its value.

    Hesitation over a word like "the", over punctuation or over the citation does not count.
    """
    following = reply.tokens_after(f'"{field}":')
    before = reply.tokens[: len(reply.tokens) - len(following)]
    name = reversed([token for token in before if token.text.strip(' "')])
    choosing = next((token.chance for token in name if field.startswith(token.text.strip(' "'))), 1)

    value = takewhile(lambda token: not set("[}") & set(token.text), following)
    telling = (token for token in value if terms(token.text) or _OPERATORS & set(token.text))
    return choosing * min((token.chance for token in telling), default=1)


def chance_among(reply: Reply, field: str, options: Iterable[object]) -> float:
    """The chance of the field's value against the other options. Wishing to word it otherwise does not count."""
    chosen = json.dumps((json_in(reply.text) or {}).get(field), ensure_ascii=False)
    others = {json.dumps(option, ensure_ascii=False) for option in options} - {chosen}

    def leads_to(text: str, option: str) -> bool:
        return option.startswith(text.lstrip()) or text.lstrip().startswith(option)

    written, chance = "", 1.0
    for token in reply.tokens_after(f'"{field}":'):
        if written.lstrip().startswith(chosen):
            break
        elsewhere = {text: own for text, own in token.likeliest.items() if not leads_to(written + text, chosen)}
        lost = sum(own for text, own in elsewhere.items() if any(leads_to(written + text, other) for other in others))
        chance *= token.chance / (token.chance + lost) if lost else 1
        written += token.text
    return chance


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
