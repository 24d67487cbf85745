"""Runs a small encoder on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentcli.cores import usable_cores
from agentcli.models.catalogue import purpose_of
from agentcli.models.hub import built_once, network_path
from agentcli.models.weights import Floats
from agentcli.threads import stop_if_cancelled

Text = str | tuple[str, str]


def converted(repo: str) -> Path:
    """The encoder's graph, which is built from its weights at first use."""

    def build(target: Path) -> None:
        from agentcli.models.graphs import WRITERS  # onnx is slow to import

        WRITERS[repo](repo, target)

    return built_once(network_path(repo), build, purpose_of(repo))


def load_network(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


class Network:
    """Texts run one at a time: int8 activations are scaled per batch, so batching would make a text's result depend on
    its neighbours. Threads give the parallelism.
    """

    def __init__(self, network: Path) -> None:
        self._session = load_network(network)
        self._names = [item.name for item in self._session.get_inputs()]

    def run(self, texts: Sequence[Text]) -> list[Floats]:
        """The mean of the network's output over each text's tokens."""
        stop_if_cancelled()
        if len(texts) < 2:
            return [self._run_one(text) for text in texts]
        from concurrent.futures import ThreadPoolExecutor

        # Not daemons, unlike `in_parallel`'s: one that is in native code as the program ends would crash it.
        pool = ThreadPoolExecutor(min(usable_cores(), 8))
        try:
            means = []
            for mean in pool.map(self._run_one, texts):
                stop_if_cancelled()
                means.append(mean)
            return means
        finally:
            pool.shutdown(cancel_futures=True)

    def _run_one(self, text: Text) -> Floats:
        given = self._inputs(text)
        output = self._session.run(None, {name: given[name][None] for name in self._names})[0]
        mean: Floats = output[0].mean(axis=0)
        return mean

    def _inputs(self, text: Text) -> dict[str, NDArray[Any]]:
        raise NotImplementedError


class Encoder(Network):
    """A BERT-style network and its tokenizer."""

    def __init__(self, network: Path, tokenizer: Path, max_tokens: int) -> None:
        from tokenizers import Tokenizer, Truncation

        super().__init__(network)
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_tokens)

    def tokens(self, text: str) -> list[int]:
        """Those that the network would be given, without the marks at both ends."""
        return list(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids[1:-1])

    def knows(self, word: str) -> bool:
        """Whether it is a single token."""
        return self._tokenizer.token_to_id(word) is not None

    def _inputs(self, text: Text) -> dict[str, NDArray[Any]]:
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        given = {"input_ids": encoded.ids, "token_type_ids": encoded.type_ids, "attention_mask": encoded.attention_mask}
        return {name: np.array(values, np.int64) for name, values in given.items()}
