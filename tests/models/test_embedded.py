import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from agentcli.models.embedded.chat import serve
from agentcli.models.embedded.files import gguf_for
from agentcli.models.encoders import relevance
from tests.support.files import Q3

SMALL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.downloads
WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") and "127.0.0.1" not in str(arguments):
        print("OUTSIDE", arguments, file=sys.stderr)
        raise OSError("blocked")
sys.addaudithook(watch)
from agentcli.cli.main import run
run()
"""


def test_a_real_model_reads_a_document_without_any_outside_connection():
    gguf_for(SMALL)
    command = [
        sys.executable,
        "-c",
        WATCHED,
        "ask",
        "-m",
        SMALL,
        "-d",
        str(Q3),
        "--json",
        "How many employees are there?",
    ]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300)
    result = json.loads(done.stdout)
    # A model this small is often wrong, so what counts is that it read the right page and its reply was usable.
    assert "701" in result["steps"][0]["observation"] and result["answer"] and result["status"] != "error"
    assert result["usage"]["model_calls"] >= 1 and "OUTSIDE" not in done.stderr


def test_the_embedded_server_wants_its_key_and_has_no_web_page():
    server, _ = serve(SMALL, 512)
    with httpx2.Client(trust_env=False) as client:
        assert client.post(f"{server.url}/chat/completions", json={"messages": []}).status_code == 401
        assert client.get(server.url.removesuffix("v1")).status_code != 200


@pytest.mark.parametrize("content", [b"not a model", b"GGUF" + bytes(40)])
def test_a_broken_model_file_is_named(spawn, content):
    Path("broken.gguf").write_bytes(content)
    Path("plain.yaml").write_text("tools: [calculator]")
    process = spawn("ask", "-c", "plain.yaml", "-m", "broken.gguf", "Hello")
    _, err = process.communicate()
    assert process.returncode == 1 and "broken.gguf" in err and "Traceback" not in err


def test_the_converted_reranker_tells_an_answer_from_a_neighbour():
    answer, neighbour = relevance("How long is the tunnel?", ["The tunnel is 57 km long.", "The bridge opened in May."])
    assert answer > 5 and neighbour < -5
