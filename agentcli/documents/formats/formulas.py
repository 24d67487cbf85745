"""Writes an equation on one line, so that the digits of a fraction or a power do not run together."""

from typing import Any

from agentcli.documents.layout.superscripts import raised

_SILENT = ("del", "annotation", "annotation-xml")


def formula(node: Any) -> str:
    """Of an element of MathML or of Office's own mathematics."""
    tag = node.tag
    parts = [formula(child) for child in node if child.tag not in _SILENT and not child.tag.endswith("Pr")]
    text = "".join(parts) or (node.text or "").strip()
    if not text:
        return ""
    if tag in ("f", "mfrac"):
        return f"({'/'.join(map(_bracketed, parts))})"
    if tag in ("d", "mfenced", "mtr", "mr"):
        return f"({', '.join(parts)})"
    if tag in ("msub", "munder", "msubsup", "munderover") and len(parts) > 1:
        return f"{parts[0]}_{_bracketed(parts[1])}{''.join(map(_power, parts[2:]))}"
    if tag in ("msup", "mover", "mroot") and len(parts) == 2:
        return f"{_power(parts[1])}√({parts[0]})" if tag == "mroot" else parts[0] + _power(parts[1])
    forms = {"sup": _power(text), "deg": _power(text), "sub": f"_{_bracketed(text)}"}
    return f"√({text})" if tag in ("rad", "msqrt") else forms.get(tag, text)


def _bracketed(text: str) -> str:
    return text if text.isalnum() else f"({text})"


def _power(text: str) -> str:
    return raised(text) if text.lstrip("−-").isdecimal() else f"^{_bracketed(text)}"
