"""Lists what is drawn on a PDF page, in order, with what its forms hold."""

import ctypes
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

Edges = tuple[float, float, float, float]
"""Left, bottom, right and top, in PDF space."""
RECTANGLE = 5  # segments; a tick or a cross has fewer
_DEEPEST = 8
_NOT_TEXT = re.compile(b"[^%c]" % pdfium.FPDF_PAGEOBJ_TEXT)
_ADDRESS = ctypes.c_void_p


def quick(function: Any, result: Any, *arguments: Any) -> Any:
    """The same function on plain addresses. A page has thousands of objects, and typed pointers triple the time."""
    return ctypes.PYFUNCTYPE(result, *arguments)(address_of(function))


def address_of(pointer: Any) -> int:
    return ctypes.cast(pointer, _ADDRESS).value or 0


def handle(address: int) -> Any:
    return ctypes.cast(address, pdfium.FPDF_PAGEOBJECT)


_page_object = quick(pdfium.FPDFPage_GetObject, _ADDRESS)
_page_object.argtypes = None  # it is called most, and converting its arguments takes as long as the call
_form_object = quick(pdfium.FPDFFormObj_GetObject, _ADDRESS, _ADDRESS, ctypes.c_ulong)
_type = quick(pdfium.FPDFPageObj_GetType, ctypes.c_int, _ADDRESS)
_bounds = quick(pdfium.FPDFPageObj_GetBounds, ctypes.c_int, *[_ADDRESS] * 5)
count_segments = quick(pdfium.FPDFPath_CountSegments, ctypes.c_int, _ADDRESS)


@dataclass(slots=True)
class Graphic:
    """A path, an image or a shading."""

    address: int
    kind: int
    edges: Edges
    outer: Any
    """The matrix that puts it on the page, if it lies in a form."""
    order: int
    """How many objects are drawn before it."""


class PageObjects:
    def __init__(self, page: Any) -> None:
        self.addresses: list[int] = []
        """Of every object, text included."""
        self.graphics: list[Graphic] = []
        self._edges = (ctypes.c_float * 4)()
        self._edge_addresses = [ctypes.addressof(self._edges) + 4 * n for n in range(4)]

        count = pdfium.FPDFPage_CountObjects(page.raw)
        same_page = itertools.repeat(_ADDRESS.from_param(address_of(page.raw)))
        self._add(list(map(_page_object, same_page, range(count))), None, 0)

    def _add(self, addresses: list[int], outer: Any, depth: int) -> None:
        done = 0
        for place, kind in _all_but_text(addresses):
            self.addresses += addresses[done : place + 1]
            address, done = addresses[place], place + 1
            if kind != pdfium.FPDF_PAGEOBJ_FORM:
                _bounds(address, *self._edge_addresses)
                edges = outer.on_rect(*self._edges) if outer else tuple(self._edges)
                self.graphics.append(Graphic(address, kind, edges, outer, len(self.addresses) - 1))
            elif depth < _DEEPEST:
                count = pdfium.FPDFFormObj_CountObjects(handle(address))
                self._add([_form_object(address, n) for n in range(count)], matrix_of(address, outer), depth + 1)
        self.addresses += addresses[done:]


def matrix_of(address: int, outer: Any) -> Any:
    """From an object's own space to the page's."""
    raw = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(handle(address), raw)
    own = pypdfium2.PdfMatrix.from_raw(raw)
    return own.multiply(outer) if outer else own


def _all_but_text(addresses: list[int]) -> Iterator[tuple[int, int]]:
    """Some programs write an object for each letter, so no Python code runs for those."""
    kinds = bytes(map(_type, addresses))
    return ((found.start(), kinds[found.start()]) for found in _NOT_TEXT.finditer(kinds))
