"""Writes raised and lowered text so that it never becomes part of the number before it."""

import re

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾"
_RAISED = str.maketrans("0123456789+-()−–", f"{SUPERSCRIPTS}⁻⁻")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ème", re.IGNORECASE)
_NOTED = re.compile(rf"(.*?[\d)%]) ?(?:[{SUPERSCRIPTS}][{SUPERSCRIPTS},]*|\^[a-z])")


def raised(text: str) -> str:
    """`5` as `⁵`, `a` as `^a`, and `(1)` apart from what it follows. Ordinal endings and signs stay as they are."""
    mark = text.strip()
    if re.fullmatch(r"[\d+−–, -]*\d[+−-]?", mark):
        return text.translate(_RAISED)
    if mark.startswith(("(", "[")):
        return f" {text}"
    if not re.search(r"\w", mark) or _ORDINAL.fullmatch(mark):
        return text
    return text.replace(mark, f"^{mark}")


def lowered(text: str, before: str) -> str:
    """CO2 is searched for as it is typed, so only digits that follow a digit are set apart."""
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def without_note(value: str) -> str:
    """A table's value without the mark of its footnote. What may be a power, as 10⁵ or 2⁸, keeps its exponent."""
    noted = _NOTED.fullmatch(value)
    if not noted or re.fullmatch(r"(?:.*[×x·*] ?)?10|\d", noted[1]):
        return value
    return noted[1]
