"""The user's `context` notes: finding those that a question needs, and spelling out their shorthand."""

import re
from collections.abc import Sequence

from agentcli.question.query import Query
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import terms

MOST_NOTES = 4
_DEFINES = re.compile(
    r"(?:definition: *)?[\"“']?(?P<short>[^\s\"“”'=:]+(?: [^\s\"“”'=:]+){0,2}?)[\"”']? *"
    r"(?:=|(?<= )(?:means|stands for|is short for|refers to) |(?P<weak>:|(?<= )is |(?<= )))\s*(?P<long>.+)",
    re.IGNORECASE,
)


class Notebook:
    def __init__(self, notes: Sequence[str]) -> None:
        self._notes = list(notes)
        self._shorthand = [_definitions(note) for note in notes]
        self._words = WordIndex(map(terms, notes))

    def relevant(self, question: str) -> list[str]:
        numbers = range(len(self._notes))
        defined = [n for n in numbers if any(_pattern(short).search(question) for short in self._shorthand[n])]

        asked = Query(question).topic_terms
        scores = self._words.scores(asked)
        others = (n for n in self._words.best(asked, MOST_NOTES) if not self._shorthand[n])
        related = [n for n in others if scores[n] >= max(scores.values()) / 2]
        return [self._notes[n] for n in (*defined, *related)][: max(MOST_NOTES, len(defined))]

    def spelled_out(self, text: str) -> str:
        entries = {short: long for found in self._shorthand for short, long in found.items()}
        if not entries:
            return text
        patterns = {short: _pattern(short) for short in sorted(entries, key=len, reverse=True)}
        every = re.compile("|".join(pattern.pattern for pattern in patterns.values()))
        return every.sub(
            lambda found: next(entries[s] for s, p in patterns.items() if p.fullmatch(found.group())), text
        )


def _definitions(note: str) -> dict[str, str]:
    """ "YZ means risk factors", "X = revenue", or several of them in a list."""
    found: dict[str, str] = {}
    for clause in re.split(r"[,;.] +(?:and )?(?=[A-Z0-9]{1,6}\b)| and (?=[A-Z0-9]{1,6} )", note.strip().rstrip(".")):
        entry = _DEFINES.fullmatch(clause.strip())
        # "is" and a colon also occur in ordinary notes, so they define only what looks like an abbreviation.
        abbreviation = entry and re.fullmatch(r"[A-Z][A-Z0-9&]{0,5}", entry["short"]) and (found or entry["weak"])
        if entry and len(entry["long"].split()) <= 6 and (entry["weak"] is None or abbreviation):
            found[entry["short"]] = entry["long"].strip("\"“”'")
    return found


def _pattern(short: str) -> re.Pattern[str]:
    spelled = re.escape(short) if short.isupper() and len(short) < 3 else f"(?i:{re.escape(short)})"
    return re.compile(rf"(?<![\w'’-]){spelled}(?![\w-])")
