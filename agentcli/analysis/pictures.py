"""Adds pictures to what was read of a document: those asked for, and those of pages that say little in words."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.local import LocalIndex
from agentcli.documents.model import Passage
from agentcli.documents.pictures import IMAGE_SUFFIXES
from agentcli.documents.pictures.cache import save_picture
from agentcli.errors import DocumentError
from agentcli.evidence.model import Evidence, Unseen

NO_VISION = "the model takes no pictures"
NOT_STORED = "the shared store holds only the text"
UNCAPTIONED = "(no caption)"
_LITTLE_TEXT = 700  # characters


@dataclass(frozen=True)
class View:
    """What one picture shows: a whole page where the format can be drawn, and otherwise one figure."""

    index: DocumentIndex
    place: Evidence
    block: int | None = None
    """The figure's place in the document. None for a whole page."""
    mark: str = ""

    @property
    def has_little_text(self) -> bool:
        """Where there are no pages, its section is what counts."""
        place, passages = self.place, self.index.content.passages
        if place.paging == "none":
            size = sum(len(passage.text) for passage in passages if passage.section == place.section)
        else:
            size = sum(len(passage.text) for passage in passages if passage.page == place.page)
        return size < _LITTLE_TEXT


def has_whole_pages(index: DocumentIndex) -> bool:
    return index.file.path.suffix.lower() in (".pdf", *IMAGE_SUFFIXES) and not index.file.loader


def figures_of(index: DocumentIndex) -> list[View]:
    """In the document's order."""
    return index.content.remembered(("figures", index.name), lambda: _figures_of(index))


def page_view(index: DocumentIndex, page: int) -> View:
    with_figure = (view for view in figures_of(index) if view.place.page == page and view.block is None)
    return next(with_figure, None) or View(index, index.evidence(Passage(page, UNCAPTIONED)))


def figures_beside(index: DocumentIndex, piece: Evidence | Passage) -> list[View]:
    """Those on its page or, where there are no pages, in its passage."""
    views = figures_of(index)
    if index.content.document.paging != "none":
        return [view for view in views if view.place.page == piece.page]

    opening = piece.text.strip("…\n ").partition("\n")[0]  # it may be only a part of its passage
    holders = (own.text for own in index.content.passages if own.section == piece.section and opening in own.text)
    text = piece.text + "".join(holders) if views else ""
    return [view for view in views if view.mark in text]


def look_at(views: Iterable[View], known: Collection[str] = ()) -> tuple[list[Evidence], list[Unseen]]:
    """Their pictures as evidence, less the `known` ones, and those that cannot be shown."""
    from agentcli.documents.pictures.viewing import Viewer

    pictures, unseen = [], []
    viewers: dict[DocumentIndex, Viewer] = {}
    for view in views:
        if not isinstance(view.index, LocalIndex):
            unseen.append(Unseen(view.place, NOT_STORED))
            continue

        viewer = viewers.setdefault(view.index, Viewer(view.index.file))
        try:
            data = viewer.page(view.place.page or 1) if view.block is None else viewer.figure(view.block)
        except (DocumentError, OSError) as error:
            unseen.append(Unseen(view.place, str(error)))
            continue
        if (name := save_picture(data)) not in known:
            pictures.append(replace(view.place, picture=name))
    return pictures, unseen


def not_seen(views: Sequence[View], reason: str) -> list[Unseen]:
    return [Unseen(view.place, reason) for view in views]


def _figures_of(index: DocumentIndex) -> list[View]:
    content, views = index.content, []
    captions: dict[int, list[str]] = {page: [] for page in content.document.empty_pages}
    for number, block in enumerate(content.document.blocks):
        if (illustration := block.illustration) is None:
            continue
        if has_whole_pages(index) and not illustration.is_attached:
            captions.setdefault(block.page, []).append(illustration.caption)
            continue

        section = next((own.section for own in content.passages if illustration.mark in own.text), "")
        passage = Passage(block.page, illustration.caption or UNCAPTIONED, section, line=block.line)
        views.append(View(index, index.evidence(passage), number, illustration.mark))

    for page, own in captions.items():
        caption = "; ".join(filter(None, dict.fromkeys(own))) or UNCAPTIONED
        views.append(View(index, index.evidence(Passage(page, caption))))
    return sorted(views, key=lambda view: (view.place.page, view.block or 0))
