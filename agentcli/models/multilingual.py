"""The multilingual embedder and reranker.

Four fifths of each is its table of token vectors. That stays in the downloaded file, and a text reads only its rows.
"""

import json
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from agentcli.models.catalogue import EMBEDDER, RERANKER, purpose_of
from agentcli.models.hub import built_once, fetch, model_path
from agentcli.models.network import Encoder, Network, Text, converted
from agentcli.models.weights import Weights

_EMBEDDED_TOKENS, _RERANKED_TOKENS = 192, 384
_MOST_CHARACTERS = 20_000  # more cannot be among the first tokens, and an endless word is slow to cut up


class MultilingualEmbedder(Network):
    """Its tokenizer runs on tiktoken, which loads so large a vocabulary in a fraction of the time of `tokenizers`."""

    def __init__(self) -> None:
        import tiktoken

        super().__init__(converted(EMBEDDER))
        self.table = Weights(fetch(EMBEDDER, "model.safetensors")).table("embeddings.tok_embeddings.weight")

        vocabulary = built_once(model_path(f"{EMBEDDER}.vocabulary.json"), _write_vocabulary, purpose_of(EMBEDDER))
        pattern, tokens, self._first, self._last = json.loads(vocabulary.read_bytes())
        ranks = {token.encode("latin-1"): rank for rank, token in enumerate(tokens)}
        self._tokenizer = tiktoken.Encoding(EMBEDDER, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})

    def tokens(self, text: str) -> list[int]:
        """Those that the network would be given, without the marks at both ends."""
        return self._tokenizer.encode_ordinary(text[:_MOST_CHARACTERS])[: _EMBEDDED_TOKENS - 2]

    def _inputs(self, text: Text) -> dict[str, NDArray[Any]]:
        return {"token_vectors": self.table[[self._first, *self.tokens(str(text)), self._last]]}


class MultilingualReranker(Encoder):
    def __init__(self) -> None:
        super().__init__(converted(RERANKER), fetch(RERANKER, "tokenizer.json"), _RERANKED_TOKENS)
        self._table = Weights(fetch(RERANKER, "model.safetensors")).table("roberta.embeddings.word_embeddings.weight")

    def _inputs(self, text: Text) -> dict[str, NDArray[Any]]:
        given = super()._inputs(text)
        return given | {"token_vectors": self._table[given["input_ids"].tolist()]}


def _write_vocabulary(target: Path) -> None:
    """A byte-level `tokenizer.json` writes each unprintable byte as a letter from U+0100 on."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    as_bytes = dict(enumerate((byte for byte in range(0x100) if byte not in printable), 0x100))

    published = json.loads(fetch(EMBEDDER, "tokenizer.json").read_bytes())
    pattern = published["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    ranks = published["model"]["vocab"]
    tokens = [token.translate(as_bytes) for token in sorted(ranks, key=ranks.get)]
    config = json.loads(fetch(EMBEDDER, "config.json").read_bytes())
    written = json.dumps([pattern, tokens, config["cls_token_id"], config["sep_token_id"]], ensure_ascii=False)
    target.write_bytes(written.encode())
