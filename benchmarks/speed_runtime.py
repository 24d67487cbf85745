"""The parts of benchmarks.speed that load the embedded model."""

import json
import os
import subprocess
import sys
from statistics import median

from agentcli.cores import usable_cores
from agentcli.models.embedded.files import gguf_for
from agentcli.models.embedded.runtimes import Launch, find_program, find_wheel
from benchmarks.timing import AGENTCLI, empty_home, measure

PROMPT = "The mill buys its wheat from two farms in the valley. " * 8


def prefix(given, scratch):
    home, notes, trace = empty_home(scratch, "prefix"), scratch / "mill.txt", scratch / "prefix.jsonl"
    notes.write_text("The mill closes in August. It buys its wheat from Hale Farm.")
    saved = []
    for label, question in (("first", "When does the mill close?"), ("second", "Who sells wheat to the mill?")):
        cost = measure(*AGENTCLI, "ask", "-m", given.model, "-d", notes, "--trace", trace, question, home=home)
        calls = [event for event in map(json.loads, trace.read_text().splitlines()) if event["type"] == "model_call"]
        tokens = sum(call["input_tokens"] for call in calls)
        fixed = sum(call.get("cached_tokens", 0) for call in calls)
        # The server counts a prefix as cached even if it has just read it. Only a file that it saves shows that.
        saved.append({(path.name, path.stat().st_ino) for path in (home / "cache/prompts").iterdir()})
        print(f"The {label} ask: {cost}; {fixed} of {tokens} prompt tokens were not read with the question")
    print(
        f"Fixed prefixes read in the first ask: {len(saved[0])}; read again in the second: {len(saved[1] - saved[0])}"
    )


def trial(server):
    return server.post("/completion", prompt=PROMPT, n_predict=10, ignore_eos=True, cache_prompt=False)["timings"]


def compare(label, servers, rounds):
    timings = [[trial(server) for server in servers.values()] for _ in range(rounds + 1)][1:]
    for (name, server), own in zip(servers.items(), zip(*timings, strict=True), strict=True):
        seconds = median(timing["prompt_ms"] + timing["predicted_ms"] for timing in own) / 1000
        prompt, reply = (median(timing[f"{kind}_per_second"] for timing in own) for kind in ("prompt", "predicted"))
        print(f"{label}{name}: {seconds:.2f} s; {prompt:.0f} prompt and {reply:.0f} generated tokens a second")
        server.stop()


def busy(given, scratch):
    path, wheel, cores = gguf_for(given.model), find_wheel(), usable_cores()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(rival.pid, [max(os.sched_getaffinity(0))])
            chosen = Launch(path, 512)
            launches = {
                "one thread": Launch(path, 512, threads=1),
                f"agentcli, which chose {chosen.threads}": chosen,
                f"{cores} threads, as when the other process starts later": Launch(path, 512, threads=cores),
            }
            compare("With one core busy, ", {name: wheel.start(launch) for name, launch in launches.items()}, rounds=3)
        finally:
            rival.kill()


def engine(given, scratch):
    launch = Launch(gguf_for(given.model), 512)
    runtimes = {"The wheel": find_wheel(), "llama-server on the PATH": find_program()}
    compare("", {name: runtime.start(launch) for name, runtime in runtimes.items() if runtime}, rounds=3)
