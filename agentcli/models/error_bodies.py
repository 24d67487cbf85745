"""Finds a server's status, reason and requested wait in whichever client's exception carries them."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from agentcli.secrets import redact
from agentcli.text.sentences import shorten, squeeze

_LONGEST_REASON = 400
_DEEPEST = 8


@dataclass(frozen=True)
class ServerError:
    status: int | None
    reason: str
    fields: dict[str, Any]
    """Those of the body's error object, such as `code`, `type` and `param`."""
    wait: float | None
    kinds: str
    """The names of the exception's classes, and of its causes'."""


def read_error(error: BaseException) -> ServerError:
    chain = [error]
    while chain[-1].__cause__ and len(chain) < _DEEPEST:
        chain.append(chain[-1].__cause__)
    response = _first(chain, "response")
    codes = (_first(chain, "status_code"), getattr(response, "status_code", None), _first(chain, "code"))
    body = _first(chain, "body") or _first(chain, "details") or _first(chain, "error")
    if body is None and error.args and isinstance(error.args[0], dict):
        body = error.args[0]
    fields = _innermost(body)
    # An error in mid-stream comes under HTTP 200, with its real status, if any, in the body.
    status = next((code for code in (*codes, fields.get("code")) if isinstance(code, int) and 400 <= code < 600), None)
    reason = shorten(squeeze(redact(_reason(body) or str(error) or type(error).__name__)), _LONGEST_REASON)
    wait = retry_after(getattr(response, "headers", None) or {})
    if wait is None and (delay := re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(body))):
        wait = float(delay[1])
    kinds = " ".join(kind.__name__ for link in chain for kind in type(link).__mro__)
    return ServerError(status, reason, fields, wait, kinds)


def retry_after(headers: Any) -> float | None:
    """The seconds that a reply's headers ask a client to wait."""
    with suppress(TypeError, ValueError):
        return max(0, float(headers.get("retry-after-ms")) / 1000)
    with suppress(TypeError, ValueError):
        return max(0, float(headers.get("retry-after")))
    with suppress(TypeError, ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())
    return None


def _first(chain: list[BaseException], attribute: str) -> Any:
    return next((value for link in chain if (value := getattr(link, attribute, None)) is not None), None)


def _innermost(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {}
    return body["error"] if isinstance(body.get("error"), dict) else body


def _reason(body: Any, depth: int = 0) -> str:
    if body is None or depth > _DEEPEST:
        return ""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):  # a router passes on its provider's body as text
            return _reason(json.loads(body), depth + 1) if body.startswith(("{", "[")) else body
        return body
    if isinstance(body, list):
        return "; ".join(_reason(item, depth + 1) for item in body)
    if not isinstance(body, dict):
        return str(body)
    said = next((body[key] for key in ("message", "error", "detail", "msg") if body.get(key)), None)
    if said is None:
        return json.dumps(body, default=str) if body else ""
    reason = _reason(said, depth + 1)
    if isinstance(body.get("loc"), list):
        reason = f"{'.'.join(map(str, body['loc']))}: {reason}"
    if isinstance(body.get("metadata"), dict) and body["metadata"].get("raw"):
        reason = f"{reason}: {_reason(body['metadata']['raw'], depth + 1)}"
    return reason
