"""Reads what people have added to a PDF page: typed text, form entries, ticks, strokes, patches and attached files."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from agentcli.documents.formats.pdf.objects import Edges

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_STROKES = (pdfium.FPDF_ANNOT_LINE, pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_POLYLINE)
_PATCHES = (
    pdfium.FPDF_ANNOT_SQUARE,
    pdfium.FPDF_ANNOT_CIRCLE,
    pdfium.FPDF_ANNOT_POLYGON,
    pdfium.FPDF_ANNOT_INK,
    pdfium.FPDF_ANNOT_FREETEXT,
    pdfium.FPDF_ANNOT_REDACT,
)
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_LISTS = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)


@dataclass
class Annotations:
    typed: list[tuple[str, Edges]] = field(default_factory=list)
    boxes: list[tuple[str, Edges]] = field(default_factory=list)
    """Each as ☒ or ☐."""
    described: list[str] = field(default_factory=list)
    """The entries of those fields that the form's author described, each after its description."""
    struck: list[Edges] = field(default_factory=list)
    strokes: list[Edges] = field(default_factory=list)
    patches: list[Edges] = field(default_factory=list)
    """What may hide the text under it."""
    has_files: bool = False


def read_annotations(page: Any) -> Annotations:
    """Form fields are read only if the document's forms were set up before the page was opened."""
    found = Annotations()
    for kind, annotation in _annotations(page):
        if kind == pdfium.FPDF_ANNOT_LINK or pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            continue

        edges = _edges(annotation)
        if kind == pdfium.FPDF_ANNOT_WIDGET and page.formenv:
            _read_field(page.formenv, annotation, edges, found)
        if kind == pdfium.FPDF_ANNOT_FREETEXT:
            found.typed.append((_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"), edges))
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            found.struck += list(_marked_lines(annotation)) or [edges]
        if kind in _STROKES:
            found.strokes.append(edges)
        if kind in _PATCHES:
            found.patches.append(edges)
        if kind == pdfium.FPDF_ANNOT_FILEATTACHMENT:
            found.has_files = True
    return found


def pinned_files(page: Any) -> Iterator[Any]:
    """The attachments that stand on the page as a paper clip, and are not in the document's own list."""
    for kind, annotation in _annotations(page):
        if kind == pdfium.FPDF_ANNOT_FILEATTACHMENT and (raw := pdfium.FPDFAnnot_GetFileAttachment(annotation)):
            yield pypdfium2.PdfAttachment(raw, page.pdf)


def _annotations(page: Any) -> Iterator[tuple[int, Any]]:
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, number)
        try:
            yield pdfium.FPDFAnnot_GetSubtype(annotation), annotation
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _read_field(form: Any, widget: Any, edges: Edges, found: Annotations) -> None:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    value = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in _BOXES:
        is_ticked = pdfium.FPDFAnnot_IsChecked(form, widget)
        found.boxes.append(("☒" if is_ticked else "☐", edges))
        value = value if is_ticked else ""
    elif kind in _LISTS:  # the value is a code, where the list shows a label
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [number for number in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, number)]
        value = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen) or value
        found.typed.append((value, edges))
    elif pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return
    elif kind == pdfium.FPDF_FORMFIELD_TEXTFIELD:
        found.typed.append((value, edges))

    if value and (description := _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)):
        found.described.append(" ".join(f"{description}: {value}".split()))


def _edges(annotation: Any) -> Edges:
    rect = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    return _around([rect.left, rect.right], [rect.bottom, rect.top])


def _marked_lines(annotation: Any) -> Iterator[Edges]:
    quad = pdfium.FS_QUADPOINTSF()
    for number in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
        yield _around([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4])


def _around(xs: list[float], ys: list[float]) -> Edges:
    return min(xs), min(ys), max(xs), max(ys)


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0").strip()
