"""Finds the sentence of evidence that a claim without figures rests on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from agentcli.evidence.amounts import short_sentences
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import quote_around
from agentcli.evidence.model import Evidence
from agentcli.evidence.names import Found
from agentcli.evidence.receipts import Source
from agentcli.evidence.vocabulary import is_foreign, strong, telling
from agentcli.text.words import mentions

_MOST_LINES = 200


@dataclass(frozen=True, eq=False)
class _Line:
    item: Evidence
    text: str
    words: frozenset[str]


class Lines:
    def __init__(self, evidence: Sequence[Evidence], question: str) -> None:
        self._asked, self._foreign = telling(question), is_foreign(question)
        self._by_word: dict[str, list[_Line]] = defaultdict(list)
        self._by_number: dict[int, list[_Line]] = defaultdict(list)
        self._by_piece: dict[int, list[_Line]] = defaultdict(list)
        self._last_row = [item for item in evidence[-1:] if item.kind == "rows"]
        for item in evidence:
            whole = item.kind in ("rows", "cell", "calculation")
            for text in [item.text] if whole else [text for _, text in short_sentences(item.text)]:
                line = _Line(item, text, telling(text))
                self._by_number[item.id].append(line)
                self._by_piece[id(item)].append(line)
                for word in line.words:
                    self._by_word[word].append(line)

    def has(self, word: str) -> bool:
        return word in self._by_word

    def holding(self, found: Found, claim: Claim) -> Source | None:
        """The line that has a name or quotation and shares most with the claim, if it shares more than the name."""
        own, said = telling(found.text), telling(claim.text)
        lines = [line for item in found.pieces for line in self._by_piece.get(id(item), ()) if line.words & own]
        best = max(
            lines[:_MOST_LINES], key=lambda line: (len(own & line.words), self._fit(line, said, claim)), default=None
        )
        if best is None:
            return None
        others = said - own
        if (
            others
            and not best.words & (others | self._asked)
            and best.item.kind != "rows"
            and best.item.id not in claim.cites
        ):
            return None
        marks = (found.text,) if mentions(best.text, found.text) else ()
        return Source.of(best.item, quote_around(best.text, found.text), marks=marks)

    def supporting(self, claim: Claim) -> list[Source]:
        """The lines that have most of what the claim adds to the question. A citation lowers the bar."""
        said = telling(claim.text)
        new = said - self._asked
        cited = [line for number in sorted(claim.cites) for line in self._by_number.get(number, ())][:_MOST_LINES]
        postings = sorted(
            (self._by_word[word] for word in sorted(new or said or self._asked) if self.has(word)), key=len
        )
        counts = Counter(chain.from_iterable(lines[:_MOST_LINES] for lines in postings[:12]))
        for lines, is_cited in ((cited, True), ([line for line, _ in counts.most_common(30)], False)):
            best = max(lines, key=lambda line: self._fit(line, said, claim), default=None)
            if best is None:
                continue
            chosen = [best]
            second = max(lines, key=lambda line: (len(new & line.words - best.words), line.item is best.item))
            if len(new & second.words - best.words) >= max(2, len(new) / 4):
                chosen.append(second)
            held = frozenset[str]().union(*(line.words | telling(line.item.section) for line in chosen))
            if self._is_enough(new, held, is_cited, best):
                return [Source.of(line.item, quote_around(line.text, "")) for line in chosen]
        # "Yes." after a query can only rest on the query.
        return [Source.of(row, row.text) for row in self._last_row] if not new and claim.bare else []

    def _fit(self, line: _Line, said: frozenset[str], claim: Claim) -> float:
        prose = bool(re.search(r"[.!?]\W*$", line.text))
        return (
            2 * len(line.words & said - self._asked)
            + len(line.words & (said | self._asked))
            + prose / 2
            + 2 * (line.item.id in claim.cites)
        )

    def _is_enough(self, new: frozenset[str], held: frozenset[str], cited: bool, line: _Line) -> bool:
        on_topic = len(self._asked & held)
        if cited:
            translated = self._foreign != is_foreign(line.item.text)
            return bool(new & held or on_topic or translated) or line.item.kind in ("rows", "tool", "calculation")
        if not new:
            return on_topic > 0
        new = strong(new) or new
        shared = len(new & held)
        if shared < min(2, len(new)) and not on_topic:
            return False
        return shared >= min(len(new) / 2, 4) or (2 * on_topic > len(self._asked) and 3 * shared >= len(new))
