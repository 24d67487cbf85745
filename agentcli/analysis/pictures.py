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

    @property
    def has_little_text(self) -> bool:
        """Where there are no pages, its section is what counts."""
        place, size = self.place, 0
        for passage in self.index.content.passages:
            if passage.section == place.section if place.paging == "none" else passage.page == place.page:
                size += len(passage.text)
        return size < _LITTLE_TEXT


def has_whole_pages(index: DocumentIndex) -> bool:
    return index.file.path.suffix.lower() in (".pdf", *IMAGE_SUFFIXES) and not index.file.loader


def figures_of(index: DocumentIndex) -> list[View]:
    """In the document's order."""
    return index.content.remembered(("figures", index.name), lambda: _figures_of(index))


def page_view(index: DocumentIndex, page: int) -> View:
    with_figure = (view for view in figures_of(index) if view.place.page == page)
    return next(with_figure, None) or View(index, index.evidence(Passage(page, UNCAPTIONED)))


def figures_beside(index: DocumentIndex, piece: Evidence | Passage) -> list[View]:
    """Those on its page or, where there are no pages, in its passage."""
    views = figures_of(index)
    if index.content.document.paging != "none":
        return [view for view in views if view.place.page == piece.page]

    blocks, opening = index.content.document.blocks, piece.text.strip("…\n ").partition("\n")[0]
    text = piece.text + "".join(own.text for own in index.content.passages if views and opening in own.text)
    marked = ((view, blocks[view.block or 0].illustration) for view in views)
    return [view for view, illustration in marked if illustration and illustration.mark in text]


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
    document = index.content.document
    figures = [(n, block, block.illustration) for n, block in enumerate(document.blocks) if block.illustration]

    if has_whole_pages(index):
        captions: dict[int, list[str]] = {page: [] for page in document.empty_pages}
        for _, block, illustration in figures:
            captions.setdefault(block.page, []).append(illustration.caption)
        texts = {page: "; ".join(filter(None, dict.fromkeys(own))) or UNCAPTIONED for page, own in captions.items()}
        return [View(index, index.evidence(Passage(page, texts[page]))) for page in sorted(texts)]

    views = []
    for number, block, illustration in figures:
        section = next((own.section for own in index.content.passages if illustration.mark in own.text), "")
        passage = Passage(block.page, illustration.caption or UNCAPTIONED, section, line=block.line)
        views.append(View(index, index.evidence(passage), number))
    return views
