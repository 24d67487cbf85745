"""A multilingual encoder that says whether one text bears out another."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentcli.models.hub import built_once, fetch, network_path
from agentcli.models.network import Encoder

ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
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
    def build(target: Path) -> None:
        from agentcli.models.deberta_graph import write_classifier

        write_classifier(ENTAILMENT, target)

    network = built_once(network_path(ENTAILMENT), build)
    return Encoder(network, fetch(ENTAILMENT, "tokenizer.json"), _MOST_TOKENS)


def entailment(premise: str, statement: str) -> Entailment:
    with _loading:
        classifier = _classifier()
    (chances,) = classifier.run([(premise, statement)])
    return Entailment(*map(float, chances))
