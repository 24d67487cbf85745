"""The pictures of a document tool's result, and what it says of the figures that it does not show."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.analysis import reading
from agentcli.analysis.pictures import (
    NO_VISION,
    View,
    figures_beside,
    figures_of,
    has_whole_pages,
    look_at,
    not_seen,
    page_view,
)
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, ToolResult, Unseen
from agentcli.evidence.unseen_figures import figure_warnings, named
from agentcli.tools.context import ToolContext

NOT_SHOWN = "Figures that are not shown: {places}. If the answer may be in one, look at it with `view`."
DO_NOT_GUESS = "Do not guess what a figure shows. If the answer may be in one, say that it was not read."
NO_ROOM = "a small model is shown one picture at most, and only of a page with little text"
_UNASKED = 3


def with_pictures(result: ToolResult, library: Library, context: ToolContext, asked: bool = False) -> ToolResult:
    """The figures beside the best passages: all that fit if they were `asked` for, or else those with little text."""
    if result.statement and not asked:
        return result
    passages = [piece for piece in result.evidence if piece.kind in ("passage", "cell") and not piece.picture]
    indexes = {index.name: index for index in library.named({piece.doc for piece in passages})}
    passages = [piece for piece in passages if piece.doc in indexes]
    beside = [figures_beside(indexes[piece.doc], piece) for piece in passages]
    figures = _distinct([view for views in beside for view in views])

    chosen = []
    if asked:  # a page may show what was not taken for a figure
        for piece, views in zip(passages, beside, strict=True):
            index = indexes[piece.doc]
            chosen += views or ([page_view(index, piece.page or 1)] if has_whole_pages(index) else [])
    elif context.in_view is not None:
        leading = list(dict.fromkeys((piece.doc, piece.page) for piece in passages))[:_UNASKED]
        chosen = [view for view in figures if (view.place.doc, view.place.page) in leading and view.has_little_text]
        chosen = chosen[:_UNASKED]
    return _showing(result, _distinct(chosen)[: context.pictures], figures, context, asked)


def view_document(index: DocumentIndex, pages: Sequence[int] | None, start: int, context: ToolContext) -> ToolResult:
    """These pages or, given none, all the figures: as many as fit from number `start` on, each with its text."""
    views = [view for view in figures_of(index) if pages is None or view.place.page in pages]
    if has_whole_pages(index) and (pages or not views):
        views = _distinct([*(page_view(index, page) for page in pages or range(1, index.metadata.pages + 1)), *views])
    if views and start >= len(views):
        raise ToolError(f"There are only {len(views)} pictures, so start must be below that")

    chosen = views[start:][: context.pictures or None]
    texts = index.content.printed
    if pages is None and index.metadata.paging == "none":
        texts = [text for text in texts if any(view.mark in text.text for view in chosen)]
    else:
        texts = [text for text in texts if text.page in _pages_around(chosen, views, pages)]
    result = reading.part_of([index.evidence(text) for text in texts], context.observation_tokens, 0)

    notes = ["Not all of their text fits here: read on without `view`."] if result.more else []
    if not views:
        notes.append(f"{index.name} has no pictures{' there' if pages else ''}, and its pages cannot be drawn.")
    elif pages is None and len(chosen) < len(views):
        notes.append(f"All that there is to view: {named([view.place for view in views])}.")
    end, figures = start + len(chosen), [view for view in chosen if view in figures_of(index)]
    result = replace(result, notes=tuple(notes), more={"start": end} if end < len(views) else None)
    return _showing(result, chosen[: context.pictures], figures, context, asked=True)


def _pages_around(chosen: Sequence[View], views: Sequence[View], pages: Sequence[int] | None) -> set[int | None]:
    """Slides that were asked for are read even if they have no picture."""
    return {view.place.page for view in chosen} | (set(pages or ()) - {view.place.page for view in views})


def _showing(
    result: ToolResult, chosen: Sequence[View], figures: Sequence[View], context: ToolContext, asked: bool
) -> ToolResult:
    pictures: list[Evidence] = []
    unseen: list[Unseen] = []
    if chosen:
        pictures, unseen = look_at(chosen, known=() if asked else context.in_view or ())

    notes = list(result.notes)
    others = [view for view in figures if view not in chosen]
    if not context.pictures or context.tight:
        unseen += not_seen(others, NO_ROOM if context.pictures else NO_VISION)
    elif others:
        notes.append(NOT_SHOWN.format(places=named([view.place for view in others])))
    if asked and not context.pictures and not unseen:
        notes.append(f"Only the text is given, as {NO_VISION}.")
    if unseen:
        notes.append(" ".join([*figure_warnings(unseen), DO_NOT_GUESS]))

    status = "ok" if pictures else result.status
    evidence = (*result.evidence, *pictures)
    return replace(result, status=status, evidence=evidence, notes=tuple(notes), unseen_figures=tuple(unseen))


def _distinct(views: Sequence[View]) -> list[View]:
    return list(dict.fromkeys(views))
