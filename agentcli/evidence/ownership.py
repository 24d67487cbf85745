"""Whose figure a number is: whether the claim's words name it, or name another figure better."""

from agentcli.evidence.agreement import Setting, covers, periods_agree
from agentcli.evidence.amounts import Amount
from agentcli.evidence.assumptions import significant_digits
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.vocabulary import WEAK, is_foreign, strong, telling
from agentcli.periods import Period


def closeness(amount: Amount, claim: Claim, fact: Fact, setting: Setting) -> float:
    """How well the words fit, for choosing among sources of the same number."""
    own, wider = amount.subject, claim.words | setting.asked
    return (
        2 * len(own & fact.amount.subject)
        + len(own & fact.near)
        + len(wider & (fact.near | fact.around)) / 2
        - len(strong(fact.row - wider)) / 2
    )


def is_named(amount: Amount, claim: Claim, fact: Fact, setting: Setting) -> bool:
    """Whether more than the number ties the claim to the fact. The likelier a chance match, the more it takes."""
    item, common = fact.evidence, setting.ledger.common
    digits = len(significant_digits(amount.figure))
    exact = amount.figure.number == fact.figure.number or amount.figure.size == fact.figure.size
    cited = item.id in claim.cites
    if fact.computed:
        return not fact.partial or digits > 2 or bool(strong(amount.subject & fact.near))
    if item.kind in ("rows", "tool", "user") and (cited or exact or digits > 2 or len(item.cells) == 1):
        return True  # the model asked for this very result, and its columns may be called anything
    if setting.foreign != is_foreign(item.text) and exact and (cited or digits > 2):
        return True
    subject = strong(amount.subject) - common or strong(amount.subject)
    wider = strong(claim.words | setting.asked) - common
    noun = telling(amount.neighbours[1]) & telling(fact.amount.neighbours[1])
    counted = bool(noun or (amount.unit and amount.unit == fact.amount.unit))
    shared, nearby = subject & fact.near, subject & (fact.near | fact.around)
    if fact.row and fact.row - WEAK <= claim.words | amount.subject and (strong(fact.row) or nearby or not subject):
        return True
    if not subject or (cited and claim.bare and exact and item.kind == "cell"):
        return exact and (cited or digits > 2 or not wider)
    if exact and (digits > 3 or (digits > 2 and claim.bare)):
        return bool(nearby or wider & (fact.near | fact.around)) or (cited and claim.bare and digits > 3)
    if shared and 2 * len(nearby) >= min(len(subject), 6):
        return True
    if exact and (cited or counted or digits > 2):
        if cited and (counted or digits > 2) and not fact.cell and not claim.bare and wider & telling(item.text):
            return True
        if digits > 2 and not fact.cell and 2 * len(subject & telling(item.text)) > len(subject):
            return True
        telling_enough = len(shared) > 1 or (shared and (counted or digits > 2 or shared & fact.row))
        return bool(telling_enough) or 2 * len(wider & (fact.near | fact.around)) >= len(wider) > 0
    if cited and amount.rough and amount.unit and not fact.cell:
        return True
    own = strong(fact.row or fact.amount.subject)
    return bool(own) and 2 * len(own & (subject | wider)) > len(own) and bool(shared or len(own) > 1)


def rival_of(amount: Amount, claim: Claim, fact: Fact, setting: Setting) -> Fact | None:
    """Another figure that the claim's words name better than they name this one."""
    if fact.computed:
        rivals = [_rival(amount, claim, leaf, setting, operand=True) for leaf in fact.leaves]
        one_row = len({leaf.row for leaf in fact.leaves}) == 1 and all(leaf.cell for leaf in fact.leaves)
        return rivals[0] if one_row and all(rivals) else None
    return _rival(amount, claim, fact, setting, operand=False)


def stated_instead(amount: Amount, claim: Claim, setting: Setting) -> Fact | None:
    """The figure that the sources give for what the claim names, if they plainly give one."""
    periods = amount.periods or amount.implied
    fitting = [
        fact
        for fact in setting.ledger.named(amount.subject)
        if _comparable(amount, fact.amount) and (amount.role == "change") == (fact.amount.role == "change")
        if (own := strong(fact.row or fact.amount.subject)) and own <= amount.subject
        if not (periods and fact.amount.periods) or periods_agree(periods, fact.amount.periods, fact.evidence.year_end)
    ]
    return max(fitting, key=lambda fact: closeness(amount, claim, fact, setting), default=None)


def _rival(amount: Amount, claim: Claim, fact: Fact, setting: Setting, operand: bool) -> Fact | None:
    periods = fact.amount.periods if operand else amount.periods or fact.amount.periods or amount.implied
    others = dict.fromkeys([*setting.ledger.beside(fact), *setting.ledger.named(amount.subject)])
    better = [
        other
        for other in others
        if other is not fact
        and (_comparable(fact.amount, other.amount) or (not claim.bare and _comparable(amount, other.amount)))
        and _same_time(periods, fact, other)
        if (other.amount.role != "change" or fact.amount.role == "change") and _named_better(amount, claim, fact, other)
    ]
    fit = {other: closeness(amount, claim, other, setting) for other in better}
    best = [other for other in better if fit[other] == max(fit.values())]
    # If the best-named figure is the same number, the claim is right and merely has a better source.
    same = (o.figure.size == fact.figure.size or (not operand and covers(amount, o.figure.size)) for o in best)
    return best[0] if best and not any(same) else None


def _comparable(one: Amount, other: Amount) -> bool:
    first, second = one.figure, other.figure
    measures = [unit.measures if unit else "" for unit in (one.unit, other.unit)]
    currencies = {first.currency, second.currency} - {""}
    return first.percent == second.percent and measures[0] == measures[1] and len(currencies) < 2


def _same_time(periods: tuple[Period, ...], fact: Fact, other: Fact) -> bool:
    if periods and other.amount.periods:
        return periods_agree(periods, other.amount.periods, other.evidence.year_end)
    return fact.table == other.table or (not other.cell and other.evidence.kind in ("passage", "article"))


def _named_better(amount: Amount, claim: Claim, fact: Fact, other: Fact) -> bool:
    if other.cell:
        return _cell_named_better(amount.subject, amount.subject | claim.words, fact, other)
    subject, said, mine, theirs = amount.subject, amount.subject | claim.words, fact.amount, other.amount
    if (mine.role == "change") != (theirs.role == "change") or (
        not fact.cell and mine.figure.currency != theirs.figure.currency
    ):
        return False
    lead = len(strong(said & other.near)) - len(strong(said & fact.near))
    if amount.neighbours == theirs.neighbours != mine.neighbours and lead >= 0 and subject & mine.subject <= other.near:
        return not fact.cell and (fact.line == other.line or len(strong(said & other.near)) > 2)
    if fact.line == other.line:
        twice = sum(one.figure.number == amount.figure.number for one in claim.amounts) > 1
        sides = zip(amount.neighbours, theirs.neighbours, mine.neighbours, strict=True)
        if twice and any(claimed == there != here for claimed, there, here in sides):
            return True  # the source's one number stands in two places, and this is another's
        gained, lost = strong(subject & theirs.subject - mine.subject), strong(subject & mine.subject - theirs.subject)
        return len(gained) > 2 * len(lost)
    # The claim retells another sentence, which has another number.
    if (
        lead > 2
        and 3 * len(strong(subject & theirs.subject)) > 2 * len(strong(subject))
        and not (fact.cell and fact.row - WEAK <= said)
    ):
        return True
    gained = strong(subject & theirs.subject - fact.near)
    lost = strong(said & fact.near - other.near)
    if fact.table != other.table:
        if amount.neighbours[1] != theirs.neighbours[1] or not telling(theirs.neighbours[1]):
            return False
        gained, lost = gained - fact.around, lost - other.around
    return not fact.cell and bool(gained) and not lost and bool(strong(subject & fact.near))


def _cell_named_better(subject: frozenset[str], said: frozenset[str], fact: Fact, other: Fact) -> bool:
    gained, lost = subject & other.near - fact.near, said & fact.near - other.near
    named, its_named = other.row - WEAK <= subject, fact.row - WEAK <= said
    if fact.cell and other.cell and fact.table == other.table:
        if fact.evidence.kind == "rows" or fact.cell.label == other.cell.label:
            return bool(strong(gained) or gained & other.row) and not lost
        if gained and not lost:
            return named or (not its_named and 2 * len(other.row & subject) >= len(other.row))
        return named and not its_named and bool(other.row & subject) and (bool(gained) or not lost)
    if not named or not strong(other.row):
        return False
    if fact.cell and not its_named and not strong(lost & fact.row):
        return len(strong(other.row)) >= len(strong(said & fact.row)) and bool(
            strong(other.row - fact.row) or other.row - WEAK < fact.row
        )
    return bool(strong(gained - fact.around)) and not strong(lost - other.around)
