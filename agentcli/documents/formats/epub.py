"""Reads an EPUB book: its title and authors, then its chapters in reading order."""

from pathlib import Path

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import read_html, with_linked_pictures
from agentcli.documents.formats.package import Package, beside, open_package
from agentcli.documents.model import Document
from agentcli.text.decoding import decode


def read_epub(path: Path) -> Document:
    builder = Builder()
    with open_package(path) as package:
        part = package.xml("META-INF/container.xml").xpath("string(//rootfile/@full-path)")
        book = package.xml(part)
        files = {item.get("id"): beside(part, item.get("href")) for item in book.iterfind("manifest/item")}
        chapters = [files[item.get("idref")] for item in book.iterfind("spine/itemref")]
        if _encrypted(package) & set(chapters):
            raise ValueError("its text is encrypted (DRM)")
        builder.heading(book.findtext("metadata/title") or "", 1)
        builder.text(", ".join(book.xpath("metadata/creator/text()")))
        for chapter in dict.fromkeys(chapters):
            builder.include(_chapter(package, chapter), under=1)
    return builder.document()


def _chapter(package: Package, name: str) -> Document:
    # A chapter's <title> is often only the name of its file.
    document = read_html(decode(package.read(name)), with_title=False)
    return with_linked_pictures(document, lambda link: package.picture(beside(name, link)))


def _encrypted(package: Package) -> set[str]:
    listing = "META-INF/encryption.xml"
    return {beside("", name) for name in package.xml(listing).xpath("//@URI")} if package.has(listing) else set()
