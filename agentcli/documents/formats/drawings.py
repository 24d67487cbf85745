"""Reads the text of Office drawings, which slides and Word files share: paragraphs, charts and diagrams."""

from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.package import Package
from agentcli.documents.layout.cell_tables import SourceCell
from agentcli.documents.layout.superscripts import lowered, raised


def paragraph_text(paragraph: Any) -> str:
    text = ""
    for run in paragraph.iterchildren("r", "fld", "br", "m"):
        if run.tag == "m":
            text += formula(run)
            continue
        looks = run.find("rPr")
        settings = {} if looks is None else looks.attrib
        part = " " if run.tag == "br" else run.findtext("t") or ""
        height = float(settings.get("baseline", "0").rstrip("%"))
        if settings.get("strike", "noStrike") != "noStrike":
            continue
        if height < 0:
            part = lowered(part, text)
        text += raised(part) if height > 0 else part
    return text


def all_text(node: Any) -> str:
    return " ".join(map(paragraph_text, node.iter("p")))


def read_drawing(drawing: Any, package: Package, part: str, builder: Builder) -> None:
    """A chart as the table of its values, and a SmartArt diagram as a list."""
    for node in drawing.iter("chart", "relIds"):
        name = package.links(part).get(node.get("rid") or node.get("dm"))
        if name and node.tag == "chart":
            _chart(package.xml(name), builder)
        elif name:
            for point in package.xml(name).iter("pt"):
                builder.item(all_text(point))


def _chart(chart: Any, builder: Builder) -> None:
    for title in chart.iter("title"):
        builder.text(all_text(title))
    series = list(chart.iter("ser"))
    names = [SourceCell(" ".join(one.xpath("tx//v/text()")) or "Value", is_heading=True) for one in series]
    rows: dict[tuple[str, str], list[str]] = {}
    for column, one in enumerate(series):
        is_percent = "%" in "".join(one.xpath("(val | yVal)//formatCode/text()"))
        labels: dict[str, str] = {}
        for point in one.xpath("(cat | xVal)//pt"):
            labels[point.get("idx")] = f"{point.findtext('v')} {labels.get(point.get('idx'), '')}"
        for point in one.xpath("(val | yVal)//pt"):
            row = rows.setdefault((point.get("idx"), labels.get(point.get("idx"), "")), [""] * len(series))
            row[column] = _number(point.findtext("v") or "", is_percent)
    body = [[SourceCell(text) for text in (label, *values)] for (_, label), values in rows.items()]
    if body:
        builder.table([[SourceCell(""), *names], *body])


def _number(text: str, is_percent: bool) -> str:
    """Stored values carry the noise of binary fractions: 4.4 is 4.4000000000000004."""
    try:
        return f"{float(text) * 100:.15g}%" if is_percent else f"{float(text):.15g}"
    except ValueError:
        return text
