"""A provider that is not OpenAI's own goes through LangChain's generic interface."""

from pathlib import Path

import pytest
from langchain_openai import ChatOpenAI

from tests.support.servers import Reply, act, final


@pytest.mark.parametrize(
    ("flags", "replies"),
    [
        (("--constraints", "loose"), [act("calculator", "6*7"), final("42")]),
        (("-a", "functions"), [Reply(calls=[("calculator", {"expression": "6*7"})]), "42"]),
        (("--constraints", "tight", "--verify", "off"), [{"answer": "42"}]),
    ],
)
def test_another_provider_works_in_each_protocol(cli, model, monkeypatch, flags, replies):
    def stand_in(name, model_provider):
        return ChatOpenAI(model=f"{model_provider}-{name}", base_url=model.url, api_key="none")

    monkeypatch.setattr("langchain.chat_models.init_chat_model", stand_in)
    Path("plain.yaml").write_text("tools: [calculator]")
    model.script(*replies)
    outcome = cli(
        "ask", "-c", "plain.yaml", "-m", "groq:big", *flags, "What is the answer to everything?", "--verify", "off"
    )
    assert (outcome.out, model.requests[0]["model"]) == ("42\n", "groq-big")
