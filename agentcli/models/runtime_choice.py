"""Chooses between the wheel and a `llama-server` on the PATH, by timing each once on the model."""

import math
import os
from dataclasses import replace
from pathlib import Path

import httpx2
from rich.console import Console
from rich.progress import track

from agentcli.cores import usable_cores
from agentcli.errors import ModelError, UsageError
from agentcli.models.hub import built_once, model_path
from agentcli.models.runtimes import Launch, Runtime, file_version, find_program, find_wheel
from agentcli.storage import short_hash

NO_RUNTIME = (
    "The embedded runtime, xllamacpp, is not installed: it has no wheel for some platforms. "
    "Put llama.cpp's llama-server on the PATH, or name a hosted model with -m"
)
_CLEAR_LEAD = 0.85  # a smaller gain may be noise
_TRIAL_PROMPT = "The mill buys its wheat from two farms in the valley. " * 4
_TRIAL_REPLY_TOKENS = 6  # a question's prompt, too, is about ten times as long as its reply
_TRIALS = 2  # the first also pays for reading the model from disk


def find_runtimes() -> list[Runtime]:
    """Those that may be used, the wheel first."""
    found: dict[str, Runtime | None] = {"wheel": find_wheel(), "llama-server": find_program()}
    if wanted := os.environ.get("AGENTCLI_RUNTIME"):
        if wanted not in found:
            raise UsageError(f"AGENTCLI_RUNTIME takes {' or '.join(found)}, not '{wanted}'")
        if not (runtime := found[wanted]):
            raise UsageError(f"AGENTCLI_RUNTIME asks for {wanted}, which is not installed or not on the PATH")
        return [runtime]
    if not any(found.values()):
        raise ModelError(NO_RUNTIME)
    return [runtime for runtime in found.values() if runtime]


def fastest(runtimes: list[Runtime], launch: Launch) -> Runtime:
    if len(runtimes) == 1:
        return runtimes[0]

    def measure(target: Path) -> None:
        shown = track(runtimes, "Timing llama-server, once", console=Console(stderr=True), transient=True)
        ours, theirs = (trial_seconds(runtime, launch) for runtime in shown)
        target.write_text("llama-server" if theirs < ours * _CLEAR_LEAD else "wheel", encoding="utf-8")

    wheel, program = runtimes
    name = short_hash(wheel.build, program.build, file_version(launch.model), usable_cores())
    winner = built_once(model_path(f"{name}.runtime"), measure).read_text(encoding="utf-8")
    return program if winner == "llama-server" else wheel


def trial_seconds(runtime: Runtime, launch: Launch) -> float:
    """How long the runtime takes over a short prompt and reply. Infinite if it cannot run the model."""
    try:
        server = runtime.start(replace(launch, slots=None))
    except ModelError:
        return math.inf
    body = {"prompt": _TRIAL_PROMPT, "n_predict": _TRIAL_REPLY_TOKENS, "ignore_eos": True, "cache_prompt": False}
    try:
        timings = [server.post("/completion", **body)["timings"] for _ in range(_TRIALS)]
        return min(float(timing["prompt_ms"] + timing["predicted_ms"]) for timing in timings) / 1000
    except (httpx2.HTTPError, KeyError, ValueError):
        return math.inf
    finally:
        server.stop()
