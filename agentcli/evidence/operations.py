"""Sums, means, differences and ratios of facts, each with its working."""

import math
from collections.abc import Sequence
from decimal import Decimal

from agentcli.evidence.amounts import Amount
from agentcli.evidence.facts import Fact
from agentcli.evidence.figures import Figure, scale_word
from agentcli.evidence.model import Evidence


def worked(operation: str, facts: Sequence[Fact]) -> Fact:
    """The result keeps the operation's name as its clause, so that it can be done again on another period."""
    values = [fact.value for fact in facts]
    texts = [f"({text})" if (text := fact.figure.text).startswith(("-", "−")) else text for fact in facts]
    first, second = values[:2]
    like = next((fact.figure for fact in facts if fact.figure.currency), facts[0].figure)
    scale, percent, currency = like.scale, like.percent, like.currency
    if operation in ("growth", "share", "ratio"):
        scale, percent, currency = 0, operation != "ratio", ""
    if operation == "product":
        scale, percent, first = 0, False, first / 100 ** sum(fact.figure.percent for fact in facts)
    value, working = {
        "product": (first * second, " × ".join(texts)),
        "sum": (sum(values), " + ".join(texts)),
        "mean": (sum(values) / len(values), f"({' + '.join(texts)}) / {len(values)}"),
        "remainder": (first - sum(values[1:]), " − ".join(texts)),
        "growth": ((first - second) / (second or math.nan) * 100, f"({texts[0]} − {texts[1]}) / {texts[1]}"),
        "share": (first / (second or math.nan) * 100, " / ".join(texts)),
        "ratio": (first / (second or math.nan), " / ".join(texts)),
    }[operation]
    number = abs(value) / 10**scale if math.isfinite(value) else 0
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
