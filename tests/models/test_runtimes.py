import json
import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agentcli.models.embedded import runtimes
from agentcli.models.embedded.runtimes import Launch, Server, find_program, find_wheel
from agentcli.storage import cache_folder

LLAMA_SERVER = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        body = json.dumps({"timings": {"prompt_ms": MILLISECONDS, "predicted_ms": 0}})
        if "chat" in self.path:
            choice = {"index": 0, "delta": {"content": '{"answer": "From the program"}'}, "finish_reason": "stop"}
            body = "data: " + json.dumps({"choices": [choice]}) + "\\n\\ndata: [DONE]\\n\\n"
        self.send_response(404 if "template" in self.path else 200)
        self.end_headers()
        self.wfile.write(body.encode())

port = int(sys.argv[sys.argv.index("--port") + 1])
with open("starts", "a") as log:
    print(json.dumps({"port": port, "names": list(os.environ)}), file=log)
HTTPServer(("127.0.0.1", port), Handler).serve_forever()
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a stand-in for llama-server on the PATH, which says that it takes this long."""
    (cache_folder() / "models").unlink()
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    Path("model.gguf").write_bytes(b"GGUF" + bytes(40))
    Path("plain.yaml").write_text("tools: [calculator]")

    def write(milliseconds, script=LLAMA_SERVER):
        program = tmp_path / "bin/llama-server"
        source = script.replace("MILLISECONDS", str(milliseconds))
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", source])} "$@"\n')
        program.chmod(0o755)

    return write


class WheelOfOneSecond:
    build = "wheel"

    def start(self, launch):
        class Timed(Server):
            def post(self, path, **body):
                return {"timings": {"prompt_ms": 800, "predicted_ms": 200}}

        return Timed("", "", lambda: None)


def chosen():
    return runtimes.fastest([WheelOfOneSecond(), find_program()], Launch(Path("model.gguf"), 512, threads=1))


def starts():
    return [json.loads(line) for line in Path("starts").read_text().splitlines()]


def closes(port):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return True
        time.sleep(0.05)
    return False


def test_a_llama_server_is_used_only_if_it_is_clearly_faster_and_is_timed_once_a_build(install):
    install(500)
    assert chosen() == chosen() == find_program()
    assert len(starts()) == 1 and closes(starts()[0]["port"])
    install(950)
    assert chosen().build == "wheel"


def test_a_llama_server_that_cannot_start_is_passed_over(install):
    install(1, script="raise SystemExit(1)")
    assert chosen().build == "wheel"


def test_a_llama_server_in_the_working_folder_is_not_run(install, monkeypatch, tmp_path):
    install(1)
    monkeypatch.chdir(tmp_path / "bin")
    monkeypatch.setenv("PATH", ".")
    assert find_program() is None


def test_a_llama_server_answers_where_there_is_no_wheel(install, cli, monkeypatch):
    install(1)
    monkeypatch.setattr(runtimes, "find_wheel", lambda: None)
    monkeypatch.setenv("LLAMA_ARG_TOOLS", "all")
    done = cli("ask", "-c", "plain.yaml", "-m", Path("model.gguf").absolute(), "--json", "Hello")
    assert done.json["answer"] == "From the program"
    assert "LLAMA_ARG_TOOLS" not in starts()[0]["names"]


def test_a_llama_server_ends_when_agentcli_is_killed(install):
    install(1)
    script = "import os, pathlib; from agentcli.models.embedded.runtimes import *; "
    script += "server = find_program().start(Launch(pathlib.Path('model.gguf'), 512)); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == -9
    assert closes(starts()[0]["port"])


def test_with_no_runtime_local_says_what_to_do_before_any_download_and_hosted_works(
    install, cli, model, config, monkeypatch
):
    monkeypatch.setattr(runtimes, "find_wheel", lambda: None)
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    done = cli("ask", "-c", "plain.yaml", "-m", "local", "Hello")
    assert done.code == 1 and "llama-server on the PATH" in " ".join(done.err.split())
    model.script("Final Answer: Hello.")
    assert cli("ask", "-c", config(), "Hello").out == "Hello.\n"


@pytest.mark.parametrize(("wanted", "said"), [("fast", "wheel or llama-server"), ("llama-server", "not on the PATH")])
def test_a_runtime_that_is_asked_for_must_exist(install, cli, monkeypatch, wanted, said):
    monkeypatch.setenv("AGENTCLI_RUNTIME", wanted)
    done = cli("ask", "-c", "plain.yaml", "-m", "model.gguf", "Hello")
    assert done.code == 2 and said in " ".join(done.err.split())


@pytest.mark.parametrize(("gpu_works", "layers"), [(True, [-1]), (False, [-1, 0])])
def test_a_gpu_is_tried_before_the_processor(monkeypatch, gpu_works, layers):
    xllamacpp, tried = pytest.importorskip("xllamacpp"), []

    class Started:
        listening_address = "http://127.0.0.1:1"

        def __init__(self, params):
            tried.append(params.n_gpu_layers)
            if params.n_gpu_layers and not gpu_works:
                raise RuntimeError("out of memory")

    gpu = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    monkeypatch.setattr(xllamacpp, "get_device_info", lambda: [{"type": gpu}])
    monkeypatch.setattr(xllamacpp, "Server", Started)
    find_wheel().start(Launch(Path("model.gguf"), 512, threads=1))
    assert tried == layers


@pytest.mark.parametrize(
    ("samples", "threads"),
    [
        ([[3, 5, 0, 0, 100]], 4),
        ([[100, 5, 0, 0, 0]] * 5, 3),
        ([[100, 100, 0, 0, 0], [10, 0, 0, 0, 0]], 4),
        ([[100] * 5] * 5, 1),
    ],
    ids=["another's core is busy", "one is busy", "a burst", "all are busy"],
)
def test_the_model_leaves_out_the_cores_that_stay_busy(monkeypatch, samples, threads):
    def sample(*_, **__):
        time.sleep(0.01)
        return samples.pop(0)

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)
    monkeypatch.setattr("psutil.cpu_percent", sample)
    assert Launch(Path("model.gguf"), 512).threads == threads
