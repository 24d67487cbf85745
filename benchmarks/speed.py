"""Time and memory, each against its baseline in the same run. Run it on a quiet machine.

python -m benchmarks.speed DATA

The figures were taken with `--model hf:HuggingFaceTB/SmolLM2-135M-Instruct`. They are CPU seconds on one core unless
marked, so they do not show what reading pages on several cores gains. Besides those in docs/evaluation.md:

- `cold`: the gain is 11.7 times for a question that the words answer, and 8.6 for a vague one. For the vague one,
  reading the PDFs is half of the time, and the encoders a third.
- `vague`: on one unindexed filing, a vague question takes 1.3 times the 4.7 s of one that the words answer.
- `warm`: importing `langchain_openai` alone is 44% of the stock script's time.
- `prefix`: a second `ask` reads no fixed prompt token again.
- `busy`, by the clock: with a core already busy, the embedded model takes 0.62 s, against 0.60 s on one thread.
- `engine`, by the clock: the wheel takes 0.62 s, and conda-forge's `llama-server` 0.74 s.
- `chat`: 100 turns take 12.7 times as long as 10.
- `table`: 2,000 rows take 5.5 times as long as 200 in a document, and 10.7 times in an answer.
"""

import compileall
import json
import random
import sys
import tempfile
from pathlib import Path

import pypdfium2

import agentcli
from benchmarks.common import arguments
from benchmarks.speed_growth import big_csv, chat, table
from benchmarks.speed_runtime import busy, engine, prefix
from benchmarks.timing import AGENTCLI, empty_home, measure, middle, typical
from tests.support.files import pdf
from tests.support.servers import ModelServer, Reply

FILING = "uber/docs/uber_10q_sept_2022.pdf"
QUESTION = "How much cash did Uber have in sept 2022?"
BY_CODE = "What was the revenue for the three months ended September 30, 2022?"
SEARCHES = {"that the words answer": QUESTION, "that is vague": "What could go wrong with the people who drive?"}
TYPER_AND_RICH = [sys.executable, "-c", "import typer, rich.console"]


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
    base, usage, replay = typical(TYPER_AND_RICH, [*AGENTCLI, "--help"], [*AGENTCLI, "replay", "sample"], runs=9)
    print(f"Importing Typer and Rich {base}; --help {usage.against(base)}; replay {replay.against(base)}")


def first_results(path, scratch, runs=3):
    """The cost of each kind of search, with nothing indexed."""
    rounds = [
        [
            measure(*AGENTCLI, "search", "-d", path, query, home=empty_home(scratch, f"{path.name} {run} {kind}"))
            for kind, query in SEARCHES.items()
        ]
        for run in range(runs)
    ]
    return [middle(costs) for costs in zip(*rounds, strict=True)]


def vague(given, scratch):
    by_words, by_meaning = first_results(given.data / FILING, scratch)
    print(
        f"An unindexed filing: a vague question {by_meaning}; one that the words answer {by_words}; "
        f"{by_meaning.against(by_words)}"
    )


def cold(given, scratch):
    folder = given.data / "uber/docs"
    script = "import sys, pathlib, benchmarks.stock as s; "
    script += "s.StockIndex(pathlib.Path(sys.argv[1]).glob('*.pdf'), s.build).search('x')"
    stock = measure(sys.executable, "-c", script, folder)
    for kind, ours in zip(SEARCHES, first_results(folder, scratch), strict=True):
        print(f"Three unindexed filings, for a question {kind}: {ours}; stock {stock}; {stock.against(ours)} faster")


def by_code(given, scratch):
    ask = [*AGENTCLI, "ask", "-m", "local", "-d", given.data / FILING, "--json", BY_CODE]
    base, ours = typical(TYPER_AND_RICH, ask, runs=9, home=empty_home(scratch, "by_code"))
    assert json.loads(ours.output)["usage"]["model_calls"] == 0
    print(f"A warm ask answered by code: {ours}; importing Typer and Rich {base}; {ours.against(base)}")


def warm(given, scratch):
    path = given.data / FILING
    measure(*AGENTCLI, "index", "-d", path)
    with ModelServer() as server:
        flags = instant_model(server, path.stem, QUESTION)
        ours, stock = typical(
            [*AGENTCLI, "ask", "-d", path, "--trace", scratch / "warm.jsonl", *flags, QUESTION],
            [sys.executable, "-m", "benchmarks.stock_ask", server.url, path, QUESTION],
        )
    print(f"A warm ask with an instant model: {ours}; stock {stock}; {ours.against(stock)}")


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
    indexing, asking, question = {}, {}, "What is the roof of the zeppelin hangar made of?"
    with ModelServer() as server:
        flags = instant_model(server, "site7", question)
        for count in (100, 1000):
            folder, home = scratch / f"docs{count}", empty_home(scratch, f"home{count}")
            write_documents(folder, count)
            indexing[count] = measure(*AGENTCLI, "index", "-d", folder, home=home)
            (asking[count],) = typical([*AGENTCLI, "ask", "-d", folder, *flags, question], runs=3, home=home)
            memory = max(indexing[count].megabytes, asking[count].megabytes)
            print(f"{count} ten-page documents: indexing {indexing[count]}, warm ask {asking[count]}, {memory:.0f} MB")
    print(
        f"1,000 against 100: indexing {indexing[1000].against(indexing[100])}; "
        f"warm ask {asking[1000].against(asking[100])}"
    )
    pdf(folder / "site3.pdf", "This one has been rewritten since.")
    states = json.loads(measure(*AGENTCLI, "index", "-d", folder, "--json", home=home).output)
    print(f"Read again after one edit: {[row['doc'] for row in states if row['state'] == 'read']}")


def long_pdf(given, scratch):
    joined = pypdfium2.PdfDocument.new()
    source = pypdfium2.PdfDocument(given.data / FILING)
    while len(joined) < 2000:
        joined.import_pages(source, list(range(min(len(source), 2000 - len(joined)))))
    joined.save(scratch / "long.pdf")
    cost = measure(*AGENTCLI, "search", "-d", scratch / "long.pdf", "cash", home=empty_home(scratch, "long"))
    print(f"A 2,000-page PDF: {cost}, {cost.megabytes:.0f} MB")


def main():
    every = (startup, vague, cold, by_code, warm, prefix, busy, engine, big_csv, chat, table, scale, long_pdf)
    parts = {part.__name__: part for part in every}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--model", default="local", help="the embedded model for prefix, busy and engine")
    given = parser.parse_args()
    compileall.compile_dir(Path(agentcli.__file__).parent, quiet=1)  # as pip does, and has done for the baselines
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()
