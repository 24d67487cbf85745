"""A question as code understood it. The trace keeps this, so that it can be inspected."""

from dataclasses import dataclass
from typing import Literal

from agentcli.periods import Period

Operation = Literal["value", "change", "difference", "share", "ratio", "sum", "mean", "highest", "lowest"]
CALCULATIONS = ("difference", "share", "ratio", "sum", "mean")
"""The operations that give a new amount from several."""


@dataclass(frozen=True)
class ParsedQuestion:
    operation: Operation = "value"
    measures: tuple[str, ...] = ()
    """What is asked for. A difference, share or ratio has two; any other operation is done on each."""
    periods: tuple[Period, ...] = ()
    every_period: bool = False
    """It asks about all the periods on hand, as "over time" does."""
    percent: bool = False
    subjects: tuple[str, ...] = ()
    """The words that say whose figures are meant. Only the documents can tell which those are."""
    leftover: tuple[str, ...] = ()
    """The words that nothing accounts for. While there are any, code does not answer."""
