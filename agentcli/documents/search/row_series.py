"""A document's table cells, gathered into the rows and columns that a question could name."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from agentcli.documents.index import Content
from agentcli.documents.layout.tables.cells import UNIT_NOTE
from agentcli.documents.model import Passage
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Cell
from agentcli.periods import without_periods
from agentcli.question.query import ASKING_TERMS
from agentcli.text.words import STOP_WORDS, terms, words

# Words that any table's labels use without changing what a row is about.
SLIGHT_TERMS = frozenset(terms("total totals net consolidated inc corp ltd plc less unaudited"))
_BRACKETED = re.compile(r"\([^)]*\)")
_SPAN_ENDED = re.compile(r"(?i)\b(?:(?:three|six|nine|twelve) )?(?:months|years?|quarters?) end(?:ed|ing)\b")
_SMALL_PRINT = re.compile(r", (?=[a-z]+ (?:of|for|to)\b|net\b|[a-z]+ing\b)| [-–—] (?=[a-z]+ of)")


@dataclass
class RowSeries:
    """The cells of one table that differ only in their period."""

    passage: Passage
    row: str
    group: str
    column: str
    cells: list[Cell]
    group_matters: bool = False
    """The table has a row of this name in another group too."""
    total: str = ""
    """The label of the row that this one adds up to."""
    elsewhere: frozenset[str] = frozenset()
    """The words of the table's other groups. A caption that has them is not speaking of this row."""

    @cached_property
    def label(self) -> frozenset[str]:
        return frozenset((*terms(f"{self.row} {self.column}"), *_abbreviations(self.row)))

    @cached_property
    def around(self) -> frozenset[str]:
        above = self.passage.caption or self.passage.section.rpartition("›")[2]
        return frozenset(terms(f"{self.group} {self.total}")) | (frozenset(terms(above)) - self.elsewhere)

    @cached_property
    def required(self) -> dict[str, float]:
        """The words that a question must use to mean this series, weighted by how much each narrows it."""
        head, *tail = _SMALL_PRINT.split(_BRACKETED.sub(" ", self.row), maxsplit=1)
        # In "cash and cash equivalents" the first item is the one that people say.
        first, *others = re.split(r" and |, | attributable ", head, maxsplit=1)
        weights = dict.fromkeys(terms(" ".join(tail)), 0.1)
        weights |= dict.fromkeys(terms(self.group), 0.6 if self.group_matters else 0.02)
        weights |= dict.fromkeys(terms(" ".join(others)), 0.45)
        weights |= dict.fromkeys(terms(f"{first} {_BRACKETED.sub(' ', self.column)}"), 1.0)

        weights |= {term: weight / 2 for term, weight in weights.items() if term in ASKING_TERMS}
        weights |= {term: 0.03 for term in weights if term in SLIGHT_TERMS}
        return {term: weight for term, weight in weights.items() if not term[0].isdigit() or len(weights) < 4}

    @cached_property
    def essential(self) -> frozenset[str]:
        """The words without which a question is about something else."""
        return frozenset(term for term, weight in self.required.items() if weight >= 0.5)

    def implied(self, said: frozenset[str]) -> set[str]:
        """The row's words that a question says another way: by initials, or as "net income (loss)" is a net loss."""
        found = {term for short, spelled in _abbreviations(self.row).items() if short in said for term in spelled}
        for bracket in _BRACKETED.finditer(self.row):
            if set(terms(bracket.group())) & said:
                before = terms(self.row[: bracket.start()])
                found.update(before if re.search(r"[A-Z]{2}", bracket.group()) else before[-1:])
        return found


_known_series: WeakKeyDictionary[Content, list[RowSeries]] = WeakKeyDictionary()


def row_series_of(content: Content) -> list[RowSeries]:
    if content not in _known_series:
        _known_series[content] = [series for passage in content.passages for series in _table_series(passage)]
    return _known_series[content]


def _table_series(passage: Passage) -> list[RowSeries]:
    table: dict[tuple[str, str, str], RowSeries] = {}
    for cell in passage.cells:
        # A group's total often has no label of its own.
        group, _, row = (cell.group, "", cell.row) if cell.row else cell.group.rpartition(" › ")
        key = (_timeless(row), _timeless(group), _timeless(cell.column))
        table.setdefault(key, RowSeries(passage, *key, [])).cells.append(cell)
    names = {row: tuple(terms(_BRACKETED.sub("", row))) for row, _, _ in table}
    groups = defaultdict(set)
    for row, group, _ in table:
        groups[names[row]].add(group)
    totals = _totals([cell for cell in passage.cells if cell.column == passage.cells[0].column])
    in_groups = frozenset(term for _, group, _ in table for term in terms(group))
    for series in table.values():
        series.elsewhere = in_groups if series.group else frozenset()
        series.group_matters = len(groups[names[series.row]]) > 1
        series.total = totals.get(series.cells[0].label, "")
    return list(table.values())


def _totals(column: list[Cell]) -> dict[str, str]:
    """For each row that is one of a run adding up to the next row, that row's label."""
    values = [found[0].value if (found := read_figures(cell.value, everything=True)) else 0.0 for cell in column]
    totals: dict[str, str] = {}
    for end, cell in enumerate(column):
        running = 0.0
        for start in range(end - 1, max(end - 20, -1), -1):
            running += values[start]
            if start < end - 1 and values[end] and abs(running - values[end]) < 1e-6:
                totals = {part.label: cell.row for part in column[start:end]} | totals
                break
    return totals


@lru_cache(maxsize=50_000)
def _timeless(label: str) -> str:
    label = UNIT_NOTE.sub("", without_periods(label)).replace("%", " percent ")
    return _SPAN_ENDED.sub("", label).strip()


@lru_cache(maxsize=50_000)
def _abbreviations(label: str) -> dict[str, tuple[str, ...]]:
    """The initials of each run of the label's words, as a question would type them: R&D, EPS."""
    parts = words(_BRACKETED.sub("", label))[:10]
    found = {}
    for start in range(len(parts)):
        for run in (parts[start:stop] for stop in range(start + 3, min(start + 6, len(parts)) + 1)):
            initials = terms("".join("&" if word == "and" else word[0] for word in run))
            if len(initials) == 1 and not {run[0], run[-1]} & STOP_WORDS:
                found[initials[0]] = tuple(terms(" ".join(run)))
    return found
