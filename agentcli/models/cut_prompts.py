"""Tells, from the tokens that a server says it read, whether it dropped a part of the prompt."""

import re

_SMALLEST_CONTEXT = 256
_WORD_OR_DIGITS = re.compile(r"\d{1,3}|[^\W\d_][^\s\d]*")
_WIDE_PER_TOKEN = 3  # characters of a script that has no spaces, at the most
_USUAL_CHARACTERS_PER_TOKEN = 4


def seems_cut(prompt: str, read: int) -> bool:
    if read < _SMALLEST_CONTEXT:  # not a real count
        return False
    if read < _fewest_tokens(prompt):
        return True

    # A prompt that was only a little too long still shows by where it was cut.
    return is_a_context_size(read) and read < len(prompt) // _USUAL_CHARACTERS_PER_TOKEN


def is_a_context_size(tokens: int) -> bool:
    return tokens >= 1024 and tokens.bit_count() == 1


def _fewest_tokens(text: str) -> int:
    """What even the best tokenizer needs. A count of characters would take a row of dots for a long text."""
    wide = 0 if text.isascii() else sum(ord(character) > 0x2E7F and character.isalpha() for character in text)
    return max(len(_WORD_OR_DIGITS.findall(text)) * 9 // 10, wide // _WIDE_PER_TOKEN)
