"""Reads a file by way of a copy in a format that has a reader here. A library makes the copy, in a worker."""

import tempfile
from dataclasses import replace
from pathlib import Path

from agentcli.documents.formats import DocumentFile, UnknownFormatError, read_file
from agentcli.documents.formats.converters import convert
from agentcli.documents.model import Document


def read_converted(file: DocumentFile) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        copy = convert(file.path, Path(folder), file.is_attached)
        if copy is None:
            raise UnknownFormatError(file.path)
        document = read_file(DocumentFile(Path(copy["path"])))

    # The copy's lines are not the file's, and it has a sign in the place of each object that was lost.
    blocks = tuple(replace(block, line=None) for block in document.blocks if set(block.text) != {"\ufffc"})
    return replace(document, blocks=blocks, unread=(*copy["unread"], *document.unread))
