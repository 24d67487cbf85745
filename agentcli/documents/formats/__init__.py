"""Reads a file of any supported format into a Document."""

from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.documents.layout.scales import with_shared_scales
from agentcli.documents.model import Document
from agentcli.errors import AgentError, DocumentError, describe

MAX_FILE_BYTES = 500_000_000
MAX_TEXT_BYTES = 50_000_000
_MARKUP = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".xhtml": "html"}
SUFFIXES = frozenset({".pdf", ".docx", ".txt", ".text", ".rst", *_MARKUP})


@dataclass(frozen=True)
class DocumentFile:
    path: Path
    password: str | None = None
    loader: str | None = None
    """A LangChain loader, as `module:Class`."""


def check_size(path: Path) -> None:
    limit = MAX_TEXT_BYTES if path.suffix.lower() in SUFFIXES - {".pdf", ".docx"} else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise DocumentError(f"{path.name} is larger than the {limit // 1_000_000} MB limit for such a file: split it")


def read_document(file: DocumentFile) -> Document:
    path = file.path
    try:
        document = _read(file)
    except AgentError:
        raise
    except Exception as error:  # parsers raise all sorts on a broken file
        raise DocumentError(f"Cannot read {path.name}: {describe(error)}") from error
    if not document.blocks:
        raise DocumentError(f"{path.name} holds no text")
    return replace(document, blocks=with_shared_scales(document.blocks))


def _read(file: DocumentFile) -> Document:
    path, suffix = file.path, file.path.suffix.lower()
    with path.open("rb") as opened:
        head = opened.read(1024)
    if not head:
        raise DocumentError(f"{path.name} is empty")
    if not file.loader and (suffix == ".pdf" or head.startswith(b"%PDF-")):
        from agentcli.documents.formats.pdf import read_pdf

        return read_pdf(path, file.password)
    from agentcli.documents.formats import flowing
    from agentcli.text.decoding import decode

    if file.loader:
        return flowing.read_with_loader(path, file.loader)
    if suffix == ".docx":
        return flowing.read_docx(path)
    if b"\0" in head and suffix not in SUFFIXES:
        raise DocumentError(
            f"{path.name} is not PDF, text, Markdown, HTML or DOCX: name a LangChain `loader` for it in the config, "
            "or pass a spreadsheet or database with --db"
        )
    check_size(path)
    readers = {"markdown": flowing.read_markdown, "html": flowing.read_html, "text": flowing.read_text}
    return readers[_MARKUP.get(suffix, "text")](decode(path.read_bytes()))
