"""The tool that reports what changed in a section between versions of a document."""

import re
from collections.abc import Sequence
from itertools import pairwise

from agentcli.documents.changes import Change, changes_between
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import subject_terms
from agentcli.documents.model import Block, Passage
from agentcli.documents.sections import find_section
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.periods import Period
from agentcli.question.query import Query
from agentcli.text.sentences import shorten
from agentcli.text.words import split_identifier, terms
from agentcli.tools.base import Offer, QueryArguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.trace.task import Step

MOST_CHANGES = 15
_SAME_DOCUMENT = 0.5
_ABOUT_VERSIONS = frozenset(terms("version draft old older newer different wording text everything overall section"))


class ChangesTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        library, query = self.resources.library, Query(text)
        chosen = library.select(query).indexes
        versions = versions_in(chosen)
        if not versions and chosen:  # one version was named: it changed from the one before
            family = versions_in(library.indexes[:200], like=chosen[-1])
            at = family.index(chosen[-1]) if chosen[-1] in family else 0
            versions = family[max(at - 1, 0) : max(at + 1, 2)]
        if not versions:
            return ToolResult("No two of the documents are versions of each other. Use compare instead.", "empty")
        library.refresh(versions)
        missing = f"No section of these documents matches '{text}'. Name a heading, or 'everything'."
        return report_changes(versions, query, context) or ToolResult(missing, "empty")

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        """Compare hands such a topic over itself, so this bids only when one version is named."""
        selection = self.resources.library.select(query := Query(question))
        asks = re.search(r"\bwhat\b.{0,30}\b(changed|new|added|removed)\b|\bchanges (in|to)\b", question, re.IGNORECASE)
        if not asks or len(selection.indexes) != 1 or query.wants_figure or self.used_in(steps):
            return None
        return Offer(self, min(selection.strength + 0.3, 0.99), "the question asks what changed", question)


def versions_in(indexes: Sequence[DocumentIndex], like: DocumentIndex | None = None) -> list[DocumentIndex]:
    """Those that are versions of one document, oldest first; nothing unless there are two."""
    unique = list(dict.fromkeys(indexes))
    model = like or unique[-1]
    family = [
        index
        for index in unique
        if index.record.vocabulary.overlap(model.record.vocabulary) >= _SAME_DOCUMENT
        or (subject_terms(index) == subject_terms(model) and subject_terms(model))
    ]
    family = [
        i
        for i in family
        if not (i.metadata.subject and model.metadata.subject) or subject_terms(i) & subject_terms(model)
    ]
    return sorted(family, key=_age) if len(family) > 1 else []


def _age(index: DocumentIndex) -> tuple[object, ...]:
    """By period; then by file name, with `v10` after `v9` and `old` before `new`."""
    name = split_identifier(index.name.lower())
    name = re.sub(r"\d+", lambda number: number.group().zfill(8), name)
    return (index.metadata.covers or Period()).order, not re.search(r"\b(old|before|original|draft)\b", name), name


def report_changes(versions: Sequence[DocumentIndex], topic: Query, context: ToolContext) -> ToolResult | None:
    """None if the topic is not a section of the documents."""
    named = {
        t for index in versions for t in (*subject_terms(index), *terms(split_identifier(index.name)))
    } | _ABOUT_VERSIONS
    whole = not set(topic.topic_terms) - named
    sections = [
        None if whole else find_section(i.content.document, topic.text, subject_terms(i) | _ABOUT_VERSIONS)
        for i in versions
    ]
    if not whole and not any(sections):
        return None
    title = "the whole document" if whole else next(section.title for section in reversed(sections) if section)
    texts: list[Sequence[Block]] = [
        index.content.document.blocks if whole else section.blocks if section else ()
        for index, section in zip(versions, sections, strict=True)
    ]
    lines, stated, evidence = [f"Changes in {title}, most significant first:"], [f"Changes in {title}:"], []
    for (old, before), (new, after) in pairwise(zip(versions, texts, strict=True)):
        changes = changes_between(before, after)
        shown = changes[: max(MOST_CHANGES // (len(versions) - 1), 3)]
        heading = f"From {old.name} to {new.name}:" + ("" if changes else " no material change.")
        lines += [heading, *(_line(change, old, new, 220 if context.tight else 600) for change in shown)]
        lines += [f"({len(changes) - len(shown)} lesser changes are not shown.)"] * (len(changes) > len(shown))
        stated += ["", heading, *(f"- {change.kind.capitalize()}: {_words(change, 240)}" for change in shown[:6])]
        evidence += [item for change in shown for item in _evidence(change, old, new)]
    names = tuple(index.name for index in versions)
    return ToolResult("\n".join(lines), "ok", tuple(evidence), "\n".join(stated), consulted=names)


def _words(change: Change, limit: int) -> str:
    return shorten(change.gist, limit) + (f' (was: "{shorten(change.before, limit // 3)}")' if change.before else "")


def _line(change: Change, old: DocumentIndex, new: DocumentIndex, limit: int) -> str:
    holder = old if change.kind == "removed" else new
    return f"- {change.kind} [{holder.name}, page {change.page}] {_words(change, limit)}"


def _evidence(change: Change, old: DocumentIndex, new: DocumentIndex) -> list[Evidence]:
    found = [(old if change.kind == "removed" else new).evidence(Passage(change.page, change.text))]
    return found + ([old.evidence(Passage(change.old_page, change.old_text))] if change.old_page else [])
