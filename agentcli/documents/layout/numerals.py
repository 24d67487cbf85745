"""Writes the number of a clause or list item, in the style that its file names."""

from string import ascii_lowercase

_STYLES = {
    "a": ("lowerLetter", "alphaLc", "loweralpha"),
    "A": ("upperLetter", "alphaUc", "upperalpha"),
    "i": ("lowerRoman", "romanLc", "lowerroman"),
    "I": ("upperRoman", "romanUc", "upperroman"),
}
"""As HTML and OpenDocument name them, and then Word, PowerPoint and reStructuredText."""
_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


def numeral(number: int, style: str) -> str:
    """A style that is not known gives digits."""
    if style == "decimalZero":
        return f"{number:02}"
    first = next((first for first, names in _STYLES.items() if style == first or style in names), None)
    if first is None or not 0 < number < 4000:
        return str(number)

    if first in "iI":
        text = _roman(number)
    else:
        rounds, place = divmod(number - 1, 26)
        text = ascii_lowercase[place] * (rounds + 1)
    return text.upper() if first.isupper() else text


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        text += letters * count
    return text
