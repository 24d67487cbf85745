"""A question as a search query: its topic words, names and periods.

These only rank documents and passages, so a word may be set aside here. Nothing is answered from them.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.periods import Period, asked_periods, without_periods
from agentcli.text.sentences import sentences, squeeze
from agentcli.text.words import names, terms

_ASKING = """analyze analyse compare comparison describe summarize summarise explain show list give find get know want
    look report reported filing filings document documents pdf say state stated disclose according amount figure number
    value level bring brought take taken took make made spend spent pay paid hold held earn generate record come came
    end ended ending quarter quarterly period year month time few last several recent latest past previous earlier
    across over through three two four all every company business segment dollar dollars usd million billion thousand
    approximately exactly roughly big large high go went did"""
_CHANGING = """change changes changed grow growth grew increase decrease rise rose fall fell drop decline develop evolve
    trend trends vary fluctuate differ difference highest lowest largest smallest most least best worst percentage
    percent rate versus vs new added removed appear disappear emerge"""
ASKING_TERMS = frozenset(terms(_ASKING))
CHANGE_TERMS = frozenset(terms(_CHANGING))


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{source})\b", re.IGNORECASE)


_CHANGE = _pattern(
    r"chang\w+|gr[oe]w\w*|increas\w+|decreas\w+|r[io]s(?:e|en)|f[ae]ll(?:en)?|drop\w*|declin\w+|develop(?:ed)?|evol\w+"
    r"|differ\w*|trends?|var(?:y|ied)|fluctuat\w+|new in|added|removed|go(?:ne)? (?:up|down)"
)
_LOOKS_BACK = _pattern(
    r"over time|(?:over|across|throughout|between|among|each|every|all|previous|earlier|prior|other|past|last)"
    r" (?:\w+ ){0,4}?(?:quarters|periods|years|reports|filings|versions|documents|ones|10-?[QK]s)"
    r"|(?:each|every|which|per|by) (?:quarter|year|period|report|filing)|quarter[ -](?:over|to|by|on)[ -]quarter"
)
# The phrases of that kind that certainly mean all the periods on hand, and nothing narrower.
EVERY_PERIOD = _pattern(
    r"over time|(?:each|every) (?:quarter|year|period)"
    r"|(?:over|across) (?:all )?(?:the )?(?:last few |recent )?(?:quarters|periods|years|reports|filings)"
)
_YEAR_ON_YEAR = r"year[ -](?:over|on)[ -]year|yoy"
_COMPARES = _pattern(rf"compar(?!able)\w+|versus|vs|{_YEAR_ON_YEAR}")
YEAR_EARLIER = _pattern(
    r"(?:the same (?:quarter|period|month|time) )?(?:a|one) year (?:ago|earlier|before)|(?:prior-year|year-ago) \w+"
    r"|(?:same (?:quarter|period|month|time)(?: of| in)?|with|to|than|from|versus|vs\.?)"
    rf" (?:the )?(?:last|prior|previous) year(?![’']s)|{_YEAR_ON_YEAR}"
)
_EXPLAINS = _pattern(
    r"why|dr[io]ve[ns]?|drivers? (?:of|for|behind)|reasons?|caus\w+|explain|factors (?:that|contrib\w+|behind)|led to"
)
_NOT_A_FIGURE = re.compile(
    r"\s*(?:who|whom|whose|where|when|(?:in |on )?which(?! (?:fiscal )?(?:quarter|year|period|month)))\b", re.I
)
_YES_OR_NO = re.compile(r"\s*(?:is|are|was|were|do|does|did|has|have|can|may|must|will|would|should)\b", re.I)


@dataclass(frozen=True)
class Query:
    text: str

    def without(self, unwanted: frozenset[str]) -> "Query":
        return Query(" ".join(word for word in self.text.split() if not unwanted & set(terms(word))))

    @cached_property
    def periods(self) -> list[Period]:
        named = asked_periods(YEAR_EARLIER.sub(" ", self.text))
        if len(named) > 1 or not YEAR_EARLIER.search(self.text) or self.looks_back:
            return named
        later = named[0] if named else Period(back=0)
        earlier = replace(later, year=later.year - 1) if later.year else replace(later, year_earlier=True)
        return [earlier, later] if named or self.over_time else [earlier]

    @cached_property
    def core(self) -> "Query":
        """Of a request in several sentences, those that ask; the rest say how to answer."""
        asking = [sentence for sentence in sentences(self.text) if sentence.endswith("?") or asked_periods(sentence)]
        return Query(" ".join(asking)) if asking and Query(" ".join(asking)).topic_terms else self

    @cached_property
    def without_periods(self) -> str:
        return squeeze(without_periods(YEAR_EARLIER.sub(" ", self.text)))

    @cached_property
    def all_terms(self) -> list[str]:
        return terms(self.without_periods)

    @cached_property
    def topic_terms(self) -> list[str]:
        """What is asked about, without the words that only do the asking."""
        return [term for term in self.all_terms if term not in ASKING_TERMS and term not in CHANGE_TERMS]

    @cached_property
    def name_terms(self) -> frozenset[str]:
        mixed_case = re.findall(r"\b(?:[a-z]+[A-Z]|\d+[A-Z])\w*", self.without_periods)
        found = frozenset(terms(" ".join(names(self.without_periods) + mixed_case))) - ASKING_TERMS
        return found & frozenset(self.all_terms)

    @property
    def about_change(self) -> bool:
        return bool(_CHANGE.search(self.without_periods))

    @property
    def looks_back(self) -> bool:
        return bool(_LOOKS_BACK.search(self.text))

    @property
    def over_time(self) -> bool:
        return self.looks_back or self.about_change or bool(_COMPARES.search(self.text))

    @property
    def wants_words(self) -> bool:
        """Whether a number alone would not answer it."""
        return bool(_EXPLAINS.search(self.text) or _NOT_A_FIGURE.match(self.text))

    @property
    def wants_yes_or_no(self) -> bool:
        return bool(_YES_OR_NO.match(self.text))

    @property
    def wants_percent(self) -> bool:
        return bool(re.search(r"%|\bpercent|\brate\b", self.text, re.IGNORECASE))
