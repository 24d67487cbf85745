"""What the toolbox knows of a sheet's tool, without loading the SQL engine for runs that have none."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import Field, InstanceOf

from agentcli.documents.formats import DocumentFile
from agentcli.text.bm25 import rarity
from agentcli.text.words import mentions, split_identifier, terms
from agentcli.tools.base import Tool

_MOST_WEIGHED = 8


class SheetTool(Tool):
    file: InstanceOf[DocumentFile]
    others: Sequence[Tool] = Field((), repr=False)
    """All the run's sheets, which a query may join."""


T = TypeVar("T", bound=Tool)


def likeliest_sheets(question: str, tools: Sequence[T]) -> list[T]:
    """The tools, with only a few of the sheets among them: a closer look at each of hundreds would be slow."""
    sheets = [tool for tool in tools if isinstance(tool, SheetTool)]
    if len(sheets) <= _MOST_WEIGHED:
        return list(tools)

    resources, asked = sheets[0].resources, list(dict.fromkeys(terms(question)))
    vocabularies = {index.file.path: index.record.vocabulary for index in resources.sheets.indexes(resources.indexer)}
    weights: dict[str, dict[str, int]] = {}
    for sheet in sheets:
        vocabulary = vocabularies.get(sheet.file.path)
        in_rows = zip(asked, vocabulary.counts(asked), strict=True) if vocabulary else ()
        in_name = set(terms(split_identifier(sheet.name))).intersection(asked)
        weights[sheet.name] = {term: 1 for term, count in in_rows if count} | dict.fromkeys(in_name, 2)
    rarities = {term: rarity(sum(term in own for own in weights.values()), len(sheets)) for term in asked}

    def fit(name: str) -> tuple[bool, float]:
        return mentions(question, name), sum(rarities[term] * weight for term, weight in weights[name].items())

    best = set(sorted(weights, key=fit, reverse=True)[:_MOST_WEIGHED])
    return [tool for tool in tools if not isinstance(tool, SheetTool) or tool.name in best]
