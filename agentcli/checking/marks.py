"""Takes the citation marks out of an answer, and leaves all else as it was written."""

import re
from collections.abc import Set
from dataclasses import dataclass

_NUMBERS = r"\d{1,4}(?: ?[,;–-] ?\d{1,4})*"
_ONE = rf"\[(?:\^|(?i:sources?:? ))?{_NUMBERS}\](?!\()|【[^】\n]{{0,80}}】|\[[^\[\]\n]{{1,120}}, page \d+\](?!\()"
_RUN = rf"(?:{_ONE})(?:,? ?(?:{_ONE}))*"
_MARKS = re.compile(rf" ?(?:\((?i:sources?:? |see )?{_RUN}\)|{_RUN})")
CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_QUOTED = re.compile(r'"[^"\n]{1,2000}"|“[^“”\n]{1,2000}”')
# A bracket after these is part of the sentence: "see [2]", "x = [1]", "it returns [1, 2]".
_NEEDS_IT = re.compile(
    r"(?:(?:^|\n)\W*|[=:(\[]|\b(?:to|in|of|from|by|see|per|and|or|as|is|are|was|were|be|returns?|gives?|list|array"
    r"|interval|range|sources?|passages?|results?))$",
    re.IGNORECASE,
)
_INDEXED = re.compile(r"(?:[A-Za-z_]\w*|\w\[\w*\]|\w\(\))$")
_AMOUNT = re.compile(r"\b\d+ ?[^\W\d_]+$")  # a word straight after a number is its unit


@dataclass(frozen=True)
class Mark:
    at: int
    """Where it stood in the plain text."""
    numbers: frozenset[int]


def without_marks(answer: str, known: Set[int]) -> tuple[str, list[Mark]]:
    """`known` are the numbers that the evidence has. With no evidence, no bracket is a citation."""
    kept_whole = {at for span in CODE.finditer(answer) for at in range(*span.span())}
    kept_whole |= {at for span in _QUOTED.finditer(answer) for at in range(span.start(), span.end() - 6)}
    parts: list[str] = []
    marks, at, length = [], 0, 0
    for found in _MARKS.finditer(answer):
        before = answer[max(found.start() - 40, 0) : found.start()]
        indexes = found[0][0] == "[" and _INDEXED.search(before) and not _AMOUNT.search(before)
        numbers, plain = _numbers(found[0]), not re.search(r"[^\d\s\[\],;–-]", found[0])
        if found.start() in kept_whole or indexes or (plain and _is_data(numbers, known)):
            continue

        parts.append(answer[at : found.start()])
        length += found.start() - at
        marks.append(Mark(length, frozenset(numbers & known)))
        is_needed = plain and _NEEDS_IT.search(before) and not answer.startswith(":", found.end())
        at = found.start() if is_needed else found.end()
    return "".join(parts) + answer[at:], marks


def _is_data(numbers: Set[int], known: Set[int]) -> bool:
    """One small number that no piece has is a mistaken citation. Several, or a large one, are a list of values."""
    if 0 in numbers or not known:
        return True
    return not numbers <= known and (len(numbers) > 1 or max(numbers) > 99)


def _numbers(marks: str) -> set[int]:
    found: set[int] = set()
    without_places = re.sub(r"†[^】]*|\[[^\]]*, page \d+\]", "", marks)
    for first, last in re.findall(r"(\d{1,4})(?: ?[–-] ?(\d{1,4}))?", without_places):
        found.update(range(int(first), min(int(last or first), int(first) + 50) + 1) or [int(first)])
    return found
