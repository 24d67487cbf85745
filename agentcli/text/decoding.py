"""Bytes to text, however the file was saved."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """The text, with Unix line ends and ordinary spaces. Raises ValueError for bytes that are not text."""
    text = data.decode(_encoding(data), errors="replace")
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").removesuffix("\x1a")


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:4000]
    if head.count(0) > len(head) / 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # Western text has lone accents among ASCII letters, too few for a detector to go by.
        if len(re.findall(rb"[\x80-\xff]{3}", data[:100_000])) < 3:
            return "cp1252"
        from charset_normalizer import from_bytes

        guess = from_bytes(data[:100_000]).best()
        return guess.encoding if guess else "cp1252"
    return "utf-8"
