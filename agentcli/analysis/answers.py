"""Puts one question to some documents: certain cells first, then the passages to read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.analysis.changes import report_changes
from agentcli.analysis.excerpts import (
    convincing_sentence,
    excerpts_within_budget,
    passages_within_budget,
    without_repeats,
)
from agentcli.analysis.figures import COLUMNS, GAP, CellFinder, Figures, ends_before, table_rows
from agentcli.analysis.hits import left_out_note, split_at_the_fall, with_places_asked_for
from agentcli.analysis.unmentioned import unmentioned_names
from agentcli.analysis.versions import versions_in
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.search.paging import search_in_pages
from agentcli.documents.search.ranking import Hit, under_their_headings
from agentcli.documents.selection import Target
from agentcli.evidence.model import Evidence, StatedClaim, Table, ToolResult
from agentcli.evidence.observation import entry
from agentcli.models.chat import estimate_tokens
from agentcli.question.parsed import ParsedQuestion
from agentcli.question.parser import parse_question
from agentcli.question.query import Query
from agentcli.text.sentences import listed
from agentcli.text.words import terms

ONLY_THE_BEST = "These are only the best passages of each file. A file's own tool gives more."
_FEWEST_TOKENS = 120
_SHORT_TEXT = 8000  # characters


@dataclass(frozen=True)
class Budget:
    """How much an observation may hold."""

    tokens: int
    excerpts: bool = False
    """Passages are cut to their best lines, for a small model."""
    passages: int | None = None
    """At most this many from one search."""


def answer_from(
    targets: Sequence[Target], query: Query, budget: Budget, each: bool, start: int = 0, library: Library | None = None
) -> ToolResult:
    """With `each`, every document gets a share of the room. `start` goes on from an earlier result.

    With the `library` that the targets were chosen from, its other files are searched too.
    """
    consulted = tuple(dict.fromkeys(target.index.name for target in targets))
    result = ToolResult(status="empty") if start else by_code(targets, query, budget)
    if is_settled(result) and budget.excerpts:
        return replace(result, consulted=consulted)

    # Excerpts go on by leaving out what fits in so many results, so each must have the room of the first.
    tokens = _room_beside(by_code(targets, query, budget) if start and budget.excerpts else result, budget)
    latest = {target.index: target for target in targets}.values()
    groups = [[target] for target in latest] if each else [list(latest)]
    share = replace(budget, tokens=max(tokens // len(groups), _FEWEST_TOKENS))

    found: list[Evidence] = []
    notes, more = list(result.notes), None
    unseen: tuple[str, ...] = ()
    warnings: list[str] = []
    for group in groups:
        searched, doubts = search_in_pages(library, group, query, spread=not budget.excerpts, goes_on=start > 0)
        notes += doubts
        hits = without_repeats(under_their_headings(with_places_asked_for(searched.hits, query)))
        strong, weak = hits, list[Hit]()
        if not budget.excerpts and is_long([target.index for target in group]):
            strong, weak = split_at_the_fall(hits, {*searched.matching, *_asked_about(library, group, query)})
        hits = [*strong, *weak]

        leads = not result.evidence and len(groups) == 1
        passages, following = _passages(strong if start < len(strong) else hits, query, share, start, leads)
        if weak and start < len(strong) and following is None:
            following = len(strong)
            if not each:
                notes.append(left_out_note(weak))

        found += passages
        warnings += searched.warnings
        consulted = tuple(dict.fromkeys((*consulted, *searched.searched)))
        if len(searched.matching) > 1:
            shown = {item.doc for item in (*result.evidence, *passages)} | _shown_before(hits, query, share, start)
            unseen = searched.left_out(shown)
        if not passages:
            notes.append(f"Nothing{' more' if start else ''} in {listed([t.index.name for t in group])} matches.")
        if following and not each:
            more = {"start": following}

    if each and not budget.excerpts:
        notes.append(ONLY_THE_BEST)
    evidence = (*result.evidence, *_once(found, notes))
    indexes = [target.index for target in latest]
    # Of a short text a model sees everything, and can judge for itself whom it is about.
    unmentioned = unmentioned_names(query, indexes, evidence) if is_long(indexes) and not result.statement else ()
    if unmentioned:
        notes.append(f"There is no mention of {listed(unmentioned)} in {listed(consulted)}.")
    result = replace(result, status="ok" if evidence else "empty", unmentioned=unmentioned, unseen=unseen)
    result = replace(result, advice=next(iter(warnings), ""))  # with `each`, one stands for all
    return replace(result, evidence=evidence, notes=tuple(notes), consulted=consulted, more=more)


def is_long(indexes: Sequence[DocumentIndex]) -> bool:
    return sum(len(passage.text) for index in indexes for passage in index.content.passages) > _SHORT_TEXT


def is_settled(result: ToolResult) -> bool:
    """Whether no model is needed."""
    return bool(result.statement or (result.question and not result.question.leftover))


def by_code(targets: Sequence[Target], query: Query, budget: Budget) -> ToolResult:
    """The certain cells and changes, with a statement if they answer the whole question."""
    question, finder = parse_question(query.text), CellFinder(targets, query)
    question = replace(question, subjects=tuple(sorted(finder.subjects)))
    late = [target for target in targets if ends_before(target.index, target.period)]
    notes = [f"{t.index.name} reports on the {t.index.metadata.covers}, so not on {t.period}." for t in late]
    if len(late) == len(targets) and not question.leftover and finder.has_row(" and ".join(question.measures)):
        return ToolResult(status="empty", notes=tuple(notes), question=question)

    figures = Figures(unmatched=list(question.measures)) if question.leftover else finder.answer(question)
    changes = _changes(targets, question, figures, budget)
    unmatched = [word for measure in figures.unmatched for word in measure.split() if word not in question.leftover]
    leftover = (*question.leftover, *(word for word in unmatched if not set(terms(word)) & finder.subjects))
    statements = [*(statement.text for statement in figures.statements), *(item.statement for item in changes)]
    if figures.unmatched or not statements:
        leftover = leftover or (question.operation,)

    needs_all_room = budget.excerpts and query.wants_words  # cells would halve a small model's passages
    if not figures.series and not changes and not needs_all_room:
        figures = finder.topic()
    rows = [row for series in figures.series for row in table_rows(series)]
    notes += [f"{row[5]} has no certain cell for {row[0]}, {row[1]}." for row in rows if row[2] == GAP]
    values = tuple(point.found.figure.value if point else None for series in figures.series for point in series.points)
    is_series = any(len(series.points) > 1 for series in figures.series)
    # A small model mistakes a change that nobody asked for for one of the source's figures.
    evidence = [item for item in figures.evidence if item.kind == "cell" or not (leftover and budget.excerpts)]
    return ToolResult(
        evidence=(*evidence, *(item for report in changes for item in report.evidence)),
        statement="" if leftover else "\n\n".join(statements),
        claims=() if leftover else _claims(figures, changes),
        table=Table(COLUMNS, tuple(rows), values) if is_series else None,
        notes=(*notes, *(note for report in changes for note in report.notes)),
        question=replace(question, leftover=leftover),
        changes=tuple(revision for report in changes for revision in report.changes),
    )


def _room_beside(result: ToolResult, budget: Budget) -> int:
    """The tokens that are left for passages."""
    share = budget.tokens // 2 if result.statement or (result.evidence and budget.excerpts) else budget.tokens
    return min(share, budget.tokens - sum(estimate_tokens(entry(item)) for item in result.evidence))


def _claims(figures: Figures, changes: Sequence[ToolResult]) -> tuple[StatedClaim, ...]:
    lists = (StatedClaim(report.statement, report.evidence) for report in changes)
    return (*(statement.claim for statement in figures.statements), *lists)


def _changes(targets: Sequence[Target], question: ParsedQuestion, figures: Figures, budget: Budget) -> list[ToolResult]:
    """A measure that is no row may be a section, whose change is a change of words. It then counts as matched."""
    versions = versions_in([target.index for target in targets])
    if question.operation != "change" or question.leftover or not versions:
        return []
    reports = []
    for measure in list(figures.unmatched) if question.measures else [""]:
        if report := report_changes(versions, measure, brief=budget.excerpts, exactly=True, tokens=budget.tokens):
            reports.append(report)
            figures.unmatched = [other for other in figures.unmatched if other != measure]
    return reports


def _asked_about(library: Library | None, targets: Sequence[Target], query: Query) -> list[str]:
    """The files that the question names, or whose periods it asks about."""
    are_named = library is not None and library.select(query).is_named
    return [target.index.name for target in targets if are_named or target.period or query.over_time]


def _shown_before(hits: Sequence[Hit], query: Query, budget: Budget, start: int) -> set[str]:
    """The files in the results that this one goes on from."""
    if not budget.excerpts:
        return {hit.index.name for hit in hits[:start]}
    return {item.doc for earlier in range(start) for item in _passages(hits, query, budget, earlier, False)[0]}


def _passages(
    hits: Sequence[Hit], query: Query, budget: Budget, start: int, leads: bool
) -> tuple[list[Evidence], int | None]:
    """What to show, and the `start` that gives more, if there is any."""
    if budget.excerpts:
        if budget.passages is not None:
            hits = hits[: budget.passages * (start + 1)]
        excerpts = excerpts_within_budget(hits, query, budget.tokens, start)
        is_all = {hit.passage.text for hit in hits} <= {item.text for item in excerpts}
        return excerpts, start + 1 if excerpts and not is_all else None
    passages = passages_within_budget(hits[start:][: budget.passages], budget.tokens)
    following = start + len(passages) if start + len(passages) < len(hits) else None
    sentence = convincing_sentence(hits, query) if leads and not start else None
    if sentence and sentence.text.strip() != passages[0].text:
        return [sentence, *passages], following
    return passages, following


def _once(found: Sequence[Evidence], notes: list[str]) -> list[Evidence]:
    """A passage that several documents share is shown once, and the others are named."""
    holders: dict[str, list[Evidence]] = {}
    for item in found:
        holders.setdefault(item.text, []).append(item)
    for first, *others in holders.values():
        if names := list(dict.fromkeys(item.doc for item in others if item.doc != first.doc)):
            notes.append(f'The passage of {first.doc} that begins "{first.text[:40]}" also stands in {listed(names)}.')
    return [same[0] for same in holders.values()]
