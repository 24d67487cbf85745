"""Does the check, with the encoder as its judge, pass right answers and catch spoilt ones?

python -m benchmarks.receipts DATA

It writes right answers from cells, TAT-QA's workings and shortened sentences, and spoils each in several ways.
`--held-out` uses phrasings and spoilers that were written before any tuning. `--receipts N` prints N figures' receipts.

docs/evaluation.md adds some rows together. Apart, it caught 166 of 167 invented amounts against a full observation,
160 of 164 altered figures, 89 of 90 scales and 62 of 63 currencies; and all 79 periods, 60 sums, 21 units, 20
quotations and 18 invented operands.
"""

import json
import random
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from agentcli import load_config
from agentcli.checking.check import check
from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.toolbox import Toolbox
from benchmarks.common import arguments, show
from benchmarks.receipts.cases import INVENTED, from_cells, from_changes, from_derivation, from_prose, from_span
from benchmarks.receipts.styles import HELD_OUT, TUNING

PARTS = ("filings", "tatqa", "prose")


def documents(*paths):
    """Without the reranker, which is slow and is not what is measured."""
    config = load_config(docs=paths)
    config = replace(config, retrieval=config.retrieval.model_copy(update={"rerank": False}))
    return [tool for tool in Toolbox(config).tools if isinstance(tool, DocumentTool)]


def cases_of(part, data, style, count):
    rng = random.Random(style.seed)
    if part == "filings":
        tools = documents(data / "uber/docs", data / "sec10q/docs")
        return [*islice(from_cells(tools, style, rng), count), *islice(from_changes(tools, style, rng), count // 2)]
    if part == "prose":
        return list(
            islice(from_prose(documents(data / "longdocs/docs", data / "everyday/docs"), style, rng), 2 * count)
        )
    questions = [json.loads(line) for line in (data / "tatqa/questions.jsonl").read_text().splitlines()]
    half = len(questions) // 2
    found, tools = [], []
    for question in questions[half:] if style is HELD_OUT else questions[:half]:
        (tool,) = documents(data / "tatqa/docs" / question["sources"][0]["doc"])
        tools.append(tool)
        if question["kind"] == "arithmetic":
            found.append(from_derivation(question, tool, style, rng))
        elif question["kind"] != "count":
            found.append(from_span(question, tool, rng))
    return [*filter(None, found), *islice(from_cells(tools, style, rng), count // 2)]


def judged(answer, case):
    return check(answer, case.question, case.evidence, EncoderJudge())


def measure(cases, verbose):
    """`cases` are by part."""
    caught, marked = defaultdict(list), defaultdict(list)
    for part, case in ((name, case) for name, found in cases.items() for case in found):
        problems = judged(case.right, case).problems
        marked[part].append(bool(problems))
        if verbose and problems:
            print(f"MARKED {case.question}\n  {case.right}\n  {problems}")
        for way, answer in case.spoilt.items():
            verdict = judged(answer, case)
            # A spoilt answer counts as caught only for a problem that the right one does not have.
            caught[way].append(bool(set(verdict.problems) - set(problems)))
            if verbose and not caught[way][-1]:
                print(f"MISSED {way}: {case.question}\n  {answer}\n  {[source.quote for source in verdict.sources]}")
    show("Invented amounts that pass", [not outcome for outcome in caught.pop(INVENTED)])
    for way in sorted(caught):
        show(f"Caught: {way}", caught[way])
    for part in marked:
        show(f"Right answers marked: {part}", marked[part])
    show("Right answers marked: all", [outcome for outcomes in marked.values() for outcome in outcomes])


def print_receipts(cases, count):
    """Figures of right answers at random, each with the source or working shown for it, to be read."""
    receipts = []
    for case in (case for part in cases.values() for case in part):
        verdict = judged(case.right, case)
        for figure in verdict.figures:
            if figure.status != "unsupported":
                quotes = [verdict.sources[number].quote for number in figure.sources]
                receipts.append(
                    f"{case.question} | {verdict.text}\n  {figure.text} {figure.status} {figure.note} {quotes}"
                )
    print("\n".join(random.Random(0).sample(receipts, count)))


def main():
    parser = arguments(__doc__, *PARTS)
    parser.add_argument("--held-out", action="store_true", help="use the phrasings and spoilers that were not tuned on")
    parser.add_argument("--cases", type=int, default=60, help="how many answers to make from the filings' cells")
    parser.add_argument("--verbose", action="store_true", help="print each miss and false alarm")
    parser.add_argument("--receipts", type=int, metavar="N", help="also print the receipts of N figures")
    given = parser.parse_args()
    if given.held_out and given.verbose:
        parser.error("the held-out failures are not to be read")
    cases = {
        part: cases_of(part, given.data, HELD_OUT if given.held_out else TUNING, given.cases) for part in given.only
    }
    measure(cases, given.verbose)
    if given.receipts:
        print_receipts(cases, given.receipts)


if __name__ == "__main__":
    main()
