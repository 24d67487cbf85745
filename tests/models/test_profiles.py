"""What a model can do comes from its server, its file or LangChain, and the config has the last word."""

import gguf
import pytest
from langchain_core.messages import HumanMessage

from agentcli import load_config
from agentcli.models.chat import Model
from agentcli.models.endpoint import find_endpoint
from agentcli.models.profile import ModelProfile
from agentcli.models.request import Request
from tests.support.servers import Failure, Reply, final


@pytest.fixture
def build(config):
    return lambda **llm: Model(load_config(config(llm=llm)).model)


def llama_cpp(parameters):
    props = {
        "default_generation_settings": {"n_ctx": 16384},
        "chat_template": "{% if enable_thinking %}",
        "chat_template_caps": {"supports_tool_calls": True},
    }
    return {"/props": props, "/v1/models": {"data": [{"id": "file.gguf", "meta": {"n_params": parameters}}]}}


def test_a_small_model_in_llama_cpp_is_brief_and_thinks_only_if_asked_to(build, model):
    model.pages = llama_cpp(3_000_000_000)
    model.script(Reply("It is", finish="length"), "It is Paris.")
    request = Request([HumanMessage("France?")], brief=20)
    assert build().complete(request).cut
    build(reasoning_effort="low").complete(request)
    brief, thinking = model.requests
    assert (brief["chat_template_kwargs"], brief["max_tokens"]) == ({"enable_thinking": False}, 20)
    assert thinking["reasoning_effort"] == "low" and not {"max_tokens", "chat_template_kwargs"} & thinking.keys()


def routed(*takes, name="scripted", **fields):
    return {"/v1/models": {"data": [{"id": name, "context_length": 9000, "supported_parameters": takes, **fields}]}}


@pytest.mark.parametrize(
    ("pages", "profile"),
    [
        (llama_cpp(32_000_000_000), ModelProfile(16384, tool_calling=True, grammars=True, thinking=True)),
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 8192}]}}, ModelProfile(8192)),
        (routed("tools", "structured_outputs"), ModelProfile(9000, tool_calling=True)),
        (
            routed("seed", architecture={"input_modalities": ["text", "image"]}),
            ModelProfile(9000, schemas=False, images=True),
        ),
    ],
)
def test_a_compatible_server_says_what_its_model_can_do(build, model, pages, profile):
    model.pages = pages
    assert build().profile == profile and not model.requests


@pytest.mark.parametrize("page", ["<html>", [], 7, {"data": [None, 3], "default_generation_settings": {"n_ctx": "x"}}])
def test_any_other_reply_to_a_probe_leaves_the_model_unknown(agent, model, page):
    model.pages = {"/props": page, "/v1/models": page}
    model.script(final("Yes."))
    chat = agent()
    assert chat.ask("Well?").json["agent"] == "zero-shot" and len(model.requests) == 1
    assert chat.model.profile == ModelProfile(128_000)


def test_langchain_knows_a_named_model_but_not_an_unnamed_one_behind_a_url(build, model):
    known = build(name="openai:gpt-5.4-mini").profile
    assert (known.context, known.tool_calling) == (272_000, True)
    assert not Model(load_config(base_url=model.url).model).profile.tool_calling


@pytest.mark.parametrize(("name", "listed"), [("a/b:nitro", "a/b"), ("a/b:free:floor", "a/b:free")])
def test_a_routing_suffix_leaves_a_model_what_it_is(build, model, name, listed):
    model.pages = routed("tools", "structured_outputs", name=listed)
    assert build(name=f"openai:{name}").profile == ModelProfile(9000, tool_calling=True)


@pytest.mark.parametrize("name", ["gpt-5.4-mini-2026-03-17", "ft:gpt-5.4-mini-2026-03-17:acme::7a1"])
def test_a_snapshot_is_like_its_model(build, name):
    assert build(name=f"openai:{name}").profile == build(name="openai:gpt-5.4-mini").profile


@pytest.mark.parametrize(
    ("name", "calls_tools"),
    [("gpt-5", True), ("gpt-5-mini", True), ("o3", True), ("gpt-4.1-nano", True), ("gpt-oss", False), ("olmo", False)],
)
def test_a_model_that_langchain_does_not_list_is_known_by_its_family(build, name, calls_tools):
    assert build(name=f"openai:{name}").profile.tool_calling == calls_tools


@pytest.mark.parametrize(
    ("llm", "temperature"),
    [
        ({}, None),
        ({"temperature": 0}, 0),
        ({"reasoning_effort": "none"}, 0),
        ({"name": "openai:gemini-3.5-flash"}, None),
        ({"name": "openai:gpt-5.4-mini"}, 0),
        ({"name": "openai:gpt-5.4-mini", "reasoning_effort": "high"}, None),
    ],
)
def test_a_model_that_thinks_keeps_its_own_temperature(build, model, llm, temperature):
    model.pages = routed("reasoning")
    model.script("Yes.")
    build(**llm).complete(Request([HumanMessage("Well?")]))
    assert model.requests[0].get("temperature") == temperature


def test_the_config_has_the_last_word_until_a_flag_names_another_model(config, model):
    model.script(Failure(404))  # to the probe
    llm = {"name": "ollama:a:1b", "profile": {"small": False, "tool_calling": True}, "context_window": 9000}
    name = config(llm=llm | {"args": {"top_k": 1}, "reasoning_effort": "low"})
    assert Model(load_config(name).model).profile == ModelProfile(9000, tool_calling=True)
    other = load_config(name, model="ollama:b:1b").model
    assert Model(other).profile == ModelProfile(4096, small=True) and not other.args and not other.reasoning_effort


def test_an_embedded_models_profile_needs_no_loading(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "empty.gguf", "llama")
    writer.add_context_length(2048)
    writer.add_chat_template("{% if tools %}<think>")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    from_file = Model(load_config(model=str(tmp_path / "empty.gguf")).model).profile
    assert from_file == ModelProfile(2048, small=True, tool_calling=True, grammars=True, thinking=True)
    assert Model(load_config(model="local").model).profile == ModelProfile(4096, small=True, grammars=True)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://localhost:11434/v1"),
        (":9999", "http://localhost:9999/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        ("[::1]:80", "http://[::1]:80/v1"),
        ("localhost/ollama", "http://localhost:11434/ollama/v1"),
        ("https://localhost/", "https://localhost/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert find_endpoint(load_config(model="ollama:a").model).base_url == url
