"""Reads a photo, a screenshot or a scan as the pages of a PDF, so that it gets the same OCR and layout."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from PIL import Image, ImageSequence

from agentcli.documents.formats.pdf import NoTextError
from agentcli.documents.formats.pdf.workers import MAX_PAGES, read_in_worker
from agentcli.documents.model import Block, Document, Illustration
from agentcli.documents.pictures.images import as_seen, is_icon, open_image
from agentcli.errors import DocumentError

_PAGE_INCHES = 11
_AS_PDF = {"quality": 95, "creationDate": None, "modDate": None}  # undated, so that its OCR is found again
_TALLEST = 2.5  # times its width. A longer screenshot could not be read once it was shrunk to fit.
_SLICE, _OVERLAP = 1.4, 0.03  # times its width
_SHORTEST_SLICE = 1500  # pixels


def read_image(path: Path) -> Document:
    """Every page is a figure, whatever words were read in it."""
    with tempfile.TemporaryDirectory() as folder:
        pdf, count = Path(folder, path.name), 0
        try:
            for count, page in enumerate(pages_of(path.read_bytes()), 1):
                page.save(pdf, "PDF", append=count > 1, resolution=max(page.size) / _PAGE_INCHES, **_AS_PDF)
        except DocumentError as error:
            raise DocumentError(f"Cannot read {path.name}: {error}") from error

        document = Document((), count)
        if count > 1 or not is_icon(*page.size):
            with suppress(NoTextError):  # a picture need have no words
                document = read_in_worker(pdf, None)

    marked = {block.page for block in document.blocks if block.illustration}
    whole = [
        Block("illustration", n, "", illustration=Illustration(page=n)) for n in range(1, count + 1) if n not in marked
    ]
    blocks = sorted([*whole, *document.blocks], key=lambda block: block.page)
    return replace(document, blocks=tuple(blocks), empty_pages=())


def pages_of(data: bytes) -> Iterator[Image.Image]:
    """Only a TIFF's frames are pages. Those of other formats are an animation, or a camera's previews."""
    image = open_image(data)
    for frame in islice(ImageSequence.Iterator(image), MAX_PAGES + 1 if image.format == "TIFF" else 1):
        yield from _slices(as_seen(frame))


def _slices(image: Image.Image) -> Iterator[Image.Image]:
    width, height = image.size
    count = math.ceil(height / max(_SLICE * width, _SHORTEST_SLICE)) if height > _TALLEST * width else 1
    for number in range(count):
        bottom = min((number + 1) * height // count + int(_OVERLAP * width), height)
        yield image.crop((0, number * height // count, width, bottom))
