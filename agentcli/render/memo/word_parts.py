"""The parts of a Word file that python-docx does not write: footnotes and charts."""

from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part, XmlPart
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm
from docx.text.paragraph import Paragraph
from lxml import etree

from agentcli.render.charts import Chart
from agentcli.render.memo.office_charts import chart_rows, office_chart
from agentcli.render.safe import in_xml
from agentcli.render.spreadsheets import Sheet, as_xlsx

NOTE_TEXT, NOTE_MARK = "footnote text", "footnote reference"
_SEPARATORS = {-1: "separator", 0: "continuationSeparator"}
_DRAWING = f"""<w:drawing {nsdecls("w", "wp", "a", "c", "r")}><wp:inline>
<wp:extent cx="{{width}}" cy="{{height}}"/><wp:docPr id="{{number}}" name="Chart {{number}}"/>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart r:id="{{link}}"/>
</a:graphicData></a:graphic></wp:inline></w:drawing>"""


def element(tag: str, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


class Footnotes:
    def __init__(self, document: Any) -> None:
        self._document, self._marked = document, set[int]()
        self._root = parse_xml(f"<w:footnotes {nsdecls('w')}/>")
        for number, kind in _SEPARATORS.items():
            self._root.append(element("footnote", element("p", element("r", element(kind))), type=kind, id=number))
        part = XmlPart(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, self._root, document.part.package)
        document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)

        listed = element("footnotePr", *(element("footnote", id=number) for number in _SEPARATORS))
        document.settings.element.find(qn("w:compat")).addprevious(listed)

    def mark(self, paragraph: Any, number: int) -> Any:
        """Gives the footnote's paragraph to fill. A second mark is a cross-reference, and gives None."""
        name, run = f"_Ref{number:09}", paragraph.add_run(style=NOTE_MARK)
        if number in self._marked:
            run.text = str(number)
            paragraph._p.append(element("fldSimple", run._r, instr=rf"NOTEREF {name} \f \h"))
            return None

        self._marked.add(number)
        run._r.append(element("footnoteReference", id=number))
        run._r.addprevious(element("bookmarkStart", id=number, name=name))
        run._r.addnext(element("bookmarkEnd", id=number))

        note = Paragraph(element("p"), self._document)
        self._root.append(element("footnote", note._p, id=number))
        note.style = NOTE_TEXT
        note.add_run(style=NOTE_MARK)._r.append(element("footnoteRef"))
        note.add_run(" ")
        return note


def add_chart(paragraph: Any, chart: Chart) -> None:
    """With its numbers in a workbook of its own, which "Edit Data" opens."""
    package, drawn = paragraph.part.package, office_chart(chart, "Chart")
    numbers = as_xlsx([Sheet("Chart", chart_rows(chart))])
    book = Part(package.next_partname("/word/embeddings/chart%d.xlsx"), CONTENT_TYPE.SML_SHEET, numbers, package)

    space = etree.fromstring(etree.tostring(drawn._write()))
    part = XmlPart(package.next_partname("/word/charts/chart%d.xml"), CONTENT_TYPE.DML_CHART, space, package)
    etree.SubElement(space, qn("c:externalData"), {qn("r:id"): part.relate_to(book, RELATIONSHIP_TYPE.PACKAGE)})

    link = paragraph.part.relate_to(part, RELATIONSHIP_TYPE.CHART)
    size = {"width": Cm(drawn.width), "height": Cm(drawn.height)}
    drawing = parse_xml(_DRAWING.format(number=paragraph.part.next_id, link=link, **size))
    drawing.find(f".//{qn('wp:docPr')}").set("descr", in_xml(f"Chart of {chart.title}"))
    paragraph.add_run()._r.append(drawing)
