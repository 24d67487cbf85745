"""Whether a model would know where to look, on questions about charts and figures. No model is called.

python -m benchmarks.pictures DATA            both halves
python -m benchmarks.pictures DATA --tune     the first half, with its misses

Only answerable questions are counted. With the pages that the first result names as figures, 22 of the second half's
24 have their gold page.
"""

from dataclasses import replace
from itertools import groupby

from agentcli.analysis.pictures import figures_of
from benchmarks.common import arguments, question_set, show, toolbox

OFFERED = 5


def outcome(question, tool):
    """Whether a gold page is among the first pages that a search offers, and whether one is marked as a figure."""
    context = replace(tool.resources.context(), pictures=0)
    result = tool.call({"query": question.question}, context)
    offered = list(dict.fromkeys(piece.page for piece in result.evidence if piece.page))
    marked = {view.place.page for view in figures_of(tool.index)}
    gold = {page for source in question.sources for page in source.pages}
    return {
        "a gold page is among the five offered": bool(gold & set(offered[:OFFERED])),
        "among those, or named as a figure in the first result": bool(
            gold & {*offered[:OFFERED], *(figure.place.page for figure in result.unseen_figures)}
        ),
        "among those, or marked anywhere in the text": bool(gold & {*offered[:OFFERED], *marked}),
        "a gold page is marked": bool(gold & marked),
    }


def measure(half, questions, folder, show_misses):
    outcomes, pages = [], []
    answerable = [question for question in questions if question.answers]
    for doc, own in groupby(answerable, key=lambda question: question.sources[0].doc):
        with toolbox(folder / doc) as box:
            tool = box.tools[0]
            marked = {view.place.page for view in figures_of(tool.index)}
            pages += [page in marked for page in range(1, tool.index.metadata.pages + 1)]
            for question in own:
                outcomes.append(outcome(question, tool))
                if show_misses and not all(outcomes[-1].values()):
                    print(list(outcomes[-1].values()), question.sources[0].pages, question.question[:100])

    for label in outcomes[0]:
        show(f"{half}: {label}", [found[label] for found in outcomes])
    show(f"{half}: all pages that are marked", pages)


def main():
    parser = arguments(__doc__, "pictures")
    parser.add_argument("--tune", action="store_true", help="only the first half, with its misses")
    given = parser.parse_args()
    questions, folder = question_set(given, "pictures")
    middle = len(questions) // 2
    measure("first half", questions[:middle], folder, given.tune)
    if not given.tune:
        measure("second half", questions[middle:], folder, show_misses=False)


if __name__ == "__main__":
    main()
