"""Does the check catch a right answer with one figure altered, or its period swapped? No language model is used.

python -m benchmarks.receipts DATA
"""

import random
from decimal import Decimal

from agentcli.evidence.check import check
from agentcli.evidence.figures import read_figures, written
from agentcli.periods import Period
from agentcli.tools.documents.document import DocumentTool
from benchmarks.common import arguments, show, toolbox

CASES = 200
PHRASINGS = [
    "{row} was {amount} {when}.",
    "{When}, {row} came to {amount}.",
    "According to the filing, the company reported {row} of {amount} {when}.",
    "**{amount}** ({row}, {when})",
]


def when(period, rng):
    if period.months == 3 and period.month % 3 == 0 and period.day > 7 and rng.random() < 0.5:
        return f"in the {Period(period.year, period.month)} quarter"
    return f"for the {period}" if period.months else f"as of {period}"


def sentence(phrasing, row, amount, said):
    return phrasing.format(row=row, amount=amount, when=said, When=said[0].upper() + said[1:])


def rounded(figure, rng):
    """As a model would write it: exactly, or in the next scale up."""
    if figure.scale == 6 and figure.number >= 1000 and rng.random() < 0.4:
        return f"{figure.currency}{figure.number / 1000:.{rng.choice([1, 2])}f} billion"
    return written(figure.size, figure)


def cases(tools, rng):
    """A cell at random, the whole observation that a strong model gets for it, a right answer and a spoilt one."""
    pools = [
        (tool, [(cell, passage) for passage in tool.index.content.passages for cell in passage.cells if _usable(cell)])
        for tool in tools
    ]
    while True:
        tool, pool = rng.choice(pools)
        cell, passage = rng.choice(pool)
        others = [other for other in passage.cells if other.label == cell.label and _usable(other)]
        others = [other for other in others if other.period.end != cell.period.end and other.value != cell.value]
        question = f"What was {cell.row} {when(cell.period, rng)}?"
        evidence = tool.call({"query": question}).evidence if others else ()
        if not any(cell in item.cells for item in evidence):
            continue
        amount, phrasing = rounded(read_figures(cell.amount)[0], rng), rng.choice(PHRASINGS)
        right = sentence(phrasing, cell.row, amount, when(cell.period, rng))
        if rng.random() < 0.5:
            yield (
                "period swapped",
                question,
                evidence,
                right,
                sentence(phrasing, cell.row, amount, when(rng.choice(others).period, rng)),
            )
        else:
            figure = read_figures(amount)[0]
            step = Decimal(1).scaleb(figure.number.as_tuple().exponent)
            change = max(figure.number * rng.randint(2, 30) / 100, step) * rng.choice([-1, 1])
            altered = written(float(figure.number + change) * 10**figure.scale, figure)
            yield "figure altered", question, evidence, right, right.replace(amount, altered)


def _usable(cell):
    figures = read_figures(cell.amount)
    dated = cell.period and cell.period.day and cell.period.year and not read_figures(cell.row, everything=True)
    return bool(dated and cell.row and len(figures) == 1 and figures[0].scale and figures[0].number >= 10)


def main():
    parser = arguments(__doc__, "all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each miss and false alarm")
    given = parser.parse_args()
    tools = [
        t for t in toolbox(given.data / "uber/docs", given.data / "sec10q/docs").tools if isinstance(t, DocumentTool)
    ]
    caught, alarms = {"figure altered": [], "period swapped": []}, []
    for _, (kind, question, evidence, right, spoilt) in zip(
        range(CASES), cases(tools, random.Random(given.seed)), strict=False
    ):
        caught[kind].append(bool(check(spoilt, question, evidence).problems))
        alarms.append(check(right, question, evidence).problems)
        if given.verbose and (alarms[-1] or not caught[kind][-1]):
            print(
                kind, "|", right, "|", alarms[-1] or f"missed: {spoilt} {check(spoilt, question, evidence).sources[:1]}"
            )
    for kind, outcomes in caught.items():
        show(f"Caught: {kind}", outcomes)
    show("Caught: all", [outcome for outcomes in caught.values() for outcome in outcomes])
    show("False alarms on the unaltered answers", map(bool, alarms))


if __name__ == "__main__":
    main()
