"""Right answers made from the documents' own cells, workings and sentences, each with its spoilt versions."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal

from agentcli.errors import ToolError
from agentcli.evidence.figures import cell_figure, read_figures, written
from agentcli.evidence.model import Evidence
from agentcli.periods import find_periods
from agentcli.text.arithmetic import calculate
from agentcli.text.sentences import sentences, squeeze
from agentcli.text.words import STOP_WORDS, names

INVENTED = "invented amount"


@dataclass(frozen=True)
class Case:
    question: str
    evidence: tuple[Evidence, ...]
    right: str
    spoilt: dict[str, str] = field(default_factory=dict)


def from_cells(tools, style, rng):
    """A cell at random, with the whole observation that a strong model gets for it."""
    for tool, passage, cell in _cells(tools, rng):
        question = f"What was {_name(cell, passage)} {_when(cell)}?"
        evidence = tool.call({"query": question}).evidence
        if not (holding := [item for item in evidence if cell in item.cells]):
            continue
        figure, phrasing, mark = cell_figure(cell), rng.choice(style.cells), _mark(holding[0], rng)
        amount, row = _signed(figure, style, rng), _name(cell, passage)

        def say(amount, when=_when(cell), phrasing=phrasing, row=row, mark=mark):  # noqa: B008
            return phrasing.format(row=row, amount=amount, when=when, When=_opening(when), mark=mark)

        others = [c for c in passage.cells if _usable(c) and not _alike(cell_figure(c), figure)]
        spoilt = {"figure altered": say(_signed(_altered(figure, rng), style, rng))}
        spoilt[INVENTED] = rng.choice([say("{amount}", mark="{mark}"), *style.invented]).format(
            amount=_invented(figure, rng), mark=mark
        )
        if rows := [c for c in others if c.column == cell.column and c.row != cell.row]:
            spoilt["row"] = say(_signed(cell_figure(rng.choice(rows)), style, rng))
        if columns := [c for c in others if c.label == cell.label and c.period != cell.period]:
            spoilt["period"] = say(_signed(cell_figure(rng.choice(columns)), style, rng))
        size = written(figure.size, figure)
        if not re.search(r"(?i)loss|expens|cost|used|less|paid|pay|purchas|deficit|decreas|depreci|amortiz", row):
            spoilt["sign"] = say(rng.choice(style.positive if figure.negative else style.negative).format(amount=size))
        rescaled = replace(figure, scale=rng.choice([s for s in (0, 3, 6, 9) if s != figure.scale]), currency="$")
        spoilt["scale"] = say(_signed(rescaled, style, rng, exact=True))
        if figure.currency == "$" and not figure.negative:
            spoilt["currency"] = say(rng.choice(style.currencies).format(number=size[1:]))
        yield Case(question, evidence, say(amount), spoilt)


def from_changes(tools, style, rng):
    """Two periods of one row, with the change between them worked out but no working shown."""
    for tool, passage, cell in _cells(tools, rng):
        earlier = [
            other
            for other in passage.cells
            if _usable(other) and other.label == cell.label and other.period.months == cell.period.months
            if other.period.order < cell.period.order
        ]
        if len(earlier) != 1:
            continue
        new, old, row = cell_figure(cell), cell_figure(earlier[0]), _name(cell, passage)
        if new.negative or old.negative or _alike(new, old):
            continue
        question = f"How did {row} change {_when(cell)}?"
        evidence = tool.call({"query": question}).evidence
        if not (holding := [item for item in evidence if cell in item.cells and earlier[0] in item.cells]):
            continue
        phrasing, verbs, change = rng.choice(style.changes), rng.choice(style.directions), abs(new.size - old.size)
        parts = {
            "row": row,
            "old": written(old.size, old),
            "new": written(new.size, new),
            "moved": verbs[new.size < old.size],
        }
        parts |= {"when": _when(cell), "When": _opening(_when(cell)), "then": _when(earlier[0])}
        parts |= {"difference": written(change, new), "percent": f"{change / old.size:.1%}"}
        parts["mark"] = _mark(holding[0], rng)
        right = phrasing.format(**parts)
        spoilt = {"direction": phrasing.format(**parts | {"moved": verbs[new.size > old.size]})}
        wrong = {
            "difference": written(change * 1.2 + 10**new.scale, new),
            "percent": f"{change / old.size * 1.2 + 0.01:.1%}",
        }
        if phrasing.format(**parts | wrong) != right:
            spoilt["arithmetic"] = phrasing.format(**parts | wrong)
        yield Case(question, evidence, right, spoilt)


def from_derivation(question, tool, style, rng):
    """TAT-QA's own working, written beside its result or sent through the calculator."""
    working = squeeze(question["derivation"]).replace("[", "(").replace("]", ")")
    try:
        value = calculate(working)
    except ToolError:
        return None
    evidence = tool.call({"query": question["question"]}).evidence
    suffix = {"": "", "percent": "%"}.get(question["scale"], f" {question['scale']}")
    number = Decimal(question["answers"][0])
    off = number * Decimal(rng.choice(["0.8", "1.15", "1.4"])) + rng.choice([1, 2])
    phrasing, mark = rng.choice(style.workings), ""
    if rng.random() < 0.4:
        next_id = max((item.id for item in evidence), default=0) + 1
        evidence += (Evidence("calculation", "calculator", f"{working} = {value}", inputs=working, id=next_id),)
        phrasing, mark = rng.choice(["{result}{mark}", "It was {result}{mark}."]), f" [{next_id}]"
    right = phrasing.format(result=f"{number:,}{suffix}", working=working, mark=mark)
    spoilt = {"arithmetic": phrasing.format(result=f"{off:,.2f}{suffix}", working=working, mark=mark)}
    operand = max(read_figures(working, everything=True), key=lambda figure: figure.number)
    if not mark and operand.number > 100 and not operand.negative:
        other = working.replace(operand.text, written(_altered(operand, rng).size, operand))
        result = float(calculate(other)) * (float(number) / float(value) if float(value) else 1)
        spoilt["invented operand"] = phrasing.format(result=f"{result:,.2f}{suffix}", working=other, mark="")
    return Case(question["question"], evidence, right, spoilt)


def from_span(question, tool, rng):
    """TAT-QA's own answer, bare, as a small model gives it."""
    evidence = tool.call({"query": question["question"]}).evidence
    items = [item for item in question["items"] if any(squeeze(item) in squeeze(piece.text) for piece in evidence)]
    if not items or items != question["items"]:
        return None
    holding = next(piece for piece in evidence if squeeze(items[0]) in squeeze(piece.text))
    suffix = {"": "", "percent": "%"}.get(question["scale"], f" {question['scale']}")
    said = [item + suffix if re.fullmatch(r"[$(]*[\d,.]+\)?", item) else item for item in items]
    return Case(question["question"], evidence, "; ".join(said) + _mark(holding, rng))


def from_prose(tools, style, rng):
    """A sentence with a figure, name or date, retold with some of its words left out."""
    pools = [(tool, pool) for tool in tools if (pool := _sentences(tool))]
    while True:
        tool, pool = rng.choice(pools)
        sentence = rng.choice(pool)
        topic = [word for word in re.findall(r"\b[a-z]{4,}\b", sentence) if word not in STOP_WORDS]
        question = f"What is said about {' '.join(topic[:6])}?"
        evidence = tool.call({"query": question}).evidence
        if not (holding := [item for item in evidence if sentence in squeeze(item.text)]):
            continue
        mark, phrasing = _mark(holding[0], rng), rng.choice(style.prose)
        text = _retold(sentence.rstrip("."), topic, rng)
        spoilt = {way: phrasing.format(text=wrong, mark=mark) for way, wrong in _spoil_prose(text, style, rng)}
        if figures := read_figures(text):
            spoilt[INVENTED] = rng.choice(style.invented).format(amount=_invented(figures[0], rng), mark=mark)
        if rng.random() < 0.2 and len(topic) > 2 and not re.search('["“”]', sentence):
            phrasing, text = rng.choice(style.quotations), sentence.rstrip(".")
            spoilt = {"quotation": phrasing.format(text=text.replace(rng.choice(topic), "usual", 1), mark=mark)}
        yield Case(question, evidence, phrasing.format(text=text, mark=mark), spoilt)


def _spoil_prose(text, style, rng):
    def swapped(figure, other):
        return text[: figure.start] + other + text[figure.end :]

    if figures := [figure for figure in read_figures(text) if not figure.negative]:
        figure = rng.choice(figures)
        yield "figure altered", swapped(figure, written(_altered(figure, rng).size, figure) + "%" * figure.percent)
        kin = [f for f in figures if (f.percent, f.currency) == (figure.percent, figure.currency)]
        if kin := [other for other in kin if not _alike(other, figure)]:
            yield "neighbour's figure", swapped(figure, rng.choice(kin).text)
    for unit, other in style.units:
        if (wrong := re.sub(rf"(?<=\d[ -]){unit}(?=s?\b)", other, text, count=1)) != text:
            yield "unit", wrong
            break
    if inner := [name for name in names(text) if not text.startswith(name) and not find_periods(name)]:
        yield "name", text.replace(rng.choice(inner), rng.choice(style.names), 1)
    if dates := [mention for mention in find_periods(text) if mention.period.day and mention.period.year]:
        date = text[dates[0].start : dates[0].end]
        day = dates[0].period.day
        if (wrong := re.sub(rf"\b0?{day}\b", str((day + rng.randint(2, 20)) % 28 + 1), date, count=1)) != date:
            yield "date", text.replace(date, wrong, 1)


def _sentences(tool):
    prose = [squeeze(s) for p in tool.index.content.passages if not p.cells for s in sentences(p.text) if "\t" not in s]
    whole = [s for s in prose if 50 < len(s) < 260 and s.endswith(".") and s[0].isupper() and "[" not in s]
    timed = [s for s in whole if re.search(r"\d[ -](?:day|week|month|year|hour)", s)]
    dated = [s for s in whole if any(mention.period.day for mention in find_periods(s))]
    counted = [s for s in whole if read_figures(s)]
    return timed * 4 + dated + counted + [s for s in whole if names(s)][: len(counted) // 2]


def _retold(text, topic, rng):
    for word in rng.sample(topic, len(topic) // 5):
        text = re.sub(rf"(?<=[a-z] ){word} (?=[a-z])", "", text, count=1)
    return text


def _cells(tools, rng):
    pools = [(tool, [(p, c) for p in tool.index.content.passages for c in p.cells if _usable(c)]) for tool in tools]
    pools = [(tool, pool) for tool, pool in pools if pool]
    while True:
        tool, pool = rng.choice(pools)
        passage, cell = rng.choice(pool)
        if sum((c.label, c.period) == (cell.label, cell.period) for c in passage.cells) == 1:
            yield tool, passage, cell


def _usable(cell):
    figure = cell_figure(cell) if cell.is_number else None
    dated = cell.period and cell.period.year and not read_figures(cell.row, everything=True)
    return bool(dated and cell.row and figure and figure.scale and not figure.percent and figure.number >= 10)


def _name(cell, passage):
    shared = any(other.row == cell.row and other.group != cell.group for other in passage.cells)
    return f"{cell.group.rstrip(':')} {cell.row}".strip() if shared or cell.row.lower() == "total" else cell.row


def _when(cell):
    if not cell.period.month:
        return f"in {cell.period}"
    return f"for the {cell.period}" if cell.period.months else f"as of {cell.period}"


def _opening(text):
    return text[0].upper() + text[1:]


def _mark(item, rng):
    return f" [{item.id}]" if rng.random() < 0.6 else ""


def _signed(figure, style, rng, exact=False):
    """As a model would write it: exactly, or in the next scale up."""
    amount = written(figure.size, figure)
    if not exact and figure.scale == 6 and figure.number >= 1000 and rng.random() < 0.4:
        amount = f"{figure.currency}{figure.number / 1000:.{rng.choice([1, 2])}f} billion"
    return rng.choice(style.negative).format(amount=amount) if figure.negative else amount


def _altered(figure, rng):
    step = Decimal(1).scaleb(figure.number.as_tuple().exponent)
    change = max(figure.number * rng.randint(6, 30) / 100, step).quantize(step)
    return replace(figure, number=figure.number + (change if change >= figure.number else change * rng.choice([-1, 1])))


def _invented(like, rng):
    """An amount with two or three significant digits, which are the likeliest to match by chance."""
    while True:
        if like.percent:
            amount = f"{rng.randint(2, 99)}%"
        elif like.scale:
            amount = rng.choice([f"${rng.randint(10, 999)} million", f"${rng.randint(11, 99) / 10} billion"])
        else:
            amount = f"{like.currency}{rng.randint(10, 500)}"
        if not _alike(read_figures(amount)[0], like):
            return amount


def _alike(one, other):
    return abs(one.size - other.size) <= 0.05 * max(one.size, other.size)
