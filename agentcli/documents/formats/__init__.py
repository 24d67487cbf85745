"""Reads a file of any supported format into a Document."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol, runtime_checkable

from agentcli.documents.formats.sniffing import COMPOUND_FILE, RICH_TEXT, mail_format, markup_format, zipped_format
from agentcli.documents.layout.tables.notation import with_decimal_mark, with_shared_scales
from agentcli.documents.model import Document
from agentcli.documents.pictures import IMAGE_SUFFIXES
from agentcli.documents.pictures.marks import with_marks
from agentcli.errors import AgentError, DocumentError, describe
from agentcli.text.decoding import decode

MAX_FILE_BYTES = 500_000_000
MAX_TEXT_BYTES = 100_000_000
_ZIPPED = {
    ".docx": "docx", ".docm": "docx", ".pptx": "pptx", ".pptm": "pptx", ".ppsx": "pptx", ".odt": "odt", ".odp": "odp",
    ".epub": "epub",
}  # fmt: skip
_CONVERTED = {".doc", ".ppt", ".pps", ".rtf", ".msg"}
_MIME = {".eml": "mail", ".mht": "mail", ".mhtml": "mail", ".mbox": "mailbox"}
_MARKUP = {
    ".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".rst": "rst", ".ipynb": "notebook",
    ".html": "html", ".htm": "html", ".xhtml": "html",
}  # fmt: skip
_SOURCE_TEXT = """json yaml yml toml ini cfg py pyi js jsx mjs cjs ts tsx vue svelte java kt scala groovy c h cc cpp cxx
    hpp cs go rs swift m rb php pl lua r jl dart ex exs erl hs ml clj sh bash zsh ps1 sql proto graphql tf css scss"""
SOURCE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SOURCE_TEXT.split())
"""Source code and configuration."""
_TEXT_SUFFIXES = frozenset({".txt", ".text", *_MIME, *_MARKUP, *SOURCE_SUFFIXES})
SUFFIXES = frozenset({".pdf", *_ZIPPED, *_CONVERTED, *_TEXT_SUFFIXES, *IMAGE_SUFFIXES})
SUPPORTED = (
    "PDF, Word, PowerPoint, OpenDocument, RTF, EPUB, e-mail, HTML, Markdown, reStructuredText, notebooks, text, source "
    "code, JSON, YAML, TOML, PNG, JPEG, WebP, TIFF, CSV, TSV, workbooks and Parquet"
)
_READERS = {
    "converted": "converted:read_converted",
    "docx": "office.docx:read_docx",
    "epub": "epub:read_epub",
    "html": "html:read_html",
    "image": "image:read_image",
    "loader": "text:read_with_loader",
    "mail": "mail:read_mail",
    "mailbox": "mail:read_mailbox",
    "markdown": "markdown:read_markdown",
    "notebook": "notebook:read_notebook",
    "odp": "office.odp:read_odp",
    "odt": "office.odt:read_odt",
    "pdf": "pdf.workers:read_in_worker",
    "pptx": "office.pptx:read_pptx",
    "rst": "rst:read_rst",
    "source": "source:read_source",
    "text": "text:read_text",
    "xml": "xml:read_xml",
}
"""Each is imported only when it is needed."""
_HEAD_BYTES = 32_000  # a message's headers can be this long


@runtime_checkable
class Reader(Protocol):
    """For a format that a higher layer reads, as with sheets."""

    @property
    def name(self) -> str:
        """It changes whenever the same file would be read differently."""

    def read(self, path: Path) -> Document: ...


@dataclass(frozen=True)
class DocumentFile:
    path: Path
    password: str | None = None
    loader: str | None = None
    """A LangChain loader, as `module:Class`."""
    is_attached: bool = False
    """To another file. A spreadsheet is then read as a part of that one."""
    reader: Reader | None = None
    address: str = ""
    """Where it was fetched from, without any secret. It is cited by this."""


class UnknownFormatError(DocumentError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path.name} is not in a format that is read ({SUPPORTED}): name a LangChain `loader` for it in the "
            "config, or pass a database with --db"
        )


def check_size(path: Path, is_text: bool = False) -> None:
    is_text = is_text or path.suffix.lower() in _TEXT_SUFFIXES
    limit = MAX_TEXT_BYTES if is_text else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise DocumentError(f"{path.name} is larger than the {limit // 1_000_000} MB limit for such a file: split it")


def read_document(file: DocumentFile) -> Document:
    path = file.path
    try:
        document = read_file(file)
    except AgentError:
        raise
    except RecursionError as error:
        raise DocumentError(f"Cannot read {path.name}: it is nested too deeply to be read whole") from error
    except Exception as error:  # parsers raise all sorts on a broken file
        reason = str(error) if type(error) is ValueError else describe(error)
        raise DocumentError(f"Cannot read {path.name}: {reason}") from error
    if not document.blocks:
        raise DocumentError(f"{path.name} holds no text")
    return with_marks(with_decimal_mark(replace(document, blocks=with_shared_scales(document.blocks))))


def read_file(file: DocumentFile) -> Document:
    """As its format's reader gives it."""
    path, suffix = file.path, file.path.suffix.lower()
    with path.open("rb") as opened:
        head = opened.read(_HEAD_BYTES)
    if not head:
        raise DocumentError(f"{path.name} is empty")
    if file.loader:
        return _reader("loader")(path, file.loader)
    if file.reader:
        return file.reader.read(path)
    if suffix == ".pdf" or head.startswith(b"%PDF-"):
        return _reader("pdf")(path, file.password)
    if suffix in IMAGE_SUFFIXES:
        return _reader("image")(path)

    zipped = zipped_format(path) if head.startswith(b"PK") else None
    if zipped == "workbook" or head.startswith((COMPOUND_FILE, RICH_TEXT)) or (file.is_attached and suffix == ".csv"):
        return _reader("converted")(file)
    if kind := zipped or _ZIPPED.get(suffix):
        return _reader(kind)(path)
    return _read_text_file(path, head)


def _read_text_file(path: Path, head: bytes) -> Document:
    suffix = path.suffix.lower()
    is_binary = b"\0" in head[:1024] and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if head.startswith(b"%!PS") or (is_binary and suffix not in _TEXT_SUFFIXES):
        raise UnknownFormatError(path)
    check_size(path, is_text=True)

    if suffix in SOURCE_SUFFIXES:
        return _reader("source")(decode(path.read_bytes()), suffix)
    if suffix not in _MARKUP and (kind := mail_format(head) or _MIME.get(suffix)):
        return _reader(kind)(path)

    text = decode(path.read_bytes())
    return _reader(_MARKUP.get(suffix) or markup_format(text) or "text")(text)


def _reader(kind: str) -> Callable[..., Document]:
    reader: Callable[..., Document] = resolve_name(f"{__name__}.{_READERS[kind]}")
    return reader
