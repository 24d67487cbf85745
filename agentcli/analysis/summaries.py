"""Picks the sentences that stand for each part of a long text, so that a summary can cover all of it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.model import Passage
from agentcli.errors import DocumentError
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.text.coverage import PICKED_SENTENCES, coverage_of
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import terms

T = TypeVar("T")
WHOLE = "This is the whole text of {what}."
PICKED = "Based on sentences picked from every part of {what}, within {tokens:,} tokens."
PICKED_COVERAGE = "Based on sentences picked from every part of {what}, and not on all of its text."
_PLACE_TOKENS = 12
_FEWEST_TOKENS = 70  # for a part or a file: one sentence and its place
_LONGEST_SENTENCE = 400
_FEWEST_TERMS = 5
_OPENS_A_SECTION, _HAS_A_FIGURE, _FRAGMENT = 1.4, 1.3, 0.3


def overview(index: DocumentIndex, passages: Sequence[Passage], tokens: int, what: str) -> ToolResult:
    """All the passages if they fit. Otherwise their telling sentences, in order."""
    if sum(estimate_tokens(passage.text) + _PLACE_TOKENS for passage in passages) <= tokens:
        return ToolResult(evidence=tuple(map(index.evidence, passages)), notes=(WHOLE.format(what=what),))
    return ToolResult(
        evidence=_picked(index, passages, tokens),
        notes=(PICKED.format(what=what, tokens=tokens),),
        coverage=PICKED_COVERAGE.format(what=what),
    )


def folder_overview(library: Library, tokens: int, start: int) -> ToolResult:
    """Each file gets the same room. Files beyond those that can have a sentence are left for the next call."""
    end = start + max(tokens // _FEWEST_TOKENS, 1)
    indexes = library.indexes[start:end]
    evidence: list[Evidence] = []
    skipped = {item.doc: item.reason for item in library.skipped}
    read: list[str] = []
    partly, incomplete = 0, library.incomplete()
    for index in indexes:
        try:
            with library.passing(index):
                library.refresh([index])
                own = overview(index, index.content.passages, tokens // len(indexes), index.name)
            evidence += own.evidence
            if own.coverage or index.name in incomplete:
                partly += 1
            read.append(index.name)
        except DocumentError as error:
            skipped[index.name] = str(error)
    unread = len(library.indexes) + len(library.skipped) - len(read)
    here = coverage_of(len(read) - partly, partly, unread, PICKED_SENTENCES)
    # Where one call cannot hold every file, each has room for about a sentence.
    so_far = coverage_of(len(read) - partly, start + partly, unread - start, PICKED_SENTENCES)
    return ToolResult(
        status="ok" if evidence else "empty",
        evidence=tuple(evidence),
        consulted=tuple(read),
        skipped=skipped,
        notes=(PICKED.format(what="each file", tokens=tokens), here) if partly else (here,),
        coverage=so_far,
        more={"start": end} if end < len(library.indexes) else None,
    )


def split_evenly(items: Sequence[T], sizes: Sequence[int], count: int) -> list[list[T]]:
    """At most `count` runs of about the same size."""
    runs: dict[int, list[T]] = {}
    before, total = 0, sum(sizes) or 1
    for item, size in zip(items, sizes, strict=True):
        runs.setdefault(min(int((before + size / 2) * count / total), count - 1), []).append(item)
        before += size
    return list(runs.values())


def _picked(index: DocumentIndex, passages: Sequence[Passage], tokens: int) -> tuple[Evidence, ...]:
    """A sentence scores by how much the text speaks of its words. Words that have been picked then count for less."""
    lines = [(passage, line) for passage in passages for line in _lines(passage)]
    found = [set(terms(line)) for _, line in lines]
    counts = Counter(term for own in found for term in own)
    weights = {term: math.log(1 + count) * math.log(1 + len(lines) / count) for term, count in counts.items()}
    costs = [estimate_tokens(line) + _PLACE_TOKENS for _, line in lines]
    boosts = [
        _boost(line, opens=not n or lines[n - 1][0].section != passage.section) / math.sqrt(costs[n])
        for n, (passage, line) in enumerate(lines)
    ]

    parts = _parts([passage.section for passage, _ in lines], costs, max(tokens // _FEWEST_TOKENS, 1))
    shares = [math.sqrt(sum(costs[n] for n in part)) for part in parts]
    spent, kept = [0] * len(parts), set[int]()
    # The part that has had least of its share picks next, so each has a sentence before any has two.
    while open_parts := [place for place, part in enumerate(parts) if part]:
        place = min(open_parts, key=lambda place: spent[place] / shares[place])
        room = tokens - sum(spent)
        if not spent[place]:  # the other parts still need their first sentences
            room -= _FEWEST_TOKENS * (spent.count(0) - 1)
        fitting = [n for n in parts[place] if costs[n] <= room and not (spent[place] and _is_fragment(lines[n][1]))]
        if not fitting and spent[place]:
            parts[place] = []
            continue
        best = max(fitting or parts[place], key=lambda n: boosts[n] * sum(weights[term] for term in found[n]))
        kept.add(best)
        parts[place].remove(best)
        spent[place] += costs[best]
        weights |= {term: weights[term] / 2 for term in found[best]}
    return tuple(
        replace(index.evidence(passage), text="\n".join(line for _, line in own), cells=())
        for passage, own in groupby((lines[n] for n in sorted(kept)), key=lambda pair: pair[0])
    )


def _boost(line: str, opens: bool) -> float:
    if _is_fragment(line):
        return _FRAGMENT
    return (_OPENS_A_SECTION if opens else 1) * (_HAS_A_FIGURE if read_figures(line) else 1)


def _is_fragment(line: str) -> bool:
    """Such as a line of a menu or of metadata."""
    return len(terms(line)) < _FEWEST_TERMS or not line.rstrip('"”’)').endswith((".", "!", "。", "…"))


def _lines(passage: Passage) -> list[str]:
    """Its sentences, without the headings. A table is given by its first rows."""
    if passage.is_table:
        return [shorten(passage.text, _LONGEST_SENTENCE)]
    return [shorten(line, _LONGEST_SENTENCE) for line in sentences(passage.text) if line not in passage.section]


def _parts(sections: Sequence[str], sizes: Sequence[int], most: int) -> list[list[int]]:
    """Line numbers by section, at the deepest level of headings that gives no more than `most` parts."""
    numbers = range(len(sections))
    for depth in (4, 3, 2, 1):
        paths = [section.split(" › ")[:depth] for section in sections]
        runs = [list(run) for _, run in groupby(numbers, key=paths.__getitem__)]
        if most // 2 <= len(runs) <= most:
            return runs
    return split_evenly(numbers, sizes, most)
