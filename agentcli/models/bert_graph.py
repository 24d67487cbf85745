"""Writes a BERT cross-encoder, published only as safetensors, as an int8 ONNX graph."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from agentcli.models.hub import fetch
from agentcli.models.weights import Floats, Weights

_RUNTIME = "com.microsoft"


class _Graph:
    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights, self.epsilon = weights, epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def dense(self, value: str, name: str) -> str:
        matrix: Floats = self.weights[f"{name}.weight"].T
        # Seven bits: with eight, sums overflow on processors without VNNI.
        scale = (np.abs(matrix).max(axis=0) / 63).astype(np.float32)
        whole = self.constant(np.round(matrix / scale).astype(np.int8))
        bias = self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", value, whole, self.constant(scale), "", bias, domain=_RUNTIME)

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.node("LayerNormalization", self.node("Add", first, second), scale, bias, epsilon=self.epsilon)


def write_reranker(repo: str, target: Path) -> None:
    config = json.loads(fetch(repo, "config.json").read_bytes())
    graph = _Graph(Weights(fetch(repo, "model.safetensors")), config["layer_norm_eps"])
    zero, one = graph.constant(np.array([0])), graph.constant(np.array([1]))
    tokens = graph.node("Gather", graph.weight("bert.embeddings.word_embeddings.weight"), "input_ids")
    kinds = graph.node("Gather", graph.weight("bert.embeddings.token_type_embeddings.weight"), "token_type_ids")
    length = graph.node("Shape", "input_ids", start=1)
    positions = graph.node("Slice", graph.weight("bert.embeddings.position_embeddings.weight"), zero, length)
    state = graph.add_and_norm(graph.node("Add", tokens, kinds), positions, "bert.embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"bert.encoder.layer.{number}"
        parts = [graph.dense(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = graph.node("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain=_RUNTIME)
        mixed = graph.dense(mixed, f"{layer}.attention.output.dense")
        state = graph.add_and_norm(state, mixed, f"{layer}.attention.output")
        wide = graph.node("Gelu", graph.dense(state, f"{layer}.intermediate.dense"), domain=_RUNTIME)
        state = graph.add_and_norm(state, graph.dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    pooled = graph.node("Tanh", graph.dense(graph.node("Slice", state, zero, one, one), "bert.pooler.dense"))
    score = graph.dense(pooled, "classifier")
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, "n"]) for n in ("input_ids", "token_type_ids")]
    output = helper.make_tensor_value_info(score, TensorProto.FLOAT, [1, 1, 1])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "reranker", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    target.write_bytes(model.SerializeToString())
