"""What a Word file's styles and list definitions say about a paragraph: its level, its number and its looks."""

import re
from collections.abc import Iterator
from typing import Any

from agentcli.documents.formats.package import value
from agentcli.documents.formats.symbols import bullet_in
from agentcli.documents.layout.numerals import numeral

_LEVELS = 9


class Styles:
    def __init__(self, parts: list[Any]) -> None:
        self._styles = {style.get("styleId"): style for part in parts for style in part.iter("style")}

    def inherited(self, name: str) -> Iterator[Any]:
        """The style, then those that it is based on."""
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")

    def of_paragraph(self, paragraph: Any) -> list[Any]:
        """Where a paragraph's settings are looked for, nearest first."""
        return [paragraph, *self.inherited(value(paragraph, "pPr/pStyle"))]

    def of_run(self, run: Any, paragraph: list[Any]) -> dict[str, str]:
        """The settings that hold for a run, such as `{"b": "true"}`."""
        holders = [run, *self.inherited(value(run, "rPr/rStyle")), *paragraph[1:]]
        settings = (item for holder in holders[::-1] for item in holder.iterfind("rPr/*"))
        return {item.tag: item.get("val") or item.get("ascii") or "true" for item in settings}


def setting(holders: list[Any], path: str) -> str:
    return next((found for holder in holders if (found := value(holder, path))), "")


def heading_level(holders: list[Any]) -> int:
    """1 for the title, 2 for Heading 1 and so on; 0 for a paragraph that is no heading."""
    if any(value(style, "name").lower() == "title" for style in holders[1:2]):
        return 1
    for holder in holders:
        if named := re.fullmatch(r"heading (\d)", value(holder, "name").lower()):
            return int(named[1]) + 1
        if outline := value(holder, "pPr/outlineLvl"):
            return int(outline) + 2 if int(outline) < _LEVELS else 0
    return 0


class Numbering:
    """Counts numbered paragraphs as Word does, since the file holds only the rules."""

    def __init__(self, parts: list[Any]) -> None:
        self._lists = {item.get("numId"): item for part in parts for item in part.iterfind("num")}
        self._rules = {item.get("abstractNumId"): item for part in parts for item in part.iterfind("abstractNum")}
        self._counts: dict[Any, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_mark(self, holders: list[Any]) -> tuple[str, int] | None:
        """The paragraph's number or bullet, and its depth. Each call counts one paragraph."""
        name = setting(holders, "pPr/numPr/numId")
        rules = self._rules_of(name)
        if rules is None:
            return None
        styles = [holder.get("styleId") for holder in holders[1:]]
        by_style = (level.get("ilvl") for level in rules.iterfind("lvl") if value(level, "pStyle") in styles)
        depth = int(setting(holders, "pPr/numPr/ilvl") or next(by_style, 0))
        levels = [self._level(name, rules, number) for number in range(_LEVELS)]
        if not 0 <= depth < _LEVELS or levels[depth] is None:
            return None
        counts = self._count(name, rules, levels, depth)
        if value(levels[depth], "numFmt") == "bullet":
            return bullet_in(levels[depth].xpath("string(rPr/rFonts/@ascii)"), value(levels[depth], "lvlText")), depth

        def written(found: re.Match[str]) -> str:
            number = int(found[1]) - 1
            style = "decimal" if levels[depth].find("isLgl") is not None else value(levels[number], "numFmt")
            return "" if style == "none" else numeral(counts.get(number, 1), style)

        mark = re.sub(r"%([1-9])", written, value(levels[depth], "lvlText")).strip()
        return (mark, depth) if mark else None

    def _count(self, name: str, rules: Any, levels: list[Any], depth: int) -> dict[int, int]:
        """Lists with the same rules count on from each other, unless one says where it starts."""
        counts = self._counts.setdefault(rules, {})
        for number in range(depth):
            counts.setdefault(number, int(value(levels[number], "start", "1")))
        restart = value(self._lists[name], f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and ((name, depth) not in self._begun or depth not in counts):
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else int(value(levels[depth], "start", "1"))
        self._begun.add((name, depth))
        for number in range(depth + 1, _LEVELS):
            if depth < int(value(levels[number], "lvlRestart", str(_LEVELS))):
                counts.pop(number, None)
        return counts

    def _rules_of(self, name: str) -> Any:
        rules = self._rules.get(value(self._lists.get(name), "abstractNumId"))
        if link := value(rules, "numStyleLink"):
            return next((other for other in self._rules.values() if value(other, "styleLink") == link), None)
        return rules

    def _level(self, name: str, rules: Any, depth: int) -> Any:
        own = self._lists[name].find(f"lvlOverride[@ilvl='{depth}']/lvl")
        return own if own is not None else rules.find(f"lvl[@ilvl='{depth}']")
