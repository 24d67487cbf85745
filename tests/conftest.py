import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from agentcli import Agent, load_config
from agentcli.cli.main import run
from agentcli.evidence.observation import Numbering
from agentcli.models import catalogue, encoders, entailment, network, spans
from agentcli.models.hub import network_path
from agentcli.storage import cache_folder
from agentcli.tools.toolbox import Toolbox
from tests.support.progress import is_watching
from tests.support.servers import ModelServer, WikiServer

# A shell that runs the tests in the background ignores SIGINT, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models_folder():
    """The user's own model cache, so that the models are fetched and converted once and not once a test."""
    encoders.embed_locally(["fetch"])
    encoders.likeness("fetch", ["fetch"])
    encoders.relevance("fetch", ["fetch"])
    if not network_path(catalogue.RERANKER).exists():
        encoders.relevance("загрузка", ["fetch"])
    if not network_path(catalogue.ENTAILMENT).exists():
        entailment.entailment("fetch", "fetch")
    spans.best_span("fetch", "fetch")
    return cache_folder() / "models"


@pytest.fixture(scope="session", autouse=True)
def remembering_encoders():
    """Hundreds of tests embed and rank the same few reports, and a text always gives the same numbers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network.Network, "_run_one", cache(network.Network._run_one))
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, models_folder, request):
    """An empty folder and home, no provider keys, and no connection but to loopback."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(
            ("AGENTCLI_", "OPENAI_", "OLLAMA_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "LANGSMITH_", "LANGCHAIN_")
        ):
            monkeypatch.delenv(name)
    for name in ("FORCE_COLOR", "NO_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home/cache").mkdir(parents=True)
    (tmp_path / "home/cache/models").symlink_to(models_folder)
    (tmp_path / "work").mkdir()
    monkeypatch.setenv("AGENTCLI_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr("agentcli.secrets._known", set())
    if "downloads" not in request.keywords:
        resolve = socket.getaddrinfo

        def loopback_only(host, *rest, **options):
            assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
            return resolve(host, *rest, **options)

        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def wiki():
    with WikiServer() as server:
        yield server


@pytest.fixture
def config(model):
    """Writes a config for the scripted model, and gives its name."""

    def write(*tools, name="test.yaml", agent=None, llm=None, **sections):
        values = {"model": {"name": "openai:scripted", "base_url": model.url, **(llm or {})}, "agent": agent or {}}
        entries = [entry for tool in tools for entry in (tool if isinstance(tool, list) else [tool])]
        Path(name).write_text(yaml.safe_dump(values | sections | {"tools": entries or ["calculator"]}))
        return name

    return write


@pytest.fixture
def agent(config):
    """Builds an agent on the scripted model. Keywords are the config's `agent` section."""
    with ExitStack() as stack:

        def build(*tools, llm=None, context=(), retrieval=None, confirm=None, listener=None, **options):
            name = config(*tools, agent=options, llm=llm, context=list(context), retrieval=retrieval or {})
            return stack.enter_context(Agent(load_config(name), confirm=confirm, listener=listener))

        yield build


@pytest.fixture
def tool(config):
    """Builds the first tool of a config entry, as a function from its input to its result."""
    with ExitStack() as stack:

        def build(entry, name=None, tight=False):
            box = stack.enter_context(Toolbox(load_config(config(entry))))
            chosen = box.find(name) if name else box.tools[0]
            return lambda text: chosen.call(chosen.arguments(text), box.resources.context(tight, numbering=Numbering()))

        yield build


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process."""

    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["agentcli", *map(str, arguments)])
        monkeypatch.setattr("select.select", lambda ready, *_: (ready, [], []))
        with TextIOWrapper(BytesIO(stdin.encode())) as piped, Path(os.devnull).open() as nothing:
            piped.fileno = nothing.fileno
            monkeypatch.setattr(sys, "stdin", piped)
            with pytest.raises(SystemExit) as ended:
                run()

        for watcher in filter(is_watching, threading.enumerate()):
            watcher.join(5)
            assert not watcher.is_alive(), "the command has ended, but still says that it is busy"
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """Starts the command as a process of its own."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-m", "agentcli", *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
