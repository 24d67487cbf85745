"""Reads a model server's failure: what to tell the user, and whether trying again can help."""

import json
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from agentcli.errors import ContextFullError, ModelError
from agentcli.models.endpoint import Endpoint
from agentcli.secrets import redact
from agentcli.text.sentences import shorten, squeeze

# What a server may reject besides a parameter.
STREAM, REASONING_STATE, CHAT_API, RESPONSES_API = "stream", "reasoning state", "chat completions", "responses"
PICTURES = "pictures"

QUICK_WAITS = (0.25, 0.75)
PATIENT_WAITS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # together they outlast a per-minute limit
MOST_WAITING = 180.0

_LONGEST_REASON = 400
_DEEPEST = 8
_FULL = re.compile(
    r"context[ _](length|size|window|limit)|exceed_context|prompt is too long|too many tokens"
    r"|maximum number of tokens",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"(?:context (?:length|size|window)(?: is| of)?(?: only)?|limit of|tokens allowed|tokens >) \(?(\d[\d,]{2,})"
    r"|(\d[\d,]{2,}) maximum context",
    re.IGNORECASE,
)
_BAD_STATE = re.compile(
    r"signature|encrypted.content|thinking\W+(?:\w+\W+){0,3}block|messages.*reasoning", re.IGNORECASE
)
_NO_PICTURES = re.compile(r"\bimage|\bvision|multi-?modal", re.IGNORECASE)
_ABOVE_RATE_LIMIT = re.compile(r"tokens.*\bLimit (\d+), Requested (\d+)")
_OTHER_NAMES = {
    "stop": "stop|stop_?sequences",
    "response_format": r"response_format|json_schema|\w+\.format",
    "reasoning_effort": r"(?:reasoning_)?effort|thinking(?:_?(?:level|budget|config))?",
    "think": "think(?:ing)?",
}


class PromptTooLong(ContextFullError):
    """The server refused a prompt, or read only a part of it. A shorter one may do."""

    def __init__(self, message: str, limit: int | None) -> None:
        super().__init__(message)
        self.limit = limit


class BrokenReply(Exception):
    """The server answered, but gave up or hung up before the reply's end."""


@dataclass(frozen=True)
class ServerError:
    status: int | None
    reason: str
    fields: dict[str, Any]
    """Those of the body's error object, such as `code`, `type` and `param`."""
    wait: float | None
    kinds: str
    """The names of the exception's classes, and of its causes'."""


@dataclass(frozen=True)
class Failure:
    error: ModelError
    waits: tuple[float, ...] = ()
    """The pause before each further try. Empty if trying again cannot help."""
    asked_wait: float | None = None
    rejected: str = ""
    """The part of the request that the server would not take."""

    def wait(self, tries: int, waited: float) -> float | None:
        """The seconds to wait after that many failed tries, or None to give up."""
        if tries > len(self.waits):
            return None
        seconds = self.waits[tries - 1]
        if self.asked_wait:  # at first the server knows best
            seconds = self.asked_wait if tries == 1 else max(seconds, self.asked_wait)
        return seconds if waited + seconds <= MOST_WAITING else None


def diagnose(error: Exception, endpoint: Endpoint, sent: Collection[str]) -> Failure:
    server = _read_error(error)
    status, said = server.status, server.reason
    model = f"{endpoint.name} {endpoint.where}"
    codes = f"{server.fields.get('code')} {server.fields.get('type')}"

    if "insufficient_quota" in codes or status == 402:
        return Failure(ModelError(f"{model}: the account is out of quota. Check its plan and billing. ({said})"))
    if (rate := _ABOVE_RATE_LIMIT.search(said)) and int(rate[2]) > int(rate[1]):  # no wait would let it through
        message = f"The prompt is more than this account may send to {model} in a minute. ({said})"
        return Failure(PromptTooLong(message, int(rate[1])))
    if status != 429 and (status == 413 or _FULL.search(f"{codes} {said}") or "ContextOverflow" in server.kinds):
        advice = "Set model.context_window to the server's real limit, or raise that limit"
        if endpoint.provider == "ollama":
            advice = "Raise model.context_window, if the model can take more"
        message = f"The prompt does not fit the context of {model}. {advice}. ({said})"
        return Failure(PromptTooLong(message, _stated_limit(server)))

    if "tool_use_failed" in codes:
        return Failure(
            ModelError(f"{model} kept writing tool calls that its server could not read: {said}"), QUICK_WAITS
        )
    if rejected := _rejected(server, sent):
        return Failure(ModelError(f"{model} would not take its {rejected}: {said}"), rejected=rejected)

    variable = endpoint.key_variable or "the variable named by model.api_key_env"
    if status == 401 or "API_KEY_INVALID" in str(server.fields):
        return Failure(ModelError(f"{model} refused the API key (HTTP {status}): check {variable}. ({said})"))
    if status == 403:
        advice = f"check that the account of {variable} may use this model, from here, or name another"
        return Failure(ModelError(f"{model} denied access (HTTP 403): {advice}. ({said})"))
    if status is None and "Could not resolve authentication" in said:
        return Failure(ModelError(f"{endpoint.name} needs a key: set the environment variable {endpoint.key_variable}"))

    if status == 404:
        advice = f"run `ollama pull {endpoint.model}`" if endpoint.provider == "ollama" else "check the name and URL"
        return Failure(ModelError(f"{model} was not found (HTTP 404): {advice}. ({said})"))
    if status is None and "Timeout" in server.kinds:
        return Failure(ModelError(f"{model} timed out. If it is only slow, raise model.timeout"), QUICK_WAITS)
    if status is None and ("ConnectError" in server.kinds or type(error) is ConnectionError):
        where = redact(endpoint.base_url or endpoint.where.removeprefix("at "))
        message = f"Cannot connect to {where} for {endpoint.name}: is the server running and reachable?"
        return Failure(ModelError(f"{message} ({_first_cause(error)})"), QUICK_WAITS)
    return _other_failure(server, model, codes)


def _other_failure(server: ServerError, model: str, codes: str) -> Failure:
    status = server.status
    limited = status == 429 or "rate_limit" in codes
    message = f"{model} {'is rate limited' if limited else 'failed'}"
    message += f" (HTTP {status}): {server.reason}" if status else f": {server.reason}"
    if server.wait:
        message += f" It asks to wait {server.wait:.0f} s."
    if limited or status in (503, 529) or "overloaded" in codes:
        return Failure(ModelError(message), PATIENT_WAITS, server.wait)
    if re.search(r"support tool|tool.call.parser|--jinja", server.reason):
        return Failure(ModelError(f"{message} Without native tool calls, use -a zero-shot."))
    lasting = (status is not None and status < 500 and status not in (408, 409)) or "TypeError" in server.kinds
    return Failure(ModelError(message), () if lasting else QUICK_WAITS, server.wait)


def _rejected(server: ServerError, sent: Collection[str]) -> str:
    status, said = server.status, server.reason
    if RESPONSES_API in sent and status in (404, 405, 501) and "model" not in said.lower():
        return RESPONSES_API  # it is the path that the server does not know
    if CHAT_API in sent and status in (400, 404) and re.search(r"v1/responses|Responses API", said):
        return CHAT_API
    if PICTURES in sent and status in (400, 404, 415, 422, 500, 501) and _NO_PICTURES.search(said):
        return PICTURES
    by_the_client = "TypeError" in server.kinds or ("ValueError" in server.kinds and "not supported" in said)
    if status not in (400, 422, 500, 501) and not by_the_client:
        return ""
    if REASONING_STATE in sent and status != 500 and _BAD_STATE.search(said):
        return REASONING_STATE
    parameters = [name for name in sent if name not in (CHAT_API, RESPONSES_API, REASONING_STATE, PICTURES)]
    blamed = str(server.fields.get("param") or (said if status != 500 else ""))
    named = [
        (found.start(), name)
        for name in parameters
        if (found := re.search(rf"\b(?:{_OTHER_NAMES.get(name, name)})\b", blamed, re.IGNORECASE))
    ]
    return min(named)[1] if named else ""


def _stated_limit(server: ServerError) -> int | None:
    if isinstance(stated := server.fields.get("n_ctx"), int):
        return stated
    found = _LIMIT.search(server.reason)
    return int((found[1] or found[2]).replace(",", "")) if found else None


def _first_cause(error: BaseException) -> str:
    """Clients wrap "connection refused" or a bad certificate in several errors that say less."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    return redact(str(error))


def _read_error(error: BaseException) -> ServerError:
    """The status, reason and requested wait, from whichever client's exception carries them."""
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
