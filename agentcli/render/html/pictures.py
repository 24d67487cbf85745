"""The cited pages and pictures in the HTML page. Each is embedded once, and each citation lays its highlights on it."""

import base64
import io
from collections.abc import Collection, Iterable, Sequence
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.documents.pictures.cache import load_picture
from agentcli.evidence.receipts import Source
from agentcli.models.pictures import media_type
from agentcli.render.memo.contents import Citation
from agentcli.render.safe import escaped
from agentcli.storage import digest
from agentcli.trace.events import Documents, Event

if TYPE_CHECKING:
    from agentcli.render.html.pdf_page import Box, PagePicture

_WHOLE = (0, 0, inf, inf)
_AROUND = 150  # pixels of the page that are shown above and below the highlights


def unchanged_pdfs(events: Iterable[Event]) -> set[str]:
    """A picture of a file that has changed since would not be a receipt."""
    read = {(path, value) for event in events if isinstance(event, Documents) for path, value in event.digests.items()}
    pdfs = {(path, value) for path, value in read if path.lower().endswith(".pdf") and Path(path).is_file()}
    now = {path: digest(Path(path)) for path, _ in pdfs}
    return set(now) - {path for path, value in pdfs if value != now[path]}


def data_address(picture: bytes) -> str:
    return f"data:{media_type(picture)};base64,{base64.b64encode(picture).decode()}"


class Pictures:
    def __init__(self, pdfs: Collection[str], opens_files: bool) -> None:
        self._pdfs, self._opens_files = pdfs, opens_files
        self._pages: dict[tuple[str, int | None], PagePicture | None] = {}
        self._embedded: dict[bytes, int] = {}

    def of(self, citation: Citation) -> str:
        """The very pictures that the model was shown if the cache still has them, and otherwise the page."""
        if not self._opens_files or not citation.sources:
            return ""
        names = dict.fromkeys(source.picture for source in citation.sources)
        if shown := list(filter(None, map(load_picture, names))):
            return "".join(self._view(picture, citation.place) for picture in shown)

        page = self._page(citation.sources[0])
        if page is None:
            return ""
        boxes = list(dict.fromkeys(box for source in citation.sources for box in page.boxes(source)))
        whole = self._view(page.png, citation.place, boxes)
        if not boxes:
            return whole
        top, bottom = min(box.top for box in boxes) - _AROUND, max(box.bottom for box in boxes) + _AROUND
        if figures := [box for box in boxes if box.is_figure]:  # a phone has room for their columns only
            left, right = min(box.left for box in figures) - 2 * _AROUND, max(box.right for box in figures) + _AROUND
            excerpt = self._view(page.png, citation.place, boxes, (0, top, inf, bottom), "wide")
            excerpt += self._view(page.png, citation.place, boxes, (left, top, right, bottom), "narrow")
        else:
            excerpt = self._view(page.png, citation.place, boxes, (0, top, inf, bottom))
        return f"{excerpt}<details><summary>The whole page</summary>{whole}</details>"

    @property
    def definitions(self) -> str:
        images = "".join(
            f'<image id=picture{number} width={width} height={height} href="{data_address(picture)}"/>'
            for picture, number in self._embedded.items()
            for width, height in [_size(picture)]
        )
        return f"<svg class=pictures aria-hidden=true><defs>{images}</defs></svg>" if images else ""

    def _page(self, source: Source) -> "PagePicture | None":
        key = source.path, source.page
        if source.path in self._pdfs and key not in self._pages:
            from agentcli.render.html.pdf_page import page_picture

            self._pages[key] = page_picture(Path(source.path), source.page or 1)
        return self._pages.get(key)

    def _view(
        self, picture: bytes, place: str, boxes: Sequence["Box"] = (), part: Sequence[float] = _WHOLE, screen: str = ""
    ) -> str:
        """`part` is its left, top, right and bottom. `screen` is the kind that it is for, if not for all."""
        number, (width, height) = self._embedded.setdefault(picture, len(self._embedded)), _size(picture)
        left, top, right, bottom = max(part[0], 0), max(part[1], 0), min(part[2], width), min(part[3], height)
        highlights = "".join(
            f'<rect class={"figure" if box.is_figure else "words"} x="{box.left:.0f}" y="{box.top:.0f}" '
            f'width="{box.right - box.left:.0f}" height="{box.bottom - box.top:.0f}"/>'
            for box in boxes
        )
        frame = f'viewBox="{left:.0f} {top:.0f} {right - left:.0f} {bottom - top:.0f}" style="max-width:{width}px"'
        return (
            f'<div class="scroll page {screen}"><svg role=img aria-label="{escaped(place)}" {frame}>'
            f'<use href="#picture{number}"/>{highlights}</svg></div>'
        )


def _size(picture: bytes) -> tuple[int, int]:
    from PIL import Image

    return Image.open(io.BytesIO(picture)).size
