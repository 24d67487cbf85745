"""The file name for a reply, whose suffix says how it is read."""

import re
from email.message import Message
from pathlib import PurePosixPath

from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.documents.formats import SUFFIXES
from agentcli.documents.formats.unnamed import suffix_for

_KNOWN = {*SUFFIXES, *SHEET_SUFFIXES}
_PROGRAMS = (".php", ".pl")  # in an address they name what makes the reply
_TYPES = {
    "text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md", "text/csv": ".csv",
    "application/csv": ".csv", "text/tab-separated-values": ".tsv", "application/json": ".json",
    "application/x-ndjson": ".jsonl", "application/yaml": ".yaml", "message/rfc822": ".eml",
}  # fmt: skip
"""Of text. Other formats show by their first bytes."""
_TEXT = (".txt", ".html", ".csv", ".jsonl", ".eml")
_LONGEST_STEM = 60


def file_name(host: str, given_path: str, last_path: str, header: Message, data: bytes) -> str:
    """`header` has the reply's Content-Type and Content-Disposition."""
    given = PurePosixPath(given_path)
    names = [PurePosixPath((header.get_filename() or "").replace("\\", "/")), given, PurePosixPath(last_path)]
    with_kind = [name for name in names if name.suffix.lower() in _KNOWN and name.suffix.lower() not in _PROGRAMS]
    name = given if given in with_kind or not with_kind else with_kind[0]

    suffix = _suffix(with_kind[0].suffix.lower() if with_kind else "", header.get_content_type(), data)
    stem = name.stem if name.suffix[1:].isalpha() or name in with_kind else name.name  # as in 2401.01234
    return (_safe(stem) or _safe(host) or "page") + suffix


def _suffix(named: str, media_type: str, data: bytes) -> str:
    """A binary format shows itself. Of text the type says most, unless it is only `text/plain` or the like."""
    seen, typed = suffix_for(data), _TYPES.get(media_type, "")
    if seen not in _TEXT:
        return named if seen == ".docx" and named in SHEET_SUFFIXES else seen  # an xlsb file is a zip like any other
    if typed == ".html" and seen == ".csv" and named in SHEET_SUFFIXES:  # many servers call everything HTML
        return seen
    if typed == ".json" and named in (".ipynb", ".jsonl", ".ndjson"):
        return named
    if not typed and seen == ".html" and named in (".pdf", *SHEET_SUFFIXES):
        return seen
    return typed or named or seen


def _safe(stem: str) -> str:
    """The server chooses it, so it must lead to no other folder, and be a name that Windows takes."""
    plain = re.sub(r"[^\w.-]+", "_", stem)[:_LONGEST_STEM].strip("._")
    return f"{plain}_" if re.fullmatch(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)", plain) else plain
