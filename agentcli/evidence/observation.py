"""Numbers a tool's evidence, and writes it out for a model to read and cite."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count

from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import shorten

_HEADING_CHARS = 64
_PATH_CHARS = 140
_SHORT = 20  # characters: a name or a path that costs no more than referring to it
SOURCE_MARK = "{text}\n(Source [{mark}])"
GIVEN = "{mark} is given in another result."


class Numbering:
    """Gives evidence the numbers that it is cited by. The calls of one step share it, each on its own thread."""

    def __init__(self, given: Iterable[Evidence] | None = None) -> None:
        """`given` is a question's evidence so far. Outside a question nobody knows what the reader still has."""
        earlier = list(given or ())
        self._remembers = given is not None
        self._numbers = count(max((item.id for item in earlier), default=0) + 1)
        self._known = {replace(item, id=0): item for item in earlier if item.is_from_document}
        self._lock = threading.Lock()

    def numbered(self, result: ToolResult) -> ToolResult:
        """A result with its own text takes one number. Otherwise each piece takes one, and the text lists them.

        A passage that the question already has keeps its number, and the text only refers to it.
        """
        with self._lock:
            if not result.text:
                return self._listed(result)
            if not result.evidence:
                return result
            mark = next(self._numbers)
            return replace(result, mark=mark, evidence=tuple(replace(item, id=mark) for item in result.evidence))

    def _listed(self, result: ToolResult) -> ToolResult:
        repeated = tuple(self._known[item].id for item in result.evidence if item in self._known)
        evidence = tuple(self._known.get(item) or replace(item, id=next(self._numbers)) for item in result.evidence)
        if self._remembers:
            self._known |= {replace(item, id=0): item for item in evidence if item.is_from_document}
        return replace(result, evidence=evidence, repeated=repeated, text=_listing(evidence, result.notes, repeated))


def whole_text(result: ToolResult) -> str:
    """For a reader who has no other result."""
    return _listing(result.evidence, result.notes) if result.repeated else result.text


def _listing(evidence: Sequence[Evidence], notes: Sequence[str], repeated: Collection[int] = ()) -> str:
    entries, above = [], None
    for item in evidence:
        if item.id in repeated:
            entries.append(GIVEN.format(mark=f"[{item.id}]"))
            above = None
        else:
            entries.append(entry(item, above))
            above = item
    return "\n\n".join([*entries, *notes])


def entry(item: Evidence, above: Evidence | None = None) -> str:
    """A long file name and headings that it shares with the piece `above` it are not written again."""
    if item.kind == "calculation":
        return f"[{item.id}] {item.text}"

    shown = item
    if above and above.is_from_document and item.is_from_document and above.doc == item.doc:
        name = item.doc if len(item.doc) <= _SHORT else "same file"
        shown = replace(item, doc=name, section=_path_after(item.section, above.section))
    label = f" ({item.label})" if item.label else ""
    return f"[{item.id}] {place_of(shown, with_section=True)}{label}\n{item.text}"


def _path_after(section: str, above: str) -> str:
    if len(section) <= _SHORT:
        return section
    if section == above:
        return "same section"

    headings, others = section.split(" › "), above.split(" › ")
    shared = 0
    while shared < min(len(headings) - 1, len(others)) and headings[shared] == others[shared]:
        shared += 1
    # The last heading that they share stays, as it may be all that says whose figures these are.
    return " › ".join(["…", *headings[shared - 1 :]]) if shared > 1 else section


def observation_text(result: ToolResult) -> str:
    """The result as it stands in a prompt."""
    return SOURCE_MARK.format(text=result.text, mark=result.mark) if result.mark else result.text


def place_of(item: Evidence | Source, with_section: bool = False) -> str:
    """`report.pdf, page 3`, `talk.pptx, slide 2` or `notes.md, line 40 › Leave`."""
    place = item.doc
    if item.paging != "none" and item.page:
        place += f", {item.paging} {item.page}"
    elif item.line:
        place += f", line {item.line}"
    if item.section and (with_section or item.paging == "none"):
        place += f" › {_short_path(item.section)}"
    return f"{place} (picture)" if item.picture else place


def _short_path(section: str) -> str:
    """The nearest headings that fit."""
    headings = [shorten(heading, _HEADING_CHARS) for heading in section.split(" › ")]
    kept = list(headings)
    while len(" › ".join(kept)) > _PATH_CHARS:
        del kept[0]
    return " › ".join(kept if kept == headings else ["…", *kept])
