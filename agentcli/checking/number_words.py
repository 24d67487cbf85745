"""Numbers that are spelled out, in any language for which Unicode's CLDR has the rules."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache

from agentcli.evidence.figures import Figure, scale_after
from agentcli.text.words import is_unspaced

_LARGEST = 1000  # beyond it, a scale word follows
_MOST_WORDS = 4
_LONGEST_UNSPACED = 6
_CLEAR_LEAD = 10  # in log probability. A few English words with a foreign name give another language less
_WORD = re.compile(r"[^\W\d_]+")


@lru_cache(maxsize=4096)
def language_of(text: str) -> str:
    import py3langid

    return str(py3langid.classify(text)[0])


def is_clearly_not_english(text: str) -> bool:
    import py3langid

    scores = dict(py3langid.rank(text))
    return bool(max(scores.values()) - scores["en"] > _CLEAR_LEAD)


def spelled_figures(text: str, language: str) -> Iterator[Figure]:
    """From two up. The word for one is too often an article."""
    values, reached = _values(language), 0
    for start, ends in _spans(text):
        for end in ends if start >= reached else ():
            if value := values.get(_key(text[start:end])):
                reached, scale = scale_after(text, end)
                if value > 1 or scale:
                    yield Figure(text[start:reached], start, Decimal(value), scale)
                break


def _spans(text: str) -> Iterator[tuple[int, list[int]]]:
    """Where a number may start, and where it may end, the furthest first."""
    words = list(_WORD.finditer(text))
    for number, word in enumerate(words):
        if is_unspaced(word[0]):
            for start in range(*word.span()):
                yield start, list(range(min(start + _LONGEST_UNSPACED, word.end()), start, -1))
        else:
            yield word.start(), [later.end() for later in reversed(words[number : number + _MOST_WORDS])]


@cache
def _values(language: str) -> dict[str, int]:
    from unicode_rbnf import RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)
    numbers = range(_LARGEST - 1, 0, -1)
    return {_key(text): number for number in numbers for text in engine.format_number(number).text_by_ruleset.values()}


def _key(text: str) -> str:
    return re.sub(r"[\s\u00ad-]", "", text.casefold())
