"""Cutting text at sentence ends, and to a length."""

import re
from collections.abc import Iterator, Sequence

_END = re.compile(r"(?<![.!?])[.!?]++[\"”’')\]]*\s+(?=[\"“‘(\[•]?[^\W_])|[。！？]|[؟۔।॥]+|\n+")
_ABBREVIATION = re.compile(
    r"(?:\b(?:(?<!\d-)[A-Z]|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|Co|Corp|Bros|No|Nos|vs|v|c|ca|cf|Fig|Mt|approx|var|pp?|Sec|Art|Rs|Mio|Mrd|Nr"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Sept|Oct|Nov|Dec)|\b[A-Za-z]\.[A-Za-z]|^\s*\d{1,2})$"
)


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _END.finditer(text):
        if "\n" not in end.group() and end.group()[0] in ".!?":
            before = text[max(start, end.start() - 12) : end.start()]
            if text[end.end()].islower() or (end.group()[0] == "." and _ABBREVIATION.search(before)):
                continue
        found.append(text[start : end.end()].strip())
        start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]


def rows_and_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset. A row keeps the tabs of its empty cells, even if only one cell is filled."""
    offset = 0
    for line in text.split("\n"):
        parts = [line] if "\t" in line.strip() else sentences(line)
        if "\t" in line and len(parts) == 1:
            parts = [line]
        for part in parts:
            offset = text.index(part, offset)
            yield offset, part
            offset += len(part)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words so that no number is left half-written."""
    if len(text) <= limit:
        return text
    head = text[: max(limit - 1, 0)]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head).rstrip() + "…"


def squeeze(text: str) -> str:
    return " ".join(text.split())


def listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
