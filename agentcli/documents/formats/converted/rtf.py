"""Rewrites RTF so that anydoc keeps what matters of its looks. It reports little more than struck and italic text."""

import re
from functools import partial

from agentcli.documents.formats.symbols import is_symbol_font, shown_in

_CONTROL_WORD = re.compile(r"\\(?:\\|([a-z]+)(-?\d*))")
_FONT = re.compile(r"\\f(\d+)(?:\s*\\[a-z]+-?\d* ?|\{[^{}]*\})*+\s*([^\\{};]+)(?:\{[^{}]*\})?;")
_SYMBOL_FIELD = re.compile(
    r'\{\\field\s*\{\\\*\\fldinst\s*SYMBOL (\d{1,5}) \\\\f "([^"]+)"[^{}]*\}\s*\{\\fldrslt[^{}]*\}\s*\}'
)
_SETTINGS = r"(?:\\(?!u-?\d|par\b|cell\b|tab\b|f\d|plain\b)[a-z]+-?\d* ?|[\r\n])*+"
_CHARACTER = re.compile(r"\\u(-?\d+) ?(?:\\'\w\w|[^\\{}])?|\\'(\w\w)|[^\\{}\r\n]")


def with_plain_looks(data: bytes) -> bytes:
    """What is hidden or deleted is struck, italic stands for raised, and headers and footers are ordinary text."""
    text = _SYMBOL_FIELD.sub(lambda field: _escaped(shown_in(field[2], chr(int(field[1])))), data.decode("latin-1"))

    table_end = _end_of_font_table(text)
    for number, name in dict(_FONT.findall(text[:table_end])).items():
        if is_symbol_font(name):
            runs = re.compile(rf"(\\f{number}(?!\d) ?{_SETTINGS})((?:{_CHARACTER.pattern})+)")
            text = text[:table_end] + runs.sub(partial(_in_font, name), text[table_end:])

    return _CONTROL_WORD.sub(_plain_look, text).encode("latin-1")


def _end_of_font_table(text: str) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, text.find("\\fonttbl") if "\\fonttbl" in text else len(text)):
        depth += 1 if brace.group() == "{" else -1
        if depth == 0:
            return brace.end()
    return 0


def _in_font(font: str, run: re.Match[str]) -> str:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            return chr(int(found[1]) % 0x10000)
        return chr(int(found[2], 16)) if found[2] else found.group()

    return run[1] + _escaped(shown_in(font, _CHARACTER.sub(character, run[2])))


def _escaped(text: str) -> str:
    units = memoryview(text.encode("utf-16", errors="replace")).cast("h")[1:]  # without its byte order mark
    return "{\\uc0" + "".join(f"\\u{unit} " for unit in units) + "}"


def _plain_look(control: re.Match[str]) -> str:
    word, number = control.groups()
    if word in ("v", "deleted", "striked"):
        return f"\\strike{number}"
    if word == "super" or (word == "up" and int(number or 6) > 3):
        return "\\i0" if number == "0" else "\\i"
    if word in ("nosupersub", "up"):
        return "\\i0"
    if word == "i" or re.fullmatch("(?:header|footer)[lrf]?", word or ""):
        return "\\ignored"
    return control.group()
