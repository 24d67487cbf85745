"""Measures, with no language model, what a small model is shown and what code answers alone.

python -m benchmarks.evidence DATA

Only questions whose answer or operands are printed on their page are counted. The first observation held the answer
for 98 of 100 and 98 of 99 in the two halves of TAT-QA, and for 17 of 21 in the first half of longdocs.
"""

from dataclasses import replace

from agentcli import load_config
from agentcli.evals.items import holds_items
from agentcli.evals.running import tools_for
from agentcli.evals.scoring import same_figure
from agentcli.evidence.figures import read_figures
from agentcli.text.words import words
from agentcli.tools.toolbox import Toolbox
from benchmarks.common import arguments, question_set, show


def squashed(text):
    return "".join(words(text.replace(",", "")))


def needed(question):
    """What must be seen to answer: the operands of a calculation, or else the items."""
    if question.kind == "arithmetic":
        operands = read_figures(question.derivation, everything=True)
        return [str(figure.number) for figure in operands if figure.number not in (1, 2, 3, 4, 100)]
    return question.items


def holds(text, item):
    figures = read_figures(item, everything=True)
    if len(figures) == 1 and len(words(item)) <= 2 and item.startswith(figures[0].text):
        return any(figure.number == figures[0].number for figure in read_figures(text, everything=True))
    return squashed(item) in squashed(text)


def observe(question, beside):
    """The first observation, the one after a wider search, and the text of the pages where the answer is."""
    config = load_config()
    with Toolbox(replace(config, tools=tools_for(question, config.tools, beside))) as toolbox:
        tool, context = toolbox.tools[0], toolbox.resources.context(tight=True)
        tool.index.embed_all()
        first = tool.call({"query": question.question}, context)
        wider = tool.call(first.more, context) if first.more else first
        pages = question.sources[0].pages
        printed = "\n".join(p.text for p in tool.index.content.passages if not pages or p.page in pages)
    return first, wider, printed


def measure(name, half, questions, beside, show_misses):
    seen, seen_wider, by_code = [], [], []
    for question in (question for question in questions if question.items):
        first, wider, printed = observe(question, beside)
        if first.statement:
            by_code.append(holds_items(first.statement, question.question, question.items, same_figure))
            if show_misses and not by_code[-1]:
                print("WRONG", question.question, question.items, first.statement)
        if all(holds(printed, item) for item in needed(question)):
            texts = ["\n".join(item.text for item in result.evidence) for result in (first, wider)]
            seen.append(all(holds(texts[0], item) for item in needed(question)))
            seen_wider.append(all(holds("\n".join(texts), item) for item in needed(question)))
            if show_misses and not seen[-1]:
                print("UNSEEN", question.question, needed(question), [item.page for item in first.evidence])
    show(f"{name}, {half}: the first observation holds a printed answer", seen)
    show(f"{name}, {half}: it or the wider search does", seen_wider)
    if by_code:
        show(f"{name}, {half}: right, of those answered by code alone", by_code)


def main():
    parser = arguments(__doc__, "tatqa", "longdocs")
    parser.add_argument("--tune", action="store_true", help="only the first halves, with their misses")
    given = parser.parse_args()
    for name in given.only:
        questions, _ = question_set(given, name)
        middle = len(questions) // 2
        measure(name, "first half", questions[:middle], given.data / name, given.tune)
        if not given.tune:
            measure(name, "second half", questions[middle:], given.data / name, show_misses=False)


if __name__ == "__main__":
    main()
