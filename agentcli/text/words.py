"""The words of a text as search terms, and the proper names in it."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+(?:[.,]\d+)+|[^\W\d_]{{1,2}}&[^\W\d_]{{1,2}}\b|[^\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_RAISED = re.compile(r"(?:(?<=\d)|(?<=[^\W\d_]{3}))(?<![⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]+")  # a footnote's mark or a power, not m²
_RAISED_DIGIT = re.compile("[⁰¹²³⁴-⁹]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_STOP_TEXT = """a about according also am among an and any are as at be been being between both but by can could did do
    does doing during each for from had has have having he her here him his how i if in into is it its many may me
    might much must my of on onto or our please s shall she should so some such t tell than that the their them then
    there these they this those to us was we were what when where whether which while who whom whose why will with
    would you your"""
STOP_WORDS = frozenset(_STOP_TEXT.split())
_NAME_WORD = r"[A-ZÀ-Þ](?:[\w&+’'-]|\.(?=\w))*(?:(?<=\b[A-Z])\.|(?<=\b[JS][rt])\.)?"
_NAME = re.compile(rf"(?<![\w-]){_NAME_WORD}(?:\s(?:(?:of|the|de|la|von|van|der|&)\s){{0,2}}{_NAME_WORD})*")
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # a stemmer keeps state between calls


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    text = text.casefold()
    if _RAISED_DIGIT.search(text):  # much quicker than the pattern that looks behind it
        text = _RAISED.sub(r" \g<0>", text)
    apart = unicodedata.normalize("NFKD", text)
    plain = _NOT_ASCII.sub(lambda found: "" if unicodedata.combining(found.group()) else found.group(), apart)
    return unicodedata.normalize("NFC", plain)


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def is_unspaced(text: str) -> bool:
    """Whether it begins in a script that leaves no space after a word."""
    return bool(_IS_UNSPACED.match(text))


def terms(text: str) -> list[str]:
    """Stems without stop words. A script with no spaces between words gives overlapping pairs of characters."""
    return list(chain.from_iterable(map(_terms_of, words(text))))


@lru_cache(maxsize=200_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if word in STOP_WORDS:
        return ()
    if is_unspaced(word):
        return tuple(word[i : i + 2] for i in range(max(len(word) - 1, 1)))
    if word[0].isdigit():
        return (word.replace(",", ""),)
    with _stemming:
        return (_stemmer.stemWord(word),)


def split_identifier(name: str) -> str:
    """`unitPrice` and `unit_price` as `unit price`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-.]+", " ", name).strip()


def names(text: str) -> list[str]:
    """Runs of capitalised words, less a word that is capitalised only because it opens a sentence."""
    found = []
    for match in _NAME.finditer(text):
        parts = match.group().split()
        opens = not re.search(r"[^\s.?!:\"“][\s\"“]*$", text[: match.start()])
        while parts and (parts[0].lower() in STOP_WORDS or parts[0][0].islower()) and (opens or len(parts) == 1):
            parts.pop(0)
        name = re.sub(r"[’']s?$", "", " ".join(parts))
        alone = opens and name == match.group() and len(parts) == 1 and name[1:].islower()
        if name and not alone and name.lower().split("'")[0] not in STOP_WORDS:
            found.append(name)
    return list(dict.fromkeys(found))


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text as whole words, ignoring case, accents and punctuation."""
    wanted = " ".join(words(phrase))
    return bool(wanted) and f" {wanted} " in f" {' '.join(words(text))} "
