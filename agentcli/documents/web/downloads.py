"""Keeps what an address gave as a file in the cache, and asks the server at each run whether it is still current."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath

from agentcli.config.addresses import cited, protect_login
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.documents.formats import SUFFIXES
from agentcli.documents.formats.sniffing import suffix_for
from agentcli.documents.web.fetching import Fetched, Validators, fetch, parsed
from agentcli.storage import atomic, cache_folder, digest, short_hash
from agentcli.trace.codec import dump_json, load_json

_CARD = ".card"
_NO_PAGES = (".pdf", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".docx", ".pptx", ".png", ".jpg", ".jpeg")
ONLY_A_PAGE = "{address} gave a web page, not a {suffix} file, and that page is read. It may be a login or a preview"
_KNOWN = {*SUFFIXES, *SHEET_SUFFIXES}
_PROGRAMS = (".php", ".pl")  # in an address they name what makes the reply
_TYPES = {
    "text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md", "text/csv": ".csv",
    "application/csv": ".csv", "text/tab-separated-values": ".tsv", "application/json": ".json",
    "application/x-ndjson": ".jsonl", "application/yaml": ".yaml", "message/rfc822": ".eml",
}  # fmt: skip
"""Of text. Other formats show by their first bytes."""
_TEXT = (".txt", ".html", ".csv", ".jsonl", ".eml", ".mbox")
_LONGEST_STEM = 60


@dataclass(frozen=True)
class Download:
    path: Path
    address: str
    """As it is cited."""
    warning: str = ""


@dataclass(frozen=True)
class _Card:
    name: str
    digest: str
    validators: Validators


def download(address: str) -> Download:
    """Raises if the server cannot be asked: a copy that may be out of date is never used."""
    protect_login(address)
    url = parsed(address)
    # Traces give the folder's name, so no password goes into it.
    folder = cache_folder() / "downloads" / short_hash(url.username, str(url.copy_with(userinfo=b"")))
    card = _card_in(folder)

    if fetched := fetch(address, card.validators if card else None):
        card = _keep(fetched, url.host, url.path, folder, card)
    assert card  # without validators there is always a reply

    path, asked_for = folder / card.name, PurePosixPath(url.path).suffix.lower()
    is_other = path.suffix == ".html" and asked_for in _NO_PAGES
    return Download(
        path, cited(address), ONLY_A_PAGE.format(address=cited(address), suffix=asked_for) if is_other else ""
    )


def _card_in(folder: Path) -> _Card | None:
    with suppress(OSError, ValueError, TypeError):  # missing or damaged, so it is fetched whole
        card = load_json(_Card, (folder / _CARD).read_bytes())
        if digest(folder / card.name) == card.digest:
            return card
    return None


def _keep(fetched: Fetched, host: str, given_path: str, folder: Path, earlier: _Card | None) -> _Card:
    header = Message()
    for name in ("content-type", "content-disposition"):
        header[name] = fetched.headers.get(name, "")
    path = folder / file_name(host, given_path, fetched.path, header, fetched.data)
    data = _as_utf8(fetched.data, header) if path.suffix in (".html", ".txt", ".md", ".csv", ".tsv") else fetched.data

    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path.is_file() and path.read_bytes() == data):  # a file that is written again counts as changed
        _write(path, data)
    if earlier and earlier.name.casefold() != path.name.casefold():
        (folder / earlier.name).unlink(missing_ok=True)

    card = _Card(path.name, digest(path), fetched.validators)
    _write(folder / _CARD, dump_json(card).encode())
    return card


def _as_utf8(data: bytes, header: Message) -> bytes:
    """The reply may be all that says the encoding. Latin-1 is what servers say when they do not know."""
    charset = header.get_content_charset("utf-8")
    with suppress(LookupError, ValueError):
        if codecs.lookup(charset).name not in ("utf-8", "ascii", "iso8859-1"):
            return data.decode(charset).removeprefix("\ufeff").encode("utf-8-sig")
    return data


def _write(path: Path, data: bytes) -> None:
    with atomic(path, durable=False) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(data)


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
