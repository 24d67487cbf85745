"""Reports what changed in a section between versions of a document."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agentcli.documents.changes import Change, changes_between
from agentcli.documents.index import DocumentIndex
from agentcli.documents.layout.blocks import LABELLED
from agentcli.documents.library import subject_terms
from agentcli.documents.model import Block, Passage
from agentcli.documents.sections import find_section
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.periods import Period
from agentcli.question.query import Query
from agentcli.text.sentences import shorten
from agentcli.text.words import split_identifier, terms

MOST_CHANGES = 15
_BRIEF = 240
_SAME_DOCUMENT = 0.5
_ABOUT_VERSIONS = frozenset(
    terms("version draft old older newer different wording text everything overall section two")
)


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


def report_changes(versions: Sequence[DocumentIndex], topic: str, brief: bool, exactly: bool) -> ToolResult | None:
    """None if the topic is no section. With `exactly`, the section's heading must have all of the topic's words."""
    names = (term for index in versions for term in (*subject_terms(index), *terms(split_identifier(index.name))))
    wanted = set(terms(topic) if exactly else Query(topic).topic_terms) - {*names, *_ABOUT_VERSIONS}
    title = "the whole document"
    texts: list[Sequence[Block]] = [index.content.document.blocks for index in versions]
    if wanted:
        sections = [find_section(i.content.document, topic, subject_terms(i) | _ABOUT_VERSIONS) for i in versions]
        title = next((section.title for section in reversed(sections) if section), "")
        if not title or (exactly and wanted != set(terms(LABELLED.sub("", title))) - _ABOUT_VERSIONS):
            return None
        texts = [section.blocks if section else () for section in sections]
    stated, notes, evidence = [f"Changes in {title}:"], [], []
    for (old, before), (new, after) in pairwise(zip(versions, texts, strict=True)):
        changes = changes_between(before, after)
        shown = changes[: max(MOST_CHANGES // (len(versions) - 1), 3)]
        heading = f"From {old.name} to {new.name}"
        stated += ["", f"{heading}:" if changes else f"{heading}: no material change."]
        stated += [f"- {change.kind.capitalize()}: {_words(change)}" for change in shown]
        count = f"{len(shown)} of {len(changes)} changes are shown, the weightiest first"
        notes.append(f"{heading}, in {title}: {count if changes else 'no material change'}.")
        if len(changes) > len(shown):
            stated.append("Lesser changes are not shown.")
        evidence += [item for change in shown for item in _evidence(change, old, new, brief)]
    consulted = tuple(index.name for index in versions)
    return ToolResult(evidence=tuple(evidence), statement="\n".join(stated), consulted=consulted, notes=tuple(notes))


def _words(change: Change) -> str:
    gist = shorten(change.gist, _BRIEF)
    return f'{gist} (was: "{shorten(change.before, _BRIEF // 3)}")' if change.before else gist


def _evidence(change: Change, old: DocumentIndex, new: DocumentIndex, brief: bool) -> list[Evidence]:
    holder = old if change.kind == "removed" else new
    text = shorten(change.gist, _BRIEF) if brief else change.text
    found = [replace(holder.evidence(Passage(change.page, text)), label=change.kind)]
    if change.old_page:
        found.append(replace(old.evidence(Passage(change.old_page, change.old_text)), label="before"))
    return found
