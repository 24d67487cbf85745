import json
import subprocess
import sys

from langchain_core.tracers.context import collect_runs

from tests.support.files import Q3

LISTING = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from agentcli.cli.main import run
run()
"""
ASK = ["ask", "-m", "local", "-d", str(Q3), "--json", "What was total revenue in Q3 2024?"]


def test_an_answer_by_code_imports_none_of_the_slow_libraries():
    command = [sys.executable, "-c", LISTING, *ASK]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)
    assert "60,320" in json.loads(done.stdout)["answer"]
    slow = {"langsmith", "openai", "onnxruntime", "faiss", "huggingface_hub", "sqlalchemy", "sqlglot", "pypdfium2"}
    assert not slow & set(done.stderr.split())


def test_a_command_reports_its_run_to_langchain_when_tracing_is_set_up(cli, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")  # named, but with nothing sent anywhere
    with collect_runs() as collected:
        cli(*ASK)
    (run,) = collected.traced_runs
    assert [call.name for call in run.child_runs] == [Q3.stem]
