"""Reads a PDF as a person sees it, in worker processes.

`workers` starts the jobs and `reader` is what they run. A page goes through `words` (letters and their boxes), `seen`
(less what is struck or covered, plus what was typed or ticked) and `runs`, or through `scans` if it is a picture.
The package `layout` then makes blocks of the runs.
"""

from typing import NamedTuple

from agentcli.errors import DocumentError


class AwaitingScans(NamedTuple):
    """What a worker gives for a file that has scans, until it is given what OCR read in them."""

    other_pages: bytes
    numbers: list[int]


class NoTextError(DocumentError):
    """Not a word was read on any page."""
