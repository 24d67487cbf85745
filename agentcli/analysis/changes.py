"""Reports what changed between versions of a document: as many changes as fit, and a count of them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from agentcli.analysis.change_lists import as_change, as_evidence, as_lines, cost_of
from agentcli.analysis.versions import STAGE_WORDS, is_order_known, series_period
from agentcli.documents.changes import Edit, changes_between
from agentcli.documents.changes.units import unnumbered
from agentcli.documents.index import DocumentIndex
from agentcli.documents.layout.outline import LABELLED
from agentcli.documents.sections import Section, find_section
from agentcli.documents.selection import subject_terms
from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, Revision, ToolResult
from agentcli.question.query import Query
from agentcli.text.sentences import listed
from agentcli.text.words import split_identifier, terms, words

_STATED_TOKENS = 3800
_SKIMMED = 15
_ABOUT_VERSIONS = frozenset(terms(f"different wording text everything overall section two {' '.join(STAGE_WORDS)}"))


@dataclass(frozen=True)
class _Step:
    """From one version to the next."""

    old: DocumentIndex
    new: DocumentIndex
    edits: list[Edit]
    summary: str


def report_changes(
    versions: Sequence[DocumentIndex], topic: str, brief: bool, exactly: bool, tokens: int = _STATED_TOKENS,
    start: int = 0, ordered: bool = False,
) -> ToolResult | None:  # fmt: skip
    """A topic that is a heading narrows the comparison. Any other puts the changes that mention it first.

    With `exactly`, the heading must have all of the topic's words, or the result is None. `brief` is for a small
    model, which is not made to read the list: the statement is its answer, and has only the changes that mention
    the topic. `ordered`: the caller chose the order.
    """
    wanted = topic_terms(versions, topic, exactly)
    sections = sections_on(versions, topic) if wanted else []
    if exactly and wanted and not (sections and _is_titled(sections[-1], wanted)):
        return None
    parts: Sequence[Section | None] = sections or [None] * len(versions)
    steps = [
        _step(old, new, before, after, frozenset() if sections else wanted, ordered)
        for (old, before), (new, after) in pairwise(zip(versions, parts, strict=True))
    ]
    title = f"Changes in {sections[-1].title}:" if sections else "Changes in the whole document:"
    if brief and wanted and not sections:
        said = " or ".join(dict.fromkeys(f"“{word}”" for word in words(topic) if wanted.intersection(terms(word))))
        title, steps = f"Changes that mention {said}:", [_narrowed(step, wanted) for step in steps]
        if not any(step.edits for step in steps):
            names = tuple(index.name for index in versions)
            return ToolResult(status="empty", notes=(f"No change mentions {said}.",), consulted=names)

    # Each step gets its turn, so that one with many changes does not crowd out the others.
    turns = zip_longest(*([(step, edit) for edit in step.edits] for step in steps))
    every = sorted((item for turn in turns for item in turn if item), key=lambda item: not item[1].weight)
    if start and start >= len(every):
        raise ToolError(f"There are only {len(every)} changes, so start must be below that")
    count = _count_within([edit for _, edit in every[start:]], _STATED_TOKENS if brief else tokens, start)
    shown = every[start : start + count]
    if brief and any(edit.weight for _, edit in every[start + count :]):
        shown = shown[: _count_to_skim([edit for _, edit in shown])]
    left = len(every) - start - len(shown)

    stated = [title]
    for step in steps:
        own = [edit for owner, edit in shown if owner is step]
        stated += ["", step.summary, *as_lines(own, with_headings=not series_period(step.old, step.new))]
    counts = [step.summary for step in steps]
    if left or start:
        counts.append(_what_is_left(start, left))
        stated += ["", f"{counts[-1]} `agentcli replay --full` shows them all."]
    tally = Evidence("tool", "changes", "\n".join([title, *counts]))
    return ToolResult(
        evidence=(*as_evidence([(step.old, step.new, edit) for step, edit in shown]), tally),
        statement="\n".join(stated),
        consulted=tuple(index.name for index in versions),
        notes=("The changes tool lists the others.",) if left and exactly else (),
        more={"start": start + len(shown)} if left else None,
        changes=tuple(
            Revision(step.summary, tuple(as_change(step.old, step.new, edit) for edit in step.edits)) for step in steps
        ),
    )


def topic_terms(versions: Sequence[DocumentIndex], topic: str, exactly: bool = False) -> frozenset[str]:
    """Without those that only name the versions."""
    names = (term for index in versions for term in (*subject_terms(index), *terms(split_identifier(index.name))))
    return frozenset(terms(topic) if exactly else Query(topic).topic_terms) - {*names, *_ABOUT_VERSIONS}


def sections_on(versions: Sequence[DocumentIndex], topic: str) -> list[Section]:
    """The section in each version, or nothing if one lacks it: it may only have been renamed."""
    found = [find_section(i.content.document, topic, subject_terms(i) | _ABOUT_VERSIONS) for i in versions]
    sections = [section for section in found if section]
    titles = [set(terms(LABELLED.sub("", section.title))) for section in sections]
    agree = all(2 * len(title & titles[0]) >= len(title) for title in titles)
    return sections if len(sections) == len(versions) and agree else []


def _is_titled(section: Section, wanted: frozenset[str]) -> bool:
    return wanted == set(terms(LABELLED.sub("", unnumbered(section.title)))) - _ABOUT_VERSIONS


def _step(
    old: DocumentIndex,
    new: DocumentIndex,
    before: Section | None,
    after: Section | None,
    topic: frozenset[str],
    ordered: bool,
) -> _Step:
    period = series_period(old, new)
    whole = old.content.document.blocks, new.content.document.blocks
    edits = changes_between(*((before.blocks, after.blocks) if before and after else whole), period)
    if topic:
        edits.sort(key=lambda edit: -_mentions(edit, topic))
    summary = f"From {old.name} to {new.name}: {_tally(edits)}."
    if before and not period and (elsewhere := len(changes_between(*whole)) - len(edits)) > 0:
        summary += f" Other sections have {elsewhere} more. To get those too, name no section."
    if not ordered and not is_order_known(old, new):
        summary += f" The names do not say which is older, and {old.name} is taken to be."
    if unread := [index.name for index in (old, new) if index.metadata.empty_pages or index.metadata.unread]:
        summary += f" Parts of {listed(unread)} could not be read, and were not compared."
    return _Step(old, new, edits, summary)


def _narrowed(step: _Step, topic: frozenset[str]) -> _Step:
    kept = [edit for edit in step.edits if _mentions(edit, topic)]
    return replace(step, edits=kept, summary=f"{step.summary} Of these, {len(kept)} on that subject.")


def _mentions(edit: Edit, topic: frozenset[str]) -> int:
    columns = edit.first.block.text if edit.first.row else ""
    text = " ".join([*edit.first.headings[-1:], columns, *(unit.text for unit in (*edit.old, *edit.new))])
    return len(topic.intersection(terms(text))) if edit.weight else 0


def _tally(edits: Sequence[Edit]) -> str:
    kinds = Counter(edit.kind.replace("reworded", "changed") for edit in edits if edit.weight)
    parts = [f"{kinds[kind]} {kind}" for kind in ("added", "removed", "changed", "moved") if kinds[kind]]
    if routine := len(edits) - kinds.total():
        parts.append(f"{routine} brought up to date")
    return ", ".join(parts) or "no change in wording"


def _count_within(edits: Sequence[Edit], tokens: int, start: int) -> int:
    """How many fit. Those that only bring a report up to date are listed when they are asked for."""
    for count, edit in enumerate(edits):
        tokens -= cost_of(edit)
        if not edit.weight and (not start or edits[0].weight):
            return count
        if tokens < 0:
            return max(count, 1)
    return len(edits)


def _count_to_skim(edits: Sequence[Edit]) -> int:
    """A list that cannot be complete had better be short. Rows are quick to read, and do not count."""
    passages = [number for number, edit in enumerate(edits) if not edit.first.row]
    return passages[_SKIMMED] if len(passages) > _SKIMMED else len(edits)


def _what_is_left(start: int, left: int) -> str:
    opening = f"The first {start} changes are skipped." if start else "Only the weightiest changes are listed."
    if not left:
        return f"{opening} These are the last."
    return f"{opening} There {'is' if left == 1 else 'are'} {left} more."
