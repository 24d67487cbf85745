"""Every number that the evidence holds, with where it stands and what it is said to be."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from agentcli.evidence.figures import NUMBER_WORDS, SCALES, SMALL_NUMBERS, Figure, read_figures
from agentcli.evidence.model import Cell, Evidence
from agentcli.evidence.receipts import Source
from agentcli.periods import Period, find_periods
from agentcli.text.sentences import sentences, shorten

_SCALE_NOTE = re.compile(r"\b(?:in|of) (thousand|million|billion)s\b", re.IGNORECASE)
_UNSCALED_KINDS = ("calculation", "tool", "rows", "user")


@dataclass(frozen=True)
class Entry:
    figure: Figure
    evidence: Evidence
    line: str
    cell: Cell | None = None
    periods: tuple[Period, ...] = ()
    """The periods that the source gives for it, if any."""
    operands: tuple["Entry", ...] = field(default=(), repr=False)

    @property
    def computed(self) -> bool:
        return self.evidence.kind == "calculation" or (self.evidence.kind == "tool" and bool(self.operands))

    @property
    def source(self) -> Source:
        quote, mark = self.line, self.cell.amount if self.cell else self.figure.text
        if len(quote) > 400:
            quote = shorten("…" + quote[max(quote.find(mark) - 200, 0) :].partition(" ")[2], 400)
        return Source(self.evidence.doc, self.evidence.page, quote, self.evidence.path, (mark,))

    def states(self, figure: Figure) -> bool:
        """Whether the figure is this number, allowing for scale, rounding, sign and percent."""
        own = self.figure
        if figure.currency and own.currency and figure.currency != own.currency:
            return False
        if figure.percent != own.percent:
            if own.percent:
                return figure.plain and (figure.number == own.number or figure.rounds(own.size / 100))
            if own.currency or own.scale:
                return False
            as_fraction = self.evidence.kind in _UNSCALED_KINDS or own.size < 1
            marked = self.evidence.kind in _UNSCALED_KINDS or re.search(r"%|percent", self.line, re.IGNORECASE)
            return (as_fraction and figure.rounds(own.size * 100)) or (bool(marked) and figure.rounds(own.size))
        if figure.scale and not own.scale and self.evidence.kind in _UNSCALED_KINDS:
            # A calculation on millions gives millions, though it does not say so.
            scales = {operand.figure.scale for operand in self.operands} | {0}
            if self.evidence.kind == "rows":
                scales |= {
                    power
                    for word, power in SCALES.items()
                    if re.search(rf"_{word}s?\b|{word[:7]}s", self.line) and len(word) > 1
                }
            return any(figure.rounds(own.size * 10**scale) for scale in scales)
        if not figure.scale and own.scale and figure.rounds(float(own.number)):
            return figure.number == own.number or float(own.number) > 100
        unstated = figure.scale and not own.scale and self.cell and figure.number == own.number
        # One digit says too little to pass for a rounding: "$5 billion" needs a source within a few percent.
        vague = len(figure.number.normalize().as_tuple().digits) < 2 and abs(figure.size - own.size) > 0.06 * own.size
        return bool(unstated) or (figure.rounds(own.size) and (not vague or self.computed))


class Ledger:
    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self.entries: list[Entry] = []
        self.tainted: list[Entry] = []
        """Numbers that a model made up, or that were worked out from such numbers."""
        for item in evidence:
            entries = list(_entries(item))
            if item.kind == "model" or self.untraced(item.inputs):
                self.tainted += entries
                continue
            inputs = (figure for figure in read_figures(item.inputs, everything=True) if not figure.is_constant)
            operands = tuple(found[0] for figure in inputs if (found := self._operand(figure)))
            self.entries += [replace(entry, operands=operands) for entry in entries] if operands else entries

    def find(self, figure: Figure) -> list[Entry]:
        """The entries that state the figure: exact ones first, then in the order found."""
        found = [entry for entry in self.entries if entry.states(figure)]
        return sorted(found, key=lambda entry: (entry.figure.number != figure.number, entry.evidence.kind == "user"))

    def untraced(self, inputs: str) -> list[Figure]:
        """The numbers in a tool's input that are neither plain constants nor in the evidence."""
        figures = read_figures(inputs, everything=True)
        return [figure for figure in figures if not figure.is_constant and not self._operand(figure)]

    def _operand(self, figure: Figure) -> list[Entry]:
        # An operand has lost its unit: 4.9 may stand for "$4.9 billion", and 1.05 for a rise of 5%.
        forms = [figure, *(replace(figure, scale=scale) for scale in (3, 6, 9) if figure.number > 1)]
        if 0 < figure.number < 2:
            forms.append(replace(figure, number=abs(figure.number - 1) * 100, percent=True))
        return next(filter(None, map(self.find, forms)), [])


def _entries(item: Evidence) -> Iterator[Entry]:
    in_cells = set()
    for cell in item.cells:
        for figure in read_figures(cell.amount, everything=True):
            in_cells.add(figure.number)
            line = item.text if item.kind == "rows" else str(cell)
            yield Entry(figure, item, line, cell, (cell.period,) if cell.period else ())
    note = _SCALE_NOTE.search(item.text)
    for line in sentences(item.text) if item.kind != "calculation" else [item.text]:
        stated = line.rpartition(" = ")[2] if item.kind == "calculation" else line
        for figure in read_figures(stated, everything=True):
            if figure.number in in_cells:
                continue
            yield Entry(figure, item, line, periods=periods_for(figure, line) if item.kind == "passage" else ())
            if note and not figure.scale and not figure.percent:
                yield Entry(replace(figure, scale=SCALES[note[1].lower()]), item, line)
        for word in NUMBER_WORDS.finditer(stated):
            figure = read_figures(str(SMALL_NUMBERS.index(word.group().lower())))[0]
            yield Entry(replace(figure, text=word.group(), start=word.start()), item, line)


def periods_for(figure: Figure, sentence: str) -> tuple[Period, ...]:
    """The periods that a sentence could be giving the figure for: one where that is clear, else all it names."""
    mentions = [mention for mention in find_periods(sentence) if mention.anchored and mention.period.back is None]
    if len(mentions) > 1:
        alike = [f for f in read_figures(sentence) if (f.percent, f.currency) == (figure.percent, figure.currency)]
        if len(alike) == len(mentions) and figure in alike:
            return (mentions[alike.index(figure)].period,)
        if re.search(r"\b(same|prior|previous|earlier|ago)\b", sentence):
            return ()
    elif re.search(r"\b(compared|from|since|versus|than|same|prior|previous)\b", sentence) and mentions:
        # "…was $516 million, up from 2021": the period named may be the other one's.
        lead = re.split(r"\b(?:compared|from|since|versus|than)\b", sentence)[0]
        return (mentions[0].period,) if max(mentions[0].end, figure.end) <= len(lead) else ()
    return tuple(mention.period for mention in mentions)
