"""Numbers a tool's evidence, and writes it out for a model to read and cite."""

from collections.abc import Iterator
from dataclasses import replace

from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import shorten

_HEADING_CHARS = 64
_PATH_CHARS = 140
SOURCE_MARK = "{text}\n(Source [{mark}])"


def numbered(result: ToolResult, numbers: Iterator[int]) -> ToolResult:
    """A result with its own text takes one number. Otherwise each piece takes one, and the text lists them."""
    if result.text:
        if not result.evidence:
            return result
        mark = next(numbers)
        return replace(result, mark=mark, evidence=tuple(replace(item, id=mark) for item in result.evidence))
    evidence = tuple(replace(item, id=next(numbers)) for item in result.evidence)
    return replace(result, evidence=evidence, text="\n\n".join([*map(entry, evidence), *result.notes]))


def entry(item: Evidence) -> str:
    if item.kind == "calculation":
        return f"[{item.id}] {item.text}"
    label = f" ({item.label})" if item.label else ""
    return f"[{item.id}] {place_of(item, with_section=True)}{label}\n{item.text}"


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
