"""How much each change matters, so that a long list can start with what a reader would look for."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.changes.edits import Edit
from agentcli.documents.changes.prose import Run
from agentcli.documents.changes.units import Unit, key_of, unnumbered
from agentcli.evidence.figures import NAMING, SMALL_NUMBERS
from agentcli.periods import Period, find_periods, without_periods
from agentcli.text.words import names, terms

_SUBSTANCE = 10.0
"""The weight of a changed amount, date or duty: about that of a new paragraph."""
_SLIGHT = 0.1
_DUTIES = frozenset({"not", "no", "never", "must", "may", "shall", "cannot", "without", "non", "only", "except"})
_TENS = "fifteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion"
_UNITS = "hours days weeks months years daily weekly monthly quarterly annually"
_QUANTITIES = frozenset([*SMALL_NUMBERS, *_TENS.split(), *_UNITS.split()])
_OPENS_WITH_WHEN = re.compile(r"(?:\w+(?: \w+)?, )?(?:[Ii]n|[Oo]n) ")


def ranked(edits: Sequence[Edit], old: Sequence[Unit], new: Sequence[Unit], reports_on: Period | None) -> list[Edit]:
    old_uses, new_uses = (Counter(term for unit in side for term in terms(unit.text)) for side in (old, new))
    repeats: Counter[tuple[frozenset[str], ...]] = Counter()
    weighed = []
    for edit in edits:
        if edit.first.row and not reports_on:
            weight = _row_weight(edit)
        elif edit.kind == "added":
            weight = _run_weight(edit.new, old_uses, reports_on)
        elif edit.kind == "removed":
            weight = 0.6 * _run_weight(edit.old, new_uses, reports_on)
        else:
            weight = _rewording_weight(edit, old_uses, new_uses, reports_on)
        if edit.kind != "moved" and not edit.first.row:
            # A party that is renamed throughout is news once.
            swap = _difference(_text(edit.old), _text(edit.new))
            repeats[swap] += 1
            weight /= repeats[swap] ** 2
        weighed.append(replace(edit, weight=weight))
    return sorted(weighed, key=lambda edit: (-edit.weight, edit.first.position))


def _row_weight(edit: Edit) -> float:
    """Rows that came or went lead. A new column touches every row, and must not bury the others."""
    if edit.kind == "changed":
        return _SUBSTANCE if any(None not in (cell.old_column, cell.new_column) for cell in edit.cells) else 1
    return (1.6 if edit.kind == "added" else 1.5) * _SUBSTANCE


def _run_weight(run: Run, other_uses: Counter[str], reports_on: Period | None) -> float:
    weight = 0.0
    for unit in run:
        own = _novelty(unit.text, unit.text, other_uses) + (2 if _tells_of_an_event(unit.text) else 0)
        if unit.is_heading and len(unit.text) > 40:
            own *= 2
        weight = max(weight, own) + 0.4 * min(weight, own)
    if reports_on:
        return weight
    return weight + (_SUBSTANCE if _quantities(_text(run)) else _SUBSTANCE / 2)


def _rewording_weight(edit: Edit, old_uses: Counter[str], new_uses: Counter[str], reports_on: Period | None) -> float:
    before, after = _text(edit.old), _text(edit.new)
    gone, come = _difference(without_periods(before), without_periods(after))
    weight = _novelty(after, " ".join(come), old_uses) + 0.4 * _novelty(before, " ".join(gone), new_uses)
    duties = len((gone | come) & _DUTIES)
    if reports_on is None:
        has_substance = duties or edit.kind == "moved" or _quantities(before) != _quantities(after)
        return weight + (_SUBSTANCE if has_substance else _SLIGHT)
    if edit.first.row:
        return _SLIGHT if gone or come else 0
    only_dates = key_of(without_periods(before)) == key_of(without_periods(after))
    ahead = _dates_after(after, reports_on) - _dates_after(before, reports_on)
    return 0 if only_dates and not ahead else weight + duties + len(ahead) + _SLIGHT


def _novelty(sentence: str, changed: str, other_uses: Counter[str]) -> float:
    """Words that the other version never uses carry a change, and names carry more."""
    named = set(terms(" ".join(names(sentence))))
    weight = math.log1p(len(changed) / 100)
    for term in set(terms(without_periods(unnumbered(changed)))):
        if term[0].isdigit():
            weight += 0.3 / (1 + other_uses[term])
        else:
            weight += (2 if term in named else 1) / (1 + other_uses[term])
    return weight


def _tells_of_an_event(sentence: str) -> bool:
    return bool(_OPENS_WITH_WHEN.match(sentence)) and without_periods(sentence[:45]) != sentence[:45]


def _quantities(text: str) -> list[object]:
    """Dates and amounts. The number of a section that is referred to is neither."""
    tokens = key_of(without_periods(NAMING.sub(" ", text)))
    amounts = [token for token in tokens if not token[0].isalpha() or token in _QUANTITIES]
    return [*amounts, *(mention.period for mention in find_periods(text))]


def _dates_after(text: str, period: Period) -> set[Period]:
    named = {mention.period for mention in find_periods(text) if mention.period.year}
    return {date for date in named if (date.year or 0) > (period.year or 0)}


def _difference(before: str, after: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words that went, and those that came."""
    first, second = Counter(key_of(before)), Counter(key_of(after))
    return frozenset(first - second), frozenset(second - first)


def _text(run: Run) -> str:
    return " ".join(unit.text if unit.row else unnumbered(unit.text) for unit in run)
