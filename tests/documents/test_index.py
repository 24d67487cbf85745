import json
import pickle
import resource
import signal
from pathlib import Path

import pytest

from agentcli.documents.store import index_folder
from tests.support.files import Q3, REPORTS, pdf


def states(cli, folder):
    return {row["doc"]: row["state"] for row in cli("index", "-d", folder, "--json").json}


def test_only_an_edited_document_is_read_again(cli):
    for name in "abc":
        pdf(f"docs/{name}.pdf", f"Document {name} is about lighthouses.")
    assert set(states(cli, "docs").values()) == {"read"}
    pdf("docs/b.pdf", "Now it is about canals instead.")
    Path("docs/c.pdf").touch()
    assert states(cli, "docs") == {"a.pdf": "cached", "b.pdf": "read", "c.pdf": "cached"}


def test_an_edit_or_deletion_during_a_chat_is_never_served_stale(tool):
    policy = tool({"type": "document", "path": str(pdf("policy.pdf", "Refunds take 14 days."))})
    assert "14 days" in policy("refunds").text
    pdf("policy.pdf", "Refunds take 30 days.")
    assert "30 days" in policy("refunds").text and "14 days" not in policy("refunds").text
    Path("policy.pdf").unlink()
    assert "policy.pdf does not exist" in policy("refunds").text


def test_the_cache_may_have_any_name(cli, monkeypatch, models_folder):
    Path("données/索引/cache").mkdir(parents=True)
    Path("données/索引/cache/models").symlink_to(models_folder)
    monkeypatch.setenv("AGENTCLI_HOME", "données/索引")
    assert [states(cli, Q3)[Q3.name] for _ in range(2)] == ["read", "cached"]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled").absolute(),)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:300] + bytes(40) + data[340:],
        lambda _: pickle.dumps(Trap()),
    ],
)
def test_a_damaged_index_is_rebuilt_and_nothing_is_unpickled(cli, damage):
    before = cli("search", "-d", Q3, "brake levers", "--json").json
    for path in index_folder().iterdir():
        path.write_bytes(damage(path.read_bytes()))
    (index_folder() / "index.pkl").write_bytes(pickle.dumps(Trap()))
    assert cli("search", "-d", Q3, "brake levers", "--json").json == before and not Path("unpickled").exists()


def test_two_processes_can_index_at_once(spawn):
    processes = [spawn("search", "-d", REPORTS, "tariffs", "--json") for _ in range(2)]
    first, second = (json.loads(process.communicate()[0]) for process in processes)
    assert first == second and "tariffs" in first[0]["text"]


@pytest.mark.parametrize("on_overflow", [signal.SIG_IGN, signal.SIG_DFL], ids=["full disk", "killed"])
def test_a_write_that_is_cut_short_leaves_nothing_to_misread(cli, on_overflow):
    import subprocess
    import sys

    program = (
        f"import resource, signal; signal.signal({signal.SIGXFSZ}, signal.Handlers({int(on_overflow)}))\n"
        f"resource.setrlimit({resource.RLIMIT_FSIZE}, (7000, 7000))\nfrom agentcli.cli.main import run; run()"
    )
    done = subprocess.run([sys.executable, "-B", "-c", program, "index", "-d", Q3], capture_output=True, text=True)
    assert done.returncode != 0 and "Traceback" not in done.stderr
    assert cli("search", "-d", Q3, "brake levers", "--json").json[0]["page"] == 3


def test_pdfs_that_are_read_at_once_keep_their_order_and_a_broken_one_costs_only_itself(cli, monkeypatch):
    monkeypatch.setattr("agentcli.documents.local.usable_cores", lambda: 2)
    for name in "abde":
        pdf(f"docs/{name}.pdf", f"Document {name} is about lighthouses.")
    Path("docs/c.pdf").write_bytes(b"%PDF-1.4 and nothing more")
    outcome = cli("index", "-d", "docs", "--json")
    assert [row["doc"] for row in outcome.json] == ["a.pdf", "b.pdf", "d.pdf", "e.pdf"] and "c.pdf" in outcome.err
