"""Keeps what an address gave as a file in the cache, and asks the server at each run whether it is still current."""

import codecs
import json
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath

from agentcli.config.addresses import cited, protect_login
from agentcli.documents.web.fetching import Fetched, Validators, fetch, parsed
from agentcli.documents.web.naming import file_name
from agentcli.storage import atomic, cache_folder, digest, short_hash
from agentcli.trace.codec import from_json, to_json

_CARD = ".card"
_NO_PAGES = (".pdf", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".docx", ".pptx", ".png", ".jpg", ".jpeg")
ONLY_A_PAGE = "{address} gave a web page, not a {suffix} file, and that page is read. It may be a login or a preview"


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
        card = from_json(_Card, json.loads((folder / _CARD).read_bytes()))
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
    _write(folder / _CARD, json.dumps(to_json(card)).encode())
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
