"""The one reader of dates and periods, for questions, documents, columns and answers."""

from agentcli.periods.period import Period, agree, merge
from agentcli.periods.reader import (
    Mention,
    asked_periods,
    find_periods,
    full_year,
    has_unlisted_range,
    read_period,
    without_periods,
)

__all__ = [
    "Mention",
    "Period",
    "agree",
    "asked_periods",
    "find_periods",
    "full_year",
    "has_unlisted_range",
    "merge",
    "read_period",
    "without_periods",
]
