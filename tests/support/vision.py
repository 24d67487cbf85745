"""A real vision model behind llama.cpp's server. It is converted once from its published weights."""

import json
from contextlib import contextmanager

import gguf

from agentcli.cores import usable_cores
from agentcli.models.embedded import convert
from agentcli.models.hub import built_once, fetch, model_path
from agentcli.models.weights import Weights

REPO = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEMPLATE = (
    "<|im_start|>{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}"
    "<end_of_utterance>\n{% endfor %}Assistant:"
)


@contextmanager
def vision_server():
    """Gives its address."""
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(built_once(model_path(f"{REPO}.gguf"), _convert_text, REPO))
    params.mmproj.path = str(built_once(model_path(f"{REPO}.mmproj.gguf"), _convert_vision, REPO))
    params.n_ctx, params.n_parallel, params.verbosity = 8192, 1, -1
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.ui = params.warmup = params.fit_params = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = usable_cores()
    running = [xllamacpp.Server(params)]
    try:
        yield running[0].listening_address
    finally:
        running.clear()


def _published(name):
    return json.loads(fetch(REPO, name).read_bytes())


def _convert_text(target):
    config = _published("config.json")["text_config"]
    writer = gguf.GGUFWriter(target, "llama")
    convert._describe_network(writer, config)
    end = _published("added_tokens.json")["<end_of_utterance>"]
    convert._describe_tokenizer(writer, config | {"eos_token_id": end}, _published("tokenizer.json"), "smollm")
    writer.add_chat_template(TEMPLATE)

    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    weights, tensors = Weights(fetch(REPO, "model.safetensors")), {}
    for name in weights.names:
        if name.startswith(("model.text_model", "lm_head")):
            count = heads.get(name.split(".")[-2])
            tensors[name.replace("text_model.", "")] = (
                convert._interleave(weights[name], count) if count else weights[name]
            )
    _write(writer, tensors, gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]))


def _convert_vision(target):
    config = _published("config.json")
    vision = config["vision_config"]
    writer = gguf.GGUFWriter(target, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])  # one tile, where sixteen would take minutes
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)

    weights = Weights(fetch(REPO, "model.safetensors"))
    tensors = {name: weights[name] for name in weights.names if "vision_model" in name or "connector" in name}
    _write(writer, tensors, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"]))


def _write(writer, tensors, names):
    for name, tensor in tensors.items():
        is_matrix = tensor.ndim == 2 and "position" not in name
        kind = gguf.GGMLQuantizationType.Q8_0 if is_matrix else gguf.GGMLQuantizationType.F32
        renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(renamed, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
