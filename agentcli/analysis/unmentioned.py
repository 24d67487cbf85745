"""Finds the names in a question that its documents never mention. A model that sees only excerpts cannot know."""

from collections.abc import Sequence
from difflib import get_close_matches

from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import identity_terms
from agentcli.evidence.model import Evidence
from agentcli.question.query import Query
from agentcli.text.words import STOP_WORDS, names, terms, words

_SAME_START = 5  # letters, as in Japan and Japanese
_MISSPELT = 0.8


def unmentioned_names(query: Query, indexes: Sequence[DocumentIndex], found: Sequence[Evidence]) -> tuple[str, ...]:
    """Those with half their words in no document, unless what was found has another form of them."""
    asked = query.core
    if not any(word.islower() for word in asked.text.split() if word.lower() not in STOP_WORDS):
        return ()  # its capitals do not tell names from other words
    shown = words(" ".join(f"{item.section} {item.caption} {item.text}" for item in found))

    def is_mentioned(word: str) -> bool:
        own = asked.name_terms.intersection(terms(word))
        if all(any(term in index.content.words or term in identity_terms(index) for index in indexes) for term in own):
            return True
        return _has_like(word, shown) or _spells_out(word, shown)

    return tuple(
        name
        for name in names(asked.without_periods)
        if (parts := [word for word in words(name) if word not in STOP_WORDS])
        and 2 * sum(map(is_mentioned, parts)) <= len(parts)
        and "".join(part[0] for part in parts) not in shown
    )


def _has_like(word: str, shown: Sequence[str]) -> bool:
    starts_alike = len(word) >= _SAME_START and any(other.startswith(word[:_SAME_START]) for other in shown)
    return starts_alike or bool(get_close_matches(word, set(shown) - STOP_WORDS, 1, _MISSPELT))


def _spells_out(initials: str, shown: Sequence[str]) -> bool:
    """Whether some words in a row have these initials, with or without the small words between them."""
    runs = (shown, [word for word in shown if word not in STOP_WORDS])
    return any(initials.replace("&", "") in "".join(word[0] for word in run) for run in runs)
