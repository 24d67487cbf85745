"""Matches a question to table cells: the row by its words, the column by its period."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from agentcli.documents.card import Card
from agentcli.documents.index import Content, DocumentIndex
from agentcli.documents.layout.facts import UNIT_NOTE
from agentcli.documents.library import subject_terms
from agentcli.documents.model import Passage
from agentcli.documents.query import ASKING_TERMS, CHANGE_TERMS, Query
from agentcli.evidence.figures import Figure, read_figures
from agentcli.evidence.model import Cell
from agentcli.models.encoders import embed_locally
from agentcli.models.weights import Floats
from agentcli.periods import Period, agree, without_periods
from agentcli.text.words import STOP_WORDS, terms, words

# Words that any table's labels use without changing what a row is about.
SLIGHT_TERMS = frozenset(terms("total totals net consolidated inc corp ltd plc less unaudited"))
_RESOLVED, _PLAUSIBLE, _MARGIN = 0.6, 0.25, 0.9
# The cosine from which one word may stand for another. Opposites score as high, so such a match is never resolved.
_ALIKE = 0.5


@dataclass(frozen=True)
class Match:
    cell: Cell
    passage: Passage
    score: float
    complete: bool
    """Every word of the question's topic is accounted for."""
    also: tuple[Passage, ...] = ()
    """Other tables that give the same figure."""

    @property
    def figure(self) -> Figure | None:
        found = read_figures(self.cell.amount, everything=True)
        return found[0] if len(found) == 1 else None


@dataclass(frozen=True)
class Lookup:
    matches: tuple[Match, ...] = ()
    resolved: bool = False
    """The first match is the answer beyond reasonable doubt."""
    other_periods: tuple[Period, ...] = ()
    """Where the row exists but not for the period asked: the periods that it has."""


@dataclass
class _Slot:
    """The cells of one table that differ only in their period."""

    passage: Passage
    row: str
    group: str
    column: str
    cells: list[Cell]
    group_matters: bool = False

    @cached_property
    def label(self) -> frozenset[str]:
        return frozenset(terms(f"{self.row} {self.column}") + _initials(self.row))

    @cached_property
    def around(self) -> frozenset[str]:
        return frozenset(terms(f"{self.group} {self.passage.caption or self.passage.section.rpartition('›')[2]}"))

    @cached_property
    def required(self) -> dict[str, float]:
        """The words that a question must use to mean this slot, weighted by how much each narrows it."""
        bare = re.sub(r"\([^)]*\)", " ", self.row)
        head, *tail = re.split(r", (?=[a-z]+ (?:of|for|to)\b|net\b|[a-z]+ing\b)| [-–—] (?=[a-z]+ of)", bare, maxsplit=1)
        weights = dict.fromkeys(terms(" ".join(tail)), 0.1)
        weights |= dict.fromkeys(terms(self.group), 0.6 if self.group_matters else 0.02)
        # In "cash and cash equivalents" the first item is the one that people say.
        first, *others = re.split(r" and |, | attributable ", head, maxsplit=1)
        weights |= dict.fromkeys(terms(" ".join(others)), 0.45)
        weights |= dict.fromkeys(terms(first) + terms(re.sub(r"\([^)]*\)", " ", self.column)), 1.0)
        return {
            t: 0.03 if t in SLIGHT_TERMS else w / 2 if t in ASKING_TERMS else w
            for t, w in weights.items()
            if not t[0].isdigit() or len(weights) < 4
        }


_slots: WeakKeyDictionary[Content, list[_Slot]] = WeakKeyDictionary()
_word_vectors: dict[str, Floats] = {}


def look_up(index: DocumentIndex, query: Query, period: Period | None, stand_ins: bool = True) -> Lookup:
    """The cells that answer the question for the period, or for the document's own if that is None."""
    subject = subject_terms(index) if index.card.subject else frozenset()
    slots = _slots_of(index.content)
    topic = [term for term in dict.fromkeys(query.topic_terms) if term not in subject]
    if not topic or not slots or len(topic) > 14:
        return Lookup()
    said = frozenset(query.all_terms) | subject
    ranked = _ranked(slots, topic, said, query, {}, subject_terms(index))
    found = _choose(ranked, query, period, index.card)
    if stand_ins and not found.resolved and not found.other_periods:
        ranked = _ranked(slots, topic, said, query, _alike(query, topic, slots), subject_terms(index))
        found = replace(_choose(ranked, query, period, index.card), resolved=False, other_periods=())
    return found


def _ranked(
    slots: list[_Slot],
    topic: list[str],
    said: frozenset[str],
    query: Query,
    alike: dict[str, dict[str, float]],
    title: frozenset[str],
) -> list[tuple[float, bool, _Slot]]:
    weights = {term: 0.15 if term in SLIGHT_TERMS else 1.0 for term in topic}
    spelled = {term for term in topic if len(term) <= 5}
    # "The change in revenue" is about revenue, not about a column called "change".
    heard = said - CHANGE_TERMS if query.about_change else said
    stand_ins: dict[str, float] = defaultdict(float)
    for others in alike.values():
        for other, likeness in others.items():
            stand_ins[other] = max(stand_ins[other], likeness)
    ranked = []
    for slot in slots:
        found = {}
        for term in topic:
            if term in slot.label:
                found[term] = 1.0
            elif term in slot.around:
                found[term] = 0.9
            else:
                near = (
                    v * (1 if t in slot.label else 0.9 * (t in slot.around)) for t, v in alike.get(term, {}).items()
                )
                found[term] = max(max(near, default=0.0), 0.75 * (term in title))
        recall = sum(weights[term] * found[term] for term in topic) / sum(weights.values())
        if recall < 0.45 or not slot.required:
            continue
        abbreviated = {t for short in spelled for t in _expansion(short, slot.row)}
        met = {t: 1.0 if t in heard or t in abbreviated else stand_ins.get(t, 0.0) for t in slot.required}
        if (aliases := set(terms(" ".join(re.findall(r"\((.*?)\)", slot.row))))) & heard and len(slot.required) > 1:
            # "Net income (loss)" is also the net loss.
            before = terms(slot.row.partition("(")[0])[-1:]
            met |= dict.fromkeys(before if aliases else (), 1.0)
        precision = sum(slot.required[t] * met[t] for t in slot.required) / sum(slot.required.values())
        precision = precision if max(slot.required.values()) > 0.1 else 0.8
        complete = all(term in slot.label | slot.around | title | SLIGHT_TERMS for term in topic)
        is_total = 1.04 if slot.row.lower().startswith("total") else 1
        ranked.append((recall**2 * precision * is_total, complete, slot))
    return sorted(ranked, key=lambda item: -item[0])[:150]


def _choose(ranked: list[tuple[float, bool, _Slot]], query: Query, period: Period | None, card: Card) -> Lookup:
    by_value: dict[str, list[Match]] = defaultdict(list)
    for score, complete, slot in ranked:
        for cell in slot.cells:
            fit = _period_fit(period, cell.period, card) * (
                1 if ("%" in cell.value) == query.wants_percent or (query.wants_percent and query.about_change) else 0.7
            )
            fit *= 0.6 if "%" in cell.value and query.about_change else 1
            if score * fit >= _PLAUSIBLE:
                by_value[re.sub(r"[^\w.%]", "", cell.value)].append(Match(cell, slot.passage, score * fit, complete))
    matches = []
    for same in by_value.values():
        top = max(match.score for match in same)
        close = [match for match in same if match.score >= 0.97 * top]
        best = min(close, key=lambda match: (not match.complete, match.cell.value[0].isdigit(), match.passage.page))
        # A figure that several tables agree on is the one that the document is about.
        pages = {match.passage.page: match.passage for match in same if match.score >= 0.75 * top}
        matches.append(replace(best, score=top * (1 + 0.1 * math.log2(len(pages))), also=tuple(pages.values())))
    matches.sort(key=lambda match: (-round(match.score, 3), match.passage.page))
    if ranked and ranked[0][0] >= 0.8 and ranked[0][1] and (not matches or matches[0].score < 0.6 * ranked[0][0]):
        held = [cell.period for _, _, slot in ranked[:1] for cell in slot.cells if cell.period]
        if held and period and not any(_period_fit(period, column, card) for column in card.columns):
            return Lookup(other_periods=tuple(dict.fromkeys(held)))
    if not matches:
        return Lookup()
    first = matches[0]
    rivals = [match for match in matches[1:] if match.complete and not _same_amount(first, match)]
    clear = not rivals or rivals[0].score < _MARGIN * first.score
    return Lookup(tuple(matches[:8]), first.complete and first.score >= _RESOLVED and clear)


def _same_amount(first: Match, second: Match) -> bool:
    one, other = first.figure, second.figure
    return bool(one and other and (one.rounds(other.size) or other.rounds(one.size)))


def _period_fit(asked: Period | None, stated: Period | None, card: Card) -> float:
    covers = card.covers
    if stated is None or not (stated.year or stated.month or stated.quarter):
        same_length = not (stated and stated.months and asked and asked.months and stated.months != asked.months)
        if asked is None or covers is None:
            return 0.9 * same_length
        return 0.7 * (same_length and agree(asked, covers, card.year_end))
    if asked is None and covers is None:
        newest = max((column.order for column in card.columns), default=stated.order)
        return 1.0 if stated.order >= newest else 0.7
    wanted = (asked or replace(covers or Period(), months=None)).placed(card.year_end, covers)
    stated = stated.placed(card.year_end, covers)
    if not agree(wanted, stated, card.year_end):
        return 0.0
    if wanted.end is not None and stated.end is None:  # a column headed by a year alone is the whole year
        return 0.95 if wanted.months in (12, 0, None) and wanted.end % 12 + 1 == card.year_end else 0.0
    if wanted.end is None and stated.end is not None and wanted.year:
        if stated.end != wanted.year * 12 + card.year_end - 1:
            return 0.45
        return 1.0 if stated.months in (12, 0, None) else 0.6
    if not wanted.months and stated.months:
        usual = covers.months if covers and covers.months else 3
        return (1.0 if wanted.months is None else 0.92) * (1.0 if stated.months == usual else 0.8)
    return 1.0 if stated.months or not wanted.months else 0.96


def _slots_of(content: Content) -> list[_Slot]:
    if content not in _slots:
        slots: list[_Slot] = []
        for passage in content.passages:
            table: dict[tuple[str, str, str], _Slot] = {}
            for cell in passage.cells:
                key = (_timeless(cell.row), _timeless(cell.group), _timeless(cell.column))
                table.setdefault(key, _Slot(passage, *key, [])).cells.append(cell)
            groups = defaultdict(set)
            for row, group, _ in table:
                groups[tuple(terms(re.sub(r"\(.*?\)", "", row)))].add(group)
            for slot in table.values():
                slot.group_matters = len(groups[tuple(terms(re.sub(r"\(.*?\)", "", slot.row)))]) > 1
            slots += table.values()
        _slots[content] = slots
    return _slots[content]


@lru_cache(maxsize=50_000)
def _timeless(label: str) -> str:
    label = UNIT_NOTE.sub("", without_periods(label)).replace("%", " percent ")
    return re.sub(
        r"(?i)\b(?:(?:three|six|nine|twelve) )?(?:months|years?|quarters?) end(?:ed|ing)\b", "", label
    ).strip()


def _initials(label: str) -> list[str]:
    return list(_abbreviations(label))


def _expansion(short: str, label: str) -> tuple[str, ...]:
    return _abbreviations(label).get(short, ())


@lru_cache(maxsize=50_000)
def _abbreviations(label: str) -> dict[str, tuple[str, ...]]:
    """The initials of each run of the label's words, as a question would type them: R&D, EPS."""
    parts = words(re.sub(r"\(.*?\)", "", label))[:10]
    found = {}
    for start in range(len(parts)):
        for stop in range(start + 3, min(start + 6, len(parts)) + 1):
            run = parts[start:stop]
            if run[0] not in STOP_WORDS and run[-1] not in STOP_WORDS:
                for short in terms("".join("&" if word == "and" else word[0] for word in run)):
                    if len(short) > 2 or len(run) == 3:
                        found[short] = tuple(terms(" ".join(run)))
    return found


def _alike(query: Query, topic: list[str], slots: list[_Slot]) -> dict[str, dict[str, float]]:
    """For each ordinary word of the topic, the words of the labels that mean much the same, by the embedder."""
    asked = {
        t: word
        for word in words(query.timeless)
        for t in terms(word)
        if t in topic and t not in query.name_terms | SLIGHT_TERMS
    }
    counts: dict[str, int] = defaultdict(int)
    for slot in slots:
        for word in words(f"{slot.row} {slot.group}"):
            counts[word] += 1
    labels = [word for word in sorted(counts, key=lambda w: -counts[w]) if word.isalpha() and terms(word)][:400]
    if not asked or not labels:
        return {}
    missing = [word for word in dict.fromkeys([*asked.values(), *labels]) if word not in _word_vectors]
    if missing:
        _word_vectors.update(zip(missing, embed_locally(missing), strict=True))
    found: dict[str, dict[str, float]] = {}
    for term, word in asked.items():
        for label in labels:
            likeness = float(_word_vectors[word] @ _word_vectors[label])
            if likeness >= _ALIKE and terms(label)[0] not in topic:
                found.setdefault(term, {})[terms(label)[0]] = min(likeness + 0.1, 0.8)
    return found
