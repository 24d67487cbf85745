"""What a script gets on stdout, and how long its stdin is waited for."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentcli.cli import piped


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("ask -d gone.md Why?", 2, "gone.md does not exist"),
        ("ask -d gone.md --max-steps none Why?", 2, "--max-steps"),
        ("search -d gone.md", 2, "Missing argument"),
        ("extract -d gone.md", 2, "needs a question"),
        ("tools --colour", 2, "--colour"),
        ("sarch", 2, "sarch"),
        ("replay gone", 1, "No traces match"),
    ],
)
def test_a_failure_under_json_prints_json(cli, arguments, code, said):
    done = cli(*arguments.split(), "--json")
    assert (done.code, done.json["status"]) == (code, "error") and said in done.json["error"] and said in done.err


@pytest.mark.parametrize(
    ("arguments", "stdin", "said"),
    [
        (["Why?"], "", "nothing was piped in"),
        (["--step", "Why?"], "A text.", "cannot share stdin"),
        ([], "Why?", "cannot share stdin"),
        (["--questions", "-"], "Why?", "cannot share stdin"),
    ],
)
def test_a_document_that_cannot_come_from_stdin_is_not_dropped_in_silence(cli, config, model, arguments, stdin, said):
    done = cli("ask", "-c", config(), "-d", "-", *arguments, stdin=stdin)
    assert done.code == 2 and said in done.err and not model.requests


def test_redirected_output_is_utf8_whatever_the_code_page(spawn):
    Path("отчёт.txt").write_text("Выручка 增长 rose", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = spawn("search", "--exact", "rose", "-d", "отчёт.txt", env=environment, encoding="utf-8")
    out = process.communicate(timeout=60)[0]
    assert "отчёт.txt" in out and "Выручка 增长 rose" in out


@pytest.mark.parametrize(("state", "read"), [("idle", b""), ("written", b"text"), ("closed", b"")])
def test_windows_gives_up_on_an_idle_pipe_only(monkeypatch, capsys, state, read):
    def peek(handle):
        if state == "closed":
            raise BrokenPipeError
        return len(read), 0

    reader, writer = os.pipe()
    with open(reader) as stdin, open(writer, "wb") as parent:  # noqa: PTH123
        parent.write(read)
        if state != "idle":
            parent.close()
        monkeypatch.setattr(piped, "sys", SimpleNamespace(platform="win32", stdin=stdin, stderr=sys.stderr))
        monkeypatch.setattr(piped, "import_module", lambda _: SimpleNamespace(get_osfhandle=int, PeekNamedPipe=peek))
        monkeypatch.setattr(piped, "_PATIENCE", 0.05)
        assert piped.read_piped(wait=False) == read
    assert ("stdin is ignored" in capsys.readouterr().err) == (state == "idle")
