"""A server's address and key stay with its provider, by whichever way the model changes."""

from pathlib import Path

import pytest

from agentcli import load_config, read_trace
from agentcli.checking.choice import settings_of_judge
from agentcli.config.loading import setup_to_resume
from agentcli.models.chat import Model
from agentcli.trace.events import Header, Note
from agentcli.trace.file import TraceWriter


@pytest.mark.parametrize(
    ("first", "second", "stays"),
    [
        ("qwen", "openai:llama", True),
        ("openai:qwen", "llama", True),
        ("qwen", "anthropic:claude", False),
        ("openai:qwen", "ollama:llama", False),
        ("qwen", "hf:owner/repo", False),
    ],
)
def test_an_address_holds_for_another_model_only_of_the_same_provider(config, model, first, second, stays):
    expected, setup = model.url if stays else None, {"model": first, "base_url": model.url}
    name = config(llm={"name": first})
    TraceWriter.create(Path("run.jsonl"), Header(setup=setup), [Note("resumed", "", model=second)]).close()

    assert load_config(name, model=second).model.base_url == expected
    assert setup_to_resume(setup, {"model": second}).get("base_url") == expected
    assert read_trace(Path("run.jsonl")).setup["base_url"] == expected


@pytest.mark.parametrize(("judge", "stays"), [("openai:llama", True), ("ollama:llama", False)])
def test_a_judge_of_the_same_provider_is_on_the_writers_server(config, model, judge, stays):
    writer = Model(load_config(config(llm={"name": "qwen"})).model)
    assert settings_of_judge(judge, writer).base_url == (model.url if stays else None)
