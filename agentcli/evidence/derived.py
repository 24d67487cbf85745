"""Figures with no written working, whose words name both the operation and what it is done on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, permutations

from agentcli.evidence.agreement import Setting, periods_agree
from agentcli.evidence.amounts import RELATIVE, Amount
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.figures import Figure, scale_word
from agentcli.evidence.model import Evidence
from agentcli.evidence.ownership import closeness
from agentcli.evidence.vocabulary import CHANGE, WEAK, strong
from agentcli.periods import Period

_MEAN = re.compile(r"(?i)\b(?:average[ds]?|mean)\b")
_SUM = re.compile(r"(?i)\b(?:total\w*|combined|together|sum|altogether|overall|plus|in all|cumulative\w*|both)\b")
_GAP = re.compile(
    r"(?i)\b(?:differen\w+|gap|minus|less|more|fewer|higher|lower|above|below|exceed\w*|ahead|behind|leav\w+)\b"
)
_RATIO = re.compile(r"(?i)\b(?:ratio|times|per|multiple|coverage|divided|each)\b|÷")
_SHARE = re.compile(r"(?i)\b(?:of|share|margin|rate|ratio|proportion|percent\w*|account\w*|represent\w*|mix)\b")
_NEAREST = 4


@dataclass(frozen=True)
class Known:
    """A figure of the answer that has been traced."""

    claim: Claim
    amount: Amount
    fact: Fact


def derivations(amount: Amount, claim: Claim, known: Sequence[Known], setting: Setting) -> Iterator[Fact]:
    """What the claim's words say the amount is, worked out. `known` are the figures near it, nearest first."""
    figure = amount.figure
    said = f"{re.split('[,;:]', claim.text[: figure.start])[-1]} {amount.clause}"
    if claim.bare:
        said += f" {setting.question}"
    levels = [item for item in known if item.amount.role != "change"]
    if amount.role == "change" or CHANGE.search(said):
        for old, new in _over_time(amount, claim, levels, setting):
            yield from _changes(amount, old, new)
    if amount.role in ("base", "from") or RELATIVE.search(said):
        yield from _as_before(claim, known, setting)
    usable = [item for item in levels if item.amount.figure.percent == amount.points]
    if (figure.currency or figure.percent) and not _RATIO.search(said):
        usable = [item for item in usable if item.amount.figure.currency] or usable
    stated = list(dict.fromkeys(item.fact for item in usable))
    named = _named_rows(amount, claim, setting)
    groups = [*_listed(amount, claim, levels), *named, *_over_periods(amount, claim, setting)]
    for group in groups:
        if _MEAN.search(said):
            yield _worked("mean", group)
        elif _SUM.search(said) or any(group is rows for rows in named):
            yield _worked("sum", group)
    if claim.listed and (column := _column_above(amount, claim, levels)):
        yield _worked("sum", column)
        yield _worked("remainder", column)
    pairs = [*permutations(stated[:_NEAREST], 2), *(p for rows in named if len(rows) == 2 for p in permutations(rows))]
    for first, second in pairs:
        if not _same_time(first, second):
            continue
        alike = (
            min(first.value, second.value) >= 0
            and first.amount.unit == second.amount.unit
            and bool(first.figure.scale) == bool(second.figure.scale)
        )
        if _GAP.search(said) and alike and (first.value - second.value) * (amount.direction or amount.sign or 1) > 0:
            yield from _changes(amount, second, first)
        if (
            figure.percent
            and _SHARE.search(said)
            and amount.role != "change"
            and first.figure.size < second.figure.size
        ):
            yield _worked("share", [first, second])
        if not figure.percent and (_RATIO.search(said) or claim.text[figure.end :].startswith(("x", "×"))):
            yield _worked("ratio", [first, second])


def _changes(amount: Amount, old: Fact, new: Fact) -> Iterator[Fact]:
    if old.figure.percent != new.figure.percent:
        return
    if amount.figure.percent == new.figure.percent:
        yield _worked("remainder", [new, old])
    if amount.figure.percent and not amount.points:
        yield _worked("growth", [new, old])


def _worked(operation: str, facts: Sequence[Fact]) -> Fact:
    values = [fact.value for fact in facts]
    texts = [f"({text})" if (text := fact.figure.text).startswith(("-", "−")) else text for fact in facts]
    first, second = values[:2]
    like = next((fact.figure for fact in facts if fact.figure.currency), facts[0].figure)
    scale, percent, currency = like.scale, like.percent, like.currency
    if operation in ("growth", "share", "ratio"):
        scale, percent, currency = 0, operation != "ratio", ""
    value, working = {
        "sum": (sum(values), " + ".join(texts)),
        "mean": (sum(values) / len(values), f"({' + '.join(texts)}) / {len(values)}"),
        "remainder": (first - sum(values[1:]), " − ".join(texts)),
        "growth": ((first - second) / (second or float("nan")) * 100, f"({texts[0]} − {texts[1]}) / {texts[1]}"),
        "share": (first / (second or float("nan")) * 100, " / ".join(texts)),
        "ratio": (first / (second or float("nan")), " / ".join(texts)),
    }[operation]
    number = abs(value) / 10**scale if value == value and abs(value) < 1e300 else 0
    word = scale_word(scale)
    text = f"{'-' if value < 0 else ''}{currency}{round(number, 4):,.12g}{word}{'%' if percent else ''}"
    figure = Figure(text, 0, Decimal(f"{number:.12g}"), scale, value < 0, percent, currency)
    periods = facts[0].amount.periods if all(fact.amount.periods == facts[0].amount.periods for fact in facts) else ()
    return Fact(
        Amount(figure, clause=operation, periods=periods, sign=-figure.negative),
        Evidence("calculation", "", ""),
        f"{working} = {text}",
        frozenset[str]().union(*(fact.near for fact in facts)),
        scales=facts[0].scales if operation in ("sum", "mean", "remainder") else frozenset(),
        operands=tuple(facts),
    )


def _same_time(first: Fact, second: Fact) -> bool:
    """Two things are compared at one time. One thing may be compared across times."""
    if not first.amount.periods or not second.amount.periods or first.row == second.row:
        return True
    return periods_agree(first.amount.periods, second.amount.periods, first.evidence.year_end)


def _over_time(amount: Amount, claim: Claim, levels: Sequence[Known], setting: Setting) -> Iterator[tuple[Fact, Fact]]:
    """The earlier and later values of the thing that is said to have changed."""
    subject = strong(amount.subject)
    about = [item for item in levels if subject & item.amount.subject or (item.claim is claim and not item.claim.bare)]
    here = [item for item in about if item.claim is claim][:_NEAREST]
    for one, other in combinations(here or about[:2], 2):
        first, second = one.fact, other.fact
        if first.cell and second.cell and first.row - WEAK != second.row - WEAK:
            continue
        if first.period and second.period and first.period.order != second.period.order:
            yield (first, second) if first.period.order < second.period.order else (second, first)
        elif (one.amount.role in ("from", "base")) != (other.amount.role in ("from", "base")):
            yield (first, second) if one.amount.role in ("from", "base") else (second, first)
    anchors = [item.fact for item in here if item.amount.role in ("level", "to") and item.fact.period][:2]
    for anchor in anchors:
        yield from ((old, anchor) for old in _earlier(anchor, series_of(anchor, setting)))
    if not anchors:
        for series in _named_series(amount, claim, setting):
            yield from _asked_pairs(series, amount.periods or claim.periods)


def series_of(fact: Fact, setting: Setting) -> list[Fact]:
    """The same thing in each period, oldest first. Single cells from several filings make one series."""
    others = setting.ledger.beside(fact)
    if fact.evidence.kind == "cell":
        others = [
            other for other in setting.ledger.named(fact.row) if other.evidence.kind == "cell" and other.row == fact.row
        ]
    elif fact.evidence.kind == "rows":
        others = [other for other in others if other.row == fact.row]
    else:
        others = [other for other in others if other.amount.subject == fact.amount.subject or not other.cell]
    kind = (fact.figure.percent, fact.amount.role == "change" and not fact.cell, fact.period and fact.period.months)
    by_period = {
        other.period.order: other
        for other in [*others, fact]
        if other.period
        and (other.figure.percent, other.amount.role == "change" and not other.cell, other.period.months) == kind
    }
    return [by_period[order] for order in sorted(by_period)]


def _earlier(fact: Fact, series: Sequence[Fact]) -> list[Fact]:
    """What a change is counted from when the text does not say: the period before, or a year before."""
    before = list(series[: series.index(fact)]) if fact in series else []
    end = fact.period.end if fact.period else None
    return before[-1:] + [old for old in before[:-1] if end and old.period and old.period.end == end - 12]


def _named_series(amount: Amount, claim: Claim, setting: Setting) -> list[list[Fact]]:
    """The series that the words name best."""
    words = amount.subject
    facts = [
        fact
        for fact in setting.ledger.named(words)
        if fact.period and (fact.cell or fact.amount.role != "change")
        if (own := strong(fact.row or fact.amount.subject)) and 2 * len(own & words) >= len(own)
    ]
    fit = {fact: len(words & fact.near) - len(strong(fact.row - words - setting.asked)) for fact in facts}
    best = sorted(
        (f for f in facts if fit[f] == max(fit.values())), key=lambda f: -closeness(amount, claim, f, setting)
    )
    found = {tuple(series): None for fact in best[:24] if len(series := series_of(fact, setting)) > 1}
    return [list(series) for series in found][:6]


def _within(fact: Fact, periods: Sequence[Period]) -> bool:
    return periods_agree(periods, fact.amount.periods, fact.evidence.year_end)


def _asked_pairs(series: Sequence[Fact], periods: Sequence[Period]) -> list[tuple[Fact, Fact]]:
    named = [fact for fact in series if _within(fact, periods)]
    if len(periods) > 1 and len(named) > 1:
        return [(named[0], named[-1])]
    if len(periods) > 1 or (periods and not named):
        return []
    if named == series[:1]:  # "since 2018"
        return [(series[0], series[-1])]
    new = named[-1] if named else series[-1]
    overall = [series[0]] if not periods else []
    return [(old, new) for old in dict.fromkeys(_earlier(new, series) + overall)]


def _over_periods(amount: Amount, claim: Claim, setting: Setting) -> Iterator[list[Fact]]:
    """One thing over the periods that are named, or over all that are given."""
    if not (_MEAN.search(amount.clause) or _SUM.search(amount.clause)):
        return
    years = [period.year for period in claim.periods if period.year]
    for series in _named_series(amount, claim, setting):
        named = [fact for fact in series if not claim.periods or _within(fact, claim.periods)]
        spanned = [f for f in series if years and f.period and min(years) <= (f.period.year or 0) <= max(years)]
        yield from (group for group in (named, spanned) if len(group) > 1)


def _named_rows(amount: Amount, claim: Claim, setting: Setting) -> list[list[Fact]]:
    """The rows that the words name in full, for each column in which there are several."""
    columns: dict[object, list[Fact]] = {}
    for fact in setting.ledger.named(amount.subject):
        own = fact.row - WEAK
        named = strong(own) and 3 * len(own & amount.subject) >= 2 * len(own)
        in_time = not claim.periods or not fact.amount.periods or _within(fact, claim.periods)
        if fact.cell and named and in_time and not fact.figure.percent:
            columns.setdefault((fact.table, fact.cell.column), []).append(fact)
    groups = []
    for facts in columns.values():
        # "Cost of revenue" in the words does not also name "Revenue".
        rows = [f for f in facts if not any(f.row & amount.subject < other.row & amount.subject for other in facts)]
        if 1 < len(rows) == len({fact.row & amount.subject for fact in rows}) <= 6:
            groups.append(rows)
    return groups[:8]


def _listed(amount: Amount, claim: Claim, levels: Sequence[Known]) -> Iterator[list[Fact]]:
    """The like figures of this sentence, of the one before or after it, or of the list beside it."""
    alike = [item for item in levels if item.amount.figure.percent == amount.figure.percent]
    alike = [item for item in alike if item.amount.figure.currency == amount.figure.currency and not item.fact.computed]
    alike.sort(key=lambda item: (item.claim.start, item.amount.figure.start))
    earlier = [item.claim for item in alike if item.claim.start < claim.start]
    later = [item.claim for item in alike if item.claim.start > claim.start]
    groups = [[item for item in alike if item.claim is one] for one in [claim, *earlier[-1:], *later[:1]]]
    groups.append([item for item in alike if item.claim.listed])
    for group in groups:
        if len(facts := list(dict.fromkeys(item.fact for item in group))) > 1:
            yield facts


def _column_above(amount: Amount, claim: Claim, levels: Sequence[Known]) -> list[Fact]:
    """A line of a schedule is the sum of the lines above it, or the first of them less the others."""
    place = claim.amounts.index(amount)
    above = [
        item
        for item in levels
        if item.claim.listed and item.claim.paragraph == claim.paragraph and item.claim.start < claim.start
        if item.claim.amounts.index(item.amount) == place and item.amount.figure.percent == amount.figure.percent
    ]
    above.sort(key=lambda item: item.claim.start)
    return [_as_signed(item) for item in above] if len(above) > 1 else []


def _as_signed(item: Known) -> Fact:
    """The fact with the sign that the answer gives it."""
    fact = item.fact
    if item.amount.sign >= 0 or fact.amount.sign < 0:
        return fact
    return replace(fact, amount=replace(fact.amount, sign=-1, figure=replace(fact.figure, text=f"-{fact.figure.text}")))


def _as_before(claim: Claim, known: Sequence[Known], setting: Setting) -> Iterator[Fact]:
    """A derived figure's comparison is the same working on the period before."""
    for item in known[:_NEAREST]:
        fact = item.fact
        if item.claim is claim and fact.computed and fact.amount.clause:
            earlier = [_earlier(operand, series_of(operand, setting)) for operand in fact.operands]
            if all(earlier):
                yield _worked(fact.amount.clause, [facts[0] for facts in earlier])
