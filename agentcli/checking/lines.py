"""The evidence as lines that can be quoted: sentences, cells and rows. Finds those that have a claim's words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from agentcli.evidence.model import Cell, Evidence
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import rows_and_sentences, shorten, squeeze
from agentcli.text.words import split_identifier, terms

_LONGEST_SENTENCE = 700
_LONGEST_QUOTE = 400
_MOST_LINES_FOR_A_WORD = 300
_FROM_HEADINGS = 0.5  # what a word counts for that stands only in a line's caption or headings


@dataclass(frozen=True, eq=False)
class Line:
    piece: Evidence = field(repr=False)
    text: str
    words: frozenset[str] = frozenset()
    around: frozenset[str] = frozenset()
    """The words of its caption and headings."""
    cell: Cell | None = None

    @cached_property
    def name(self) -> frozenset[str]:
        """The words of a cell's row, less any remark in brackets."""
        label = (self.cell.row or self.cell.group) if self.cell else ""
        return frozenset(terms(re.sub(r"\([^()]*\)", " ", label)) or terms(label))

    @property
    def is_sentence(self) -> bool:
        """It is a document's prose, and no row, cell or tool's result."""
        return self.piece.kind in ("passage", "article") and not self.cell and "\t" not in self.text

    def share_named(self, words: Collection[str]) -> float:
        """How much of a cell's row these words name. A sentence has no name: two of its words will do."""
        if self.name:
            return len(self.name.intersection(words)) / len(self.name)
        return min(len(self.words.intersection(words)) / 2, 1)

    def source(self, mark: str = "") -> Source:
        """`mark` is highlighted, and a long line is cut to the words around it."""
        text, at = self.text, self.text.find(mark)
        if len(text) > _LONGEST_QUOTE and at > _LONGEST_QUOTE // 2:
            text = "…" + text[at - _LONGEST_QUOTE // 2 :].partition(" ")[2]
        return Source.of(self.piece, shorten(text, _LONGEST_QUOTE), (mark,) if mark and at >= 0 else ())


class Lines:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.all = [line for piece in dict.fromkeys(evidence) for line in lines_of(piece)]
        self._by_word: dict[str, list[Line]] = defaultdict(list)
        for line in self.all:
            for word in line.words:
                self._by_word[word].append(line)

    def fit(self, line: Line, words: Collection[str]) -> float:
        """How many of the words the line has. A word counts for more the fewer lines have it."""
        own = sum(self._weight(word) for word in line.words.intersection(words))
        return own + _FROM_HEADINGS * sum(self._weight(word) for word in (line.around - line.words).intersection(words))

    def best(self, words: Collection[str], count: int, cites: Collection[int] = ()) -> list[Line]:
        """Those that fit best, with the cited ones first."""
        postings = (self._by_word.get(word, [])[:_MOST_LINES_FOR_A_WORD] for word in sorted(words))
        shared = Counter(line for lines in postings for line in lines)
        likely = [line for line, _ in shared.most_common(_MOST_LINES_FOR_A_WORD)]
        return sorted(likely, key=lambda line: (line.piece.id not in cites, -self.fit(line, words)))[:count]

    def _weight(self, word: str) -> float:
        return math.log(1 + len(self.all) / max(len(self._by_word.get(word, ())), 1))


@lru_cache(maxsize=4096)
def lines_of(piece: Evidence) -> tuple[Line, ...]:
    """Cached, as each draft of an answer is checked anew."""
    around = frozenset(terms(f"{split_identifier(piece.caption)} {piece.section} {piece.label}"))
    if piece.kind in ("rows", "calculation") or piece.picture:
        return (Line(piece, piece.text, frozenset(terms(f"{piece.text} {split_identifier(piece.text)}")), around),)

    lines = [Line(piece, str(cell), frozenset(terms(str(cell))), around, cell) for cell in piece.cells]
    if piece.kind != "cell":
        values = {cell.value for cell in piece.cells}
        for _, text in short_sentences(piece.text):
            if not _is_all_in_cells(text, values):
                readable = text.replace("_", " ") if piece.kind == "tool" else text
                lines.append(Line(piece, text, frozenset(terms(readable)), around))
    return tuple(lines)


def short_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence or table row, with its offset. A very long one comes in parts."""
    for start, whole in rows_and_sentences(text):
        offset, end = start + len(whole) - len(whole.lstrip()), start + len(whole.rstrip())
        while offset < end:
            part = text[offset : min(offset + _LONGEST_SENTENCE, end)]
            if offset + len(part) < end:
                before, gap, _ = part.rpartition("; " if "; " in part else " ")
                part = before + gap or part
            yield offset, part
            offset += len(part)


def _is_all_in_cells(row: str, values: set[str]) -> bool:
    _, *rest = row.split("\t")
    return bool(rest) and all(squeeze(value) in values or not any(map(str.isalnum, value)) for value in rest)
