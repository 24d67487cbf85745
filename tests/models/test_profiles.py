"""What a model can do comes from its server, its file or LangChain, and the config has the last word."""

import gguf
import pytest
from langchain_core.messages import HumanMessage

from agentcli import load_config
from agentcli.models.chat import Model, Request
from agentcli.models.endpoint import find_endpoint
from agentcli.models.profile import ModelProfile
from agentcli.models.schemas import TEXT, record
from tests.support.servers import Reply, final


@pytest.fixture
def build(config):
    return lambda **llm: Model(load_config(config(llm=llm)).model)


def shown(size, *abilities, **fields):
    facts = {"general.parameter_count": size, "llama.context_length": 131072}
    return {"capabilities": ["completion", *abilities], "model_info": facts, **fields}


def llama_cpp(parameters):
    props = {
        "default_generation_settings": {"n_ctx": 16384},
        "chat_template": "{% if enable_thinking %}",
        "chat_template_caps": {"supports_tool_calls": True},
    }
    return {"/props": props, "/v1/models": {"data": [{"id": "file.gguf", "meta": {"n_params": parameters}}]}}


def test_a_70b_model_in_ollama_is_not_small_and_calls_natively(agent, model):
    model.pages = {"/api/show": shown(70_600_000_000, "tools", parameters="stop x\nnum_ctx 16384")}
    model.script("Yes.")
    chat = agent(llm={"name": "ollama:llama"})
    assert chat.ask("Well?").json["agent"] == "functions" and "tools" in model.requests[0]
    assert chat.model.profile == ModelProfile(16384, tool_calling=True)


@pytest.mark.parametrize(("name", "small"), [("llama:70b", False), ("mixtral:8x7b", False), ("qwen2.5:3b", True)])
def test_an_ollama_that_says_nothing_leaves_the_size_to_the_name(build, name, small):
    assert build(name=f"ollama:{name}").profile.small == small


def test_ollamas_context_is_learnt_once_it_has_loaded_the_model(build, model):
    llama = build(name="ollama:llama")
    model.pages = {"/api/ps": {"models": [{"name": "llama:latest", "context_length": 32768}]}}
    model.script("Yes.")
    assert llama.profile.context == 4096
    llama.complete(Request([HumanMessage("Well?")]))
    assert llama.profile.context == 32768


def test_an_ollama_cloud_model_is_told_the_schema_in_its_prompt(build, model):
    model.pages = {"/api/show": shown(0, remote_host="elsewhere")}
    model.script({"capital": "Paris"})
    build(name="ollama:big").complete(Request([HumanMessage("France?")], schema=record(capital=TEXT)))
    assert '"capital"' in model.prompt() and len(model.requests[0]["messages"]) == 1


@pytest.mark.parametrize(
    ("name", "pages", "switch"),
    [
        ("ollama:qwen", {"/api/show": shown(4_000_000_000, "thinking")}, {"reasoning_effort": "none"}),
        ("openai:qwen", llama_cpp(3_000_000_000), {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_a_small_local_model_is_brief_and_thinks_only_if_asked_to(build, model, name, pages, switch):
    model.pages = pages
    model.script(Reply("It is", finish="length"), "It is Paris.")
    request = Request([HumanMessage("France?")], brief=20)
    assert build(name=name).complete(request).cut
    build(name=name, reasoning_effort="low").complete(request)
    brief, thinking = model.requests
    assert (switch | {"max_tokens": 20}).items() <= brief.items()
    assert thinking["reasoning_effort"] == "low" and not {"max_tokens", "chat_template_kwargs"} & thinking.keys()


@pytest.mark.parametrize(
    ("pages", "profile"),
    [
        (llama_cpp(32_000_000_000), ModelProfile(16384, tool_calling=True, grammars=True, thinking=True)),
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 8192}]}}, ModelProfile(8192)),
        (
            {"/v1/models": {"data": [{"id": "scripted", "context_length": 9000, "supported_parameters": ["tools"]}]}},
            ModelProfile(9000, tool_calling=True),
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


def test_the_config_has_the_last_word_until_a_flag_names_another_model(config, model):
    model.pages = {"/api/show": shown(1_000_000_000)}
    llm = {"name": "ollama:a", "profile": {"small": False, "tool_calling": True}, "context_window": 9000}
    name = config(llm=llm | {"args": {"top_k": 1}, "reasoning_effort": "low"})
    assert Model(load_config(name).model).profile == ModelProfile(9000, tool_calling=True)
    other = load_config(name, model="ollama:b").model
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
