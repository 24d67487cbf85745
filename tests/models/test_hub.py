import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_api

from agentcli import AgentError
from agentcli.models.catalogue import DEFAULT_MODEL, PUBLISHED_GGUF
from agentcli.models.embedded.files import gguf_for, is_at_hand
from agentcli.models.hub import built_once, fetch, model_path
from agentcli.models.progress import Progress
from tests.support.hub import Hub

KILLED_HALF_WAY = """
import os, pathlib, signal
from agentcli.models.hub import built_once
built_once(pathlib.Path("model.gguf"), lambda part: (part.write_text("half"), os.kill(os.getpid(), signal.SIGKILL)), "")
"""


def test_a_conversion_that_was_killed_is_done_again_and_only_once():
    assert subprocess.run([sys.executable, "-c", KILLED_HALF_WAY]).returncode == -9
    builds = []

    def convert(_):
        return built_once(Path("model.gguf"), lambda part: builds.append(part.write_text("whole")), "").read_text()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(convert, range(2))) == ["whole", "whole"]
    assert len(builds) == 1 and not list(Path().glob(".*.part"))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    (tmp_path / "home/cache/models").unlink()
    with Hub() as server:
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hf_api.api, "endpoint", server.address)
        yield server


SHARDS = [f"Q4_K_M/big-Q4_K_M-0000{number}-of-00003.gguf" for number in (1, 2, 3)]


@pytest.mark.parametrize("name", ["hf:a/b", "hf:a/b:q4_k_m", f"hf:a/b/{SHARDS[1]}"])
def test_a_model_in_shards_is_at_hand_only_once_all_have_come(hub, name):
    hub.repos["a/b"], hub.failing = SHARDS, {SHARDS[2]: 400}
    with pytest.raises(AgentError, match="00003-of"):
        gguf_for(name)
    assert not is_at_hand(name)

    hub.failing = {}
    first = gguf_for(name)
    assert first.read_text() == SHARDS[0] and len(list(first.parent.iterdir())) == 3 and is_at_hand(name)


@pytest.mark.parametrize(
    ("suffix", "files", "chosen"),
    [
        ("", ["imatrix.gguf", "m-BF16.gguf", "m-Q6_K.gguf", "mmproj-Q8_0.gguf"], "m-Q6_K.gguf"),
        ("", ["m.f16.gguf", "m_iq4_xs_imatrix.gguf"], "m_iq4_xs_imatrix.gguf"),
        ("", ["m-Q2_K.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf"], "m-Q4_K_M.gguf"),
        ("", ["imatrix.gguf", "model.gguf"], "model.gguf"),
        (":Q6_K", ["m-Q4_K_M.gguf", "m-Q6_K_L.gguf", "m-Q6_K.gguf"], "m-Q6_K.gguf"),
        (":F16", ["m-BF16.gguf", "m-F16.gguf"], "m-F16.gguf"),
        (":UD-Q4_K_XL", ["m-Q4_K_M.gguf", "m-UD-Q4_K_XL.gguf"], "m-UD-Q4_K_XL.gguf"),
    ],
)
def test_the_file_that_is_chosen_is_a_model_of_a_fitting_size(hub, suffix, files, chosen):
    hub.repos["a/b"] = files
    assert gguf_for(f"hf:a/b{suffix}").read_text() == chosen


def test_a_quantisation_that_is_not_there_is_answered_with_those_that_are(hub):
    hub.repos["a/b"] = ["m-Q4_K_M.gguf", "m-Q8_0.gguf"]
    with pytest.raises(AgentError, match=r"no Q5_0 file\. It has Q4_K_M, Q8_0"):
        gguf_for("hf:a/b:Q5_0")


def test_a_saved_choice_that_was_never_fetched_is_made_again(hub):
    hub.repos["a/b"] = ["m-BF16.gguf", "m-Q6_K.gguf"]
    built_once(model_path("a/b.choice"), lambda target: target.write_text("m-BF16.gguf"), "")
    assert gguf_for("hf:a/b").read_text() == "m-Q6_K.gguf"


def test_weights_are_converted_only_if_the_hub_will_not_serve_the_published_file(hub, monkeypatch):
    repo, file = PUBLISHED_GGUF[DEFAULT_MODEL]
    hub.repos = {repo: [file], DEFAULT_MODEL: ["model.safetensors"]}
    monkeypatch.setattr("agentcli.models.embedded.convert.convert", lambda _, target: target.write_text("converted"))

    with monkeypatch.context() as full_disk:
        full_disk.setattr("huggingface_hub.file_download.http_get", lambda *_, **__: Path("/dev/null/x").touch())
        with pytest.raises(AgentError, match="free space"):
            gguf_for("local")
    assert not is_at_hand("local")

    hub.failing = {file: 403}
    assert gguf_for("local").read_text() == "converted"


def test_a_download_says_once_what_it_is_and_how_large_and_a_small_one_says_nothing(hub, capsys):
    hub.repos["a/b"], hub.contents = ["m.gguf", "small.gguf"], {("a/b", "m.gguf"): bytes(12_000_000)}
    for name in ("hf:a/b/m.gguf", "hf:a/b/m.gguf", "hf:a/b/small.gguf"):
        gguf_for(name)
    out, err = capsys.readouterr()
    assert not out and re.findall(r"(?m)^\S.*", err) == ["Fetching the language model, once: a/b/m.gguf (12 MB)"]


def test_a_slow_download_says_how_far_it_has_got(hub, capsys, monkeypatch):
    monkeypatch.setattr("agentcli.models.progress.monotonic", count(0, 20).__next__)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 6_000_000)
    hub.repos["a/b"], hub.contents = ["m.gguf"], {("a/b", "m.gguf"): bytes(12_000_000)}
    gguf_for("hf:a/b")
    assert capsys.readouterr().err.splitlines()[1:] == ["  50% of 12 MB, about 20 s left", "  done in 60 s"]


@pytest.mark.parametrize(("seconds", "lines"), [(2, 1), (20, 5), (200, 11), (1200, 21)])
def test_progress_takes_a_few_lines_however_often_it_is_told(capsys, monkeypatch, seconds, lines):
    monkeypatch.setattr("agentcli.models.progress.monotonic", count(0, seconds / 10_000).__next__)
    progress = Progress("Converting", "a/b", 2 * 10**9)
    for done in range(1, 10_001):
        progress.reach(done * 200_000)
    progress.finish()
    assert len(capsys.readouterr().err.splitlines()) == lines


@pytest.mark.parametrize("doing", ["fetching the language model: a/b/m.gguf", "preparing the model"])
def test_a_run_that_waits_for_anothers_work_says_so_once(hub, capsys, monkeypatch, doing):
    hub.repos["a/b"] = ["m.gguf"]
    started, waited, serve = threading.Event(), threading.Semaphore(0), hub.get
    monkeypatch.setattr("agentcli.models.hub._QUIET_SECONDS", 0.01)
    monkeypatch.setattr("agentcli.models.hub.stop_if_cancelled", waited.release)

    def dawdle():
        started.set()
        assert waited.acquire(timeout=30) and waited.acquire(timeout=30)

    def work():
        if doing.startswith("fetching"):
            return fetch("a/b", "m.gguf")
        return built_once(Path("m.gguf"), lambda part: (dawdle(), part.write_text("m.gguf")), "the model")

    hub.get = lambda *request: (started.is_set() or dawdle(), serve(*request))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(work)
        assert started.wait(30) and work().read_text() == first.result().read_text() == "m.gguf"
    assert capsys.readouterr().err == f"Waiting for another run of agentcli, which is {doing}\n"


def test_a_gated_repo_is_answered_with_its_licence_and_a_token(hub):
    hub.repos["a/b"], hub.gated = ["m-Q4_0.gguf"], True
    with pytest.raises(AgentError, match=r"licence.*HF_TOKEN"):
        gguf_for("hf:a/b")
