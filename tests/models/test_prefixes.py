import os
import shutil
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.models.embedded import chat as embedded_chat
from agentcli.models.embedded import prefixes
from agentcli.models.embedded.files import gguf_for
from agentcli.models.request import fixed
from agentcli.storage import cache_folder

pytestmark = pytest.mark.downloads
SMALL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
PLAIN = (SystemMessage("Name the colour."), HumanMessage("Grass"), AIMessage("Green"))
COLOURS, ANIMALS = fixed(*PLAIN), fixed(SystemMessage("Name the animal that makes this sound."))


@pytest.fixture
def start(monkeypatch):
    """Starts the runtime afresh, as a new run does. Gives a function from a prompt to its reply and cached tokens."""
    monkeypatch.setenv("AGENTCLI_RUNTIME", "wheel")
    running = {}
    monkeypatch.setattr(embedded_chat, "_running", running)

    def stop():
        while running:
            running.popitem()[1][0].stop()

    def new_run(name=SMALL):
        stop()
        client = embedded_chat.embedded_chat(name, 256, {"model": "small", "temperature": 0})

        def ask(opening, text):
            reply = client.invoke([*opening, HumanMessage(text)], extra_body={"max_tokens": 3})
            return reply.text, reply.usage_metadata["input_token_details"]["cache_read"]

        return ask

    yield new_run
    stop()


def saved():
    return sorted((cache_folder() / "prompts").iterdir())


def test_the_next_run_reads_no_fixed_message_and_replies_the_same(start, monkeypatch):
    text, cached = start()(PLAIN, "Snow")
    assert cached == 0 and not saved()
    ask = start()
    first = [ask(COLOURS, "Snow"), ask(ANIMALS, "Moo")]
    assert first[0][0] == text and first[0][1] > 20
    monkeypatch.setattr(prefixes.Prefixes, "_save", lambda *_: pytest.fail("it was read again"))
    ask = start()
    assert [ask(COLOURS, "Snow"), ask(ANIMALS, "Moo")] == first


def test_what_is_saved_is_private_holds_no_evidence_and_is_cleared(start, cli):
    start()(COLOURS, "Snow")
    (alone,) = saved()
    size = alone.stat().st_size
    assert alone.stat().st_mode & 0o077 == alone.parent.stat().st_mode & 0o077 == 0
    cli("cache", "clear")
    assert not alone.exists()
    ask = start()
    ask(PLAIN, "The code of the safe is 4417")
    ask(COLOURS, "The code of the safe is 4417")
    assert [path.stat().st_size for path in saved()] == [size]


def test_a_damaged_file_is_made_again(start):
    first = start()(COLOURS, "Snow")
    (path,) = saved()
    size = path.stat().st_size
    os.truncate(path, size // 2)
    assert start()(COLOURS, "Snow") == first
    assert [path.stat().st_size for path in saved()] == [size]


def test_a_changed_model_has_its_own_file_and_the_oldest_makes_room(start, monkeypatch):
    shutil.copy(gguf_for(SMALL), "copy.gguf")
    start("copy.gguf")(ANIMALS, "Moo")
    (old,) = saved()
    monkeypatch.setattr(prefixes, "MOST_BYTES", old.stat().st_size)
    Path("copy.gguf").touch()
    start("copy.gguf")(ANIMALS, "Moo")
    Path("copy.gguf").unlink()
    assert len(saved()) == 1 and saved() != [old]
