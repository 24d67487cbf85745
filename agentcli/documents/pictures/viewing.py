"""Makes the picture of a page or a figure from its file."""

import tempfile
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agentcli.documents.formats import MAX_TEXT_BYTES, DocumentFile, read_document
from agentcli.documents.formats.image import pages_of
from agentcli.documents.formats.pdf.workers import ask_worker
from agentcli.documents.model import Illustration
from agentcli.documents.pictures import IMAGE_SUFFIXES
from agentcli.documents.pictures.images import encoded
from agentcli.errors import DocumentError

_WITH_LINKS = (".html", ".htm", ".xhtml", ".md", ".markdown", ".mdx", ".rst", ".ipynb")


class Viewer:
    """Each method gives a PNG or a JPEG, or raises DocumentError with the reason."""

    def __init__(self, file: DocumentFile) -> None:
        self._file = file

    def page(self, number: int) -> bytes:
        path = self._file.path
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return _page_of_image(path.read_bytes(), number)
        drawn: bytes = ask_worker("drawing:draw_page", path, self._file.password, number)
        return drawn

    def figure(self, place: int) -> bytes:
        """`place` is that of its block in the document."""
        illustration = self._illustrations[place]
        if illustration.page and not illustration.data:  # a PDF under another name
            return self.page(illustration.page)

        data = illustration.data or self._linked(illustration.link)
        if not data.startswith(b"%PDF-"):
            return _page_of_image(data, illustration.page or 1)

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "attachment.pdf")
            path.write_bytes(data)
            return Viewer(DocumentFile(path)).page(illustration.page or 1)

    @cached_property
    def _illustrations(self) -> Mapping[int, Illustration]:
        blocks = read_document(self._file).blocks
        return {place: block.illustration for place, block in enumerate(blocks) if block.illustration}

    def _linked(self, link: str) -> bytes:
        """A document's author must not be able to send the reader's other files to a model."""
        if not link:
            raise DocumentError("the file holds no picture of it that can be shown. Save the file as a PDF")
        address = urlsplit(link)
        if address.scheme or address.netloc:
            raise DocumentError("it is kept at another address, which is not fetched")

        if self._file.path.suffix.lower() not in _WITH_LINKS:
            raise DocumentError("it is not in the file")

        folder = self._file.path.parent.resolve()
        path = (folder / unquote(address.path)).resolve()
        if not path.is_relative_to(folder):
            raise DocumentError("it lies outside the document's folder")
        if not path.is_file() or path.stat().st_size > MAX_TEXT_BYTES:
            raise DocumentError(f"its file {path.name} is missing or too large")
        return path.read_bytes()


def _page_of_image(data: bytes, number: int) -> bytes:
    return encoded(next(islice(pages_of(data), number - 1, None)))
