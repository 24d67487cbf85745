"""A multilingual encoder that says whether one text bears out another."""

import threading
from dataclasses import dataclass
from functools import cache

from agentcli.models.catalogue import ENTAILMENT
from agentcli.models.hub import fetch
from agentcli.models.network import Encoder, converted

_MOST_TOKENS = 512
_loading = threading.Lock()


@dataclass(frozen=True)
class Entailment:
    """The three chances add up to one."""

    follows: float
    open: float
    contradicts: float


@cache
def _classifier() -> Encoder:
    return Encoder(converted(ENTAILMENT), fetch(ENTAILMENT, "tokenizer.json"), _MOST_TOKENS)


def entailment(premise: str, statement: str) -> Entailment:
    with _loading:
        classifier = _classifier()
    (chances,) = classifier.run([(premise, statement)])
    return Entailment(*map(float, chances))
