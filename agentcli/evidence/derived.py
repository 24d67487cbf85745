"""Figures with no written working, whose words name both the operation and what it is done on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby, pairwise, permutations

from agentcli.evidence.agreement import Setting, periods_agree
from agentcli.evidence.amounts import RELATIVE, Amount
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.operations import worked
from agentcli.evidence.series import asked_pairs, counted_from, named_series, series_of, within
from agentcli.evidence.vocabulary import CHANGE, WEAK, strong

_MEAN = re.compile(r"(?i)\b(?:average[ds]?|mean)\b")
_SUM = re.compile(r"(?i)\b(?:total\w*|combined|together|sum|altogether|overall|plus|in all|cumulative\w*|both)\b")
_GAP = re.compile(
    r"(?i)\b(?:differen\w+|gap|minus|less|more|fewer|higher|lower|above|below|exceed\w*|ahead|behind|leav\w+)\b"
)
_RATIO = re.compile(r"(?i)\b(?:ratio|times|per|multiple|coverage|divided|each)\b|÷")
_SHARE = re.compile(r"(?i)\b(?:of|share|margin|rate|ratio|proportion|percent\w*|account\w*|represent\w*|mix)\b")
_OPERATOR = re.compile(
    r"[^,;=\d]{0,40}?\s(?:(?P<remainder>less|minus|[−-])|(?P<sum>plus|\+)|(?P<ratio>divided by|[÷/])"
    r"|(?P<product>times|multiplied by|[×*]))\s(?!than)[^;=]{0,60}$"
)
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
    yield from _spelled_out(amount, claim, known)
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
            yield worked("mean", group)
        elif _SUM.search(said) or any(group is rows for rows in named):
            yield worked("sum", group)
    if claim.listed and (column := _column_above(amount, claim, levels)):
        yield worked("sum", column)
        yield worked("remainder", column)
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
            yield worked("share", [first, second])
        if not figure.percent and (_RATIO.search(said) or claim.text[figure.end :].startswith(("x", "×"))):
            yield worked("ratio", [first, second])


def _spelled_out(amount: Amount, claim: Claim, known: Sequence[Known]) -> Iterator[Fact]:
    """A working with words in it: `revenue of $480 million less costs of $300 million`."""
    own = [item for item in known[: 3 * _NEAREST] if item.claim is claim]
    own.sort(key=lambda item: item.amount.figure.start)
    gaps = [claim.text[one.amount.figure.end : other.amount.figure.start] for one, other in pairwise(own)]
    operators = [found.lastgroup if (found := _OPERATOR.match(gap)) else None for gap in gaps]
    for operation, run in groupby(enumerate(operators), key=lambda pair: pair[1]):
        places = [place for place, _ in run]
        facts = [item.fact for item in own[places[0] : places[-1] + 2]]
        if operation in ("sum", "remainder") or (operation and len(facts) == 2):
            yield worked("share" if operation == "ratio" and amount.figure.percent else operation, facts)


def _changes(amount: Amount, old: Fact, new: Fact) -> Iterator[Fact]:
    if old.figure.percent != new.figure.percent:
        return
    if amount.figure.percent == new.figure.percent:
        yield worked("remainder", [new, old])
    if amount.figure.percent and not amount.points:
        yield worked("growth", [new, old])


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
        yield from ((old, anchor) for old in counted_from(anchor, series_of(anchor, setting)))
    if not anchors:
        own = {
            item.fact.period.order: item.fact for item in about if item.fact.period and subject <= item.amount.subject
        }
        if len(own) > 1:  # the answer's own table or list
            yield from asked_pairs([own[order] for order in sorted(own)], amount.periods or claim.periods)
        for series in named_series(amount, claim, setting):
            yield from asked_pairs(series, amount.periods or claim.periods)


def _over_periods(amount: Amount, claim: Claim, setting: Setting) -> Iterator[list[Fact]]:
    """One thing over the periods that are named, or over all that are given."""
    if not (_MEAN.search(amount.clause) or _SUM.search(amount.clause)):
        return
    years = [period.year for period in claim.periods if period.year]
    for series in named_series(amount, claim, setting):
        named = [fact for fact in series if not claim.periods or within(fact, claim.periods)]
        spanned = [f for f in series if years and f.period and min(years) <= (f.period.year or 0) <= max(years)]
        yield from (group for group in (named, spanned) if len(group) > 1)


def _named_rows(amount: Amount, claim: Claim, setting: Setting) -> list[list[Fact]]:
    """The rows that the words name in full, for each column in which there are several."""
    columns: dict[object, list[Fact]] = {}
    for fact in setting.ledger.named(amount.subject):
        own = fact.row - WEAK
        named = strong(own) and 3 * len(own & amount.subject) >= 2 * len(own)
        in_time = not claim.periods or not fact.amount.periods or within(fact, claim.periods)
        if fact.cell and named and in_time and not fact.figure.percent:
            columns.setdefault((fact.table, fact.cell.column), []).append(fact)
    groups = []
    for facts in columns.values():
        # "Cost of revenue" in the words does not also name "Revenue".
        rows = [f for f in facts if not any(f.row & amount.subject < other.row & amount.subject for other in facts)]
        if len(rows) > 2:  # a total is not added to its parts
            rows = [fact for fact in rows if "total" not in fact.row]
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
            earlier = [counted_from(operand, series_of(operand, setting)) for operand in fact.operands]
            if all(earlier):
                yield worked(fact.amount.clause, [facts[0] for facts in earlier])
