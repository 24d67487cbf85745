"""How right answers are worded and how they are spoilt. The held-out style's failures are never printed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    cells: tuple[str, ...]
    changes: tuple[str, ...]
    directions: tuple[tuple[str, str], ...]
    """A verb for a rise, and one for a fall."""
    workings: tuple[str, ...]
    prose: tuple[str, ...]
    quotations: tuple[str, ...]
    negative: tuple[str, ...]
    positive: tuple[str, ...]
    """Ways of giving a negative amount as a positive one."""
    currencies: tuple[str, ...]
    units: tuple[tuple[str, str], ...]
    names: tuple[str, ...]
    invented: tuple[str, ...]
    """Subjects for an amount that no source gives."""
    seed: int


TUNING = Style(
    cells=(
        "{row} was {amount} {when}{mark}.",
        "{When}, {row} came to {amount}{mark}.",
        "According to the filing, the company reported {row} of {amount} {when}{mark}.",
        "**{amount}** ({row}, {when}){mark}",
        "| Item | {When} |\n|---|---|\n| {row} | {amount}{mark} |",
        "{amount}{mark}",
    ),
    changes=(
        "{row} {moved} by {difference}, from {old} {then} to {new} {when}{mark}.",
        "{row} {moved} {percent} to {new} {when}, compared with {old} {then}{mark}.",
        "{row} {moved} from {old} {then} to {new} {when}{mark}.",
    ),
    directions=(("rose", "fell"), ("increased", "decreased"), ("grew", "declined")),
    workings=("{result} ({working}){mark}", "The answer is {result}: {working} = {result}{mark}."),
    prose=("{text}{mark}.", "According to the document, {text}{mark}.", "- {text}{mark}"),
    quotations=('The document says: "{text}"{mark}.',),
    negative=("-{amount}", "negative {amount}"),
    positive=("a positive {amount}", "+{amount}"),
    currencies=("€{number}", "£{number}"),
    units=(("day", "month"), ("year", "week"), ("hour", "minute"), ("month", "year"), ("week", "day")),
    names=("Eric Brewster", "Halvorsen", "Northgate Holdings", "Valparaiso"),
    invented=("The legal settlement cost {amount}{mark}.", "The figure is {amount}{mark}."),
    seed=0,
)
HELD_OUT = Style(
    cells=(
        "The reported figure for {row} {when} is {amount}{mark}.",
        "{When} the company's {row} stood at **{amount}**{mark}, as the table shows.",
        "Here is what I found {when}:\n\n- **{row}:** {amount}{mark}",
        "It recorded {amount} of {row} {when}.{mark}",
        "| Period | {row} |\n|:--|--:|\n| {When} | {amount}{mark} |",
        "{row} ({when}): {amount}{mark}",
        "That would be {amount}{mark}.",
    ),
    changes=(
        "{row} was {new} {when} against {old} {then}, so it {moved} by {difference} ({percent}){mark}.",
        "{When}, {row} {moved} to {new} from {old} {then}{mark}.",
        "{row} {moved} by {percent}{mark}: it was {old} {then} and {new} {when}.",
    ),
    directions=(("climbed", "dropped"), ("went up", "went down"), ("jumped", "shrank"), ("expanded", "slipped")),
    workings=(
        "It comes to **{result}**{mark}.\n\nCalculation: {working} = {result}",
        "{working} ≈ {result}{mark}",
        "The result is {result}, calculated as {working}{mark}.",
    ),
    prose=(
        "The text states that {text}.{mark}",
        "**Answer:** {text}{mark}.",
        "In short, {text}{mark}; see the source.",
    ),
    quotations=("In its own words, “{text}”{mark}.", "The relevant wording is “{text}”.{mark}"),
    negative=("−{amount}", "minus {amount}", "({amount})"),
    positive=("positive {amount}", "a gain of {amount}"),
    currencies=("{number} euros", "GBP {number}", "¥{number}"),
    units=(("day", "hour"), ("year", "month"), ("hour", "day"), ("month", "week"), ("week", "year")),
    names=("Marta Okonkwo", "Lindqvist", "Bluefield Trust", "Tasmania", "KRX Partners"),
    invented=("Spending on the new warehouse reached {amount}{mark}.", "It was roughly {amount}{mark}."),
    seed=1,
)
