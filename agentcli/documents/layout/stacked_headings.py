"""Joins a table's rows of headings into one heading for each column.

A table that was pasted or exported has often lost its spans: a heading stands in one of its columns, and the cells
beside it are empty. Which columns it covered is then worked out from the headings under it.
"""

import re
from collections.abc import Iterator

from agentcli.documents.layout.facts import UNIT_NOTE
from agentcli.periods import find_periods


def stacked_headings(layers: list[list[str]], count: int, exact: bool) -> list[str]:
    """`layers` are the rows, top first. With `exact`, the file gave the spans, so an empty cell is just that."""
    headings = [""] * count
    for layer in reversed(layers):
        texts = layer if exact or all(layer) else _spread(layer, headings)
        headings = [f"{text} {below}".strip() for text, below in zip(texts, headings, strict=True)]
    return headings


def _spread(layer: list[str], below: list[str]) -> list[str]:
    spread = list(layer)
    if not any(below):
        # Such as "2023, , 2024, " over an amount and a share for each year.
        if layer[0] and not any(layer[1::2]) and all(layer[::2]) and len(layer) % 2 == 0 and len(layer) > 2:
            spread[1::2] = layer[::2]
        return spread
    homes = [column for column, text in enumerate(layer) if text]
    if len(homes) == 1 and find_periods(layer[homes[0]]) and not any(map(_is_dated, below)):
        return [layer[homes[0]]] * len(layer)
    for run in _runs(below):
        inside = [home for home in homes if home in run]
        needs_more = any(below.count(below[column]) > 1 or not below[column] for column in run)
        for home, share in _shares(run, inside):
            text = layer[home]
            # Over ordinary words, it is as likely to be the first line of a wrapped heading.
            beside_periods = any(map(_is_dated, below))
            if needs_more or beside_periods or find_periods(text) or UNIT_NOTE.search(text):
                for column in (column for column in share if _is_like(below[column], below[home], below)):
                    spread[column] = text
    if len(homes) == 1 and find_periods(layer[homes[0]]):
        return [text or (layer[homes[0]] if _is_year(name) else "") for text, name in zip(spread, below, strict=True)]
    return spread


def _is_like(name: str, other: str, names: list[str]) -> bool:
    """Whether a heading over `other` may cover `name`: not "Note" beside two of "£m", nor a whole period."""
    is_odd = bool(name) and names.count(name) == 1 and names.count(other) > 1
    return not is_odd and "ended" not in name.lower()


def _is_dated(name: str) -> bool:
    return len(find_periods(name)) == 1


def _is_year(name: str) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", name))


def _runs(names: list[str]) -> Iterator[range]:
    """Neighbouring columns that one heading could cover: all periods or none, with no name twice."""
    start = 0
    for column in range(1, len(names)):
        name = names[column]
        repeats = name in names[start:column] and len(set(names[start : column + 1])) > 1
        if name and (repeats or _is_dated(name) != _is_dated(names[start])):
            yield range(start, column)
            start = column
    yield range(start, len(names))


def _shares(run: range, homes: list[int]) -> list[tuple[int, range]]:
    """Each heading with an equal share of the run, if each stands in its own."""
    if not homes or len(run) % len(homes):
        return []
    width = len(run) // len(homes)
    shares = [(home, run[number * width : (number + 1) * width]) for number, home in enumerate(homes)]
    return shares if all(home in share for home, share in shares) else []
