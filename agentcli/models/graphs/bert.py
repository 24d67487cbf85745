"""The layers that all the graphs are made of, and the networks of BERT and RoBERTa."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from agentcli.models.hub import fetch
from agentcli.models.progress import Progress
from agentcli.models.weights import Floats, Weights

RUNTIME = "com.microsoft"
_BLOCK = 64  # weights that share a scale
_INT8_ARITHMETIC = 4


class Graph:
    def __init__(self, repo: str) -> None:
        self.config = json.loads(fetch(repo, "config.json").read_bytes())
        self.weights = Weights(fetch(repo, "model.safetensors"))
        self._progress = Progress("Converting", repo, self.weights.size)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, array: Any) -> str:
        self._progress.reach(self.weights.bytes_read)
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def dense(self, value: str, name: str) -> str:
        return self.product(value, self.weights[f"{name}.weight"], self.weight(f"{name}.bias"))

    def product(self, value: str, matrix: Floats, bias: str = "") -> str:
        # Seven bits: with eight, sums overflow on processors without VNNI.
        scale = (np.abs(matrix).max(axis=1) / 63).astype(np.float32)
        whole = self.constant(np.round(matrix.T / scale).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", value, whole, self.constant(scale), "", bias, domain=RUNTIME)

    def product_by_blocks(self, value: str, matrix: Floats, bias: str = "") -> str:
        """Slower. It is for where a few activations are huge: with one scale for all of them, the rest are lost."""
        outputs, inputs = matrix.shape
        blocks = matrix.reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-9) / 127
        whole = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)

        given = (value, self.constant(whole), self.constant(scales), "", "", bias)
        sizes = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
        return self.node("MatMulNBits", *given, **sizes, accuracy_level=_INT8_ARITHMETIC, domain=RUNTIME)

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        epsilon = self.config["layer_norm_eps"]
        return self.node("LayerNormalization", self.node("Add", first, second), scale, bias, epsilon=epsilon)

    def encoder(self, name: str, first_position: int = 0) -> str:
        """The last layer's state for each token."""
        tokens = self.node("Gather", self.weight(f"{name}.embeddings.word_embeddings.weight"), "input_ids")
        return self.encoder_of(tokens, name, first_position)

    def encoder_of(self, tokens: str, name: str, first_position: int) -> str:
        kinds = self.node("Gather", self.weight(f"{name}.embeddings.token_type_embeddings.weight"), "token_type_ids")
        table = self.constant(self.weights[f"{name}.embeddings.position_embeddings.weight"][first_position:])
        positions = self.node("Slice", table, self.constant([0]), self.node("Shape", "token_type_ids", start=1))
        state = self.add_and_norm(self.node("Add", tokens, kinds), positions, f"{name}.embeddings")
        return self.layers(state, name)

    def attention(self, state: str, name: str) -> str:
        parts = [self.dense(state, f"{name}.{part}") for part in ("query", "key", "value")]
        return self.node("MultiHeadAttention", *parts, num_heads=self.config["num_attention_heads"], domain=RUNTIME)

    def layers(self, state: str, name: str) -> str:
        for number in range(self.config["num_hidden_layers"]):
            layer = f"{name}.encoder.layer.{number}"
            mixed = self.dense(self.attention(state, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
            state = self.add_and_norm(state, mixed, f"{layer}.attention.output")
            wide = self.node("Gelu", self.dense(state, f"{layer}.intermediate.dense"), domain=RUNTIME)
            state = self.add_and_norm(state, self.dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return state

    def first_token(self, states: str) -> str:
        zero, one = self.constant([0]), self.constant([1])
        return self.node("Slice", states, zero, one, one)

    def write(self, target: Path, result: str, shape: list[int | str]) -> None:
        possible = [
            helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("token_type_ids", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("token_vectors", TensorProto.FLOAT, [1, "n", self.config["hidden_size"]]),
        ]
        inputs = [item for item in possible if any(item.name in node.input for node in self.nodes)]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, shape)
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, [output], self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
            ir_version=8,
        )
        target.write_bytes(model.SerializeToString())
        self._progress.finish()


def write_reranker(repo: str, target: Path) -> None:
    graph = Graph(repo)
    first = graph.first_token(graph.encoder("bert"))
    pooled = graph.node("Tanh", graph.dense(first, "bert.pooler.dense"))
    graph.write(target, graph.dense(pooled, "classifier"), [1, 1, 1])


def write_roberta_reranker(repo: str, target: Path) -> None:
    """It is given each token's vector, and holds no table of them."""
    graph = Graph(repo)
    first = graph.first_token(graph.encoder_of("token_vectors", "roberta", graph.config["pad_token_id"] + 1))
    pooled = graph.node("Tanh", graph.dense(first, "classifier.dense"))
    graph.write(target, graph.dense(pooled, "classifier.out_proj"), [1, 1, 1])


def write_span_finder(repo: str, target: Path) -> None:
    """Gives each token a score as the start of an answer, and one as its end."""
    graph = Graph(repo)
    state = graph.encoder("roberta", first_position=graph.config["pad_token_id"] + 1)
    graph.write(target, graph.dense(state, "qa_outputs"), [1, "n", 2])
