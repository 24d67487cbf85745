"""A PDF that is open in PDFium: its pages' text, and its attached files."""

import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pypdfium2

from agentcli.documents.formats.pdf.annotations import pinned_files
from agentcli.documents.formats.pdf.runs import PageText
from agentcli.storage import MAX_EXPANDED_BYTES

Attached = tuple[str, bytes | None]
"""A file's name and its content, which is None if it is damaged or past the limit."""
_HEXADECIMAL = re.compile(r"/[A-Za-z]([0-9A-Fa-f]{2})(?:\..*)?")
_DECIMAL = re.compile(r"/[A-Za-z]{0,2}(\d{2,3})(?:\..*)?")
_TO_UNICODE = "begincmap {count} beginbfchar {pairs} endbfchar endcmap"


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
        if copy := _with_letters(self._path, self._password):
            self._documents.append(_with_forms(pypdfium2.PdfDocument(copy)))
            return self._documents[-1]
        return None


def _with_forms(document: Any) -> Any:
    document.init_forms()
    return document


def _with_letters(path: Path, password: str | None) -> bytes | None:
    """A copy of the file in which fonts say which letters they draw. None if it has no font that needs this.

    Old Windows printer drivers named each glyph by its character code.
    Mending PDFium's text afterwards would not do: it takes the letter with the code 32 for a space, and drops it.
    """
    from pypdf import PdfReader, PdfWriter
    from pypdf.errors import PyPdfError
    from pypdf.generic import DecodedStreamObject, NameObject

    try:
        reader = PdfReader(path)
        if reader.is_encrypted:
            reader.decrypt(password or "")
        if not any(_coded_fonts(reader.pages, set())):
            return None

        writer, copy = PdfWriter(clone_from=reader), io.BytesIO()
        for font, letters in _coded_fonts(writer.pages, set()):
            pairs = " ".join(f"<{code:02X}> <{ord(letter):04X}>" for code, letter in letters.items())
            stream = DecodedStreamObject()
            stream.set_data(_TO_UNICODE.format(count=len(letters), pairs=pairs).encode())
            font[NameObject("/ToUnicode")] = writer._add_object(stream)
        writer.write(copy)
    except PyPdfError:
        return None  # the pages are then read as pictures
    return copy.getvalue()


def _coded_fonts(holders: Any, seen: set[int]) -> Iterator[tuple[Any, dict[int, str]]]:
    """Those of some pages or forms, and of the forms in them."""
    for holder in holders:
        resources = _entry(holder, "/Resources")
        if not resources or id(resources) in seen:
            continue
        seen.add(id(resources))

        for font in _entry(resources, "/Font").values():
            letters = _by_name(_entry(_entry(font, "/Encoding"), "/Differences"))
            if letters and "/ToUnicode" not in font.get_object():
                yield font.get_object(), letters
        yield from _coded_fonts(_entry(resources, "/XObject").values(), seen)


def _entry(holder: Any, key: str) -> Any:
    holder = holder.get_object() if hasattr(holder, "get_object") else holder
    return holder[key] if isinstance(holder, dict) and key in holder else {}


def _by_name(differences: Any) -> dict[int, str]:
    names, code = {}, 0
    for item in differences:
        if isinstance(item, int):
            code = item
        else:
            names[code] = str(item)
            code += 1
    is_hexadecimal = any(_HEXADECIMAL.fullmatch(name) and not _DECIMAL.fullmatch(name) for name in names.values())
    pattern, base = (_HEXADECIMAL, 16) if is_hexadecimal else (_DECIMAL, 10)
    numbers = {code: int(found[1], base) for code, name in names.items() if (found := pattern.fullmatch(name))}
    # Below 32 there are no letters, so such numbers count the glyphs and say nothing about them.
    if not all(32 <= number < 256 for number in numbers.values()):
        return {}
    return {code: bytes([number]).decode("cp1252", errors="replace") for code, number in numbers.items()}
