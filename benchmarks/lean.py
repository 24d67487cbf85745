"""Measures the size of a large model's `query` result, and what it holds. No language model is used.

python -m benchmarks.lean DATA

Settings were compared on the totals of both halves of longdocs. In the first and the second, a result had 1,791 and
2,062 tokens on average, held a gold page for 31 of 31 and 30 of 32 questions, and held a printed answer for 19 of 21
and 16 of 20.
"""

from collections import defaultdict
from functools import cache
from statistics import mean

from tokenizers import Tokenizer

from agentcli.models.hub import fetch
from benchmarks.common import arguments, question_set, show, toolbox
from benchmarks.evidence import holds

TOKENIZER = "Xenova/all-MiniLM-L6-v2"


@cache
def tokenizer():
    return Tokenizer.from_file(fetch(TOKENIZER, "tokenizer.json")).compile()


def show_size(label, results):
    sizes = [len(tokenizer().encode(result.text, padding=None, truncation=None).ids) for result in results]
    print(f"{label}: {mean(sizes):,.0f} tokens on average, {max(sizes):,} at most", flush=True)


def opened(path, is_indexed):
    box = toolbox(path)
    if is_indexed:
        for index in box.resources.library.indexes:
            index.embed_all()
    return box


def one_file(label, questions, folder, is_indexed):
    """Each question is put to the tool of the file that has its answer."""
    by_file = defaultdict(list)
    for question in questions:
        if question.sources and question.sources[0].pages:
            by_file[question.sources[0].doc].append(question)

    results, any_page, every_page, answers = [], [], [], []
    for doc, own in by_file.items():
        with opened(folder / doc, is_indexed) as box:
            tool = box.tools[0]
            for question in own:
                result = tool.call({"query": question.question})
                pages, items = set(question.sources[0].pages), question.items or question.numbers
                shown = [piece for piece in result.evidence if piece.page in pages and not piece.picture]
                results.append(result)
                any_page.append(bool(shown))
                every_page.append(pages == {piece.page for piece in shown})

                printed = "\n".join(passage.text for passage in tool.index.content.passages if passage.page in pages)
                if items and all(holds(printed, item) for item in items):
                    answers.append(all(any(holds(piece.text, item) for piece in shown) for item in items))

    show_size(label, results)
    show("  it holds text of a gold page", any_page)
    show("  of every gold page", every_page)
    show("  it holds an answer that is printed there", answers)


def several_files(label, questions, folder, is_indexed):
    """Questions whose answer is spread over files are put to the library."""
    broad = [question for question in questions if len(question.sources) > 1]
    with opened(folder, is_indexed) as box:
        results = [box.find("library").call({"query": question.question}) for question in broad]

    files, figures = [], []
    for question, result in zip(broad, results, strict=True):
        files.append({source.doc for source in question.sources} <= {piece.doc for piece in result.evidence})
        figures += [any(holds(piece.text, number) for piece in result.evidence) for number in question.numbers]
    show_size(f"{label}, over several files", results)
    show("  it holds text of every gold file", files)
    show("  the gold figures that it holds", figures)


def main():
    parser = arguments(__doc__, "longdocs", "uber", "financebench")
    parser.add_argument("--unindexed", action="store_true", help="do not build the vectors first")
    given = parser.parse_args()
    is_indexed = not given.unindexed
    for name in given.only:
        questions, folder = question_set(given, name)
        if name == "longdocs":
            middle = len(questions) // 2
            one_file("longdocs, first half", questions[:middle], folder, is_indexed)
            one_file("longdocs, second half", questions[middle:], folder, is_indexed)
        else:
            one_file(name, questions, folder, is_indexed)
        if name == "uber":
            several_files(name, questions, folder, is_indexed)


if __name__ == "__main__":
    main()
