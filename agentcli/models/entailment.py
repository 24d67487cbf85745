"""A multilingual encoder that says whether one text bears out another."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentcli.models.hub import built_once, fetch, model_path
from agentcli.models.network import Encoder

ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_NETWORK = f"{ENTAILMENT}.int8.onnx"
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

    network = built_once(model_path(_NETWORK), build)
    return Encoder(network, fetch(ENTAILMENT, "tokenizer.json"), _MOST_TOKENS)


def is_at_hand() -> bool:
    return model_path(_NETWORK).exists()


def entailment(premise: str, statement: str) -> Entailment:
    with _loading:
        classifier = _classifier()
    (chances,) = classifier.run([(premise, statement)])
    return Entailment(*map(float, chances))
