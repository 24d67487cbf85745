"""Keeps keys and passwords out of what is written and shown. What runs is never masked."""

import re
from typing import TypeVar

from agentcli.rewriting import rewritten

T = TypeVar("T")
MASK = "***"
_SHORTEST = 5  # masking anything shorter would garble ordinary words and numbers
_URL_PASSWORD = re.compile(r"(\b[a-z][\w+]{1,30}://[^\s:/@]*:)[^\s/]+(@)", re.IGNORECASE)
_SECRET_PARAMETER = (
    r"(?:[\w.-]{0,40}(?:password|passwd|passphrase|pwd|token|secret|signature|credentials?|(?:api|access|auth)key|(?-i:Key))"
    r"|(?:[\w.-]{0,40}[_.-])?(?:key|pass|sig|auth|authorization|jwt|appid))"
)
# An error often quotes a query without its scheme and host. The other separators mean something only in an address.
_QUERY_SECRET = re.compile(rf'([?&]{_SECRET_PARAMETER}=)[^&;\s"]+', re.IGNORECASE)
_ADDRESS_SECRET = re.compile(rf'([;#]{_SECRET_PARAMETER}=)[^&;\s"]+', re.IGNORECASE)
_known: set[str] = set()


def protect(secret: str | None) -> None:
    """Mask this value wherever it turns up from now on."""
    if secret and len(secret) >= _SHORTEST:
        _known.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        if secret in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
    return redact_addresses(text)


def redact_addresses(text: str) -> str:
    """Mask only what a URL itself marks as a credential, and so no ordinary word."""
    if "://" in text:
        text = _ADDRESS_SECRET.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}\2", text))
    return _QUERY_SECRET.sub(rf"\1{MASK}", text) if "=" in text else text


def masked(value: T) -> T:
    """A copy of a dataclass or plain value, with the secrets in its text masked."""
    return rewritten(value, redact)
