"""Writes agentcli/evidence/scale_words.json from Unicode's CLDR, as Babel ships it.

Loading these locales at each start would take longer than an answer by code does.
"""

import json
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from babel import Locale

TARGET = Path(__file__).parents[1] / "agentcli/evidence/scale_words.json"
LOCALES = """ar bg bn cs da de el en en_IN es fa fi fr he hi hr hu id it ja ko nb nl pl pt ro ru sk sv th tr uk vi
    zh zh_Hant"""
NUMBER_THEN_WORD = re.compile(r"(0+)\s?([^0\s].*)")


def scales_of(locale):
    for style in locale.compact_decimal_formats.values():
        for patterns in style.values():
            for size, pattern in patterns.items():
                if found := NUMBER_THEN_WORD.fullmatch(pattern.pattern.replace("'", "")):
                    yield " ".join(found[2].lower().split()), len(size) - len(found[1])


def spelling(word, power):
    """The word as it is looked up, or None where it would too often be something else."""
    letters = word.rstrip(".")
    is_abbreviation = word.endswith(".") or not re.search("[aeiouy]", word)
    if not word.isascii():
        return letters if len(letters) > 3 or (len(letters) == 3 and is_abbreviation) or is_wide(word) else None
    if not is_abbreviation:
        return word if len(word) > 3 else None
    if len(letters) < 3 or power == 12:  # a unit, or short for the continental billion and the English one alike
        return None
    return letters if len(letters) == 3 else word


def is_wide(word):
    return unicodedata.east_asian_width(word[0]) == "W"


def scale_words():
    every = [scale for name in LOCALES.split() for scale in scales_of(Locale.parse(name))]
    meanings = defaultdict(set)
    for word, power in every:
        meanings[word.rstrip(".")].add(power)

    clear = [(word, power) for word, power in every if len(meanings[word.rstrip(".")]) == 1]
    words = {spelling(word, power): power for word, power in clear if spelling(word, power)}

    # A German or French "billion" is a thousand times the English one, which wins. English also has plurals.
    for word, power in (*scales_of(Locale("en")), *scales_of(Locale("en_IN"))):
        if len(word) > 3:
            words |= {word: power, f"{word}s": power}
    return dict(sorted(words.items()))


if __name__ == "__main__":
    TARGET.write_text(json.dumps(scale_words(), ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
