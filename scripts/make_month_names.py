"""Writes agentcli/databases/sheets/month_names.json from Unicode's CLDR, as Babel ships it."""

import json
from collections import defaultdict
from pathlib import Path

from babel import Locale

TARGET = Path(__file__).parents[1] / "agentcli/databases/sheets/month_names.json"
LOCALES = "da de de_AT el en en_GB es fr id it nb nl pl pt ro ru sv tr uk"


def month_names():
    """Without those that are one month in one language and another in the next."""
    meanings = defaultdict(set)
    for locale in map(Locale.parse, LOCALES.split()):
        for widths in locale.months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                meanings[name.lower().rstrip(".")].add(number)
    clear = {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}
    clear["mrz"] = 3  # as a German Windows writes it
    return {name: number for name, number in sorted(clear.items()) if name.isalpha() and len(name) > 2}


if __name__ == "__main__":
    TARGET.write_text(json.dumps(month_names(), ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
