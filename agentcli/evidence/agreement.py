"""Whether a source's number is the claimed one: in value, scale, unit, currency, sign, direction and period."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.evidence.amounts import RELATIVE, Amount, dated
from agentcli.evidence.assumptions import significant_digits
from agentcli.evidence.facts import Fact
from agentcli.evidence.ledger import Ledger
from agentcli.evidence.units import is_mentioned
from agentcli.evidence.vocabulary import CHANGE, OUTGOING, SUBTRACTED, names_both_signs, strong
from agentcli.periods import Period, agree

_PERCENT = re.compile(r"(?i)%|per ?cent|pct|\brates?\b|ratio|margin|yield|\b100\b")
_NOT_SCALED = re.compile(r"(?i)\bper\b|\b(?:number|count|ratio|days|years|employees|basic|diluted|eps)\b")
_SIZE_ONLY = re.compile(r"(?i)\b(?:differen|gap|apart|absolute|how much (?:more|less|higher|lower))")


@dataclass(frozen=True)
class Setting:
    """What holds for the whole answer."""

    ledger: Ledger
    question: str
    asked: frozenset[str]
    scales: frozenset[int]
    """Scales that the answer or the question gives for all figures."""
    foreign: bool


@dataclass(frozen=True)
class Fault:
    kind: str
    note: str


def span_of(amount: Amount) -> tuple[float, float]:
    """The sizes that the amount could stand for, given how precisely and how firmly it is stated."""
    figure = amount.figure
    digits = len(significant_digits(figure))
    written = int(figure.number.as_tuple().exponent)
    last = int(figure.number.normalize().as_tuple().exponent) if written >= 0 else written
    if not (amount.rough or amount.bound):  # "32,500" may be rounded to hundreds, but never by more than 1%
        last = min(last, max(figure.number.adjusted() - 2, written)) if last > 1 else written
    step = 10.0 ** min(last + figure.scale, 300)
    if amount.bound:
        reach = min(step * 0.999, figure.size / 4)
        return (figure.size, figure.size + reach) if amount.bound > 0 else (figure.size - reach, figure.size)
    # One digit says too little to pass for a rounding: "$5 billion" needs a source within a few percent.
    vague = digits == 1 and written >= 0 and not figure.percent and figure.size >= 10
    reach = min(step / 2, figure.size * 0.06) if vague else step / 2
    return figure.size - reach, figure.size + reach


def covers(amount: Amount, size: float) -> bool:
    low, high = span_of(amount)
    return low * (1 - 1e-9) <= abs(size) <= high * (1 + 1e-9)


def candidates(amount: Amount, setting: Setting) -> list[Fact]:
    """The facts whose digits could be the amount's."""
    low, high = span_of(amount)
    factors = {1.0, *(10.0**scale for scale in setting.scales if not amount.figure.scale)}
    factors |= {0.01} if amount.figure.percent else {100.0} if high < 10 else set()
    factors |= {amount.unit.size} if amount.unit else set()
    found = [fact for factor in sorted(factors) for fact in setting.ledger.sized(low * factor, high * factor)]
    number = float(amount.figure.number)
    return list(dict.fromkeys(setting.ledger.sized(number, number) + found))


def fault_of(amount: Amount, fact: Fact, setting: Setting, bare: bool) -> Fault | None:
    """What the claim gets wrong about a fact. A fault of kind `value` means that it is another number altogether."""
    if fault := _size_fault(amount, fact, setting, bare):
        return fault
    own = fact.figure
    currencies = setting.ledger.currencies
    stated = {own.currency} if own.currency else set[str]()
    if not stated and fact.cell and fact.evidence.kind != "rows":
        stated = (
            set(re.findall("[$€£¥₹]", fact.line))
            or currencies.get(fact.table)
            or currencies.get(fact.evidence.doc, stated)
        )
    if amount.figure.currency and stated and amount.figure.currency not in stated:
        return Fault("currency", f"the source gives it in {min(stated).strip()}")
    if amount.rate and fact.amount.rate and amount.rate != fact.amount.rate:
        return Fault("unit", f"the source gives it per {fact.amount.rate}, not per {amount.rate}")
    return (
        _sign_fault(amount, fact, setting)
        or _movement_fault(amount, fact, setting)
        or _period_fault(amount, fact, setting, bare)
    )


def periods_agree(claimed: Sequence[Period], stated: Sequence[Period], year_end: int) -> bool:
    return any(
        agree(one, other, end) for one in claimed for other in stated for end in {year_end, 12, _year_end(one, other)}
    )


def _year_end(claimed: Period, stated: Period) -> int:
    """A table that gives a fiscal year its last day shows when the year ends."""
    return stated.month if stated.month and claimed.months == 12 and stated.months in (None, 0, 12) else 12


def _falls_within(day: Period, span: Period, year_end: int) -> bool:
    last = span.placed(year_end).end
    return bool(not day.months and day.end and last and span.months and last - span.months < day.end <= last)


def is_converted(amount: Amount, fact: Fact) -> bool:
    return bool(amount.unit and fact.amount.unit and amount.unit != fact.amount.unit)


def _size_fault(amount: Amount, fact: Fact, setting: Setting, bare: bool) -> Fault | None:
    figure, own, other = amount.figure, fact.figure, Fault("value", "")
    same_digits = figure.number == own.number
    unit, own_unit = amount.unit, fact.amount.unit
    if unit and own_unit and unit != own_unit:
        if unit.measures == own_unit.measures and covers(amount, own.size * own_unit.size / unit.size):
            return None
        return Fault("unit", f"the source's unit is the {own_unit.name}, not the {unit.name}") if same_digits else other
    if figure.percent != own.percent:
        if _percent_fits(amount, fact, bare):
            return None
        return Fault("unit", f"the source gives {own.text}") if same_digits else other
    if (unit and own.currency) or (figure.currency and own_unit):
        return other
    if unit and not own_unit and fact.evidence.kind in ("passage", "article", "cell"):
        # A table may give the unit once, in a heading or a column of its own.
        in_table = fact.cell or "\t" in fact.line
        where = f"{fact.line} {fact.evidence.caption} {fact.evidence.text}" if in_table else fact.line
        if not (is_mentioned(unit, where) and (same_digits or in_table or amount.rough)):
            return other
    scales = {own.scale} if own.scale or own.percent else {0, *fact.scales, *setting.scales}
    if amount.bound and fact.amount.bound:  # one limit does not stand for another
        amount = replace(amount, bound=0)
    if any(covers(amount, float(own.number) * 10**scale) for scale in scales):
        return None
    if own.scale and not figure.scale:
        if any(covers(amount, own.size / 10**scale) for scale in setting.scales):
            return None
        exempt = fact.cell and _NOT_SCALED.search(fact.amount.clause) and not own.currency
        if covers(amount, float(own.number)) and (exempt or (bare and not figure.currency)):
            return None
    return Fault("scale", f"the source gives {own.text}") if same_digits else other


def _percent_fits(amount: Amount, fact: Fact, bare: bool) -> bool:
    figure, own, item = amount.figure, fact.figure, fact.evidence
    if own.percent:
        plain = figure.plain and not amount.unit
        return plain and (
            (bare and covers(amount, own.size)) or (figure.size % 1 > 0 and covers(amount, own.size / 100))
        )
    if fact.computed:
        ratio = re.search(r"[/÷(]", fact.line)
        rates = any(leaf.figure.percent or leaf.figure.plain for leaf in fact.leaves) or not fact.leaves
        return bool((ratio and covers(amount, own.size * 100)) or ((ratio or rates) and covers(amount, own.size)))
    if own.currency or fact.amount.unit:
        return False
    said = _PERCENT.search(f"{fact.amount.clause} {item.caption}".replace("_", " "))
    if item.kind in ("rows", "tool"):
        said_or_named = said or item.kind == "tool" or strong(amount.subject & fact.amount.subject - fact.row)
        return (own.size <= 1 and covers(amount, own.size * 100)) or bool(said_or_named and covers(amount, own.size))
    in_table = fact.cell or "\t" in fact.line
    marked = said or (not own.scale and "%" in item.text)
    return bool(
        in_table
        and ((marked and covers(amount, float(own.number))) or (own.size < 1 and covers(amount, own.size * 100)))
    )


def _sign_fault(amount: Amount, fact: Fact, setting: Setting) -> Fault | None:
    if not fact.figure.number:
        return None
    label, negative = fact.amount.clause, fact.amount.sign < 0
    # What a plain number of this row means, and so what this one does.
    meaning = fact.amount.polarity
    if negative and (meaning > 0 or names_both_signs(label)):
        meaning = -meaning
    below_zero = Fault("sign", f"the source gives it as negative: {fact.figure.text}")
    if amount.sign > 0:
        return below_zero if negative or meaning < 0 or fact.amount.direction < 0 else None
    if amount.sign < 0:
        taken_away = SUBTRACTED.search(re.sub(r"^.*›|\([^()]*\)", "", label)) or re.search(
            r"(?i)\bless\b", amount.clause
        )
        falls = fact.amount.role == "change" and fact.amount.direction < 0
        lost = meaning < 0 or (taken_away and meaning <= 0)
        return (
            None
            if negative or lost or falls or fact.amount.aside
            else Fault("sign", f"the source gives it as positive: {fact.figure.text}")
        )
    if (amount.direction and amount.role == "change") or amount.aside or fact.amount.aside:
        return None
    if amount.polarity and amount.polarity == -meaning and not (negative and _always_negative(fact, setting.ledger)):
        return Fault("sign", f"the source gives it as a {'loss' if meaning < 0 else 'gain'}")
    if negative and not OUTGOING.search(re.sub(r"\([^()]*\)", "", amount.clause)):
        if fact.computed:
            return None if _SIZE_ONLY.search(f"{amount.clause} {setting.question}") else below_zero
        if fact.evidence.kind == "rows" or (fact.cell and not _always_negative(fact, setting.ledger)):
            return below_zero
    return None


def _always_negative(fact: Fact, ledger: Ledger) -> bool:
    """A row that is bracketed throughout is subtracted in its table, unless it is a result that can go either way."""
    label = fact.amount.clause
    either_way = names_both_signs(label) or re.search(
        r"(?i)\b(?:income(?! tax)|profit|earnings|margin|ebit\w*)\b", label
    )
    return not either_way and all(other.value <= 0 for other in ledger.beside(fact) if other.amount.role != "change")


def _movement_fault(amount: Amount, fact: Fact, setting: Setting) -> Fault | None:
    own = fact.amount
    if amount.role == "change" and own.role != "change" and fact.evidence.kind in ("passage", "cell", "article"):
        moves = CHANGE.search(f"{fact.line} {fact.evidence.caption}") or (fact.cell and own.figure.percent)
        if amount.direction and (own.role != "level" or not moves):
            return Fault("role", "the source gives it as a level, not as a change")
    as_level = amount.role == "level" and not amount.sign and not CHANGE.search(f"{amount.clause} {setting.question}")
    if as_level and own.role == "change" and own.direction and not fact.cell and amount.subject <= fact.near:
        return Fault("role", "the source gives it as a change, not as a level")
    stated = own.direction or (own.sign if amount.role == "change" else 0)
    if fact.computed:
        stated = movement(fact.leaves) or own.sign
    elif amount.role == "change" and not stated and own.role == "change" and fact.cell:
        stated = 1
    # Where costs are printed as negatives, a table's sign says nothing sure about "rose" or "fell".
    unsure = fact.cell and any(
        other.value < 0 for other in setting.ledger.beside(fact) if other.amount.role != "change"
    )
    comparable = (amount.role == "change") == (own.role == "change") or amount.role == "change"
    if amount.direction and stated and amount.direction != stated and comparable and not unsure:
        return Fault("direction", f"the source shows a {'rise' if stated > 0 else 'fall'}")
    return None


def movement(facts: Sequence[Fact]) -> int:
    """Which way one thing went between two periods. 0 where that is unclear, as it is for negative amounts."""
    if len(facts) != 2 or not (facts[0].period and facts[1].period) or facts[0].period.order == facts[1].period.order:
        return 0
    old, new = sorted(facts, key=lambda fact: fact.period.order if fact.period else ())
    if old.value < 0 and new.value < 0:
        return 0
    return (new.value > old.value) - (new.value < old.value)


def _period_fault(amount: Amount, fact: Fact, setting: Setting, bare: bool) -> Fault | None:
    claimed, year_end = amount.periods or amount.implied, (fact.leaves or [fact])[0].evidence.year_end
    stated = fact.amount.periods
    if fact.computed and all(leaf.amount.periods for leaf in fact.leaves):
        stated = tuple(period for leaf in fact.leaves for period in leaf.amount.periods)
    if not stated:
        return _undated_fault(amount, fact)
    if not claimed or periods_agree(claimed, stated, year_end):
        return None
    if fact.computed and (fact.assumed or not amount.periods):
        return None  # a projection is for a period that its operands are not
    if not fact.cell and any(_falls_within(day, span, year_end) for day in claimed for span in stated):
        return None
    others = [other for other in setting.ledger.beside(fact) if other is not fact]
    if not any(periods_agree(claimed, other.amount.periods, year_end) for other in others):
        named_there = periods_agree(claimed, [mention.period for mention in dated(fact.line)], year_end)
        if fact.evidence.kind in ("rows", "tool", "user") or named_there or not (amount.periods or fact.cell or bare):
            return None
    return Fault("period", f"the source gives it for {stated[0]}, not {claimed[0]}")


def _undated_fault(amount: Amount, fact: Fact) -> Fault | None:
    """A report's sentence that gives no period is about the report's own, or one that was named on the way to it."""
    item, reported = fact.evidence, fact.evidence.covers
    if not (amount.periods and amount.role in ("level", "to") and reported and reported.months):
        return None
    if fact.cell or "\t" in fact.line or RELATIVE.search(fact.line) or fact.amount.role in ("from", "base"):
        return None
    so_far = f"{item.section}. {item.caption}. {item.text.partition(fact.line)[0]} {fact.line}"
    possible = [replace(reported, months=None), *(mention.period for mention in dated(so_far))]
    if periods_agree(amount.periods, possible, item.year_end):
        return None
    return Fault("period", f"the source reports on the {reported}, and does not give it for {amount.periods[0]}")
