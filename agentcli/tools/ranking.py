"""Ranks tools for a question, by their descriptions and by what they read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.config.settings import ModelSettings
from agentcli.models.embeddings import Embedder
from agentcli.text.words import mentions, split_identifier, terms
from agentcli.tools.base import Tool
from agentcli.tools.context import Resources
from agentcli.tools.sheets import likeliest_sheets

_BY_WORDS_ALONE = 4  # tools; among more, meaning counts too


@dataclass(frozen=True)
class Fit:
    tool: Tool
    score: float
    held: frozenset[str]
    """The question's terms that stand in what the tool reads."""


def rank_tools(question: str, tools: Sequence[Tool], resources: Resources) -> list[Fit]:
    """Best first. A word counts for less the more tools have it. Of many sheets, only the likeliest are given."""
    tools = likeliest_sheets(question, tools)
    asked = set(terms(question))
    texts = [f"{split_identifier(tool.name)}: {tool.description}" for tool in tools]
    held = [frozenset(tool.holds(asked)) for tool in tools]
    known = [own | asked.intersection(terms(text)) for own, text in zip(held, texts, strict=True)]
    weight = {term: 1 / (sum(term in own for own in known) or 1) / len(asked) for term in asked}
    scores = [sum(weight[term] for term in own) for own in known]
    for number, tool in enumerate(tools):
        if mentions(question, tool.name):
            scores[number] += 1

    if len(tools) > _BY_WORDS_ALONE:
        indexer = resources.indexer
        if not indexer.embedder.local:
            indexer = replace(indexer, embedder=Embedder(ModelSettings()))
        cosines = indexer.embed(texts, "tools") @ indexer.embedder.question(question)[0]
        meanings = map(indexer.embedder.nearness, cosines.tolist())
        scores = [score + meaning for score, meaning in zip(scores, meanings, strict=True)]
    return sorted(map(Fit, tools, scores, held), key=lambda fit: -fit.score)
