"""Bytes to text, however the file was saved."""

import re
import unicodedata

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Code pages for a few small languages, for which a file's one € or £ would otherwise be taken.
_SELDOM_USED = ("iso8859-3", "iso8859-4", "iso8859-10", "iso8859-14", "iso8859-16")


def decode(data: bytes) -> str:
    """Raises ValueError for bytes that are not text."""
    import chardet  # it takes a tenth of a second to load, and many runs decode nothing

    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_SELDOM_USED,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )["encoding"]
    return tidy(data.decode(encoding or "utf-8", errors="replace"))


def tidy(text: str) -> str:
    """With Unix line ends, ordinary spaces, each accent joined to its letter, and no terminal's colours."""
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not a text file")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").removesuffix("\x1a")
    return unicodedata.normalize("NFC", _COLOUR.sub("", text))
