"""Works out an element's style from its own and from its page's rules for classes and ids."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_SHOWING = re.compile(r"display\s*:\s*(?!none|\s)|visibility\s*:\s*visible")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NAME = re.compile(r"[.#][\w-]+")


class StyleSheet:
    def __init__(self, root: Any) -> None:
        rules = _rules_of(root)
        shown = {name for selector, rule in rules if _SHOWING.search(rule) for name in _NAME.findall(selector)}

        self._rules: dict[str, list[tuple[int, str]]] = {}
        """By selector, each with its place in the sheet."""
        for place, (selector, rule) in enumerate(rules):
            # What another rule shows again, as a tab or a folded answer, is a part of the page.
            kept = _HIDING.sub("", rule) if shown.intersection(_NAME.findall(selector)) else rule
            self._rules.setdefault(selector, []).append((place, kept))

    def of(self, node: Any) -> Mapping[str, str]:
        """Each property's value, in small letters. The narrower selector wins, and of two alike the later."""
        if not node.attrib:
            return {}
        names = [*(f".{name}" for name in node.get("class", "").split()), f"#{node.get('id')}"]
        fitting = sorted(
            (name.startswith("#"), bool(tag), place, rule)
            for name in names
            for tag in ("", node.tag)
            for place, rule in self._rules.get(tag + name, ())
        )
        return _values(";".join([*(rule for *_, rule in fitting), node.get("style", "")]))


def _rules_of(root: Any) -> list[tuple[str, str]]:
    """Each selector with what it sets. Rules inside @media hold only sometimes, so only those at the top count."""
    sheets = (style.text or "" for style in root.iter("style") if style.get("media", "all") in ("all", "screen"))
    source = re.sub(r"/\*.*?\*/", "", "".join(sheets), flags=re.DOTALL)

    rules = []
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", source):
        if brace == "{" and depth == 0:
            selectors = text.rpartition(";")[2]
        elif brace == "}" and depth == 1:
            rules += [(selector.strip(), text) for selector in selectors.split(",")]
        depth = depth + 1 if brace == "{" else max(depth - 1, 0)
    return rules


@lru_cache(maxsize=1024)
def _values(declarations: str) -> Mapping[str, str]:
    """The last one holds, unless an earlier one is marked `!important`."""
    pairs = [declaration.split(":", 1) for declaration in declarations.lower().split(";") if ":" in declaration]
    pairs.sort(key=lambda pair: "!" in pair[1])
    return {name.strip(): value.partition("!")[0].strip() for name, value in pairs}
