"""Keeps keys and passwords out of what is written and shown. What runs is never masked."""

import re
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_origin, get_type_hints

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
    return cast(T, _masked(value))


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [_masked(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(_masked, value))
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _masked(getattr(value, name)) for name in _free_fields(cast(Any, type(value)))})
    return value


@cache
def _free_fields(kind: Any) -> list[str]:
    """A field with fixed choices holds no secret, and the password `error` must not unmake a status."""
    hints = get_type_hints(kind)
    return [field.name for field in fields(kind) if get_origin(hints[field.name]) is not Literal]
