"""With empty caches, a run fetches only the models that its question needs."""

import json
import os
from pathlib import Path

import pytest

from agentcli.models.catalogue import EMBEDDER, ENGLISH_RERANKER
from agentcli.models.hub import cached
from tests.support.files import Q3
from tests.support.hub import Hub
from tests.support.servers import act, final

FOR_SEARCH = {
    EMBEDDER: ["config.json", "tokenizer.json", "model.safetensors"],
    ENGLISH_RERANKER: ["config.json", "tokenizer.json", "model.safetensors"],
}


@pytest.fixture
def hub():
    with Hub() as server:
        yield server


@pytest.fixture
def first_run(hub, spawn):
    """Runs the command with a key and caches of its own. Gives its JSON and its stderr."""
    own = {"AGENTCLI_HOME": "fresh", "HF_HOME": "hf", "HF_HUB_CACHE": "hf/hub", "HF_ENDPOINT": hub.address}
    own |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", "OPENAI_API_KEY": "a-test-key"}

    def run(*arguments):
        out, err = spawn(*arguments, "--json", env=os.environ | own).communicate(timeout=300)
        return json.loads(out), err

    return run


def fetched():
    return {path.name.removeprefix("models--").replace("--", "/") for path in Path("hf/hub").glob("models--*")}


def test_an_answer_by_code_fetches_nothing(first_run):
    result, _ = first_run("ask", "-m", "local", "-d", Q3, "What was total revenue in Q3 2024?")
    assert "60,320" in result["answer"] and not fetched()


def test_a_user_with_a_key_waits_only_for_search_and_is_told_so(first_run, hub, model):
    hub.repos = FOR_SEARCH
    hub.contents = {(repo, file): cached(repo, file).read_bytes() for repo in FOR_SEARCH for file in FOR_SEARCH[repo]}
    model.script(act(Q3.stem, "How many people work there?"), final("There are 701 employees [1]."))

    result, err = first_run("ask", "--base-url", model.url, "-a", "zero-shot", "-d", Q3, "How large is the staff?")
    assert result["status"] == "answered" and model.cases and fetched() == set(FOR_SEARCH)
    assert f"Fetching the model that searches by meaning, once: {EMBEDDER}/model.safetensors (195 MB)" in err
    assert f"Converting the model that ranks English passages, once: {ENGLISH_RERANKER} (91 MB)" in err
