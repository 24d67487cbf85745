"""Reads the text of Office drawings, which slides and Word files share: paragraphs, charts and diagrams."""

import posixpath
import re
from typing import Any

from agentcli.documents.formats.attachments import embed_object
from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.office.charts import read_chart_values
from agentcli.documents.formats.package import Package
from agentcli.documents.formats.symbols import shown_in
from agentcli.documents.layout.superscripts import lowered, raised

_PRIVATE = re.compile("[\uf020-\uf0ff]+")


def paragraph_text(paragraph: Any) -> str:
    text = ""
    for run in paragraph.iterchildren("r", "fld", "br", "m"):
        if run.tag == "m":
            text += formula(run)
            continue
        looks = run.find("rPr")
        settings = {} if looks is None else looks.attrib
        part = " " if run.tag == "br" else _run_text(run)
        height = float(settings.get("baseline", "0").rstrip("%"))
        if settings.get("strike", "noStrike") != "noStrike":
            continue
        if height < 0:
            part = lowered(part, text)
        text += raised(part) if height > 0 else part
    return text


def _run_text(run: Any) -> str:
    """A run's font for symbols holds only for its characters from the private range."""
    text = shown_in(run.xpath("string(rPr/latin/@typeface)"), run.findtext("t") or "")
    return _PRIVATE.sub(lambda found: shown_in(run.xpath("string(rPr/sym/@typeface)"), found.group()), text)


def all_text(node: Any) -> str:
    return " ".join(map(paragraph_text, node.iter("p")))


def read_drawing(drawing: Any, package: Package, part: str, builder: Builder) -> None:
    """A chart as the table of its values, a SmartArt diagram as a list, and an embedded file as its text."""
    _pictures(drawing, package, part, builder)
    for node in drawing.iter("chart", "relIds", "OLEObject", "oleObj", "objectEmbed"):
        name = package.links(part).get(node.get("rid") or node.get("dm"))
        if name and node.tag == "chart":
            _chart(package.xml(name), builder)
        elif name and node.tag == "relIds":
            for point in package.xml(name).iter("pt"):
                builder.item(all_text(point))
        elif name and package.has(name):
            program = node.get("ProgID") or node.get("progId")
            label = program if program and name.endswith(".bin") else posixpath.basename(name)
            embed_object(builder, label, package.read_file(name))


def _pictures(drawing: Any, package: Package, part: str, builder: Builder) -> None:
    """Not those of a text box, which is read by itself, nor the preview of an embedded file."""
    if next(drawing.iter("OLEObject", "oleObj", "objectEmbed", "txbxContent"), None) is not None:
        return
    for node in drawing.xpath(".//blipFill/blip | .//imagedata"):
        name = package.links(part).get(node.get("embed") or node.get("rid"), "")
        described = node.xpath("ancestor::*/docPr/@descr | ancestor::*/*/cNvPr/@descr | ancestor::shape/@alt")
        builder.picture(next(filter(None, reversed(described)), ""), package.picture(name))


def _chart(chart: Any, builder: Builder) -> None:
    for title in chart.iter("title"):
        builder.text(all_text(title))
    read_chart_values(chart, builder)
