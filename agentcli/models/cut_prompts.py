"""Tells, from the tokens that a server says it read, whether it dropped a part of the prompt."""

import re

PROMPT_WAS_CUT = (
    "The server cut the prompt, and read only {read:,} tokens of it, so its reply was not used. Raise its context "
    "length (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp), and set model.context_window to match."
)
_SMALLEST_CONTEXT = 256
_WORD_OR_DIGITS = re.compile(r"\d{1,3}|[^\W\d_][^\s\d]*")
_WIDE_PER_TOKEN = 3  # characters of a script that has no spaces, at the most
_USUAL_CHARACTERS_PER_TOKEN = 4


class CutDetector:
    """What one server's counts have shown."""

    def __init__(self, may_have_small_context: bool) -> None:
        """A provider's own host has the context that is published."""
        self._may_have_small_context = may_have_small_context
        self._most_read = 0
        self._counts_cached_tokens: bool | None = None

    def seems_cut(self, prompt: str, read: int) -> bool:
        self._most_read = max(self._most_read, read)
        if read < _SMALLEST_CONTEXT or self._counts_cached_tokens is False:  # not a real count
            return False
        if read < _fewest_tokens(prompt):
            return True

        # A prompt that was only a little too long still shows by where it was cut. But of the thousands of prompts
        # for a folder, some are that long by chance.
        may_be_the_limit = self._may_have_small_context and read == self._most_read and _is_a_context_size(read)
        return may_be_the_limit and read < len(prompt) // _USUAL_CHARACTERS_PER_TOKEN

    def needs_second_count(self, read: int) -> bool:
        """Some servers count only what they had not cached. Sent the same again, they count next to nothing."""
        return self._counts_cached_tokens is None and not _is_a_context_size(read)

    def compare_counts(self, first: int, second: int) -> None:
        self._counts_cached_tokens = second > first // 2


def _is_a_context_size(tokens: int) -> bool:
    return tokens >= 1024 and tokens.bit_count() == 1


def _fewest_tokens(text: str) -> int:
    """What even the best tokenizer needs. A count of characters would take a row of dots for a long text."""
    wide = 0 if text.isascii() else sum(ord(character) > 0x2E7F and character.isalpha() for character in text)
    return max(len(_WORD_OR_DIGITS.findall(text)) * 9 // 10, wide // _WIDE_PER_TOKEN)
