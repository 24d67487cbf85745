"""What a symbol font shows. Its file holds an ordinary letter, such as R for a ticked box."""

_GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλµνοπθρστυϖωξψζ"
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_FONTS = {
    "symbol": dict(zip(f"{_LETTERS}-£³´¸¹»¥®¬·ÖÒÓÔ", f"{_GREEK}−≤≥×÷≠≈∞→←•√®©™", strict=True)),
    "wingdings": dict(zip("opqr¨xýþûüln¡¢£¤mJKLßàáâçèéêð«", "☐☐☐☐☐☒☒☑✗✓●■○○○◉○☺😐☹←→↑↓←→↑↓→★", strict=True)),
    "wingdings 2": dict(zip("OPQRSTUV£¤¥¢\x98\x99\x9a˜™š", "✗✓☒☑☒☒⊗⊗☐☐☐■●○○●○○", strict=True)),
    "wingdings 3": dict(zip("pqrstufghi", "▲▼△▽◀▶←→↑↓", strict=True)),
    "webdings": dict(zip("acgnr", "✓☐■●✗", strict=True)),
}
_PRIVATE = range(0xF020, 0xF100)  # where Office also puts a symbol font's characters
BOXES = ("☐", "☑", "☒")


def is_symbol_font(font: str) -> bool:
    return _name(font) in _FONTS


def shown_in(font: str, text: str) -> str:
    """The text as this font shows it."""
    name = _name(font)
    return "".join(_shown(name, character) for character in text) if name in _FONTS else text


def _name(font: str) -> str:
    return font.partition(",")[0].strip("'\" ").lower()


def _shown(font: str, character: str) -> str:
    code = chr(ord(character) & 0xFF) if ord(character) in _PRIVATE else character
    if code in _FONTS[font]:
        return _FONTS[font][code]
    # Symbol has ordinary digits and stops. The other fonts have only pictures.
    return code if font == "symbol" or code in " \t\n\xa0" or ord(code) > 0xFF else "•"


def bullet_in(font: str, text: str) -> str:
    """The mark of a list's item. Only a tick box says more than a dash."""
    shown = shown_in(font, text)
    return shown if shown in BOXES else "-"
