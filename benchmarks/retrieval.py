"""Measures the document tools beside the stock pipeline. No language model is used.

python -m benchmarks.retrieval DATA --manuals FOLDER --stock

The vectors are built first. "Document known" searches only the file that has the answer.

Asked for one figure, the right cell or sentence led the result for 9 of 10 Uber questions, and for 13 of 15 in each
half of `filings`. A wrong cell never led. The first 15 items of `changes` had all 6 risk-factor changes that `uber-03`
lists. Among all five manuals, the two misses were both in the second half.
"""

import re

from tokenizers import Tokenizer

from agentcli.documents.library import Library
from agentcli.documents.search import best_passages
from agentcli.evidence.figures import read_figures
from agentcli.models.catalogue import ENGLISH_EMBEDDER
from agentcli.models.hub import fetch
from agentcli.question.query import Query
from agentcli.tools.documents.document import DocumentTool
from benchmarks.common import arguments, question_set, show, show_halves, toolbox
from benchmarks.stock import StockIndex

# The six changes that the reference answer of uber-03 lists, by the words that the filings use for them.
RISK_CHANGES = [
    r"catastrophic event", r"non-prosecution agreement", r"September 2022, we experienced a cybersecurity",
    r"proposed order", r"recession, inflation", r"Inflation Reduction Act",
]  # fmt: skip


def top_pages(library, question):
    return {(hit.index.name, hit.passage.page) for hit in best_passages(library, Query(question), 5).hits}


def gold_pages(sources):
    return {(source.doc, page) for source in sources for page in source.pages}


def document_known(label, questions, folder, with_stock):
    pairs = [(question, source) for question in questions for source in question.sources if source.pages]
    indexes = {index.name: index for index in toolbox(folder).resources.library.indexes}
    for index in indexes.values():
        index.embed_all()
    ours = [bool(top_pages(Library([indexes[s.doc]]), q.question) & gold_pages([s])) for q, s in pairs]
    if with_stock:
        stock = [
            any(page in s.pages for _, page, _ in StockIndex([folder / s.doc]).search(q.question)) for q, s in pairs
        ]
        show(f"{label}: gold page in the top 5, document known (stock)", stock)
    show_halves(f"{label}: gold page in the top 5, document known", [question for question, _ in pairs], ours)


def all_loaded(label, questions, folder, with_stock):
    library = toolbox(folder).resources.library
    if with_stock:
        stock = StockIndex(sorted(folder.glob("*.pdf")))
        found = [{(doc, page) for doc, page, _ in stock.search(q.question)} & gold_pages(q.sources) for q in questions]
        show(f"{label}: the same with all documents loaded (stock)", map(bool, found))
    ours = [bool(top_pages(library, q.question) & gold_pages(q.sources)) for q in questions]
    show_halves(f"{label}: the same with all documents loaded", questions, ours)


def observations(questions, folder):
    tools = {tool.index.name: tool for tool in toolbox(folder).tools if isinstance(tool, DocumentTool)}
    return [tools[question.sources[0].doc].call({"query": question.question}) for question in questions]


def strong_model_view(questions, folder):
    tokenizer = Tokenizer.from_file(fetch(ENGLISH_EMBEDDER, "tokenizer.json")).compile()
    results = observations(questions, folder)
    sizes = [len(tokenizer.encode(result.text, padding=None, truncation=None).ids) for result in results]
    seen = [
        size <= 4000 and any(item.page in question.sources[0].pages for item in result.evidence)
        for question, result, size in zip(questions, results, sizes, strict=True)
    ]
    show(f"FinanceBench: one loose observation holds a gold page (≤ {max(sizes)} tokens)", seen)


def leading_figure(label, questions, folder):
    outcomes, misled = [], []
    for question, result in zip(questions, observations(questions, folder), strict=True):
        first = result.evidence[0]
        wanted = read_figures(question.numbers[0], everything=True)[0].number
        figures = read_figures(first.cells[0].amount if first.kind == "cell" else first.text, everything=True)
        whole_passage = first.kind != "cell" and (first.cells or len(first.text) > 600)
        outcomes.append(not whole_passage and any(figure.number == wanted for figure in figures))
        misled.append(first.kind == "cell" and not outcomes[-1])
    show(f"{label}: a wrong cell leads", misled)
    show_halves(f"{label}: the right cell or sentence leads the observation", questions, outcomes)


def risk_changes(questions, folder):
    asked = next(question.question for question in questions if question.id == "uber-03")
    evidence = toolbox(folder).find("changes").call({"query": asked}).evidence
    items = [item.text for item in evidence if item.label != "before"]
    show(
        "uber-03: listed changes among the first 15 items",
        (bool(re.search(c, "\n".join(items[:15]))) for c in RISK_CHANGES),
    )


def main():
    parser = arguments(__doc__, "financebench", "uber", "filings", "manuals")
    parser.add_argument("--stock", action="store_true", help="measure the stock pipeline too")
    given = parser.parse_args()
    for name in given.only:
        questions, folder = question_set(given, name)
        if folder is None:
            print("manuals: skipped, as --manuals was not given")
        elif name == "filings":
            leading_figure(name, questions, folder)
        elif name == "uber":
            document_known(name, questions, folder, given.stock)
            leading_figure(name, [question for question in questions if question.kind == "single"], folder)
            risk_changes(questions, folder)
        else:
            document_known(name, questions, folder, given.stock)
            all_loaded(name, questions, folder, given.stock)
            if name == "financebench":
                strong_model_view(questions, folder)


if __name__ == "__main__":
    main()
