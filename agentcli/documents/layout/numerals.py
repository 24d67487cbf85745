"""Writes the number of a clause or list item, in the styles that Word names."""

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


def numeral(number: int, style: str) -> str:
    """A style that is not known gives digits."""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number < 4000 or not style.endswith(("Letter", "Roman")):
        return str(number)
    text = _roman(number) if style.endswith("Roman") else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    return text.upper() if style.startswith("upper") else text


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        text += letters * count
    return text
