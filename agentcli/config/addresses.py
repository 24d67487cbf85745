"""The web addresses that may stand where a document's path does."""

import re
from pathlib import Path
from urllib.parse import unquote

from agentcli.config.paths import resolve
from agentcli.secrets import MASK, protect, redact

_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_LOGIN = re.compile(r"^([^/]*://)([^/?#]*)@")
# A password with a bare /, ? or # in it ends the host early, and is then no longer known for a password.
_BROKEN_LOGIN = re.compile(r"[^/]*://[^/?#@\[\]:]*:(?!\d*(?:[/?#]|$))(.*)@", re.DOTALL)
_QUERY_VALUE = re.compile(r"(?<==)[^&]+")
_LONG_RUN = re.compile(r"[A-Za-z\d]{12,}")


def is_address(text: object) -> bool:
    return isinstance(text, str) and bool(_ADDRESS.match(text))


def located(document: str | Path, folder: Path) -> str:
    """An address as it is, and a path made absolute."""
    if not (isinstance(document, str) and _ANY_SCHEME.match(document)):
        return str(resolve(document, folder))
    protect_login(document)
    return document


def has_other_scheme(text: str) -> bool:
    return bool(_ANY_SCHEME.match(text)) and not is_address(text)


def cited(address: str) -> str:
    """Without its login, its secret parameters and its fragment. A path stays as it is."""
    if not _ANY_SCHEME.match(address):
        return address
    if broken := _BROKEN_LOGIN.match(address):
        address = f"{address.partition('://')[0]}://{address[broken.end() :]}"
    place, mark, query = _LOGIN.sub(r"\1", address.partition("#")[0]).partition("?")
    query = _QUERY_VALUE.sub(lambda value: MASK if _may_be_a_key(value[0]) else value[0], query)
    return redact(place + mark + query)


def _may_be_a_key(value: str) -> bool:
    """A sharing link's key goes by any name, but has a long run that is neither a word nor a number."""
    runs = _LONG_RUN.findall(value)
    return any(not run.isdigit() and not (run.isalpha() and run[1:].islower()) for run in runs)


def protect_login(address: str) -> None:
    """Masks the password from now on. A name that stands alone is a token."""
    if broken := _BROKEN_LOGIN.match(address):
        protect(broken[1])
    elif login := _LOGIN.search(address):
        name, _, password = login[2].partition(":")
        protect(password or name)
        protect(unquote(password or name))
