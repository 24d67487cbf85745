"""Asks a small model to fill in a form, and reads its fields and how sure of them it was."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage

from agentcli.agents.transcript import fit_to_context
from agentcli.models.chat import Model
from agentcli.models.replies import Reply, Token, json_in
from agentcli.models.request import Request
from agentcli.models.schemas import Schema
from agentcli.text.words import terms

NOT_JSON = "Reply with one JSON object in the form asked for."
_OPERATORS = set("+-*/<>")
_HARDLY_MEANT = 0.1


@dataclass(frozen=True)
class Form:
    """As the model filled it in. A server that gives no chances for its tokens raises no doubt."""

    reply: Reply
    fields: dict[str, Any]
    """Empty where the reply cannot be read."""

    def text(self, field: str) -> str:
        return str(self.fields.get(field) or "")

    def chance_of(self, field: str) -> float:
        """The chance of giving this field at all, times that of the least likely token of its value.

        Hesitation over a word like "the", over punctuation or over the citation does not count.
        """
        following = self._tokens_after(field)
        before = self.reply.tokens[: len(self.reply.tokens) - len(following)]
        name = reversed([token for token in before if token.text.strip(' "')])
        choosing = next((token.chance for token in name if field.startswith(token.text.strip(' "'))), 1)

        value = takewhile(lambda token: not set("[}") & set(token.text), following)
        telling = (token for token in value if terms(token.text) or _OPERATORS & set(token.text))
        return choosing * min((token.chance for token in telling), default=1)

    def chance_among(self, field: str, options: Iterable[object]) -> float:
        """The chance of the field's value against the other options. Wishing to word it otherwise does not count."""
        chosen = json.dumps(self.fields.get(field), ensure_ascii=False)
        others = {json.dumps(option, ensure_ascii=False) for option in options} - {chosen}

        def is_rival(text: str) -> bool:
            return not _leads_to(text, chosen) and any(_leads_to(text, other) for other in others)

        written, chance = "", 1.0
        for token in self._tokens_after(field):
            if written.lstrip().startswith(chosen):
                break
            if lost := sum(own for text, own in token.likeliest.items() if is_rival(written + text)):
                chance *= token.chance / (token.chance + lost)
            written += token.text
        return chance

    def was_forced(self, field: str) -> bool:
        """A schema makes every reply well-formed, also one that the model gave hardly any chance."""
        return any(token.chance < _HARDLY_MEANT for token in self._tokens_after(field) if token.text.strip(' "}[]\n'))

    def lone_number(self, field: str) -> str:
        """The number that the model would have given alone, had the schema not made it go on to an expression."""
        written = ""
        for token in self._tokens_after(field):
            if token.chance < _HARDLY_MEANT and (number := written.strip(' "')):
                would_end = max(token.likeliest, key=token.likeliest.__getitem__, default="").startswith('"')
                return number if would_end and re.fullmatch(r"[\d,.]+", number) else ""
            written += token.text
        return ""

    def _tokens_after(self, field: str) -> list[Token]:
        return self.reply.tokens_after(f'"{field}":')


def ask(
    model: Model,
    messages: Sequence[BaseMessage],
    schema: Schema,
    tokens: int,
    scored: bool = False,
    on_text: Callable[[str], None] | None = None,
) -> Form:
    """The reply may take that many `tokens`. Only a `scored` one has chances."""
    fitted = fit_to_context(messages, model.prompt_budget)
    reply = model.complete(Request(fitted, schema=schema, brief=tokens, scored=scored, on_text=on_text))
    return Form(reply, json_in(reply.text) or {})


def _leads_to(text: str, option: str) -> bool:
    return option.startswith(text.lstrip()) or text.lstrip().startswith(option)
