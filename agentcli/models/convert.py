"""Converts a Llama-architecture model from safetensors to a quantised GGUF, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
from rich.console import Console
from rich.progress import track

from agentcli.errors import ModelError
from agentcli.models.hub import fetch
from agentcli.models.weights import Floats, Weights

_SMALL_HIDDEN_SIZE = 1024  # models this narrow fall apart at four bits, and are quick at eight


def convert(repo: str, target: Path) -> None:
    config, tokenizer, chat = (
        json.loads(fetch(repo, name).read_bytes())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if config.get("model_type") != "llama" or splitters != ["Digits", "ByteLevel"] or "chat_template" not in chat:
        raise ModelError(f"{repo} has no GGUF file, and only SmolLM chat models can be converted: name a GGUF repo")
    weights = Weights(fetch(repo, "model.safetensors"))
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(repo)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer, chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in track(weights.names, f"Converting {repo}", console=Console(stderr=True), transient=True):
        tensor = weights[name]
        if name.endswith("q_proj.weight"):
            tensor = _interleave(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = _interleave(tensor, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType.Q4_0
        if tensor.ndim == 1:
            kind = gguf.GGMLQuantizationType.F32
        elif "embed_tokens" in name or "lm_head" in name or config["hidden_size"] < _SMALL_HIDDEN_SIZE:
            kind = gguf.GGMLQuantizationType.Q8_0
        renamed = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor(renamed, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave(tensor: Floats, heads: int) -> Floats:
    """llama.cpp rotates neighbouring pairs of a head's dimensions; the checkpoint pairs its two halves."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], spec: dict[str, Any], template: str) -> None:
    special = {token["id"]: token["content"] for token in spec["added_tokens"]}
    tokens = {number: token for token, number in spec["model"]["vocab"].items()} | special
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in spec["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)
