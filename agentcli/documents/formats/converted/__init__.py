"""Reads a file by way of a copy in a format that has a reader here. A library makes the copy, in a worker."""

import tempfile
from dataclasses import replace
from pathlib import Path

from agentcli.documents.formats import DocumentFile, UnknownFormatError, read_file
from agentcli.documents.model import Document
from agentcli.errors import DocumentError
from agentcli.processes import JobEndedError, Limits, run_job

LIMITS = Limits(memory=4_000_000_000, seconds=1200, processor_seconds=120)
_ENDINGS = {"time": "took too long to read", "memory": "needed too much memory", "crash": "crashed its reader"}


def read_converted(file: DocumentFile) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        try:
            arguments = file.path.absolute(), Path(folder), file.is_attached
            copy = run_job(f"{__package__}.converters:convert", *arguments, limits=LIMITS)
        except JobEndedError as ended:
            raise DocumentError(f"{file.path.name} {_ENDINGS[ended.reason]}: save it in a newer format") from ended
        if copy is None:
            raise UnknownFormatError(file.path)
        document = read_file(DocumentFile(Path(copy["path"])))

    # The copy's lines are not the file's, and it has a sign in the place of each object that was lost.
    blocks = tuple(replace(block, line=None) for block in document.blocks if set(block.text) != {"\ufffc"})
    return replace(document, blocks=blocks, unread=(*copy["unread"], *document.unread))
