"""Tells when an answer that does not say "Not found:" has still not answered the question."""

import re
from collections.abc import Sequence

from agentcli.evidence.check import Verdict
from agentcli.evidence.model import Evidence
from agentcli.evidence.vocabulary import is_foreign, telling
from agentcli.text.words import mentions, words

_SOURCES = r"(?:documents?|filings?|sources?|articles?|reports?|text|facts?|passages?|results?|excerpts?|files?|tools?)"
_DECLINES = re.compile(
    r"^\W*(?:(?:I'm |I am )?sorry,? (?:but )?|unfortunately,? )?(?:unknown\W*$|no information\b"
    r"|I(?: (?:could|can|did|do)(?: ?not|n?'t)|(?: was| am|'m)(?: un|n't | not )able to)"
    r" (?:find|know|tell|say|see|determine|locate|answer|provide|have (?:enough|any|that|the) (?:information|data))"
    rf"|(?:the|these|those|this) (?:\w+ ){{0,2}}{_SOURCES} (?:\[\d+\] )?(?:do|does|did)(?: not|n't) "
    r"(?:say|state|mention|contain|give|provide|specify|include|report|hold))"
    r"|^\D{0,150}\b(?:is|are|was|were) not (?:explicitly )?(?:disclosed|mentioned|provided|specified|stated|given"
    rf"|available (?:in|from) the (?:\w+ )?{_SOURCES})\b\D{{0,80}}$",
    re.IGNORECASE,
)
_DENIES = re.compile(
    r"(?i)\b(?:no|not|nothing|none|neither|never|nowhere|without|cannot|unable|silent|lack\w*|omit\w*)\b|n't"
)
_ANSWERS = re.compile(r"#|\W*(?:(?:Yes|No)[,.:!*]|Here\b)")
_ABOUT_SOURCES = re.compile(rf"\bI\b|(?i:\b(?:{_SOURCES}|information|mention\w*|here)\b)")


def says_not_found(verdict: Verdict) -> bool:
    """Whether the answer opens with a stock phrase for giving up, and is not merely repeating a source's own words."""
    opening = verdict.claims[0].text.replace("’", "'") if verdict.claims else ""
    found = _DECLINES.search(opening)
    if found is None:
        return False
    denial = re.search(r"not (?:explicitly )?\w+", found[0])
    return not (denial and any(mentions(source.quote, denial[0]) for source in verdict.sources))


def leaves_open(verdict: Verdict, question: str, evidence: Sequence[Evidence]) -> bool:
    """Whether no traced claim answers the question. A decline in any wording has nothing to trace, so it ends here."""
    traced = [claim for claim in verdict.claims if claim.status in ("sourced", "computed")]
    if not traced:
        return True
    opening = verdict.claims[0]
    if any(
        figure.start < opening.start + len(opening.text) for figure in verdict.figures if figure.status != "assumed"
    ):
        return False
    text = opening.text.replace("’", "'")
    quotes = " ".join(verdict.sources[number].quote for number in opening.sources)
    if _DENIES.search(re.sub(r"^\W*No\b[,.]", "", text)) and _ABOUT_SOURCES.search(text) and not _DENIES.search(quotes):
        return True
    if opening.text.rstrip("*").endswith(":") or _ANSWERS.match(text):
        return False
    # It opens on something that was asked and that no source speaks of, and goes on to other things.
    held = frozenset[str]().union(
        *(telling(f"{item.text} {item.caption} {item.section} {item.doc}") for item in evidence)
    )
    asked = telling(question) & telling(text)
    unsourced = not opening.sources and len(words(text)) > 3 and not is_foreign(text)
    return unsourced and bool(asked - held) and 2 * len(asked - held) >= len(asked)
