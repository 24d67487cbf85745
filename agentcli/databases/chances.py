"""Reads the chances of a query's tokens: how sure the model was, and what else it nearly wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.models.replies import Token

_NAMING_A_RESULT = re.compile(r"\bAS(?:\s+\w*)?\Z", re.IGNORECASE)
_END = ";"


@dataclass(frozen=True)
class Fork:
    start: str
    """The query up to one of its tokens, and then another token in that one's place."""
    chance: float
    place: int
    """That of the token which it replaces."""

    @property
    def is_whole(self) -> bool:
        return self.start.rstrip().endswith(_END) and self.start.count("'") % 2 == 0


def least_chance(tokens: Sequence[Token], agreeing: Sequence[Fork] = ()) -> float:
    """Hesitation over case, spacing, what to call a result or whether to repeat rows does not count.

    Nor does that over a fork which is `agreeing`: one that gave the same rows.
    """
    chances, written = [1.0], ""
    for place, token in enumerate(tokens):
        written += token.text
        if not _NAMING_A_RESULT.search(written) and written.upper() != "SELECT DISTINCT":
            spellings = (token.text.strip().lower(), "")
            alike = [chance for text, chance in token.likeliest.items() if text.strip().lower() in spellings]
            reworded = sum(fork.chance for fork in agreeing if fork.place == place)
            chances.append(max(token.chance, sum(alike)) + reworded)
    return min(chances)


def forks(tokens: Sequence[Token]) -> list[Fork]:
    """The likeliest first. Hesitation over case, spacing or what to call a result makes none."""
    found = []
    for place, token in enumerate(tokens):
        before = "".join(earlier.text for earlier in tokens[:place])
        if not before.strip() or _NAMING_A_RESULT.search(before + token.text):
            continue

        chosen = next(filter(None, (_spelling(later.text) for later in tokens[place:])), _END)
        for spelling in dict.fromkeys(map(_spelling, token.likeliest)):
            if spelling not in ("", "as", chosen):
                alike = {text: chance for text, chance in token.likeliest.items() if _spelling(text) == spelling}
                found.append(Fork(before + max(alike, key=alike.__getitem__), sum(alike.values()), place))

    return sorted(found, key=lambda fork: (fork.chance, fork.start), reverse=True)


def _spelling(text: str) -> str:
    """A server leaves the semicolon that stopped it out of the last token, but not out of that token's rivals."""
    bare = text.strip().lower()
    return bare.rstrip(_END) or bare
