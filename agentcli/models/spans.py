"""A small extractive reader. It says where in a text the answer to a question may stand, and how likely that is."""

import threading
from dataclasses import dataclass
from functools import cache

import numpy as np

from agentcli.models.catalogue import SPAN_FINDER
from agentcli.models.hub import fetch
from agentcli.models.network import converted, load_network

_GPT2_PIECES = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_START, _SEPARATOR = 0, 2
_MOST_QUESTION_TOKENS, _MOST_TOKENS = 64, 384
_LONGEST_SPAN = 40  # tokens
_loading = threading.Lock()


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    score: float
    """Above 0, the reader takes it for an answer rather than for none."""


class _Reader:
    def __init__(self) -> None:
        from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

        self.session = load_network(converted(SPAN_FINDER))
        pieces = models.BPE(fetch(SPAN_FINDER, "vocab.json"), fetch(SPAN_FINDER, "merges.txt"), byte_level=True)
        tokenizer = Tokenizer(pieces)
        tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_GPT2_PIECES))
        tokenizer.decoder = decoders.ByteLevel()
        self.tokenizer = tokenizer.compile()


_reader = cache(_Reader)


def best_span(question: str, text: str) -> Span:
    """Offsets are in `text`, of which about 1,400 characters are read."""
    with _loading:
        reader = _reader()
    asked = [_START, *reader.tokenizer.encode(question).ids[:_MOST_QUESTION_TOKENS], _SEPARATOR, _SEPARATOR]
    read = reader.tokenizer.encode(text.replace("\n", " ").replace("\t", " ")).ids[: _MOST_TOKENS - len(asked)]
    if not read:
        return Span(0, 0, float("-inf"))

    ids = np.array([[*asked, *read, _SEPARATOR]], np.int64)
    scores = reader.session.run(None, {"input_ids": ids, "token_type_ids": np.zeros_like(ids)})[0][0]

    # The best pair of a first and a last token. The score of the text's opening mark stands for no answer.
    own = scores[len(asked) : -1]
    pairs = own[:, 0, None] + own[None, :, 1]
    allowed = np.triu(np.tril(np.ones_like(pairs, bool), _LONGEST_SPAN))
    first, last = np.unravel_index(np.where(allowed, pairs, -np.inf).argmax(), pairs.shape)
    start, end = (len(reader.tokenizer.decode(read[:place])) for place in (first, last + 1))
    return Span(start, end, float(pairs[first, last] - scores[0].sum()))
