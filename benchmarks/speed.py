"""Time and memory, each against its baseline in the same run. Run it on a quiet machine.

python -m benchmarks.speed DATA
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx2
import pypdfium2

from agentcli.models.embedded_chat import serve
from agentcli.storage import cache_folder
from benchmarks.common import arguments
from tests.support.files import pdf
from tests.support.servers import ModelServer, Reply

AGENTCLI = [sys.executable, "-m", "agentcli"]
QUESTION = "How much cash did Uber have in sept 2022?"


def measure(*command, home=None):
    """Seconds, peak megabytes and output."""
    environment = os.environ | ({"AGENTCLI_HOME": str(home)} if home else {})
    started = time.perf_counter()
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), env=environment, **pipes)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def typical(*commands, runs=5, home=None):
    """Each command's median time, taking them in turn after one round to warm up."""
    rounds = [[measure(*command, home=home)[0] for command in commands] for _ in range(runs + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def empty_home(scratch, name):
    (scratch / name / "cache").mkdir(parents=True)
    (scratch / name / "cache/models").symlink_to(cache_folder() / "models")
    return scratch / name


def instant_model(server, tool, question):
    """One tool call, then an answer."""

    def reply(request):
        if request["messages"][-1]["role"] == "tool":
            return "Done."
        (offered,) = [item["function"] for item in request["tools"] if item["function"]["name"] == tool]
        return Reply(calls=[(tool, {next(iter(offered["parameters"]["properties"])): question})])

    server.script(reply)
    return ["-a", "functions", "-m", "openai:x", "--base-url", server.url]


def startup(given, scratch):
    base, usage, replay = typical(
        [sys.executable, "-c", "import typer, rich.console"],
        [*AGENTCLI, "--help"],
        [*AGENTCLI, "replay", "sample"],
        runs=9,
    )
    print(f"Importing Typer and Rich {base:.2f} s; --help {usage / base:.1f}x; replay {replay / base:.1f}x")


def cold(given, scratch):
    folder = given.data / "uber/docs"
    script = "import sys, pathlib, benchmarks.stock as s; "
    script += "s.StockIndex(pathlib.Path(sys.argv[1]).glob('*.pdf'), s.build).search('x')"
    stock = measure(sys.executable, "-c", script, folder)[0]
    for number, query in enumerate((QUESTION, "driver classification lawsuits")):
        ours = measure(*AGENTCLI, "search", "-d", folder, query, home=empty_home(scratch, f"cold{number}"))[0]
        print(
            f"Three unindexed filings to the first result for {query!r}: {ours:.1f} s; "
            f"stock {stock:.1f} s; {stock / ours:.1f}x faster"
        )


def warm(given, scratch):
    path = given.data / "uber/docs/uber_10q_sept_2022.pdf"
    with ModelServer() as server:
        flags = instant_model(server, path.stem, QUESTION)
        ours, stock = typical(
            [*AGENTCLI, "ask", "-d", path, "--trace", scratch / "warm.jsonl", *flags, QUESTION],
            [sys.executable, "-m", "benchmarks.stock_ask", server.url, path, QUESTION],
        )
    print(f"A warm ask with an instant model: {ours:.2f} s; stock {stock:.2f} s; {ours / stock:.2f}x the time")


def write_documents(folder, count):
    rng = random.Random(count)
    words = [f"{a}{b}{c}" for a in ("ba", "ke", "mi", "so", "tu") for b in ("lan", "rik", "dom") for c in "aeiou"]
    plain = ["pump", "valve", "river", "garden", "engine", "winter", "harbour", "ledger", "signal", "bridge", "market"]
    for number in range(count):
        pages = [
            "\n".join(" ".join(rng.choices(plain, k=9)).capitalize() + f" {rng.choice(words)}." for _ in range(3))
            for _ in range(10)
        ]
        pages[4] += "\nThe zeppelin hangar has a copper roof." * (number == 7)
        pdf(folder / f"site{number}.pdf", *pages)


def scale(given, scratch):
    figures, question = {}, "What is the roof of the zeppelin hangar made of?"
    with ModelServer() as server:
        flags = instant_model(server, "site7", question)
        for count in (100, 1000):
            folder, home = scratch / f"docs{count}", empty_home(scratch, f"home{count}")
            write_documents(folder, count)
            indexing, memory, _ = measure(*AGENTCLI, "index", "-d", folder, home=home)
            ask = [*AGENTCLI, "ask", "-d", folder, *flags, question]
            figures[count] = (indexing, typical(ask, runs=3, home=home)[0], max(memory, measure(*ask, home=home)[1]))
            print(
                f"{count} ten-page documents: indexing {indexing:.1f} s, "
                f"warm ask {figures[count][1]:.2f} s, {figures[count][2]:.0f} MB"
            )
    print(
        f"1,000 against 100: indexing {figures[1000][0] / figures[100][0]:.1f}x; "
        f"warm ask {figures[1000][1] / figures[100][1]:.2f}x"
    )
    pdf(folder / "site3.pdf", "This one has been rewritten since.")
    states = json.loads(measure(*AGENTCLI, "index", "-d", folder, "--json", home=home)[2])
    print(f"Read again after one edit: {[row['doc'] for row in states if row['state'] == 'read']}")


def long_pdf(given, scratch):
    joined = pypdfium2.PdfDocument.new()
    source = pypdfium2.PdfDocument(given.data / "uber/docs/uber_10q_sept_2022.pdf")
    while len(joined) < 2000:
        joined.import_pages(source, list(range(min(len(source), 2000 - len(joined)))))
    joined.save(scratch / "long.pdf")
    seconds, memory, _ = measure(
        *AGENTCLI, "search", "-d", scratch / "long.pdf", "cash", home=empty_home(scratch, "long")
    )
    print(f"A 2,000-page PDF: {seconds:.0f} s, {memory:.0f} MB")


def engine(given, scratch):
    embedded, _ = serve("local", 4096)
    prompt = " ".join(random.Random(time.time()).choices(["red", "hill", "boat", "slow", "five"], k=300))
    for name, url in (("embedded", embedded.url), ("llama-server", given.server)):
        if url:
            body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 48, "ignore_eos": True}
            reply = httpx2.post(
                f"{url}/chat/completions", json=body, headers={"Authorization": f"Bearer {embedded.key}"}, timeout=600
            )
            rates = reply.json()["timings"]
            print(
                f"{name}: {rates['prompt_per_second']:.0f} prompt and "
                f"{rates['predicted_per_second']:.0f} generated tokens a second"
            )


def main():
    parts = {part.__name__: part for part in (startup, cold, warm, scale, long_pdf, engine)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--server", help="the URL of a llama-server that has the same GGUF loaded")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()
