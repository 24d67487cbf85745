"""What runs in a worker to copy a .doc as a .docx, a .ppt as a .pptx, a .msg as an .eml, and RTF or sheets as HTML."""

from pathlib import Path
from typing import TypedDict

import anydoc
from olefile import OleFileIO

from agentcli.documents.formats.archives import check_archive
from agentcli.documents.formats.converted.anydoc_html import as_html
from agentcli.documents.formats.converted.rtf import with_plain_looks
from agentcli.documents.formats.sniffing import COMPOUND_FILE, RICH_TEXT
from agentcli.processes import begin_step
from agentcli.text.decoding import decode

_LOSSES = {
    "its charts": ("CHART_OMITTED",),
    "its diagrams": ("DIAGRAM_OR_SMARTART_OMITTED",),
    "its embedded objects": ("OLE_OBJECT_OMITTED", "EMBEDDED_OLE_OMITTED", "OLE_OBJECTS_UNANCHORED"),
    "its text boxes and drawings": ("MAIN_TEXTBOX_TABLE_MALFORMED", "OFFICEART_MALFORMED"),
    "its headers and footers": ("HEADER_FOOTER_TABLE_MALFORMED",),
    "the numbers of its lists": ("NUMBERING_TABLE_MALFORMED",),
    "some of its pictures": ("PICTURES_DEFERRED", "INLINE_PICTURE_MALFORMED", "INLINE_PICTURE_FORMAT_DEFERRED"),
}
"""With the codes by which the converters report them."""
_NO_FORMATTING = (
    "its text boxes, margins and formatting, so deleted, hidden or raised text may pass for ordinary: save it as {}"
)


class Copy(TypedDict):
    path: str
    unread: list[str]


def convert(path: Path, folder: Path, with_sheets: bool) -> Copy | None:
    """None for a format that is not read."""
    begin_step()
    data = path.read_bytes()
    if data.startswith(RICH_TEXT):
        return _from_rtf(data, folder)

    if data.startswith(COMPOUND_FILE):
        streams = _stream_names(path)
        if "encryptedpackage" in streams:
            raise ValueError("it has a password: save a copy without one")
        if "__properties_version1.0" in streams:
            return _from_outlook(path, folder)
        if "worddocument" in streams:
            return _from_old_office(path, folder / "copy.docx")
        if "powerpoint document" in streams:
            return _from_old_office(path, folder / "copy.pptx")
        if not streams & {"workbook", "book"}:
            return None

    if not with_sheets:
        return None
    if path.suffix.lower() == ".csv":
        return _page(as_html(_parsed(decode(data).encode(), "csv")), folder, [])
    if data.startswith(b"PK"):
        check_archive(path)
    return _page(as_html(_parsed(data)), folder, [])


def _stream_names(path: Path) -> set[str]:
    try:
        with OleFileIO(str(path)) as compound:
            return {names[0].lower() for names in compound.listdir()}
    except (OSError, ValueError) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from error


def _from_old_office(path: Path, target: Path) -> Copy:
    """These converters keep what is deleted, hidden or raised apart, but are strict.

    anydoc reads more files, but in a .doc it runs a deletion into its replacement.
    """
    try:
        if target.suffix == ".docx":
            import doc2docx

            codes = {entry.code for entry in doc2docx.convert(path, target).report.diagnostics}
        else:
            import ppt2pptx

            codes = {entry["code"] for entry in ppt2pptx.convert(path, target).report.warnings}
    except Exception:
        document = _parsed(path.read_bytes(), "doc" if target.suffix == ".docx" else "ppt")
        return _page(as_html(document), target.parent, [_NO_FORMATTING.format(target.suffix)])
    return Copy(path=str(target), unread=[part for part, signs in _LOSSES.items() if codes.intersection(signs)])


def _from_outlook(path: Path, folder: Path) -> Copy:
    from agentcli.documents.formats.converted.outlook import as_mail

    unread: list[str] = []
    target = folder / "copy.eml"
    target.write_bytes(as_mail(path, unread).as_bytes())
    return Copy(path=str(target), unread=unread)


def _from_rtf(data: bytes, folder: Path) -> Copy:
    document = _parsed(with_plain_looks(data), "rtf")
    unread = ["its embedded objects"] if b"\\objemb" in data else []
    if not data.rstrip(b" \t\r\n\0\x1a").endswith(b"}"):
        unread.append("its end, which is missing")
    return _page(as_html(document, italic_is_raised=True), folder, unread)


def _parsed(data: bytes, kind: anydoc.Format | None = None) -> anydoc.Document:
    """`to_document` works on this machine alone. Only `to_markdown` can be asked to send a file away."""
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise ValueError("it has a password: save a copy without one") from error
    except anydoc.ResourceLimitError as error:
        raise ValueError(f"it is too large, or nested too deeply, to be read whole ({error.limit})") from error
    except anydoc.ConvertError as error:
        raise ValueError(f"it is damaged ({error})") from error


def _page(markup: str, folder: Path, unread: list[str]) -> Copy:
    target = folder / "copy.html"
    target.write_text(markup, encoding="utf-8-sig")
    return Copy(path=str(target), unread=unread)
