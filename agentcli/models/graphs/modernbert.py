"""Writes a ModernBERT embedder as an int8 ONNX graph."""

from pathlib import Path

import numpy as np

from agentcli.models.graphs.bert import RUNTIME, Graph
from agentcli.models.weights import Floats

_LONGEST = 512  # tokens
_UNSEEN = -1e4


class _ModernBertGraph(Graph):
    def embedding(self) -> str:
        """The first token's last state, which stands for the text."""
        count = self.config["num_hidden_layers"]
        window = self._window()
        state = self._norm("token_vectors", "embeddings.norm")
        for number in range(count):
            layer = f"layers.{number}"
            normed = self._norm(state, f"{layer}.attn_norm") if number else state
            is_local = number % self.config["global_attn_every_n_layers"]
            state = self.node("Add", state, self._attended(normed, f"{layer}.attn", window if is_local else ""))
            if number == count - 1:
                state = self.first_token(state)
            state = self.node("Add", state, self._gated(self._norm(state, f"{layer}.mlp_norm"), f"{layer}.mlp"))
        return self._norm(state, "final_norm")

    def _norm(self, state: str, name: str) -> str:
        return self.node("LayerNormalization", state, self.weight(f"{name}.weight"), epsilon=self.config["norm_eps"])

    def _window(self) -> str:
        """What hides the distant tokens from a local layer."""
        places = np.arange(_LONGEST)
        is_distant = np.abs(places[:, None] - places) > self.config["local_attention"] // 2
        whole = self.constant(np.where(is_distant, _UNSEEN, 0).astype(np.float32)[None, None])
        length = self.node("Shape", "token_vectors", start=1, end=2)
        square = self.node("Concat", length, length, axis=0)
        return self.node("Slice", whole, self.constant([0, 0]), square, self.constant([2, 3]))

    def _attended(self, state: str, name: str, window: str) -> str:
        heads = self.config["num_attention_heads"]
        size = self.config["hidden_size"] // heads
        base = self.config["local_rope_theta" if window else "global_rope_theta"]
        angles = np.arange(_LONGEST)[:, None] * base ** (-np.arange(0, size, 2) / size)
        turns = [self.constant([0]), *(self.constant(part(angles).astype(np.float32)) for part in (np.cos, np.sin))]

        query, key, value = (self.product(state, part) for part in self._parts(f"{name}.Wqkv", 3))
        query = self.node("RotaryEmbedding", query, *turns, num_heads=heads, domain=RUNTIME)
        key = self.node("RotaryEmbedding", key, *turns, num_heads=heads, domain=RUNTIME)
        mixed = self.node("MultiHeadAttention", query, key, value, "", "", window, num_heads=heads, domain=RUNTIME)
        return self.product(mixed, self.weights[f"{name}.Wo.weight"])

    def _gated(self, state: str, name: str) -> str:
        wide, gate = (self.product(state, part) for part in self._parts(f"{name}.Wi", 2))
        silu = self.node("QuickGelu", wide, alpha=1.0, domain=RUNTIME)
        return self.product_by_blocks(self.node("Mul", silu, gate), self.weights[f"{name}.Wo.weight"])

    def _parts(self, name: str, count: int) -> list[Floats]:
        return np.split(self.weights[f"{name}.weight"], count)


def write_embedder(repo: str, target: Path) -> None:
    graph = _ModernBertGraph(repo)
    graph.write(target, graph.embedding(), [1, 1, graph.config["hidden_size"]])
