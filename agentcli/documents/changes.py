"""Aligns two versions of a text, sentence by sentence, and ranks what really changed."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from agentcli.documents.model import Block
from agentcli.periods import without_periods
from agentcli.text.bm25 import WordIndex
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import names, terms, words

_SAME_SENTENCE = 0.55
_MEANING_WORDS = {"not", "no", "never", "must", "may", "shall", "cannot", "without"}


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "reworded"]
    page: int
    text: str
    weight: float
    before: str = ""
    """For a rewording, the words that were replaced."""
    after: str = ""
    old_page: int | None = None
    old_text: str = ""

    @property
    def gist(self) -> str:
        """The text, cut to the part that changed."""
        at = self.text.find(self.after.partition(" … ")[0]) if self.after else 0
        start = self.text.rfind(" ", 0, at - 80) + 1 if at > 160 else 0
        return "…" * bool(start) + self.text[start:]


@dataclass(frozen=True)
class _Sentence:
    text: str
    page: int
    heading: bool
    key: tuple[str, ...]


def changes_between(old: Sequence[Block], new: Sequence[Block]) -> list[Change]:
    """Most significant first. Shifted dates, page breaks and moved text are not changes."""
    before, after = _sentences(old), _sentences(new)
    old_keys, new_keys = {sentence.key for sentence in before}, {sentence.key for sentence in after}
    gone = [sentence for sentence in before if sentence.key not in new_keys]
    old_text, new_text = ("".join("".join(sentence.key) for sentence in side) for side in (before, after))
    old_uses, new_uses = (
        Counter(term for sentence in side for term in terms(sentence.text)) for side in (before, after)
    )
    finder = WordIndex(sentence.key for sentence in gone)
    paired: set[int] = set()
    changes: list[Change] = []
    previous = -2
    for number, sentence in enumerate(after):
        if sentence.key in old_keys or "".join(sentence.key) in old_text:
            continue
        likeness = {
            n: SequenceMatcher(None, gone[n].key, sentence.key, autojunk=False).ratio()
            for n in finder.best(sentence.key, 3)
        }
        closest = max(likeness, key=likeness.__getitem__, default=None)
        if closest is not None and likeness[closest] >= _SAME_SENTENCE:
            paired.update(n for n in likeness if likeness[n] >= _SAME_SENTENCE)
            changes += _rewording(gone[closest], sentence, old_uses, new_uses)
        else:
            _extend(
                changes,
                Change("added", sentence.page, sentence.text, _weight(sentence, sentence.text, old_uses)),
                number == previous + 1,
            )
            previous = number
    positions = {id(sentence): number for number, sentence in enumerate(before)}
    previous = -2
    for number, sentence in enumerate(gone):
        if number not in paired and "".join(sentence.key) not in new_text:
            removed = Change("removed", sentence.page, sentence.text, 0.6 * _weight(sentence, sentence.text, new_uses))
            _extend(changes, removed, positions[id(sentence)] == previous + 1)
            previous = positions[id(sentence)]
    once = {(change.kind, change.text[:150]): change for change in reversed(changes)}
    return sorted(once.values(), key=lambda change: (-change.weight, change.page))


def _sentences(blocks: Sequence[Block]) -> list[_Sentence]:
    found: list[tuple[str, int, bool]] = []
    for block in blocks:
        parts = [" ".join(row.text.split()) for row in block.rows] if block.kind == "table" else sentences(block.text)
        if (
            parts
            and found
            and found[-1][1] != block.page
            and block.kind != "table"
            and (parts[0][0].islower() or not found[-1][2])
            and not re.search(r"[.!?:;][”\")]*$", found[-1][0])
        ) and (block.kind == "text" or parts[0][0].islower()):  # a sentence that runs over the page break
            found[-1] = (f"{found[-1][0]} {parts.pop(0)}", *found[-1][1:])
        found += [(part, block.page, block.kind == "heading") for part in parts]
    keyed = (_Sentence(text, page, heading, tuple(words(_undated(text)))) for text, page, heading in found)
    return [sentence for sentence in keyed if len(sentence.key) > 1]


def _undated(text: str) -> str:
    return re.sub(r"^\s*\(?\d+(?:\.\d+)*[.)]\s", "", without_periods(text))


def _weight(sentence: _Sentence, changed: str, other_uses: Counter[str]) -> float:
    """Words that the other version never uses carry a change; names and headings carry more."""
    named = set(terms(" ".join(names(sentence.text))))
    novelty = sum(
        (0.3 if term[0].isdigit() else 2 if term in named else 1) / (1 + other_uses[term])
        for term in set(terms(_undated(changed)))
    )
    event = (
        2
        if re.match(r"(?:For example, |In addition, )?(?:[Ii]n|[Oo]n) ", sentence.text)
        and without_periods(sentence.text[:45]) != sentence.text[:45]
        and changed == sentence.text
        else 0
    )
    return (novelty + event + math.log1p(len(changed) / 100)) * (2 if sentence.heading and len(changed) > 40 else 1)


def _rewording(old: _Sentence, new: _Sentence, old_uses: Counter[str], new_uses: Counter[str]) -> list[Change]:
    first, second = _undated(old.text).split(), _undated(new.text).split()
    matcher = SequenceMatcher(None, [tuple(words(w)) for w in first], [tuple(words(w)) for w in second], autojunk=False)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    before = " … ".join(filter(None, (" ".join(first[a:b]) for _, a, b, _, _ in edits)))
    after = " … ".join(filter(None, (" ".join(second[c:d]) for _, _, _, c, d in edits)))
    flipped = (set(words(before)) ^ set(words(after))) & _MEANING_WORDS
    if set(terms(before)) == set(terms(after)) and not flipped:
        return []
    weight = _weight(new, after, old_uses) + 0.4 * _weight(old, before, new_uses) + len(flipped)
    return [
        Change("reworded", new.page, new.text, weight, shorten(before, 200), shorten(after, 200), old.page, old.text)
    ]


def _extend(changes: list[Change], change: Change, adjoins: bool) -> None:
    """Neighbouring sentences that came or went together are one change."""
    if adjoins and changes and changes[-1].kind == change.kind and len(changes[-1].text) < 1200:
        last = changes[-1]
        weight = max(last.weight, change.weight) + 0.4 * min(last.weight, change.weight)
        changes[-1] = replace(last, text=f"{last.text} {change.text}", weight=weight)
    else:
        changes.append(change)
