"""Converts a Llama-like model from safetensors to a quantised GGUF, without PyTorch."""

import json
import re
from pathlib import Path
from typing import Any

import gguf

from agentcli.errors import ModelError
from agentcli.models.hub import fetch, list_files
from agentcli.models.progress import Progress
from agentcli.models.weights import Floats, Weights

_SMALL_HIDDEN_SIZE = 1024  # models this narrow fall apart at four bits, and are quick at eight
# For each model_type: llama.cpp's architecture, its name for the way text is split, and that way in tokenizer.json.
_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm", ["Digits", "ByteLevel"]),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe", ["Split", "ByteLevel"]),
    "granite": (gguf.MODEL_ARCH.GRANITE, "refact", ["ByteLevel"]),
}
# A date in the prompt would change a reply from one day to the next. `generation` tags are only for training.
_UNWANTED_IN_TEMPLATE = re.compile(r'.*"Today Date: ".*\n|\{%-? ?(?:end)?generation ?-?%\}')


def convert(repo: str, target: Path) -> None:
    files = list_files(repo)
    config, tokenizer = _json(repo, "config.json"), _json(repo, "tokenizer.json")
    template = _chat_template(repo, files)
    architecture, splitting, expected = _FAMILIES.get(config.get("model_type", ""), (None, "", []))
    if architecture is None or _splitters(tokenizer) != expected or not template:
        raise ModelError(
            f"{repo} has no GGUF file, and only SmolLM2, SmolLM3 and Granite 3 chat models can be converted: "
            "name a GGUF repo"
        )

    shards = ["model.safetensors"]
    if "model.safetensors.index.json" in files:
        shards = sorted(set(_json(repo, "model.safetensors.index.json")["weight_map"].values()))
    weights = Weights(*(fetch(repo, shard) for shard in shards))
    progress = Progress("Converting", repo, weights.size)

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(repo)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer, splitting)
    writer.add_chat_template(template)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name in weights.names:
        renamed = names.get_name(name, try_suffixes=(".weight",)) or name
        tensor, kind = _quantised(name, weights[name], config)
        writer.add_tensor(renamed, tensor, raw_dtype=kind)
        progress.reach(weights.bytes_read)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    progress.finish()


def _quantised(name: str, tensor: Floats, config: dict[str, Any]) -> tuple[Any, gguf.GGMLQuantizationType]:
    if name.endswith("q_proj.weight"):
        tensor = _interleave(tensor, config["num_attention_heads"])
    elif name.endswith("k_proj.weight"):
        tensor = _interleave(tensor, config["num_key_value_heads"])

    kind = gguf.GGMLQuantizationType.Q4_0
    if tensor.ndim == 1:
        kind = gguf.GGMLQuantizationType.F32
    elif "embed_tokens" in name or "lm_head" in name or config["hidden_size"] < _SMALL_HIDDEN_SIZE:
        kind = gguf.GGMLQuantizationType.Q8_0
    return gguf.quantize(tensor, kind), kind


def _json(repo: str, name: str) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(fetch(repo, name).read_bytes())
    return values


def _chat_template(repo: str, files: list[str]) -> str:
    if "chat_template.jinja" in files:
        return _UNWANTED_IN_TEMPLATE.sub("", fetch(repo, "chat_template.jinja").read_text(encoding="utf-8"))
    return str(_json(repo, "tokenizer_config.json").get("chat_template", ""))


def _splitters(tokenizer: dict[str, Any]) -> list[str]:
    splitter = tokenizer.get("pre_tokenizer") or {}
    return [step.get("type") for step in splitter.get("pretokenizers", [splitter])]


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
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], spec: dict[str, Any], splitting: str) -> None:
    added = {token["id"]: token["content"] for token in spec["added_tokens"]}
    kinds = {
        token["id"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in spec["added_tokens"]
    }
    tokens = {number: token for token, number in spec["model"]["vocab"].items()} | added
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in numbers])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in spec["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
