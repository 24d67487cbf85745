"""A PDF that is open in PDFium: its pages' text, and its attached files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pypdfium2

from agentcli.documents.formats.pdf_annotations import pinned_files
from agentcli.documents.formats.pdf_glyphs import with_letters
from agentcli.documents.formats.pdf_runs import PageText
from agentcli.storage import MAX_EXPANDED_BYTES

Attached = tuple[str, bytes | None]
"""A file's name and its content, which is None if it is damaged or past the limit."""


class PdfFile:
    def __init__(self, path: Path, password: str | None) -> None:
        self._path, self._password = path, password
        self._documents = [_with_forms(pypdfium2.PdfDocument(path, password=password))]
        self._plain: set[tuple[str, int]] = set()
        self.length = len(self._documents[0])

    def close(self) -> None:
        for document in self._documents:
            document.close()

    @contextmanager
    def text_of(self, number: int, turn: int | None = None) -> Iterator[PageText]:
        text = PageText(self._documents[0][number - 1], self._plain, turn)
        if text.unmapped and self._mended is not None:
            text.page.close()
            text = PageText(self._mended[number - 1], self._plain, turn)
        with closing(text.page):
            yield text

    def attachments(self, pages: list[int]) -> list[Attached]:
        """Those in the document's list, and those pinned to these pages."""
        document = self._documents[0]
        files = [document.get_attachment(number) for number in range(document.count_attachments())]
        for number in pages:
            with closing(document[number - 1]) as page:
                files += pinned_files(page)

        found: dict[Attached, None] = {}
        room = MAX_EXPANDED_BYTES
        for file in files:
            data = None
            with suppress(pypdfium2.PdfiumError):
                data = bytes(file.get_data()) if room > 0 else None
            room -= len(data or b"")
            found[file.get_name(), data if room >= 0 else None] = None
        return list(found)

    @cached_property
    def _mended(self) -> Any:
        if copy := with_letters(self._path, self._password):
            self._documents.append(_with_forms(pypdfium2.PdfDocument(copy)))
            return self._documents[-1]
        return None


def _with_forms(document: Any) -> Any:
    document.init_forms()
    return document
