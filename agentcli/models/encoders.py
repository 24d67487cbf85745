"""The two small local encoders, on ONNX Runtime: the embedder and the reranker."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentcli.cores import usable_cores
from agentcli.models.hub import built_once, cached, fetch, model_path
from agentcli.models.weights import Floats

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_EMBEDDER_FILE = "onnx/model_quantized.onnx"
_RERANKER_FILE = f"{RERANKER}.int8.onnx"
_TOKEN_VECTORS_FILE = f"{EMBEDDER}.tokens.npy"
_loading = threading.Lock()


def load_network(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


class Encoder:
    """A BERT-style network and its tokenizer.

    Texts run one at a time: int8 activations are scaled per batch, so batching would make a text's result depend on
    its neighbours. Threads give the parallelism.
    """

    def __init__(self, network: Path, tokenizer: Path, max_tokens: int) -> None:
        from tokenizers import Tokenizer, Truncation

        self._session = load_network(network)
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_tokens)

    def run(self, texts: Sequence[str | tuple[str, str]]) -> list[Floats]:
        """The mean of the network's output over each text's tokens."""
        if len(texts) < 2:
            return [self._run_one(text) for text in texts]
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(min(usable_cores(), 8))
        try:
            return list(pool.map(self._run_one, texts))
        finally:
            pool.shutdown(cancel_futures=True)

    def tokens(self, text: str) -> list[int]:
        """Those that the network would be given, without the marks at both ends."""
        return list(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids[1:-1])

    def _run_one(self, text: str | tuple[str, str]) -> Floats:
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        given = {"input_ids": encoded.ids, "token_type_ids": encoded.type_ids, "attention_mask": encoded.attention_mask}
        output = self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0]
        mean: Floats = output[0].mean(axis=0)
        return mean


@cache
def _embedder() -> Encoder:
    return Encoder(fetch(EMBEDDER, _EMBEDDER_FILE), fetch(EMBEDDER, "tokenizer.json"), 160)


@cache
def _reranker() -> Encoder:
    def build(target: Path) -> None:
        from agentcli.models.bert_graph import write_reranker

        write_reranker(RERANKER, target)

    return Encoder(built_once(model_path(_RERANKER_FILE), build), fetch(RERANKER, "tokenizer.json"), 320)


@cache
def _token_vectors() -> NDArray[np.int16]:
    """The embedder's first layer: a vector for each token, whatever stands around it."""

    def build(target: Path) -> None:
        import onnx

        stored = {item.name: item for item in onnx.load(fetch(EMBEDDER, _EMBEDDER_FILE)).graph.initializer}
        table, zero = (
            onnx.numpy_helper.to_array(stored[f"embeddings.word_embeddings.weight_{part}"]).astype(np.int16)
            for part in ("quantized", "zero_point")
        )
        with target.open("wb") as file:
            np.save(file, table - zero)

    vectors: NDArray[np.int16] = np.load(built_once(model_path(_TOKEN_VECTORS_FILE), build), mmap_mode="r")
    return vectors


def load_encoders_ahead() -> None:
    """Starts loading both while the language model decides on a first step. Nothing is downloaded for this."""
    needed = ((RERANKER, "tokenizer.json"), (EMBEDDER, "tokenizer.json"), (EMBEDDER, _EMBEDDER_FILE))
    at_hand = model_path(_RERANKER_FILE).exists() and all(cached(*file) for file in needed)
    if not at_hand or _reranker.cache_info().currsize:
        return
    import onnxruntime  # noqa: F401  # here, because imports on two threads can block each other
    import tokenizers  # noqa: F401

    def load() -> None:
        with suppress(Exception), _loading:  # a failure comes up again, and is reported, when it is first used
            _reranker()
            _embedder()

    threading.Thread(target=load).start()


def unit_length(vectors: Sequence[Sequence[float] | Floats] | NDArray[np.int16]) -> Floats:
    matrix = np.array(vectors, np.float32)
    scaled: Floats = matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9)
    return scaled


def embed_locally(texts: Sequence[str]) -> Floats:
    with _loading:
        encoder = _embedder()
    return unit_length(encoder.run(texts))


def likeness(question: str, texts: Sequence[str]) -> list[float]:
    """A rough guess at each text's cosine with the question, made without running the network.

    Each token of the question finds its nearest in the text, so "lawsuits" counts for a text on "litigation".
    """
    with _loading:
        encoder, vectors = _embedder(), _token_vectors()
    asked, tokens = encoder.tokens(question), [encoder.tokens(text) for text in texts]
    if not asked:
        return [0.0] * len(texts)
    used = list(set().union(*tokens))
    cosines = np.zeros((len(vectors), len(asked)), np.float32)
    cosines[used] = unit_length(vectors[used]) @ unit_length(vectors[asked]).T
    return [float(cosines[own].max(axis=0, initial=0).mean()) for own in tokens]


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the question: above 0 probably, below about -6 hardly."""
    if not texts:
        return []
    with _loading:
        encoder = _reranker()
    return [float(score[0]) for score in encoder.run([(question, text) for text in texts])]
