"""Opens the formats that are a zip archive of XML files: DOCX, PPTX, OpenDocument and EPUB."""

import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree

from agentcli.documents.formats import MAX_TEXT_BYTES
from agentcli.documents.formats.archives import check_archive

_MOST_PICTURE_BYTES = 300_000_000
_MOST_MARKUP = 4_000_000
"""Tags and attributes. Each takes up to 300 bytes once it is parsed, however short it is."""


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._bytes_read = self._markup_read = self._picture_bytes = 0
        self._pictures: dict[str, bytes] = {}

    def has(self, name: str) -> bool:
        return name.lower() in self._names

    def read(self, name: str) -> bytes:
        """A part that is markup."""
        data = self.read_file(name)
        self._markup_read += data.count(b"<") + data.count(b"=")
        check_markup(self._markup_read)
        return data

    def read_file(self, name: str) -> bytes:
        """The limits are on all that is read, since a file can point to one part any number of times."""
        if not self.has(name):
            raise ValueError(f"its part {name} is missing, so it is damaged or of another format")
        part = self._archive.getinfo(self._names[name.lower()])

        self._bytes_read += part.file_size
        if self._bytes_read > MAX_TEXT_BYTES:
            raise ValueError(f"its text expands past the limit of {MAX_TEXT_BYTES // 1_000_000} MB: split it")
        with self._archive.open(part) as opened:
            return opened.read(part.file_size)  # with no size, all is inflated before the declared size is applied

    def picture(self, name: str) -> bytes:
        """Nothing if it is missing, damaged or past the limit, which costs no text. Each is held once."""
        if name.lower() not in self._pictures and self.has(name) and self._picture_bytes < _MOST_PICTURE_BYTES:
            part = self._archive.getinfo(self._names[name.lower()])
            self._picture_bytes += part.file_size
            with suppress(zipfile.BadZipFile, zlib.error), self._archive.open(part) as opened:
                self._pictures[name.lower()] = opened.read(min(part.file_size, MAX_TEXT_BYTES))
        return self._pictures.get(name.lower(), b"")

    def xml(self, name: str) -> Any:
        """A part with no namespaces on its names, in which Strict and ordinary Open XML are alike.

        An attribute that points to another part is called `rid`, since `id` is often taken.
        """
        root = parse_xml(self.read(name))
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
            if node.text and not unicodedata.is_normalized("NFC", node.text):  # accents apart, as macOS pastes them
                node.text = unicodedata.normalize("NFC", node.text)
            for key, value in node.items():
                space, _, local = key.rpartition("}")
                if space:
                    node.set("rid" if space.endswith("relationships") and local == "id" else local, value)
        # Both branches of an alternative hold the same content.
        for fallback in root.xpath("//AlternateContent[Choice]/Fallback"):
            fallback.getparent().remove(fallback)
        return root

    def links(self, part: str, kind: str = "") -> dict[str, str]:
        """The parts that an Open XML part points to, by id. With `kind`, only those of that type."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if not self.has(listing):
            return {}
        return {
            link.get("Id"): beside(part, link.get("Target"))
            for link in self.xml(listing)
            if link.get("TargetMode") != "External" and (not kind or link.get("Type").endswith(f"/{kind}"))
        }

    def linked(self, part: str, kind: str) -> list[Any]:
        return [self.xml(name) for name in self.links(part, kind).values()]

    def main_part(self) -> str:
        for name in self.links("", "officeDocument").values():
            return name
        raise ValueError("it is a zip archive, but not an Office document")


def check_markup(count: int) -> None:
    if count > _MOST_MARKUP:
        raise ValueError(f"it expands past the limit of {_MOST_MARKUP:,} tags and attributes: split it")


def parse_xml(data: bytes, encoding: str | None = None) -> Any:
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in str(error):
            raise RecursionError from error
        raise
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def beside(part: str, target: str) -> str:
    """The name of the part that a relative address in another one means."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(target))).lstrip("/")


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    check_archive(path)
    with zipfile.ZipFile(path) as archive:
        yield Package(archive)


def value(node: Any, path: str, default: str = "") -> str:
    """The `val` of the element at the path, which is how Open XML gives a setting."""
    found = node.find(path) if node is not None else None
    return default if found is None else str(found.get("val", default))
