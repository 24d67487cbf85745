"""The local encoders that search uses: embedders and rerankers, each loaded when it is first needed.

Passages are embedded by the multilingual model, so that all languages share one space. English is reranked by an
English model, which is twice as quick.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agentcli.models.catalogue import EMBEDDER, ENGLISH_EMBEDDER, ENGLISH_RERANKER, purpose_of
from agentcli.models.hub import built_once, cached, fetch, model_path, network_path
from agentcli.models.multilingual import MultilingualEmbedder, MultilingualReranker
from agentcli.models.network import Encoder, converted
from agentcli.models.weights import Floats
from agentcli.text.words import words

_EMBEDDER_FILE = "onnx/model_quantized.onnx"
_TOKEN_VECTORS_FILE = f"{ENGLISH_EMBEDDER}.tokens.npy"
_SAMPLE_OF_TOKENS = list(range(0, 179_000, 50))
_STRAY_BYTES = 24  # of names and codes, in an English text
# The scores that each reranker gives at the same quantiles of the same English pairs: see benchmarks/languages.py.
_MULTILINGUAL_SCORES = (-10.3, -7.9, -5.8, -3.1, -0.1, 3.7, 6.6, 9.5, 10.8)
_ENGLISH_SCORES = (-11.3, -10.8, -8.8, -4.2, 0.9, 4.3, 5.6, 7.0, 9.5)
_loading = threading.Lock()
_embedder = cache(MultilingualEmbedder)
_reranker = cache(MultilingualReranker)


@cache
def _english_embedder() -> Encoder:
    return Encoder(fetch(ENGLISH_EMBEDDER, _EMBEDDER_FILE), fetch(ENGLISH_EMBEDDER, "tokenizer.json"), 160)


@cache
def _english_reranker() -> Encoder:
    return Encoder(converted(ENGLISH_RERANKER), fetch(ENGLISH_RERANKER, "tokenizer.json"), 320)


@cache
def _token_vectors() -> NDArray[np.int16]:
    """The English embedder's first layer: a vector for each token, whatever stands around it."""

    def build(target: Path) -> None:
        import onnx

        stored = {item.name: item for item in onnx.load(fetch(ENGLISH_EMBEDDER, _EMBEDDER_FILE)).graph.initializer}
        table, zero = (
            onnx.numpy_helper.to_array(stored[f"embeddings.word_embeddings.weight_{part}"]).astype(np.int16)
            for part in ("quantized", "zero_point")
        )
        with target.open("wb") as file:
            np.save(file, table - zero)

    path = built_once(model_path(_TOKEN_VECTORS_FILE), build, purpose_of(ENGLISH_EMBEDDER))
    vectors: NDArray[np.int16] = np.load(path, mmap_mode="r")
    return vectors


def load_encoders_ahead() -> None:
    """Starts loading them while the language model decides on a first step. Nothing is downloaded for this."""
    needed = ((ENGLISH_RERANKER, "tokenizer.json"), (EMBEDDER, "model.safetensors"), (EMBEDDER, "tokenizer.json"))
    are_built = network_path(ENGLISH_RERANKER).exists() and network_path(EMBEDDER).exists()
    if not are_built or not all(cached(*file) for file in needed) or _english_reranker.cache_info().currsize:
        return
    import onnxruntime  # noqa: F401  # here, because imports on two threads can block each other
    import tiktoken  # noqa: F401
    import tokenizers  # noqa: F401

    def load() -> None:
        with suppress(Exception), _loading:  # a failure comes up again, and is reported, when it is first used
            _english_reranker()
            _embedder()

    threading.Thread(target=load).start()


def unit_length(vectors: Sequence[Sequence[float] | Floats] | NDArray[np.number]) -> Floats:
    matrix = np.array(vectors, np.float32)
    scaled: Floats = matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9)
    return scaled


def embed_locally(texts: Sequence[str]) -> Floats:
    with _loading:
        encoder = _embedder()
    return unit_length(encoder.run(texts))


def embed_english(texts: Sequence[str]) -> Floats:
    """For single words and short labels, and for a store that was filled with it."""
    with _loading:
        encoder = _english_embedder()
    return unit_length(encoder.run(texts))


def likeness(question: str, texts: Sequence[str]) -> list[float]:
    """A rough guess at each text's cosine with the question, made without running the network.

    Each token of the question finds its nearest in the text, so "lawsuits" counts for a text on "litigation".
    """
    with _loading:
        is_english = _is_english(_english_embedder(), question, [" ".join(texts)])
        encoder = _english_embedder() if is_english else _embedder()
        table = _token_vectors() if is_english else _embedder().table
    asked, tokens = encoder.tokens(question), [encoder.tokens(text) for text in texts]
    if not asked:
        return [0.0] * len(texts)

    used = list(set().union(*tokens))
    centre = 0 if is_english else table[_SAMPLE_OF_TOKENS].mean(axis=0)  # the multilingual ones all lean one way
    cosines = np.zeros((max(used, default=0) + 1, len(asked)), np.float32)
    cosines[used] = unit_length(table[used] - centre) @ unit_length(table[asked] - centre).T
    return [float(cosines[own].max(axis=0, initial=0).mean()) for own in tokens]


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the question: above 0 probably, below about -6 hardly."""
    if not texts:
        return []
    pairs = [(question, text) for text in texts]
    with _loading:
        is_english = _is_english(_english_reranker(), question, texts)
        encoder = _english_reranker() if is_english else _reranker()

    scores = [float(score[0]) for score in encoder.run(pairs)]
    return scores if is_english else np.interp(scores, _MULTILINGUAL_SCORES, _ENGLISH_SCORES).tolist()


def _is_english(english: Encoder, question: str, texts: Sequence[str]) -> bool:
    """Whether an English model knows most of each text, and of what the question has besides."""

    def surplus(found: set[str]) -> int:
        """By how many bytes the words that it does not know outweigh those that it does."""
        letters = filter(str.isalpha, found)
        return sum(len(word.encode()) * (-1 if word.isascii() and english.knows(word) else 1) for word in letters)

    held = [set(words(text)) for text in texts]
    return surplus(set(words(question)).difference(*held)) <= 0 and all(surplus(own) <= _STRAY_BYTES for own in held)
