"""Reads a file of any supported format into a Document."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from agentcli.documents.layout.decimals import with_decimal_mark
from agentcli.documents.layout.scales import with_shared_scales
from agentcli.documents.model import Document
from agentcli.errors import AgentError, DocumentError, describe
from agentcli.text.decoding import decode

MAX_FILE_BYTES = 500_000_000
MAX_TEXT_BYTES = 100_000_000
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the Office files of before 2007 begin, and those with a password."""
# Each is read by `read_NAME` in the module NAME, which is imported only when it is needed.
_FROM_PATH = {".docx": "docx", ".docm": "docx", ".pptx": "pptx", ".odt": "odt", ".odp": "odp", ".epub": "epub"}
_FROM_TEXT = {
    ".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".rst": "rst", ".ipynb": "notebook",
    ".txt": "text", ".text": "text",
}  # fmt: skip
_HTML = {".html", ".htm", ".xhtml"}
_SOURCE_TEXT = """json yaml yml toml ini cfg py pyi js jsx mjs cjs ts tsx vue svelte java kt scala groovy c h cc cpp cxx
    hpp cs go rs swift m rb php pl lua r jl dart ex exs erl hs ml clj sh bash zsh ps1 sql proto graphql tf css scss"""
SOURCE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SOURCE_TEXT.split())
"""Source code and configuration."""
SUFFIXES = frozenset({".pdf", ".eml", *_FROM_PATH, *_FROM_TEXT, *_HTML, *SOURCE_SUFFIXES})
SUPPORTED = (
    "PDF, DOCX, PPTX, ODT, EPUB, e-mail, HTML, Markdown, reStructuredText, notebooks, text, source code, JSON, YAML "
    "and TOML"
)


@dataclass(frozen=True)
class DocumentFile:
    path: Path
    password: str | None = None
    loader: str | None = None
    """A LangChain loader, as `module:Class`."""
    is_attached: bool = False
    """To another file. Only then is a spreadsheet read as a document, since it cannot be given to --db."""


class UnknownFormatError(DocumentError):
    pass


def check_size(path: Path, is_text: bool = False) -> None:
    is_text = is_text or path.suffix.lower() in SUFFIXES - {".pdf", *_FROM_PATH}
    limit = MAX_TEXT_BYTES if is_text else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise DocumentError(f"{path.name} is larger than the {limit // 1_000_000} MB limit for such a file: split it")


def read_document(file: DocumentFile) -> Document:
    path = file.path
    try:
        document = _read(file)
    except AgentError:
        raise
    except RecursionError as error:
        raise DocumentError(f"Cannot read {path.name}: it is nested too deeply to be read whole") from error
    except Exception as error:  # parsers raise all sorts on a broken file
        reason = str(error) if type(error) is ValueError else describe(error)
        raise DocumentError(f"Cannot read {path.name}: {reason}") from error
    if not document.blocks:
        raise DocumentError(f"{path.name} holds no text")
    return with_decimal_mark(replace(document, blocks=with_shared_scales(document.blocks)))


def _read(file: DocumentFile) -> Document:
    path, suffix = file.path, file.path.suffix.lower()
    with path.open("rb") as opened:
        head = opened.read(1024)
    if not head:
        raise DocumentError(f"{path.name} is empty")
    if file.loader:
        from agentcli.documents.formats.text import read_with_loader

        return read_with_loader(path, file.loader)
    if suffix == ".pdf" or head.startswith(b"%PDF-"):
        from agentcli.documents.formats.pdf_worker import read_in_worker

        return read_in_worker(path, file.password)
    if suffix in _FROM_PATH:
        return _read_as(_FROM_PATH[suffix], path)
    if suffix == ".eml":
        from agentcli.documents.formats.mail import read_mail

        return read_mail(path)
    if b"\0" in head and suffix not in SUFFIXES and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UnknownFormatError(
            f"{path.name} is not in a format that is read ({SUPPORTED}): name a LangChain `loader` for it in the "
            "config, or pass a spreadsheet or database with --db"
        )
    check_size(path, is_text=True)
    if suffix in _HTML:
        from agentcli.documents.formats.html import decode_html, read_html

        return read_html(decode_html(path.read_bytes()))
    if suffix in SOURCE_SUFFIXES:
        from agentcli.documents.formats.source import read_source

        return read_source(decode(path.read_bytes()), suffix)
    return _read_as(_FROM_TEXT.get(suffix, "text"), decode(path.read_bytes()))


def _read_as(name: str, source: Path | str) -> Document:
    document: Document = getattr(import_module(f"{__name__}.{name}"), f"read_{name}")(source)
    return document
