"""The only words that the loader knows. Each settles what the numbers cannot.

Arithmetic finds most totals under any name, but 70, 40, 110 may be three records. And 45376 may be an amount or a day.
"""

import re

_TOTAL = (
    r"(?:sub-?|sous-|grand )?tota(?:l[ei]?s?|al|ux|lt)(?: g[eé]n[eé]rale?| geral)?|(?:zwischen|gesamt|end)?summ?[ae]?"
    r"|(?:ins)?gesamt|gesamtergebnis|som[am]e?|overall|razem|ogółem|celkem|spolu|összesen|yhteensä|i alt|toplam|ukupno"
    r"|jumlah|итого|общий итог|всего|разом|σύνολο|المجموع"
)
# Forms spread these two characters over the width of the cell.
_UNSPACED_TOTAL = r"[合总總総小共集]\s*[计計]|[汇匯]\s*[总總]|[합소총]\s*계"
_COMPOUND_TOTAL = r"gesamt\w+|\w+summe"

TOTAL = re.compile(rf"{_TOTAL}|{_UNSPACED_TOTAL}", re.IGNORECASE)
"""A whole name."""
WITH_TOTAL = re.compile(rf"(?<![^\W_])(?:{_TOTAL}|{_COMPOUND_TOTAL})(?![^\W_])|{_UNSPACED_TOTAL}", re.IGNORECASE)
"""A part of one: `Total costs`, but also `Total Recall`."""
ALL = re.compile(r"(?:all|everything|combined|alle|tou(?:s|tes)|tutt[ie]|tod[ao]s|все)\b|全部|所有", re.IGNORECASE)
"""The start of one: `All regions`."""
MEAN = re.compile(
    r"average|avg|mean|durchschnitt|mittelwert|promedio|m[eé]dia|moyenne|gemiddelde|średnia|среднее|平均[值値数]?|평균",
    re.IGNORECASE,
)
DATE = re.compile(
    r"(?:(?!to\b|per\b|by\b)[^\W\d]+ )?date(?: ?time)?|day|date of \w+"
    r"|\w*datum|fecha(?: de)?(?: \w+)?|дата|\w*日[期付]",
    re.IGNORECASE,
)
"""A whole heading: `Due date`, but not `Paid to date`."""
