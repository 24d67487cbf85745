"""One thing's values over time, and which of them a claim means."""

from collections.abc import Sequence

from agentcli.evidence.agreement import Setting, periods_agree
from agentcli.evidence.amounts import Amount
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.ownership import closeness
from agentcli.evidence.vocabulary import strong
from agentcli.periods import Period


def series_of(fact: Fact, setting: Setting) -> list[Fact]:
    """The same thing in each period, oldest first. Single cells from several filings make one series."""
    others = setting.ledger.beside(fact)
    if fact.evidence.kind == "cell":
        alike = [other for other in setting.ledger.named(fact.row) if other.cell and other.row == fact.row]
        twins = [other for other in alike if other.cell == fact.cell and other.evidence.kind == "passage"]
        others = [other for other in alike if other.evidence.kind == "cell"]
        if twins:  # the table that the cell was taken from
            others += setting.ledger.beside(twins[0])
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


def counted_from(fact: Fact, series: Sequence[Fact]) -> list[Fact]:
    """What a change is counted from when the text does not say: the period before, or a year before."""
    before = list(series[: series.index(fact)]) if fact in series else []
    end = fact.period.end if fact.period else None
    return before[-1:] + [old for old in before[:-1] if end and old.period and old.period.end == end - 12]


def named_series(amount: Amount, claim: Claim, setting: Setting) -> list[list[Fact]]:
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


def within(fact: Fact, periods: Sequence[Period]) -> bool:
    return periods_agree(periods, fact.amount.periods, fact.evidence.year_end)


def asked_pairs(series: Sequence[Fact], periods: Sequence[Period]) -> list[tuple[Fact, Fact]]:
    named = [fact for fact in series if within(fact, periods)]
    if len(periods) > 1 and len(named) > 1:
        return [(named[0], named[-1])]
    if len(periods) > 1 or (periods and not named):
        return []
    if named == series[:1]:  # "since 2018"
        return [(series[0], series[-1])]
    new = named[-1] if named else series[-1]
    overall = [series[0]] if not periods else []
    return [(old, new) for old in dict.fromkeys(counted_from(new, series) + overall)]
