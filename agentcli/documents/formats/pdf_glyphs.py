"""Recovers letters from fonts that name each glyph by its character code, as old Windows printer drivers did."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

_HEXADECIMAL = re.compile(r"/[A-Za-z]([0-9A-Fa-f]{2})(?:\..*)?")
_DECIMAL = re.compile(r"/[A-Za-z]{0,2}(\d{2,3})(?:\..*)?")


class GlyphMaps:
    """The file's fonts are looked at only if a page needs them."""

    def __init__(self, path: Path, password: str | None) -> None:
        self._path, self._password = path, password

    def letter(self, font: bytes, code: int) -> str:
        return self._letters.get(font.decode(errors="replace"), {}).get(code, "")

    @cached_property
    def _letters(self) -> dict[str, dict[int, str]]:
        from pypdf import PdfReader
        from pypdf.errors import PyPdfError

        fonts: dict[str, dict[int, str]] = {}
        try:
            reader = PdfReader(self._path)
            if reader.is_encrypted:
                reader.decrypt(self._password or "")
            for page in reader.pages:
                for font in _entry(_entry(page, "/Resources"), "/Font").values():
                    name = str(_entry(font, "/BaseFont")).removeprefix("/")
                    letters = _by_name(_entry(_entry(font, "/Encoding"), "/Differences"))
                    # PDFium may report a font without the prefix that tells its subsets apart.
                    for key in (name, name.rpartition("+")[2]):
                        fonts[key] = letters if fonts.get(key, letters) == letters else {}
        except PyPdfError:
            return {}  # the pages are then reported as having no text that can be read
        return fonts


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
