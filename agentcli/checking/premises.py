"""Lines of evidence, worded as the plain sentences that an entailment model was trained on."""

from collections.abc import Mapping, Sequence

from agentcli.checking.lines import Line
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import split_identifier

_LONGEST = 1200


def premise_of(lines: Sequence[Line], amounts: Mapping[Line, str] | None = None) -> str:
    """`amounts` replace those of cells. Given the claim's own rounding, the model compares only the words."""
    parts = (_worded(line, (amounts or {}).get(line, "")) for line in lines if line.piece.kind != "user")
    # An article goes on about "he" or "it", and only its title says who that is.
    titles = (f"{line.piece.doc}:" for line in lines[:1] if line.piece.kind == "article")
    return shorten(" ".join(dict.fromkeys((*titles, *parts))), _LONGEST)


def is_sentence(line: Line) -> bool:
    return line.piece.kind in ("passage", "article") and not line.cell and "\t" not in line.text


def _worded(line: Line, amount: str) -> str:
    piece, cell = line.piece, line.cell
    if cell:
        column = f" in {cell.column}" if cell.column else ""
        return f"{cell.label.replace(' › ', ', ')} was {amount or cell.amount}{column}."
    if piece.kind == "rows":
        return f"The query {shorten(squeeze(piece.caption), 300)} gives {line.text}."
    if piece.kind == "tool":
        return f"{split_identifier(piece.doc)} was done, and gave: {line.text}."
    if "\t" in line.text:
        headings = next(row for row in piece.text.split("\n") if "\t" in row).split("\t")
        cells = zip(headings, line.text.split("\t"), strict=False)
        named = (value if value == heading else f"{heading}: {value}" for heading, value in cells if value)
        return f"{'; '.join(named)}."
    return line.text
