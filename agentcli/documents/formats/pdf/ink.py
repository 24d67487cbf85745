"""Finds what is drawn on a page that is one picture, as a scan is: the ink that is no text and no rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentcli.documents.layout.regions import Box, around, connected

_SIDE = 500  # pixels
_CELL = 10
_CONTRAST = 45
_THICKEST_RULE, _SHORTEST_RULE = 3, 14
_INK_IN_A_CELL = 6
_FEWEST_CELLS = 14
Mask = NDArray[np.bool_]


def inked_areas(page: Any, rotation: int, sheet: Box, words: Sequence[Box]) -> list[Box]:
    """`rotation` turns the page as its words are, and `sheet` is its visible part in their frame."""
    scale = _SIDE / max(page.get_size())
    pixels = page.render(scale=scale, rotation=rotation).to_numpy()[..., :3].astype(np.int16)
    paper = np.median(pixels[::7, ::7], axis=(0, 1))
    ink = np.abs(pixels - paper.astype(np.int16)).max(axis=2) > _CONTRAST
    ink &= ~(_level_rules(ink) | _level_rules(ink.T).T)

    for word in words:
        edges = word.grown(0.3 * word.height).moved(-sheet.left, -sheet.top)
        left, right, top, bottom = (max(round(edge * scale), 0) for edge in edges)
        ink[top : bottom + 1, left : right + 1] = False

    rows, columns = ink.shape[0] // _CELL, ink.shape[1] // _CELL
    counts = ink[: rows * _CELL, : columns * _CELL].reshape(rows, _CELL, columns, _CELL).sum(axis=(1, 3))
    # The outermost cells hold a scanner's shadows.
    inked = {(x + 1, y + 1) for y, x in np.argwhere(counts[1:-1, 1:-1] >= _INK_IN_A_CELL).tolist()}

    side = _CELL / scale
    groups = [group for group in connected(inked) if len(group) >= _FEWEST_CELLS // 3]
    if sum(map(len, groups)) < _FEWEST_CELLS:
        return []
    first = Box(0, side, 0, side).moved(sheet.left, sheet.top)
    return [around(first.moved(x * side, y * side) for x, y in group) for group in groups]


def _level_rules(ink: Mask) -> Mask:
    return _in_stretches(ink & ~_in_stretches(ink.T, _THICKEST_RULE + 1).T, _SHORTEST_RULE)


def _in_stretches(ink: Mask, length: int) -> Mask:
    """The ink that runs on for at least so many pixels to the side."""
    starts = ink.copy()
    for shift in range(1, length):
        starts &= np.roll(ink, -shift, axis=1)

    found = starts.copy()
    for shift in range(1, length):
        found |= np.roll(starts, shift, axis=1)
    return found
