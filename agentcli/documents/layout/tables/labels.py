"""The labels of a table's rows: joins those that wrap, takes off footnote marks, and finds their groups."""

import re
from dataclasses import replace

from agentcli.documents.layout.superscripts import SUPERSCRIPTS
from agentcli.documents.layout.tables.grid import Line
from agentcli.periods import find_periods
from agentcli.text.sentences import squeeze
from agentcli.text.words import STOP_WORDS

FOOTNOTE = re.compile(
    r"(?!(?<=[a-z])\(s\))(?: ?,? ?\((?:\d|[a-z])\))+$| ?\(\d\),?(?= )|[*†‡®™]+|"
    rf"(?:(?<=[a-z]{{3}})|(?<=\d{{4}})|(?<=[ )]))(?:[{SUPERSCRIPTS}][{SUPERSCRIPTS},]*|\^[a-z])$"
)
_OWN_BRACKETS = re.compile(r"[^)] \([ghlmnst]\)$|\b\d{1,3}(?:\(\w\))+")
"""A common unit, as in "Volume (l)", or a part of a clause's number, as in "Section 5(a)"."""


def unwrapped(lines: list[Line], margin: float, edge: float) -> list[Line]:
    joined: list[Line] = []
    for number, line in enumerate(lines):
        last = joined[-1] if joined else None
        following = lines[number + 1] if number + 1 < len(lines) else None
        is_rest = not line.values and starts_mid_sentence(line.label)
        if last is None or last.is_spanner or line.is_spanner:
            joined.append(line)
        elif not last.values and _runs_on(last, line, margin, edge):
            joined[-1] = replace(line, label=f"{last.label} {line.label}".strip(), indent=last.indent)
        elif is_rest and not (following and _runs_on(line, following, margin, edge)):
            last.label += f" {line.label}"
        else:
            joined.append(line)
    for line in joined:
        line.label = without_marks(line.label)
    return joined


def starts_mid_sentence(text: str) -> bool:
    """With a word in small letters, which a name such as "iPhone" is not."""
    return text[:1].islower() and text.split(" ")[0].islower()


def without_marks(label: str) -> str:
    """A row's or column's name without the marks of its footnotes."""
    own = max((found.end() for found in _OWN_BRACKETS.finditer(label)), default=0)
    return squeeze(FOOTNOTE.sub(lambda mark: mark.group() if mark.start() < own else "", label))


def _runs_on(above: Line, below: Line, margin: float, edge: float) -> bool:
    """Whether a label with no values is the first line of the label below, and not a group's name."""
    if above.label.endswith(":") or not above.label:
        return False
    unfinished = above.label[-1] in ",-(" or above.label.split()[-1] in STOP_WORDS
    full = above.right - margin > 0.8 * (edge - margin) and len(above.label) > 45
    opening = below.label.lstrip("(").split(" ")[0]
    return unfinished or full or not below.label or (opening.isalpha() and opening.islower())


def grouped(lines: list[Line]) -> list[Line]:
    """Gives each line the name of its group, which ends at a total or where the indentation does."""
    outer: Line | None = None
    group: Line | None = None
    spanner: Line | None = None
    members: list[Line] = []
    for line in lines:
        if line.is_spanner:
            spanner, outer, group = line, None, None
            continue
        if not line.values:
            if group and not members and group.label.endswith(":") and not line.label.endswith(":"):
                outer = group
            elif line.label.endswith(":"):
                outer = None
            group, members = line, []
            continue
        is_total = line.label.lower().startswith("total") or not line.label
        indented = group and members and members[0].indent > group.indent + 2
        if not is_total and indented and line.indent < members[0].indent - 2:
            group = None
        line.group = " › ".join(without_marks(part.label.rstrip(":")) for part in (spanner, outer, group) if part)
        members.append(line)
        if is_total and not find_periods(line.group):
            if not group:
                outer = None
            group = None
    return lines
