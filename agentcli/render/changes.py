"""Every change between versions, with the changed words marked, for the terminal and the HTML page."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from rich.text import Text

from agentcli.evidence.model import Change, Evidence, Revision
from agentcli.evidence.observation import place_of
from agentcli.render.safe import escape_terminal, escaped

Mark = Literal["", "del", "ins"]
_WORD = re.compile(r"\s*(?:[$€£¥]?\d[\d,.]*\d%?|[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S)")
_STYLES = {"": "", "del": "red strike", "ins": "green underline"}
_BRACKETS = {"": "{}", "del": "[-{}-]", "ins": "{{+{}+}}"}


def label_of(change: Change) -> str:
    return "Changed" if change.kind == "reworded" else change.kind.capitalize()


def places_of(change: Change) -> str:
    sides = [side for side in (change.before, change.after) if side]
    shown = sides if change.kind == "moved" else sides[-1:]
    return " → ".join(place_of(side, with_section=True) for side in shown)


def marked_words(change: Change) -> list[tuple[Mark, str]]:
    """The old and the new text as one, in which what went and what came are marked."""
    before, after = _text(change.before), _text(change.after)
    old, new = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new], autojunk=False)
    parts: list[tuple[Mark, str]] = []
    for action, a, b, c, d in matcher.get_opcodes():
        gone, come = "".join(old[a:b]), "".join(new[c:d])
        if action == "equal":
            parts.append(("", come))
        else:
            parts += [
                ("", _space_before(gone)),
                ("del", gone.lstrip()),
                ("", _space_before(come)),
                ("ins", come.lstrip()),
            ]
    return [part for part in parts if part[1]]


def terminal_words(change: Change, in_colour: bool) -> Text:
    """Without colour, the marks are those of `git diff --word-diff`."""
    if not (change.before and change.after):
        return Text(_text(change.after or change.before))
    parts = marked_words(change)
    if in_colour:
        return Text.assemble(*((text, _STYLES[mark]) for mark, text in parts))
    return Text("".join(_BRACKETS[mark].format(text) for mark, text in parts))


def html_changes(revision: Revision) -> Iterator[str]:
    yield f"<p>{escaped(revision.summary)}</p><div class=changes>"
    for change in revision.changes:
        words = "".join(
            f"<{mark}>{escaped(text)}</{mark}>" if mark else escaped(text) for mark, text in marked_words(change)
        )
        yield f"<b>{escaped(label_of(change))}</b><p>{words}<span class=meta>{escaped(places_of(change))}</span></p>"
    yield "</div>"


def _space_before(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def _text(side: Evidence | None) -> str:
    """A row has each cell after its column's heading."""
    if side is None:
        return ""
    cells, columns = side.text.split("\t"), side.caption.split("\t")
    columns += [""] * (len(cells) - len(columns))
    named = (f"{column}: {cell}" if column else cell for column, cell in zip(columns, cells, strict=False) if cell)
    return escape_terminal(" | ".join(named))
