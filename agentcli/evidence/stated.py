"""The receipt for a figure that a source states, or the reason why none does."""

from dataclasses import dataclass

from agentcli.evidence.agreement import (
    Fault,
    Setting,
    candidates,
    covers,
    fault_of,
    is_converted,
    periods_agree,
)
from agentcli.evidence.amounts import Amount
from agentcli.evidence.claims import Claim
from agentcli.evidence.facts import Fact
from agentcli.evidence.ledger import MOST_CANDIDATES
from agentcli.evidence.observation import place_of
from agentcli.evidence.ownership import closeness, is_named, rival_of, stated_instead
from agentcli.evidence.receipts import FigureStatus
from agentcli.text.sentences import listed, shorten

NO_SOURCE = "no source states it"
SHOW_WORKING = "Cite the result that gives it, write its working beside it (a - b = c), or leave it out."
QUESTION = "question"
"""The `section` of the user's evidence that is a question, and so asserts nothing."""


@dataclass(frozen=True)
class Receipt:
    status: FigureStatus
    fact: Fact | None = None
    note: str = ""
    remedy: str = ""
    contradicted: bool = False
    """A source says otherwise, so being in the question or being repeated does not save it."""
    instead: Fact | None = None
    """The figure that the sources do give for it."""


def stated(amount: Amount, claim: Claim, setting: Setting) -> Receipt:
    facts = [fact for fact in candidates(amount, setting) if fact.evidence.section != QUESTION]
    fit = {fact: closeness(amount, claim, fact, setting) for fact in facts}
    facts.sort(key=lambda fact: -fit[fact])
    faults = {fact: fault_of(amount, fact, setting, claim.bare) for fact in facts[:MOST_CANDIDATES]}
    faults = {fact: fault for fact, fault in faults.items() if not fault or fault.kind != "value"}
    named = [fact for fact in faults if is_named(amount, claim, fact, setting)]
    wrong = next((fact for fact in named if faults[fact]), None)
    refusal = None
    for fact in sorted((f for f in named if not faults[f]), key=lambda f: _rank(amount, claim, f, fit[f]))[:8]:
        if wrong and _outweighs(wrong, faults[wrong], fact, fit[wrong] - fit[fact]):
            continue
        rival = rival_of(amount, claim, fact, setting)
        if rival is None or _is_under_its_own_heading(amount, fact, rival):
            return receipt_for(amount, fact)
        refusal = refusal or belongs_to_another(fact, rival)
    if wrong and (fault := faults[wrong]):
        return Receipt("unsupported", None, fault.note, pointer_to(wrong), contradicted=True)
    return refusal or _missing(amount, claim, setting, next((fact for fact in faults if not faults[fact]), None))


def _is_under_its_own_heading(amount: Amount, fact: Fact, rival: Fact) -> bool:
    """A table that copies a column's heading says which column it means, however slight a word that is."""
    if not (amount.column and fact.cell and rival.cell):
        return False
    return fact.cell.label == rival.cell.label and fact.cell.column == amount.column


def _rank(amount: Amount, claim: Claim, fact: Fact, fit: float) -> tuple[object, ...]:
    claimed = amount.periods or amount.implied
    dated = periods_agree(claimed, fact.amount.periods, fact.evidence.year_end)
    exact = amount.figure.number == fact.figure.number
    worth = fit + 2 * dated + exact + 3 * (fact.evidence.id in claim.cites) + 3 * (fact.computed and not fact.partial)
    return fact.evidence.kind == "user", is_converted(amount, fact), -worth


def _missing(amount: Amount, claim: Claim, setting: Setting, unnamed: Fact | None) -> Receipt:
    if any(covers(amount, fact.figure.size) for fact in setting.ledger.tainted[: 5 * MOST_CANDIDATES]):
        note = "it rests on a number that the model supplied, which no source states"
        return Receipt("unsupported", None, note, "Look that number up, and work it out again.")
    if instead := stated_instead(amount, claim, setting):
        return Receipt("unsupported", None, NO_SOURCE, f"{pointer_to(instead)} {SHOW_WORKING}", True, instead)
    if unnamed:
        remedy = f"{pointer_to(unnamed)} If that is what you mean, cite it and use its words."
        return Receipt("unsupported", None, "a source has the number, but not for what the answer says", remedy)
    return Receipt("unsupported", None, NO_SOURCE, SHOW_WORKING)


def _outweighs(wrong: Fact, fault: Fault | None, fact: Fact, lead: float) -> bool:
    """A cell that says what the number is outweighs a source that fits no better and merely has the number."""
    if not wrong.cell or fact.computed or (fact.period and fault and fault.kind == "period"):
        return False
    return lead > 0 or (lead == 0 and not fact.cell and not fact.period)


def receipt_for(amount: Amount, fact: Fact) -> Receipt:
    assuming = f", assuming {listed(list(fact.assumed))}" if fact.assumed else ""
    if fact.computed:
        return Receipt("computed", fact, fact.line + assuming)
    if fact.evidence.kind == "user":
        return Receipt("assumed" if fact.evidence.section == QUESTION else "sourced", fact, "given by you")
    if is_converted(amount, fact) and amount.unit and fact.amount.unit:
        return Receipt(
            "computed", fact, f"{fact.figure.text} {fact.amount.unit.name}s = {amount.figure.text} {amount.unit.name}s"
        )
    return Receipt("sourced", fact, assuming.removeprefix(", "))


def belongs_to_another(fact: Fact, rival: Fact) -> Receipt:
    if fact.cell and rival.cell:
        same_row = fact.cell.label == rival.cell.label
        whose, claimed = (fact.cell.column, rival.cell.column) if same_row else (fact.cell.label, rival.cell.label)
        note = f"the source gives it for {whose}, not {claimed}"
    else:
        note = f"the source gives it for something else: {shorten(fact.line, 120)}"
    return Receipt("unsupported", None, note, pointer_to(rival), contradicted=True)


def pointer_to(fact: Fact) -> str:
    name = f"[{fact.evidence.id}]" if fact.evidence.id else place_of(fact.evidence) or "The working"
    return f'{name} has "{fact.source.quote if not fact.computed else fact.line}".'
