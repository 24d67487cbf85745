"""Scans an ODS file for what calamine does not report: merges, percentages, formulas with no result, and size."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from agentcli.databases.sheets.grid import Merge, check_cells

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "
_VALUE_TYPE = "urn:oasis:names:tc:opendocument:xmlns:office:1.0 value-type"
_ROW = f"{_TABLE}table-row"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")


@dataclass
class OdsSheet:
    merges: list[Merge] = field(default_factory=list)
    percentages: list[Merge] = field(default_factory=list)
    unstored: set[tuple[int, int]] = field(default_factory=set)
    """The row and column of each formula that has no result."""
    width: int = 0
    height: int = 0


def scan_ods(path: Path) -> dict[str, OdsSheet]:
    """By name. A few bytes can repeat a cell a billion times, and calamine would make them all, so this runs first."""
    scanner = _Scanner()
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = scanner.start
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)

    check_cells(sum(sheet.width * sheet.height for sheet in scanner.sheets.values()))
    return scanner.sheets


class _Scanner:
    def __init__(self) -> None:
        self.sheets: dict[str, OdsSheet] = {}
        self._sheet = OdsSheet()
        # Where the latest row and cell begin, and where their repeats end.
        self._top = self._bottom = self._left = self._right = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self._cell(attributes)
        elif tag == _ROW:
            self._top, self._right = self._bottom + 1, 0
            self._bottom += _count(attributes, "rows-repeated")
        elif tag == f"{_TABLE}table":
            self._sheet = self.sheets.setdefault(attributes.get(f"{_TABLE}name", ""), OdsSheet())
            self._bottom = 0
        elif tag.endswith(" p"):  # the cell's text
            self._sheet.unstored.discard((self._top, self._left))

    def _cell(self, attributes: dict[str, str]) -> None:
        sheet, self._left = self._sheet, self._right + 1
        self._right += _count(attributes, "columns-repeated")

        has_value = any("value" in name for name in attributes)
        has_formula = f"{_TABLE}formula" in attributes
        if has_value or has_formula:
            sheet.width, sheet.height = max(sheet.width, self._right), max(sheet.height, self._bottom)
        if has_formula and not has_value:
            sheet.unstored.add((self._top, self._left))

        if attributes.get(_VALUE_TYPE) == "percentage":
            sheet.percentages.append((self._left, self._top, self._right, self._bottom))

        across, down = _count(attributes, "columns-spanned"), _count(attributes, "rows-spanned")
        if across * down > 1:
            sheet.merges.append((self._left, self._top, self._left + across - 1, self._top + down - 1))


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(f"{_TABLE}number-{name}", 1)), 1)
