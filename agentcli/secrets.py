"""Keeps keys and passwords out of traces, logs and errors."""

import re

MASK = "***"
_SHORTEST = 5  # masking anything shorter would garble ordinary words and numbers
_URL_PASSWORD = re.compile(r"(\b[a-z][\w+]{1,30}://[^\s:/@]*:)[^\s/]+(@)", re.IGNORECASE)
_QUERY_SECRET = re.compile(r"([?&;](?:password|passwd|pwd|api[_-]?key|token)=)[^&;\s]+", re.IGNORECASE)
_known: set[str] = set()


def protect(secret: str | None) -> None:
    """Mask this value wherever it turns up from now on."""
    if secret and len(secret) >= _SHORTEST:
        _known.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        if secret in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
    if "://" in text:
        text = _QUERY_SECRET.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}\2", text))
    return text
