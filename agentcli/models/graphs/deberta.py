"""Writes a DeBERTa-v3 classifier as an 8-bit ONNX graph: BERT's layers, with attention that weighs distances."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from agentcli.models.graphs.bert import RUNTIME, Graph
from agentcli.models.weights import Floats


class _DebertaGraph(Graph):
    def encoder(self, name: str, first_position: int = 0) -> str:
        self._distance_vectors = self._normed(self.weights[f"{name}.encoder.rel_embeddings.weight"], f"{name}.encoder")

        length = self.node("Shape", "input_ids", start=1)
        square = self.node("Concat", length, length, axis=0)
        buckets = self.node("Slice", self.constant(self._buckets()), self.constant([0, 0]), square)
        heads = self.constant([1, self.config["num_attention_heads"]])
        self._bucket_of_pair = self.node("Expand", buckets, self.node("Concat", heads, square, axis=0))
        self._bucket_of_reversed_pair = self.node("Transpose", self._bucket_of_pair, perm=[0, 1, 3, 2])

        norm = [self.weight(f"{name}.embeddings.LayerNorm.{part}") for part in ("weight", "bias")]
        state = self.node("LayerNormalization", self._tokens(name), *norm, epsilon=self.config["layer_norm_eps"])
        return self.layers(state, name)

    def dense(self, value: str, name: str) -> str:
        return self.product_by_blocks(value, self.weights[f"{name}.weight"], self.weight(f"{name}.bias"))

    def attention(self, state: str, name: str) -> str:
        query, key, value = (self.dense(state, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        heads = self.config["num_attention_heads"]
        scale = 1 / math.sqrt(3 * self.config["hidden_size"] / heads)

        from_queries = self._distance_scores(query, f"{name}.key_proj", scale, self._bucket_of_pair)
        from_keys = self._distance_scores(key, f"{name}.query_proj", scale, self._bucket_of_reversed_pair)
        bias = self.node("Add", from_queries, self.node("Transpose", from_keys, perm=[0, 1, 3, 2]))
        return self.node(
            "MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads, scale=scale, domain=RUNTIME
        )

    def _distance_scores(self, states: str, projection: str, scale: float, buckets: str) -> str:
        """For each head and each pair of tokens, how well the one's state fits their distance."""
        heads = self.config["num_attention_heads"]
        vectors = self._distance_vectors @ self.weights[f"{projection}.weight"].T + self.weights[f"{projection}.bias"]
        table = (vectors * scale).reshape(len(vectors), heads, -1).transpose(1, 2, 0)

        by_head = self.node("Reshape", states, self.constant([1, 0, heads, -1]))
        scores = self.node("MatMul", self.node("Transpose", by_head, perm=[0, 2, 1, 3]), self.constant(table))
        return self.node("GatherElements", scores, buckets, axis=3)

    def _buckets(self) -> NDArray[np.int32]:
        """Near distances have a vector each, and far ones share theirs on a logarithmic scale."""
        longest, count = self.config["max_position_embeddings"], self.config["position_buckets"]
        near = count // 2
        distances = np.arange(longest)[:, None] - np.arange(longest)
        far = np.ceil(np.log(np.maximum(abs(distances), near) / near) / math.log((longest - 1) / near) * (near - 1))
        buckets = np.where(abs(distances) <= near, distances, (far + near) * np.sign(distances))
        return np.asarray(buckets + count, np.int32)

    def _tokens(self, name: str) -> str:
        table = self.weights[f"{name}.embeddings.word_embeddings.weight"]
        scales = np.maximum(table.max(axis=1, keepdims=True), -table.min(axis=1, keepdims=True)) / 127
        table /= scales
        whole = self.node("Gather", self.constant(table.round(out=table).astype(np.int8)), "input_ids")
        own_scales = self.node("Gather", self.constant(scales), "input_ids")
        return self.node("Mul", self.node("Cast", whole, to=TensorProto.FLOAT), own_scales)

    def _normed(self, rows: Floats, name: str) -> Floats:
        centred = rows - rows.mean(axis=1, keepdims=True)
        spread = np.sqrt(rows.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        normed: Floats = centred / spread * self.weights[f"{name}.LayerNorm.weight"]
        return normed + self.weights[f"{name}.LayerNorm.bias"]


def write_classifier(repo: str, target: Path) -> None:
    """Gives each label's chance."""
    graph = _DebertaGraph(repo)
    first = graph.first_token(graph.encoder("deberta"))
    pooled = graph.node("Gelu", graph.dense(first, "pooler.dense"), domain=RUNTIME)
    chances = graph.node("Softmax", graph.dense(pooled, "classifier"))
    graph.write(target, chances, [1, 1, len(graph.config["id2label"])])
