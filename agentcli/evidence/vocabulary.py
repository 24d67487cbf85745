"""The words that say whose a figure is, which way it moved, and whether it is a gain or a loss."""

import re
from functools import lru_cache

from agentcli.text.words import split_identifier, terms, words

_UP = (
    r"increas\w+|ris(?:e|es|en|ing)|rose|gr[eo]w(?:s|n|th|ing)?|up|higher|climb\w*|jump\w*|surg(?:e|es|ed|ing)|soar\w*"
    r"|expand(?:s|ed)?|widen\w*|gained|advanced|raised"
)
_DOWN = (
    r"decreas\w+|declin\w+|f[ae]ll(?:s|en|ing)?|drop(?:s|ped|ping)?|down|lower(?:ed)?|reduc(?:ed|tions?)|shr[aiu]nk\w*"
    r"|slip(?:s|ped)?|slid|dip(?:s|ped)?|narrow(?:s|ed)|plung\w+|contracted|sank|tumbled|eased"
)
DIRECTION = rf"(?<![\w-])(?:(?P<up>{_UP})|{_DOWN})(?![\w-])(?<!\bup(?= to\b))"
_DIRECTION = re.compile(DIRECTION, re.IGNORECASE)
CHANGE = re.compile(
    rf"\b(?:{_UP}|{_DOWN}|chang\w+|varian\w+|mov(?:ed|ement)|improv\w+|differen\w+|delta|yoy|qoq|year.o\w+.year)\b|[Δ∆]",
    re.IGNORECASE,
)
_LOSS = re.compile(r"\b(?:loss(?:es)?|lost|deficits?|shortfall|outflows?|used)\b", re.IGNORECASE)
_GAIN = re.compile(r"\b(?:profits?|income(?! tax)|earnings|earned|gains?|surplus|inflows?|provided|generated)\b", re.I)
SUBTRACTED = re.compile(
    r"\b(?:loss|deficit|outflow|used|expens|expenditure|cost|charge|less|paid|payment|(?:re)?purchas|depreci|amorti|decreas)",
    re.IGNORECASE,
)
# What is taken away is printed with a minus in one place and without it in another.
OUTGOING = re.compile(
    r"\b(?:loss\w*|lost|deficit|shortfall|outflow|used|expens|expenditure|cost|charge|less|paid|pay|repay|spen[dt]|tax"
    r"|(?:re)?purchas|bought|buyback|depreci|amorti|impair|write|allowance|provision|refund|owe|liabilit|dividend|negative"
    r"|deduct|treasury|eliminat|discount|capex|decreas|declin|reduc|below)",
    re.IGNORECASE,
)
_FILLER_TEXT = """answer figure figures approximately approx roughly around nearly almost over under just only exactly
    came come comes stood stands recorded reached say says said stated show shows shown found document filing company
    compared versus vs against respectively thousand thousands million millions billion billions trillion usd dollar
    dollars euro euros percent percentage not no yes up down per ended end period year years quarter fiscal month
    months earlier ago same still now all one went made get got give gives given mention mentions mentioned k m bn x"""
_FILLER = frozenset(_FILLER_TEXT.split())
WEAK = frozenset(terms("total net reported amount value prior previous table text source result"))
"""Words that tell rows apart, but name nothing alone."""
_SYNONYMS = (
    "revenue sales turnover",
    "income profit earnings",
    "expense cost costs expenditure spending spend spent",
    "employee staff headcount workforce personnel worker",
    "quantity qty item unit piece",
    "average avg mean",
    "maximum max highest largest",
    "minimum min lowest smallest",
    "number count num",
    "customer client",
    "buy bought purchase",
    "pay paid payment",
    "debt borrowings",
)
_ABBREVIATIONS = {
    "r&d": "research development",
    "g&a": "general administrative",
    "sg&a": "selling general administrative",
    "d&a": "depreciation amortization",
    "pp&e": "property plant equipment",
    "ppe": "property plant equipment",
    "eps": "earnings share",
    "cogs": "cost goods sold",
    "capex": "capital expenditure",
    "opex": "operating expense",
    "fcf": "free cash flow",
}
_CANONICAL = {term: terms(group)[0] for group in _SYNONYMS for term in terms(group)}
_ENGLISH = frozenset(words("the of and to is was were are for with that by from it has had what which how"))
_FOREIGN_TEXT = """der die das und ist von wie ein eine nicht im für le la les des est et du une quel quelle el los
    las es del que por una cuál il di è che della het een van niet och är att não é da foi"""
_FOREIGN = frozenset(words(_FOREIGN_TEXT))


@lru_cache(maxsize=50_000)
def telling(text: str) -> frozenset[str]:
    """The stems that could name a subject, with near-synonyms made one."""
    text = without_superscripts(text)
    if re.search("[a-z][A-Z]", text):
        text = f"{text} {split_identifier(text)}"
    kept = " ".join(_ABBREVIATIONS.get(word, word) for word in words(_DIRECTION.sub(" ", text)) if word not in _FILLER)
    return frozenset(_CANONICAL.get(term, term) for term in terms(kept))


def without_superscripts(text: str) -> str:
    """A footnote's mark is no part of the word or number that it follows."""
    return re.sub("[⁰¹²³⁴-⁹]+", " ", text)


@lru_cache(maxsize=20_000)
def strong(stems: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in stems - WEAK if not term[0].isdigit())


def direction_of(text: str) -> int:
    """1 or -1 by the last word of rising or falling; 0 if there is none, it is denied, or both ways are named."""
    found = list(_DIRECTION.finditer(text))
    if not found or re.search(r"(?:\bnot|n['’]t|\bno) (?:\w+ )?$", text[: found[-1].start()]):
        return 0
    if len(found) > 1 and re.fullmatch(r"\W*(?:or)?\W*", text[found[-2].end() : found[-1].start()]):
        return 0
    return 1 if found[-1]["up"] else -1


@lru_cache(maxsize=20_000)
def polarity_of(text: str) -> int:
    """1 for a gain and -1 for a loss. In `Income (loss)`, the word outside the brackets goes with a plain number."""
    outside = re.sub(r"\([^()]*\)", " ", text)
    return bool(_GAIN.search(outside)) - bool(_LOSS.search(outside))


def names_both_signs(text: str) -> bool:
    return bool(_GAIN.search(text) and _LOSS.search(text))


@lru_cache(maxsize=1000)
def is_foreign(text: str) -> bool:
    """Whether the text is plainly not in English."""
    found = words(text)
    other_script = sum(not word.isascii() for word in found) * 2 > len(found)
    return other_script or sum(word in _FOREIGN for word in found) > sum(word in _ENGLISH for word in found)
