"""Whether an answer holds all of a question's `items`, without holding so much else that this could be luck."""

import re
from collections.abc import Callable, Sequence

from agentcli.evidence.figures import SMALL_NUMBERS, Figure, read_figures
from agentcli.text.words import mentions, terms, words

_SPARE_WORDS = 45
_SPARE_FIGURES = 3  # a change is stated with its two ends and its rate
_LONG_ITEM = 4  # search terms; a longer item may be put in slightly other words
_MOST_OF_IT = 0.8
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_WORKING = re.compile(r"(?m)^[^=\n]*\d[^=\n]* = ")
_FALLS = re.compile(r"\b(?:fell|fall|decreas|declin|down|drop|loss|lower|less|widened|narrowed)", re.IGNORECASE)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(SMALL_NUMBERS)})\b", re.IGNORECASE)
Same = Callable[[Figure, Figure], bool]


def holds_items(answer: str, question: str, items: Sequence[str], same: Same) -> bool:
    said = _WORKING.sub("", answer)  # an operand is not an answer
    return all(_holds(said, item, same) for item in items) and not _is_dump(said, question, items, same)


def _holds(answer: str, item: str, same: Same) -> bool:
    gold = _as_figure(item)
    if gold is None or _YEAR.fullmatch(item):
        wanted = set(terms(item))
        in_other_words = len(wanted) > _LONG_ITEM and len(wanted & set(terms(answer))) >= _MOST_OF_IT * len(wanted)
        return mentions(answer, item) or in_other_words
    either_sign = bool(_FALLS.search(answer))
    return any(same(f, gold) and (either_sign or f.negative == gold.negative) for f in _figures(answer))


def _is_dump(answer: str, question: str, items: Sequence[str], same: Same) -> bool:
    rows = sum(line.startswith("|") for line in answer.splitlines()) - 2
    if rows > max(len(items), 1) or len(words(answer)) > _SPARE_WORDS + 3 * len(words(" ".join(items))):
        return True
    if all(_YEAR.fullmatch(item) for item in items):
        return bool(set(_YEAR.findall(answer)) - set(items))
    golds = [gold for item in items if (gold := _as_figure(item))]
    expected = [*golds, *read_figures(question)]
    kinds = {gold.percent for gold in golds}
    others = {f.size for f in read_figures(answer) if f.percent in kinds and not any(same(f, e) for e in expected)}
    return len(others) > _SPARE_FIGURES


def _as_figure(item: str) -> Figure | None:
    """An item that is one number, with at most a word for its unit."""
    text = _in_digits(item)
    figures = read_figures(text, everything=True)
    if len(figures) == 1 and len(words(text.replace(figures[0].text, ""))) <= 1 and text.startswith(figures[0].text):
        return figures[0]
    return None


def _figures(answer: str) -> list[Figure]:
    """Without the day of a date, which would match any small number."""
    text = _in_digits(answer)
    return read_figures(text) + [figure for figure in read_figures(text, everything=True) if figure.size > 31]


def _in_digits(text: str) -> str:
    return _NUMBER_WORD.sub(lambda word: str(SMALL_NUMBERS.index(word.group().lower())), text)
