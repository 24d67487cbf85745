"""The names, identifiers, dates and quotations of a claim, and whether the evidence has them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentcli.evidence.amounts import dated
from agentcli.evidence.claims import Claim
from agentcli.evidence.figures import NAMING
from agentcli.evidence.marks import CODE
from agentcli.evidence.model import Evidence
from agentcli.evidence.receipts import Problem
from agentcli.evidence.vocabulary import is_foreign, telling, without_superscripts
from agentcli.periods import Period, agree
from agentcli.text.words import STOP_WORDS, split_identifier, terms, words

QUOTATION = re.compile(r'(?<![\w"])"([^"\n]+)"|“([^“”\n]+)”|„([^“”\n]+)[“”]|«([^»\n]+)»')
_IDENTIFIER = re.compile(
    r"https?://[^\s<>)\]\"”*]*[^\s<>)\]\"”*.,;:]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w$€£.,-])(?=[\w-]*\d)[A-Za-z][A-Za-z\d]*(?:[-_][A-Za-z\d]+)*(?![\w]|[.,]\d)|(?<![\w.])v?\d+(?:\.\d+){2,}\b"
)
_WORD = r"[A-ZÀ-ÖØ-Þ][^\W\d_]*(?:[&.'’-]?[^\W\d_]+)*"
_NAME = re.compile(rf"(?<![\w'’.-]){_WORD}(?: (?:(?:of|the|de|la|von|van|der|&) ){{0,2}}{_WORD})*(?!\w)")
_OPENS = re.compile(r"(?:^[\W\d]*|[:|—–;]\W*|\s-\s+)$")
_ASKS_FOR_A_NAME = re.compile(r"(?i)\b(?:who|whom|whose|where|which|name)\b")
_ORDINARY_TEXT = """yes no none not nothing neither never only all most more less other another several few every
    one two three four five six seven eight nine ten first second third last next overall however therefore
    thus hence so now
    then today after before since because although though unless until under over above below within without across
    see note use check try ask go done ok okay sorry sure based given per like unlike instead just still yet even once
    total net gross average answer source result summary short top best highest lowest largest smallest new old half
    inc ltd llc plc corp co mr mrs ms dr prof usd eur gbp us usa uk eu pdf csv sql api url id ceo cfo fy yoy qoq ytd
    gaap sec monday tuesday wednesday thursday friday saturday sunday wikipedia section page table figure item part
    chapter article appendix exhibit form clause step english n a na tl dr i e g am pm
    change margin ratio growth rate capital key point points date status type name trend overview using share cost"""
_ORDINARY = frozenset(_ORDINARY_TEXT.split()) | STOP_WORDS
_ORDINARY_ENDING = re.compile(
    r"\w{4}(?:ing|ed)$|\w{5}(?:ly|ions?|ments?|ity|ness|ance|ence|ive|ous|able|ful|ies|ures?)$"
)
_ADJECTIVE = re.compile(r"(?:[ie]an|can|ese|ish|ic|eek) ")
_MOST_PIECES = 40


@dataclass(frozen=True)
class Found:
    """A name or quotation, with the evidence that has it."""

    text: str
    pieces: tuple[Evidence, ...]


class Glossary:
    """What the evidence and the question have words for."""

    def __init__(self, evidence: Sequence[Evidence], question: str) -> None:
        self._evidence, self._question = [item for item in evidence if item.kind != "model"], question
        self._texts: list[str] = []
        self._holders: dict[str, set[int]] = defaultdict(set)
        self._initials: list[str] = []
        self._lower_case: set[str] = set()
        self._capitalised: dict[str, set[str]] = defaultdict(set)
        self._dates: set[Period] = set()
        for number, item in enumerate(self._evidence):
            parts = (split_identifier(item.doc), item.doc, item.text, item.caption, item.section, item.path)
            text = without_superscripts(" ".join(parts))
            self._texts.append(f" {' '.join(words(text))} ")
            for term in {*terms(text), *telling(text), *words(text.replace(".", ""))}:
                self._holders[term].add(number)
            self._initials.append("".join(word[0] for word in words(text) if word not in STOP_WORDS))
            self._lower_case.update(terms(" ".join(re.findall(r"\b[a-z]{2,}", item.text))))
            for word in words(" ".join(re.findall(r"\b[A-Z][a-z]{4,}", item.text))):
                self._capitalised[word[:4]].add(word)
            if item.kind != "user":
                self._dates.update(mention.period for mention in dated(f"{item.text} {item.caption} {item.section}"))
                self._dates.update(period for period in (item.covers, *(c.period for c in item.cells)) if period)
        self._asked = {*terms(question), *words(question.replace(".", ""))}
        self._all_initials = " ".join(self._initials)
        self._all_text = " ".join(self._texts)
        self._years = {str(period.year) for period in self._dates}
        self._years |= {f"20{short}" for short in re.findall(r"(?:\bfy?|\b20\d\d) ?(\d\d)\b", self._all_text)}

    def check(self, claim: Claim, opens_answer: bool, has_figure: bool) -> tuple[list[Found], list[Problem]]:
        found: list[Found] = []
        problems: list[Problem] = []
        text = CODE.sub(lambda code: " " * len(code[0]), claim.text)
        wanted = [("identifier", match[0]) for match in _identifiers(text, claim)]
        if not is_foreign(claim.text) and not claim.heading:
            expected = opens_answer and (bool(_ASKS_FOR_A_NAME.search(self._question)) or len(words(text)) < 4)
            wanted += [
                ("name", name) for name in self._names(text, expected or (claim.listed and len(words(text)) < 3))
            ]
        for kind, phrase in dict.fromkeys(wanted):
            pieces = self._with_name(phrase) if kind == "name" else self._with_phrase(phrase, loosely=True)
            if pieces is None:
                problems.append(
                    Problem(phrase, f"no source has this {kind}", "Write it as a result does, or leave it out.")
                )
            elif pieces:
                found.append(Found(phrase, pieces))
        for mention in dated(text):
            if not self._has_date(mention.period, has_figure or bool(re.search(r"(?i)\bno\b|\bnot\b|n['’]t", text))):
                problems.append(
                    Problem(text[mention.start : mention.end], "no source has this date", "Take it from a result.")
                )
        return found, problems

    def quoted(self, quotation: str) -> tuple[Evidence, ...] | None:
        """The evidence that has the words in this order, or None. An ellipsis or brackets may skip some."""
        parts = [part for part in re.split(r"…|\.\.\.|\[[^\]]*\]", quotation) if words(part)]
        if quotation.rstrip().endswith("…") and parts and len(words(parts[-1])) > 1:
            parts[-1] = " ".join(words(parts[-1])[:-1])  # it may have been cut inside a word
        held = [self._with_phrase(part) for part in parts]
        return None if None in held else tuple(piece for pieces in held for piece in pieces or ())

    def _with_phrase(self, phrase: str, loosely: bool = False) -> tuple[Evidence, ...] | None:
        wanted = f" {' '.join(words(without_superscripts(phrase)))} "
        holders = [self._holders[term] for term in terms(phrase) if term in self._holders]
        numbers = sorted(sorted(holders, key=len)[0]) if holders else range(len(self._texts))
        pieces = tuple(self._evidence[n] for n in numbers[: 10 * _MOST_PIECES] if wanted in self._texts[n])
        if pieces:
            return pieces[:_MOST_PIECES]
        # A passage may end in the middle of a quotation, and a PDF may break a word or an identifier.
        joined = wanted.replace(" ", "")
        if (loosely or len(joined) > 20) and any(
            joined in text.replace(" ", "") for text in self._texts[: 10 * _MOST_PIECES]
        ):
            return ()
        return () if wanted in f" {' '.join(words(self._question))} " else None

    def _names(self, text: str, opener_counts: bool) -> Iterator[str]:
        for mention in dated(text):
            text = text[: mention.start] + "\0" * (mention.end - mention.start) + text[mention.end :]
        text = NAMING.sub(lambda found: "\0" * len(found[0]), text)
        for match in _NAME.finditer(text):
            parts = re.sub(r"['’]s?$", "", match[0]).split()
            before, after = text[: match.start()][-40:], text[match.end() : match.end() + 3]
            opens = bool(_OPENS.search(before))
            if opens and (all(map(_is_ordinary, parts)) or (re.match(r"\**:", after) and not opener_counts)):
                continue  # a label of the answer's own
            first, plain = parts[0], not parts[0][1:2].isupper() and not match[0].endswith(("'s", "’s"))
            if len(parts) == 1:
                by_place = opens and not (opener_counts and not before.strip("*-• "))
            else:  # "Ask Anna" has one name in it. "Eric Brewer" is found out by its second word.
                by_place = opens and not opener_counts and not self._knows(first) and all(map(self._knows, parts[1:]))
            if plain and (by_place or (_is_ordinary(first) and (opens or before.endswith(("(", '"', "“"))))):
                parts.pop(0)
            if name := " ".join(parts):
                yield name

    def _knows(self, word: str) -> bool:
        return all(term in self._holders or term in self._asked for term in terms(word))

    def _with_name(self, name: str) -> tuple[Evidence, ...] | None:
        """The pieces that have all of the name's own words. Empty if it needs no source, and None if it lacks one."""
        holders = []
        for word in name.split():
            plain = "".join(words(word))
            if plain in _ORDINARY or len(plain) < 2 or self._is_abbreviation(word) or self._is_derived(plain):
                continue
            for term in [plain] if plain in self._holders or plain in self._asked else terms(word):
                held = self._holders.get(term) or self._holders.get(min(telling(word), default=""))
                if term in self._asked or term in _ORDINARY or (term in self._lower_case and len(name.split()) > 1):
                    continue
                if not held and telling(word):
                    return None
                if held and not (term in self._lower_case or set(terms(word)) <= self._lower_case):
                    holders.append(held)
        if not holders:
            return ()
        together = sorted(set.intersection(*sorted(holders, key=len)))
        return tuple(self._evidence[number] for number in together[:_MOST_PIECES]) or None

    def _is_derived(self, word: str) -> bool:
        """Whether the evidence has the place for its adjective, or the other way round: Athens and Athenian."""
        return word not in self._holders and any(
            _ADJECTIVE.search(f"{word} {other} ") and (word.startswith(other[:-2]) or other.startswith(word[:-2]))
            for other in self._capitalised.get(word[:4], ())
        )

    def _is_abbreviation(self, word: str) -> bool:
        """Whether capitals such as `PP&E` or `DOJ` stand for words that the evidence spells out."""
        letters = re.sub(r"[^A-Z]", "", word).lower()
        if not re.fullmatch(r"[A-Z][A-Z&.]+s?", word) or letters in self._holders:
            return False
        return any(
            form in self._all_initials for form in (letters, letters[0] + letters[1:].replace("o", "")) if len(form) > 1
        )

    def _has_date(self, period: Period, in_passing: bool) -> bool:
        asked = [mention.period for mention in dated(self._question)]
        years = self._years | {str(other.year) for other in asked}
        if period.year and str(period.year) not in years and str(period.year) not in self._holders:
            return False
        if not period.month:
            return True
        stated = [*self._dates, *(asked if in_passing or not period.day else ())]
        if period.day:  # a table's columns may give the years, and its caption the day
            return any(
                (other.month, other.day) == (period.month, period.day)
                and (other.year in (None, period.year) or not period.year or in_passing)
                for other in stated
            )
        return any(other.month and agree(Period(period.year, period.month), other) for other in stated) or in_passing


def _is_ordinary(word: str) -> bool:
    plain = word.lower().replace("’", "'").split("'")[0]
    return plain in _ORDINARY or bool(_ORDINARY_ENDING.search(plain))


def _identifiers(text: str, claim: Claim) -> Iterator[re.Match[str]]:
    taken = [(m.start, m.end) for m in dated(text)] + [(a.figure.start, a.figure.end) for a in claim.amounts]
    for match in _IDENTIFIER.finditer(text):
        overlaps = any(start < match.end() and match.start() < end for start, end in taken)
        if not overlaps and not re.fullmatch(r"[a-z]+-\d+|x\d+|p\d+", match[0]):
            yield match
