"""Measures what a search loses on a long document that has not been indexed. No language model is used.

python -m benchmarks.unindexed DATA --manuals FOLDER

It compares documents of over 300 passages before and after `index`. With the English embedder, a gold page was in the
top 5 for 39 of 48 FinanceBench questions after, and for 38 before. Uber, longdocs and the manuals lost nothing.
"""

import math
from itertools import groupby

from agentcli.documents.library import Library
from agentcli.documents.search import search
from agentcli.documents.search.vectors import QUICK_TO_EMBED
from agentcli.question.query import Query
from benchmarks.common import arguments, question_set, show, toolbox


def top_pages(index, question):
    query = Query(question)
    return [hit.passage.page for hit in search(Library([index]).select(query).targets, query, 5)]


def both_ways(questions, folder):
    """For each question on a long document: its gold pages, and those found with the vectors and without."""
    pairs = [(source, question) for question in questions for source in question.sources if source.pages]
    for doc, group in groupby(sorted(pairs, key=lambda pair: pair[0].doc), lambda pair: pair[0].doc):
        indexed, unindexed = (toolbox(folder / doc).resources.library.indexes[0] for _ in range(2))
        unindexed.indexer.embedder.identity = "one that has no vectors in the cache"
        unindexed.indexer.worked_at = math.inf  # as on a first question, so that none are added
        if unindexed.unembedded > QUICK_TO_EMBED:
            indexed.embed_all()
            for source, question in group:
                yield set(source.pages), top_pages(indexed, question.question), top_pages(unindexed, question.question)


def main():
    given = arguments(__doc__, "financebench", "uber", "longdocs", "manuals").parse_args()
    for name in given.only:
        questions, folder = question_set(given, name)
        if folder is None:
            print("manuals: skipped, as --manuals was not given")
            continue
        found = list(both_ways(questions, folder))
        show(f"{name}: gold page in the top 5, indexed", (bool(gold.intersection(pages)) for gold, pages, _ in found))
        show(f"{name}: the same, not indexed", (bool(gold.intersection(pages)) for gold, _, pages in found))
        show(f"{name}: the same page comes first", (indexed[0] == unindexed[0] for _, indexed, unindexed in found))


if __name__ == "__main__":
    main()
